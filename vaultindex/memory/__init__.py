"""Engineering memory: project state, sessions and decisions."""
