"""The search for the nearest row that meets a goal, among the moves that one row could make."""

import math
from functools import cached_property
from typing import cast

import numpy as np
from attrs import evolve, frozen

from treealg.analysis.goals import Goal
from treealg.analysis.moves import Moves, Ruler, stepped
from treealg.analysis.polytopes import Polytope, UndecidedError, nearest_point
from treealg.analysis.scope import Scope
from treealg.analysis.search import Budget, Outcome, Problem, Verdict, maximise
from treealg.analysis.witnesses import witness
from treealg.core.conditions import Interval, features_of
from treealg.core.ensemble import Model
from treealg.data.dataset import Dataset
from treealg.inference.firing import covered
from treealg.inference.prediction import predict
from treealg.runtime.arrays import Flags, Floats, Ints
from treealg.runtime.errors import BadValueError

GROWTH = 1.5
"""A tight limit on the distance prunes most, so it starts low and grows by this factor."""


@frozen(eq=False)
class Nearest:
    """One row's search. A witness is a matrix's row and each feature's part of the distance.

    Its score is minus the largest part, if the `power` is infinite, or else minus the sum of the
    parts' powers.
    """

    model: Model
    scope: Scope
    goal: Goal
    row: Floats
    rulers: list[Ruler]
    moves: Moves
    power: float

    def search(self, budget: Budget) -> Outcome:
        """The nearest row. That with the least largest part comes first, as it is quick to find."""
        if self._summed:
            return self._among_polytopes(budget)
        half = Budget(budget.steps // 2 + 1)
        widest = self._least_largest(half)
        budget.spent += half.spent
        if widest.witness is None and not widest.proved:
            found = maximise(self._problem, self._judge, budget, first=True)
            is_impossible = found.witness is None and found.proved
            widest = found if is_impossible else widest._replace(witness=found.witness)
        if widest.witness is None:
            return widest
        best = self._undone(widest.witness)
        if self.power == math.inf:
            return Outcome(best, self._score(best[1]), widest.bound)
        return self._least_total(best, -self._costs(np.array(-widest.bound)).item(), budget)

    @cached_property
    def _problem(self) -> Problem:
        return Problem(self.scope.boxes, self.moves.distances < math.inf, self.goal.limits)

    def _costs(self, parts: Floats) -> Floats:
        return np.where(parts > 0, parts**self.power, 0.0)

    def _score(self, parts: Floats) -> float:
        return -float(parts.max(initial=0) if self.power == math.inf else self._costs(parts).sum())

    def _accepts(self, matrix: Floats) -> Flags:
        """Whether `predict` meets the goal on each row."""
        rows = Dataset(self.model.schema, matrix, np.zeros(len(matrix), int), np.ones(len(matrix)))
        try:
            return self.goal.accepts(predict(self.model, rows))
        except BadValueError:  # Some row is refused.
            return np.array([len(matrix) > 1 and self._accepts(row[None])[0] for row in matrix])

    def _closest(self, box: Flags) -> Ints:
        """A box's nearest point."""
        grid, distances = self.scope.grid, np.where(box, self.moves.distances, np.inf)
        least = np.minimum.reduceat(distances, grid.starts[:-1])
        cells = (distances == least[grid.axis_of]).nonzero()[0]
        return cells[cells.searchsorted(grid.starts[:-1])]

    def _judge(self, box: Flags) -> Verdict:
        point = self._closest(box)
        numbers, parts = self.moves.numbers[point], self.moves.distances[point]
        if self._accepts(numbers[None])[0]:
            return Verdict((numbers, parts))
        return Verdict(settled=self.scope.boxes.around(point))

    def _least_largest(self, budget: Budget) -> Outcome:
        """Bisect on the few distances that a cell can have, asking each time for any row within."""
        distances = self.moves.distances
        radii = np.unique(np.append(distances[distances < math.inf], 0.0))
        low, high, best = 0, len(radii), None
        while low < high:
            middle = min(2 * low + 8, (low + high) // 2)
            within = evolve(self._problem, region=distances <= radii[middle])
            found = maximise(within, self._judge, budget, first=True)
            if found.witness is not None:
                best, high = found.witness, int(radii.searchsorted(found.witness[1].max(initial=0)))
            elif found.proved:
                low = middle + 1
            else:
                break
        ends = np.append(radii, math.inf)
        return Outcome(best, -float(ends[high]), -float(ends[low]))

    def _undone(self, found: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        """The witness without the changes that it can spare, of which the largest go first."""
        home, (numbers, parts) = self._closest(self._problem.region), found
        plain, least = self.moves.numbers[home], self.moves.distances[home]
        while len(changed := (parts > least).nonzero()[0]):
            undoes = changed[:, None] == np.arange(len(parts))
            if not (spared := self._accepts(np.where(undoes, plain, numbers))).any():
                break
            undo = undoes[np.where(spared, parts[changed], -1).argmax()]
            numbers, parts = np.where(undo, plain, numbers), np.where(undo, least, parts)
        return numbers, parts

    def _least_total(self, best: tuple[Floats, Floats], bound: float, budget: Budget) -> Outcome:
        """Improve on a witness, given a bound on all scores."""
        problem = evolve(self._problem, costs=self._costs(self.moves.distances))
        score = self._score(best[1])
        while bound > score:
            floor = max(bound * GROWTH, score) if bound else score
            found = maximise(problem, self._judge, budget, floor)
            if found.witness is not None:
                best, score = found.witness, found.score
            bound = min(bound, found.bound)
            if not found.proved:
                break
        return Outcome(best, score, bound)

    @cached_property
    def _summed(self) -> set[str]:
        """The features that some linear test or condition reads."""
        subjects = (*self.scope.grid.axes, *self.scope.where)
        return {name for s in subjects if not isinstance(s, str) for name in features_of(s)}

    def _among_polytopes(self, budget: Budget) -> Outcome:
        """With linear tests the cells only bound the distance, and a linear program finishes it."""
        if self.power not in (1, math.inf):
            raise BadValueError('With linear tests, the norm must be "l1" or "linf".')
        costs = self.moves.distances / (1 if self.power == 1 else len(self.row))
        return maximise(evolve(self._problem, costs=costs), self._judge_polytope, budget)

    def _judge_polytope(self, box: Flags) -> Verdict:
        scope, point, count = self.scope, self._closest(box), len(self.row)
        cells = {s: range(cell, cell + 1) for s, cell in zip(scope.grid.axes, point.tolist())}
        if witness(scope.grid.schema, scope.conditions(cells)) is None:
            return scope.without_row(cells)
        # The summed features may move as far as the model stays the same, and the rest stay here.
        around = scope.boxes.around(point) & scope.region
        is_known = {s: run.start < scope.grid.axes[s].gap for s, run in cells.items()}
        free = [s for s in cells if is_known[s] and (s in self._summed or not isinstance(s, str))]
        piece = cells | {s: scope.grid.axes[s].first_run(around) for s in free}
        is_no_nearer = self.moves.distances >= self.moves.distances[point][scope.grid.axis_of]
        is_summed = np.array([s in self._summed or not isinstance(s, str) for s in cells])
        settled = np.where(is_summed[scope.grid.axis_of], scope.cells(piece), around & is_no_nearer)
        numbers, parts = (own[point[:count]] for own in self.moves)
        sums = [c for c in scope.conditions(piece).values() if isinstance(c, Interval)]
        own = [c for c in sums if c.has_values and self._summed >= set(features_of(c.subject))]
        try:
            return self._projected(Polytope(own), numbers, parts)._replace(settled=settled)
        except UndecidedError:
            return Verdict(settled=settled, doubt=math.inf)

    def _projected(self, polytope: Polytope, numbers: Floats, parts: Floats) -> Verdict:
        """A polytope's nearest point, moved on to the features' next steps. That may not be least."""
        schema = self.model.schema
        columns = [schema.columns[name] for name in polytope.names]
        scales, steps, _ = np.reshape([self.rulers[column] for column in columns], (-1, 3)).T
        start = np.where(np.isfinite(self.row), self.row, numbers)[columns]
        origin, weights = (dict(zip(polytope.names, own.tolist())) for own in (start, 1 / scales))
        point = nearest_point(polytope, origin, weights, "l1" if self.power == 1 else "linf")
        if point is None:
            return Verdict()
        exact = np.array([point[name] for name in polytope.names])

        def parts_at(values: Floats) -> Floats:
            own = parts.copy()
            own[columns] = np.where(np.isnan(self.row[columns]), 1, np.abs(values - start) / scales)
            return own

        signs, doubt, moved = np.sign(exact - start), self._score(parts_at(exact)), numbers.copy()
        for further in range(3):
            onwards = signs * stepped(signs * exact + further * steps, steps)
            moved[columns] = values = cast(Floats, np.where(signs, onwards, start))
            is_asked = len(covered(self.scope.where.values(), schema, moved[None], np.arange(1)))
            if is_asked and self._accepts(moved[None])[0]:
                return Verdict(
                    (moved, parts_at(values)), None, self._score(parts_at(values)), doubt
                )
        return Verdict(doubt=doubt)
