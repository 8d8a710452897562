"""A row inside a region, as `predict` takes one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np

from treealg.core.conditions import Condition, Interval, Levels, Region, anything, features_of
from treealg.core.dates import from_microseconds, to_microseconds
from treealg.core.schema import Continuous, Discrete, Feature, Schema
from treealg.core.tests import LARGEST, Linear
from treealg.data.conforming import matrix_for
from treealg.inference.firing import covered

SWEEPS = 200
"""How often a row is pushed towards each linear condition before the search gives up."""

_DAY, _SECOND = 86_400e6, 1e6


def witness(schema: Schema, region: Region) -> dict[str, Any] | None:
    """A row in the region, with a gap only where it must have one, or None if none is found.

    One is always found, unless the region has linear conditions or lies between two dates that
    Python cannot tell apart.
    """
    row = {}
    for feature in schema.features:
        within = region.get(feature.name) or anything(schema, feature.name)
        row[feature.name] = next(_values(feature, within), None)
        if row[feature.name] is None and not within.missing and feature.name in region:
            return None
    sums = [cast(Interval, c) for subject, c in region.items() if not isinstance(subject, str)]
    if not sums:
        return row
    row = _pushed(schema, region, sums, row)
    is_inside = len(covered(region.values(), schema, matrix_for(schema, [row]), np.arange(1)))
    return row if is_inside else None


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


def _pushed(
    schema: Schema, region: Region, sums: Sequence[Interval], row: dict[str, Any]
) -> dict[str, Any]:
    """The row, reflected in each linear condition that it fails until it fails none."""
    row = dict(row)
    needed = {name for c in sums if not c.missing for name in features_of(c.subject)}
    for names in (features_of(c.subject) for c in sums if not c.has_values):
        free = [n for n in names if n not in needed and (n not in region or region[n].missing)]
        row.update(dict.fromkeys(free[:1]))
    x, planes = matrix_for(schema, [row])[0].tolist(), []
    for c in region.values():
        terms = [(c.subject, 1.0)] if isinstance(c.subject, str) else c.subject
        if isinstance(c, Interval) and c.has_values:
            planes.append(([(schema.columns[name], weight) for name, weight in terms], c))
    for _ in range(SWEEPS):
        for columns, c in planes:
            total = sum(weight * x[column] for column, weight in columns)
            if total < c.least or total > c.high:
                end = c.least if total < c.least else c.high
                room = min(abs(end - total) + 1e-6 * (abs(end) + 1), (c.high - c.least) / 2)
                move = end - total + math.copysign(room, end - total)
                for column, weight in columns:
                    x[column] += move * weight / sum(w * w for _, w in columns)
    for name in {name for c in sums for name in features_of(c.subject) if row[name] is not None}:
        number, unit = x[schema.columns[name]], cast(Continuous, schema[name]).unit
        with suppress(OverflowError, ValueError):
            row[name] = from_microseconds(unit, number) if unit else number
    return row


def is_doubtful(schema: Schema, conditions: Iterable[Condition]) -> bool:
    """Whether `witness` could fail for these conditions, each of which some value meets."""
    subjects = (condition.subject for condition in conditions)
    return any(not isinstance(s, str) or getattr(schema[s], "unit", None) for s in subjects)


def is_out_of_bounds(region: Region) -> bool:
    """Whether the bounds on a region's features leave no row for one of its linear conditions."""
    for subject, c in region.items():
        if isinstance(c, Interval) and not isinstance(subject, str):
            below, _, gap = Linear(subject, c.high).narrow(region)
            above = below if c.low is None else Linear(subject, c.low).narrow(region)[1]
            if not (gap.missing or (below.has_values and above.has_values)):
                return True
    return False


def needs_infinite_date(schema: Schema, region: Region) -> bool:
    """Whether a region has only the known values of a date that a test of presence leaves out."""
    return any(
        isinstance(c, Interval) and c.low == LARGEST and not c.missing
        for subject, c in region.items()
        if isinstance(subject, str) and getattr(schema[subject], "unit", None)
    )
