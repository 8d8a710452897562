"""Deciding which splits to keep, given what each node would cost as a leaf."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from toolz import last

from treealg.core.lowering import transformation
from treealg.core.nodes import Node, as_leaf, walk, with_children
from treealg.core.recursion import bottom_up
from treealg.core.tree import Tree
from treealg.core.walks import cut
from treealg.criteria.gains import NEGLIGIBLE
from treealg.runtime.arrays import Flags, Floats
from treealg.runtime.errors import named

type Ties = Literal["prune", "keep"]


class Decision(NamedTuple):
    """A node's cost as a leaf and as a split, whether it is cut, and what is left of it."""

    as_leaf: float
    as_split: float
    is_cut: bool
    pruned: Node


type Rival = Callable[[Decision], float]
"""What a child adds to its parent's cost as a split."""


def once_pruned(child: Decision) -> float:
    """The cost of the leaves that pruning leaves under a child."""
    return child.as_leaf if child.is_cut else child.as_split


def decide(
    tree: Tree,
    nodes: Sequence[Node],
    costs: Floats,
    ties: Ties = "prune",
    slack: float = 0.0,
    rival: Rival = once_pruned,
) -> Iterator[Decision]:
    """The decisions at a checked tree's `valued_nodes`, last first, given their costs as leaves."""

    def keep_if_cheaper(
        node: Node, below: Sequence[Decision], valued: Node, cost: float, bar: float
    ) -> Decision:
        """Keep a split only if its children cost less than the bar, or it may not be a leaf."""
        if not below:
            return Decision(cost, cost, False, node)
        as_split = sum(map(rival, below))
        if as_split < bar or cost == math.inf:
            return Decision(cost, as_split, False, with_children(node, [b.pruned for b in below]))
        return Decision(cost, as_split, True, as_leaf(valued))

    originals = nodes if nodes[0] is tree.root else list(walk(tree))
    bars = _bars(costs, ties, slack)
    return bottom_up(keep_if_cheaper, originals, nodes, costs.tolist(), bars.tolist())


def _bars(costs: Floats, ties: Ties, slack: float) -> Floats:
    """What each split must undercut: a leaf's cost less the slack, give or take rounding."""
    bars, rounding = costs - slack, NEGLIGIBLE * np.abs(np.nan_to_num(costs))
    if named("ties", ties, {"prune": True, "keep": False}):
        return bars - rounding
    return np.nextafter(bars + rounding, np.inf)


def pruned(tree: Tree, decisions: Iterator[Decision]) -> Tree:
    """What the decisions leave of a tree."""
    return Tree(tree.schema, last(decisions).pruned)


@transformation
def cut_tree(tree: Tree, nodes: Sequence[Node], is_cut: Flags) -> Tree:
    """The tree with the marked ones of its `valued_nodes` as leaves."""
    return Tree(tree.schema, cut(tree.root, nodes, is_cut))
