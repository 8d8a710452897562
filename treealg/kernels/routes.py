"""Kernels that send rows through tests.

Tests arrive as the three arrays that `inference.flat_tests` describes.
"""

from typing import Any

import numpy as np

from treealg.core.tests import EXCEPTIONS, LOOKUP, WEIGHTED_SUM
from treealg.kernels.compiling import (
    Doubles,
    Indices,
    Matrix,
    OutIndices,
    Records,
    U,
    kernel,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import COLUMN, LEADS, NEXT, OPERATION, START, WIDTH
from treealg.runtime.arrays import Array

_SIDES = np.array([0.0, 0.0, 0.0, 1.0, 0.0])
"""Looking up whether a branch is 0 or 1, from -2 on, spares a jump that would be mispredicted."""


@step
def _answer(operation: int, threshold: float, pool: Array, start: int, x: float) -> int:
    return int(pool[U(start + int(x))]) if operation == LOOKUP else int(x > threshold)


@step
def _answer_by_exception(pool: Array, start: int, x: float) -> int:
    count = int(pool[start + 1])
    low, high = start + 2, start + 2 + count
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if pool[middle] < x else (low, middle)
    return int(pool[low + count] if low < start + 2 + count and pool[low] == x else pool[start])


@step
def branch_of(
    tests: Array, thresholds: Array, pool: Array, test: int, matrix: Array, row: int
) -> int:
    """The branch that a row takes, by the test or else its surrogates; -1 if none can tell."""
    while test >= 0:
        operation, column, start = tests[test, OPERATION], tests[test, COLUMN], tests[test, START]
        if operation == WEIGHTED_SUM:
            x = 0.0
            for term in range(start, start + 2 * column, 2):
                x += pool[term + 1] * matrix[row, int(pool[term])]
        else:
            x = matrix[row, column]
        if x == x:
            if operation == EXCEPTIONS:
                branch = _answer_by_exception(pool, start, x)
            else:
                branch = _answer(operation, thresholds[test], pool, start, x)
            if tests[test, LEADS] < 0:
                return branch
            if pool[tests[test, LEADS] + branch] >= 0:
                return int(pool[tests[test, LEADS] + branch])
        test = tests[test, NEXT]
    return -1


@step
def _ask(flat: Any, asked: Array, matrix: Array, rows: Array, starts: Array, out: Array) -> None:
    tests, thresholds, pool = flat
    for node in range(len(asked)):
        test, span = asked[node], slice(U(starts[node]), U(starts[node + 1]))
        mine, answers = rows[span], out[span]
        if test < 0:
            for entry in range(len(mine)):
                answers[entry] = -2
        elif tests[test, OPERATION] > LOOKUP or tests[test, LEADS] >= 0 or tests[test, NEXT] >= 0:
            for entry in range(len(mine)):
                answers[entry] = branch_of(tests, thresholds, pool, test, matrix, mine[entry])
        elif tests[test, OPERATION] == LOOKUP:
            # The common tests get a loop so short that many rows are fetched at once.
            column, ways = matrix[:, tests[test, COLUMN]], pool[tests[test, START] :]
            for entry in range(len(mine)):
                x = column[U(mine[entry])]
                answers[entry] = int(ways[U(int(x))]) if x == x else -1
        else:
            column, threshold = matrix[:, tests[test, COLUMN]], thresholds[test]
            for entry in range(len(mine)):
                x = column[U(mine[entry])]
                answers[entry] = int(x > threshold) - int(x != x)


@lean_kernel
def branches(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    asked: Indices,
    matrix: Matrix,
    rows: Indices,
    starts: Indices,
    out: OutIndices,
) -> None:
    """The branch of each entry of a frontier, where node n asks test `asked[n]`.

    Where that is -1, no test is asked, and the branch is -2.
    """
    _ask((tests, thresholds, pool), asked, matrix, rows, starts, out)


@step
def _weigh(branch: Array, weights: Array, first: int, end: int, known: Array) -> None:
    """Add each of some entries' weights to its branch, if it has one."""
    left = right = 0.0  # The first two branches stay in registers, where adding is quicker.
    for entry in range(U(first), U(end)):
        own, weight = branch[entry], weights[entry]
        if own > 1:
            known[own] += weight
        else:
            left, right = left + weight * _SIDES[U(own + 3)], right + weight * _SIDES[U(own + 2)]
    if left:
        known[0] = left
    if right:
        known[1] = right


@kernel
def weigh_branches(starts: Indices, firsts: Indices, branch: Indices, weights: Doubles) -> Array:
    """The known weight of each branch, where node n's are `firsts[n]` up to `firsts[n + 1]`."""
    known = np.zeros(firsts[-1])
    for node in range(len(starts) - 1):
        _weigh(branch, weights, starts[node], starts[node + 1], known[firsts[node] :])
    return known


@kernel
def observe(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    nodes: Indices,
    matrix: Matrix,
    rows: Indices,
    starts: Indices,
    weights: Doubles,
) -> tuple[Array, Array, Array]:
    """Ask a test at each of some nodes.

    It returns their known weights `(nodes, branches)`, then the test that each node of the frontier
    asks, and each entry's branch, as in `branches`.
    """
    asked, branch, width = np.full(len(starts) - 1, -1), np.empty(len(rows), np.int64), 0
    for test in range(len(nodes)):
        asked[nodes[test]], width = test, max(width, tests[test, WIDTH])
    _ask((tests, thresholds, pool), asked, matrix, rows, starts, branch)
    known = np.zeros((len(nodes), width))
    for test in range(len(nodes)):
        _weigh(branch, weights, starts[nodes[test]], starts[nodes[test] + 1], known[test])
    return known, asked, branch
