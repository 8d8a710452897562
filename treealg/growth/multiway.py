"""The splitter that gives each level a branch."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from treealg.core.schema import Nominal
from treealg.core.tests import Partition, Test
from treealg.criteria.criterion import RowCriterion, scores_of
from treealg.growth.search import Blocks, Offers, Search, Segments, Splitter
from treealg.growth.tables import Tables, tables_of
from treealg.runtime.arrays import Ints
from treealg.runtime.bulk import many
from treealg.runtime.parts import part

PADDING = 4000
"""A criterion takes about as long over this many zeros as over one more call."""


@part
def multiway() -> Splitter:
    """One branch for each level of a nominal feature, even for a level that no row here has.

    The criterion sees only the branches that have rows, unless it `ignores_empty` ones.

    >>> ta.grow(ta.datasets.play_tennis(), splitter=ta.multiway()).root.test
    Partition(feature='Outlook', groups=(('Sunny',), ('Overcast',), ('Rain',)))
    """
    return Splitter(_offer, (Nominal,))


def _offer(search: Search, segments: Segments) -> Sequence[Offers]:
    features = search.data.schema.features
    widest = max(len(feature.levels) for feature in features if isinstance(feature, Nominal))
    search.criterion.require_branches(max(widest, 2))
    if (tables := tables_of(search, segments)) is None:
        return []
    is_large = tables.sums[:, -1] >= search.enough_rows
    return [_every_level(tables.take((tables.reduce(is_large) >= 2).nonzero()[0]))]


def _every_level(tables: Tables) -> Offers:
    criterion, count = tables.search.criterion, len(tables.sizes)
    by_sum = np.zeros((tables.sums.shape[1], len(tables.sums) + 1))  # The last level is empty.
    by_sum[:, :-1] = tables.sums.T

    def blocks(chosen: Ints, pads: bool = False) -> Blocks:
        for at, levels in tables.by_size(chosen, pads * PADDING // len(by_sum)):
            sides = by_sum.take(levels, axis=1).transpose(1, 0, 2)
            yield at, tables.candidates(sides, chosen[at])

    def tests(chosen: Ints) -> Sequence[Test]:
        columns = tables.segments.columns[chosen].tolist()
        features = {column: tables.feature(column) for column in set(columns)}
        names = [feature.name for feature in features.values()]
        groups = [tuple(zip(feature.levels)) for feature in features.values()]
        by_column = dict(zip(features, many(Partition, len(names), names, groups)))
        return [by_column[column] for column in columns]

    scores = np.empty(count)
    if not isinstance(criterion, RowCriterion):
        for at, candidates in blocks(np.arange(count), criterion.ignores_empty):
            scores[at] = scores_of(criterion, candidates)
    elif count:
        scores = tables.score_by_rows(tables.positions)
    tried = np.ones(count, np.int64)
    return Offers(tables.segments, scores, tried, tests, blocks, partial(blocks, pads=True))
