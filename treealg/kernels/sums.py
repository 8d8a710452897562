"""Kernels that add up entries.

An entry adds its row of `amounts` to the sums of its `slot`, which start at `slot * amounts'
width`. So a row adds to one class's sum, and no rows-by-classes matrix is ever built. Its sizes
are its fraction of a row and its weight.
"""

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    OutDoubles,
    OutGrid,
    Slots,
    U,
    lean_kernel,
    step,
)
from treealg.runtime.arrays import Array


@step
def add_entry(sums: Array, at: int, slot: Array, amounts: Array, entry: int) -> None:
    row, index, width = U(at), U(entry), amounts.shape[1]
    if width == 1:
        sums[row, U(slot[index])] += amounts[index, 0]
    else:
        for j in range(width):
            sums[row, U(slot[index] * width + j)] += amounts[index, j]


@lean_kernel
def sum_groups(
    starts: Indices,
    nodes: Indices,
    branch: Indices,
    slot: Slots,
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


@lean_kernel
def sum_branches(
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
