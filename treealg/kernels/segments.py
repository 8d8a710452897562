"""Steps that find and add up a segment of an order. A segment is one column at one node."""

from treealg.core.arrays import Array
from treealg.kernels.cells import ENTRY, GAP
from treealg.kernels.compiling import U, pasted, step


@pasted
def segment_cells(order: Array, starts: Array, column: int, node: int) -> Array:
    """The cells of a segment."""
    cells: Array = order[U(column)][U(starts[U(node)]) : U(starts[U(node + 1)])]
    return cells


@step
def count_known(cells: Array) -> int:
    """How many of a segment's cells come before its gaps."""
    known = len(cells)
    while known and cells[U(known - 1)] & GAP:
        known -= 1
    return known


@step
def add_cells(cells: Array, terms: tuple[int, Array, Array, Array], sums: Array) -> None:
    """Add these cells' entries to the sums, as in `kernels.sums`, and last to the rows.

    `terms` are where their node starts, and each entry's slot, amounts and fraction.
    """
    start, slot, amounts, fractions = terms
    width, rows = amounts.shape[1], sums[U(len(sums) - 1)]
    for position in range(len(cells)):
        entry = U(start + (cells[position] & ENTRY))
        rows += fractions[entry]
        if width == 1:
            sums[U(slot[entry])] += amounts[entry, 0]
        else:
            for j in range(width):
                sums[U(slot[entry] * width + j)] += amounts[entry, j]
    sums[U(len(sums) - 1)] = rows
