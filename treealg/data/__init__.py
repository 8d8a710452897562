"""From the tables that people bring to typed columns."""
