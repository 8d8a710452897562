"""Kernels that tell where a node's rows differ."""

import numpy as np

from treealg.kernels.compiling import (
    Grid,
    Indices,
    Matrix,
    OutFlags,
    OutIndices,
    U,
    lean_kernel,
    step,
)
from treealg.runtime.arrays import Array


@step
def _varies(matrix: Array, column: int, rows: Array, start: int, end: int) -> bool:
    """Whether some entries have two different known values in a column."""
    first = np.nan
    for entry in range(start, end):
        x = matrix[U(rows[U(entry)]), U(column)]
        if x < first or x > first:
            return True
        if first != first:
            first = x
    return False


@lean_kernel
def find_varied(starts: Indices, rows: Indices, matrix: Matrix, out: OutFlags) -> None:
    """For each node and then each column, whether it has two different known values."""
    width = matrix.shape[1]
    for node in range(len(starts) - 1):
        for column in range(width):
            out[node * width + column] = _varies(
                matrix, column, rows, starts[node], starts[node + 1]
            )


@lean_kernel
def find_mixed(
    starts: Indices, rows: Indices, targets: Matrix, totals: Grid, enough: float, out: OutIndices
) -> int:
    """List the nodes that have `enough` rows and a target that varies, and count them."""
    count = 0
    for node in range(len(totals)):
        for column in range(targets.shape[1] * (totals[node, -2] >= enough)):
            if _varies(targets, column, rows, starts[node], starts[node + 1]):
                out[count] = node
                count += 1
                break
    return count
