"""Kernels that pick winners: each segment's candidate, and then each node's column."""

import math

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    OutGrid,
    OutIndices,
    U,
    kernel,
    lean_kernel,
    step,
)
from treealg.runtime.arrays import TIE, Array


@step
def _winner(scores: Array, first: int, end: int, slack: float) -> int:
    """Within a span, the first score that ties with the highest, or -1 if all are -inf.

    With `slack`, a score takes over only by beating the best so far, from 0, by more than that.
    """
    best, winner = -np.inf, -1
    if slack:
        best = 0.0
        for at in range(first, end):
            if scores[U(at)] - best > slack:
                best, winner = scores[U(at)], at
        return winner
    for at in range(first, end):
        best = scores[U(at)] if scores[U(at)] > best else best
    if best > -np.inf:
        winner, lowest = end, best * (1 - math.copysign(TIE, best))
        for at in range(first, end):  # Stopping early would be mispredicted.
            winner = min(winner, at if scores[U(at)] >= lowest else end)
    return winner


@kernel
def first_best(scores: Doubles, offsets: Indices, slack: float) -> tuple[Array, Array]:
    """Where each run of scores has its winner, and its score; or else -1 and -inf."""
    firsts, bests = np.empty(len(offsets) - 1, np.int64), np.empty(len(offsets) - 1)
    for run in range(len(firsts)):
        firsts[run] = winner = _winner(scores, offsets[run], offsets[run + 1], slack)
        bests[run] = scores[U(winner)] if winner >= 0 else -np.inf
    return firsts, bests


@kernel
def best_columns(table: Grid, slack: float) -> Array:
    """The winning column in each row of a table, or -1."""
    columns = np.empty(len(table), np.int64)
    for row in range(len(table)):
        columns[row] = _winner(table[row], 0, table.shape[1], slack)
    return columns


@lean_kernel
def enter(
    searched: Indices, nodes: Indices, columns: Indices, scores: Doubles, table: OutGrid
) -> None:
    """Put segments' scores in a table with a row for each searched node. Both lists rise."""
    row = 0
    for segment in range(len(nodes)):
        while searched[row] < nodes[segment]:
            row += 1
        table[row, columns[segment]] = scores[segment]


@kernel
def select(searched: Indices, columns: Indices, table: Grid) -> tuple[bool, Array, Array, Array]:
    """Whether the table has these columns; then each node whose own has a score, with both."""
    chosen, scores, count = np.empty((2, len(searched)), np.int64), np.empty(len(searched)), 0
    exist = True
    for row in range(len(searched)):
        exist &= columns[row] < table.shape[1]
        if exist and columns[row] >= 0 and table[row, columns[row]] > -np.inf:
            chosen[0, count], chosen[1, count] = searched[row], columns[row]
            scores[count] = table[row, columns[row]]
            count += 1
    return exist, chosen[0][:count], chosen[1][:count], scores[:count]


@kernel
def find_won(
    chosen_nodes: Indices,
    chosen_columns: Indices,
    nodes: Indices,
    columns: Indices,
    best: Indices,
    before: int,
    sources: OutIndices,
) -> Array:
    """The best candidate of each segment that was chosen.

    `sources` gets the number of each chosen node's winner, where these follow so many `before`.
    """
    winners, count, place = np.empty(len(sources), np.int64), 0, 0
    for segment in range(len(nodes)):
        while place < len(chosen_nodes) - 1 and chosen_nodes[place] < nodes[segment]:
            place += 1
        is_chosen = (
            chosen_nodes[place] == nodes[segment] and chosen_columns[place] == columns[segment]
        )
        if is_chosen and best[segment] >= 0:
            winners[count], sources[place] = best[segment], before + count
            count += 1
    return winners[:count]


@kernel
def pair_up(nodes: Indices, columns: Indices) -> tuple[Array, Array]:
    """Each of the columns at each of the nodes, as the nodes and the columns of those segments."""
    pairs = np.empty((2, len(nodes) * len(columns)), np.int64)
    for place in range(len(nodes)):
        for at in range(len(columns)):
            segment = U(place * len(columns) + at)
            pairs[0, segment], pairs[1, segment] = nodes[place], columns[at]
    return pairs[0], pairs[1]
