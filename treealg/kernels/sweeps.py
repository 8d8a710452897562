"""The kernel that adds up both sides of each cut along an order."""

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    Int,
    Order,
    OutGrid,
    Slots,
    U,
    kernel,
    step,
)
from treealg.kernels.layouts import ENTRY
from treealg.kernels.segments import count_known, owner_of, segment_of
from treealg.runtime.arrays import Array

_LONG = 24
"""So many cuts repay a loop for each sum."""
_ONE_HOT = np.eye(3)
"""Looking a class up here spares a jump on it, which would be mispredicted."""

type _Entries = tuple[Array, Array, Array, Array, Array, bool, Array]
"""An order; the nodes' starts; the slots, amounts and fractions; whether those are 1; scratch."""
type _Span = tuple[int, int]
type _Segments = tuple[Array, Array, Array, Array, Array, bool]
"""Nodes, columns, cuts and offsets; each node's sums, and whether one that is 0 has no part."""
type _Results = tuple[Array, Array, Array, Array]
type _Few = tuple[float, float, float, float]


@step
def _with_few(
    items: Array, span: _Span, start: int, entries: _Entries, size: int, sums: _Few
) -> _Few:
    """Up to three sums and the rows, with the entries of some items added as in `kernels.sums`."""
    (_, _, slot, amounts, fractions, are_whole, _), (a, b, c, rows) = entries, sums
    position = U(span[0])
    while position < U(span[1]):  # Most spans are too short for a loop that is unrolled.
        entry, position = U(start + (items[position] & ENTRY)), position + U(1)
        rows += 1.0 if are_whole else fractions[entry]
        if amounts.shape[1] == 1:
            own, amount = _ONE_HOT[slot[entry]], amounts[entry, 0]
            a, b, c = a + amount * own[0], b + amount * own[1], c + amount * own[2]
        else:
            a, b, c = a + amounts[entry, 0], b + amounts[entry, 1], c + amounts[entry, size - 1]
    return a, b, c, rows


@step
def _add(items: Array, span: _Span, start: int, entries: _Entries, size: int, sums: Array) -> None:
    """Add the entries of some items to `size` sums, and last to the rows.

    Adding floats to one place in memory again and again is slow. So up to three sums stay in
    registers.
    """
    _, _, slot, amounts, fractions, are_whole, _ = entries
    width, rows = amounts.shape[1], sums[size]
    if 2 <= size <= 3:
        few = sums[0], sums[1], sums[2], rows
        sums[0], sums[1], sums[2], rows = _with_few(items, span, start, entries, size, few)
    else:
        for position in range(U(span[0]), U(span[1])):
            entry = U(start + (items[position] & ENTRY))
            own = U(slot[entry] * width)
            rows += 1.0 if are_whole else fractions[entry]
            sums[own] += amounts[entry, 0]
            for j in range(1, width):
                sums[own + U(j)] += amounts[entry, j]
    sums[size] = rows


@step
def _write_rights(size: int, live: Array, known: Array, out: Array, span: _Span) -> None:
    """The right sides of some cuts: the known rows' sums less the left sides."""
    if span[1] - span[0] > _LONG:  # A sum at a time, the compiler subtracts several cuts at once.
        for at in live:
            own, total = slice(U(span[0]), U(span[1])), known[at]
            lefts, rights = out[at, 0][own], out[at, 1][own]
            for cut in range(len(lefts)):
                rights[cut] = total - lefts[cut]
        return
    for cut in range(U(span[0]), U(span[1])):
        for k in range(len(live) if size > 3 else size + 1):
            at = U(live[k] if size > 3 else k)
            out[at, 1, cut] = known[at] - out[at, 0, cut]


@step
def _sweep(
    size: int, entries: _Entries, segments: _Segments, first: int, results: _Results
) -> None:
    nodes, columns, cuts, offsets, sums, may_skip = segments
    carried, out, totals, counts = results
    (order, starts, _, _, _, _, live), last = entries, first + out.shape[2]
    left, known, missing, n_live = carried[0], carried[1], carried[2], 0
    for segment in range(len(nodes)):
        node, is_new = U(nodes[segment]), offsets[segment] >= first
        if segment == 0 or (size > 3 and nodes[segment] != nodes[segment - 1]):
            n_live = 0
            for j in range(size + 1):
                live[U(n_live)] = j
                n_live += size <= 3 or j == size or not may_skip or sums[node, j] != 0
        items, start = segment_of(order, starts, nodes[segment], columns[segment]), starts[node]
        begin, end = max(offsets[segment], first), min(offsets[segment + 1], last)
        own, position = cuts[U(begin) : U(end)], 0 if is_new else Int(cuts[first - 1])
        for j in range((size + 1) * is_new):
            left[j] = missing[j] = 0.0
        if 2 <= size <= 3:
            few = left[0], left[1], left[2], left[size]
            for cut in range(len(own)):
                few = _with_few(items, (position, Int(own[cut])), start, entries, size, few)
                position, at = Int(own[cut]), U(begin - first + cut)
                out[0, 0, at], out[1, 0, at], out[2, 0, at], out[size, 0, at] = few
            left[0], left[1], left[2], left[size] = few
        else:
            for cut in range(len(own)):
                _add(items, (position, Int(own[cut])), start, entries, size, left)
                position = Int(own[cut])
                for k in range(n_live):
                    out[U(live[k]), 0, U(begin - first + cut)] = left[U(live[k])]
        if is_new:
            n_known = count_known(items)
            for j in range(size + 1):
                known[j] = left[j]
            _add(items, (Int(own[-1]), n_known), start, entries, size, known)
            _add(items, (n_known, len(items)), start, entries, size, missing)
        for k in range(n_live if size > 3 else size + 1):
            at = U(live[k] if size > 3 else k)
            totals[0, at, segment], totals[1, at, segment] = known[at], missing[at]
        _write_rights(size, live[: U(n_live)], known, out, (begin - first, end - first))
        counts[segment] = end - begin


@kernel
def sweep(
    order: Order,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    offsets: Indices,
    cuts: Slots,
    slot: Slots,
    amounts: Grid,
    fractions: Doubles,
    sums: Grid,
    least: float,
    are_whole: bool,
    first: int,
    last: int,
    carried: OutGrid,
) -> tuple[Array, Array, Array, int, int]:
    """The running sums at the cuts from `first` up to `last`, given each node's `sums`.

    It returns the sides, totals and counts of a `growth.blocks.Block`, and the span of the segments
    that it touches. The first may have begun in the block before, and `carried` has what that
    block left for it. The right side is the total less the left, both added in the same order, so
    that a class that is finished has exactly 0 there.

    Most nodes lack most of many classes, and their sums are left at 0.
    """
    size, are_classes = sums.shape[1] - 2, amounts.shape[1] == 1
    low, high = owner_of(offsets, first), owner_of(offsets, last - 1) + 1
    shapes = (size + 1, 2, last - first), (2, size + 1, high - low)
    sides, totals = np.empty(shapes[0]), np.empty(shapes[1])
    if size > 3:
        sides.ravel()[:] = totals.ravel()[:] = 0.0
    counts = np.empty(high - low, np.int64)
    entries = order, starts, slot, amounts, fractions, are_whole, np.empty(size + 1, np.int64)
    own = nodes[low:high], columns[low:high], cuts, offsets[low:], sums, are_classes and least >= 0
    results = carried, sides, totals, counts
    if size == 2:  # Given a constant, the compiler unrolls the short loops.
        _sweep(Int(2), entries, own, first, results)
    elif size == 3:
        _sweep(Int(3), entries, own, first, results)
    else:
        _sweep(size, entries, own, first, results)
    return sides, totals, counts, low, high
