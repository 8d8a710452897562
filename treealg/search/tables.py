"""The sums of each level of a nominal feature, at a batch of nodes."""

from collections.abc import Iterator

import numpy as np
from attrs import evolve, frozen

from treealg import kernels
from treealg.core.arrays import Floats, Ints, ranges, starts_of
from treealg.core.schema import Discrete
from treealg.core.threads import in_parallel
from treealg.criteria.candidates import Candidates
from treealg.search.branchings import Branchings
from treealg.search.order import CELLS_PER_JOB
from treealg.search.search import Search, Segments


@frozen(eq=False)
class Tables:
    """Segments at which equally many levels occur.

    `codes` and `weights` are `(segments, levels)`. `sums` is `(sums + 1, segments, levels)`, with
    the rows last, and `missing` is `(segments, sums)`.
    """

    search: Search
    segments: Segments
    codes: Ints
    weights: Floats
    sums: Floats
    missing: Floats

    @property
    def n_levels(self) -> int:
        """How many levels occur in each segment."""
        return int(self.codes.shape[1])

    def feature(self, segment: int) -> Discrete:
        """One segment's feature."""
        feature = self.search.data.schema.features[self.segments.columns[segment]]
        assert isinstance(feature, Discrete)
        return feature

    def take(self, chosen: Ints | slice) -> "Tables":
        """Some of the segments."""
        arrays = (
            self.codes[chosen],
            self.weights[chosen],
            self.sums[:, chosen],
            self.missing[chosen],
        )
        return Tables(self.search, self.segments.take(chosen), *arrays)

    def sorted_by(self, keys: Floats) -> "Tables":
        """The tables with each one's levels in the order of their keys."""
        at = np.arange(len(keys))[:, None], keys.argsort(kind="stable")
        return evolve(self, codes=self.codes[at], weights=self.weights[at], sums=self.sums[:, *at])

    def candidates(self, sides: Floats) -> Candidates:
        """A batch from `(branches, sums + 1, segments, candidates of each)`."""
        counts, known = np.full(sides.shape[2], sides.shape[3]), self.sums[:-1].sum(-1).T
        flat = sides.reshape(*sides.shape[:2], -1)
        return self.search.candidates(flat, known, self.missing, counts, self.segments.columns)

    def score_by_rows(self, groupings: Ints) -> Floats:
        """`(segments, groupings)` scores, from the rows, of each way to give levels a branch."""
        search, frontier, (columns, nodes) = self.search, self.search.frontier, self.segments
        sizes = frontier.sizes[nodes]
        rows = frontier.rows[ranges(frontier.starts[nodes], sizes)]
        values = search.data.matrix[rows, columns.repeat(sizes)]
        # Each entry's position among its segment's levels, by one search over all segments.
        span, segment = self.codes.max() + 1, np.arange(len(nodes))
        keys = (self.codes + span * segment[:, None]).ravel()
        by_key = keys.argsort()
        wanted = np.nan_to_num(values) + span * segment.repeat(sizes)
        level = by_key[keys.searchsorted(wanted, sorter=by_key)] % self.n_levels

        def scores(some: Ints) -> Floats:
            branch = np.where(np.isnan(values), -1, some[:, level]).ravel()
            repeated = Segments(np.tile(columns, len(some)), np.tile(nodes, len(some)))
            return Branchings(search, repeated, branch).scores().reshape(len(some), -1)

        pieces = min(len(groupings), 1 + len(groupings) * len(rows) // CELLS_PER_JOB)
        return np.concatenate([scores(some) for some in np.array_split(groupings, pieces)]).T


def tables_of(search: Search, segments: Segments, least: float = 0) -> Iterator[Tables]:
    """The tables of the segments where two levels have `least` rows, grouped by how many occur."""
    entries, frontier, order = search.tally.entries, search.frontier, search.order
    missing = np.zeros((len(segments.nodes), entries.n_sums))

    def runs(job: slice) -> tuple[Ints, Ints, Floats, Floats]:
        offsets, *found = kernels.sum_runs(
            order, frontier.starts, *segments.take(job), *entries.arrays, missing[job]
        )
        return offsets[1:] - offsets[:-1], *found

    counts, examples, sums, sizes = map(
        np.concatenate, zip(*in_parallel(runs, search.jobs(segments)))
    )
    codes = search.data.matrix[frontier.rows[examples], segments.columns.repeat(counts)]
    sums, firsts = np.vstack([sums.T, sizes[:, 0]]), counts.cumsum() - counts
    large = starts_of((sizes[:, 0] >= least).astype(np.int64))
    counts *= large[firsts + counts] - large[firsts] >= 2
    for count in (np.bincount(counts)[2:].nonzero()[0] + 2).tolist():
        chosen = (counts == count).nonzero()[0]
        at = firsts[chosen, None] + np.arange(count)
        arrays = codes[at].astype(np.int64), sizes[at, 1], sums.take(at, axis=1), missing[chosen]
        yield Tables(search, segments.take(chosen), *arrays)
