"""Read, outline, link, edit and query any note."""
