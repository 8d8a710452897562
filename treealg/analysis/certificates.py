"""Proofs that no point meets some conditions on features and on weighted sums."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from treealg.core.conditions import Interval, WeightedSum
from treealg.core.tests import Linear
from treealg.runtime.arrays import Floats

MARGIN = Fraction(1, 10**12)
"""Planes must miss each other by this share of their numbers, or rounding might let a row in."""


class Inequalities(NamedTuple):
    """`planes @ x <= limits` and `lows <= x <= highs`, where `planes` is (planes, features)."""

    planes: Floats
    limits: Floats
    lows: Floats
    highs: Floats


def is_out_of_bounds(conditions: Sequence[Interval]) -> bool:
    """Whether the bounds on the features keep one sum from meeting its condition."""
    region = {c.subject: c for c in conditions}
    for subject, c in region.items():
        if not isinstance(subject, str):
            below = Linear(subject, c.high).narrow(region)[0]
            above = below if c.low is None else Linear(subject, c.low).narrow(region)[1]
            if not (below.has_values and above.has_values):
                return True
    return False


def are_opposed(conditions: Iterable[Interval]) -> bool:
    """Whether two conditions contradict each other, on sums that round alike.

    Such sums differ by their sign, by a power of two, or by the order of their first two terms.
    """
    ends: dict[WeightedSum, list[tuple[tuple[float, int], tuple[float, int]]]] = {}
    for c in conditions:
        if not isinstance(c.subject, str):
            terms = [*sorted(c.subject[:2]), *c.subject[2:]]
            factor = math.copysign(math.ldexp(0.5, math.frexp(terms[0][1])[1]), terms[0][1])
            # An open end sorts just inside its number.
            low = (-math.inf, 0) if c.low is None else (c.low, 1)
            low, high = (
                (x / factor, side if factor > 0 else -side) for x, side in (low, (c.high, 0))
            )
            alike = ends.setdefault(tuple((name, weight / factor) for name, weight in terms), [])
            alike.append((low, high) if factor > 0 else (high, low))
    return any(max(low for low, _ in e) > min(high for _, high in e) for e in ends.values())


def refutes(system: Inequalities, duals: Floats) -> bool:
    """Whether multipliers near a solver's duals prove, in exact fractions, that no point exists.

    By Farkas' lemma, some sum of the planes with multipliers of 0 or more is then an inequality
    that fails all over the bounds. The duals are rounded, so they are first corrected to cancel
    exactly each feature that they nearly cancel and that lacks a bound.
    """
    used = np.flatnonzero(duals > 0)
    planes, guess = system.planes[used], duals[used]
    is_cancelled = np.abs(guess @ planes) <= 1e-9 * (guess @ np.abs(planes))
    is_unbounded = np.maximum(-system.lows, system.highs) > 1e300
    columns = [list(map(Fraction, column)) for column in planes.T.tolist()]
    equations = [columns[j] for j in np.flatnonzero(is_cancelled & is_unbounded)]
    multipliers = _null_vector(equations, list(map(Fraction, guess.tolist())))
    parts = [-m * Fraction(limit) for m, limit in zip(multipliers, system.limits[used].tolist())]
    for column, low, high in zip(columns, system.lows.tolist(), system.highs.tolist()):
        if slope := _dot(column, multipliers):
            if math.isinf(end := low if slope > 0 else high):
                return False
            parts.append(slope * Fraction(end))
    room = MARGIN * sum(map(abs, parts)) + Fraction(1e-300) * sum(multipliers)
    return all(m >= 0 for m in multipliers) and sum(parts) > room


def _dot(a: Sequence[Fraction], b: Sequence[Fraction]) -> Fraction:
    return sum((x * y for x, y in zip(a, b)), Fraction())


def _null_vector(equations: list[list[Fraction]], guess: list[Fraction]) -> list[Fraction]:
    """A solution of `equations @ x = 0` by elimination. Its free unknowns are as guessed."""
    pivots: list[tuple[int, list[Fraction]]] = []
    for row in equations:
        for at, pivot in pivots:
            row = [x - row[at] * y for x, y in zip(row, pivot)]
        if any(row):
            at = max(range(len(row)), key=lambda i: abs(row[i] * guess[i]))
            pivots.append((at, [x / row[at] for x in row]))
    solution = list(guess)
    for at, pivot in reversed(pivots):
        solution[at] -= _dot(pivot, solution)
    return solution
