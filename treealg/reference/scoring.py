"""What a test is worth at a node, and which of several is the best."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby
from typing import Literal, NamedTuple

import numpy as np
from attrs import evolve, frozen

from treealg.core.routing import Routing
from treealg.core.schema import Feature
from treealg.core.tests import Test
from treealg.criteria.candidates import Candidates, Parents
from treealg.criteria.criterion import Criterion, RowCriterion, scores_of
from treealg.criteria.gains import denoised
from treealg.growth.limits import Prospect
from treealg.reference.rows import GAP, Rows, ask
from treealg.runtime.arrays import TIE, Flags, Floats, Ints
from treealg.runtime.errors import BadValueError


class Candidate(NamedTuple):
    """A test with its score. The best of a search says how many were `tried`.

    `gaps_to` is the branch that its gaps are part of, if the test would be none without them.

    >>> Candidate(ta.Threshold("age", 30), score=0.25).tried
    1
    """

    test: Test
    score: float
    tried: int = 1
    gaps_to: int = GAP


type Entrants = Sequence[Candidate | None]
"""Each feature's best candidate, if it has one; then that of each splitter that adds its own."""


@frozen
class Parts:
    """The settings of `grow`, as functions of one node's rows. `start` makes them.

    When a test is scored, its `gaps` stand aside, or have joined a branch, or are a branch apart.

    >>> rows, parts = ta.reference.start(ta.datasets.tax(), routing="majority")
    >>> parts.routing(rows, ta.Threshold("TaxableIncome", 80))
    Routing(shares=(0.0, 1.0), surrogates=())
    """

    criterion: Criterion | RowCriterion
    splitters: Sequence[tuple[Feature | None, Callable[[Rows, Parts], Candidate | None]]]
    selector: Callable[[Rows, Entrants], Candidate | None]
    routing: Callable[[Rows, Test], Routing]
    max_features: int
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_gain: float | None
    stop: Callable[[Prospect], bool] | None
    gaps: Literal["aside", "joined", "apart"] = "aside"

    @property
    def least_known(self) -> float:
        """The known rows that two branches need. Gaps that take part may make up for any lack."""
        return self.min_samples_leaf if self.gaps == "aside" else 0


def reaches(amount: float, goal: float) -> bool:
    """Whether an amount is at least the goal, or ties with it: within a billionth of its size."""
    return amount >= goal * (1 - TIE if goal > 0 else 1 + TIE)


def first_best[T](items: Iterable[T], key: Callable[[T], float]) -> T:
    """The first item that ties with the highest."""
    keyed = [(key(item), item) for item in items]
    highest = max(own for own, _ in keyed)
    return next(item for own, item in keyed if reaches(own, highest))


def best_of(candidates: Iterable[Candidate | None], slack: float = 0.0) -> Candidate | None:
    """The first with the highest score, or None if all are ruled out.

    With C4.5's `slack`, one takes over only by beating the best so far, from 0, by more than that.
    """
    allowed = [candidate for candidate in candidates if candidate and candidate.score > -np.inf]
    if allowed and not slack:
        return first_best(allowed, lambda candidate: candidate.score)
    best = None
    for candidate in allowed:
        if candidate.score - (best.score if best else 0) > slack:
            best = candidate
    return best


def tabulate(answers: Ints, n_branches: int, amounts: Floats) -> Floats:
    """The rows' amounts added up for each branch, and last for the gaps."""
    table: Floats = (answers == np.array([*range(n_branches), GAP])[:, None]) @ amounts
    return table


class _Tabulated(NamedTuple):
    """A test with the sums and size of each branch that has rows, and the sums of the gaps."""

    test: Test
    sums: Floats
    sizes: Floats
    missing: Floats


def score_tests(
    rows: Rows,
    tests: Iterable[Test],
    criterion: Criterion | RowCriterion,
    min_samples_leaf: float = 0,
    gaps_to: int = GAP,
) -> list[Candidate]:
    """Score each test that gives two branches `min_samples_leaf` known rows, and drop the rest.

    The criterion sees the branches that have rows. The gaps stand aside, or join branch `gaps_to`.

    >>> rows, parts = ta.reference.start(ta.datasets.tax())
    >>> tests = [ta.Threshold("TaxableIncome", cut) for cut in (65, 97.5)]
    >>> [(test.threshold, round(score, 2)) for test, score, *_ in score_tests(
    ...     rows, tests, parts.criterion, min_samples_leaf=2
    ... )]
    [(97.5, 0.12)]
    """
    amounts = np.column_stack([rows.amounts, rows.fractions])

    def answers(test: Test) -> Ints:
        asked = ask(rows.schema, rows.x, test)
        return asked if gaps_to == GAP else np.where(asked == GAP, gaps_to, asked)

    def tabulated(test: Test) -> _Tabulated:
        criterion.require_branches(max(test.n_branches, 2))
        table = tabulate(answers(test), max(test.n_branches, gaps_to + 1), amounts)
        filled = table[:-1][table[:-1, -1] > 0]
        return _Tabulated(test, filled[:, :-1], filled[:, -1], table[-1, :-1])

    def is_allowed(table: _Tabulated) -> bool:
        return sum(reaches(size, min_samples_leaf) for size in table.sizes.tolist()) >= 2

    tables = list(filter(is_allowed, map(tabulated, tests)))

    def by_sums(criterion: Criterion) -> list[float]:
        batches = groupby(tables, key=lambda table: len(table.sizes))
        return [s for _, batch in batches for s in _score_sums(rows, list(batch), criterion)]

    if isinstance(criterion, RowCriterion):
        scores = [_loss_saved(rows, answers(table.test), criterion) for table in tables]
        scores = np.add(scores, by_sums(criterion.gate) if criterion.gate else 0).tolist()
    else:
        scores = by_sums(criterion)
    return [Candidate(table.test, score, 1, gaps_to) for table, score in zip(tables, scores)]


def candidates(rows: Rows, tests: Iterable[Test], parts: Parts, least: float) -> list[Candidate]:
    """`score_tests` for tests that give two branches `least` known rows, with gaps as `parts` say.

    Gaps that take part go where they score best, of the places that `min_samples_leaf` allows.
    """
    scored = score_tests(rows, tests, parts.criterion, least)
    if parts.gaps == "aside":
        return scored
    criterion, gate = parts.criterion, None
    if isinstance(criterion, RowCriterion):  # Its gate has its say before the gaps are placed.
        criterion, gate = evolve(criterion, gate=None), criterion.gate

    def placed(test: Test, aside: float) -> float:
        if gate and aside == -np.inf:
            return aside
        *known, gaps = tabulate(ask(rows.schema, rows.x, test), test.n_branches, rows.fractions)
        places = [branch for branch, size in enumerate(known) if size]
        if parts.gaps == "apart" and gaps and reaches(gaps, parts.min_samples_leaf):
            if sum(reaches(known[branch], parts.min_samples_leaf) for branch in places) < 2:
                return -np.inf
            if getattr(parts.criterion, "two_branches", False):
                return aside
            places = [test.n_branches]
        ways = (score_tests(rows, [test], criterion, parts.min_samples_leaf, b) for b in places)
        return max((way.score for way in chain(*ways)), default=-np.inf)

    return [Candidate(each.test, placed(each.test, each.score)) for each in scored]


def _score_sums(rows: Rows, tables: Sequence[_Tabulated], criterion: Criterion) -> list[float]:
    """One call of the criterion, for tests that fill equally many branches."""
    tests, sums, sizes, missing = zip(*tables)
    names, branches = rows.schema.names, np.array(sums)
    columns = [len(names) if t.features[1:] else rows.schema.columns[t.features[0]] for t in tests]
    where = rows.places, [np.zeros(len(tests), np.int64)]
    parents = Parents(branches.sum(1), np.array(missing), None, np.array(columns), names, *where)
    return list(scores_of(criterion, Candidates(branches, rows=sizes, parents=parents)).tolist())


@np.errstate(all="ignore")
def _loss_saved(rows: Rows, answers: Ints, criterion: RowCriterion) -> float:
    """The loss of the known rows together, less that of each branch, per unit of weight."""

    def loss(chosen: Flags) -> float:
        run = rows.y[chosen], rows.weights[chosen], np.array([0, chosen.sum()])
        return float(criterion.losses(*run)[-1])

    before = loss(answers != GAP)
    saved = before - sum(loss(answers == branch) for branch in set(answers.tolist()) - {GAP})
    if not np.isfinite(saved):
        raise BadValueError(f"The criterion {criterion!r} returned NaN or infinity as a loss.")
    return float(denoised(np.array(saved), np.array(before))) / rows.weight
