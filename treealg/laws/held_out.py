"""Laws that tell apart the two ways of pruning on held-out rows."""

import math
from collections.abc import Callable

from hypothesis import strategies as st

from treealg.core.nodes import Node, as_leaf, with_children
from treealg.core.paths import Path, with_paths
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.laws.law import law
from treealg.laws.pruning import (
    count_subtrees,
    grown,
    node_errors,
    rooted_subtrees,
    trees_and_data,
)
from treealg.pruning.pruners import pre_prune, prune_reduced_error

# On its own training rows, a tree often has a split that helps only through those below it.
_CASES = st.one_of(grown(max_depth=3), trees_and_data(None))


@law(pre_prune, _CASES, domain="error summed over leaves", equality="==")
def pre_pruning_checks_each_split_by_itself(
    pre_prune: Callable[..., Tree], tree: Tree, data: Dataset
) -> None:
    """From the root down, a split stays just if its children, as leaves, err less than it does."""
    errors = node_errors(tree, data)

    def checked(node: Node, path: Path) -> Node:
        below = {(*path, branch): child for branch, child in enumerate(node.children)}
        if sum(errors[at] for at in below) < errors[path] * (1 - 1e-12):
            return with_children(node, map(checked, below.values(), below))
        return as_leaf(node)

    assert pre_prune(tree, validation=data).root == checked(tree.root, ())


@law(
    prune_reduced_error,
    _CASES.filter(lambda case: count_subtrees(case[0].root) < 200),
    domain="error summed over leaves",
    equality="==",
)
def reduced_error_pruning_is_optimal(prune: Callable[..., Tree], tree: Tree, data: Dataset) -> None:
    """Of all the rooted subtrees with the least validation error, the result is the smallest."""
    errors = node_errors(tree, data)

    def error(root: Node) -> float:
        return sum(errors[path] for path, node in with_paths(root) if not node.children)

    subtrees = [(error(root), root) for root in rooted_subtrees(tree.root)]
    least = min(total for total, _ in subtrees)
    best = [
        Tree(tree.schema, r) for total, r in subtrees if math.isclose(total, least, rel_tol=1e-12)
    ]
    assert prune(tree, validation=data) == min(best, key=lambda subtree: subtree.n_leaves)
