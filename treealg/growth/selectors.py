"""Selectors: which feature wins at each node."""

import numpy as np

from treealg.core.schema import Nominal
from treealg.criteria.criterion import Criterion
from treealg.criteria.gains import split_information
from treealg.growth.contest import Contest
from treealg.growth.listing import first_best_in_rows
from treealg.runtime.arrays import Ints, lowest_tie

C45_SLACK = 1e-6
"""In C4.5, one gain or ratio beats another only by more than this."""

_SPLIT_INFORMATION = Criterion(split_information, ignores_empty=True)


def highest(contest: Contest) -> Ints:
    """The feature with the highest score, and the earliest of those that tie.

    >>> ta.id3(ta.datasets.tax(), selector=ta.highest).root.test.feature
    'MaritalStatus'
    """
    return first_best_in_rows(contest.scores)


def random_ties(contest: Contest) -> Ints:
    """The feature with the highest score, with ties drawn by the seed and the node's path.

    >>> trees = [ta.id3(ta.datasets.tax(), selector=ta.random_ties, seed=s) for s in range(9)]
    >>> sorted({tree.root.test.feature for tree in trees})
    ['MaritalStatus', 'TaxableIncome']
    """
    is_tied = contest.scores >= lowest_tie(contest.scores.max(-1, keepdims=True))
    columns: Ints = (contest.random() + is_tied).argmax(-1)
    return columns


def c45_selector(contest: Contest) -> Ints:
    """C4.5's two stages: of the features with at least average gain, the highest gain ratio.

    A cut first pays log2(cuts tried) bits over the node's rows. A feature with levels for 30% of
    the table's rows stays out of the average. With no ratio above 0, the node is a leaf.

    >>> data = ta.datasets.watermelon("3.0")
    >>> ta.id3(data, selector=ta.c45_selector).root.test.feature
    'texture'
    """
    levels = np.zeros(contest.scores.shape[1])
    for column, feature in enumerate(contest.features):
        levels[column] = len(feature.levels) if isinstance(feature, Nominal) else 0
    gains = contest.scores - np.log2(np.maximum(contest.tried, 1)) / contest.counts[:, None]
    usable = np.where(levels > 0, gains > -np.inf, gains > C45_SLACK)

    many_valued = levels >= 0.3 * contest.table_rows[:, None] - C45_SLACK
    averaged = usable & (~many_valued | many_valued.all(-1, keepdims=True))
    count = averaged.sum(-1, keepdims=True)
    average = np.where(averaged, gains, 0).sum(-1, keepdims=True) / np.maximum(count, 1)
    contends = usable & (count > 0) & (gains >= average - 1e-3)

    information = contest.measure(_SPLIT_INFORMATION, where=contends)
    ratios = np.where(contends, gains, 0) / np.where(information > 0, information, np.inf)
    return first_best_in_rows(ratios, C45_SLACK)
