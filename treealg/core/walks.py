"""A tree as the list of its nodes in the order of `walk`, for work that is done on arrays."""

from collections.abc import Sequence

import numpy as np

from treealg.core.nodes import Node, as_leaf, walk, with_children
from treealg.core.recursion import fold_walk
from treealg.runtime.arrays import Flags, Floats, Ints


def parents_of(nodes: Sequence[Node]) -> list[int]:
    """The position of each node's parent, and -1 for the root."""
    parents, pending = [], [-1]
    for position, node in enumerate(nodes):
        parents.append(pending.pop())
        if node.children:
            pending += [position] * len(node.children)
    return parents


def children_of(parents: Sequence[int]) -> list[list[int]]:
    """The positions of each node's children."""
    children: list[list[int]] = [[] for _ in parents]
    for position in range(1, len(parents)):
        children[parents[position]].append(position)
    return children


def depths_of(parents: Sequence[int]) -> list[int]:
    """Each node's depth."""
    depths = [0]
    for parent in parents[1:]:
        depths.append(depths[parent] + 1)
    return depths


def savings(parents: Sequence[int] | Ints, costs: Floats) -> Floats:
    """Each node's cost less its children's."""
    return costs - np.bincount(parents[1:], costs[1:], len(costs))


def replaced(nodes: Sequence[Node], replacements: Sequence[Node | None]) -> Node:
    """The root, with each node replaced that has a replacement. Other branches are shared."""
    return fold_walk(
        lambda node, below, new: new or with_children(node, below), nodes, replacements
    )


def cut(root: Node, nodes: Sequence[Node], is_cut: Flags) -> Node:
    """The root with each marked node replaced by its twin in `nodes`, as a leaf."""
    leaves = [as_leaf(node) if marked else None for node, marked in zip(nodes, is_cut.tolist())]
    return replaced(nodes if nodes[0] is root else list(walk(root)), leaves)
