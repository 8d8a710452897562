"""Kernels for the ways to divide a table's levels in two. `kernels.levels` describes tables.

`ranked` lists each table's levels in some order. Its subsets are numbered: first the cuts along
that order, and then the `masks`, whose bits stand for the levels in that order. Table t has
the subsets from `firsts[t]` up to `firsts[t + 1]`.
"""

import math
from typing import Any

import numpy as np

from treealg.core.tests import LOOKUP
from treealg.kernels.compiling import (
    Doubles,
    Grid,
    Indices,
    U,
    kernel,
    pasted,
    step,
)
from treealg.kernels.layouts import FIELDS, START
from treealg.kernels.segments import STEEPEST, note_test, owner_of, slope, sort_by
from treealg.runtime.arrays import TIE, Array

_BITS = 36
"""Responses are rounded to this many bits, so that rounding error does not order equal ones."""
type _Sides = tuple[Array, Array]


@step
def _rank(sums: Array, responses: Array, has_squares: bool, levels: Array) -> None:
    """Sort a table's levels by their responses. Equal ones stay as the schema has them."""
    scale, squares, weight = 1e-300, 0.0, 0.0
    for level in levels:
        size = abs(responses[U(level)])
        scale = max(scale, size if size < STEEPEST / 1e20 else 0.0)
        squares, weight = squares + sums[U(level), -3], weight + sums[U(level), -1]
    if has_squares:  # Means that are all zero but for rounding have no scale of their own.
        scale = max(scale, math.sqrt(abs(squares)) / math.sqrt(max(weight, 1e-300)))
    for level in levels:
        # A level with no extent sets no scale, and goes just beyond the others.
        response = min(max(responses[U(level)], -1.5 * scale), 1.5 * scale)
        responses[U(level)] = np.rint(response / scale * 2.0**_BITS)
    sort_by(responses, levels, -1)


@kernel
def list_subsets(
    offsets: Indices,
    sums: Grid,
    given: Doubles,
    are_classes: bool,
    has_squares: bool,
    exhaustive: int,
    enough: float,
) -> tuple[Array, Array, int, bool]:
    """Number the tables' subsets, and rank their levels by the `given` responses or else by slope.

    A table of up to `exhaustive` levels has all its subsets, and one of two needs no ranking. This
    returns `firsts` and `ranked`, the most levels of a table that has all, and whether any level
    has less than `enough` rows.
    """
    firsts, ranked = np.zeros(len(offsets), np.int64), np.arange(len(sums))
    responses, widest, is_small = np.empty(len(sums)), 0, False
    for table in range(len(offsets) - 1):
        first, end = offsets[table], offsets[table + 1]
        size = end - first
        firsts[table + 1] = firsts[table] + (1 << size - 1 if size <= exhaustive else size) - 1
        widest = max(widest, size if size <= exhaustive else 0)
        if size > 2:
            for level in range(U(first), U(end)):
                responses[level] = given[level] if len(given) else slope(sums[level], are_classes)
            _rank(sums, responses, has_squares, ranked[U(first) : U(end)])
    for level in range(len(sums)):
        is_small |= sums[level, -2] < enough
    return firsts, ranked, widest, is_small


@pasted
def _room(masks: Array) -> Array:
    """Scratch for a sum over each subset. All but a few of those are masks."""
    return np.empty(2 * len(masks) + 4)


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


@step
def _sum_subsets(tables: Any, firsts: Array, partial: Array, out: Array) -> None:
    """Fill `(sums, 2, subsets)` with the sides of some tables' subsets."""
    offsets, sums, ranked, masks = tables
    for table in range(len(firsts) - 1):
        levels = ranked[U(offsets[table]) : U(offsets[table + 1])]
        own = slice(U(firsts[table] - firsts[0]), U(firsts[table + 1] - firsts[0]))
        for j in range(len(out)):
            _sum_sides(sums[:, j], levels, masks, partial, (out[j, 0][own], out[j, 1][own]))


@kernel
def sum_subsets(
    offsets: Indices,
    sums: Grid,
    ranked: Indices,
    masks: Indices,
    firsts: Indices,
    low: int,
    high: int,
) -> tuple[Array, Array]:
    """The sides and counts of a `growth.blocks.Block`, for the tables from `low` up to `high`."""
    sides = np.empty((sums.shape[1] - 1, 2, firsts[high] - firsts[low]))
    tables, counts = (offsets[low:], sums, ranked, masks), np.empty(high - low, np.int64)
    _sum_subsets(tables, firsts[low : high + 1], _room(masks), sides)
    for table in range(low, high):
        counts[table - low] = firsts[table + 1] - firsts[table]
    return sides, counts


@kernel
def forbid_small(
    offsets: Indices,
    sums: Grid,
    ranked: Indices,
    masks: Indices,
    firsts: Indices,
    scores: Doubles,
    enough: float,
    most_levels: int,
) -> tuple[Array, Array]:
    """The scores, with -inf for each subset that has less than `enough` rows on a side.

    It also lists the doubtful tables, and forbids all their subsets. Those have up to
    `most_levels`, list only their cuts, and have lost the best of them.
    """
    rows, allowed = np.empty((1, 2, len(scores))), np.empty(len(scores))
    _sum_subsets((offsets, sums[:, -2:], ranked, masks), firsts, _room(masks), rows)
    doubtful, count = np.empty(len(firsts), np.int64), 0
    for table in range(len(firsts) - 1):
        first, end, best, best_allowed = firsts[table], firsts[table + 1], -np.inf, -np.inf
        for at in range(U(first), U(end)):
            allowed[at] = scores[at] if min(rows[0, 0, at], rows[0, 1, at]) >= enough else -np.inf
            best, best_allowed = max(best, scores[at]), max(best_allowed, allowed[at])
        has_lost = best_allowed < best * (1 - math.copysign(TIE, best))
        if has_lost and 1 < end - first < offsets[table + 1] - offsets[table] <= most_levels:
            doubtful[count], count = table, count + 1
            for at in range(first, end):
                allowed[at] = -np.inf
    return allowed, doubtful[:count]


@kernel
def subset_tests(
    offsets: Indices,
    sums: Grid,
    ranked: Indices,
    masks: Indices,
    firsts: Indices,
    codes: Indices,
    columns: Indices,
    chosen: Indices,
    n_levels: Indices,
) -> tuple[Array, Array, Array]:
    """The records, thresholds and pool of some subsets' tests. The pool has each level's branch.

    The earliest level that occurs goes left. Those that do not occur join the heavier side.
    """
    records, size = np.empty((len(chosen), FIELDS), np.int64), 0
    for test in range(len(chosen)):
        column = columns[owner_of(firsts, chosen[test])]
        note_test(records, test, LOOKUP, column, size)
        size += n_levels[column]
    pool = np.empty(size)
    for test in range(len(chosen)):
        table, start = owner_of(firsts, chosen[test]), records[test, START]
        first, end, number = offsets[table], offsets[table + 1], chosen[test] - firsts[table]
        branches, n_cuts = pool[start : start + n_levels[columns[table]]], end - first - 1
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
    return records, np.zeros(len(chosen)), pool
