"""Rows on which two sums of trees differ, found by the search on their difference."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product, zip_longest
from typing import Any

import numpy as np
from attrs import evolve

from treealg.analysis.boxes import Boxes, stacked
from treealg.analysis.comparison import ROUNDING, Comparison
from treealg.analysis.goals import outputs
from treealg.analysis.overlay import REFUSED
from treealg.analysis.pairing import NO_BOXES, Match, overlaps, paired
from treealg.analysis.readings import Reading
from treealg.analysis.scope import Row, Scope, as_sum, boxes_on_one_grid, rows_asked
from treealg.analysis.search import Budget, Limit, Problem, Verdict, find, maximise
from treealg.core.conditions import Region
from treealg.core.ensemble import Model
from treealg.core.plain import Value, plain
from treealg.core.schema import Schema
from treealg.inference.prediction import predict
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadValueError

_NO_TWINS = np.empty((0, 2), np.int64)


def differing_row(comparison: Comparison) -> Row | None:
    """A row on which two models differ, or None if it is proved that there is none."""
    a, b, schema = comparison.a, comparison.b, comparison.schema
    shared = {} if comparison.include_missing else comparison.shared_levels()
    where = {**rows_asked(schema, None, comparison.include_missing), **shared, **comparison.asked}
    scope, one, other = side_by_side(schema, where, a, b)
    by_label = comparison.by == "label" and bool(one.model.schema.classes)

    def answer(model: Model, row: Row) -> Value:
        try:
            return plain((predict if by_label else outputs)(model, [row])[0])
        except BadValueError:
            return REFUSED

    judge = scope.judge(lambda row: not comparison.agree(answer(a, row), answer(b, row)))
    budget = Budget(comparison.steps)
    for problem, floor in _differences(scope, one, other, by_label, comparison, budget):
        row: Row | None = find(problem, judge, budget, floor)
        if row is not None:
            return row
    return None


def side_by_side(
    schema: Schema, where: Region, a: Model, b: Model
) -> tuple[Scope, Reading, Reading]:
    """Two models on one set of boxes, in which each tree is paired with its counterpart."""
    parts = boxes_on_one_grid(schema, where, a, b)
    width = max(part.values.shape[1] for part in parts)
    room = [[(0, 0), (0, width - part.values.shape[1])] for part in parts]
    both = stacked([evolve(p, values=np.pad(p.values, own)) for p, own in zip(parts, room)])
    boxes = paired(both, overlaps(both, _counterparts(both, len(parts[0].terms) - 1)))
    return Scope(boxes, where), Reading(as_sum(a), boxes), Reading(as_sum(b), boxes, width)


def _counterparts(boxes: Boxes, count: int) -> Iterator[Match]:
    """Match the first so many terms with the rest: those of one shape, and then others in order."""
    terms = [np.arange(*ends) for ends in zip(boxes.terms, boxes.terms[1:])]
    shapes: dict[tuple[bytes, ...], tuple[list[Ints], list[Ints]]] = defaultdict(lambda: ([], []))
    for number, own in enumerate(terms):
        shapes[tuple(part.tobytes() for part in boxes.runs_of(own))][number >= count].append(own)
    firsts, seconds = [], []
    for some, others in shapes.values():
        yield from (Match(NO_BOXES, NO_BOXES, np.stack(twins, 1)) for twins in zip(some, others))
        firsts += some[len(others) :]
        seconds += others[len(some) :]
    in_order = (sorted(side, key=lambda own: own[0]) for side in (firsts, seconds))
    yield from (Match(a, b, _NO_TWINS) for a, b in zip_longest(*in_order, fillvalue=NO_BOXES))


def _differences(
    scope: Scope, one: Reading, other: Reading, by_label: bool, asked: Comparison, budget: Budget
) -> Iterator[tuple[Problem, float]]:
    """The ways in which two models can differ, each a problem and a score that must be passed."""
    answered = Problem(scope.boxes, scope.region, [*one.answering(), *other.answering()])
    counts = [len(r.model.schema.classes or range(r.width)) for r in (one, other)]
    if not by_label and counts[0] != counts[1]:
        yield answered, -np.inf
    elif not by_label:
        for position, (high, low) in product(range(counts[0]), [(one, other), (other, one)]):
            yield from excesses(answered, high, low, position, asked.tolerance)
    elif not _have_one_margin(answered, one, other, budget):
        yield from ((problem, -np.inf) for problem in _other_labels(answered, one, other))
    for refuses, answers in (one, other), (other, one):
        if refuses.answering():
            yield evolve(answered, limits=[refuses.refusing(), *answers.answering()]), -np.inf


def lead(high: Reading, low: Reading, up: Floats, down: Floats, least: float = 0.0) -> Limit:
    """That a sum of one model's margin and a sum of another's add up to more than `least`."""
    offset = up @ high.direction(high.offset) + down @ low.direction(low.offset)
    return Limit(up + down, max(least, high.rounding(up) + low.rounding(down)) - float(offset))


def excesses(
    within: Problem, high: Reading, low: Reading, position: int, tolerance: float = 0.0
) -> Iterator[tuple[Problem, float]]:
    """The ways in which an output of one model can pass another's by more than a tolerance."""
    up, down = high.output(position, 1), low.output(position, -1)

    def excess(sums: Any) -> float:
        above, below = up.score(sums[: len(up.aims)]), down.score(sums[len(up.aims) :])
        return above + below - max(tolerance, ROUNDING * max(abs(above), abs(below)))

    scored = evolve(within, aims=[*up.aims, *down.aims], score=excess)
    if not high.is_like(low):
        yield scored, 0.0
        return
    for directions in zip(up.drivers, down.drivers):
        limits = [lead(high, low, *directions, least=tolerance / high.slope), *within.limits]
        yield evolve(scored, limits=limits), 0.0


def _have_one_margin(within: Problem, one: Reading, other: Reading, budget: Budget) -> bool:
    """Whether half of the budget proves that two models give every row one margin and label."""
    schemas = [(r.model.schema.classes, r.model.schema.loss) for r in (one, other)]
    if not one.is_like(other) or schemas[0] != schemas[1]:
        return False
    half, eye = Budget(budget.steps // 2 + 1), np.eye(one.width)
    leads = (lead(one, other, one.direction(w), other.direction(-w)) for w in (*eye, *-eye))
    problems = (evolve(within, limits=[limit, *within.limits]) for limit in leads)
    outcomes = (maximise(problem, Verdict, half) for problem in problems)
    is_same = all(found.proved and found.witness is None for found in outcomes)
    budget.spent += half.spent
    return is_same


def _other_labels(within: Problem, one: Reading, other: Reading) -> Iterator[Problem]:
    """A problem for each two labels. It also has a sum of two limits, in which trees can cancel."""
    classes = [r.model.schema.classes or () for r in (one, other)]
    for (i, first), (j, second) in product(*map(enumerate, classes)):
        if first != second:
            own, others = one.predicting(i), other.predicting(j)
            limits = [*within.limits, *own, *others]
            if classes[0] == classes[1] and len(own) == len(others) == len(classes[0]) - 1:
                a, b = own[j - (j > i)], others[i - (i > j)]
                limits.insert(0, Limit(a.direction + b.direction, a.floor + b.floor))
            yield evolve(within, limits=limits)
