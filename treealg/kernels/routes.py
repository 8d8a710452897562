"""Kernels that send rows through tests.

Tests arrive as three arrays. `tests[t]` is test t's operation, its column, where its further
numbers start in `pool`, where the children of its branches start there (or -1), and the
surrogate to try next (or -1). `thresholds[t]` is its threshold.

Nodes are numbered so that the children of node n are `firsts[n]` up to `firsts[n + 1]`, and
`shares[c]` is the part of an unanswerable row that child c takes.
"""

import numpy as np

from treealg.core.tests import LOOKUP, WEIGHTED_SUM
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
from treealg.runtime.arrays import Array


@step
def _answer(operation: int, threshold: float, pool: Array, start: int, x: float) -> int:
    return int(pool[U(start + int(x))]) if operation == LOOKUP else int(x > threshold)


@step
def branch_of(
    tests: Array, thresholds: Array, pool: Array, test: int, matrix: Array, row: int
) -> int:
    """The branch that a row takes, by the test or else its surrogates; -1 if none can tell."""
    while test >= 0:
        operation, column, start = tests[test, 0], tests[test, 1], tests[test, 2]
        if operation == WEIGHTED_SUM:
            x = 0.0
            for term in range(start, start + 2 * column, 2):
                x += pool[term + 1] * matrix[row, int(pool[term])]
        else:
            x = matrix[row, column]
        if x == x:
            branch = _answer(operation, thresholds[test], pool, start, x)
            if tests[test, 3] < 0:
                return branch
            if pool[tests[test, 3] + branch] >= 0:
                return int(pool[tests[test, 3] + branch])
        test = tests[test, 4]
    return -1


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
    for node in range(len(asked)):
        test, span = asked[node], slice(U(starts[node]), U(starts[node + 1]))
        mine, answers = rows[span], out[span]
        if test < 0:
            for entry in range(len(mine)):
                answers[entry] = -2
        elif tests[test, 0] == WEIGHTED_SUM or tests[test, 3] >= 0 or tests[test, 4] >= 0:
            for entry in range(len(mine)):
                answers[entry] = branch_of(tests, thresholds, pool, test, matrix, mine[entry])
        else:
            # The common tests get a loop so short that many rows are fetched at once.
            operation, column, start = tests[test, 0], matrix[:, tests[test, 1]], tests[test, 2]
            threshold = thresholds[test]
            for entry in range(len(mine)):
                x = column[U(mine[entry])]
                answers[entry] = _answer(operation, threshold, pool, start, x) if x == x else -1


@step
def _append(
    cursor: Array, child: int, source: int, fraction: float, sources: Array, fractions: Array
) -> None:
    at = cursor[U(child + 1)]
    sources[U(at)], fractions[U(at)], cursor[U(child + 1)] = source, fraction, at + 1


@kernel
def divide(
    branch: Indices, fractions: Doubles, starts: Indices, firsts: Indices, shares: Doubles
) -> tuple[Array, Array, Array]:
    """The children's frontier: where each child starts, and each entry's source and fraction."""
    cursor = np.zeros(len(shares) + 2, np.int64)
    for node in range(len(starts) - 1):
        first, end = firsts[node], firsts[node + 1]
        for entry in range(starts[node], starts[node + 1] if first < end else 0):
            if branch[U(entry)] >= 0:
                cursor[U(first + branch[U(entry)] + 2)] += 1
            else:
                for child in range(first, end):
                    cursor[child + 2] += fractions[entry] * shares[child] > 0
    for child in range(2, len(cursor)):
        cursor[child] += cursor[child - 1]
    sources, divided = np.empty(cursor[-1], np.int64), np.empty(cursor[-1])
    for node in range(len(starts) - 1):
        first, end = firsts[node], firsts[node + 1]
        for entry in range(starts[node], starts[node + 1] if first < end else 0):
            if branch[U(entry)] >= 0:
                _append(
                    cursor, first + branch[U(entry)], entry, fractions[U(entry)], sources, divided
                )
            else:
                for child in range(first, end):
                    if fractions[entry] * shares[child] > 0:
                        _append(
                            cursor, child, entry, fractions[entry] * shares[child], sources, divided
                        )
    return cursor[:-1], sources, divided
