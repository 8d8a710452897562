"""Kernels that list the cuts along an order, and pick among their scores.

A segment is one column at one node. A cut is its position in the segment: the number of
entries to its left. Segment s has the cuts from `offsets[s]` up to `offsets[s + 1]`.
"""

import math

import numpy as np

from treealg.core.arrays import TIE, Array
from treealg.kernels.compiling import Cells, Doubles, Indices, OutDoubles, OutIndices, kernel, step
from treealg.kernels.orders import ENTRY, GAP, RISE


@step
def _fewest(cells: Array, fractions: Array, first: int, stride: int, least: float) -> int:
    """How many entries, from one end of a segment, make up `least` rows."""
    count, rows = 0, 0.0
    while count < len(cells) and rows < least:
        rows += fractions[cells[first + count * stride] & ENTRY]
        count += 1
    return max(count, 1)


@step
def _keep_records(cells: Array, drift: Array, cuts: Array, heights: Array, kept: Array) -> int:
    """Keep each cut at which the running drift is the highest or lowest so far, from either end.

    Any other has cuts above and below it on both sides, so it lies inside their convex hull.
    """
    height = 0.0
    for position in range(cuts[-1]):
        height += drift[cells[position] & ENTRY]
        heights[position + 1] = height
    low, high = np.inf, -np.inf
    for cut in range(len(cuts) - 1, -1, -1):
        height = heights[np.uint64(cuts[np.uint64(cut)])]
        kept[np.uint64(cut)] = (height <= low) | (height >= high)
        low, high = min(low, height), max(high, height)
    low, high, count = np.inf, -np.inf, np.uint64(0)
    for cut in range(len(cuts)):
        cuts[count] = position = cuts[cut]
        height = heights[np.uint64(position)]
        count += np.uint64(kept[cut] | (height < low) | (height > high))
        low, high = min(low, height), max(high, height)
    return int(np.int64(count))


@step
def _keep_boundaries(cells: Array, slot: Array, cuts: Array, changes: Array) -> int:
    """Keep the outer two cuts, and each that has entries of different slots between its neighbours.

    The sums at any other lie on the straight line between its neighbours' sums.
    """
    changed, last = 0.0, slot[cells[0] & ENTRY]
    for position in range(cuts[-1]):
        this = slot[cells[position] & ENTRY]
        changed += this != last
        changes[position], last = changed, this
    count, before = 1, cuts[0]
    for cut in range(1, len(cuts) - 1):
        cuts[count] = position = cuts[cut]
        count += changes[cuts[cut + 1] - 1] != changes[before]
        before = position
    cuts[count] = cuts[-1]
    return count + 1


@kernel
def list_cuts(
    order: Cells,
    starts: Indices,
    columns: Indices,
    nodes: Indices,
    fractions: Doubles,
    least: float,
    share: float,
    cap: float,
    drift: Doubles,
    slot: Indices,
    cuts: OutIndices,
    offsets: OutIndices,
    tried: OutIndices,
) -> None:
    """The cuts between distinct values that leave enough known rows on both sides.

    Enough is `least`, or if it is more, a `share` of the known rows up to `cap`. `tried` gets
    their number. Given each entry's `drift`, or else its `slot`, cuts that cannot be a corner of
    the running sums' convex hull are then left out.
    """
    longest = 0
    for node in nodes:
        longest = max(longest, starts[node + 1] - starts[node])
    scratch, kept = np.empty(longest + 1), np.empty(longest, np.bool_)
    for segment in range(len(nodes)):
        start, end = starts[nodes[segment]], starts[nodes[segment] + 1]
        while end > start and order[columns[segment], end - 1] & GAP:
            end -= 1
        cells, parts, enough = order[columns[segment], start:end], fractions[start:], least
        if share:
            known = 0.0
            for cell in cells:
                known += parts[cell & ENTRY]
            enough = max(least, min(share * known * (1 - TIE), cap))
        lowest = _fewest(cells, parts, 0, 1, enough)
        highest = len(cells) - _fewest(cells, parts, len(cells) - 1, -1, enough)
        listed, found = cuts[offsets[segment] :], np.uint64(0)
        for position in range(lowest, highest + 1):
            listed[found] = position
            found += np.uint64(cells[np.uint64(position)] >> RISE)
        count = tried[segment] = int(np.int64(found))
        # Leaving cuts out takes a pass over the entries, which few cuts would not repay.
        if count > 4 and count * 8 > len(cells):
            if len(drift):
                count = _keep_records(cells, drift[start:], listed[:count], scratch, kept)
            elif len(slot):
                count = _keep_boundaries(cells, slot[start:], listed[:count], scratch)
        offsets[segment + 1] = offsets[segment] + count


@kernel
def first_best(scores: Doubles, offsets: Indices, slack: float, out: OutIndices) -> None:
    """In each run of scores, the first that ties with the highest; -1 if all are -inf.

    With `slack`, a score takes over only by beating the best so far, from 0, by more than that.
    """
    for run in range(len(out)):
        mine, best, winner = scores[offsets[run] : offsets[run + 1]], -np.inf, -1
        if slack:
            best = 0.0
            for at in range(len(mine)):
                if mine[at] - best > slack:
                    best, winner = mine[at], at
        else:
            for at in range(len(mine)):
                best = max(best, mine[at])
            if best > -np.inf:
                winner, lowest = 0, best * (1 - math.copysign(TIE, best))
                while mine[winner] < lowest:
                    winner += 1
        out[run] = offsets[run] + winner if winner >= 0 else -1


@kernel
def midpoints(lows: Doubles, highs: Doubles, out: OutDoubles) -> None:
    """A threshold with `low <= threshold < high`: the midpoint, wherever there is one.

    One that is only rounding error away from a short decimal becomes that decimal, so that
    0.36 and 0.403 give 0.3815 and not 0.38150000000000006.
    """
    for i in range(len(out)):
        low, high = lows[i], highs[i]
        middle = 0.0 if low == -high else low / 2 + high / 2
        size = max(abs(low), abs(high))
        if 1e-10 < size < 1e12:
            scale = 10.0 ** float(11 - math.floor(math.log10(size)))
            short = np.rint(middle * scale) / scale
            if abs(short - middle) <= 4e-16 * size and low <= short < high:
                middle = short
        out[i] = middle + 0.0 if low <= middle < high else low
