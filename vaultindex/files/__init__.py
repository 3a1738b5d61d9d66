"""The vault on disk: paths, settings, locks, atomic writes and secrets."""
