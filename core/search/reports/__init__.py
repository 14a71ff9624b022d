"""A whole search at once: its counts, and every sighting as a row."""
