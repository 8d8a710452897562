"""Thresholds that are values from the data."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from treealg.core.lowering import transformation
from treealg.core.nodes import Node, Split, with_children
from treealg.core.recursion import fold
from treealg.core.tests import LARGEST, Threshold
from treealg.core.tree import Tree
from treealg.data.conforming import matrix_for
from treealg.data.dataset import Dataset
from treealg.runtime.arrays import Floats


@transformation
def snap_thresholds(tree: Tree, *, data: Any) -> Tree:
    """As C4.5 does, lower each threshold to the largest value in the data that is not above it.

    No row of the data changes its branch. A test of known against missing stays as it is.

    >>> data = ta.datasets.watermelon("3.0a")
    >>> ta.snap_thresholds(ta.grow(data), data=data).root.test
    Threshold(feature='sugar', threshold=0.198)
    """
    matrix = matrix_for(tree.schema, data)
    rows = data.weights > 0 if isinstance(data, Dataset) else np.s_[:]

    @functools.cache
    def values_of(feature: str) -> Floats:
        # Adding zero turns -0.0 into 0.0, which a sort would leave in the order of the rows.
        return np.sort(matrix[rows, tree.schema.columns[feature]] + 0.0)

    def snapped(node: Node, children: Sequence[Node]) -> Node:
        if not isinstance(node, Split) or not isinstance(node.test, Threshold):
            return with_children(node, children)
        if node.test.threshold == LARGEST:
            return with_children(node, children)
        values = values_of(node.test.feature)
        below = values.searchsorted(node.test.threshold, "right")
        test = Threshold(node.test.feature, values[below - 1]) if below else node.test
        return Split(test, children, node.routing, node.value, node.summary)

    return Tree(tree.schema, fold(tree, snapped))
