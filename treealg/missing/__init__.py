"""Changing what a tree does with missing values."""
