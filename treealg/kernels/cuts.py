"""Kernels that list the cuts along an order, and pick among their scores.

A segment is one column at one node. A cut is its position in the segment: the number of
entries to its left. Segment s has the cuts from `offsets[s]` up to `offsets[s + 1]`.
"""

import math

import numpy as np

from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Indices,
    OutDoubles,
    OutIndices,
    Slots,
    U,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import ENTRY, RISE
from treealg.kernels.segments import count_known, segment_cells
from treealg.runtime.arrays import TIE, Array


@step
def _fewest(cells: Array, fractions: Array, first: int, stride: int, least: float) -> int:
    """How many entries, from one end of a segment, make up `least` rows."""
    count, rows = 0, 0.0
    while count < len(cells) and rows < least:
        rows += fractions[cells[U(first + count * stride)] & ENTRY]
        count += 1
    return max(count, 1)


@step
def _list_records(
    cells: Array, drift: Array, lowest: int, highest: int, heights: Array, cuts: Array
) -> int:
    """List each cut at which the running drift is the highest or lowest so far, from either end.

    Any other has cuts above and below it on both sides, so it lies inside their convex hull.
    """
    height, low, high, count = 0.0, np.inf, -np.inf, U(0)
    for position in range(lowest - 1):
        height += drift[cells[position] & ENTRY]
    for position in range(lowest, highest + 1):
        height += drift[cells[U(position - 1)] & ENTRY]
        if cells[U(position)] >> RISE:
            # The lowest bit marks a record from the left.
            cuts[count], heights[count] = 2 * position + ((height < low) | (height > high)), height
            low, high = height if height < low else low, height if height > high else high
            count += U(1)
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


@lean_kernel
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
    slot: Slots,
    scratch: OutDoubles,
    cuts: OutIndices,
    offsets: OutIndices,
    tried: OutIndices,
) -> None:
    """The cuts between distinct values that leave enough known rows on both sides.

    Enough is `least`, or if it is more, a `share` of the known rows up to `cap`. `tried` gets
    their number. Given each entry's `drift`, or else its `slot`, cuts that cannot be a corner of
    the running sums' convex hull are then left out.
    """
    for segment in range(len(nodes)):
        start, cells = (
            U(starts[U(nodes[segment])]),
            segment_cells(order, starts, columns[segment], nodes[segment]),
        )
        cells, parts, enough = cells[: U(count_known(cells))], fractions[start:], least
        if share:
            known = 0.0
            for cell in cells:
                known += parts[cell & ENTRY]
            enough = max(least, min(share * known * (1 - TIE), cap))
        lowest = _fewest(cells, parts, 0, 1, enough)
        highest = len(cells) - _fewest(cells, parts, len(cells) - 1, -1, enough)
        listed, count = cuts[U(offsets[segment]) :], 0
        for position in range(lowest, highest + 1):
            count += cells[U(position)] >> RISE
        tried[segment] = count
        # Leaving cuts out takes a pass over the entries, which few cuts would not repay.
        is_worth_it = count > 4 and count * 8 > len(cells)
        if is_worth_it and len(drift):
            count = _list_records(cells, drift[start:], lowest, highest, scratch, listed)
        elif count:
            found = U(0)
            for position in range(lowest, highest + 1):
                listed[found] = position
                found += U(cells[U(position)] >> RISE)
            if is_worth_it and len(slot):
                count = _keep_boundaries(cells, slot[start:], listed[:count], scratch)
        offsets[segment + 1] = offsets[segment] + count


@lean_kernel
def first_best(scores: Doubles, offsets: Indices, slack: float, out: OutIndices) -> None:
    """In each run of scores, which first ties with the highest; -1 if all are -inf.

    With `slack`, a score takes over only by beating the best so far, from 0, by more than that.
    """
    for run in range(len(out)):
        mine, best, winner = scores[U(offsets[run]) : U(offsets[run + 1])], -np.inf, -1
        if slack:
            best = 0.0
            for at in range(len(mine)):
                if mine[at] - best > slack:
                    best, winner = mine[at], at
        else:
            for at in range(len(mine)):
                best = mine[at] if mine[at] > best else best
            if best > -np.inf:
                winner, lowest = len(mine), best * (1 - math.copysign(TIE, best))
                for at in range(len(mine)):  # Stopping early would be mispredicted.
                    winner = min(winner, at if mine[at] >= lowest else len(mine))
        out[run] = winner
