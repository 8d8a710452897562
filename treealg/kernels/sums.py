"""Kernels that add up entries.

An entry adds its row of `amounts` to the sums of its `slot`, which start at `slot * amounts'
width`. So a row adds to one class's sum, and no rows-by-classes matrix is ever built. Its sizes
are its fraction of a row and its weight.
"""

import numpy as np

from treealg.core.arrays import Array
from treealg.kernels.cells import ENTRY, GAP, RISE
from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Grid,
    Indices,
    OutGrid,
    kernel,
    lean_kernel,
    step,
)


@step
def add_entry(sums: Array, at: int, slot: Array, amounts: Array, entry: int) -> None:
    row, index, width = np.uint64(at), np.uint64(entry), amounts.shape[1]
    if width == 1:
        sums[row, np.uint64(slot[index])] += amounts[index, 0]
    else:
        for j in range(width):
            sums[row, np.uint64(slot[index] * width + j)] += amounts[index, j]


@lean_kernel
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
            add_entry(sums, at, slot, amounts, entry)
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
                add_entry(missing, segment, slot, amounts, entry)
            else:
                run += cell >> RISE
                examples[run] = entry
                add_entry(sums, run, slot, amounts, entry)
                sizes[run, 0] += fractions[entry]
                sizes[run, 1] += weights[entry]
    return offsets, examples, sums, sizes


@lean_kernel
def fill_lanes(slot: Indices, amounts: Grid, fractions: Doubles, lanes: OutGrid) -> None:
    """Add each entry to its own row of `lanes`, and put its fraction last."""
    for entry in range(len(lanes)):
        add_entry(lanes, entry, slot, amounts, entry)
        lanes[entry, -1] = fractions[entry]
