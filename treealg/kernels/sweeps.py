"""Kernels that keep running sums along an order, for a block of cuts that starts at cut `first`.

`out` gets a column for each cut: the left side's sums and rows, then the right side's. The
segments are those that the block touches. `totals` gets a column for each: its known sums and
rows and then, where it has gaps, its missing ones. `counts` gets its number of cuts. The first
segment may have begun in the block before, and `carried` has what that block left for it.

The right side is the total less the left, both added in the same order, so that a class that is
finished has exactly 0 there.
"""

from treealg.core.arrays import Array
from treealg.kernels.cells import ENTRY
from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Grid,
    Indices,
    OutDoubles,
    OutGrid,
    OutIndices,
    U,
    lean_kernel,
    step,
)
from treealg.kernels.segments import add_cells, count_known, segment_cells


@step
def _four(lanes: Array, row: int) -> tuple[float, float, float, float]:
    at = U(row) * U(4)
    return lanes[at], lanes[at + U(1)], lanes[at + U(2)], lanes[at + U(3)]


@step
def _accumulate(cells: Array, lanes: Array, running: Array) -> None:
    a, b, c, d = 0.0, 0.0, 0.0, 0.0
    for position in range(len(cells)):
        w, x, y, z = _four(lanes, cells[position] & ENTRY)
        a, b, c, d, at = a + w, b + x, c + y, d + z, U(position) * U(4)
        running[at], running[at + U(1)], running[at + U(2)], running[at + U(3)] = a, b, c, d


@step
def _put(out: Array, side: int, column: int, four: tuple[float, float, float, float]) -> None:
    """Fill one side of a column, which has room for three of the lanes or for all."""
    size = len(out) // 2
    row, at = U(side * size), U(column)
    out[row, at], out[row + U(1), at], out[row + U(2), at] = four[0], four[1], four[2]
    if size == 4:
        out[row + U(3), at] = four[3]


@lean_kernel
def sweep_lanes(
    order: Cells,
    starts: Indices,
    lanes: Doubles,
    carried: OutDoubles,
    columns: Indices,
    nodes: Indices,
    cuts: Indices,
    offsets: Indices,
    first: int,
    out: OutGrid,
    totals: OutGrid,
    counts: OutIndices,
) -> None:
    """For two or three sums, which stay in registers: three times as fast as adding to memory.

    `lanes` has four numbers for each entry, what it adds to the sums and then to the rows.
    `carried` has their running totals at every position of the segment.
    """
    last = first + out.shape[1]
    for segment in range(len(nodes)):
        cells = segment_cells(order, starts, columns[segment], nodes[segment])
        known, mine = count_known(cells), lanes[U(4 * starts[U(nodes[segment])]) :]
        if offsets[segment] >= first:
            _accumulate(cells[: U(known)], mine, carried)
            _accumulate(cells[U(known) :], mine, carried[U(4 * known) :])
        a, b, c, d = _four(carried, known - 1)
        _put(totals, 0, segment, (a, b, c, d))
        if known < len(cells):
            _put(totals, 1, segment, _four(carried, len(cells) - 1))
        begin, end = max(offsets[segment], first), min(offsets[segment + 1], last)
        for cut in range(begin, end):
            w, x, y, z = _four(carried, cuts[U(cut)] - 1)
            _put(out, 0, cut - first, (w, x, y, z))
            _put(out, 1, cut - first, (a - w, b - x, c - y, d - z))
        counts[segment] = end - begin


@step
def _subtract(out: Array, begin: int, end: int, totals: Array) -> None:
    """Fill in the right sides of one segment's cuts, with the longer loop innermost."""
    size = len(totals)
    if end - begin < 12:
        for cut in range(begin, end):
            for j in range(size):
                out[size + j, U(cut)] = totals[j] - out[j, U(cut)]
    else:
        for j in range(size):
            total = totals[j]
            for cut in range(begin, end):
                out[size + j, U(cut)] = total - out[j, U(cut)]


@lean_kernel
def sweep_slots(
    order: Cells,
    starts: Indices,
    slot: Indices,
    amounts: Grid,
    fractions: Doubles,
    carried: OutGrid,
    columns: Indices,
    nodes: Indices,
    cuts: Indices,
    offsets: Indices,
    first: int,
    out: OutGrid,
    totals: OutGrid,
    counts: OutIndices,
) -> None:
    """For any number of sums, to which entries add as in `kernels.sums`."""
    size, last = len(out) // 2, first + out.shape[1]
    left, known, missing = carried[0], carried[1], carried[2]
    for segment in range(len(nodes)):
        cells = segment_cells(order, starts, columns[segment], nodes[segment])
        terms = starts[U(nodes[segment])], slot, amounts, fractions
        begin, end = max(offsets[segment], first), min(offsets[segment + 1], last)
        is_new = offsets[segment] >= first
        position = U(0 if is_new else cuts[first - 1])
        if is_new:
            for j in range(size):
                left[j] = missing[j] = 0.0
        for cut in range(begin, end):
            add_cells(cells[position : U(cuts[U(cut)])], terms, left)
            position = U(cuts[U(cut)])
            for j in range(size):
                out[j, U(cut - first)] = left[j]
        if is_new:
            for j in range(size):
                known[j] = left[j]
            n_known = U(count_known(cells))
            add_cells(cells[position:n_known], terms, known)
            add_cells(cells[n_known:], terms, missing)
        for j in range(size):
            totals[j, segment], totals[size + j, segment] = known[j], missing[j]
        _subtract(out, begin - first, end - first, known)
        counts[segment] = end - begin
