"""Whole learners, each a short composition of public parts."""
