"""Making a tree smaller, and its leaves more careful."""
