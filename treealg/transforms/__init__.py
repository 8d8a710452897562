"""From trees to a tree."""
