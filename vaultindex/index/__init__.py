"""The SQLite copy of the vault, and what keeps it fresh."""
