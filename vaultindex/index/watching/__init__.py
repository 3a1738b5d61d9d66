"""The watcher: its election, its sources of events, and how readers ask it to catch up."""
