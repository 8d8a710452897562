"""From data to a tree."""
