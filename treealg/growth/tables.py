"""The sums of each level of a nominal feature, at a batch of nodes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from treealg import kernels
from treealg.core.schema import Discrete
from treealg.criteria.candidates import Candidates
from treealg.growth.branchings import Branchings
from treealg.growth.search import Search, Segments
from treealg.growth.tally import NO_FLOATS
from treealg.runtime.arrays import Array, Floats, Ints, ranges, starts_of
from treealg.runtime.threads import in_parallel


@frozen(eq=False)
class Tables:
    """The levels that occur in some segments. Segment s has `offsets[s]` up to `offsets[s + 1]`.

    Each level has a code, a weight and a row of `sums`. Each segment has a row of `known` sums
    and one of `missing` ones. All three have the rows last.
    """

    search: Search
    segments: Segments
    offsets: Ints
    codes: Ints
    weights: Floats
    sums: Floats
    known: Floats
    missing: Floats

    @cached_property
    def sizes(self) -> Ints:
        """How many levels occur in each segment."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def positions(self) -> Ints:
        """Each level's position among its segment's."""
        return ranges(np.zeros_like(self.sizes), self.sizes)

    def per_level(self, per_segment: Array) -> Array:
        """Each segment's item, once for each of its levels."""
        return per_segment.repeat(self.sizes, axis=0)

    def reduce(self, per_level: Array, by: np.ufunc = np.add) -> Array:
        """Each segment's total, or its maximum or the like, of its levels' items."""
        reduced: Array = by.reduceat(per_level, self.offsets[:-1])
        return reduced

    def feature(self, column: int) -> Discrete:
        """One column's feature."""
        feature = self.search.data.schema.features[column]
        assert isinstance(feature, Discrete)
        return feature

    def take(self, chosen: Ints) -> "Tables":
        """Some of the segments, each any number of times."""
        sizes = self.sizes[chosen]
        levels = self._levels(ranges(self.offsets[chosen], sizes))
        totals = self.known.take(chosen, axis=0), self.missing.take(chosen, axis=0)
        return Tables(self.search, self.segments.take(chosen), starts_of(sizes), *levels, *totals)

    def rearranged(self, levels: Ints) -> "Tables":
        """The tables with each one's levels in another order."""
        codes, weights, sums = self._levels(levels)
        return evolve(self, codes=codes, weights=weights, sums=sums)

    def _levels(self, at: Ints) -> tuple[Ints, Floats, Floats]:
        return self.codes[at], self.weights[at], self.sums.take(at, axis=0)

    def by_size(self, chosen: Ints, spare: int = 0) -> Iterator[tuple[Ints, Ints]]:
        """The chosen segments that are of each size, with their levels `(size, segments)`.

        The segments are given as positions among the chosen ones. They join those of the next
        size if that takes no more than `spare` absent levels, which are -1.
        """
        sizes, firsts = self.sizes[chosen], self.offsets[chosen]
        counts, done, waiting = np.bincount(sizes), 0, 0
        found = counts.nonzero()[0].tolist()
        for size, following in zip(found, [*found[1:], np.inf]):
            waiting += int(counts[size])
            if waiting * (following - size) > spare:
                at = ((sizes > done) & (sizes <= size)).nonzero()[0]
                steps = np.arange(size)[:, None]
                yield at, np.where(steps < sizes[at], steps + firsts[at], -1)
                done, waiting = size, 0

    def candidates(
        self, sides: Floats, chosen: Ints | slice, counts: Ints | None = None
    ) -> Candidates:
        """A batch from `(branches, sums + 1, candidates)`: `counts` for each chosen segment."""
        totals = self.known[chosen, :-1], self.missing[chosen, :-1]
        return self.search.candidates(sides, *totals, counts, self.segments.columns[chosen])

    def score_by_rows(self, branches: Ints) -> Floats:
        """Each segment's score, from its rows, were its levels to take these branches."""
        search, frontier, (columns, nodes) = self.search, self.search.frontier, self.segments
        sizes = frontier.sizes[nodes]
        rows = frontier.rows[ranges(frontier.starts[nodes], sizes)]
        values = search.data.matrix[rows, columns.repeat(sizes)]
        # Each entry's level, by one search over all segments.
        bases = np.arange(len(nodes)) * (self.codes.max() + 1)
        keys = self.codes + self.per_level(bases)
        by_key = keys.argsort()
        level = by_key[keys[by_key].searchsorted(np.nan_to_num(values) + bases.repeat(sizes))]
        branch = np.where(np.isnan(values), -1, branches[level])
        return Branchings(search, self.segments, branch).scores()


def tables_of(search: Search, segments: Segments) -> Tables | None:
    """The tables of the segments in which two levels or more occur, if there are any."""
    entries, frontier, sizes = search.tally.entries, search.frontier, search.count_values(segments)
    varied = (sizes > 1).nonzero()[0]
    if not len(varied):
        return None
    segments, sizes = segments.take(varied), sizes[varied]
    offsets, width = starts_of(sizes), entries.n_sums + 1
    examples, weights = np.empty(offsets[-1], np.int64), np.empty(offsets[-1])
    sums, (known, missing) = np.zeros((offsets[-1], width)), np.zeros((2, len(sizes), width))

    entry_weights = entries.weights if search.data.is_weighted else NO_FLOATS

    def fill(job: slice) -> None:
        place = search.order, frontier.starts, *segments.take(job)
        levels = offsets[job.start :], examples, weights, sums
        kernels.sum_levels(*place, *entries.terms, entry_weights, *levels, known[job], missing[job])

    in_parallel(fill, search.jobs(segments))
    codes = search.data.matrix[frontier.rows[examples], segments.columns.repeat(sizes)]
    return Tables(search, segments, offsets, codes.astype(np.int64), weights, sums, known, missing)
