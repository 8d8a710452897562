"""How much each feature's splits lower a tree's impurity."""

from collections.abc import Sequence
from math import isclose
from typing import Any

import numpy as np

from treealg.core.ensemble import Ensemble, Model, as_ensemble
from treealg.core.lowering import checked
from treealg.core.nodes import Node, Split, walk
from treealg.core.outputs import output_of
from treealg.core.recursion import bottom_up
from treealg.core.schema import Schema
from treealg.core.split_values import valued_nodes
from treealg.core.terms import sure_of
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.core.walks import parents_of, savings
from treealg.criteria.losses import Risk
from treealg.data.conforming import conform, matrix_for
from treealg.inference.flow import walk_flows
from treealg.pruning.risks import risks
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError

ROUNDING = 1e-12
"""A decrease within this share of a split's own impurity is rounding error."""


def importance(tree: Model, *, impurity: Risk = None, data: Any = None) -> dict[str, float]:
    """Each feature's share of the tree's decrease in weighted impurity, in column order.

    That is Gini for classes, and for a number the loss of what the tree estimates, unless
    `impurity` is any other risk of `prune_cost_complexity`. The rows are the summaries', or else
    those of `data`. A linear test divides its decrease equally among its features, and surrogates
    get none. The shares add up to 1, unless nothing decreases and all are 0.

    An ensemble that averages its trees averages their shares. Any other adds up their decreases.
    Its trees predict no target, so the default impurity is the variance of each one's own term.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> {name: round(share, 3) for name, share in ta.importance(tree, impurity=ta.entropy).items()}
    {'Outlook': 0.262, 'Temperature': 0.0, 'Humidity': 0.369, 'Wind': 0.369}
    """
    model = as_ensemble(validate(tree))
    totals, is_mean = np.zeros(len(model.schema.names)), _is_mean(model)
    for member, weight in zip(map(checked, model), model.weights):
        if is_mean or impurity is not None:
            nodes = valued_nodes(member)
            weighted = risks(member, nodes, impurity or "impurity", data)
        else:
            nodes = list(walk(member))
            weighted = _variances(member, nodes, _leaf_weights(model, member, nodes, data))
        own = _decreases(model.schema, nodes, weighted)
        totals += weight * _shares(own) if is_mean else weight**2 * own
    return dict(zip(model.schema.names, _shares(totals).tolist()))


def _is_mean(model: Ensemble) -> bool:
    """Whether each tree predicts the target itself, as in a forest."""
    if model.link != "identity" or model.outputs or np.any(model.offset):
        return False
    are_shares = all(tree.schema.classes for tree in model)
    return all(w >= 0 for w in model.weights) and (are_shares or isclose(sum(model.weights), 1))


def _shares(totals: Floats) -> Floats:
    return totals / float(totals.sum() or 1)


def _decreases(schema: Schema, nodes: Sequence[Node], weighted: Floats) -> Floats:
    """By how much each feature's splits lower the nodes' weighted impurities."""
    totals, decreases = np.zeros(len(schema.names)), savings(parents_of(nodes), weighted)
    for position in np.flatnonzero(decreases > ROUNDING * np.abs(weighted))[::-1].tolist():
        if isinstance(node := nodes[position], Split):
            for name in node.test.features:
                totals[schema.columns[name]] += decreases[position] / len(node.test.features)
    return totals


def _leaf_weights(model: Ensemble, tree: Tree, nodes: Sequence[Node], data: Any) -> list[float]:
    """The weight of the rows at each node of a member's walk. Only the leaves' are relied on."""
    if data is not None:
        data = conform(model.schema, data)
        flows = walk_flows(tree, matrix_for(tree.schema, data))
        return [float(data.weights[flow.rows] @ flow.fractions) for flow in flows]
    if not all(node.summary or node.children for node in nodes):
        raise BadValueError("The ensemble's leaves do not record the rows they had. Pass data=.")
    return [node.summary.weight if node.summary else 0.0 for node in nodes]


def _variances(tree: Tree, nodes: Sequence[Node], weights: Sequence[float]) -> Floats:
    """At each node, the weighted squares of the values below it about their mean, less a constant.

    That is the weighted squares about 0, which no split changes.
    """

    def sums(node: Node, below: Sequence[Floats], weight: float) -> Floats:
        if below:
            return sum(below[1:], below[0])
        is_label = tree.schema.classes and output_of(tree.schema, [node.value]) == "label"
        value = sure_of(tree.schema, node.value) if is_label else node.value
        return np.append(weight, np.multiply(value, weight))

    totals = np.array(list(bottom_up(sums, nodes, weights)))[::-1]
    variances: Floats = -(totals[:, 1:] ** 2).sum(1) / np.where(totals[:, 0], totals[:, 0], 1)
    return variances
