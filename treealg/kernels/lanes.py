"""The sweep for two or three sums, as in `kernels.sweeps` but several times as fast.

The sums and then the rows are four lanes, which stay in registers.
"""

from typing import TypeAlias

from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Grid,
    Indices,
    OutDoubles,
    OutGrid,
    OutIndices,
    Slots,
    U,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import ENTRY, STRETCH
from treealg.kernels.segments import count_known, segment_cells
from treealg.kernels.sums import add_entry
from treealg.runtime.arrays import Array

_Four: TypeAlias = tuple[float, float, float, float]
_ZERO = (0.0, 0.0, 0.0, 0.0)


@step
def _get(flat: Array, row: int) -> _Four:
    at = U(row) * U(4)
    return flat[at], flat[at + U(1)], flat[at + U(2)], flat[at + U(3)]


@step
def _set(flat: Array, row: int, four: _Four) -> None:
    at = U(row) * U(4)
    flat[at], flat[at + U(1)], flat[at + U(2)], flat[at + U(3)] = four


@step
def _put(out: Array, side: int, column: int, four: _Four) -> None:
    """Fill one side of a column, which has room for three of the lanes or for all."""
    size = len(out) // 2
    row, at = U(side * size), U(column)
    out[row, at], out[row + U(1), at], out[row + U(2), at] = four[0], four[1], four[2]
    if size == 4:
        out[row + U(3), at] = four[3]


@step
def _accumulate(
    cells: Array, terms: tuple[int, Array, Array], held: _Four, running: Array
) -> _Four:
    """Add the cells' entries to what is held, and note it after each."""
    (start, slot, lanes), (a, b, c, d) = terms, held
    for position in range(len(cells)):
        entry = start + (cells[position] & ENTRY)
        w, x, y, z = _get(lanes, slot[U(entry)] if len(slot) else entry)
        a, b, c, d = a + w, b + x, c + y, d + z
        _set(running, position & STRETCH - 1, (a, b, c, d))
    return a, b, c, d


@lean_kernel
def sweep_lanes(
    order: Cells,
    starts: Indices,
    slot: Slots,
    lanes: Doubles,
    running: OutDoubles,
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
    """`lanes` has four numbers for each entry or, given their `slot`, for each slot.

    Entries are added a stretch at a time, and then the stretch's cuts are read off `running`.
    """
    size, last = len(out) // 2, first + out.shape[1]
    for segment in range(len(nodes)):
        cells = segment_cells(order, starts, columns[segment], nodes[segment])
        known, terms = count_known(cells), (starts[U(nodes[segment])], slot, lanes)
        begin, end = max(offsets[segment], first), min(offsets[segment + 1], last)
        position, stop, held, total, missing = 0, known, _ZERO, _ZERO, _ZERO
        if offsets[segment] < first:
            position, stop = cuts[first - 1], cuts[end - 1]
            held, total, missing = _get(carried, 0), _get(carried, 1), _get(carried, 2)
        elif known < len(cells):
            missing = _accumulate(cells[known:], terms, _ZERO, running)
        cut = early = begin
        while position < stop:
            reach = min(position + STRETCH, stop)
            held = _accumulate(cells[U(position) : U(reach)], terms, held, running)
            if reach == known:
                total, early = held, cut
            while cut < end and cuts[U(cut)] <= reach:
                w, x, y, z = _get(running, cuts[U(cut)] - position - 1)
                _put(out, 0, cut - first, (w, x, y, z))
                _put(out, 1, cut - first, (total[0] - w, total[1] - x, total[2] - y, total[3] - z))
                cut += 1
            position = reach
        _put(totals, 0, segment, total)
        _put(totals, 1, segment, missing)
        for j in range(size if begin < early else 0):  # These came before the total was known.
            right, whole = out[size + j, begin - first : early - first], totals[j, segment]
            for at in range(len(right)):
                right[at] += whole
        counts[segment] = end - begin
    _set(carried, 0, (out[0, -1], out[1, -1], out[2, -1], out[3, -1]))
    _set(carried, 1, total)
    _set(carried, 2, missing)


@lean_kernel
def fill_lanes(slot: Slots, amounts: Grid, fractions: Doubles, size: int, lanes: OutGrid) -> None:
    """Add each entry to its own row of `lanes`, and put its fraction after its `size` sums."""
    for entry in range(len(lanes)):
        add_entry(lanes, entry, slot, amounts, entry)
        lanes[entry, size] = fractions[entry]
