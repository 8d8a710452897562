"""Steps that find and add up a segment of an order. A segment is one column at one node."""

from typing import TypeAlias

from treealg.kernels.compiling import U, pasted, step
from treealg.kernels.layouts import ENTRY, GAP
from treealg.runtime.arrays import Array

Terms: TypeAlias = tuple[int, Array, Array, Array]
"""Where a node starts, and each entry's slot, amounts and fraction. No amounts mean all are 1."""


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
def add_cells(cells: Array, begin: int, end: int, terms: Terms, sums: Array) -> None:
    """Add the entries of some cells to the sums, as in `kernels.sums`, and last to the rows."""
    start, slot, amounts, fractions = terms
    width, rows, position = amounts.shape[1], sums[U(len(sums) - 1)], U(begin)
    while position < U(end):
        entry = U(start + (cells[position] & ENTRY))
        position += U(1)
        if not len(amounts):
            sums[slot[entry]] += 1
            rows += 1
        elif width == 1:
            sums[slot[entry]] += amounts[entry, 0]
            rows += fractions[entry]
        else:
            for j in range(width):
                sums[U(slot[entry] * width + j)] += amounts[entry, j]
            rows += fractions[entry]
    sums[U(len(sums) - 1)] = rows
