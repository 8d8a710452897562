"""Kernels that pick winners: each segment's candidate, and then each node's column."""

import math

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    OutGrid,
    OutRecords,
    Records,
    U,
    kernel,
    step,
)
from treealg.kernels.layouts import OFFER
from treealg.runtime.arrays import TIE, Array


@step
def _lowest_tie(score: float) -> float:
    return score * (1 - math.copysign(TIE, score))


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
        winner, lowest = end, _lowest_tie(best)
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


@kernel
def empty_contest(n_nodes: int, n_columns: int) -> tuple[Array, Array]:
    """The tables of scores and of picks, before any candidate has entered."""
    return np.full((n_nodes, n_columns), -np.inf), np.full((n_nodes, n_columns), -1)


@kernel
def enter(
    searched: Indices,
    nodes: Indices,
    columns: Indices,
    offsets: Indices,
    scores: Doubles,
    slack: float,
    offer: int,
    table: OutGrid,
    picks: OutRecords,
) -> None:
    """Enter each segment's winner in tables that have a row for each searched node.

    Both lists of nodes rise. Segments enter from the last to the first, so that of several that
    share a cell, the earliest of those that tie with the highest has it in the end.
    """
    row, node, highest = len(searched), -1, np.empty(table.shape[1])
    for segment in range(len(nodes) - 1, -1, -1):
        if nodes[segment] != node:
            node, row = nodes[segment], row - 1
            while searched[row] != node:
                row -= 1
            for column in range(len(highest)):
                highest[column] = table[row, column]
        at = columns[segment]
        winner = _winner(scores, offsets[segment], offsets[segment + 1], slack)
        if winner >= 0 and scores[winner] >= _lowest_tie(highest[at]):
            table[row, at], picks[row, at] = scores[winner], offer << OFFER | winner
            highest[at] = max(highest[at], scores[winner])


@kernel
def select(
    searched: Indices, columns: Indices, table: Grid, picks: Records, n_offers: int
) -> tuple[bool, Array, Array, Array]:
    """Whether the tables have these columns; then the nodes whose own has a pick, with its score.

    Those of each offer come together, by a counting sort in which `free` has each offer's place.
    """
    free = np.zeros(n_offers + 2, np.int64)
    exist = columns.max() < table.shape[1]
    own = np.full(len(searched), -1)
    for row in range(len(searched) * exist):
        if columns[row] >= 0 and picks[row, columns[row]] >= 0:
            own[row] = picks[row, columns[row]]
            free[(own[row] >> OFFER) + 2] += 1
    for offer in range(2, len(free)):
        free[offer] += free[offer - 1]
    nodes, chosen = np.empty(free[-1], np.int64), np.empty(free[-1], np.int64)
    scores = np.empty(free[-1])
    for row in range(len(searched)):
        if own[row] >= 0:
            at = free[(own[row] >> OFFER) + 1]
            nodes[at], chosen[at], scores[at] = searched[row], own[row], table[row, columns[row]]
            free[(own[row] >> OFFER) + 1] += 1
    return exist, nodes, chosen, scores


@kernel
def picked_from(picks: Indices, offer: int) -> Array:
    """The positions in one offer's listing of those picks that are from it."""
    positions, count = np.empty(len(picks), np.int64), 0
    for pick in picks:
        positions[count] = pick - (offer << OFFER)
        count += pick >> OFFER == offer
    return positions[:count]


@kernel
def pair_up(nodes: Indices, columns: Indices) -> tuple[Array, Array]:
    """Each of the columns at each of the nodes, as the nodes and the columns of those segments."""
    pairs = np.empty((2, len(nodes) * len(columns)), np.int64)
    for place in range(len(nodes)):
        for at in range(len(columns)):
            segment = U(place * len(columns) + at)
            pairs[0, segment], pairs[1, segment] = nodes[place], columns[at]
    return pairs[0], pairs[1]
