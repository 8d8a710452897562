"""The search for the nearest row that meets a goal, among the moves that one row could make."""

import math
from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from treealg.analysis.goals import Goal
from treealg.analysis.moves import Moves, Ruler
from treealg.analysis.rows import unlabelled
from treealg.analysis.scope import Scope
from treealg.analysis.search import Budget, Outcome, Problem, Verdict, maximise
from treealg.core.ensemble import Model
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
        half = Budget(budget.steps // 2 + 1)
        widest = self._least_largest(half)
        budget.spent += half.spent
        if widest.witness is None and not widest.proved:
            found = maximise(self.problem, self._judge, budget)
            is_impossible = found.witness is None and found.proved
            widest = found if is_impossible else widest._replace(witness=found.witness)
        if widest.witness is None:
            return widest
        best = self._undone(widest.witness)
        if self.power == math.inf:
            return Outcome(best, self.score(best[1]), widest.bound)
        return self._least_total(best, -self._costs(np.array(-widest.bound)).item(), budget)

    @cached_property
    def problem(self) -> Problem:
        """That of any allowed move that meets the goal."""
        return Problem(self.scope.boxes, self.moves.distances < math.inf, self.goal.limits)

    def _costs(self, parts: Floats) -> Floats:
        return np.where(parts > 0, parts**self.power, 0.0)

    def score(self, parts: Floats) -> float:
        """The score of the features' parts of a distance."""
        return -float(parts.max(initial=0) if self.power == math.inf else self._costs(parts).sum())

    def accepts(self, matrix: Floats) -> Flags:
        """Whether `predict` meets the goal on each row."""
        try:
            return self.goal.accepts(predict(self.model, unlabelled(self.model.schema, matrix)))
        except BadValueError:  # Some row is refused.
            return np.array([len(matrix) > 1 and self.accepts(row[None])[0] for row in matrix])

    def closest(self, box: Flags) -> Ints:
        """A box's nearest point."""
        grid, distances = self.scope.grid, np.where(box, self.moves.distances, np.inf)
        least = np.minimum.reduceat(distances, grid.starts[:-1])
        cells = (distances == least[grid.axis_of]).nonzero()[0]
        return np.asarray(cells[cells.searchsorted(grid.starts[:-1])])

    def _judge(self, box: Flags) -> Verdict:
        point = self.closest(box)
        numbers, parts = self.moves.numbers[point], self.moves.distances[point]
        if self.accepts(numbers[None])[0]:
            return Verdict((numbers, parts))
        return Verdict(settled=self.scope.boxes.around(point))

    def _least_largest(self, budget: Budget) -> Outcome:
        """Bisect on the few distances that a cell can have, asking each time for any row within."""
        distances = self.moves.distances
        radii = np.unique(np.append(distances[distances < math.inf], 0.0))
        low, high, best = 0, len(radii), None
        while low < high:
            middle = min(2 * low + 8, (low + high) // 2)
            within = evolve(self.problem, region=distances <= radii[middle])
            found = maximise(within, self._judge, budget)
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
        home, (numbers, parts) = self.closest(self.problem.region), found
        plain, least = self.moves.numbers[home], self.moves.distances[home]
        while len(changed := (parts > least).nonzero()[0]):
            undoes = changed[:, None] == np.arange(len(parts))
            if not (spared := self.accepts(np.where(undoes, plain, numbers))).any():
                break
            undo = undoes[np.where(spared, parts[changed], -1).argmax()]
            numbers, parts = np.where(undo, plain, numbers), np.where(undo, least, parts)
        return numbers, parts

    def _least_total(self, best: tuple[Floats, Floats], bound: float, budget: Budget) -> Outcome:
        """Improve on a witness, given a bound on all scores."""
        problem = evolve(self.problem, costs=self._costs(self.moves.distances))
        score = self.score(best[1])
        while bound > score:
            floor = max(bound * GROWTH, score) if bound else score
            found = maximise(problem, self._judge, budget, floor)
            if found.witness is not None:
                best, score = found.witness, found.score
            bound = min(bound, found.bound)
            if not found.proved:
                break
        return Outcome(best, score, bound)
