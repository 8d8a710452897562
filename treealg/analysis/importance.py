"""How much each feature's splits lower a tree's impurity."""

from typing import Any

import numpy as np

from treealg.core.lowering import checked
from treealg.core.nodes import Split
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.core.walks import parents_of, savings
from treealg.criteria.losses import Risk
from treealg.pruning.risks import risks

ROUNDING = 1e-12
"""A decrease within this share of a split's own impurity is rounding error."""


def importance(tree: Tree, *, impurity: Risk = None, data: Any = None) -> dict[str, float]:
    """Each feature's share of the tree's decrease in weighted impurity, in column order.

    That is Gini for classes, and for a number the loss of what the tree estimates, unless
    `impurity` is any other risk of `prune_cost_complexity`. The rows are the summaries', or else
    those of `data`. A linear test divides its decrease equally among its features, and surrogates
    get none. The shares add up to 1, unless nothing decreases and all are 0.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> {name: round(share, 3) for name, share in ta.importance(tree, impurity=ta.entropy).items()}
    {'Outlook': 0.262, 'Temperature': 0.0, 'Humidity': 0.369, 'Wind': 0.369}
    """
    tree = checked(tree)
    nodes = valued_nodes(tree)
    weighted = risks(tree, nodes, impurity or "impurity", data)
    totals = np.zeros(len(tree.schema.names))
    decreases = savings(parents_of(nodes), weighted)
    for position in np.flatnonzero(decreases > ROUNDING * np.abs(weighted))[::-1].tolist():
        if isinstance(node := nodes[position], Split):
            for name in node.test.features:
                totals[tree.schema.columns[name]] += decreases[position] / len(node.test.features)
    return dict(zip(tree.schema.names, (totals / (totals.sum() or 1)).tolist()))
