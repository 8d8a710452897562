"""Kernels for the lowest two levels of an optimal tree.

`ranks` is `(rankings, rows)`. A node's `order` has its rows by rising rank in each ranking, each
cell being `rank << 32 | row`. A cut is a ranking and the highest rank on its left. A stump is a
cut's ranking and rank, a side of it (0 is the left), and the ranking that may cut that side again.
"""

import numpy as np

from treealg.kernels.compiling import (
    Grid,
    Indices,
    Int,
    Order,
    OutCube,
    OutDoubles,
    OutIndices,
    Records,
    Slots,
    U,
    kernel,
    lean_kernel,
    pasted,
    step,
)
from treealg.runtime.arrays import Array

ROW = 2**32 - 1

type _Work = tuple[Array, Array, Array, Array, Array]
"""Each row's class and weight, and scratch for cells, for their weights and for two per class."""


@pasted
def _work(labels: Array, weights: Array, n_classes: int) -> _Work:
    size = len(labels)
    return labels, weights, np.empty(size, np.int64), np.empty(size), np.empty((n_classes, 2))


@step
def _keep(cells: Array, ranks: Array, rank: int, side: int, kept: Array) -> int:
    count = 0
    for position in range(U(len(cells))):
        kept[U(count)] = cells[position]
        count += (ranks[U(cells[position] & ROW)] > rank) == side
    return count


@lean_kernel
def keep_side(cells: Indices, ranks: Slots, rank: int, side: int, kept: OutIndices) -> int:
    """Copy the cells that are on one side of a cut, and count them."""
    return _keep(cells, ranks, rank, side, kept)


@kernel
def stump_sums(
    order: Records, ranks: Order, slots: Slots, amounts: Grid, stumps: Records, sums: OutCube
) -> Array:
    """The sums `(2, sums, cuts)` below and above the cuts of each stump, and where those start.

    A stump's first cut has no rows below it. A row adds its `amounts` to its slot. With one amount
    a row, a cut inside a run of one slot is left out: a concave cost is least at an end of the run.
    """
    width, n_sums, at = amounts.shape[1], sums.shape[1], 0
    kept, running = np.empty(order.shape[1], np.int64), np.empty(n_sums)
    starts = np.empty(len(stumps) + 1, np.int64)
    for stump in range(len(stumps)):
        first, rank, side, second = stumps[stump]
        starts[stump], last, before, run = at, -1, -1, -1
        running[:] = 0
        for position in range(U(_keep(order[second], ranks[first], rank, side, kept))):
            value, row = kept[position] >> 32, U(kept[position] & ROW)
            slot = Int(slots[row])
            if value != last:
                at -= (width == 1) & (before == run) & (run >= 0)
                for each in range(U(n_sums)):
                    sums[0, each, U(at)] = running[each]
                at, last, before, run = at + 1, value, run, slot
            run = run if run == slot else -1
            for each in range(width):
                running[U(slot * width + each)] += amounts[row, U(each)]
        for each in range(U(n_sums)):
            for cut in range(U(starts[stump]), U(at)):
                sums[1, each, cut] = running[each] - sums[0, each, cut]
    starts[len(stumps)] = at
    return starts


@step
def _larger(one: float, other: float) -> float:
    """One instruction, where `max` also looks for NaN."""
    return one if one > other else other


@step
def _merge(cells: Array, ranks: Array, rank: int, side: int, work: _Work) -> int:
    """`_keep`, but a run of one rank and class becomes its first row, of `merged` weight."""
    labels, weights, kept, merged, _ = work
    count, position, end = 0, U(0), U(len(cells))
    while position < end:
        kept[count] = head = cells[position]
        label, total = labels[U(head & ROW)], 0.0
        while position < end and cells[position] <= head | ROW:
            row = U(cells[position] & ROW)
            if labels[row] != label:
                break
            total += weights[row] * ((ranks[row] > rank) == side)
            position += U(1)
        merged[U(head & ROW)], count = total, count + 1
    return count


@step
def _errors(cells: Array, ranks: Array, rank: int, side: int, work: _Work) -> float:
    """The least weight that one cut along `cells` gets wrong, among the rows on a side of another.

    `tallies[y, 0]` is the weight of class y so far. `tallies[y, 1]` is the most that can be right
    so far if the second leaf predicts y. A row changes only its own class's, so the time does not
    grow with the classes.
    """
    labels, weights, kept, merged, tallies = work
    # A ranking with few values has long runs, since the rows are in order of class.
    if ((cells[-1] >> 32) - (cells[0] >> 32) + 1) * len(tallies) * 3 < len(cells):
        count, weights = _merge(cells, ranks, rank, side, work), merged
    else:
        count = _keep(cells, ranks, rank, side, kept)
    tallies[:] = 0
    last, commonest, at_cut = 0, 0.0, 0.0
    for position in range(U(count)):
        value, row = kept[position] >> 32, U(kept[position] & ROW)
        y, weight = labels[row], weights[row]
        at_cut, last = commonest if value != last else at_cut, value
        tallies[y, 0] = so_far = tallies[y, 0] + weight
        tallies[y, 1] = _larger(tallies[y, 1], at_cut) + weight
        commonest = _larger(so_far, commonest)
    total = right = 0.0
    for y in range(len(tallies)):
        total, right = total + tallies[y, 0], _larger(right, tallies[y, 1])
    return total - right


@kernel
def stump_errors(
    order: Records,
    ranks: Order,
    labels: Slots,
    weights: OutDoubles,
    n_classes: int,
    stumps: Records,
) -> Array:
    """The least weight that each stump gets wrong."""
    work = _work(labels, weights, n_classes)
    errors = np.empty(len(stumps))
    for stump in range(len(stumps)):
        first, rank, side, second = stumps[stump]
        errors[stump] = _errors(order[second], ranks[first], rank, side, work)
    return errors


@kernel
def two_level_errors(
    order: Records,
    ranks: Order,
    labels: Slots,
    weights: OutDoubles,
    n_classes: int,
    first_floors: OutCube,
    bound: float,
    floor: float,
    tolerance: float,
) -> tuple[float, int, int, int, int]:
    """The tree of depth two that gets the least weight wrong, if that is under `bound`.

    This is the bisection of `learners.optimal.search`, depth first. It gives that weight, the
    root's place among the `first_floors`, its ranking and rank, and how many stumps were tried.
    """
    count, size = order.shape
    best, tried = (np.inf, 0, 0, 0), count
    work = _work(labels, weights, n_classes)
    alone, cuts, costs = np.empty(count), np.empty(size, np.int64), np.empty((2, count))
    spans, floors = np.empty((34, 2), np.int64), np.empty((34, 2, count))
    for first in range(count):
        alone[first] = _errors(order[first], ranks[0], 0, 0, work)
    for _ in range(count):
        first, n_cuts = Int(alone.argmin()), 0
        alone[first] = np.inf
        for position in range(size - 1):
            cuts[n_cuts] = order[first, position] >> 32
            n_cuts += cuts[n_cuts] != order[first, position + 1] >> 32
        for share in range(len(first_floors)):
            top, spans[0, 0], spans[0, 1] = 0, 0, n_cuts
            for side in range(2):
                _copy(first_floors[share, side], floors[0, side])
            while top >= 0 and bound > floor:
                start, end = spans[top]
                left, right = _least(floors[top, 0]), _least(floors[top, 1])
                if start == end or left + right >= bound:
                    top -= 1
                    continue
                middle = (start + end) // 2
                cut, costs[:] = (ranks[first], cuts[middle]), np.inf
                for side in range(2):
                    other = right if side == 0 else _least(costs[0]) if middle == start else left
                    for second in range(count):
                        if floors[top, side, second] + other < bound:
                            costs[side, second] = _errors(order[second], *cut, side, work)
                            tried += 1
                cost = _least(costs[0]) + _least(costs[1])
                if cost < bound:
                    best, bound = (cost, share, first, cuts[middle]), cost - tolerance
                _copy(costs[0], floors[top + 1, 0])
                _copy(floors[top, 1], floors[top + 1, 1])
                _copy(costs[1], floors[top, 1])
                spans[top, 1], spans[top + 1, 0], spans[top + 1, 1] = middle, middle + 1, end
                top += 1
    return (*best, tried)


@step
def _least(costs: Array) -> float:
    least = np.inf
    for cost in costs:
        least = cost if cost < least else least
    return least


@step
def _copy(source: Array, target: Array) -> None:
    """Numba takes seconds to compile an assignment to a slice."""
    for position in range(len(source)):
        target[position] = source[position]
