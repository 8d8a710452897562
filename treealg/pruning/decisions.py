"""Deciding which splits to keep, given what each node would cost as a leaf."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from attrs import frozen

from treealg.core.lowering import checked, in_form_of
from treealg.core.nodes import Node
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.core.walks import cut
from treealg.criteria.gains import NEGLIGIBLE
from treealg.runtime.arrays import Flags, Floats
from treealg.runtime.errors import named

Ties: TypeAlias = Literal["prune", "keep"]

Rival: TypeAlias = Literal["pruned subtree", "whole subtree", "children"]
"""The leaves whose cost a node, as a leaf, is compared with."""


@frozen(eq=False)
class Decisions:
    """For each node of a walk: its cost as a leaf, its cost as a split, and whether it is cut."""

    nodes: Sequence[Node]
    as_leaf: Floats
    as_split: Floats
    is_cut: Flags

    def applied_to(self, tree: Tree) -> Tree:
        """The tree with a leaf for each node that is cut."""
        return cut_tree(tree, self.nodes, self.is_cut)


def decide(
    nodes: Sequence[Node],
    costs: Floats,
    ties: Ties = "prune",
    slack: float = 0.0,
    rival: Rival = "pruned subtree",
) -> Decisions:
    """Keep a split only if its rival leaves undercut a leaf in its place by over `slack`."""
    rounding = NEGLIGIBLE * np.abs(np.nan_to_num(costs, posinf=0))
    prunes_ties = named("ties", ties, {"prune": True, "keep": False})
    bars = (
        costs - slack - rounding if prunes_ties else np.nextafter(costs - slack + rounding, np.inf)
    )
    passed_up: list[float] = []
    as_split = []
    for node, cost, bar in zip(reversed(nodes), costs[::-1].tolist(), bars[::-1].tolist()):
        below = cost
        if width := len(node.children):
            below = sum(passed_up[: -width - 1 : -1])
            del passed_up[-width:]
            stays = rival == "whole subtree" or (rival == "pruned subtree" and below < bar)
            cost = below if stays else cost
        as_split.append(below)
        passed_up.append(cost)
    totals = np.array(as_split[::-1])
    return Decisions(nodes, costs, totals, (totals >= bars) & (costs < np.inf))


def cut_tree(tree: Tree, nodes: Sequence[Node], is_cut: Flags) -> Tree:
    """The tree, in the form that it has, with the marked nodes of its valued walk as leaves."""
    return in_form_of(tree, known_valid(Tree(tree.schema, cut(checked(tree).root, nodes, is_cut))))
