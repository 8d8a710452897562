"""Reading a tree's summaries in place of its rows, where they can stand for them."""

from collections.abc import Sequence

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
    if _add_up(nodes):
        return counts
    totals = bottom_up(lambda _, below, own: sum(below[::-1] or [own]), nodes, list(counts))
    return np.array(list(totals)[::-1])


def summary_squares(schema: Schema, nodes: Sequence[Node]) -> Floats:
    """Each node's squared error, which is the last sum of the built-in statistics."""
    sums = summary_sums(schema, nodes)
    if not _add_up(nodes):
        raise BadValueError(
            "This tree's summaries do not add up from children to parent, as after an edit or "
            "the removal of a branch for missing values. Pass data=, or refit(tree, data=...)."
        )
    if _are_plain_totals(schema, nodes, sums):
        raise BadValueError(
            "This tree's summaries are the sums of other statistics, and hold no squared error. "
            "Pass data=, or measure the nodes with a function of your own."
        )
    return sums[:, -1]


def _add_up(nodes: Sequence[Node]) -> bool:
    """Rows that a split has and its children lack would pass for errors that the split mends."""
    weights = np.array([node.summary.weight if node.summary else 0.0 for node in nodes], float)
    parents = np.array(parents_of(nodes), int)
    lost, splits = savings(parents, weights), parents[1:]
    return bool((np.abs(lost[splits]) <= 1e-6 * weights[splits]).all())


def _are_plain_totals(schema: Schema, nodes: Sequence[Node], sums: Floats) -> bool:
    """Squares about each node's value fall from root to leaves where values differ; totals stay."""
    at = [position for position, node in enumerate(nodes) if not node.children]
    lost, scale = sums[0] - sums[at].sum(0), np.abs(sums[at]).sum(0)
    if sums.shape[1] < 2 or (np.abs(lost) > 1e-12 * scale).any():
        return False
    leaves = [nodes[position] for position in at]
    values = [leaf.value for leaf in leaves]
    if output_of(schema, values) != "number":
        return False
    weights = np.array([leaf.summary.weight for leaf in leaves if leaf.summary])
    offsets = np.array(values, float) - np.array(values[weights.argmax()], float)
    return bool(np.sum(weights @ offsets**2) > 1e-9 * scale[-1])
