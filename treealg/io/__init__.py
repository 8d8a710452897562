"""Trees to and from other programs: JSON, SQL and importers."""
