"""A row inside a region, as `predict` takes one, or a proof that there is none."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement, count
from typing import Any, cast

import numpy as np

from treealg.analysis.polytopes import Point, Polytope, UndecidedError, is_empty, point_in, total
from treealg.core.conditions import Condition, Interval, Levels, Region, anything, features_of
from treealg.core.dates import from_microseconds, measure, to_microseconds
from treealg.core.recursion import top_down
from treealg.core.schema import Continuous, Discrete, Feature, Schema
from treealg.core.tests import LARGEST
from treealg.data.conforming import matrix_for
from treealg.inference.firing import covered

MAX_CHOICES = 2_000
"""How many choices of gaps and infinities are tried, for a region in which sums may be missing."""

_DAY, _SECOND = 86_400e6, 1e6
_ENDS = -math.inf, math.inf


def witness(schema: Schema, region: Region) -> dict[str, Any] | None:
    """A row in the region, with a gap only where it must have one, or None if none is found.

    A region that has a row yields one, unless it is as thin as rounding, lies between two dates
    that Python cannot tell apart, or has linear conditions that need SciPy and it is absent.
    """
    row = {}
    for feature in schema.features:
        within = region.get(feature.name) or anything(schema, feature.name)
        row[feature.name] = next(_values(feature, within), None)
        if row[feature.name] is None and not within.missing and feature.name in region:
            return None
    if not _sums(region):
        return row
    with suppress(UndecidedError):
        for special, polytope in _polytopes(region):
            with suppress(UndecidedError):
                if (found := _completed(schema, row, special, polytope)) is not None:
                    matrix = matrix_for(schema, [found])
                    if len(covered(region.values(), schema, matrix, np.arange(1))):
                        return found
    return None


def is_ruled_out(region: Region) -> bool:
    """Whether it is proved that no row meets all of a region's linear conditions and its bounds."""
    with suppress(UndecidedError):
        return bool(_sums(region)) and all(is_empty(p) for _, p in _polytopes(region))
    return False


def _sums(region: Region) -> list[Interval]:
    return [cast(Interval, c) for subject, c in region.items() if not isinstance(subject, str)]


def _polytopes(region: Region) -> Iterator[tuple[Point, Polytope]]:
    """Ways to be in a region: gaps and infinities for some features, and a polytope for the rest.

    If the region has a row, one of these has. A sum is missing if a feature of it is, or if it is
    infinity less itself. The ways in which a sum has a value come first.
    """
    sums, choices = _sums(region), count(1)
    names = dict.fromkeys(name for c in sums for name in features_of(c.subject))
    box = {n: cast(Interval, region.get(n) or Interval(n, missing=1.0)) for n in names}
    known, optional = [c for c in sums if not c.missing], [c for c in sums if c.missing]
    needed = {name for c in known for name in features_of(c.subject)}

    def allows(special: Point, conditions: Sequence[Interval] = known) -> bool:
        return all(_admits(c, total(c.subject, special)) for c in conditions)

    def blankings(c: Interval, special: Point) -> Iterator[Point]:
        """Ways to leave a sum without a value. Where a gap is allowed, it does no harm."""
        own = features_of(c.subject)
        if free := [name for name in own if box[name].missing and name not in needed]:
            yield special | {free[0]: math.nan}
            return
        ends = [{n: x} for n in own for x in (math.inf, -math.inf) if _admits(box[n], x)]
        ends = [end for end in ends if not end.keys() & special and allows(special | end)]
        for one, other in combinations_with_replacement(ends, 2):
            more = special | one | other
            if math.isnan(total(c.subject, more)) and allows(more):
                yield more

    def choose(state: tuple[int, Point]) -> tuple[list[Point], list[tuple[int, Point]]]:
        position, special = state
        if next(choices) > MAX_CHOICES:
            raise UndecidedError
        if position == len(optional):
            is_met = all(c.has_values or total(c.subject, special) for c in sums)
            return [special] if is_met and allows(special, sums) else [], []
        c = optional[position]
        is_blank = math.isnan(total(c.subject, special))
        ways = [special] if is_blank or c.has_values else []
        ways += [] if is_blank else blankings(c, special)
        return [], [(position + 1, way) for way in ways]

    def polytope(special: Point, conditions: Sequence[Interval]) -> Polytope:
        finite = [c for c in conditions if total(c.subject, special) == 0]
        return Polytope([*finite, *(box[n] for c in finite for n in features_of(c.subject))])

    forced = {n: math.nan for n, c in box.items() if not c.has_values}
    forced |= {n: c.high for n, c in box.items() if c.has_values and c.least == c.high in _ENDS}
    if optional and is_empty(polytope(forced, known)):
        return
    for found in top_down((0, forced), choose):
        yield from ((special, polytope(special, sums)) for special in found)


def _admits(c: Interval, number: float) -> bool:
    """Whether a condition allows a gap or an infinity. A finite number is left to the polytope."""
    if math.isnan(number):
        return bool(c.missing)
    return math.isfinite(number) or (c.has_values and c.least <= number <= c.high)


def _completed(
    schema: Schema, row: dict[str, Any], special: Point, polytope: Polytope
) -> dict[str, Any] | None:
    """The row with these gaps and infinities, and moved into a polytope."""

    def cells(point: Point) -> dict[str, Any]:
        return {name: _cell(cast(Continuous, schema[name]), x) for name, x in point.items()}

    def numbers(row: dict[str, Any]) -> Point:
        return {name: math.nan if x is None else measure(x) for name, x in row.items()}

    start = numbers({name: row[name] for name in polytope.names if row[name] is not None})
    point = point_in(polytope, start, lambda point: numbers(cells(point)))
    return None if point is None else row | cells(point | special)


def _cell(feature: Continuous, number: float) -> Any:
    """A number as a value of a feature, or None if it would be read as a gap."""
    with suppress(OverflowError, ValueError):
        value = from_microseconds(feature.unit, number) if feature.unit else number
        return None if math.isnan(number) or value in feature.na_values else value
    return None


def _values(feature: Feature, within: Interval | Levels) -> Iterator[Any]:
    """Values of a feature that meet a condition, the plainest first."""
    if isinstance(within, Levels):
        yield from (level for level in cast(Discrete, feature).levels if level in within.levels)
        return
    unit = cast(Continuous, feature).unit
    for number in _numbers(within, _DAY if unit else 1) if within.has_values else ():
        if math.isinf(number) and cast(Continuous, feature).finite:
            continue
        with suppress(OverflowError):
            value = from_microseconds(unit, number) if unit else number
            read = to_microseconds(cast(Any, value))[1] if unit else number
            if within.least <= read <= within.high and value not in feature.na_values:
                yield value


def _numbers(within: Interval, step: float) -> Iterator[float]:
    """Round numbers near the middle of an interval, and last its ends."""
    low, high = within.least, within.high
    is_open = abs(high) >= LARGEST
    if math.isinf(low) and is_open:
        middle = 0.0
    elif math.isinf(low) or is_open:
        middle = low + step if is_open else high - step
    else:
        middle = low / 2 + high / 2
    yield from (middle - middle % size for size in (step, step / _DAY * _SECOND) if step > 1)
    yield from (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    yield from (middle + step, min(high, LARGEST), low, float(np.ceil(low)), high)


def is_doubtful(schema: Schema, conditions: Iterable[Condition]) -> bool:
    """Whether `witness` could fail for these conditions, each of which some value meets."""
    subjects = (condition.subject for condition in conditions)
    return any(not isinstance(s, str) or getattr(schema[s], "unit", None) for s in subjects)


def needs_infinite_date(schema: Schema, region: Region) -> bool:
    """Whether a region has only the known values of a date that a test of presence leaves out."""
    return any(
        isinstance(c, Interval) and c.low == LARGEST and not c.missing
        for subject, c in region.items()
        if isinstance(subject, str) and getattr(schema[subject], "unit", None)
    )
