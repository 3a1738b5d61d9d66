"""The benchmark suite. `python -m bench --help` shows how to run it."""
