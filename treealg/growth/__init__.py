"""From data to a tree: the engine, and the splitters, selectors and routings that it runs."""
