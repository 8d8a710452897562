import treealg as ta

BROKEN = {
    "folding_with_children_rebuilds_the_tree": lambda tree, f: ta.fold(
        tree, lambda node, results: f(node, results[::-1])
    ),
}
