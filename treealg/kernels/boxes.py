"""Kernels for the search over boxes, which `analysis/search.py` describes.

A region is a flag for each cell: is it open? A box is the runs of cells that it rules out, each a
first and a last cell, in order. A cell's rank is the number of open cells before it.
"""

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Indices,
    Int,
    OutFlags,
    OutGrid,
    OutIndices,
    OutLinks,
    OutRecords,
    U,
    lean_kernel,
    step,
)
from treealg.runtime.arrays import Array

BEFORE, AFTER, FIRST, END = range(4)
"""The columns of `ranks`: the rank of a cell, of the next one, and of its axis's two ends."""

OWN, BELOW, ABOVE = range(3)
"""The rows of `extra`: how much dearer than the cheapest of its axis is a cell, the cheapest below
it, and the cheapest above it."""

FALL, CONFLICTS, LOW_SIDE, HIGH_SIDE = range(4)
"""The rows of `falls`, by rank: how far the bound falls at a cell, how many best boxes rule it out,
and how far the bounds fall for the cells up to it, or from it on. The last three are differences
from one rank to the next."""

_TIE_BREAK = 1e-7
"""A best box that is as good as the next still counts for something in the choice of a cut."""


@step
def _price(axis: tuple[int, int], region: Array, costs: Array, extra: Array) -> float:
    """Fill in an axis's extra costs, and give that of its cheapest open cell."""
    least = np.inf
    for cell in range(axis[0], axis[1]):
        extra[BELOW, cell] = least
        least = min(least, costs[cell]) if region[cell] else least
    above = np.inf
    for cell in range(axis[1] - 1, axis[0] - 1, -1):
        extra[OWN, cell], extra[ABOVE, cell] = costs[cell] - least, above - least
        extra[BELOW, cell] -= least
        above = min(above, costs[cell]) if region[cell] else above
    return least


@lean_kernel
def survey(
    axes: Indices, region: OutFlags, costs: Doubles, ranks: OutLinks, extra: OutGrid, falls: OutGrid
) -> float:
    """Rank a region's cells and clear its falls. Gives its least cost: infinite if it is empty."""
    rank, total = 0, 0.0
    for axis in range(len(axes) - 1):
        first = rank
        for cell in range(axes[axis], axes[axis + 1]):
            ranks[U(cell), BEFORE] = rank
            rank += region[U(cell)]
            ranks[U(cell), AFTER] = rank
        for cell in range(axes[axis], axes[axis + 1]):
            ranks[U(cell), FIRST], ranks[U(cell), END] = first, rank
        if rank == first:
            return np.inf
        if len(costs):
            total += _price((axes[axis], axes[axis + 1]), region, costs, extra)
    for row in range(len(falls)):
        for at in range(rank + 1):
            falls[row, at] = 0.0
    return total


@step
def _count(ranks: Array) -> int:
    """The number of open cells."""
    return Int(ranks[-1, AFTER]) if len(ranks) else 0


@step
def _covered(reach: int, run: int, runs: Array, ranks: Array) -> int:
    """Up to which rank an axis is ruled out from its start, after one more run. -1 is all of it."""
    first, last = U(runs[U(run), 0]), U(runs[U(run), 1])
    reach = max(reach, ranks[first, FIRST])
    reach = max(reach, ranks[last, AFTER]) if ranks[first, BEFORE] <= reach else reach
    return -1 if reach >= ranks[first, END] else reach


@step
def _is_live(box: int, boxes: tuple[Array, Array], view: tuple[Array, Array, float]) -> bool:
    """Whether a box has a point in the region that costs less than is left to spend."""
    (starts, runs), (ranks, extra, allowance) = boxes, view
    reach = 0
    for run in range(starts[U(box)], starts[U(box + 1)]):
        reach = _covered(reach, run, runs, ranks)
        if reach < 0:
            return False
        if allowance < np.inf:
            allowance -= min(extra[BELOW, U(runs[U(run), 0])], extra[ABOVE, U(runs[U(run), 1])])
            if allowance <= 0:
                return False
    return True


@step
def _next_live(
    span: tuple[int, int],
    order: Array,
    skips: Array,
    boxes: tuple[Array, Array],
    view: tuple[Array, Array, float],
) -> int:
    """The first live place in a span of the order, or its end. `skips` remembers the dead."""
    at, end = span
    while at < end and (skips[U(at)] > at or not _is_live(order[U(at)], boxes, view)):
        at = max(at + 1, skips[U(at)])
    if at > span[0]:
        skips[U(span[0])] = at
    return at


@step
def _charge(falls: Array, low: int, high: int, ends: Array, run: int, fall: float) -> None:
    """Note that a term falls by so much on some ranks of the axis of an uncovered run."""
    falls[FALL, U(low)] += fall
    falls[FALL, U(high)] -= fall
    for side, is_whole in (
        (LOW_SIDE, low == ends[run, FIRST]),
        (HIGH_SIDE, high == ends[run, END]),
    ):
        if is_whole:
            falls[side, U(low)] += fall + _TIE_BREAK
            falls[side, U(high)] -= fall + _TIE_BREAK


@step
def _uncover(box: int, boxes: tuple[Array, Array], ranks: Array, falls: Array, out: Array) -> int:
    """List the runs of open cells that a term's best box rules out, as ranks, and count them."""
    (starts, runs), count = boxes, 0
    for run in range(starts[U(box)], starts[U(box + 1)]):
        first = U(runs[U(run), 0])
        low, high = ranks[first, BEFORE], ranks[U(runs[U(run), 1]), AFTER]
        if low < high:
            out[count, BEFORE], out[count, AFTER] = low, high
            out[count, FIRST], out[count, END] = ranks[first, FIRST], ranks[first, END]
            falls[CONFLICTS, U(low)] += 1
            falls[CONFLICTS, U(high)] -= 1
            count += 1
    return count


@step
def _still_uncovered(
    low: int, high: int, box: int, boxes: tuple[Array, Array], ranks: Array
) -> tuple[int, int]:
    """The longest stretch of some ranks that one more box rules out too."""
    (starts, runs), longest = boxes, (0, 0)
    for run in range(starts[U(box)], starts[U(box + 1)]):
        start = max(low, ranks[U(runs[U(run), 0]), BEFORE])
        end = min(high, ranks[U(runs[U(run), 1]), AFTER])
        longest = (start, end) if end - start > longest[1] - longest[0] else longest
    return longest


@lean_kernel
def tighten(
    starts: Indices,
    runs: OutLinks,
    terms: Indices,
    order: Indices,
    values: Doubles,
    skips: OutIndices,
    uncovered: OutRecords,
    floor: float,
    unit: float,
    allowance: float,
    region: OutFlags,
    ranks: OutLinks,
    extra: OutGrid,
    falls: OutGrid,
) -> float:
    """Bound a sum by each term's best live box, and close the cells where it cannot pass `floor`.

    At a cell that a term's best box rules out, the term falls to the next box that allows it. Falls
    are counted in `unit`s, or as shares of the bound's lead over a finite floor.
    """
    boxes, view, bound = (starts, runs), (ranks, extra, allowance), 0.0
    for term in range(len(terms) - 1):
        best = _next_live((terms[term], terms[term + 1]), order, skips, boxes, view)
        if best == terms[term + 1]:
            return -np.inf
        bound += values[best]
    if bound <= floor:
        return bound
    unit, count = unit if floor == -np.inf else bound - floor, _count(ranks)
    for rank in range(count + 1):
        falls[FALL, rank] = 0.0
    for term in range(len(terms) - 1):
        best, end = max(terms[term], skips[terms[term]]), terms[term + 1]
        at, paid = best, 0.0
        left = _uncover(order[best], boxes, ranks, falls, uncovered)
        while left:
            at = _next_live((at + 1, end), order, skips, boxes, view)
            fall = min((values[best] - values[at]) / unit, 2.0) if at < end else 2.0
            for run in range(left - 1, -1, -1):
                low, high = uncovered[run, BEFORE], uncovered[run, AFTER]
                _charge(falls, low, high, uncovered, run, fall - paid)
                if fall <= 1:
                    low, high = _still_uncovered(low, high, order[at], boxes, ranks)
                    uncovered[run, BEFORE], uncovered[run, AFTER] = low, high
                if fall > 1 or low == high:
                    left -= 1
                    for column in range(4):
                        uncovered[run, column] = uncovered[left, column]
            paid = fall
    for rank in range(count):
        falls[FALL, rank + 1] += falls[FALL, rank]
    for cell in range(len(region)):
        is_hopeless = floor > -np.inf and falls[FALL, U(ranks[cell, BEFORE])] > 1 + 1e-9
        is_too_dear = allowance < np.inf and extra[OWN, cell] >= allowance
        region[cell] = region[cell] and not (is_hopeless or is_too_dear)
    for rank in range(count):
        falls[FALL, rank] *= unit * (1 - 1e-9)
    return bound


@step
def _best_cut(
    axis: tuple[int, int], view: tuple[Array, Array, float], falls: Array, has_costs: bool
) -> tuple[float, int, bool]:
    """The merit and first upper cell of an axis's best cut, and whether to go low first.

    The merit is the product of what the two sides lose (strong branching). The side without the
    cheapest cell loses in cost, and any other in its bounds.
    """
    (ranks, extra, allowance), best = view, (-1.0, -1, False)
    for cell in range(axis[0], axis[1]):
        rank = ranks[cell, BEFORE]
        if ranks[cell, FIRST] < rank < ranks[cell, AFTER]:
            low, high = falls[LOW_SIDE, rank - 1] + _TIE_BREAK, falls[HIGH_SIDE, rank] + _TIE_BREAK
            goes_low = low <= high
            if has_costs:
                below, above = extra[BELOW, cell], extra[ABOVE, cell - 1]
                goes_low, crossing = below <= above, max(below, above) / allowance + 0.05
                low, high = (low, crossing) if goes_low else (crossing, high)
            best = (low * high, cell, goes_low) if low * high > best[0] else best
    return best


@lean_kernel
def choose_cut(
    axes: Indices,
    has_costs: bool,
    allowance: float,
    region: OutFlags,
    ranks: OutLinks,
    extra: OutGrid,
    falls: OutGrid,
    common: OutFlags,
    aside: OutFlags,
) -> float:
    """Move the worse side of the best cut from `region` to `aside`, and give the least it loses.

    If all the best boxes have some of the cheapest cells in `common`, it gives -1 instead. If the
    region has shrunk on an axis where they do not, it gives -2: bound it again first.
    """
    for row in range(CONFLICTS, len(falls)):
        for rank in range(_count(ranks)):
            falls[row, rank + 1] += falls[row, rank]
    best, chosen = (-1.0, -1, False), (0, 0)
    for number in range(len(axes) - 1):
        axis, is_agreed, has_shrunk = (axes[number], axes[number + 1]), False, False
        for cell in range(axis[0], axis[1]):
            is_free = falls[CONFLICTS, U(ranks[cell, BEFORE])] == 0
            common[cell] = region[cell] and is_free and not (has_costs and extra[OWN, cell] > 0)
            is_agreed |= common[cell]
            has_shrunk |= not region[cell] and ranks[cell, BEFORE] < ranks[cell, AFTER]
        if not is_agreed:
            if has_shrunk:
                return -2.0
            cut = _best_cut(axis, (ranks, extra, allowance), falls, has_costs)
            best, chosen = (cut, axis) if cut[0] > best[0] else (best, chosen)
    if best[1] < 0:
        return -1.0
    loss = np.inf
    for cell in range(len(region)):
        aside[cell] = region[cell]
    for cell in range(chosen[0], chosen[1]):
        if (cell < best[1]) == best[2]:
            aside[cell] = False
        elif region[cell]:
            region[cell] = False
            loss = min(loss, extra[OWN, cell] if has_costs else falls[FALL, ranks[cell, BEFORE]])
    return max(loss, 0.0)


@lean_kernel
def pair_boxes(
    starts: Indices,
    runs: OutLinks,
    ranks: OutLinks,
    some: Indices,
    others: Indices,
    out: OutRecords,
) -> int:
    """List the pairs of boxes that overlap, and count them: -1 if `out` has no room for them."""
    count = 0
    for one in some:
        for other in others:
            a, b, reach = starts[one], starts[other], 0
            while reach >= 0 and (a < starts[one + 1] or b < starts[other + 1]):
                takes_a = b == starts[other + 1] or (
                    a < starts[one + 1] and runs[a, 0] < runs[b, 0]
                )
                reach = _covered(reach, a if takes_a else b, runs, ranks)
                a, b = a + takes_a, b + (not takes_a)
            if reach >= 0:
                if count == len(out):
                    return -1
                out[count, 0], out[count, 1] = one, other
                count += 1
    return count
