"""Kernels that add up entries.

An entry adds its row of `amounts` to the sums of its `slot`, which start at `slot * amounts'
width`. So a row adds to one class's sum, and no rows-by-classes matrix is ever built. Its sizes
are its fraction of a row and its weight.
"""

from typing import Any

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    Matrix,
    OutCube,
    OutGrid,
    Slots,
    U,
    kernel,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import NOT_FINITE, UNFIT
from treealg.kernels.variation import varies
from treealg.runtime.arrays import Array

type _Kind = tuple[float, bool, bool]


@step
def add_entry(sums: Array, at: int, slot: Array, amounts: Array, entry: int) -> None:
    """Add an entry to one row of the sums."""
    row, index, width = U(at), U(entry), amounts.shape[1]
    if width == 1:
        sums[row, U(slot[index])] += amounts[index, 0]
    else:
        for j in range(width):
            sums[row, U(slot[index] * width + j)] += amounts[index, j]


@step
def _weigh_terms(terms: Array, weights: Array, fractions: Array, amounts: Array) -> _Kind:
    """Weight the terms, which are 1 if there are none, and say what kind of addends that gives."""
    least, count_rows, are_whole = np.inf, True, True
    for j in range(amounts.shape[1]):
        for at in range(len(weights)):
            amounts[at, j] = terms[at, j] * weights[at] if len(terms) else weights[at]
    for at in range(len(weights)):
        count_rows &= (amounts[at, 0] == weights[at]) & (weights[at] == fractions[at])
        are_whole &= fractions[at] == 1
    for at in range(1 if count_rows and are_whole and len(weights) else len(weights)):
        least = amounts[at, 0] if amounts[at, 0] < least else least
    return least, count_rows, are_whole


@step
def _terms_differ(span: tuple[int, int], slot: Array, terms: Array) -> bool:
    """Whether some entries have different slots or terms."""
    first = U(span[0])
    for at in range(first, U(span[1])):
        if slot[at] != slot[first]:
            return True
        for j in range(terms.shape[1] * (len(terms) > 0)):
            if terms[at, j] != terms[first, j]:
                return True
    return False


@step
def _sum_node(span: tuple[int, int], slot: Array, amounts: Array, sizes: Any, sums: Array) -> None:
    """Add up one node's entries. Sums that are few stay in registers, where adding is quicker."""
    (fractions, weights), (first, end), width = sizes, (U(span[0]), U(span[1])), amounts.shape[1]
    a = b = c = rows = weight = 0.0
    if width == 1 and len(sums) == 4:
        for at in range(first, end):
            second = float(slot[at])
            a, b = a + amounts[at, 0] * (1 - second), b + amounts[at, 0] * second
            rows, weight = rows + fractions[at], weight + weights[at]
        sums[0], sums[1] = a, b
    elif width == 3 and len(sums) == 5:
        for at in range(first, end):
            a, b, c = a + amounts[at, 0], b + amounts[at, 1], c + amounts[at, 2]
            rows, weight = rows + fractions[at], weight + weights[at]
        sums[0], sums[1], sums[2] = a, b, c
    else:
        for at in range(first, end):
            sums[U(slot[at] * width)] += amounts[at, 0]
            for j in range(1, width):
                sums[U(slot[at] * width + j)] += amounts[at, j]
            rows, weight = rows + fractions[at], weight + weights[at]
    sums[-2], sums[-1] = rows, weight


@kernel
def sum_nodes(
    starts: Indices,
    rows: Indices,
    fractions: Doubles,
    weights: Doubles,
    given: Indices,
    slots: int,
    terms: Grid,
    targets: Matrix,
    enough: float,
) -> tuple[int, Array, Array, Array, Array, float, bool, bool]:
    """Weight each entry's `terms` and add them to its `given` slot. If absent, those are 1 and 0.

    It returns any fault, then the `totals` and `mixed` of `growth.node_sums.NodeSums`, and then
    the slots, the amounts and the last three fields of `Addends`.
    """
    count, size = len(weights), slots * terms.shape[1]
    slot, amounts = np.zeros(count, np.uint32), np.empty((count, terms.shape[1]))
    totals = np.zeros((len(starts) - 1, size + 2))
    mixed, n_mixed = np.empty(len(totals), np.int64), 0
    least, count_rows, are_whole = _weigh_terms(terms, weights, fractions, amounts)
    last_slot = U(0)
    for at in range(len(given)):
        slot[at], last_slot = given[at], max(last_slot, U(given[at]))
    fault = UNFIT if last_slot >= U(slots) else 0
    for node in range(0 if fault else len(totals)):
        span = starts[node], starts[node + 1]
        _sum_node(span, slot, amounts, (fractions, weights), totals[node])
        if totals[node, size] >= enough:
            is_mixed = _terms_differ(span, slot, terms)
            for column in range(targets.shape[1]):
                is_mixed = is_mixed or varies(targets, column, rows, span, False)
            mixed[n_mixed], n_mixed = node, n_mixed + is_mixed
        for j in range(size):
            fault = fault if abs(totals[node, j]) < np.inf else NOT_FINITE
    return fault, totals, mixed[:n_mixed], slot, amounts, least, count_rows, are_whole


@lean_kernel
def sum_branches(
    starts: Indices, nodes: Indices, branch: Indices, slot: Slots, amounts: Grid, out: OutGrid
) -> None:
    """Add up the branches of some nodes. Each has a row of `out` for each, and a last for gaps."""
    width = len(out) // len(nodes)
    for place in range(len(nodes)):
        for entry in range(starts[nodes[place]], starts[nodes[place] + 1]):
            own = branch[entry] if branch[entry] >= 0 else width - 1
            add_entry(out, place * width + own, slot, amounts, entry)


@lean_kernel
def sum_gaps(
    starts: Indices,
    rows: Indices,
    matrix: Matrix,
    nodes: Indices,
    columns: Indices,
    slot: Slots,
    amounts: Grid,
    fractions: Doubles,
    out: OutCube,
) -> None:
    """Add up each segment's known entries and its gaps, as the two sides of a `growth.blocks`.

    No threshold keeps an infinite value with the known ones, so that makes their rows -inf.
    """
    width, size = amounts.shape[1], len(out) - 1
    for segment in range(len(nodes)):
        for entry in range(U(starts[nodes[segment]]), U(starts[nodes[segment] + 1])):
            x = matrix[U(rows[entry]), U(columns[segment])]
            for j in range(width):
                out[U(slot[entry] * width + j), U(x != x), segment] += amounts[entry, j]
            out[size, U(x != x), segment] += -np.inf if x == np.inf else fractions[entry]


@lean_kernel
def sum_classes(
    starts: Indices,
    nodes: Indices,
    rows: Indices,
    fractions: Doubles,
    y: Indices,
    weights: Doubles,
    out: OutGrid,
) -> None:
    """Add each listed node's entries to its row of `out`, given each row's class and weight.

    The last column takes every class that is not one of the others', such as -1.
    """
    for listing in range(len(nodes)):
        for entry in range(starts[nodes[listing]], starts[nodes[listing] + 1]):
            row = U(rows[U(entry)])
            out[listing, min(U(y[row]), U(out.shape[1] - 1))] += weights[row] * fractions[U(entry)]
