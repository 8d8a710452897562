"""Trees as values: schema, tests, nodes, and stack-safe recursion over them."""
