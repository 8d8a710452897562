"""A model as one SQL expression, in the language that SQLite and DuckDB have in common."""
