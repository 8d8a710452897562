"""The splitter of extremely randomised trees."""

from copy import replace

import numpy as np

from treealg import kernels
from treealg.core.schema import Continuous, Ordinal
from treealg.growth.cuts import CutRules, Cuts
from treealg.growth.draws import uniforms
from treealg.growth.listing import Splitter
from treealg.growth.search import Search, Segments
from treealg.inference.flat_tests import FlatTests
from treealg.runtime.arrays import Array, Floats, Ints
from treealg.runtime.parts import part
from treealg.runtime.records import record

_PURPOSE = 2


@part
def random_thresholds() -> Splitter:
    """One threshold for each number or ordinal feature, uniform over its range at the node.

    This is the splitter of extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). A draw
    depends on the `seed` and the node's path, and one that leaves a side too small is dropped.

    >>> data = ta.dataset({"x": [0, 10], "y": ["a", "b"]}, target="y")
    >>> 0 <= ta.grow(data, splitter=ta.random_thresholds(), seed=1).root.test.threshold < 10
    True
    """
    return Splitter(_candidates, (Continuous, Ordinal), by_segment=True)


@record
class _DrawnCuts(Cuts):
    """One cut for each segment, which keeps the threshold that was drawn for it."""

    thresholds: Floats

    def take(self, chosen: Ints) -> _DrawnCuts:
        cuts = self.positions[chosen], self.thresholds[chosen]
        return _listing(self.search, self.segments.take(chosen), *cuts)

    def tests(self, chosen: Ints) -> FlatTests:
        tests, drawn = Cuts.tests(self, chosen), self.thresholds[chosen]
        is_ordinal = self.search.data.schema.n_levels[self.segments.columns[chosen]] > 0
        return replace(tests, thresholds=np.where(is_ordinal, np.floor(drawn), drawn))


def _listing(search: Search, segments: Segments, cuts: Array, thresholds: Floats) -> _DrawnCuts:
    offsets, tried = np.arange(len(cuts) + 1), np.ones(len(cuts), np.int64)
    return _DrawnCuts(search, segments, offsets, search.order, cuts, tried, CutRules(), thresholds)


def _candidates(search: Search, segments: Segments) -> list[_DrawnCuts]:
    frontier, matrix, count = search.frontier, search.data.matrix, len(segments.nodes)
    luck = uniforms(search.keys, _PURPOSE, matrix.shape[1])[segments]
    cuts, thresholds = np.empty(count, np.uint32), np.empty(count)
    rows = matrix, frontier.rows, frontier.fractions, search.enough_rows
    kernels.draw_cuts(search.order, frontier.starts, *segments, *rows, luck, cuts, thresholds)
    kept = cuts.nonzero()[0]
    return [_listing(search, segments.take(kept), cuts[kept], thresholds[kept])]
