"""Kernels for the values on either side of cuts, which `kernels.cuts` describes."""

import math

import numpy as np

from treealg.core.tests import CUT
from treealg.kernels.compiling import (
    Doubles,
    Indices,
    Matrix,
    Order,
    OutIndices,
    Slots,
    U,
    kernel,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import ENTRY, FIELDS
from treealg.kernels.segments import count_known, note_test, owner_of, segment_of
from treealg.runtime.arrays import TIE, Array


@step
def _midpoint(low: float, high: float) -> float:
    middle = 0.0 if low == -high else low / 2 + high / 2
    size = max(abs(low), abs(high))
    if 1e-10 < size < 1e12:
        scale = 10.0 ** float(11 - math.floor(math.log10(size)))
        short = np.rint(middle * scale) / scale
        if abs(short - middle) <= 4e-16 * size and low <= short < high:
            middle = short
    return (middle if low <= middle < high else low) + 0.0  # No threshold is -0.0.


@lean_kernel
def midpoint(low: float, high: float) -> float:
    """A threshold with `low <= threshold < high`: the midpoint, wherever there is one.

    One that is only rounding error away from a short decimal becomes that decimal, so that
    0.36 and 0.403 give 0.3815 and not 0.38150000000000006.
    """
    return _midpoint(low, high)


@kernel
def cut_tests(
    order: Order,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    offsets: Indices,
    cuts: Slots,
    chosen: Indices,
    matrix: Matrix,
    rows: Indices,
    weights: Doubles,
    n_levels: Indices,
) -> tuple[Array, Array]:
    """The records and thresholds of some cuts' tests.

    Ordinal levels between a cut's neighbours join its heavier side.
    """
    records, thresholds = np.empty((len(chosen), FIELDS), np.int64), np.empty(len(chosen))
    for test in range(len(chosen)):
        segment, cut = owner_of(offsets, chosen[test]), int(cuts[chosen[test]])
        start, column = starts[nodes[segment]], columns[segment]
        items = segment_of(order, starts, nodes[segment], column)
        low = matrix[rows[start + (items[cut - 1] & ENTRY)], column]
        high = matrix[rows[start + (items[cut] & ENTRY)], column]
        note_test(records, test, CUT, column, 0)
        thresholds[test] = low if n_levels[column] else _midpoint(low, high)
        if n_levels[column] and low + 1 < high:
            left = right = 0.0
            for position in range(count_known(items)):
                weight = weights[start + (items[position] & ENTRY)]
                left, right = (left + weight, right) if position < cut else (left, right + weight)
            thresholds[test] = high - 1 if left >= right * (1 - TIE) else low
    return records, thresholds


@lean_kernel
def count_close(
    order: Order,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    offsets: Indices,
    cuts: Slots,
    matrix: Matrix,
    rows: Indices,
    resolution: float,
    out: OutIndices,
) -> None:
    """How many of each segment's cuts part values that are this close, absolutely and relatively.

    No cut between a segment's first and its last may have been left out.
    """
    for segment in range(len(nodes)):
        items = segment_of(order, starts, nodes[segment], columns[segment])
        column, mine = matrix[:, columns[segment]], rows[U(starts[U(nodes[segment])]) :]
        begin, end, count = offsets[segment], offsets[segment + 1], 0
        low = column[mine[items[int(cuts[begin]) - 1] & ENTRY]] if begin < end else 0.0
        for cut in range(begin, end):
            high = column[U(mine[items[U(cuts[U(cut)])] & ENTRY])]
            low, count = high, count + (low + resolution * min(abs(low), 1) >= high)
        out[segment] = count
