"""The nearest row under linear tests, where cells only bound the distance.

The search offers the points of the grid from the cheapest on. About each, the model is constant on
a polytope, and a linear program projects the row onto that.
"""

import math
from functools import partial

import numpy as np
from attrs import evolve

from treealg.analysis.moves import stepped
from treealg.analysis.nearest import Nearest
from treealg.analysis.polytopes import Polytope, UndecidedError, nearest_point
from treealg.analysis.search import Budget, Outcome, Verdict, maximise
from treealg.analysis.witnesses import witness
from treealg.core.conditions import Interval, features_of
from treealg.inference.firing import covered
from treealg.runtime.arrays import Flags, Floats, Ints
from treealg.runtime.errors import BadValueError

FURTHER_STEPS = 3
"""How many steps beyond a projection are tried, for a row that a person could write."""


def nearest_among_polytopes(nearest: Nearest, budget: Budget) -> Outcome:
    """What `Nearest.search` gives, for a model or a region that has weighted sums."""
    if nearest.power not in (1, math.inf):
        raise BadValueError('With linear tests, the norm must be "l1" or "linf".')
    for name, number in zip(nearest.model.schema.names, nearest.row):
        if math.isinf(number) and name in nearest.scope.summed:
            raise BadValueError(
                f"The row's {name!r} is infinite and in a weighted sum, so no change has a "
                "distance. Give it a finite value."
            )
    # The largest part of a distance is at least the mean.
    costs = nearest.moves.distances / (1 if nearest.power == 1 else len(nearest.row))
    return maximise(evolve(nearest.problem, costs=costs), partial(_judge, nearest), budget)


def _judge(nearest: Nearest, box: Flags) -> Verdict:
    scope, grid, point = nearest.scope, nearest.scope.grid, nearest.closest(box)
    cells = {s: range(cell, cell + 1) for s, cell in zip(grid.axes, point.tolist())}
    if witness(grid.schema, scope.conditions(cells)) is None:
        return scope.without_row(cells)
    # The summed features may move as far as the model stays the same, and the rest stay here.
    around, distances = scope.boxes.around(point) & scope.region, nearest.moves.distances
    summed = {s: axis for s, axis in grid.axes.items() if scope.summed.issuperset(features_of(s))}
    piece = {
        s: a.first_run(around) if cells[s].start < a.gap else cells[s] for s, a in summed.items()
    }
    is_summed = np.array([s in summed for s in grid.axes])[grid.axis_of]
    is_no_nearer = around & (distances >= distances[point][grid.axis_of])
    settled = np.where(is_summed, scope.cells(piece), is_no_nearer)
    polytope = Polytope(
        c
        for c in scope.conditions(piece).values()
        if isinstance(c, Interval) and c.has_values and scope.summed >= set(features_of(c.subject))
    )
    try:
        return _projected(nearest, polytope, point)._replace(settled=settled)
    except UndecidedError:
        return Verdict(settled=settled, doubt=math.inf)


def _projected(nearest: Nearest, polytope: Polytope, point: Ints) -> Verdict:
    """A polytope's nearest point, moved on to the features' next steps, which may not be least."""
    schema, row, names = nearest.model.schema, nearest.row, polytope.names
    numbers, parts = (own[point[: len(row)]] for own in nearest.moves)
    columns = [schema.columns[name] for name in names]
    scales, steps, _ = np.reshape([nearest.rulers[column] for column in columns], (-1, 3)).T
    is_filled = np.isnan(row[columns])  # To fill a gap counts 1, whatever the value.
    start, weights = np.where(is_filled, numbers[columns], row[columns]), ~is_filled / scales
    found = nearest_point(polytope, start, weights, "l1" if nearest.power == 1 else "linf")
    if found is None:
        return Verdict()

    def score_at(values: Floats) -> float:
        parts[columns] = np.where(is_filled, 1, np.abs(values - start) / scales)
        return nearest.score(parts)

    exact = np.array([found[name] for name in names])
    signs, doubt = np.sign(exact - start), score_at(exact)
    for further in range(FURTHER_STEPS):
        onwards = signs * stepped(signs * exact + further * steps, steps)
        numbers[columns] = np.where(signs, onwards, start)
        is_asked = len(covered(nearest.scope.where.values(), schema, numbers[None], np.arange(1)))
        if is_asked and nearest.accepts(numbers[None])[0]:
            return Verdict((numbers, parts), None, score_at(numbers[columns]), doubt)
    return Verdict(doubt=doubt)
