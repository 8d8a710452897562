"""Kernels that send rows through tests.

Tests arrive as three arrays. `tests[t]` is test t's operation, its column, where its further
numbers start in `pool`, where the children of its branches start there (or -1), and the
surrogate to try next (or -1). `thresholds[t]` is its threshold.

Nodes are numbered so that the children of node n are `firsts[n]` up to `firsts[n + 1]`, and
`shares[c]` is the part of an unanswerable row that child c takes.
"""

import numpy as np

from treealg.core.arrays import Array
from treealg.core.tests import CUT, LOOKUP, WEIGHTED_SUM
from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Grid,
    Indices,
    Matrix,
    OutGrid,
    OutIndices,
    Records,
    U,
    kernel,
    lean_kernel,
    step,
)

LANES = 128
"""Rows that descend in lockstep, so that one's wait for memory overlaps the others'."""


@step
def _branch(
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
            branch = int(pool[start + int(x)]) if operation == LOOKUP else int(x > thresholds[test])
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
    matrix: Matrix,
    rows: Indices,
    starts: Indices,
    out: OutIndices,
) -> None:
    """The branch of each entry of a frontier, where node n asks test n."""
    for node in range(len(starts) - 1):
        if tests[node, 0] == CUT and tests[node, 4] < 0:
            # The commonest test gets a loop so short that many rows are fetched at once.
            column, threshold = U(tests[node, 1]), thresholds[node]
            for entry in range(starts[node], starts[node + 1]):
                x = matrix[U(rows[U(entry)]), column]
                out[U(entry)] = int(x > threshold) - int(x != x)
        else:
            for entry in range(starts[node], starts[node + 1]):
                out[entry] = _branch(tests, thresholds, pool, node, matrix, rows[entry])


@kernel
def divide(
    branch: Indices, fractions: Doubles, starts: Indices, firsts: Indices, shares: Doubles
) -> tuple[Array, Array, Array]:
    """The children's frontier: where each child starts, and each entry's source and fraction."""
    cursor = np.zeros(len(shares) + 2, np.int64)
    sources, divided = np.empty(0, np.int64), np.empty(0)
    for writing in range(2):  # Count each child's entries, and then write them.
        ahead = 2 - writing
        for node in range(len(starts) - 1):
            first = firsts[node]
            for entry in range(starts[node], starts[node + 1]):
                known = branch[entry] >= 0
                child = first + branch[entry] if known else first
                end = child + 1 if known else firsts[node + 1]
                while child < end:
                    fraction = fractions[entry] if known else fractions[entry] * shares[child]
                    if fraction > 0:
                        if writing:
                            sources[cursor[child + 1]] = entry
                            divided[cursor[child + 1]] = fraction
                        cursor[child + ahead] += 1
                    child += 1
        if not writing:
            for child in range(2, len(cursor)):
                cursor[child] += cursor[child - 1]
            sources, divided = np.empty(cursor[-1], np.int64), np.empty(cursor[-1])
    return cursor[:-1], sources, divided


@step
def _hop(hops: Array, bars: Array, matrix: Array, rows: Array, out: Array, moved: Array) -> int:
    """Move each row past its node if that is a threshold, with no branch to mispredict."""
    count = U(0)
    for row in rows:
        node = U(out[row])
        x = matrix[row, hops[node, 0]]
        child = U(hops[node, 1]) + U(x > bars[node])
        child = child if x == x else node
        out[row], moved[count] = child, row
        count += U(child != node)
    return int(np.int64(count))


@kernel
def descend(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    firsts: Indices,
    hops: Cells,
    bars: Doubles,
    matrix: Matrix,
    out: OutIndices,
) -> int:
    """Move each row down until a leaf or a test that it cannot answer. Count the latter rows.

    At a threshold, `hops` has the column and the first child, and `bars` the threshold. Any other
    node hops to itself, under an infinite bar.
    """
    lanes, stuck = np.empty((2, LANES), np.uint64), 0
    for begin in range(0, len(out) * (firsts[0] < firsts[1]), LANES):
        end = min(begin + LANES, len(out))
        count, side, waiting = end - begin, 0, 0
        for lane in range(count):
            lanes[side, lane] = begin + lane
        while count:
            while count:
                count = _hop(hops, bars, matrix, lanes[side, :count], out, lanes[1 - side])
                side = 1 - side
            waiting = 0
            for row in range(begin, end):
                node = out[row]
                if firsts[node] < firsts[node + 1]:
                    branch = _branch(tests, thresholds, pool, node, matrix, row)
                    if branch >= 0:
                        out[row], lanes[side, count] = firsts[node] + branch, row
                        count += 1
                    waiting += branch < 0
        stuck += waiting
    return stuck


@kernel
def spread(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    firsts: Indices,
    shares: Doubles,
    values: Grid,
    matrix: Matrix,
    rows: Indices,
    nodes: OutIndices,
    counts: OutIndices,
    mixtures: OutGrid,
) -> None:
    """Send each row on from its node in fractions, and mix the values of the leaves it reaches.

    `counts` gets how many those are, and `nodes` the one that took most. If a split refuses the
    row, they get 0 and that split.
    """
    pending, parts = np.empty(len(shares), np.int64), np.empty(len(shares))
    for i in range(len(rows)):
        pending[0], parts[0], top, most = nodes[i], 1.0, 1, -1.0
        while top:
            top -= 1
            node, part = pending[top], parts[top]
            if firsts[node] == firsts[node + 1]:
                for j in range(values.shape[1]):
                    mixtures[i, j] += part * values[node, j]
                counts[i] += 1
                if part > most:
                    nodes[i], most = node, part
                continue
            branch, before = _branch(tests, thresholds, pool, node, matrix, rows[i]), top
            if branch >= 0:
                pending[top] = firsts[node] + branch
                top += 1
                continue
            for child in range(firsts[node + 1] - 1, firsts[node] - 1, -1):
                if shares[child] > 0:
                    pending[top], parts[top] = child, part * shares[child]
                    top += 1
            if top == before:
                nodes[i], counts[i], top = node, 0, 0
