"""Where a split sends the rows that its test cannot answer."""

from collections.abc import Callable, Sequence

import numpy as np
from attrs import evolve
from toolz import groupby

from treealg.core.routing import Routing, Surrogate
from treealg.core.schema import Feature, Nominal
from treealg.core.tests import Partition, Test
from treealg.criteria.criterion import Criterion, RowCriterion
from treealg.reference.rows import GAP, Rows, ask
from treealg.reference.scoring import first_best, reaches, score_tests, tabulate
from treealg.reference.splitters import threshold_tests
from treealg.runtime.arrays import Floats

type Rule = Callable[[Rows, Test], Routing]


def known_weights(rows: Rows, test: Test) -> Floats:
    """The weight of the rows that the test itself sends to each branch."""
    return tabulate(ask(rows.schema, rows.x, test), test.n_branches, rows.weights)[:-1]


def _best_branch(merits: Sequence[float], weights: Floats) -> int:
    """The branch with the most merit. A tie goes to the heavier, and then to the earlier."""
    tied = [branch for branch, merit in enumerate(merits) if reaches(merit, max(merits))]
    return first_best(tied, lambda branch: weights[branch])


def _whole(branch: int, n_children: int) -> Routing:
    return Routing([float(child == branch) for child in range(n_children)])


def fractional(rows: Rows, test: Test) -> Routing:
    """C4.5's: down every branch, by its share of the known weight, or equally if there is none."""
    weights = known_weights(rows, test)
    weights = weights if weights.any() else np.ones(test.n_branches)
    return Routing(weights / weights.sum())


def majority(rows: Rows, test: Test) -> Routing:
    """Whole, to the branch with the most known weight."""
    weights = known_weights(rows, test)
    return _whole(_best_branch(weights.tolist(), weights), test.n_branches)


def surrogate(rows: Rows, test: Test) -> Routing:
    """CART's: by tests of other features that mimic this one, and failing those to the majority."""
    return Routing(majority(rows, test).shares, find_surrogates(rows, test))


def learned(rows: Rows, test: Test, criterion: Criterion | RowCriterion, least: float) -> Routing:
    """Whole, to the branch where they score best, leaving two branches `least` rows if they can."""
    weights = known_weights(rows, test)
    if np.count_nonzero(weights) == 1:  # The test is of known against missing.
        return _whole(1, 2)
    ways = [
        score_tests(rows, [test] if weight else [], criterion, least, gaps_to=branch)
        for branch, weight in enumerate(weights)
    ]
    scores = [way[0].score if way else -np.inf for way in ways]
    return _whole(_best_branch(scores, weights), test.n_branches)


def branch(rows: Rows, test: Test) -> Routing:
    """Whole, to a branch of their own, which for known against missing is the second."""
    last = 1 if np.count_nonzero(known_weights(rows, test)) == 1 else test.n_branches
    return _whole(last, last + 1)


def within_limits(rule: Rule, fallback: Rule, least: float, rows: Rows, test: Test) -> Routing:
    """A rule's routing, unless it gives a branch of their own to fewer gaps than `least`."""
    routing, gaps = rule(rows, test), rows.fractions[ask(rows.schema, rows.x, test) == GAP].sum()
    is_too_small = len(routing.shares) > test.n_branches and gaps < least
    return fallback(rows, test) if is_too_small else routing


def refuse(rows: Rows, test: Test) -> Routing:
    """Nowhere: such a row is an error."""
    return Routing()


def find_surrogates(rows: Rows, test: Test, most: int = 5) -> list[Surrogate]:
    """Each other feature's best imitation of a test, if it beats the majority; the best first.

    A surrogate's agreement is the weight that it sends the same way as the test does.

    >>> rows, parts = ta.reference.start(ta.datasets.tax())
    >>> find_surrogates(rows, ta.Threshold("TaxableIncome", 110))[0]
    Surrogate(test=Partition(feature='Refund', groups=(('Yes',), ('No',))), branches=(1, 0))
    """
    answers = ask(rows.schema, rows.x, test)
    answered = evolve(rows, fractions=rows.fractions * (answers != GAP))
    went = (answers[:, None] == np.arange(test.n_branches)) * rows.weights[:, None]
    others = [feature for feature in rows.schema.features if feature.name not in test.features]
    agreements = {
        mimic: agreement
        for feature in others
        for mimic, agreement in _best_mimic(answered, feature, went)
        if not reaches(went.sum(0).max(), agreement)
    }
    ranked: list[Surrogate] = []
    for _ in range(min(most, len(agreements))):
        ranked.append(
            first_best([s for s in agreements if s not in ranked], agreements.__getitem__)
        )
    return ranked


def _best_mimic(rows: Rows, feature: Feature, went: Floats) -> list[tuple[Surrogate, float]]:
    """A feature's surrogate and its agreement, if it has one. `went` is `(rows, branches)` weights.

    Each level, or each side of a cut, goes where most of its weight went. A side needs two rows.
    """

    def table(test: Test, amounts: Floats = went) -> Floats:
        return tabulate(ask(rows.schema, rows.x, test), test.n_branches, amounts)[:-1]

    def agreement(test: Test) -> float:
        return float(table(test).max(1).sum())

    def leanings(test: Test) -> list[int | None]:
        sides = table(test)
        return [_best_branch(side, sides.sum(0)) if any(side) else None for side in sides.tolist()]

    if isinstance(feature, Nominal):
        by_level = Partition(feature.name, [[level] for level in feature.levels])
        groups = groupby(dict(zip(feature.levels, leanings(by_level))).get, feature.levels)
        return [
            (Surrogate(Partition(feature.name, groups.values()), [*groups]), agreement(by_level))
        ]
    cuts = [t for t in threshold_tests(rows, feature) if reaches(table(t, rows.fractions).min(), 2)]
    best = first_best(cuts, agreement) if cuts else None
    return [(Surrogate(best, leanings(best)), agreement(best))] if best else []
