"""Kernels for the values on either side of cuts, which `kernels.cuts` describes."""

import math

import numpy as np

from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Indices,
    Matrix,
    OutDoubles,
    OutGrid,
    OutIndices,
    U,
    lean_kernel,
)
from treealg.kernels.layouts import ENTRY
from treealg.kernels.segments import segment_cells


@lean_kernel
def beside_cuts(
    order: Cells,
    starts: Indices,
    columns: Indices,
    nodes: Indices,
    cuts: Indices,
    matrix: Matrix,
    rows: Indices,
    out: OutGrid,
) -> None:
    """The values just below each segment's one cut, and those just above it."""
    for cut in range(len(cuts)):
        column, start = columns[cut], starts[nodes[cut]]
        for side in range(2):
            entry = start + (order[column, start + cuts[cut] - 1 + side] & ENTRY)
            out[side, cut] = matrix[rows[entry], column]


@lean_kernel
def count_close(
    order: Cells,
    starts: Indices,
    columns: Indices,
    nodes: Indices,
    cuts: Indices,
    offsets: Indices,
    matrix: Matrix,
    rows: Indices,
    resolution: float,
    out: OutIndices,
) -> None:
    """How many of each segment's cuts part values that are this close, absolutely and relatively.

    No cut between a segment's first and its last may have been left out.
    """
    for segment in range(len(nodes)):
        cells = segment_cells(order, starts, columns[segment], nodes[segment])
        column, mine = matrix[:, columns[segment]], rows[U(starts[U(nodes[segment])]) :]
        begin, end, count = offsets[segment], offsets[segment + 1], 0
        low = column[mine[cells[cuts[begin] - 1] & ENTRY]] if begin < end else 0.0
        for cut in range(begin, end):
            high = column[U(mine[cells[U(cuts[U(cut)])] & ENTRY])]
            low, count = high, count + (low + resolution * min(abs(low), 1) >= high)
        out[segment] = count


@lean_kernel
def midpoints(lows: Doubles, highs: Doubles, out: OutDoubles) -> None:
    """A threshold with `low <= threshold < high`: the midpoint, wherever there is one.

    One that is only rounding error away from a short decimal becomes that decimal, so that
    0.36 and 0.403 give 0.3815 and not 0.38150000000000006.
    """
    for i in range(len(out)):
        low, high = lows[i], highs[i]
        middle = 0.0 if low == -high else low / 2 + high / 2
        size = max(abs(low), abs(high))
        if 1e-10 < size < 1e12:
            scale = 10.0 ** float(11 - math.floor(math.log10(size)))
            short = np.rint(middle * scale) / scale
            if abs(short - middle) <= 4e-16 * size and low <= short < high:
                middle = short
        out[i] = (middle if low <= middle < high else low) + 0.0  # No threshold is -0.0.
