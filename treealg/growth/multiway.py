"""The splitter that gives each level a branch."""

import numpy as np

from treealg.core.schema import Nominal
from treealg.core.tests import LOOKUP
from treealg.growth.listing import Blocks, Listing, Splitter
from treealg.growth.search import Search, Segments
from treealg.growth.tables import Tables, level_tables
from treealg.inference.flat_tests import FlatTests, flat_tests
from treealg.runtime.arrays import Ints
from treealg.runtime.parts import part
from treealg.runtime.records import record


@part
def multiway() -> Splitter:
    """One branch for each level of a nominal feature, even for a level that no row here has.

    The criterion sees only the branches that have rows, unless it `ignores_empty` ones.

    >>> ta.grow(ta.datasets.play_tennis(), splitter=ta.multiway()).root.test
    Partition(feature='Outlook', groups=(('Sunny',), ('Overcast',), ('Rain',)))
    """
    return Splitter(_candidates, (Nominal,), by_segment=True)


@record
class _EveryLevel(Listing):
    """A candidate for each table, whose branches are the table's levels."""

    tables: Tables

    def blocks(self, may_pad: bool = False) -> Blocks:
        return self.tables.blocks(np.arange(len(self)), may_pad)

    def take(self, chosen: Ints) -> Listing:
        return _listed(self.search, self.tables.take(chosen))

    def tests(self, chosen: Ints) -> FlatTests:
        columns = self.segments.columns[chosen]
        widths = self.search.data.schema.n_levels[columns]
        own_codes = np.arange(widths.max(), dtype=float)
        return flat_tests(LOOKUP, columns, np.zeros(len(chosen)), 0, widths, own_codes)


def _listed(search: Search, tables: Tables) -> Listing:
    return _EveryLevel(search, tables.segments, np.arange(len(tables.offsets)), tables)


def _candidates(search: Search, segments: Segments) -> list[Listing]:
    features = search.data.schema.features
    widest = max(len(feature.levels) for feature in features if isinstance(feature, Nominal))
    search.criterion.require_branches(max(widest, 2))
    tables = level_tables(search, segments)
    return [_listed(search, tables.take(tables.large_enough(search.enough_rows)))]
