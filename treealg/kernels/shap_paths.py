"""Path-dependent SHAP values, in one walk of a tree for a block of rows.

Let each feature be known with probability t. At a split a row then goes its own way if the feature
is known, and otherwise divides by the children's covers. A feature's Shapley value is the integral
over t, from 0 to 1, of what knowing it adds to the expected output (Owen's formula). With d
features on a path that is a polynomial of degree d - 1, so d / 2 Gauss-Legendre points are exact,
as in Quadrature-TreeSHAP (Wettenstein et al., 2026).

For each point and row the walk carries down `reach`, the probability of getting to a node, and
`known`, the probability that the split's feature is known given that the row got there. An edge
updates both by Bayes' rule. Coming back, it credits its feature with the expected output below it
times the rise in `known`, over t (1 - t). Both stay within 0 and 1, so depth costs no precision.

The innermost loops run over rows, and the compiler vectorises them.
"""

from treealg.kernels.answers import answer_rows, fraction_taken, refuses_gaps
from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    OutCube,
    OutDoubles,
    OutIndices,
    OutRecords,
    Records,
    lean_kernel,
    step,
)
from treealg.runtime.arrays import Array

TINY = 1e-300
"""Keeps 0 / 0 out of Bayes' rule, where no part of a row takes an edge."""


@step
def _is_stuck(answers: Array, reach: Array, known: Array) -> bool:
    """Whether a row that has no answer can get to the split while its feature is known."""
    stuck = False
    for row in range(len(answers)):
        stuck |= answers[row] < 0 and reach[row] * known[row] > 0
    return stuck


@step
def _end_at_leaves(
    mean: float, own: Array, reach: Array, known: Array, below: Array, credits: Array
) -> None:
    """Credit a split's leaves at once. They give a row `own` if the feature is known, or `mean`."""
    for row in range(len(own)):
        gain = reach[row] * known[row] * (own[row] - mean)
        below[row] = reach[row] * mean + gain
        credits[row] += gain * (1 - known[row])


@step
def _go_down(
    cover: float, taken: Array, reach: Array, known: Array, reach_after: Array, known_after: Array
) -> None:
    for row in range(len(taken)):
        if_known = known[row] * taken[row]
        chance = if_known + (1 - known[row]) * cover
        reach_after[row], known_after[row] = reach[row] * chance, if_known / (chance + TINY)


@step
def _come_up(known: Array, known_after: Array, below: Array, above: Array, credits: Array) -> None:
    for row in range(len(credits)):
        above[row] += below[row]
        credits[row] += below[row] * (known_after[row] - known[row])


@lean_kernel
def path_shap(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    players: Indices,
    asked: Indices,
    firsts: Indices,
    shares: Doubles,
    numbers: Grid,
    covers: Doubles,
    root: int,
    points: Doubles,
    weights: Doubles,
    scale: float,
    columns: Grid,
    stack: OutRecords,
    latest: OutIndices,
    answers: OutRecords,
    scratch: OutDoubles,
    reach: OutCube,
    known: OutCube,
    below: OutCube,
    credits: OutCube,
) -> int:
    """Add `scale` times one tree's values to `credits`, `(outputs, features, rows)`.

    Return a split that refuses a row, or -1.

    `players` has each test's feature, and `weights` are the points', over t (1 - t). `reach` and
    `known` are `(depths, points, block)`, and `below`, the expected output under a node, has
    each depth once for each output. `latest[feature]`, from 0, is where in `known` the feature
    is. A row of the `stack` is a split, its next child, and its feature's `latest` before it.
    """
    width, n_rows, block = numbers.shape[1], columns.shape[1], len(scratch)
    for point in range(len(points)):
        for row in range(block):
            reach[0, point, row], known[0, point, row] = weights[point], points[point]
    for first in range(0, n_rows, block):
        last = min(first + block, n_rows)
        own, depth = scratch[: last - first], 0
        stack[0, 0], stack[0, 1] = root, -1
        while depth >= 0:
            node, child = stack[depth, 0], stack[depth, 1]
            feature, start, end = players[asked[node]], firsts[node], firsts[node + 1]
            branches = answers[depth][: len(own)]
            if child < 0:
                stack[depth, 2], latest[feature] = latest[feature], depth + 1
            here, before, after = reach[depth], known[stack[depth, 2]], known[depth + 1]

            if child < 0:  # The walk has just got here.
                gaps = answer_rows((tests, thresholds, pool), asked[node], columns, first, branches)
                refuses = gaps and refuses_gaps(firsts, shares, node)
                if refuses and _is_stuck(branches, here[0], before[0]):
                    return int(node)
                for output in range(width):
                    mean, sums = 0.0, below[depth * width + output]
                    for row in range(len(own)):
                        own[row] = 0.0
                    for leaf in range(start, end):
                        if asked[leaf] < 0:
                            value, share = scale * numbers[leaf, output], shares[leaf]
                            mean += value * covers[leaf]
                            for row in range(len(own)):
                                taken = fraction_taken(branches[row], leaf - start, share)
                                own[row] += value * taken
                    out = credits[output, feature][first:last]
                    for q in range(len(points)):
                        _end_at_leaves(mean, own, here[q], before[q], sums[q], out)
                child = start
            else:  # It is back from a child.
                for output in range(width):
                    sums = below[depth * width + output]
                    under = below[(depth + 1) * width + output]
                    out = credits[output, feature][first:last]
                    for q in range(len(points)):
                        _come_up(before[q], after[q], under[q], sums[q], out)

            while child < end and asked[child] < 0:
                child += 1
            if child == end:
                latest[feature], depth = stack[depth, 2], depth - 1
                continue
            share = shares[child]
            for row in range(len(own)):
                own[row] = fraction_taken(branches[row], child - start, share)
            for q in range(len(points)):
                _go_down(covers[child], own, here[q], before[q], reach[depth + 1, q], after[q])
            stack[depth, 1], depth = child + 1, depth + 1
            stack[depth, 0], stack[depth, 1] = child, -1
    return -1
