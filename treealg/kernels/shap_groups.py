"""SHAP values against background rows, in one walk of a tree for all the rows at once.

A row matters to a leaf only through the fraction of it that passes each feature's tests on the
path. So the walk keeps the rows in groups that agree on those fractions, and likewise the
background. At a leaf, groups meet groups, and not rows (Zern, Broelemann and Kasneci, 2023; Nadel
and Wettenstein, 2026). A pair's game is a product, with one factor for each feature: the row's
fraction if the feature is known, and otherwise the background's.

A surrogate is walked as a split of its own, under one more branch for the rows that the test
before it cannot place. The walk leaves out whatever no mixture of a pair can reach.
"""

from treealg.kernels.answers import answer_rows, fraction_taken, refuses_gaps
from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    Order,
    OutCube,
    OutDoubles,
    OutGrid,
    OutIndices,
    OutRecords,
    Records,
    U,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import (
    BEFORE,
    BRANCH,
    BRANCHES,
    GROUPS,
    NODE,
    ROW_GROUPS,
    SLOT,
    SLOTS,
    TEST,
)
from treealg.runtime.arrays import Array

BITS = 63
"""A group has a bit for each of the first so many features on the path, set if it fails there."""

WORK_PER_CALL = 20_000_000
"""About this many rows and pairs are handled before the kernel returns, so that Ctrl-C is heard."""


@step
def _regroup(
    depth: int, n_rows: int, stack: Array, answers: Array, grouping: tuple[Array, ...]
) -> None:
    """Divide each group by whether its rows fail an edge, answer for it, or have a share of it."""
    passed, groups, members, fails, renamed = grouping
    old, new, fractions = groups[depth], groups[depth + 1], passed[depth + 1]
    for row in range(len(old)):
        new[row] = 3 * old[row] + (1 + (answers[row] < 0)) * (fractions[row] > 0)
    for key in range(3 * stack[depth, GROUPS]):
        renamed[key] = -1
    count, bit = 0, 1 << stack[depth, SLOT] if stack[depth, SLOT] < BITS else 0
    for start, end, field in ((0, n_rows, ROW_GROUPS), (n_rows, len(old), GROUPS)):
        for row in range(U(start), U(end)):
            key = new[row]
            if renamed[key] < 0:
                renamed[key], members[depth + 1, count] = count, row
                fails[depth + 1, count] = fails[depth, old[row]] | (0 if fractions[row] else bit)
                count += 1
            new[row] = renamed[key]
        stack[depth + 1, field] = count


@step
def _is_reached(
    depth: int, stack: Array, path: Array, latest: Array, grouping: tuple[Array, ...]
) -> bool:
    """Whether some row and some background row have no feature that both fail."""
    passed, _, members, fails, _ = grouping
    for ours in range(stack[depth, ROW_GROUPS]):
        for theirs in range(stack[depth, ROW_GROUPS], stack[depth, GROUPS]):
            if not fails[depth, ours] & fails[depth, theirs]:
                is_open = True
                for slot in range(BITS, stack[depth - 1, SLOTS]):
                    own = passed[latest[path[slot]]]
                    is_open &= own[members[depth, ours]] + own[members[depth, theirs]] > 0
                if is_open:
                    return True
    return False


@step
def _share_out(ours: Array, theirs: Array, mass: float, rule: Array, gains: Array) -> None:
    """Add the Shapley values of a pair's product of fractions, times its mass, to `gains`."""
    product, needed, barred, is_mixed = mass, 0, 0, False
    for slot in range(len(ours)):
        x, z = ours[slot], theirs[slot]
        product *= max(x, z)
        needed, barred = needed + (z == 0), barred + (x == 0)
        is_mixed |= (x != z) & (x > 0) & (z > 0)
    if product == 0:
        return
    if is_mixed:  # Integrate over the probability t that a feature is known, as `path_shap` does.
        for point in range(rule.shape[1]):
            t, product = rule[0, point], mass * rule[1, point]
            for slot in range(len(ours)):
                product *= theirs[slot] + t * (ours[slot] - theirs[slot])
            for slot in range(len(ours)):
                rise = ours[slot] - theirs[slot]
                gains[slot] += product * rise / (theirs[slot] + t * rise)
        return
    # The leaf is reached if all the needed features are known and no barred one is.
    for count in range(1, min(needed, barred) + 1):
        product *= count / (max(needed, barred) + count)
    gain, loss = product / max(needed, 1), product / max(barred, 1)
    for slot in range(len(ours)):
        gains[slot] += gain * (theirs[slot] == 0) - loss * (ours[slot] == 0)


@lean_kernel
def background_shap(
    tests: Records,
    thresholds: Doubles,
    pool: Doubles,
    players: Indices,
    asked: Indices,
    firsts: Indices,
    shares: Doubles,
    numbers: Grid,
    surrogates: Indices,
    rule: Grid,
    columns: Grid,
    weights: Doubles,
    scale: float,
    depth: int,
    stack: OutRecords,
    latest: OutIndices,
    path: OutIndices,
    answers: OutRecords,
    passed: OutGrid,
    groups: Order,
    members: Order,
    fails: OutRecords,
    renamed: OutIndices,
    masses: OutDoubles,
    fractions: OutGrid,
    gains: OutGrid,
    credits: OutCube,
) -> tuple[int, int, int]:
    """Walk on from `depth`, adding `scale` times the credits, `(outputs, features, rows)`.

    Return the depth to go on from, or -1; how many surrogates were asked; and a split that
    refuses, or -1. `columns` has the rows and then the background, which has `weights`.
    `surrogates` has the test after each, and `rule` the points of a quadrature and their weights.

    At each depth, `passed` is the fraction of each row that has passed the tests of one feature,
    and `groups` is its group, of which one row is in `members`. `path` lists the features so far,
    and `latest[feature]` is the depth at which `passed` is about it.
    """
    n_rows, work, n_surrogates = credits.shape[2], 0, 0
    grouping = passed, groups, members, fails, renamed
    while depth >= 0 and work < WORK_PER_CALL:
        frame, branches = stack[depth], answers[depth]
        node, test, branch = frame[NODE], frame[TEST], frame[BRANCH]
        feature, n_children = players[test], firsts[node + 1] - firsts[node]
        if branch == 0:
            gaps = answer_rows((tests, thresholds, pool), test, columns, 0, branches)
            defers = gaps and (surrogates[test] >= 0 or refuses_gaps(firsts, shares, node))
            before, count = latest[feature], stack[depth - 1, SLOTS] if depth else 0
            frame[BRANCHES], frame[BEFORE] = n_children + defers, before
            frame[SLOT] = stack[before - 1, SLOT] if before else count
            frame[SLOTS] = count + (before == 0)
            latest[feature], path[frame[SLOT]] = depth + 1, feature
        if branch == frame[BRANCHES]:
            latest[feature], depth = frame[BEFORE], depth - 1
            continue

        frame[BRANCH] += 1
        child, is_child = firsts[node] + branch, branch < n_children
        share = (shares[child] if surrogates[test] < 0 else 0.0) if is_child else 1.0
        earlier, later = passed[frame[BEFORE]], passed[depth + 1]
        for row in range(len(later)):
            later[row] = earlier[row] * fraction_taken(branches[row], branch, share)
        _regroup(depth, n_rows, stack, branches, grouping)
        below, n_slots = stack[depth + 1], frame[SLOTS]
        split, count = below[ROW_GROUPS], below[GROUPS]
        work += len(later) * n_slots + split * (count - split)
        if not _is_reached(depth + 1, stack, path, latest, grouping):
            continue
        if not is_child and surrogates[test] < 0:
            return depth, n_surrogates, node
        if not is_child or asked[child] >= 0:
            below[NODE] = child if is_child else node
            below[TEST] = asked[child] if is_child else surrogates[test]
            below[BRANCH], depth, n_surrogates = 0, depth + 1, n_surrogates + (not is_child)
            continue

        own, failed = groups[depth + 1], fails[depth + 1]  # The child is a leaf.
        for group in range(count):
            masses[group] = 0.0
            for slot in range(n_slots):
                fractions[group, slot] = passed[latest[path[slot]], members[depth + 1, group]]
                gains[group, slot] = 0.0
        for row in range(len(weights)):
            masses[own[n_rows + row]] += weights[row]
        for ours in range(split):
            mine = fractions[ours][:n_slots]
            for theirs in range(U(split), U(count)):
                if not failed[ours] & failed[theirs]:
                    _share_out(mine, fractions[theirs], masses[theirs], rule, gains[ours])
        for output in range(numbers.shape[1]):
            value = scale * numbers[child, output]
            for slot in range(n_slots if value else 0):
                out = credits[output, path[slot]]
                for group in range(split):
                    masses[group] = value * gains[group, slot]
                for row in range(n_rows):
                    out[row] += masses[own[row]]
    return depth, n_surrogates, -1
