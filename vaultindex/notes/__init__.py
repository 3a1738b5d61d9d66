"""Read, outline, link and edit any note."""
