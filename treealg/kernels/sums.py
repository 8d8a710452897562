"""Kernels that add up entries.

An entry adds its row of `amounts` to the sums of its `slot`, which start at `slot * amounts'
width`. So a row adds to one class's sum, and no rows-by-classes matrix is ever built. Its sizes
are its fraction of a row and its weight.
"""

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    Matrix,
    OutCube,
    OutDoubles,
    OutFlags,
    OutGrid,
    Slots,
    U,
    lean_kernel,
    step,
)
from treealg.runtime.arrays import Array


@step
def add_entry(sums: Array, at: int, slot: Array, amounts: Array, entry: int) -> None:
    """Add an entry to one row of the sums."""
    row, index, width = U(at), U(entry), amounts.shape[1]
    if width == 1:
        sums[row, U(slot[index])] += amounts[index, 0]
    else:
        for j in range(width):
            sums[row, U(slot[index] * width + j)] += amounts[index, j]


@lean_kernel
def sum_nodes(
    starts: Indices,
    slot: Slots,
    terms: Grid,
    fractions: Doubles,
    weights: Doubles,
    amounts: OutGrid,
    totals: OutGrid,
    differ: OutFlags,
) -> tuple[int, float, bool, bool]:
    """Weight each entry's `terms`, which are 1 if there are none, and add up each node's.

    A row of `totals` gets a node's sums, its rows and its weight, and `differ` whether its entries'
    terms do. This returns a fault (0 for none, 1 for a slot out of range, 2 for a sum that is not
    finite), the least first amount, whether all entries add 1, and whether all are whole rows.
    """
    width, size = amounts.shape[1], totals.shape[1] - 2
    least, add_one, are_whole = np.inf, width == 1, True
    for node in range(len(totals)):
        rows, weight, first, differs = 0.0, 0.0, U(starts[node]), False
        for entry in range(starts[node], starts[node + 1]):
            at = U(entry)
            if slot[at] * width >= size:
                return 1, least, add_one, are_whole
            if len(terms):
                for j in range(width):
                    amounts[at, j] = terms[at, j] * weights[at]
                    differs |= terms[at, j] != terms[first, j]
            else:
                amounts[at, 0] = weights[at]
            add_entry(totals, node, slot, amounts, entry)
            rows, weight = rows + fractions[at], weight + weights[at]
            differs |= slot[at] != slot[first]
            least = min(least, amounts[at, 0])
            add_one, are_whole = add_one & (amounts[at, 0] == 1), are_whole & (fractions[at] == 1)
        totals[node, size], totals[node, size + 1], differ[node] = rows, weight, differs
        for j in range(size):
            if not abs(totals[node, j]) < np.inf:
                return 2, least, add_one, are_whole
    return 0, least, add_one, are_whole


@lean_kernel
def sum_branches(
    starts: Indices, nodes: Indices, branch: Indices, slot: Slots, amounts: Grid, out: OutGrid
) -> None:
    """Add up the branches of some nodes. Each has a row of `out` for each, and a last for gaps."""
    width = len(out) // len(nodes)
    for place in range(len(nodes)):
        for entry in range(starts[nodes[place]], starts[nodes[place] + 1]):
            own = branch[entry] if branch[entry] >= 0 else width - 1
            add_entry(out, place * width + own, slot, amounts, entry)


@lean_kernel
def sum_gaps(
    starts: Indices,
    rows: Indices,
    matrix: Matrix,
    nodes: Indices,
    columns: Indices,
    slot: Slots,
    amounts: Grid,
    fractions: Doubles,
    out: OutCube,
) -> None:
    """Add up each segment's known entries and its gaps, as the two sides of a `growth.blocks`.

    No threshold keeps an infinite value with the known ones, so that makes their rows -inf.
    """
    width, size = amounts.shape[1], out.shape[1] - 1
    for segment in range(len(nodes)):
        for entry in range(U(starts[nodes[segment]]), U(starts[nodes[segment] + 1])):
            x = matrix[U(rows[entry]), U(columns[segment])]
            for j in range(width):
                out[U(x != x), U(slot[entry] * width + j), segment] += amounts[entry, j]
            out[U(x != x), size, segment] += -np.inf if x == np.inf else fractions[entry]


@lean_kernel
def weigh_branches(
    starts: Indices, firsts: Indices, branch: Indices, weights: Doubles, out: OutDoubles
) -> None:
    """Add each entry's weight to its branch, if any. Node n's are in `out` from `firsts[n]` on."""
    for node in range(len(starts) - 1):
        first = firsts[node]
        for entry in range(starts[node], starts[node + 1]):
            if branch[U(entry)] >= 0:
                out[U(first + branch[U(entry)])] += weights[U(entry)]


@lean_kernel
def sum_classes(
    starts: Indices,
    nodes: Indices,
    rows: Indices,
    fractions: Doubles,
    y: Indices,
    weights: Doubles,
    out: OutGrid,
) -> None:
    """Add each listed node's entries to its row of `out`, given each row's class and weight.

    The last column takes every class that is not one of the others', such as -1.
    """
    for listing in range(len(nodes)):
        for entry in range(starts[nodes[listing]], starts[nodes[listing] + 1]):
            row = U(rows[U(entry)])
            out[listing, min(U(y[row]), U(out.shape[1] - 1))] += weights[row] * fractions[U(entry)]
