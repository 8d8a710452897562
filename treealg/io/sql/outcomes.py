"""What can be left out of a small tree's label, found by trying every way in which a row can go.

At a split a row takes one branch or is divided among all, so n leaves have 2^n - 1 outcomes.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from attrs import evolve

from treealg.core.nodes import Node, Split, walk, with_children
from treealg.core.recursion import fold, fold_walk
from treealg.core.tree import Tree
from treealg.io.sql.syntax import ratio
from treealg.runtime.arrays import Floats

MOST_LEAVES = 12

BONUS = "e-9"
"""The unit of what is added to a class's merit, to settle a tie."""


def rounded(tree: Tree) -> Tree:
    """The tree with as few decimals at each node in turn as change no row's label.

    Ratios of counts stay as they are.
    """
    if tree.n_leaves > MOST_LEAVES:
        return tree
    nodes = list(walk(tree.root))
    labels = tree.schema.choose(fold_walk(_outcomes, nodes))
    for i, node in enumerate(nodes):
        for decimals in range(2, 10):
            nodes[i] = _round(node, decimals)
            if np.array_equal(tree.schema.choose(fold_walk(_outcomes, nodes)), labels):
                break
        else:
            nodes[i] = node
    return evolve(tree, root=fold_walk(with_children, nodes))


def winners(tree: Tree) -> dict[int, int]:
    """The positions of the classes that some row gets, each with a number of `BONUS` to add.

    With those, every row's label has the greatest merit by more than rounding error. There are no
    winners if that cannot be shown, since a row is too near a tie or the tree is too large.
    """
    if tree.n_leaves > MOST_LEAVES:
        return {}
    outcomes = fold(tree, _outcomes)
    classes, labels = np.unique(tree.schema.choose(outcomes), return_inverse=True)
    merits = tree.schema.merits(outcomes)[:, classes]
    for bonuses in np.zeros_like(classes), np.arange(len(classes))[::-1]:
        scores = merits + bonuses * float(f"1{BONUS}")
        is_greatest = scores >= scores.max(1, keepdims=True) - 1e-12 * abs(merits).max()
        if np.array_equal(is_greatest, np.eye(len(classes))[labels]):
            return dict(zip(classes.tolist(), bonuses.tolist()))
    return {}


def _outcomes(node: Node, below: Sequence[Floats]) -> Floats:
    """Each distribution that a subtree may give: one of a child's, or a mixture of one of each."""
    if not isinstance(node, Split):
        return np.array([node.value], float)
    parts = [share * child for share, child in zip(node.routing.shares, below)]
    return np.concat([*below, reduce(lambda a, b: np.concat(a[:, None] + b), parts)])


def _round(node: Node, decimals: int) -> Node:
    def short(shares: Sequence[float]) -> tuple[float, ...]:
        are_ratios = None not in map(ratio, shares)
        return tuple(share if are_ratios else round(share, decimals) for share in shares)

    if not isinstance(node, Split):
        return evolve(node, value=short(node.value))
    return evolve(node, routing=evolve(node.routing, shares=short(node.routing.shares)))
