"""Thresholds that are values from the data."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from treealg.core.lowering import checked, in_form_of
from treealg.core.nodes import Node, Split, with_children
from treealg.core.recursion import fold
from treealg.core.tests import Threshold
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.data.conforming import matrix_for
from treealg.data.dataset import Dataset
from treealg.growth.order import in_order
from treealg.runtime.arrays import Floats


def snap_thresholds(tree: Tree, *, data: Any) -> Tree:
    """As C4.5 does, lower each threshold to the largest value in the data that is not above it.

    No row of the data changes its branch.

    >>> data = ta.datasets.watermelon("3.0a")
    >>> ta.snap_thresholds(ta.grow(data), data=data).root.test
    Threshold(feature='sugar', threshold=0.198)
    """
    root = checked(tree).root
    matrix = matrix_for(tree.schema, data)
    rows = data.weights > 0 if isinstance(data, Dataset) else np.s_[:]

    @functools.cache
    def values_of(feature: str) -> Floats:
        return in_order(matrix[rows, tree.schema.columns[feature]][None])[0].ravel()

    def snapped(node: Node, children: Sequence[Node]) -> Node:
        if not isinstance(node, Split) or not isinstance(node.test, Threshold):
            return with_children(node, children)
        values = values_of(node.test.feature)
        below = values.searchsorted(node.test.threshold, "right")
        test = Threshold(node.test.feature, values[below - 1]) if below else node.test
        return Split(test, children, node.routing, node.value, node.summary)

    return in_form_of(tree, known_valid(Tree(tree.schema, fold(root, snapped))))
