"""Where a row could move on each axis, in steps that a person could take, and how far that is."""

import math
from typing import NamedTuple, cast

import numpy as np

from treealg.analysis.grid import Axis
from treealg.analysis.scope import Scope
from treealg.core.conditions import Interval
from treealg.core.plain import is_number
from treealg.core.schema import Continuous, Nominal
from treealg.runtime.arrays import Flags, Floats

FINEST = 4
"""Unless a cell is narrower, a step is at most this many decimal places below a feature's range."""

_TIMES = 86_400e6, 1e6, 1.0
"""A day, a second and a microsecond."""


class Ruler(NamedTuple):
    """A feature's unit of distance, the step between its values, and whether it is whole."""

    scale: float = 1.0
    step: float = 1.0
    is_whole: bool = False


def ruler_of(scope: Scope, axis: Axis, column: Floats | None, is_integer: bool) -> Ruler:
    """How a feature is measured, given its column of the data or else the type of a row's value."""
    if axis.feature:
        return Ruler(max(len(axis.feature.levels) - 1, 1))
    unit = cast(Continuous, scope.grid.schema[cast(str, axis.subject)]).unit
    if column is None or not len(values := column[np.isfinite(column)]):
        if unit or is_integer:
            return Ruler(step=_TIMES[1] if unit else 1.0)
        middle = axis.cuts[len(axis.cuts) // 2] if axis.cuts else 1.0
        return Ruler(step=10.0 ** (min(_places(abs(middle)), 0) - FINEST))
    scale = float(values.max() - values.min())
    scale = scale if 0 < scale < math.inf else 1.0
    steps = _TIMES if unit else [10.0**p for p in range(0, min(_places(scale) - FINEST, 0) - 1, -1)]
    for step in steps:
        if all(_are_multiples(some, step) for some in (values[:64], values)):
            return Ruler(scale, step, step >= 1)
    return Ruler(scale, steps[-1])


def _places(size: float) -> int:
    return max(math.floor(math.log10(size)), -290) if 0 < size < math.inf else 0


def _are_multiples(values: Floats, step: float) -> bool:
    counts = values / step
    return bool((np.abs(counts - counts.round()) <= (0 if step >= 1 else 1e-3)).all())


def stepped(least: Floats, steps: Floats) -> Floats:
    """The first multiple of each step that is at least so much, as the float of its decimal."""
    counts = np.ceil(least / steps)
    times, over = np.maximum(steps, 1), np.maximum((1 / steps).round(), 1)
    near = [k * times / over for k in (counts - 1, counts, counts + 1)]
    return np.asarray(np.select([near[0] >= least, near[1] >= least], near[:2], near[2]))


class Moves(NamedTuple):
    """For each cell, its number that is nearest to a row's, and the distance: infinite if none."""

    numbers: Floats
    distances: Floats


def moves_from(scope: Scope, row: Floats, rulers: list[Ruler]) -> Moves:
    """The moves of a matrix's row. To change a nominal level, or a gap, is a distance of 1."""
    grid, features = scope.grid, scope.grid.schema.features
    count = grid.starts[len(features)]  # A weighted sum's cells are free: its features pay.
    within = [scope.where[f.name] for f in features]
    table = [
        (x, *ruler, *((c.least, c.high) if isinstance(c, Interval) else (-math.inf, math.inf)))
        for x, ruler, c in zip(row.tolist(), rulers, within)
    ]
    axis_of = grid.axis_of[:count]
    start, scales, steps, are_whole, least, most = np.reshape(table, (-1, 6))[axis_of].T
    least, most = np.maximum(least, grid.ends[0, :count]), np.minimum(most, grid.ends[1, :count])
    markers = [(i, float(m)) for i, f in enumerate(features) for m in f.na_values if is_number(m)]
    with np.errstate(all="ignore"):
        origins = np.where(np.isfinite(start), start, 0.0)
        numbers = _nearest(origins, least, most, steps, are_whole > 0)
        for position, marker in markers:  # Such a number would be read as a gap, so go on past it.
            is_marker = (axis_of == position) & (numbers == marker)
            beyond = _nearest(origins, *_past(marker, origins, least, most), steps, are_whole > 0)
            numbers = np.where(is_marker, beyond, numbers)
        distances = np.abs(numbers - start) / scales
    is_nominal = np.array([isinstance(f, Nominal) for f in features], bool)[axis_of]
    distances[np.isnan(numbers)] = math.inf
    distances[np.isnan(least) | (~np.isnan(numbers) & (is_nominal | np.isnan(start)))] = 1.0
    stays = ((least <= start) & (start <= most)) | (np.isnan(least) & np.isnan(start))
    numbers[stays], distances[stays] = start[stays], 0.0
    free = np.zeros(len(grid) - count)
    return Moves(
        np.append(numbers, free), np.where(scope.region, np.append(distances, free), np.inf)
    )


def _past(marker: float, origins: Floats, least: Floats, most: Floats) -> tuple[Floats, Floats]:
    above, below = (math.nextafter(marker, end) for end in (math.inf, -math.inf))
    return np.where(origins <= marker, above, least), np.where(origins > marker, below, most)


def _nearest(start: Floats, least: Floats, most: Floats, steps: Floats, are_whole: Flags) -> Floats:
    """Each start's first step into an interval, or NaN. Steps shrink to fit, unless whole."""
    signs = np.where(falls := start > most, -1.0, 1.0)
    near, far = np.where(falls, [-most, -least], [least, most])
    numbers = np.where((least <= start) & (start <= most), start, np.nan)
    for _ in range(20):
        left = (np.isnan(numbers) & (near <= far) & np.isfinite(near)).nonzero()[0]
        if not len(left):
            break
        first = np.maximum(
            near[left], (signs * start)[left] + np.where(are_whole, 0, steps / 2)[left]
        )
        found = stepped(first, steps[left])
        numbers[left] = np.where(
            (near[left] <= found) & (found <= far[left]), found * signs[left], np.nan
        )
        steps, far = steps / 10, np.where(are_whole, -np.inf, far)
    return (
        np.where(np.isnan(numbers) & (near <= far) & np.isfinite(near), near * signs, numbers) + 0.0
    )
