"""Pure functions: text to records, and text to text."""
