"""The kernel that counts each class on both sides of each cut, where every row counts 1.

Counts are small whole numbers, so those of several classes fit side by side in one word of 64 bits.
A row then adds its class's `unit` to the word, and one running total serves them all.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from treealg.kernels.compiling import Grid, Indices, Int, Order, OutGrid, Slots, U, kernel, step
from treealg.kernels.layouts import ENTRY
from treealg.kernels.segments import count_known, owner_of
from treealg.runtime.arrays import Array

_SPARSE = 16
"""Cuts this far apart are summed one by one. Closer ones are picked out of every running total."""


@step
def _bits(count: float) -> int:
    """How many bits a count needs."""
    return 64 - int(leading_zeros(Int(count)))  # type: ignore[call-arg]


@step
def _running_words(
    items: Array, slot: Array, units: Array, cuts: Array, start: tuple[int, int], room: Any
) -> None:
    """The word at each cut, given a position before them and its word."""
    (position, word), (running, out) = start, room
    if cuts[-1] - position > _SPARSE * len(cuts):
        for cut in range(len(cuts)):
            for at in range(U(position), U(cuts[cut])):
                word += units[slot[items[at] & ENTRY]]
            position, out[cut] = Int(cuts[cut]), word
        return
    passed = items[U(position) : U(cuts[-1])]
    are_all_cuts = len(passed) == len(cuts)
    running = out if are_all_cuts else running
    for at in range(len(passed)):
        word += units[slot[passed[at] & ENTRY]]
        running[at] = word
    for cut in range(0 if are_all_cuts else len(cuts)):
        out[cut] = running[U(cuts[cut] - position - 1)]


@step
def _unpack(words: Array, unit: int, count: float, first: int, end: int, out: Array) -> None:
    """One class's counts out of a span of words. It has this unit, and no more than this count."""
    shift, mask = U(_bits(unit) - 1), (1 << _bits(count)) - 1
    own, counts = words[U(first) : U(end)], out[U(first) : U(end)]
    for at in range(len(own)):
        counts[at] = np.int32(own[at] >> shift & mask)


@step
def _count_node(node: int, low: int, high: int, listed: Any, scratch: Any, results: Any) -> None:
    """Fill in the segments from `low` up to `high`, which are those of one node."""
    order, starts, columns, offsets, cuts, slots, sums, first = listed
    (units, running, words, parents), (carried, sides, totals, counts) = scratch, results
    span, size, last = slice(U(starts[node]), U(starts[node + 1])), len(units), len(words[0])
    slot, lowest = slots[span], 0
    while lowest < size:
        highest, used, whole, left = lowest, 0, 0, 0
        while highest < size and used + _bits(sums[node, highest]) < 63:
            units[highest], used = 1 << used, used + _bits(sums[node, highest])
            whole += Int(sums[node, highest]) * units[highest]
            left += Int(carried[0, highest] if offsets[low] < first else 0) * units[highest]
            highest += 1
        for segment in range(low, high):
            items, missing = order[U(columns[segment])][span], 0
            known = count_known(items)
            for item in items[U(known) :]:
                missing += units[slot[item & ENTRY]]
            begin, end = max(offsets[segment] - first, 0), min(offsets[segment + 1] - first, last)
            own, here = cuts[U(first + begin) : U(first + end)], slice(U(begin), U(end))
            start = (Int(cuts[first - 1]), left) if offsets[segment] < first else (0, 0)
            lefts, rights = words[0][here], words[1][here]
            _running_words(items, slot, units, own, start, (running, lefts))
            n_left, n_right = sides[size, 0][here], sides[size, 1][here]
            for cut in range(len(own)):
                rights[cut] = whole - missing - lefts[cut]
                n_left[cut], n_right[cut] = np.int32(own[cut]), np.int32(known - own[cut])
            parents[0, segment], parents[1, segment] = whole - missing, missing
            totals[0, size, segment], totals[1, size, segment] = known, len(items) - known
            counts[segment] = end - begin
        begin, end = max(offsets[low] - first, 0), min(offsets[high] - first, last)
        for j in range(lowest, highest):
            for side in range(2 * (size == 2 or sums[node, j] > 0)):
                _unpack(words[side], units[j], sums[node, j], begin, end, sides[j, side])
                _unpack(parents[side], units[j], sums[node, j], low, high, totals[side, j])
            units[j] = 0
        lowest = highest


@kernel
def count_sides(
    order: Order,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    offsets: Indices,
    cuts: Slots,
    slot: Slots,
    sums: Grid,
    first: int,
    last: int,
    carried: OutGrid,
) -> tuple[Array, Array, Array, int, int]:
    """What `kernels.sweep` gives, for entries that each add 1 to their class."""
    size, count = sums.shape[1] - 2, last - first
    low, high = owner_of(offsets, first), owner_of(offsets, last - 1) + 1
    # With more than two classes, a node may lack some, whose counts are then not written.
    sides = np.empty((3, 2, count)) if size == 2 else np.zeros((size + 1, 2, count))
    totals = np.zeros((2, size + 1, high - low))
    running = np.empty(min(_SPARSE * count, order.shape[1]), np.int64)
    words, parents = np.empty((2, count), np.int64), np.empty((2, high - low), np.int64)
    listed = order, starts, columns[low:], offsets[low:], cuts, slot, sums, first
    scratch = np.zeros(size, np.int64), running, words, parents
    counts, begin = np.empty(high - low, np.int64), 0
    results = carried, sides, totals, counts
    for end in range(1, high - low + 1):
        if low + end == high or nodes[low + end] != nodes[low + begin]:
            _count_node(nodes[low + begin], begin, end, listed, scratch, results)
            begin = end
    for j in range(size):
        carried[0, j] = sides[j, 0, count - 1]
    return sides, totals, counts, low, high
