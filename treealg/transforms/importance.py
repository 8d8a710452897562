"""How much each feature's splits lower a tree's impurity."""

from typing import Any

import numpy as np

from treealg.core.lowering import checked
from treealg.core.nodes import Split, walk
from treealg.core.tree import Tree
from treealg.criteria.impurities import Impurity, gini
from treealg.data.conforming import conform
from treealg.transforms.risks import impurities

ROUNDING = 1e-12
"""A decrease within this share of a split's own impurity is rounding error."""


def importance(tree: Tree, *, impurity: Impurity = gini, data: Any = None) -> dict[str, float]:
    """Each feature's share of the tree's decrease in weighted impurity, in column order.

    A numeric target's impurity is its squared error. The rows are the summaries', or else those
    of `data`. A linear test divides its decrease equally among its features, and surrogates get
    none. The shares add up to 1, unless nothing decreases and all are 0.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> {name: round(share, 3) for name, share in ta.importance(tree, impurity=ta.entropy).items()}
    {'Outlook': 0.262, 'Temperature': 0.0, 'Humidity': 0.369, 'Wind': 0.369}
    """
    tree = checked(tree)
    nodes = list(walk(tree.root))
    risks = impurities(tree, nodes, None if data is None else conform(tree.schema, data), impurity)
    totals = np.zeros(len(tree.schema.names))
    below: list[float] = []
    for node, risk in zip(reversed(nodes), reversed(risks.tolist())):
        if isinstance(node, Split):
            decrease = risk - sum(below.pop() for _ in node.children)
            if decrease > ROUNDING * abs(risk):
                for name in node.test.features:
                    totals[tree.schema.columns[name]] += decrease / len(node.test.features)
        below.append(risk)
    return dict(zip(tree.schema.names, (totals / (totals.sum() or 1)).tolist()))
