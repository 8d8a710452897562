"""Editing and combining trees, and turning them into rules."""
