"""Whether bounds on features and on weighted sums leave a point, by linear programming.

The solver, SciPy's HiGHS, is never taken at its word. A point counts once its float64 sums meet
every condition, as a `Linear` test would take them. A polytope is empty once a certificate says so
in exact fractions. Where there is neither, the question is left open.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from attrs import field, frozen
lazy from scipy.optimize import linprog

from treealg.analysis.certificates import Inequalities, are_opposed, is_out_of_bounds, refutes
from treealg.core.conditions import Interval, Subject, WeightedSum, features_of
from treealg.runtime.arrays import Floats
from treealg.runtime.extras import has_package, require_extra

type Point = dict[str, float]
"""A number for each feature that a polytope reads."""

type Norm = Literal["l1", "linf"]

REFLECTIONS = 200
"""Without SciPy, how often a point is reflected in each plane before the search gives up."""

NUDGES = 200
"""How many neighbours of the solver's point are tried, in a polytope as thin as rounding."""


class UndecidedError(Exception):
    """No point was found in a polytope, and none was ruled out. Each question words that itself."""


def _merged(conditions: Iterable[Interval]) -> tuple[Interval, ...]:
    region: dict[Subject, Interval] = {}
    for c in conditions:
        region[c.subject] = region.get(c.subject, c) & c.with_missing(0.0)
    return tuple(region.values())


def _terms(subject: Subject) -> WeightedSum:
    return ((subject, 1.0),) if isinstance(subject, str) else subject


def total(subject: Subject, point: Mapping[str, float]) -> float:
    """A weighted sum as a test takes it. Features that the point lacks count as zero."""
    result = 0.0
    for name, weight in _terms(subject):  # The built-in sum would make up for the rounding.
        result += weight * point.get(name, 0.0)
    return result


@frozen
class Polytope:
    """The points, without gaps, that meet some conditions on features and on weighted sums."""

    conditions: tuple[Interval, ...] = field(converter=_merged)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The features that the conditions read."""
        return tuple(dict.fromkeys(n for c in self.conditions for n in features_of(c.subject)))

    @cached_property
    def inequalities(self) -> Inequalities:
        """The conditions as arrays, with a column for each name."""
        region = {c.subject: c for c in self.conditions}
        box = [region.get(name) or Interval(name) for name in self.names]
        planes, limits = [], []
        for c in self.conditions:
            for sign, end in () if isinstance(c.subject, str) else [(1, c.high), (-1, c.least)]:
                if math.isfinite(end):
                    weights = dict(_terms(c.subject))
                    planes.append([sign * weights.get(name, 0.0) for name in self.names])
                    limits.append(sign * end)
        lows, highs = np.array([c.least for c in box]), np.array([c.high for c in box])
        return Inequalities(
            np.reshape(planes, (len(planes), len(box))), np.array(limits), lows, highs
        )

    def __contains__(self, point: Mapping[str, float]) -> bool:
        return all(
            c.has_values and c.least <= total(c.subject, point) <= c.high for c in self.conditions
        )


def is_empty(polytope: Polytope) -> bool:
    """Whether it is proved that a polytope has no point. Without SciPy, fewer cases are."""
    conditions = polytope.conditions
    if not all(c.has_values for c in conditions):
        return True
    if is_out_of_bounds(conditions) or are_opposed(conditions):
        return True
    # The bounds have settled a lone plane.
    if len(polytope.inequalities.limits) < 2 or not has_package("scipy"):
        return False
    try:
        centre = _centre(polytope)
    except UndecidedError:
        return False
    return centre.depth < 0 and refutes(polytope.inequalities, centre.duals)


def point_in(
    polytope: Polytope,
    start: Mapping[str, float] | None = None,
    snap: Callable[[Point], Point] = lambda point: point,
) -> Point | None:
    """A point in a polytope, or None if it is proved empty. Otherwise an `UndecidedError`.

    The point is `start` if that will do. `snap` moves a point to one that the caller can use,
    such as one of whole numbers, before it is checked.

    >>> total, gap = (("x", 1.0), ("y", 1.0)), (("x", 1.0), ("y", -1.0))
    >>> wedge = [ta.Interval(total, low=4), ta.Interval(gap, low=0)]
    >>> point_in(Polytope(wedge)) in Polytope(wedge)
    True
    >>> print(point_in(Polytope([*wedge, ta.Interval("x", high=1)])))
    None
    """
    first = {name: (start or {}).get(name, 0.0) for name in polytope.names}
    if (point := snap(first)) in polytope:
        return point
    if is_empty(polytope):
        return None
    search = _near_the_centre if has_package("scipy") else _reflections
    with np.errstate(all="ignore"):
        for x in search(polytope, np.array(list(first.values()))):
            if (point := snap(_point(polytope, x))) in polytope:
                return point
    raise UndecidedError


def nearest_point(polytope: Polytope, origin: Floats, weights: Floats, norm: Norm) -> Point | None:
    """The polytope's point that is nearest to an origin, or None if it is proved empty.

    The origin and the weights have a number for each of the polytope's names. The distance is the
    sum ("l1") or the largest ("linf") of the weighted changes. It is least to within the solver's
    tolerance. Of the points that are nearest in "linf", this is one that is nearest in "l1".

    >>> above = Polytope([ta.Interval((("x", 1.0), ("y", 2.0)), low=4)])
    >>> found = nearest_point(above, np.zeros(2), np.ones(2), "l1")
    >>> {name: round(x, 9) for name, x in found.items()}
    {'x': 0.0, 'y': 2.0}
    """
    if (point := _point(polytope, origin)) in polytope:
        return point
    require_extra("scipy", "scipy")
    if (inside := point_in(polytope)) is None:
        return None
    edge = _projection(polytope.inequalities, origin, weights, norm)
    # That lies on a face, which may be open or round the wrong way.
    inner = np.array(list(inside.values()))
    moved = np.where(edge == origin, edge, inner)
    for share in 0, *np.geomspace(1e-16, 1e-6):
        for towards in moved, inner:
            if (point := _point(polytope, edge + share * (towards - edge))) in polytope:
                return point
    raise UndecidedError


def _point(polytope: Polytope, x: Floats) -> Point:
    system = polytope.inequalities
    return dict(zip(polytope.names, (np.clip(x, system.lows, system.highs) + 0.0).tolist()))


class _Centre(NamedTuple):
    """The point in the bounds that is deepest inside the planes, or least far outside them."""

    x: Floats
    depth: float
    duals: Floats
    units: Floats


@lru_cache(maxsize=16)
def _centre(polytope: Polytope) -> _Centre:
    """Maximise the least slack of any plane, up to 1."""
    (planes, limits, lows, highs), sizes, units = _scaled(polytope.inequalities)
    objective, slack = np.append(np.zeros(len(units)), -1), np.ones((len(limits), 1))
    solved = _solve(objective, np.hstack([planes, slack]), limits, [*zip(lows, highs), (None, 1)])
    return _Centre(solved.x[:-1] * units, solved.x[-1], -solved.ineqlin.marginals / sizes, units)


def _near_the_centre(polytope: Polytope, start: Floats) -> Iterator[Floats]:
    """Points to try: round ones between the start and the centre, then the centre's neighbours."""
    centre = _centre(polytope)
    for digits in range(2, 18):  # Start halfway, and go ten times nearer for each further digit.
        between = centre.x + (start - centre.x) * 50 / 10**digits
        yield np.array([float(f"{x:.{digits}g}") for x in between])
    yield centre.x
    steps = np.spacing(np.maximum(np.abs(centre.x), centre.units))
    yield from np.random.default_rng(0).normal(centre.x, steps, (NUDGES, len(steps)))


def _reflections(polytope: Polytope, start: Floats) -> Iterator[Floats]:
    """Motzkin and Schoenberg's relaxation, which needs no solver but can prove nothing empty."""
    x = dict(zip(polytope.names, start.tolist()))
    for _ in range(REFLECTIONS):
        for c in polytope.conditions:
            if not c.least <= (value := total(c.subject, x)) <= c.high:
                miss = (end := c.least if value < c.least else c.high) - value
                room = min(abs(miss) + 1e-6 * (abs(end) + 1), (c.high - c.least) / 2)
                length = math.hypot(*(weight for _, weight in _terms(c.subject))) or 1.0
                for name, weight in _terms(c.subject):
                    x[name] += (miss + math.copysign(room, miss)) * (weight / length) / length
        yield np.array(list(x.values()))


def _projection(system: Inequalities, origin: Floats, costs: Floats, norm: Norm) -> Floats:
    """The nearest point of the closed polytope. The unknowns are each feature's rise and fall."""
    shifted = Inequalities(
        system.planes,
        system.limits - system.planes @ origin,
        system.lows - origin,
        system.highs - origin,
    )
    (planes, limits, lows, highs), _, units = _scaled(shifted)
    costs = np.tile(costs * units / ((costs * units).max() or 1), 2)
    least, most = np.maximum([*lows, *-highs], 0), np.maximum([*highs, *-lows], 0)
    planes, bounds = np.hstack([planes, -planes]), [*zip(least, most)]
    if norm == "linf":
        # First find the least largest change, as one more unknown. Then hold each change to that.
        is_change = np.append(np.zeros(len(limits)), np.ones(len(costs)))
        planes, limits = np.vstack([planes, np.diag(costs)]), np.append(limits, 0 * costs)
        rows, objective = np.column_stack([planes, -is_change]), np.append(0 * costs, 1)
        limits += is_change * _solve(objective, rows, limits, [*bounds, (0, None)]).fun
    rises, falls = np.split(_solve(costs, planes, limits, bounds).x, 2)
    return np.asarray(origin + (rises - falls) * units)


def _scaled(system: Inequalities) -> tuple[Inequalities, Floats, Floats]:
    """The system with its numbers near 1, what each plane was divided by, and each feature's unit.

    The solver's tolerances are absolute. The factors are powers of two, so nothing is rounded.
    """

    def power(x: Floats) -> Floats:
        return np.asarray(np.ldexp(0.5, np.frexp(np.where(x > 0, x, 1))[1]))

    with np.errstate(all="ignore"):
        planes, limits, lows, highs = system
        units = _natural_units(planes, limits)
        sizes = power(np.abs(planes * units).max(1))
        units = units / power(np.abs(planes * units / sizes[:, None]).max(0, initial=0))
        reach = np.abs([*limits / sizes, *np.clip(0, lows, highs) / units]).max()
        reach = power(reach) if reach > 1e-300 else 1.0
        sizes, units = sizes * reach, units * reach
        scaled = planes * (units / sizes[:, None]), limits / sizes, lows / units, highs / units
    return Inequalities(*scaled), sizes, units


def _natural_units(planes: Floats, limits: Floats) -> Floats:
    """Units that even out each plane's terms, by least squares on logarithms (Curtis and Reid).

    The limits count for little. They only relate features that share no plane.
    """
    numbers = np.abs(np.column_stack([planes, limits]))
    weights = (numbers > 1e-300) * np.append(np.ones(planes.shape[1]), 1e-3)
    logs = weights * np.log2(np.maximum(numbers, 1e-300))
    shares = weights / np.maximum(weights.sum(1, keepdims=True), 1e-3)
    normal, excess = (
        np.diag(weights.sum(0)) - shares.T @ weights,
        logs.sum(1) @ shares - logs.sum(0),
    )
    powers = np.linalg.lstsq(normal[:-1, :-1], excess[:-1])[0]
    return np.asarray(np.exp2(np.clip(powers, -900, 900).round()))


def _solve(objective: Floats, planes: Floats, limits: Floats, bounds: list[Any]) -> Any:
    """Minimise by the simplex method, whose duals rest on few planes."""
    if not all(np.isfinite(array).all() for array in (objective, planes, limits)):
        raise UndecidedError
    options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    solved = linprog(objective, planes, limits, bounds=bounds, method="highs-ds", options=options)
    if not solved.success:
        raise UndecidedError
    return solved
