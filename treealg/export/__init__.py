"""From a tree to a picture, JSON or SQL."""
