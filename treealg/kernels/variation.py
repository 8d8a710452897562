"""Kernels that tell where a node's rows differ."""

import numpy as np

from treealg.kernels.compiling import (
    Indices,
    Matrix,
    OutFlags,
    U,
    lean_kernel,
    step,
)
from treealg.runtime.arrays import Array


@step
def varies(
    matrix: Array, column: int, rows: Array, span: tuple[int, int], gaps_count: bool
) -> bool:
    """Whether some entries have two different known values or, if `gaps_count`, one and a gap."""
    first, has_gap = np.nan, False
    for entry in range(span[0], span[1]):
        x = matrix[U(rows[U(entry)]), U(column)]
        if x < first or x > first:
            return True
        first, has_gap = x if x == x else first, has_gap or x != x
    return gaps_count and has_gap and first == first


@lean_kernel
def find_varied(
    starts: Indices, rows: Indices, matrix: Matrix, gaps_count: bool, out: OutFlags
) -> None:
    """For each node and then each column, whether it varies."""
    width = matrix.shape[1]
    for node in range(len(starts) - 1):
        span = starts[node], starts[node + 1]
        for column in range(width):
            out[node * width + column] = varies(matrix, column, rows, span, gaps_count)


@lean_kernel
def find_gaps(
    starts: Indices, rows: Indices, matrix: Matrix, nodes: Indices, columns: Indices, out: OutFlags
) -> None:
    """Whether each segment has a gap."""
    for segment in range(len(nodes)):
        entry, end = starts[nodes[segment]], starts[nodes[segment] + 1]
        while entry < end and not np.isnan(matrix[U(rows[U(entry)]), U(columns[segment])]):
            entry += 1
        out[segment] = entry < end
