"""Which feature's best candidate wins at a node."""

import math
from itertools import zip_longest
from statistics import fmean

import numpy as np

from treealg.core.schema import Nominal
from treealg.criteria.criterion import Criterion
from treealg.criteria.gains import split_information
from treealg.reference.rows import Rows
from treealg.reference.scoring import Candidate, Entrants, best_of, reaches, score_tests

C45_SLACK = 1e-6
"""In C4.5, one gain or ratio beats another only by more than this."""


def highest(rows: Rows, entrants: Entrants) -> Candidate | None:
    """The highest score, and the earliest of those that tie."""
    return best_of(entrants)


def random_ties(rows: Rows, entrants: Entrants) -> Candidate | None:
    """The highest score, with ties drawn by lot."""
    scores = {column: entrant.score for column, entrant in enumerate(entrants) if entrant}
    tied = [column for column in scores if reaches(scores[column], max(scores.values()))]
    return entrants[max(tied, key=lambda column: rows.draw(1, column))] if tied else None


def c45_selector(rows: Rows, entrants: Entrants) -> Candidate | None:
    """Of the candidates with at least average gain, the one with the highest gain ratio.

    A cut first pays for the search that found it. A feature with levels for 30% of the table's
    rows stays out of the average, unless every feature has as many.
    """
    features = [feature for feature, _ in zip_longest(rows.schema.features, entrants)]
    levels = [len(feature.levels) if isinstance(feature, Nominal) else 0 for feature in features]
    has_many = [n >= 0.3 * np.count_nonzero(rows.data.weights) - C45_SLACK for n in levels]
    count = rows.weight / rows.data.mean_weight

    def gain(candidate: Candidate) -> float:
        return candidate.score - math.log2(max(candidate.tried, 1)) / count

    def gain_ratio(candidate: Candidate) -> float:
        test, _, _, gaps_to = candidate
        (information,) = score_tests(rows, [test], Criterion(split_information), 0, gaps_to)
        return gain(candidate) / information.score if information.score > 0 else 0.0

    usable = {at: c for at, c in enumerate(entrants) if c and (levels[at] or gain(c) > C45_SLACK)}
    averaged = [gain(c) for at, c in usable.items() if not has_many[at] or all(has_many)]
    contenders = [c for c in usable.values() if averaged and gain(c) >= fmean(averaged) - 1e-3]
    by_ratio = {c._replace(score=gain_ratio(c)): c for c in contenders}
    winner = best_of(by_ratio, C45_SLACK)
    return winner and by_ratio[winner]
