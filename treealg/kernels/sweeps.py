"""A sweep: running sums along an order, for a block of cuts that starts at cut `first`.

`out` gets a column for each cut: the left side's sums and rows, then the right side's. The
segments are those that the block touches. `totals` gets a column for each: its known sums and
rows and then its missing ones. `counts` gets its number of cuts. The first
segment may have begun in the block before, and `carried` has what that block left for it.

The right side is the total less the left, both added in the same order, so that a class that is
finished has exactly 0 there.
"""

from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Grid,
    Indices,
    OutGrid,
    OutIndices,
    Slots,
    U,
    lean_kernel,
    step,
)
from treealg.kernels.segments import add_cells, count_known, segment_cells
from treealg.runtime.arrays import Array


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
    slot: Slots,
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
        position = 0 if is_new else cuts[first - 1]
        if is_new:
            for j in range(size):
                left[j] = missing[j] = 0.0
        for cut in range(begin, end):
            add_cells(cells, position, cuts[U(cut)], terms, left)
            position = cuts[U(cut)]
            for j in range(size):
                out[j, U(cut - first)] = left[j]
        if is_new:
            for j in range(size):
                known[j] = left[j]
            n_known = count_known(cells)
            add_cells(cells, position, n_known, terms, known)
            add_cells(cells, n_known, len(cells), terms, missing)
        for j in range(size):
            totals[j, segment], totals[size + j, segment] = known[j], missing[j]
        _subtract(out, begin - first, end - first, known)
        counts[segment] = end - begin
