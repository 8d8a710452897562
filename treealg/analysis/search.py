"""Branch and bound over the boxes of a sum of trees. Every exact question is put to this search.

A region's bound adds up each tree's best box that the region still meets. If those boxes have a
point in common, the bound is attained there. If not, the region is cut in two on an axis where they
conflict. The search dives into the better half, which finds rows, and comes back to the waiting
region with the highest bound, which makes the bound fall. The problem is NP-hard, so the steps are
counted.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import define, field, frozen

from treealg import kernels
from treealg.analysis.boxes import Boxes
from treealg.runtime.arrays import Array, Flags, Floats, starts_of
from treealg.runtime.errors import BadValueError, BudgetError, require_number

BUDGET = 200_000

WAITING_BYTES = 2**26
"""Once the waiting regions take this much memory, the search goes on depth first."""

_KEPT_ORDERS = 32
_NO_COSTS = np.empty(0)
_AGREED, _SHRUNK = -1.0, -2.0


@define
class Budget:
    """The steps that one question may take, and how many it has taken so far."""

    steps: int = field(validator=lambda _, __, n: require_number("budget", n, 1, whole=True))
    spent: int = 0

    def exhausted(self) -> BadValueError:
        """The error for a question that is still open."""
        if self.spent < self.steps:
            return BadValueError(
                "No row was found, and none was ruled out: linear tests leave a space too thin "
                "to decide, or SciPy is not installed. Install it, or move the region a little."
            )
        return BudgetError(
            f"No row was found, and none was ruled out, within budget={self.steps:,} steps. Raise "
            "that, or narrow the question with where=."
        )


class Limit(NamedTuple):
    """That the sum of the boxes' values, times `direction`, is above `floor`."""

    direction: Floats
    floor: float


@frozen(eq=False)
class Problem:
    """Among the points of a region that meet some limits, find the one with the highest score.

    The score is the sum in the direction of a single aim, or a function `score` of the sums of
    several, which rises with each. Given the `costs` of the cells, it is minus their total. With
    neither, it is 0.
    """

    boxes: Boxes
    region: Flags
    limits: Sequence[Limit] = ()
    aims: Sequence[Floats] = ()
    score: Callable[[Sequence[float]], float] | None = None
    costs: Floats = _NO_COSTS


class Verdict(NamedTuple):
    """A question's finding on a box in which the bound is attained, as far as the cells can tell.

    Either the `witness` bears that out, or the question has `settled` some region which meets the
    box. No row there beats the witness, if there is one, which has this `score`; or, if that is
    not certain, none scores more than `doubt`.
    """

    witness: Any = None
    settled: Flags | None = None
    score: float | None = None
    doubt: float = -math.inf


type Judge = Callable[[Flags], Verdict]


class Outcome(NamedTuple):
    """The best witness that was found, if any, its score, and a bound on all scores."""

    witness: Any
    score: float
    bound: float

    @property
    def proved(self) -> bool:
        """Whether no row is better."""
        return self.bound <= self.score


def maximise(
    problem: Problem, judge: Judge, budget: Budget, floor: float = -math.inf, first: bool = False
) -> Outcome:
    """The best point that scores above `floor`, or the `first` that is found."""
    relaxation, waiting, witness = _Relaxation(problem), _Waiting(len(problem.region)), None
    waiting.push(math.inf, 0.0, problem.region)
    doubt = -math.inf
    while popped := waiting.pop(floor):
        bound, region = popped
        relaxation.forget()
        while True:
            if budget.spent >= budget.steps:
                return Outcome(witness, floor, max(floor, doubt, bound, waiting.bound))
            budget.spent += 1
            bound, slack = relaxation.bound(region, floor)
            if bound <= floor:
                break
            if (loss := relaxation.cut(region)) >= 0:
                waiting.push(bound - loss, slack, relaxation.aside)
            elif loss == _AGREED:
                verdict = judge(relaxation.common.copy())
                score = bound if verdict.score is None else verdict.score
                doubt = max(doubt, min(bound, verdict.doubt))
                if verdict.witness is not None and score > floor:
                    witness, floor = verdict.witness, score
                for rest in _outside(problem.boxes, region, verdict.settled):
                    waiting.push(bound, slack, rest)
                if first and witness is not None:
                    return Outcome(witness, floor, max(floor, doubt, waiting.bound))
                break
    return Outcome(witness, floor, max(floor, doubt))


def find(problem: Problem, judge: Judge, budget: Budget, floor: float = -math.inf) -> Any:
    """Any witness that scores above `floor`. None is a proof that there is none."""
    outcome = maximise(problem, judge, budget, floor, first=True)
    if outcome.witness is None and not outcome.proved:
        raise budget.exhausted()
    return outcome.witness


def _outside(boxes: Boxes, region: Flags, settled: Flags | None) -> Iterator[Flags]:
    """What is left of a region outside another, as regions that do not overlap."""
    if settled is not None:
        axis_of = boxes.grid.axis_of
        for axis in np.unique(axis_of[region & ~settled]):
            yield region & np.where(axis_of == axis, ~settled, settled | (axis_of > axis))


type _Sum = tuple[tuple[Array, ...], float]


def _ordered(boxes: Boxes, direction: Floats) -> _Sum:
    """A sum as `kernels.tighten` takes it, each term's boxes from best to worst, and its spread."""
    found: _Sum | None = boxes.memo.get(key := direction.tobytes())
    if found is None:
        values = boxes.values @ direction
        counts = np.logical_or.reduceat(values != 0, boxes.terms[:-1])
        order = counts[boxes.term_of].nonzero()[0]
        order = order[np.lexsort([-values[order], boxes.term_of[order]])]
        terms, values = starts_of(np.diff(boxes.terms)[counts]), values[order]
        spread = float((values[terms[:-1]] - values[terms[1:] - 1]).sum()) or 1.0
        if len(boxes.memo) >= _KEPT_ORDERS:
            boxes.memo.clear()
        found = boxes.memo[key] = (boxes.starts, boxes.runs, terms, order, values), spread
    return found


class _Relaxation:
    """A problem in which each tree may choose its own box, and the scratch for one search of it."""

    def __init__(self, problem: Problem) -> None:
        count, self.problem, self.allowance = len(problem.region), problem, math.inf
        self.axes, self.has_costs = problem.boxes.grid.starts, bool(len(problem.costs))
        self.view = np.zeros((count, 4), np.int32), np.zeros((3, count)), np.zeros((4, count + 1))
        self.common, self.aside = np.empty((2, count), bool)
        self.uncovered = np.empty((count, 4), np.int64)
        self.limits = [(self._sum(limit.direction), limit.floor) for limit in problem.limits]
        self.aims = [self._sum(direction) for direction in problem.aims]
        self.sums = [*(own for own, _ in self.limits), *self.aims]

    def _sum(self, direction: Floats) -> _Sum:
        arrays, spread = _ordered(self.problem.boxes, direction)
        return (*arrays, np.empty(len(arrays[-1]), np.int64), self.uncovered), spread

    def forget(self) -> None:
        """Start a dive, in which boxes that are out of reach stay so."""
        for arrays, _ in self.sums:
            arrays[-2].fill(0)

    def bound(self, region: Flags, floor: float) -> tuple[float, float]:
        """Tighten a region, and give a bound on its scores and the room in its tightest limit."""
        cost = kernels.survey(self.axes, region, self.problem.costs, *self.view)
        if cost == math.inf or (self.has_costs and -cost <= floor):
            return -math.inf, 0.0
        self.allowance, slack = -floor - cost if self.has_costs else math.inf, math.inf
        rest, score = (self.allowance, region, *self.view), self.problem.score
        for (arrays, spread), least in self.limits:
            slack = min(slack, kernels.tighten(*arrays, least, spread, *rest) - least)
            if slack <= 0:
                return -math.inf, 0.0
        least = -math.inf if score else floor
        sums = [kernels.tighten(*arrays, least, spread, *rest) for arrays, spread in self.aims]
        return score(sums) if score and -math.inf not in sums else min(sums, default=-cost), slack

    def cut(self, region: Flags) -> float:
        """Set part of the region just bounded `aside`, as `kernels.choose_cut` does."""
        costs = self.has_costs, self.allowance
        loss: float = kernels.choose_cut(
            self.axes, *costs, region, *self.view, self.common, self.aside
        )
        is_in_score = self.has_costs or (self.aims and not self.problem.score)
        return loss if is_in_score else min(loss, 0.0)


class _Waiting:
    """The regions that are set aside: a heap while there is room, and beyond that a stack."""

    def __init__(self, cells: int) -> None:
        self.cells, self.room = cells, WAITING_BYTES // (cells // 8 + 200)
        self.heap: list[tuple[float, float, bytes]] = []
        self.stack: list[tuple[float, float, bytes]] = []

    @property
    def bound(self) -> float:
        """The highest of their bounds."""
        return -min([*self.heap[:1], *self.stack], default=[math.inf])[0]

    def push(self, bound: float, slack: float, region: Flags) -> None:
        """Keep a copy of a region. Among equal bounds, that with more slack comes first."""
        entry = -bound, -slack, np.packbits(region).tobytes()
        if len(self.heap) < self.room:
            heapq.heappush(self.heap, entry)
        else:
            self.stack.append(entry)

    def pop(self, floor: float) -> tuple[float, Flags] | None:
        """The next region whose bound is above a floor, with that bound."""
        while self.stack or (self.heap and -self.heap[0][0] > floor):
            negated, _, bits = self.stack.pop() if self.stack else heapq.heappop(self.heap)
            if -negated > floor:
                return -negated, np.unpackbits(np.frombuffer(bits, np.uint8), count=self.cells) > 0
        return None
