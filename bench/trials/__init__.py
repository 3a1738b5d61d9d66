"""One trial of each tool. Each sets up what it needs, outside the clock."""
