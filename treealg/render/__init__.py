"""Trees for people to look at: text, tables, SVG and DOT."""
