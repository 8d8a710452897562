"""Comparing learners on held-out rows."""
