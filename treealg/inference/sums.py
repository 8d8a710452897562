"""All the trees of a sum as one set of arrays, and the margins of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.core.ensemble import Ensemble
from treealg.core.lowering import checked
from treealg.core.nodes import Node
from treealg.core.terms import margin_shape, sure_of
from treealg.core.tree import memoised
from treealg.core.validity import validate
from treealg.data.conforming import features_read, matrix_for
from treealg.inference.flat import Flat, flatten_all
from treealg.runtime.arrays import Array, Floats
from treealg.runtime.bulk import as_matrix
from treealg.runtime.threads import CELLS_PER_JOB, in_parallel, slices

DESCENTS_PER_JOB = 100_000
"""Enough to repay a call, over so few rows that they stay in the cache from tree to tree."""


@frozen(eq=False)
class FlatSum:
    """The nodes of all the trees, and what `kernels.add_up` takes besides."""

    flat: Flat
    terms: tuple[Array, ...]
    tested: frozenset[str]
    rows_per_job: int


def flat_sum(model: Ensemble) -> FlatSum:
    """Lower a sum to arrays, in time linear in its size."""
    flat = flatten_all(model.schema, [checked(tree).root for tree in validate(model)])
    outputs = np.array(model.outputs or [0] * len(model), np.int64)
    terms = flat.shares, _numbers(model, flat.nodes), np.array(model.weights), outputs
    # A large tree is worth fetching only for as many rows as it has nodes.
    rows = max(DESCENTS_PER_JOB, len(flat.nodes)) // len(model)
    rows = min(rows, CELLS_PER_JOB // max(len(model.schema.names), 1))
    return FlatSum(flat, terms, features_read(flat.nodes), max(rows, 128))


def _numbers(model: Ensemble, nodes: Sequence[Node]) -> Floats:
    """`(nodes, width)`: each leaf's value. The last node is a leaf, and stands in for splits."""
    values = [nodes[-1].value if node.children else node.value for node in nodes]
    if model.outputs is not None or not margin_shape(model):
        return np.array(values, float)[:, None]
    return as_matrix([v if isinstance(v, tuple) else sure_of(model.schema, v) for v in values])


def margins(model: Ensemble, table: Any) -> Floats:
    """`(rows, outputs)`: the margin of each row. The table is read once, for all the trees."""
    summed = memoised(model, flat_sum) if validate(model).trees else None
    matrix = matrix_for(model.schema, table, summed.tested if summed else ())
    out = np.full((len(matrix), *(margin_shape(model) or (1,))), model.offset)
    if summed is None:
        return out
    flat, jobs = summed.flat, slices(len(matrix), summed.rows_per_job)
    arrays = *flat.descent, *summed.terms, flat.depth
    refusals = in_parallel(
        lambda job: kernels.add_up(*arrays, np.ascontiguousarray(matrix[job]), out[job]), jobs
    )
    for job, (row, node) in zip(jobs, refusals):
        if row >= 0:
            raise flat.refusal(node, job.start + row)
    return out
