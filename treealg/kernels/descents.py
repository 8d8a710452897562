"""Kernels that send rows down a whole tree, whose arrays `kernels.routes` describes."""

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Hops,
    Indices,
    Matrix,
    OutGrid,
    OutIndices,
    Records,
    Slots,
    U,
    kernel,
    step,
)
from treealg.kernels.routes import branch_of
from treealg.runtime.arrays import Array

LANES = 128
"""Rows that descend in lockstep, so that one's wait for memory overlaps the others'."""

STRIDE = 4
"""The hops that they take between two looks at which of them have finished."""


@step
def _hop(hops: Array, ways: Array, matrix: Array, rows: Array, nodes: Array) -> None:
    """Move each row past its node, if its value is known, with no branch to mispredict."""
    for lane in range(len(rows)):
        hop = hops[nodes[lane]]
        x = matrix[rows[lane], hop.column]
        level = x if x > 0 else 0.0
        child = (
            hop.first
            + ways[U(hop.start + (x > hop.bar) + int(level if level < hop.top else hop.top))]
        )
        nodes[lane] = child if x == x else nodes[lane]


@kernel
def descend(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    firsts: Indices,
    hops: Hops,
    ways: Slots,
    matrix: Matrix,
    out: OutIndices,
) -> int:
    """Move each row down until a leaf or a test that it cannot answer. Count the latter rows.

    `out` starts as zeros, since it has the node at which each row was last seen.

    A node's hop has its column, its first child, where its branches start in `ways`, and its test.
    A threshold is its bar, and its top is 0. A partition has both infinite, and so goes by level.
    A leaf, whose test is -1, hops to itself, and so does a test that takes more than one step.
    """
    rows, nodes, stuck = np.empty(LANES, np.uint64), np.empty(LANES, np.uint32), 0
    for begin in range(0, len(out) * (firsts[0] < firsts[1]), LANES):
        count = min(LANES, len(out) - begin)
        for lane in range(count):
            rows[lane], nodes[lane] = begin + lane, 0
        while count:
            for _ in range(STRIDE):
                _hop(hops, ways, matrix, rows[:count], nodes)
            left = 0
            for lane in range(count):
                row, node = rows[lane], int(nodes[lane])
                if node == out[row]:
                    branch = branch_of(tests, thresholds, pool, hops[node].test, matrix, row)
                    if branch < 0:
                        stuck += 1
                        continue
                    node = firsts[node] + branch
                out[row], rows[U(left)], nodes[U(left)] = node, row, node
                left += hops[U(node)].test >= 0
            count = left
    return stuck


@kernel
def spread(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    firsts: Indices,
    asked: Indices,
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
            branch, before = branch_of(tests, thresholds, pool, asked[node], matrix, rows[i]), top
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
