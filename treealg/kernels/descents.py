"""Kernels that send rows down whole trees, whose arrays `kernels.routes` describes."""

import numpy as np

from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Hops,
    Indices,
    Int,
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

LONGEST_STRIDE = 8
"""Through trees that are no deeper, the rows of a sum go without any look."""

type Descent = tuple[Array, Array, Array, Array, Array, Array]
"""The tests, their thresholds and their pool; each node's first child; the hops, and their ways.

A node's hop has its column, its first child, where its branches start in `ways`, the node to which
a gap goes, and its test. A threshold is its bar, and its top is 0. A partition has both infinite,
and so goes by level. A leaf, whose test is -1, hops to itself. So does a test that takes more than
one step, and a gap that does not simply move whole.
"""


@step
def _hop(hops: Array, ways: Array, matrix: Array, rows: Array, nodes: Array) -> None:
    """Move each row past its node, with no branch to mispredict."""
    has_levels = len(ways) > 2
    for lane in range(len(rows)):
        hop = hops[nodes[lane]]
        x = matrix[rows[lane], hop.column]
        way = U(x > hop.bar)
        if has_levels:
            level = x if x > 0 else 0.0
            way = U(ways[hop.start + way + U(int(level if level < hop.top else hop.top))])
        child, gap = hop.first + way, U(hop.gap)
        nodes[lane] = child if x == x else gap


@step
def _descend(
    descent: Descent, matrix: Array, root: int, stride: int, rows: Array, nodes: Array, out: Array
) -> int:
    """Move at most `LANES` rows down from a root. Count those that stop short of a leaf.

    They take `stride` hops before the first look. `out` has the node at which each was last seen.
    """
    tests, thresholds, pool, firsts, hops, ways = descent
    for lane in range(len(out)):
        rows[lane], nodes[lane], out[lane] = lane, root, root
    count, stuck = len(out) * (hops[root].test >= 0), 0
    while count:
        for _ in range(stride):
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
        count, stride = left, STRIDE
    return stuck


@step
def _spread(
    descent: Descent,
    shares: Array,
    values: Array,
    matrix: Array,
    row: int,
    node: int,
    weight: float,
    pending: Array,
    parts: Array,
    mixture: Array,
) -> tuple[int, int]:
    """Send a row on from a node in fractions, and add up the values of the leaves it reaches.

    Gives how many those are, and the one that took most; or 0, and a split that refuses the row.
    """
    tests, thresholds, pool, firsts, hops, _ = descent
    pending[0], parts[0], top, count, most, largest = node, 1.0, 1, 0, -1.0, node
    while top:
        top -= 1
        node, part = pending[top], parts[top]
        if firsts[node] == firsts[node + 1]:
            for j in range(values.shape[1]):
                mixture[j] += weight * part * values[node, j]
            count += 1
            if part > most:
                largest, most = node, part
            continue
        branch, before = branch_of(tests, thresholds, pool, hops[node].test, matrix, row), top
        if branch >= 0:
            pending[top] = firsts[node] + branch
            top += 1
            continue
        for child in range(firsts[node + 1] - 1, firsts[node] - 1, -1):
            if shares[child] > 0:
                pending[top], parts[top] = child, part * shares[child]
                top += 1
        if top == before:
            return 0, node
    return count, largest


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
    """Move each row down until a leaf or a test that it cannot answer. Count the latter rows."""
    descent = tests, thresholds, pool, firsts, hops, ways
    rows, nodes, stuck = np.empty(LANES, np.uint64), np.empty(LANES, np.uint32), 0
    for begin in range(0, len(out), LANES):
        stuck += _descend(descent, matrix[begin:], 0, STRIDE, rows, nodes, out[begin:][:LANES])
    return stuck


@kernel
def spread(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    firsts: Indices,
    hops: Hops,
    ways: Slots,
    shares: Doubles,
    values: Grid,
    matrix: Matrix,
    rows: Indices,
    nodes: OutIndices,
    counts: OutIndices,
    mixtures: OutGrid,
) -> None:
    """`_spread` for each row from its node. Its two results go to `counts` and `nodes`."""
    descent = tests, thresholds, pool, firsts, hops, ways
    pending, parts = np.empty(len(shares), np.int64), np.empty(len(shares))
    for i in range(len(rows)):
        counts[i], nodes[i] = _spread(
            descent, shares, values, matrix, rows[i], nodes[i], 1.0, pending, parts, mixtures[i]
        )


@kernel
def add_up(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    firsts: Indices,
    hops: Hops,
    ways: Slots,
    shares: Doubles,
    values: Grid,
    weights: Doubles,
    outputs: Indices,
    depth: int,
    matrix: Grid,
    out: OutGrid,
) -> tuple[int, int]:
    """Add each tree's weighted value to each row of `out`, from the column that is its output.

    Tree t has the root t. Gives a row and the split that refuses it, or else -1 twice.
    """
    descent, stride = (tests, thresholds, pool, firsts, hops, ways), min(depth, LONGEST_STRIDE)
    rows, nodes, ends = np.empty(LANES, np.uint64), np.empty(LANES, np.uint32), np.empty(LANES, Int)
    pending, parts = np.empty(len(shares), np.int64), np.empty(len(shares))
    for tree, weight in enumerate(weights):
        for begin in range(0, len(out), LANES):
            block, sums = matrix[begin:], out[begin : begin + LANES, outputs[tree] :]
            if not _descend(descent, block, tree, stride, rows, nodes, ends[: len(sums)]):
                for j in range(values.shape[1]):
                    for row in range(len(sums)):
                        sums[row, j] += weight * values[U(ends[row]), j]
                continue
            for row in range(len(sums)):
                count, node = _spread(
                    descent,
                    shares,
                    values,
                    block,
                    row,
                    ends[row],
                    weight,
                    pending,
                    parts,
                    sums[row],
                )
                if not count:
                    return begin + row, node
    return -1, -1
