"""The splitter that gives each level a branch."""

from collections.abc import Sequence

import numpy as np

from treealg.core.arrays import Ints
from treealg.core.bulk import many
from treealg.core.parts import part
from treealg.core.schema import Nominal
from treealg.core.tests import Partition, Test
from treealg.criteria.criterion import RowCriterion, scores_of
from treealg.search.search import Blocks, Offers, Search, Segments, Splitter
from treealg.search.tables import Tables, tables_of


@part
def multiway() -> Splitter:
    """One branch for each level of a nominal feature, even for a level that no row here has.

    The criterion sees only the branches that have rows.

    >>> ta.grow(ta.datasets.play_tennis(), splitter=ta.multiway()).root.test
    Partition(feature='Outlook', groups=(('Sunny',), ('Overcast',), ('Rain',)))
    """
    return Splitter(_offer, (Nominal,))


def _offer(search: Search, segments: Segments) -> Sequence[Offers]:
    features = search.data.schema.features
    widest = max(len(feature.levels) for feature in features if isinstance(feature, Nominal))
    search.criterion.require_branches(max(widest, 2))
    offers = []
    for tables in tables_of(search, segments):
        is_valid = (tables.sums[-1] >= search.enough_rows).sum(-1) >= 2
        if is_valid.any():
            offers.append(_every_level(tables.take(is_valid.nonzero()[0])))
    return offers


def _every_level(tables: Tables) -> Offers:
    criterion, count = tables.search.criterion, len(tables.codes)

    def blocks(chosen: Ints) -> Blocks:
        some = tables.take(chosen)
        yield slice(None), some.candidates(some.sums.transpose(2, 0, 1)[..., None])

    def tests(chosen: Ints) -> Sequence[Test]:
        features = [tables.feature(segment) for segment in chosen.tolist()]
        groups = {feature.name: feature.levels for feature in features}
        singles = {name: tuple(zip(levels)) for name, levels in groups.items()}
        names = [feature.name for feature in features]
        return many(Partition, len(names), names, map(singles.get, names))

    if isinstance(criterion, RowCriterion):
        scores = tables.score_by_rows(np.arange(tables.n_levels)[None])[:, 0]
    else:
        scores = scores_of(criterion, next(blocks(np.arange(count)))[1])
    return Offers(tables.segments, scores, np.ones(count, np.int64), tests, blocks)
