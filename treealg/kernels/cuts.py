"""Kernels that list the cuts along an order.

A segment is one column at one node. A cut is its position in the segment: the number of
entries to its left. Segment s has the cuts from `offsets[s]` up to `offsets[s + 1]`.
"""

from typing import Any

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    Int,
    Matrix,
    Order,
    OutDoubles,
    OutSlots,
    Slots,
    U,
    kernel,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import ENTRY, RISE
from treealg.kernels.segments import count_entries, count_known, segment_of, slope
from treealg.runtime.arrays import TIE, Array

_HIDDEN = np.array([np.nan, 0.0])
"""Adding the first of these hides a number from comparisons, with no branch to mispredict."""
_STRETCH = 8
"""So many items are looked at together, where few have a cut."""
_LONG = 400
"""Among fewer cuts than this, boundary points are so much quicker to find than records."""

type _Limits = tuple[float, float, float]
"""The rows that a side needs, a share of the known rows that it needs too, and a cap on that."""


@step
def _fewest(items: Array, fractions: Array, first: int, stride: int, least: float) -> int:
    """How many entries, from one end of a segment, make up `least` rows."""
    count, rows = 0, 0.0
    while count < len(items) and rows < least:
        rows += fractions[items[U(first + count * stride)] & ENTRY]
        count += 1
    return max(count, 1)


@step
def _list_all(items: Array, lowest: int, highest: int, cuts: Array) -> None:
    """List as many cuts as there are. Where they are rare, most stretches are passed over whole."""
    if len(cuts) > highest - lowest:
        for cut in range(len(cuts)):
            cuts[cut] = lowest + cut
        return
    found, position, are_rare = U(0), U(lowest), len(cuts) * 4 * _STRETCH < highest - lowest
    while found < len(cuts):
        if are_rare and position + U(_STRETCH) <= highest:
            rises = 0
            for ahead in range(U(_STRETCH)):
                rises |= items[position + ahead]
            position += U(0 if rises >> RISE else _STRETCH)
            if not rises >> RISE:
                continue
            while not items[position] >> RISE:
                position += U(1)
        cuts[found] = position
        found, position = found + U(items[position] >> RISE), position + U(1)


@step
def _list_records(
    items: Array, drift: Array, lowest: int, highest: int, heights: Array, cuts: Array
) -> int:
    """List each cut at which the running drift is the highest or lowest so far, from either end.

    With two sums, the cuts are points in a plane, and a convex score peaks at a corner of their
    convex hull. A cut that sets no record has cuts above and below it on both sides, so it lies
    inside the hull.
    """
    height, low, high, count = 0.0, np.inf, -np.inf, U(0)
    for position in range(lowest - 1):
        height += drift[items[position] & ENTRY]
    for position in range(lowest, highest + 1):
        height += drift[items[U(position - 1)] & ENTRY]
        is_cut = items[U(position)] >> RISE
        # The lowest bit marks a record from the left. What is no cut is overwritten.
        cuts[count], heights[count] = 2 * position + ((height < low) | (height > high)), height
        seen, count = height + _HIDDEN[is_cut], count + U(is_cut)
        low, high = seen if seen < low else low, seen if seen > high else high
    low, high, end = np.inf, -np.inf, np.int64(count)
    first = end
    for cut in range(end - 1, -1, -1):
        marked, height = cuts[U(cut)], heights[U(cut)]
        cuts[U(first - 1)] = marked >> 1
        first -= marked & 1 | (height <= low) | (height >= high)
        low, high = height if height < low else low, height if height > high else high
    for cut in range(end - first):
        cuts[cut] = cuts[U(first + cut)]
    return int(end - first)


@step
def _list_boundaries(items: Array, slot: Array, lowest: int, highest: int, cuts: Array) -> int:
    """List the outer two cuts, and each that has entries of different slots between its neighbours.

    The sums at any other lie on the straight line between its neighbours' sums, where a convex
    score has no peak. These are the boundary points of Fayyad and Irani (1992). A cut waits as the
    `latest` until the next is found, and masks take the place of branches, which would mispredict.
    """
    while not items[U(lowest)] >> RISE:
        lowest += 1
    count, before, latest, changed, last = 0, -1, lowest, 0, slot[items[U(lowest)] & ENTRY]
    for position in range(lowest + 1, highest + 1):
        this, is_cut = slot[items[U(position)] & ENTRY], Int(np.int32(items[U(position)])) >> RISE
        cuts[U(count)] = latest
        count -= is_cut & (before - changed) >> 63
        before += (latest - before) & is_cut
        latest += (position - latest) & is_cut
        changed += (position - changed) & -Int(this ^ last) >> 63
        last = this
    cuts[U(count)] = latest
    return count + 1


@step
def _keep_turns(items: Array, slot: Array, cuts: Array) -> int:
    """The same test for a few cuts among many entries, by the entry on each side of them alone."""
    count = 1
    for cut in range(1, len(cuts) - 1):
        cuts[U(count)] = position = cuts[cut]
        before, after = items[U(position - 1)], items[U(position)]
        are_alone = (before & items[U(position + 1)]) >> RISE == 1
        count += not (are_alone & (slot[before & ENTRY] == slot[after & ENTRY]))
    cuts[count] = cuts[-1]
    return count + 1


@step
def _find_drift(slot: Array, amounts: Array, sums: Array, drift: Array) -> None:
    """Each entry's response less its node's mean, so that a useless feature's total hovers.

    There are two sums that matter: two classes' weights, or else an extent and a response.
    """
    are_classes = amounts.shape[1] == 1
    mean = slope(sums, are_classes)
    for at in range(len(slot)):
        response = amounts[at, 0] * slot[at] if are_classes else amounts[at, 1]
        drift[at] = response - mean * amounts[at, 0]


@step
def _bounds(items: Array, fractions: Array, limits: _Limits) -> tuple[int, int]:
    """The lowest and the highest cut of some known entries that leave enough on both sides."""
    enough, share, cap = limits
    if share:
        known = 0.0
        for item in items:
            known += fractions[item & ENTRY]
        enough = max(enough, min(share * known * (1 - TIE), cap))
    lowest = _fewest(items, fractions, 0, 1, enough)
    return lowest, len(items) - _fewest(items, fractions, len(items) - 1, -1, enough)


@step
def _list_cuts(
    ordered: Any, addends: Any, limits: _Limits, skips: tuple[bool, bool], room: Any
) -> int:
    """What `list_cuts` does in the room that it has made. It counts the segments that are kept."""
    (order, starts, nodes, columns), (slots, amounts, fractions, totals) = ordered, addends
    (drift, scratch, cuts, kept), (by_drift, by_slot) = room, skips
    offsets, drifted = kept[2], -1
    n_kept = offsets[0] = 0
    for segment in range(len(nodes)):
        node = nodes[segment]
        span = slice(U(starts[U(node)]), U(starts[U(node + 1)]))
        items, slot = order[U(columns[segment])][span], slots[span]
        items = items[: U(count_known(items))]
        lowest, highest = _bounds(items, fractions[span], limits)
        listed, count = cuts[U(offsets[n_kept]) :], 0
        for position in range(lowest, highest + 1):
            count += items[U(position)] >> RISE
        if not count:
            continue
        kept[0, n_kept], kept[1, n_kept], kept[3, n_kept] = node, columns[segment], count
        # Leaving cuts out takes a pass over the entries, which few cuts would not repay.
        is_worth_it = count > 4 and count * 8 > len(items)
        if is_worth_it and by_drift and (count > _LONG or not by_slot):
            if drifted != node:
                _find_drift(slot, amounts[span], totals[node], drift)
            count, drifted = _list_records(items, drift, lowest, highest, scratch, listed), node
            if by_slot:
                count = _keep_turns(items, slot, listed[:count])
        elif is_worth_it and by_slot:
            count = _list_boundaries(items, slot, lowest, highest, listed)
        else:
            _list_all(items, lowest, highest, listed[:count])
        offsets[n_kept + 1] = offsets[n_kept] + count
        n_kept += 1
    return n_kept


@kernel
def list_cuts(
    order: Order,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    slot: Slots,
    amounts: Grid,
    fractions: Doubles,
    totals: Grid,
    least: float,
    share: float,
    cap: float,
    by_drift: bool,
    by_slot: bool,
) -> tuple[Array, Array, Array, Array, Array]:
    """List the cuts between distinct values that leave enough known rows on both sides.

    Enough is `least`, or if it is more, a `share` of the known rows up to `cap`. Cuts at which no
    convex score peaks can then be left out: `by_drift` if the sums lie in a plane, and `by_slot`
    if each entry adds one positive amount.

    It returns the nodes, columns and offsets of the segments that have a cut, then the cuts, and
    last how many each segment had before any was left out.
    """
    n_entries, largest = count_entries(starts, nodes)
    cuts, kept = np.empty(n_entries, np.uint32), np.empty((4, len(nodes) + 1), np.int64)
    room = np.empty(largest * by_drift), np.empty(largest * by_drift), cuts, kept
    ordered, addends = (order, starts, nodes, columns), (slot, amounts, fractions, totals)
    n = _list_cuts(ordered, addends, (least, share, cap), (by_drift, by_slot), room)
    return kept[0][:n], kept[1][:n], kept[2][: n + 1], cuts[: kept[2, n]], kept[3][:n]


@step
def _value(column: Array, rows: Array, items: Array, position: int) -> float:
    return float(column[U(rows[items[U(position)] & ENTRY])])


@step
def _drawn(column: Array, rows: Array, items: Array, luck: float) -> float:
    """The point at `luck` along a segment's finite values, or else its least value."""
    first, last = 0, len(items) - 1
    while first < last and _value(column, rows, items, first) == -np.inf:
        first += 1
    while first < last and _value(column, rows, items, last) == np.inf:
        last -= 1
    low, high = _value(column, rows, items, first), _value(column, rows, items, last)
    point = low * (1 - luck) + high * luck
    return point if low <= point < high else _value(column, rows, items, 0)


@lean_kernel
def draw_cuts(
    order: Order,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    matrix: Matrix,
    rows: Indices,
    fractions: Doubles,
    least: float,
    luck: Doubles,
    cuts: OutSlots,
    thresholds: OutDoubles,
) -> None:
    """A threshold for each segment, at its `luck` along its values, and the cut that this makes.

    The cut is 0 unless it leaves `least` known rows on both sides.
    """
    for segment in range(len(nodes)):
        start, cuts[segment] = U(starts[U(nodes[segment])]), 0
        items = segment_of(order, starts, nodes[segment], columns[segment])
        items, column = items[: U(count_known(items))], matrix[:, columns[segment]]
        if len(items) < 2:
            continue
        mine, low, high = rows[start:], 0, len(items)
        thresholds[segment] = threshold = _drawn(column, mine, items, luck[segment]) + 0.0
        while low < high:
            middle = (low + high) // 2
            is_left = _value(column, mine, items, middle) <= threshold
            low, high = (middle + 1, high) if is_left else (low, middle)
        lowest, highest = _bounds(items, fractions[start:], (least, 0.0, 0.0))
        if lowest <= low <= highest:
            cuts[segment] = low
