"""The kernel that follows a weighted quantile as rows arrive."""

import numpy as np

from treealg.kernels.compiling import Doubles, Indices, OutGrid, kernel, step
from treealg.runtime.arrays import Array


@step
def _enter(ledger: Array, size: int, rank: int, weight: float, total: float) -> None:
    """Add a row to a Fenwick tree of weights and totals by rank."""
    at = rank + 1
    while at <= size:
        ledger[np.uint64(at), 0] += weight
        ledger[np.uint64(at), 1] += total
        at += at & -at


@step
def _reach(ledger: Array, size: int, stride: int, goal: float) -> tuple[int, float, float]:
    """The first rank at which the weight reaches a goal, and the weight and total before it."""
    rank, weight, total = 0, 0.0, 0.0
    while stride:
        at = min(rank + stride, size)
        more, larger = weight + ledger[np.uint64(at), 0], total + ledger[np.uint64(at), 1]
        is_short = (more < goal) & (at < size)
        rank = at if is_short else rank
        weight = more if is_short else weight
        total = larger if is_short else total
        stride >>= 1
    return rank, weight, total


@kernel
def running_quantiles(
    y: Doubles, weights: Doubles, starts: Indices, ranked: Indices, q: float, out: OutGrid
) -> None:
    """For each row, the lowest `q`-quantile of its run so far, and the rows' distances from it.

    `ranked` sorts all of `y`. A row of `out` gets the quantile, the total distance of the rows
    below it, and that of the rows above. Two heaps would be simpler, but one heavy row can move
    the quantile past any number of light ones; a Fenwick tree takes log n steps regardless.
    """
    runs, ranks, cursors = np.empty(len(y), np.int64), np.empty(len(y), np.int64), starts.copy()
    wanting, origins, ordered = np.zeros(len(starts)), np.zeros(len(starts)), np.empty(len(y))
    for run in range(len(starts) - 1):
        for row in range(starts[run], starts[run + 1]):
            runs[row] = run
            wanting[run] += q * weights[row]
    for row in ranked:
        run = runs[row]
        ranks[row], ordered[cursors[run]] = cursors[run] - starts[run], y[row]
        cursors[run] += 1
        # Totals are measured from the whole run's quantile, so that no offset costs precision.
        if wanting[run] > 0:
            origins[run] = y[row]
        wanting[run] -= weights[row]
    ledger = np.empty((len(y) + 1, 2))
    for run in range(len(starts) - 1):
        start, size, origin = starts[run], starts[run + 1] - starts[run], origins[run]
        stride, weight, total = 1, 0.0, 0.0
        for at in range(1, size + 1):
            ledger[at, 0] = ledger[at, 1] = 0.0
            stride = at if at == 2 * stride else stride
        for row in range(start, start + size):
            amount = weights[row] * (y[row] - origin)
            weight, total = weight + weights[row], total + amount
            _enter(ledger, size, ranks[row], weights[row], amount)
            rank, lower_weight, lower_total = _reach(ledger, size, stride, q * weight)
            out[row, 0] = quantile = ordered[start + rank]
            out[row, 1] = (quantile - origin) * lower_weight - lower_total
            out[row, 2] = total - lower_total - (quantile - origin) * (weight - lower_weight)
