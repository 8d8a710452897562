"""Reading a tree's summaries in place of its rows, where they can stand for them."""

from collections.abc import Iterable, Sequence

import numpy as np

from treealg.core.nodes import Node
from treealg.core.outputs import output_of
from treealg.core.recursion import bottom_up
from treealg.core.schema import Schema
from treealg.core.walks import parents_of, savings
from treealg.runtime.arrays import Floats
from treealg.runtime.bulk import as_matrix
from treealg.runtime.errors import BadValueError


def summary_sums(schema: Schema, nodes: Sequence[Node]) -> Floats:
    """`(nodes, sums)` from the summaries, which for classes must be their counts."""
    if schema.estimand.kind == "own":
        raise BadValueError(
            "This tree's summaries are the sums of other statistics, not class counts or squared "
            "error. Pass data= with risk=, or refit it with built-in statistics=."
        )
    sums = [node.summary.sums for node in nodes if node.summary]
    widths = set(map(len, sums))
    is_counts = schema.classes is None or widths == {len(schema.classes)}
    if len(sums) < len(nodes) or len(widths) > 1 or not is_counts:
        raise BadValueError(
            "This needs the class counts or squared error of every node, and the tree does not "
            "have them all. Pass data=, or give it summaries with refit(tree, data=...)."
        )
    return as_matrix(sums)


def summary_counts(schema: Schema, nodes: Sequence[Node]) -> Floats:
    """`(nodes, classes)`: the weight of each class among the rows that each node's leaves have."""
    counts = summary_sums(schema, nodes)
    if _add_up(nodes, counts):
        return counts
    totals = bottom_up(lambda _, below, own: sum(below[::-1] or [own]), nodes, list(counts))
    return np.array(list(totals)[::-1])


def summary_squares(schema: Schema, nodes: Sequence[Node]) -> Floats:
    """Each node's squared error, which is the last sum of the built-in statistics."""
    sums = summary_sums(schema, nodes)
    if not _add_up(nodes) or not _means_agree(schema, nodes, sums):
        raise BadValueError(
            "This tree's summaries do not add up from children to parent, as after an edit or "
            "the removal of a branch for missing values. Pass data=, or refit(tree, data=...)."
        )
    weights = [node.summary.weight for node in nodes if node.summary]
    if sums.shape[1] < 2 or not np.allclose(sums[:, 0], weights, 1e-6, 0):
        raise BadValueError(
            "This tree's summaries hold no squared error: that needs sums which start with the "
            "weight and end with it. Pass data=, or a function of a node as risk=."
        )
    return sums[:, -1]


def _add_up(nodes: Sequence[Node], counts: Floats | None = None) -> bool:
    """Rows that a split has and its children lack would pass for errors that the split mends."""
    weights = np.array([node.summary.weight if node.summary else 0.0 for node in nodes])
    return _are_sums(nodes, [weights, *(() if counts is None else counts.T)], weights)


def _means_agree(schema: Schema, nodes: Sequence[Node], sums: Floats) -> bool:
    """A branch that was grafted from as many other rows shows only in its mean."""
    values, estimand = [node.value for node in nodes], schema.estimand
    if estimand.derived or estimand.kind != "mean" or output_of(schema, values) != "number":
        return True
    totals = sums[:, :1] * np.reshape(values, (len(nodes), -1))
    # A mean that is off by a thousandth of the spread moves the squared error by a millionth.
    scale = np.abs(totals).sum(1) + 1e3 * np.sqrt(sums[:, 0] * np.abs(sums[:, -1]))
    return _are_sums(nodes, totals.T, scale)


def _are_sums(nodes: Sequence[Node], columns: Iterable[Floats], scale: Floats) -> bool:
    """Whether each split's entry in each column is the sum of its children's, but for rounding."""
    parents = np.array(parents_of(nodes))
    splits = parents[1:]
    slack = 1e-6 * scale[splits]
    return all((np.abs(savings(parents, column)[splits]) <= slack).all() for column in columns)
