"""Kernels that add up entries.

An entry adds its row of `amounts` to the sums of its `slot`, which start at `slot * amounts'
width`. So a row adds to one class's sum, and no rows-by-classes matrix is ever built. Its sizes
are its fraction of a row and its weight.
"""

import numpy as np

from treealg.core.arrays import Array
from treealg.kernels.compiling import Cells, Doubles, Grid, Indices, OutGrid, kernel, step
from treealg.kernels.orders import ENTRY, GAP, RISE


@step
def _add(sums: Array, at: int, slot: Array, amounts: Array, entry: int) -> None:
    row, index, width = np.uint64(at), np.uint64(entry), amounts.shape[1]
    if width == 1:
        sums[row, np.uint64(slot[index])] += amounts[index, 0]
    else:
        for j in range(width):
            sums[row, np.uint64(slot[index] * width + j)] += amounts[index, j]


@kernel
def sum_groups(
    starts: Indices,
    nodes: Indices,
    branch: Indices,
    slot: Indices,
    amounts: Grid,
    fractions: Doubles,
    weights: Doubles,
    sums: OutGrid,
    sizes: OutGrid,
) -> None:
    """Add the entries of each listed node to that listing's rows of `sums` and `sizes`.

    With no `branch`, a listing has one row. Otherwise `branch` has an item for each entry of
    each listing, and a listing has a row for each branch and then one for branch -1.
    """
    width, item = len(sums) // len(nodes), 0
    for listing in range(len(nodes)):
        for entry in range(starts[nodes[listing]], starts[nodes[listing] + 1]):
            at = listing * width
            if len(branch):
                at += branch[item] if branch[item] >= 0 else width - 1
            _add(sums, at, slot, amounts, entry)
            sizes[at, 0] += fractions[entry]
            sizes[at, 1] += weights[entry]
            item += 1


@kernel
def sum_runs(
    order: Cells,
    starts: Indices,
    columns: Indices,
    nodes: Indices,
    slot: Indices,
    amounts: Grid,
    fractions: Doubles,
    weights: Doubles,
    missing: OutGrid,
) -> tuple[Array, Array, Array, Array]:
    """Each segment's runs of equal values: their offsets, an entry of each, their sums and sizes.

    The segment's gaps are added to its row of `missing`.
    """
    offsets = np.zeros(len(nodes) + 1, np.int64)
    for segment in range(len(nodes)):
        count = 0
        for cell in order[columns[segment], starts[nodes[segment]] : starts[nodes[segment] + 1]]:
            count += (cell >> RISE) & (cell & GAP == 0)
        offsets[segment + 1] = offsets[segment] + count
    examples = np.empty(offsets[-1], np.int64)
    sums, sizes = np.zeros((offsets[-1], missing.shape[1])), np.zeros((offsets[-1], 2))
    for segment in range(len(nodes)):
        start, run = starts[nodes[segment]], offsets[segment] - 1
        for cell in order[columns[segment], start : starts[nodes[segment] + 1]]:
            entry = start + (cell & ENTRY)
            if cell & GAP:
                _add(missing, segment, slot, amounts, entry)
            else:
                run += cell >> RISE
                examples[run] = entry
                _add(sums, run, slot, amounts, entry)
                sizes[run, 0] += fractions[entry]
                sizes[run, 1] += weights[entry]
    return offsets, examples, sums, sizes


@kernel
def sum_cuts(
    order: Cells,
    starts: Indices,
    columns: Indices,
    nodes: Indices,
    slot: Indices,
    amounts: Grid,
    fractions: Doubles,
    cuts: Indices,
    offsets: Indices,
    first: int,
    carried: OutGrid,
    out: OutGrid,
) -> tuple[Array, Array]:
    """The sums on both sides of a block of cuts, which starts at cut `first`.

    `out` gets a column for each cut: the left side's sums and rows, then the right side's. The
    result has a column for each of the given segments, which are the ones the block touches: its
    known sums and rows, then its missing ones. With it comes each one's number of cuts.

    A segment may go on in the next block, so `carried` keeps the sums at the last cut and those
    of the last segment's known and missing entries.
    """
    size, last = carried.shape[1], first + out.shape[1]
    totals, counts = np.empty((2 * size, len(nodes))), np.empty(len(nodes), np.int64)
    for segment in range(len(nodes)):
        begin, end = max(offsets[segment], first), min(offsets[segment + 1], last)
        start = starts[nodes[segment]]
        cells = order[columns[segment], start : starts[nodes[segment] + 1]]
        is_new = offsets[segment] >= first
        if is_new:
            for j in range(size):
                carried[0, j] = carried[2, j] = 0.0
        position, rows = 0 if is_new else cuts[first - 1], carried[0, size - 1]
        for cut in range(begin, end):
            while position < cuts[np.uint64(cut)]:
                entry = start + (cells[np.uint64(position)] & ENTRY)
                _add(carried, 0, slot, amounts, entry)
                rows += fractions[np.uint64(entry)]
                position += 1
            carried[0, size - 1] = rows
            for j in range(size):
                out[j, np.uint64(cut - first)] = carried[0, j]
        if is_new:
            # Going on from the left's sums leaves exactly 0 on the right of a finished class.
            for j in range(size):
                carried[1, j] = carried[0, j]
            for cell in cells[position:]:
                entry = start + (cell & ENTRY)
                _add(carried, 2 if cell & GAP else 1, slot, amounts, entry)
                rows += 0.0 if cell & GAP else fractions[np.uint64(entry)]
            carried[1, size - 1] = rows
        for j in range(size):
            total = totals[j, segment] = carried[1, j]
            totals[size + j, segment] = carried[2, j]
            for cut in range(begin - first, end - first):
                out[size + j, np.uint64(cut)] = total - out[j, np.uint64(cut)]
        counts[segment] = end - begin
    return totals, counts
