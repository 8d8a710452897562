"""The splitter that gives each level a branch."""

from collections.abc import Sequence

import numpy as np

from treealg.core.arrays import Ints
from treealg.core.bulk import many
from treealg.core.parts import part
from treealg.core.schema import Nominal
from treealg.core.tests import Partition, Test
from treealg.criteria.candidates import Candidates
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
    return list(map(_every_level, tables_of(search, segments, search.enough_rows)))


def _every_level(tables: Tables) -> Offers:
    criterion, count = tables.search.criterion, len(tables.codes)
    everything = _candidates(tables)

    def blocks(chosen: Ints) -> Blocks:
        is_all = len(chosen) == count
        yield slice(None), everything if is_all else _candidates(tables.take(chosen))

    def tests(chosen: Ints) -> Sequence[Test]:
        features = [tables.feature(segment) for segment in chosen.tolist()]
        levels = {feature.name: feature.levels for feature in features}
        groups = [tuple(zip(own)) for own in levels.values()]
        by_name = dict(zip(levels, many(Partition, len(levels), levels, groups)))
        return [by_name[feature.name] for feature in features]

    if isinstance(criterion, RowCriterion):
        scores = tables.score_by_rows(np.arange(tables.n_levels)[None])[:, 0]
    else:
        scores = scores_of(criterion, everything)
    return Offers(tables.segments, scores, np.ones(count, np.int64), tests, blocks)


def _candidates(tables: Tables) -> Candidates:
    known, columns = tables.sums[:-1].sum(-1).T, tables.segments.columns
    return tables.search.candidates(
        tables.sums.transpose(2, 0, 1), known, tables.missing, None, columns
    )
