"""Kernels that send rows down a whole tree, whose arrays `kernels.routes` describes."""

import numpy as np

from treealg.core.arrays import Array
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
    step,
)
from treealg.kernels.routes import branch_of

LANES = 128
"""Rows that descend in lockstep, so that one's wait for memory overlaps the others'."""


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
                    branch = branch_of(tests, thresholds, pool, node, matrix, row)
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
            branch, before = branch_of(tests, thresholds, pool, node, matrix, rows[i]), top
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
