"""Kernels for the ways to divide a table's levels in two. `kernels.levels` describes tables.

`ranked` lists each table's levels in some order. Its subsets are numbered: first the cuts along
that order, and then the `masks`, whose bits stand for the levels in that order.
"""

import math

import numpy as np

from treealg.core.tests import LOOKUP
from treealg.kernels.compiling import (
    Grid,
    Indices,
    OutCube,
    OutDoubles,
    OutGrid,
    OutIndices,
    OutRecords,
    U,
    lean_kernel,
    step,
)
from treealg.kernels.segments import STEEPEST, note_test, owner_of, slope, sort_by
from treealg.runtime.arrays import TIE, Array

_BITS = 36
"""Responses are rounded to this many bits, so that rounding error does not order equal ones."""
type _Sides = tuple[Array, Array]


@lean_kernel
def rank_levels(
    offsets: Indices,
    sums: Grid,
    is_planar: bool,
    are_classes: bool,
    has_squares: bool,
    responses: OutDoubles,
    ranked: OutIndices,
) -> None:
    """Rank each table's levels by their `responses`, which for planar sums are their slopes.

    Equal ones, and those of a table of two, stay as the schema has them.
    """
    for table in range(len(offsets) - 1):
        first, end, scale, squares, weight = offsets[table], offsets[table + 1], 1e-300, 0.0, 0.0
        for level in range(first, end):
            ranked[U(level)] = level
        if end - first < 3:
            continue
        for level in range(first, end):
            if is_planar:
                responses[U(level)] = slope(sums[U(level)], are_classes)
            size = abs(responses[U(level)])
            scale = max(scale, size if size < STEEPEST / 1e20 else 0.0)
            squares, weight = squares + sums[U(level), -3], weight + sums[U(level), -1]
        if has_squares:  # Means that are all zero but for rounding have no scale of their own.
            scale = max(scale, math.sqrt(abs(squares)) / math.sqrt(max(weight, 1e-300)))
        for level in range(first, end):
            # A level with no extent sets no scale, and goes just beyond the others.
            response = min(max(responses[U(level)], -1.5 * scale), 1.5 * scale)
            responses[U(level)] = np.rint(response / scale * 2.0**_BITS)
        sort_by(responses, ranked[U(first) : U(end)], -1)


@lean_kernel
def count_subsets(
    offsets: Indices, sums: Grid, exhaustive: int, enough: float, firsts: OutIndices
) -> tuple[int, bool]:
    """Number the tables' subsets: table t has those from `firsts[t]` up to `firsts[t + 1]`.

    A table of up to `exhaustive` levels has all of them. This returns the most levels of such a
    table, and whether any level has less than `enough` rows.
    """
    widest, is_small, firsts[0] = 0, False, 0
    for table in range(len(offsets) - 1):
        size = offsets[table + 1] - offsets[table]
        firsts[table + 1] = firsts[table] + (1 << size - 1 if size <= exhaustive else size) - 1
        widest = max(widest, size if size <= exhaustive else 0)
    for level in range(offsets[-1]):
        is_small |= sums[level, -2] < enough
    return widest, is_small


@step
def _sum_sides(amounts: Array, levels: Array, masks: Array, partial: Array, out: _Sides) -> None:
    """One sum on both sides of each of a table's subsets."""
    (lefts, rights), n_cuts, left, right = out, len(levels) - 1, 0.0, 0.0
    for cut in range(n_cuts):
        left += amounts[U(levels[cut])]
        right += amounts[U(levels[U(n_cuts - cut)])]
        lefts[cut], rights[U(n_cuts - 1 - cut)] = left, right
    if len(lefts) > n_cuts:
        partial[0], full, last = 0.0, (1 << n_cuts) - 1, amounts[U(levels[U(n_cuts)])]
        for level in range(n_cuts):
            amount = amounts[U(levels[level])]
            for mask in range(1 << level):
                partial[U((1 << level) + mask)] = partial[mask] + amount
        for more in range(len(lefts) - n_cuts):
            mask, to = masks[more], U(n_cuts + more)
            lefts[to], rights[to] = partial[U(mask)], partial[U(full - mask)] + last


@lean_kernel
def sum_subsets(
    offsets: Indices,
    sums: Grid,
    ranked: Indices,
    firsts: Indices,
    masks: Indices,
    partial: OutDoubles,
    out: OutCube,
    counts: OutIndices,
) -> None:
    """The sides of some tables' subsets, and their counts, as `growth.blocks` lays them out."""
    for table in range(len(firsts) - 1):
        levels = ranked[U(offsets[table]) : U(offsets[table + 1])]
        own = slice(U(firsts[table] - firsts[0]), U(firsts[table + 1] - firsts[0]))
        counts[table] = firsts[table + 1] - firsts[table]
        for j in range(len(out)):
            _sum_sides(sums[:, j], levels, masks, partial, (out[j, 0][own], out[j, 1][own]))


@lean_kernel
def forbid_small(
    offsets: Indices,
    sums: Grid,
    ranked: Indices,
    firsts: Indices,
    masks: Indices,
    partial: OutDoubles,
    rows: OutGrid,
    enough: float,
    most_levels: int,
    scores: OutDoubles,
    doubtful: OutIndices,
) -> int:
    """Score -inf each subset that has less than `enough` rows on a side.

    It lists and counts the `doubtful` tables, and forbids all their subsets. Those have up to
    `most_levels`, list only their cuts, and have lost the best of them.
    """
    count = 0
    for table in range(len(firsts) - 1):
        levels = ranked[U(offsets[table]) : U(offsets[table + 1])]
        span, best, allowed = slice(U(firsts[table]), U(firsts[table + 1])), -np.inf, -np.inf
        own, lefts, rights = scores[span], rows[0][span], rows[1][span]
        _sum_sides(sums[:, -2], levels, masks, partial, (lefts, rights))
        for subset in range(len(own)):
            best = max(best, own[subset])
            own[subset] = own[subset] if min(lefts[subset], rights[subset]) >= enough else -np.inf
            allowed = max(allowed, own[subset])
        has_lost = allowed < best * (1 - math.copysign(TIE, best))
        if has_lost and 1 < len(own) < len(levels) <= most_levels:
            doubtful[count], count = table, count + 1
            for subset in range(len(own)):
                own[subset] = -np.inf
    return count


@lean_kernel
def subset_tests(
    offsets: Indices,
    codes: Indices,
    sums: Grid,
    ranked: Indices,
    masks: Indices,
    firsts: Indices,
    columns: Indices,
    chosen: Indices,
    n_levels: Indices,
    records: OutRecords,
    pool: OutDoubles,
) -> int:
    """The tests of some subsets. It returns the size of their pool, which has each level's branch.

    The earliest level that occurs goes left. Those that do not occur join the heavier side. Given
    an empty pool, it only measures.
    """
    start = 0
    for test in range(len(chosen)):
        table = owner_of(firsts, chosen[test])
        first, end, number = offsets[table], offsets[table + 1], chosen[test] - firsts[table]
        note_test(records, test, LOOKUP, columns[table], start)
        branches, n_cuts = pool[start : start + n_levels[columns[table]]], end - first - 1
        if (start := start + n_levels[columns[table]]) > len(pool):
            continue
        for code in range(len(branches)):
            branches[code] = -1
        for place in range(end - first):
            is_in = place <= number if number < n_cuts else masks[number - n_cuts] >> place & 1 == 1
            branches[codes[ranked[first + place]]] = is_in
        earliest, left, right = branches[codes[first]], 0.0, 0.0
        for level in range(first, end):
            goes_right = branches[codes[level]] != earliest
            branches[codes[level]] = goes_right
            left += 0.0 if goes_right else sums[level, -1]
            right += sums[level, -1] if goes_right else 0.0
        for code in range(len(branches)):
            if branches[code] < 0:
                branches[code] = left < right * (1 - TIE)
    return start
