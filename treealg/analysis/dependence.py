"""Whether an output can rise or fall when one feature rises, and all the others stay."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any, cast

import numpy as np
from attrs import evolve, frozen

from treealg.algebra.restriction import Known
from treealg.analysis.boxes import Boxes
from treealg.analysis.comparison import is_close
from treealg.analysis.differences import excesses, lead, side_by_side
from treealg.analysis.goals import outputs, position_of
from treealg.analysis.grid import Axis
from treealg.analysis.pairing import Match, overlaps, paired
from treealg.analysis.readings import Output, Reading
from treealg.analysis.renaming import renamed, renamed_subject
from treealg.analysis.scope import Row, Scope, rows_asked, scope_of
from treealg.analysis.search import BUDGET, Budget, Problem, Verdict, find
from treealg.analysis.witnesses import witness
from treealg.core.conditions import Interval, features_of
from treealg.core.ensemble import Model
from treealg.core.plain import show_text
from treealg.core.schema import Schema
from treealg.core.validity import validate
from treealg.runtime.arrays import Flags, Ints

type Pair = tuple[Row, Row]
type _Moves = Callable[[Pair, int], bool]
"""Whether the output rises, given 1, or falls, given -1, from the first row to the second."""


@frozen(repr=False)
class Dependence:
    """Two rows between which an output `rises`, and two between which it `falls`.

    The rows of a pair differ only in the feature, and the first has its lower value. None is a
    proof that there is no such pair.

    >>> low, high = ta.dependence(ta.id3(ta.datasets.play_tennis()), "Wind", of="No").rises
    >>> low["Outlook"], low["Wind"], high["Wind"]
    ('Rain', 'Weak', 'Strong')
    """

    feature: str
    rises: Pair | None
    falls: Pair | None

    def __repr__(self) -> str:
        def line(verb: str, pair: Pair | None) -> str:
            if pair is None:
                return f"never {verb} (proved)"
            return f"{verb} from {' to '.join(show_text(row[self.feature]) for row in pair)}"

        rises, falls = line("rises", self.rises), line("falls", self.falls)
        return f"With {show_text(self.feature)}, the output {rises}, and {falls}"


def dependence(
    model: Model,
    feature: str,
    *,
    of: Any = None,
    where: Known | None = None,
    include_missing: bool = False,
    budget: int = BUDGET,
) -> Dependence:
    """Whether an output ever rises, and ever falls, as one feature rises and the others stay.

    With no fall the model is monotone in the feature, and with neither it ignores it. Levels rise
    in the schema's order, and a gap is in no order. Both rows are in the region. The other
    arguments are those of `output_range`. Past `budget` steps, it raises a `BudgetError`.

    >>> ta.dependence(ta.id3(ta.datasets.play_tennis()), "Wind", of="Yes")
    With Wind, the output never rises (proved), and falls from Weak to Strong
    """
    schema, steps = validate(model).schema, Budget(budget)
    name, rows = schema[feature].name, rows_asked(schema, where, include_missing)
    scope, reading = scope_of(model, {**rows, name: rows[name].with_missing(0.0)})
    position = position_of(reading.model.schema, reading.width, of)

    def moves(pair: Pair, sign: int) -> bool:
        before, after = outputs(model, list(pair))[:, position].tolist()
        return bool(sign * after > sign * before) and not is_close(before, after)

    if name in scope.summed:
        return Dependence(name, *_with_two_copies(model, scope, name, position, moves, steps))
    return Dependence(name, *_cell_by_cell(scope, reading, name, position, moves, steps))


def _cell_by_cell(
    scope: Scope, reading: Reading, name: str, position: int, moves: _Moves, budget: Budget
) -> list[Pair | None]:
    """Search the change from each cell to the next, in which only the trees that cut there count.

    If rows may be refused, a cell can be a hole between two others, so then all pairs are tried.
    """
    axis, found = scope.grid.axes[name], dict[int, Pair | None].fromkeys([1, -1])
    changes = _Changes(scope.boxes, axis)
    rising = {sign: reading.output(position, sign) for sign in found}
    values = {
        cell: row[name]
        for cell in (axis.start + scope.region[axis.cells].nonzero()[0]).tolist()
        if (row := _value_in(scope, axis, cell))
    }
    for cells in combinations(values, 2) if reading.answering() else pairwise(values):
        terms = changes.between(*cells)
        signs = [s for s in found if not found[s] and changes.may_rise(terms, rising[s])]
        if signs:
            step = _Step(scope, reading, name, {c: values[c] for c in cells}, moves)
            boxes = paired(changes.boxes, terms)
            found |= {sign: step.search(boxes, position, sign, budget) for sign in signs}
        if all(found.values()):
            break
    return list(found.values())


def _value_in(scope: Scope, axis: Axis, cell: int) -> Row | None:
    name = cast(str, axis.subject)
    within = scope.where[name] & axis.condition(range(cell, cell + 1))
    return witness(Schema([scope.grid.schema[name]]), {name: within})


class _Changes:
    """A model's boxes without one axis, paired by what a move along that axis does to a row."""

    def __init__(self, boxes: Boxes, axis: Axis) -> None:
        is_on_axis = (axis.start <= boxes.runs[:, 0]) & (boxes.runs[:, 0] < axis.cells.stop)
        self.boxes, self.runs = boxes.without(is_on_axis), boxes.runs[is_on_axis]
        self.owners = boxes.starts.searchsorted(is_on_axis.nonzero()[0], "right") - 1
        self.refusing = boxes.term_of[boxes.values[:, -1] > 0]

    def _holding(self, cell: int) -> Flags:
        holds = np.ones(len(self.boxes.values), bool)
        holds[self.owners[(self.runs[:, 0] <= cell) & (cell <= self.runs[:, 1])]] = False
        return holds

    def between(self, low: int, high: int) -> list[Ints]:
        """The terms that change from one cell to another, or may refuse, as pairs of boxes."""
        before, after, terms = self._holding(low), self._holding(high), self.boxes.terms

        def match(term: int) -> Match:
            first, own = terms[term], slice(terms[term], terms[term + 1])
            a, b = before[own], after[own]
            left, entered, kept = (first + flags.nonzero()[0] for flags in (a & ~b, b & ~a, a & b))
            return Match(left, entered, kept.repeat(2).reshape(-1, 2))

        changed = np.union1d(self.boxes.term_of[before != after], self.refusing)
        return overlaps(self.boxes, map(match, changed.tolist()))

    def may_rise(self, terms: Sequence[Ints], output: Output) -> bool:
        """Whether any one term can raise the output. Under a monotone constraint, none can."""
        pairs = np.concatenate([np.zeros((1, 2), np.int64), *terms])
        change = self.boxes.values[pairs[:, 1]] - self.boxes.values[pairs[:, 0]]
        return any((change @ direction > 0).any() for direction in output.drivers)


@frozen(eq=False)
class _Step:
    """A move of one feature from one cell to another, with a value in each."""

    scope: Scope
    reading: Reading
    name: str
    values: dict[int, Any]
    moves: _Moves

    def pair(self, row: Row) -> Pair:
        """A row before the move and after it."""
        before, after = ({**row, self.name: value} for value in self.values.values())
        return before, after

    def around(self, row: Row) -> Flags:
        """The region in which both rows of a pair have the outputs that this row's do."""
        region: Flags = np.logical_and(*map(self.scope.around, self.pair(row)))
        region[self.scope.grid.axes[self.name].cells] = True
        return region

    def search(self, boxes: Boxes, position: int, sign: int, budget: Budget) -> Pair | None:
        """A pair of rows that moves the output in one direction, given the boxes of the change."""
        model, first = self.reading.model, next(iter(self.values))
        before, after = (Reading(model, boxes, at) for at in (0, self.reading.width + 1))
        region = self.scope.region & self.scope.cells({self.name: range(first, first + 1)})
        judge = self.scope.judge(lambda row: self.moves(self.pair(row), sign), self.around)
        for driver in self.reading.output(position, sign).drivers:
            rise = lead(after, before, after.direction(driver), before.direction(-driver))
            limits = [rise, *before.answering(), *after.answering()]
            if (row := find(Problem(boxes, region, limits), judge, budget)) is not None:
                return self.pair(row)
        return None


def _with_two_copies(
    model: Model, scope: Scope, name: str, position: int, moves: _Moves, budget: Budget
) -> Iterator[Pair | None]:
    """Compare the model with a copy that reads a higher twin of the feature.

    A feature in a weighted sum moves along several axes at once, so it has no next cell.
    """
    schema = model.schema
    twin = max(schema.names) + "'"  # It sorts after every name, so it is none of them.
    wider = evolve(schema, features=[*schema.features, evolve(schema[name], name=twin)])
    copies = [evolve(c, subject=renamed_subject(s, name, twin)) for s, c in scope.where.items()]
    higher = Interval(((twin, 1.0), (name, -1.0)), low=0.0)
    where = {**scope.where, **{c.subject: c for c in (*copies, higher)}}
    both, before, after = side_by_side(wider, where, model, renamed(model, name, twin))
    answered = Problem(both.boxes, both.region, [*before.answering(), *after.answering()])

    def pair(row: Row) -> Pair:
        lower = {feature: row[feature] for feature in schema.names}
        return lower, {**lower, name: row[twin]}

    def search(sign: int, high: Reading, low: Reading) -> Pair | None:
        by_rows = both.judge(lambda row: moves(pair(row), sign))

        def judge(box: Flags) -> Verdict:
            return _out_of_order(both, box, name, twin) or by_rows(box)

        ways = excesses(answered, high, low, position)
        rows = (find(problem, judge, budget, floor) for problem, floor in ways)
        return next(map(pair, filter(None, rows)), None)

    return map(search, (1, -1), (after, before), (before, after))


def _out_of_order(scope: Scope, box: Flags, name: str, twin: str) -> Verdict | None:
    """The verdict on a box in which the higher twin would move some sum the wrong way, if it does.

    Rounding is monotone, so no row does that. A linear program cannot tell, as the planes touch.
    """
    axes = scope.grid.axes
    for copy in (s for s in axes if twin in features_of(s)):
        subject = renamed_subject(copy, twin, name)
        rises = isinstance(subject, str) or dict(subject)[name] > 0
        lower, upper = (axes[subject], axes[copy]) if rises else (axes[copy], axes[subject])
        low, high = lower.first_run(box).start, upper.first_run(box).stop
        if high - upper.start <= low - lower.start < lower.gap - lower.start:
            sides = {lower.subject: range(low, lower.gap), upper.subject: range(upper.start, high)}
            return Verdict(settled=scope.cells(sides))
    return None
