"""Kernels that add up a node's entries by level, which needs no order.

The feature in place p has the bins from `firsts[p]` on: one for gaps, and then one for each level.
`codes` is `(rows, places)`, and has each cell's bin.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from treealg.kernels.compiling import (
    Codes,
    Doubles,
    Grid,
    Indices,
    Int,
    Matrix,
    Slots,
    U,
    kernel,
    lean_kernel,
    step,
)
from treealg.kernels.segments import count_entries
from treealg.runtime.arrays import Array

_FEW_ROWS = 64
"""A node up to this size is searched for constant features before it is tabulated."""


@lean_kernel
def encode_levels(matrix: Matrix, columns: Indices, firsts: Indices, codes: Codes) -> None:
    """The codes of some columns. A row's lie together, so that one fetch brings them all."""
    for row in range(len(codes)):
        for place in range(len(columns)):
            x = matrix[row, U(columns[place])]
            codes[row, place] = firsts[place] + int(x + 1 if x == x else 0.0)


@kernel
def unseen_bins(codes: Codes, weights: Doubles, firsts: Indices) -> Array:
    """The bins of the levels that no row with weight has."""
    is_unseen, count = np.ones(firsts[-1], np.bool_), firsts[-1] - codes.shape[1]
    for place in range(codes.shape[1]):
        is_unseen[firsts[place]] = False
    for row in range(len(codes)):
        for place in range(codes.shape[1] * (weights[row] > 0 and count > 0)):
            count, is_unseen[codes[row, place]] = count - is_unseen[codes[row, place]], False
    return is_unseen.nonzero()[0]


@step
def _first_word(firsts: Array, place: int) -> Any:
    """Where a feature's bits start. Each code has one, which says that its bin is in use."""
    return U((firsts[U(place)] >> 6) + place)


@step
def _fill_bins(size: int, entries: Any, node: int, places: Array, cells: Array) -> None:
    """Add a node's entries to the bins of some features, whose `cells` lie end to end.

    Taking the features in turn spares each addition the wait for the one before.
    """
    codes, rows, starts, slot, amounts, fractions, weights, is_implied = entries
    first, end, width, stride = U(starts[node]), U(starts[node + 1]), amounts.shape[1], size + 2
    if width == 1:
        for entry in range(first, end):
            row, at, a = codes[U(rows[entry])], slot[entry], amounts[entry, 0]
            for place in places:
                cells[U(row[U(place)] * stride + at)] += a
    elif width == size == 3:  # The moments of one target, which stay in registers.
        for entry in range(first, end):
            row, a, b, c = (
                codes[U(rows[entry])],
                amounts[entry, 0],
                amounts[entry, 1],
                amounts[entry, 2],
            )
            for place in places:
                own = row[U(place)] * stride
                cells[U(own)] += a
                cells[U(own + 1)] += b
                cells[U(own + 2)] += c
    else:
        for entry in range(first, end):
            for place in places:
                own = codes[U(rows[entry]), U(place)] * stride + slot[entry] * width
                for j in range(width):
                    cells[U(own + j)] += amounts[entry, j]
    for entry in range(first, first if is_implied else end):
        row, fraction, weight = codes[U(rows[entry])], fractions[entry], weights[entry]
        for place in places:
            cells[U(row[U(place)] * stride + size)] += fraction
            cells[U(row[U(place)] * stride + size + 1)] += weight


@step
def _mark_bins(size: int, place: int, entries: Any, rows: Array, scratch: Any) -> None:
    """Set the bit of each of a feature's bins that has rows, by the shorter of two searches."""
    (codes, _, _, _, amounts, _, _, is_implied), (firsts, bins, words) = entries, scratch
    first, n_bins = firsts[U(place)], firsts[U(place + 1)] - firsts[U(place)]
    for at in range(min(n_bins, len(rows))):
        code = at if n_bins <= len(rows) else codes[U(rows[at]), U(place)] - first
        own = U(first + code)
        if is_implied:
            total = 0.0
            for j in range(size):
                total += bins[own, j] if j == 0 or amounts.shape[1] == 1 else 0.0
            bins[own, size] = bins[own, size + 1] = total
        words[_first_word(firsts, place) + U(code >> 6)] |= Int(bins[own, size] > 0) << (code & 63)


@step
def _empty_bins(size: int, place: int, scratch: Any, table: int, results: Any) -> float:
    """Move a feature's bins into a table. It returns the rows outside the largest level."""
    (firsts, bins, words), (offsets, codes, sums, totals) = scratch, results
    first, level, largest, others = U(firsts[U(place)]), U(offsets[table]), 0.0, 0.0
    for j in range(size + 1):
        totals[0, j, table], totals[1, j, table], bins[first, j] = 0.0, bins[first, j], 0.0
    for word in range((firsts[U(place + 1)] - firsts[U(place)] + 63) >> 6):
        at = _first_word(firsts, place) + U(word)
        bits, words[at] = words[at] & ~Int(word == 0), 0
        while bits:
            code = 64 * word + trailing_zeros(bits)  # type: ignore[call-arg]
            bits &= bits - 1
            for j in range(size + 1):
                totals[0, j, table] += bins[first + U(code), j]
            for j in range(size + 2):
                sums[level, j], bins[first + U(code), j] = bins[first + U(code), j], 0.0
            codes[level], rows = code - 1, sums[level, size]
            others += rows if rows < largest else largest
            largest, level = largest if rows < largest else rows, level + U(rows > 0)
    offsets[table + 1] = level
    return others


@step
def _drop_constant(codes: Array, rows: Array, places: Array, differ: Array, kept: Array) -> int:
    """List and count the positions of the places whose codes may differ between some rows.

    Most features are constant in a small node, and comparing whole rows finds that quickly.
    """
    first, is_small = codes[U(rows[0])], len(rows) <= _FEW_ROWS
    for place in range(len(differ)):
        differ[place] = not is_small
    for row in rows[1 : len(rows) * is_small]:
        own = codes[U(row)]
        for place in range(len(differ)):
            differ[place] |= own[place] ^ first[place]
    count = 0
    for at in range(len(places)):
        kept[0, count], kept[1, count] = at, places[at]
        count += differ[U(places[at])] != 0
    return count


@step
def _tabulate(size: int, entries: Any, segments: Any, scratch: Any, results: Any) -> int:
    (nodes, columns, places, least, kept), count, first = segments, 0, 0
    (codes, all_rows, starts), (differ, varied) = entries[:3], scratch[4:]
    for last in range(len(nodes)):
        if last + 1 < len(nodes) and nodes[last + 1] == nodes[last]:
            continue
        node, own = nodes[last], places[first : last + 1]
        rows = all_rows[starts[node] : starts[node + 1]]
        n_varied = _drop_constant(codes, rows, own, differ, varied) if len(rows) else 0
        _fill_bins(size, entries, node, varied[1][:n_varied], scratch[3])
        for at in range(n_varied):
            place = varied[1, at]
            kept[0, count], kept[1, count] = node, columns[first + varied[0, at]]
            _mark_bins(size, place, entries, rows, scratch[:3])
            count += _empty_bins(size, place, scratch[:3], count, results) >= least
        first = last + 1
    return count


@kernel
def tabulate(
    codes: Codes,
    firsts: Indices,
    places: Indices,
    rows: Indices,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    slot: Slots,
    amounts: Grid,
    fractions: Doubles,
    weights: Doubles,
    slots: int,
    count_rows: bool,
    least: float,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Tabulate each segment with some rows, and `least`, outside its largest level.

    It returns the nodes and columns of those, and then the rest of `growth.tables.Tables`.
    """
    size, n_bins, n_segments = slots * amounts.shape[1], firsts[-1], len(nodes)
    room = min(count_entries(starts, nodes)[0], n_bins * len(starts))
    kept, totals = np.zeros((4, n_segments + 1), np.int64), np.empty((2, size + 1, n_segments))
    for segment in range(n_segments):
        kept[3, segment] = places[columns[segment]]
    bins, words = np.zeros((n_bins, size + 2)), np.zeros(n_bins // 64 + len(firsts), np.int64)
    scratch = (
        firsts,
        bins,
        words,
        bins.ravel(),
        np.empty(len(firsts) - 1, np.uint32),
        np.empty_like(kept[:2]),
    )
    # Where entries count rows, and have one slot or one amount, a bin's sums tell its sizes too.
    is_implied = count_rows and (slots == 1 or slots == size)
    entries = codes, rows, starts, slot, amounts, fractions, weights, is_implied
    segments = nodes, columns, kept[3], max(least, 5e-324), kept
    results = offsets, levels, sums, _ = (
        kept[2],
        np.empty(room, np.int64),
        np.empty((room, size + 2)),
        totals,
    )
    if size == 2:  # Given a constant, the compiler unrolls the short loops.
        n = _tabulate(Int(2), entries, segments, scratch, results)
    elif size == 3:
        n = _tabulate(Int(3), entries, segments, scratch, results)
    else:
        n = _tabulate(size, entries, segments, scratch, results)
    end = offsets[n]
    return kept[0][:n], kept[1][:n], offsets[: n + 1], levels[:end], sums[:end], totals[:, :, :n]
