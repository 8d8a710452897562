"""The search when gaps take part in it, as they do under the routings `learned` and `branch`."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from attrs import evolve, frozen

from treealg import kernels
from treealg.core.tests import presence_test
from treealg.criteria.criterion import Criterion
from treealg.growth.listing import GivenTests, Offer, scored
from treealg.growth.placement import Placement
from treealg.growth.search import Search, Segments
from treealg.growth.splitters import Task, best_offers
from treealg.inference.flat_tests import as_given
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Flags, Ints, lowest_tie


def has_gaps(search: Search, segments: Segments) -> Flags:
    """Whether some row lacks the feature, in each segment."""
    frontier, found = search.frontier, np.empty(len(segments.nodes), bool)
    kernels.find_gaps(frontier.starts, frontier.rows, search.data.matrix, *segments, found)
    return found


def offers_with_gaps(search: Search, tasks: Sequence[Task], apart: bool) -> list[Offer]:
    """Each column's best candidate, with its gaps placed as well as they can be.

    A feature that has gaps has one more candidate, which is last: known against missing.
    """
    complete, gappy = [], []
    for splitter, segments, added in tasks:
        lacks = has_gaps(search, segments) | (not splitter.by_segment)
        complete += [(splitter, segments.take(~lacks), added)] * (not lacks.all())
        gappy += [(splitter, segments.take(lacks), added)] * bool(lacks.any())
    offers = best_offers(_placing(search, apart), gappy)
    rivals = _known_or_not(search, [own for splitter, own, _ in gappy if splitter.by_segment])
    return best_offers(search, complete) + _winners(search, offers, list(rivals))


def _placing(search: Search, apart: bool) -> Search:
    """Gaps may make a small branch large enough, so the size limit waits until they are placed.

    A convex score's shortcuts know nothing of a limit that is applied after them.
    """
    criterion = search.criterion
    if isinstance(criterion, Criterion) and search.min_samples_leaf > 1:
        criterion = evolve(criterion, convex=False)
    placement = Placement(apart, search.enough_rows)
    return evolve(search, criterion=criterion, min_samples_leaf=0, placement=placement)


@frozen(eq=False)
class _KnownOrNot(GivenTests):
    """The known rows against the gaps. No threshold keeps an infinite value with the former."""

    def branches(self, chosen: Ints, frontier: Frontier) -> Ints:
        branch = GivenTests.branches(self, chosen, frontier)
        has_infinity = np.maximum.reduceat(branch, frontier.starts[:-1]) > 0
        return ((branch < 0) & ~frontier.per_entry(has_infinity)).astype(np.int64)

    def take(self, chosen: Ints) -> Self:
        offsets, tests = np.arange(len(chosen) + 1), self.tests(chosen)
        return evolve(self, segments=self.segments.take(chosen), offsets=offsets, given=tests)


def _known_or_not(search: Search, batches: Sequence[Segments]) -> Iterator[Offer]:
    schema = search.data.schema
    for segments in batches:
        columns, which = np.unique(segments.columns, return_inverse=True)
        tests = as_given(schema, [presence_test(schema.features[c]) for c in columns]).take(which)
        listing = _KnownOrNot(search, segments, np.arange(len(which) + 1), tests)
        for _, scores in scored(search.criterion, [listing]):
            yield from listing.offers(scores)


def _winners(search: Search, offers: list[Offer], rivals: list[Offer]) -> list[Offer]:
    """The offers, less those that a rival beats, and then the rivals that beat them."""
    shape = (
        search.frontier.n_nodes,
        1 + max((o.segments.columns.max(initial=0) for o in offers + rivals), default=0),
    )
    scores, is_beaten, winners = np.full(shape, -np.inf), np.zeros(shape, bool), []
    for offer in offers:
        scores[offer.segments] = offer.scores
    for listing, segments, best, own, _ in rivals:
        is_beaten[segments] = wins = scores[segments] < lowest_tie(own)
        ones = np.ones(np.count_nonzero(wins), np.int64)
        winners.append(Offer(listing, segments.take(wins), best[wins], own[wins], ones.copy))
    return [o._replace(best=np.where(is_beaten[o.segments], -1, o.best)) for o in offers] + winners
