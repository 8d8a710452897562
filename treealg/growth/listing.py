"""The candidate tests that a splitter lists, and how any of them is scored.

This is the one place where the search meets a criterion, be it of sums or of rows.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import replace
from typing import ClassVar

import numpy as np
from attrs import field, frozen

from treealg import kernels
from treealg.core.schema import Feature
from treealg.criteria.criterion import Criterion, RowCriterion, checked_scores
from treealg.growth.blocks import BLOCK, Block, as_one_block
from treealg.growth.codes import LevelCodes
from treealg.growth.row_losses import branch_savings
from treealg.growth.search import Search, Segments
from treealg.growth.tables import Tables, tabulate
from treealg.inference.flat_tests import FlatTests
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Floats, Ints, starts_of
from treealg.runtime.records import record
from treealg.runtime.threads import CELLS_PER_JOB, batches

type Blocks = Iterator[tuple[Ints | slice, Block]]
"""The sums of a listing's valid candidates, each block after their positions in the listing."""


@record
class Offer:
    """A listing's candidates with their scores, as they enter the contest.

    `tried()` counts each segment's valid candidates. `slack` is as in `thresholds`.
    """

    listing: Listing
    scores: Floats
    tried: Callable[[], Ints]
    slack: float = 0.0


@record
class Listing:
    """Candidate tests, of which segment s has `offsets[s]` up to `offsets[s + 1]`.

    A splitter's own listing need only build its `tests`. The rest then follows from sending the
    rows through each, and it overrides what it can work out faster. Segments enter the contest
    under their own columns, or else under `rivalries`, where several may share one.
    """

    search: Search
    segments: Segments
    offsets: Ints
    rivalries: Ints | None = field(default=None, kw_only=True)
    is_two_way: ClassVar[bool] = False
    """Whether the blocks all have two branches, and so could be one `block`, in order."""

    def __len__(self) -> int:
        return self.offsets.item(-1)

    @property
    def columns(self) -> Ints:
        """The column in which each segment competes."""
        return self.segments.columns if self.rivalries is None else self.rivalries

    def owners(self, chosen: Ints) -> Ints:
        """The segment of each of these candidates."""
        return self.offsets.searchsorted(chosen, "right") - 1

    def tests(self, chosen: Ints) -> FlatTests:
        """The tests of some candidates."""
        raise NotImplementedError

    def take(self, chosen: Ints) -> Listing:
        """The listing of some candidates, given in rising order."""
        segments = self.segments.take(self.owners(chosen))
        return GivenTests(self.search, segments, np.arange(len(chosen) + 1), self.tests(chosen))

    def branches(self, chosen: Ints, frontier: Frontier) -> Ints:
        """The branch of each entry, or -1, in a frontier that has each chosen candidate's node."""
        return frontier.answers(self.tests(chosen), self.search.data.matrix, np.arange(len(chosen)))

    def _trials(self) -> Iterator[tuple[Ints, Ints, Tables, Ints]]:
        """Send the rows through some candidates at a time.

        That gives their positions, their entries' branches, and a table of the branches for those
        that fill two, with the place of each among the candidates.
        """
        search, everything = self.search, np.arange(len(self))
        segments = self.segments.take(self.owners(everything))
        for job in batches(starts_of(search.frontier.sizes[segments.nodes]), CELLS_PER_JOB):
            chosen, (frontier, entries) = everything[job], search.frontier.take(segments.nodes[job])
            branch = self.branches(chosen, frontier)
            codes = (branch + 1).astype(np.uint32)[:, None]
            tables = tabulate(
                LevelCodes(codes, np.array([0, branch.max() + 2]), np.array([0])),
                Frontier(np.arange(len(branch)), frontier.fractions, frontier.starts),
                search.sums.addends.take(entries),
                Segments(np.arange(len(chosen)), np.zeros_like(chosen)),
            )
            kept = tables.segments.nodes
            yield chosen, branch, replace(tables, segments=segments.take(chosen[kept])), kept

    def blocks(self, may_pad: bool = False) -> Blocks:
        """The sums of the branches that have rows or, if it `may_pad`, of some empty ones too."""
        for chosen, _, tables, kept in self._trials():
            for at, block in tables.blocks(tables.large_enough(self.search.enough_rows), False):
                yield chosen[kept[at]], block

    def block(self) -> Block:
        """The sums of all the candidates of a listing that `is_two_way`."""
        raise NotImplementedError

    def savings(self) -> Floats:
        """Each candidate's score under a criterion of rows: the loss that it saves."""
        scores, search = np.full(len(self), -np.inf), self.search
        for chosen, branch, tables, kept in self._trials():
            if len(valid := kept[tables.large_enough(search.enough_rows)]):
                nodes = self.segments.nodes[self.owners(chosen)]
                scores[chosen[valid]] = branch_savings(search, nodes, branch)[valid]
        return scores

    def allowed(self, scores: Floats) -> Floats:
        """The scores, with -inf for any candidate that the blocks have but the limits forbid."""
        return scores

    def offers(self, scores: Floats) -> list[Offer]:
        """What enters the contest, given the candidates' scores."""
        return [Offer(self, scores, lambda: np.add.reduceat(scores > -np.inf, self.offsets[:-1]))]


@record
class GivenTests(Listing):
    """Any tests at all, one for each segment."""

    given: FlatTests

    def tests(self, chosen: Ints) -> FlatTests:
        return self.given.take(chosen)


@frozen
class Splitter:
    """Which tests are candidates. `propose` makes one out of a plain function.

    `candidates(search, segments)` gets the features whose kind is in `kinds`, which no later
    splitter then sees. One that `adds` gets them too, but leaves them to the others as well: its
    best at each node makes a column of its own. One that goes `by_segment` looks at a feature at
    a time, so threads may share its work.

    >>> ta.multiway().kinds
    (<class 'treealg.core.schema.Nominal'>,)
    """

    candidates: Callable[[Search, Segments], Iterable[Listing]]
    kinds: tuple[type[Feature], ...]
    adds: bool = False
    by_segment: bool = field(default=False, kw_only=True)


def first_best_in_rows(table: Floats, slack: float = 0.0) -> Ints:
    """The winning column in each row of a table, or -1."""
    best: Ints = kernels.best_columns(np.ascontiguousarray(table), slack)
    return best


def scored(
    criterion: Criterion | RowCriterion, listings: Iterable[Listing]
) -> Iterator[tuple[Listing, Floats]]:
    """Each listing with the score of each of its candidates, in any order.

    On a small table a call to the criterion costs more than its work, so small listings share one.
    """
    small = []
    for listing in listings:
        if not (count := listing.offsets.item(-1)):
            continue
        if isinstance(criterion, RowCriterion):
            scores = listing.savings()
            if criterion.gate:
                scores = scores + next(scored(criterion.gate, [listing]))[1]
            yield listing, scores
        elif listing.is_two_way and 4 * count * listing.search.sums.totals.shape[1] < BLOCK:
            small.append(listing)
        else:
            scores = np.empty(count) if listing.is_two_way else np.full(count, -np.inf)
            for at, block in listing.blocks(criterion.ignores_empty):
                scores[at] = _block_scores(criterion, listing.search, block)
            yield listing, scores
    if small:
        assert isinstance(criterion, Criterion)
        blocks = [listing.block() for listing in small]
        scores = _block_scores(criterion, small[0].search, as_one_block(blocks))
        for listing, block in zip(small[:-1], blocks):
            count = block.sides.shape[2]
            yield listing, scores[:count]
            scores = scores[count:]
        yield small[-1], scores


def offers_of(criterion: Criterion | RowCriterion, listings: Iterable[Listing]) -> list[Offer]:
    """The listings' candidates, scored."""
    pairs = scored(criterion, listings)
    return [offer for listing, scores in pairs for offer in listing.offers(scores)]


def _block_scores(criterion: Criterion, search: Search, block: Block) -> Floats:
    names, places, placement = search.data.schema.names, search.places, search.placement
    # A selector's own measures see the gaps aside, as they do under any routing.
    if placement is None or criterion is not search.criterion:
        return checked_scores(criterion, block.candidates(names, places), search.enough_rows)

    def placed(branch: int) -> Floats:
        is_too_wide = criterion.two_branches and branch > 1
        joined = block if is_too_wide else block.with_gaps_in(branch)
        return checked_scores(criterion, joined.candidates(names, places), placement.enough_rows)

    return placement.scores(block.sides[-1], block.totals[1, -1].repeat(block.counts), placed)
