"""Contingency tables: the sums of each level of a feature, or of each branch of a test."""

from collections.abc import Iterator

import numpy as np

from treealg import kernels
from treealg.growth.blocks import Block
from treealg.growth.codes import LevelCodes
from treealg.growth.node_sums import Addends
from treealg.growth.search import Search, Segments
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Array, Floats, Ints, ranges, starts_of
from treealg.runtime.records import record

PADDING = 4000
"""A criterion takes about as long over this many zeros as over one more call."""


@record
class Tables:
    """A table for each of some segments, with the levels `offsets[t]` up to `offsets[t + 1]`.

    Only the levels that occur are listed. Each has its code, and a row of `sums` that ends with
    its rows and its weight. `totals` are as in a `Block`.
    """

    segments: Segments
    offsets: Ints
    codes: Ints
    sums: Floats
    totals: Floats

    @property
    def sizes(self) -> Ints:
        """How many levels each table has."""
        return self.offsets[1:] - self.offsets[:-1]

    def total(self, per_level: Array) -> Array:
        """Each table's total of its levels' items."""
        totals: Array = np.add.reduceat(per_level, self.offsets[:-1])
        return totals

    def take(self, chosen: Ints) -> Tables:
        """Some of the tables."""
        sizes = self.sizes[chosen]
        levels, totals = ranges(self.offsets[chosen], sizes), self.totals.take(chosen, -1)
        arrays = starts_of(sizes), self.codes[levels], self.sums.take(levels, 0), totals
        return Tables(self.segments.take(chosen), *arrays)

    def large_enough(self, rows: float) -> Ints:
        """The tables in which two levels or more have this many rows."""
        return (self.total(self.sums[:, -2] >= rows) >= 2).nonzero()[0]

    def by_size(self, chosen: Ints, spare: int = 0) -> Iterator[tuple[Ints, Ints]]:
        """The chosen tables that are of each size, with their levels `(size, tables)`.

        They join those of the next size if that takes no more than `spare` absent levels, -1.
        """
        sizes = self.sizes[chosen]
        counts, done, waiting = np.bincount(sizes), 0, 0
        found = counts.nonzero()[0].tolist()
        for size, following in zip(found, [*found[1:], np.inf]):
            waiting += int(counts[size])
            if waiting * (following - size) > spare:
                at = ((sizes > done) & (sizes <= size)).nonzero()[0]
                steps, tables = np.arange(size)[:, None], chosen[at]
                yield tables, np.where(steps < sizes[at], steps + self.offsets[tables], -1)
                done, waiting = size, 0

    def blocks(self, chosen: Ints, may_pad: bool) -> Iterator[tuple[Ints, Block]]:
        """The chosen tables as candidates with a branch for each level, after their positions."""
        by_sum = np.zeros((self.sums.shape[1] - 1, len(self.sums) + 1))  # The last level is empty.
        by_sum[:, :-1] = self.sums.T[:-1]
        for at, levels in self.by_size(chosen, may_pad * PADDING // len(by_sum)):
            sides, ones = by_sum.take(levels, 1), np.ones(len(at), np.int64)
            nodes, columns = self.segments.take(at)
            yield at, Block(sides, self.totals.take(at, -1), ones, columns, (nodes,))


def tabulate(
    coded: LevelCodes, frontier: Frontier, addends: Addends, segments: Segments, least: float = 0.0
) -> Tables:
    """The tables of the segments in which two levels or more occur.

    One with fewer than `least` rows outside its largest level is left out too.
    """
    nodes, columns, offsets, codes, sums, totals = kernels.tabulate(
        coded.codes, coded.firsts, coded.places, frontier.rows, frontier.starts,
        segments.nodes, segments.columns, addends.slot, addends.amounts, addends.fractions,
        addends.weights, addends.slots, addends.count_rows, least,
    )  # fmt: skip
    return Tables(Segments(nodes, columns), offsets, codes, sums, totals)


def level_tables(search: Search, segments: Segments, least: float = 0.0) -> Tables:
    """The tables of some nominal features, as `tabulate` makes them."""
    assert search.codes is not None
    return tabulate(search.codes, search.frontier, search.sums.addends, segments, least)
