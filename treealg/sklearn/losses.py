"""A criterion's own impurity, in which scikit-learn measures `ccp_alpha` and importances."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treealg.core.arrays import Floats
from treealg.core.nodes import Node, Summary, walk, with_children
from treealg.core.recursion import fold
from treealg.core.tree import Tree
from treealg.criteria.impurities import Impurity, concave, gini
from treealg.criteria.resolving import as_criterion
from treealg.criteria.statistics import class_counts
from treealg.data.dataset import Dataset
from treealg.inference.flow import Visit, flows_of, per_node
from treealg.transforms.importance import importance
from treealg.transforms.pruning import prune_cost_complexity


def _half_deviance(y: Floats, mean: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.where(y > 0, y * np.log(y / mean), 0)


ROW_LOSSES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "absolute_error": lambda y, median: np.abs(y - median),
    "poisson": _half_deviance,
}
"""The impurities that a node's summary does not hold, so that they need the training rows."""


def _impurity(criterion: Any) -> Impurity:
    chosen = as_criterion(criterion)
    own = getattr(chosen, "impurity", None)
    if own is None or chosen.statistics is not class_counts:
        return gini
    return concave(lambda proportions: own(proportions))


def needs_rows(criterion: Any) -> bool:
    """Whether the criterion's impurity cannot be had from a tree alone."""
    return repr(as_criterion(criterion)) in ROW_LOSSES


def _losses(tree: Tree, criterion: Any, data: Dataset) -> dict[int, float]:
    """Each node's total loss, by the node's id."""
    loss = ROW_LOSSES[repr(as_criterion(criterion))]

    def totals(visit: Visit) -> list[float]:
        return [
            np.sum((data.weights[at.rows] * at.fractions) @ loss(data.y[at.rows], node.value))
            for node, at in zip(visit.nodes, flows_of(visit))
        ]

    losses = per_node(tree, data.matrix, data.weights.nonzero()[0], totals)
    return {id(node): float(total) for node, total in zip(walk(tree.root), losses)}


def pruned(tree: Tree, alpha: float, criterion: Any, data: Dataset) -> Tree:
    """The tree under `ccp_alpha`. As in scikit-learn, several targets' impurities are averaged."""
    alpha *= data.y[0].size
    if needs_rows(criterion):
        losses, weight = _losses(tree, criterion, data), data.weights.sum()
        return prune_cost_complexity(tree, alpha=alpha, risk=lambda n: losses[id(n)] / weight)
    risk = _impurity(criterion) if tree.schema.classes else None
    return prune_cost_complexity(tree, alpha=alpha, risk=risk)


def importances(tree: Tree, criterion: Any, data: Dataset | None = None) -> dict[str, float]:
    """Each feature's share of the decrease in impurity. `data` is for criteria that need rows."""
    if data is None:
        return importance(tree, impurity=_impurity(criterion))
    losses = _losses(tree, criterion, data)

    def measured(node: Node, children: Sequence[Node]) -> Node:
        return evolve(with_children(node, children), summary=Summary(0, 0, [losses[id(node)]]))

    return importance(Tree(tree.schema, fold(tree, measured)))
