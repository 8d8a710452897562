"""The kernel that keeps running sums along an order.

Two or three sums stay in registers, which is three times as fast as adding to memory. Then
`lanes` has a row for each entry: what it adds to three sums, and its fraction. Otherwise `lanes`
is empty, and entries add to their slots as in `kernels.sums`.
"""

from typing import TypeAlias

import numpy as np

from treealg.core.arrays import Array
from treealg.kernels.cells import ENTRY, GAP
from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Grid,
    Indices,
    OutGrid,
    OutIndices,
    lean_kernel,
    step,
)

_Registers: TypeAlias = tuple[float, float, float, float]
_Terms: TypeAlias = tuple[Array, int, Array, Array, Array, Array]
"""A column's cells, where a segment starts in them, and what each entry adds."""


@step
def _advance(terms: _Terms, begin: int, end: int, held: _Registers, sums: Array) -> _Registers:
    """Add a stretch of a segment to the registers or, without lanes, to `sums`."""
    cells, start, lanes, slot, amounts, fractions = terms
    a, b, c, rows = held
    width, position = amounts.shape[1], np.uint64(start + begin)
    while position < np.uint64(start + end):
        entry = np.uint64(start + (cells[position] & ENTRY))
        position += np.uint64(1)
        if len(lanes):
            a, b, c = a + lanes[entry, 0], b + lanes[entry, 1], c + lanes[entry, 2]
            rows += lanes[entry, 3]
        else:
            rows += fractions[entry]
            if width == 1:
                sums[np.uint64(slot[entry])] += amounts[entry, 0]
            else:
                for j in range(width):
                    sums[np.uint64(slot[entry] * width + j)] += amounts[entry, j]
    return a, b, c, rows


@step
def _write(out: Array, at: int, in_lanes: bool, held: _Registers, sums: Array) -> None:
    """Fill a column with the sums, and then the rows."""
    column = np.uint64(at)
    if in_lanes:
        out[0, column], out[1, column], out[2, column] = held[0], held[1], held[2]
    else:
        for j in range(len(sums)):
            out[j, column] = sums[j]
    out[len(sums), column] = held[3]


@step
def _subtract(out: Array, begin: int, end: int, totals: Array, segment: int) -> None:
    """Fill in the right sides of one segment's cuts, with the longer loop innermost."""
    size = len(out) // 2
    if end - begin < 12:
        for cut in range(begin, end):
            for j in range(size):
                out[size + j, np.uint64(cut)] = totals[j, segment] - out[j, np.uint64(cut)]
    else:
        for j in range(size):
            total = totals[j, segment]
            for cut in range(begin, end):
                out[size + j, np.uint64(cut)] = total - out[j, np.uint64(cut)]


@lean_kernel
def sum_cuts(
    order: Cells,
    starts: Indices,
    columns: Indices,
    nodes: Indices,
    lanes: Grid,
    slot: Indices,
    amounts: Grid,
    fractions: Doubles,
    cuts: Indices,
    offsets: Indices,
    first: int,
    carried: OutGrid,
    out: OutGrid,
    totals: OutGrid,
    counts: OutIndices,
) -> None:
    """The sums on both sides of a block of cuts, which starts at cut `first`.

    `out` gets a column for each cut: the left side's sums and rows, then the right side's. The
    segments are those that the block touches. `totals` gets a column for each, its known sums
    and rows and then, where it has gaps, its missing ones, and `counts` its number of cuts.

    The first segment may have begun in the block before. Then `carried` has that block's last
    columns of `out` and of `totals`.
    """
    size, last, in_lanes = len(out) // 2, first + out.shape[1], len(lanes) > 0
    sums, missing = carried[0, : size - 1], totals[size:]
    for segment in range(len(nodes)):
        begin, end = max(offsets[segment], first), min(offsets[segment + 1], last)
        start = starts[nodes[segment]]
        cells, length = order[columns[segment]], starts[nodes[segment] + 1] - start
        terms = cells, start, lanes, slot, amounts, fractions
        is_new, position, held = offsets[segment] >= first, 0, (0.0, 0.0, 0.0, 0.0)
        if not is_new:
            position = cuts[first - 1]
            held = carried[0, 0], carried[0, 1], carried[0, 2], carried[0, size - 1]
        elif not in_lanes:
            for j in range(len(sums)):
                sums[j] = 0.0
        for cut in range(begin, end):
            held = _advance(terms, position, cuts[np.uint64(cut)], held, sums)
            position = cuts[np.uint64(cut)]
            _write(out, cut - first, in_lanes, held, sums)
        if is_new:
            known = length
            while cells[start + known - 1] & GAP:
                known -= 1
            # Going on from the left's sums leaves exactly 0 on the right of a finished class.
            _write(totals, segment, in_lanes, _advance(terms, position, known, held, sums), sums)
            if known < length:
                for j in range(len(sums)):
                    sums[j] = 0.0
                held = _advance(terms, known, length, (0.0, 0.0, 0.0, 0.0), sums)
                _write(missing, segment, in_lanes, held, sums)
        else:
            for j in range(2 * size):
                totals[j, segment] = carried[1, j]
        _subtract(out, begin - first, end - first, totals, segment)
        counts[segment] = end - begin
    for j in range(2 * size):
        carried[0, j], carried[1, j] = out[j, -1], totals[j, -1]
