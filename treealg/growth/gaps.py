"""The search when gaps take part in it, as they do under the routings `learned` and `branch`."""

from collections.abc import Iterator, Sequence
from copy import replace
from typing import ClassVar

import numpy as np
from attrs import evolve

from treealg import kernels
from treealg.core.tests import presence_test
from treealg.criteria.criterion import Criterion
from treealg.growth.blocks import BLOCK, Block
from treealg.growth.listing import Blocks, Listing, Offer, offers_of
from treealg.growth.placement import Placement
from treealg.growth.search import Search, Segments
from treealg.growth.splitters import Task, best_offers
from treealg.inference.flat_tests import FlatTests, as_given
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Flags, Floats, Ints
from treealg.runtime.records import record
from treealg.runtime.threads import slices


def has_gaps(search: Search, segments: Segments) -> Flags:
    """Whether some row lacks the feature, in each segment."""
    frontier, found = search.frontier, np.empty(len(segments.nodes), bool)
    kernels.find_gaps(frontier.starts, frontier.rows, search.data.matrix, *segments, found)
    return found


def offers_with_gaps(search: Search, tasks: Sequence[Task], apart: bool) -> list[Offer]:
    """The candidates, each scored with its gaps placed as well as they can be.

    A feature that has gaps has one more candidate, which is last: known against missing.
    """
    complete, gappy = [], []
    for splitter, segments, added in tasks:
        lacks = has_gaps(search, segments) | (not splitter.by_segment)
        complete += [(splitter, segments.take(~lacks), added)] * (not lacks.all())
        gappy += [(splitter, segments.take(lacks), added)] * bool(lacks.any())
    offers = best_offers(_placing(search, apart), gappy)
    presence = _known_or_not(search, [own for splitter, own, _ in gappy if splitter.by_segment])
    return best_offers(search, complete) + offers + offers_of(search.criterion, presence)


def _placing(search: Search, apart: bool) -> Search:
    """Gaps may make a small branch large enough, so the size limit waits until they are placed.

    A convex score's shortcuts know nothing of a limit that is applied after them.
    """
    criterion = search.criterion
    if isinstance(criterion, Criterion) and search.min_samples_leaf > 1:
        criterion = evolve(criterion, convex=False)
    placement = Placement(apart, search.enough_rows)
    return replace(search, criterion=criterion, min_samples_leaf=0, placement=placement)


@record
class _KnownOrNot(Listing):
    """One candidate for each segment: its known rows against its gaps, whose sums are `sides`."""

    sides: Floats
    is_two_way: ClassVar[bool] = True

    @staticmethod
    def of(search: Search, segments: Segments, sides: Floats, kept: Ints) -> _KnownOrNot:
        """The listing of some of the segments."""
        offsets = np.arange(len(kept) + 1)
        return _KnownOrNot(search, segments.take(kept), offsets, sides.take(kept, -1))

    def take(self, chosen: Ints) -> Listing:
        return self.of(self.search, self.segments, self.sides, chosen)

    def blocks(self, may_pad: bool = False) -> Blocks:
        yield slice(None), self.block()

    def block(self) -> Block:
        totals, counts = np.zeros((2, len(self.sides), len(self))), np.ones(len(self), np.int64)
        totals[0] = self.sides[:, 0] + self.sides[:, 1]
        return Block(self.sides, totals, counts, self.segments.columns, self.segments[:1])

    def tests(self, chosen: Ints) -> FlatTests:
        schema = self.search.data.schema
        columns, which = np.unique(self.segments.columns[chosen], return_inverse=True)
        return as_given(schema, [presence_test(schema.features[c]) for c in columns]).take(which)

    def branches(self, chosen: Ints, frontier: Frontier) -> Ints:
        return (Listing.branches(self, chosen, frontier) < 0).astype(np.int64)


def _known_or_not(search: Search, gappy: Sequence[Segments]) -> Iterator[Listing]:
    """The tests of presence that leave enough rows on both sides."""
    frontier, addends = search.frontier, search.sums.addends
    entries = frontier.starts, frontier.rows, search.data.matrix
    for segments in gappy:
        for job in slices(len(segments.nodes), BLOCK // (2 * addends.n_sums)):
            some = segments.take(job)
            sides = np.zeros((addends.n_sums + 1, 2, len(some.nodes)))
            kernels.sum_gaps(
                *entries, *some, addends.slot, addends.amounts, addends.fractions, sides
            )
            fewer = np.minimum(*sides[-1])
            kept = ((fewer > 0) & (fewer >= search.enough_rows)).nonzero()[0]
            yield _KnownOrNot.of(search, some, sides, kept)
