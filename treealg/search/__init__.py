"""Splitters, selectors and routings: the best test for a batch of nodes."""
