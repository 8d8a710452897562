"""The cuts along an order: of a number, of ranked levels, or of a projection."""

from copy import replace
from typing import ClassVar

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.growth.blocks import BLOCK, Block
from treealg.growth.listing import Blocks, Listing, Offer
from treealg.growth.row_losses import cut_savings
from treealg.growth.search import Search, Segments
from treealg.inference.flat_tests import FlatTests
from treealg.runtime.arrays import TIE, Array, Floats, Ints
from treealg.runtime.records import record

_MOST_PACKED = 40
"""More classes than this would take `kernels.count_sides` too many passes."""


@frozen
class CutRules:
    """C4.5's refinements, which `thresholds` describes."""

    class_share: float = 0.0
    cap: float = np.inf
    slack: float = 0.0
    resolution: float = 0.0


@record
class Cuts(Listing):
    """Each cut is its position in its segment of an order: the number of entries to its left."""

    order: Array
    positions: Array
    tried: Ints
    rules: CutRules
    is_two_way: ClassVar[bool] = True

    def blocks(self, may_pad: bool = False) -> Blocks:
        size, count = self.search.sums.totals.shape[1] - 1, len(self.positions)
        # Threads wait for each other less over larger blocks, for which a large table has room.
        numbers = min(max(BLOCK, self.order.size // 2), 2 * BLOCK)
        carried, stride = np.empty((3, size)), max(numbers // (2 * size), 64) | 1
        for first in range(0, count, stride):
            last = min(first + stride, count)
            yield slice(first, last), self._swept(first, last, carried)

    def block(self) -> Block:
        carried = np.empty((3, self.search.sums.totals.shape[1] - 1))
        return self._swept(0, len(self.positions), carried)

    def _swept(self, first: int, last: int, carried: Floats) -> Block:
        """The block of a span of the cuts, given what is `carried` from the one before."""
        sums, starts = self.search.sums, self.search.frontier.starts
        addends, nodes, columns = sums.addends, self.segments.nodes, self.segments.columns
        if addends.are_ones and addends.slots <= _MOST_PACKED:
            sides, totals, counts, low, high = kernels.count_sides(
                self.order, starts, nodes, columns, self.offsets, self.positions,
                addends.slot, sums.totals, first, last, carried,
            )  # fmt: skip
        else:
            sides, totals, counts, low, high = kernels.sweep(
                self.order, starts, nodes, columns, self.offsets, self.positions,
                addends.slot, addends.amounts, addends.fractions, sums.totals,
                addends.least, addends.are_whole, first, last, carried,
            )  # fmt: skip
        if high - low < len(nodes):
            nodes, columns = nodes[low:high], columns[low:high]
        return Block(sides, totals, counts, self.tested(columns), (nodes,))

    def tested(self, columns: Ints) -> Ints:
        """The feature that a criterion is told of, for each of these columns of the order."""
        return columns

    def savings(self) -> Floats:
        return cut_savings(self.search, self.order, self.segments, self.positions, self.offsets)

    def offers(self, scores: Floats) -> list[Offer]:
        tried = self.tried - self._count_close() if self.rules.resolution else self.tried
        if self.order.size <= 8 * BLOCK:
            return [Offer(self, scores, lambda: tried, self.rules.slack)]
        # The losers would take three times as much room as the order.
        best, top = kernels.first_best(scores, self.offsets, self.rules.slack)
        has_won = best >= 0
        rivalries = None if self.rivalries is None else self.rivalries[has_won]
        winners = replace(self.take(best[has_won]), rivalries=rivalries)
        return [Offer(winners, top[has_won], lambda: tried[has_won])]

    def _count_close(self) -> Ints:
        """How many of each segment's cuts part two values that are closer than the resolution."""
        frontier, counts = self.search.frontier, np.empty_like(self.tried)
        cuts = self.order, frontier.starts, *self.segments, self.offsets, self.positions
        values = self.search.data.matrix, frontier.rows
        kernels.count_close(*cuts, *values, self.rules.resolution, counts)
        return counts

    def take(self, chosen: Ints) -> Cuts:
        counts = np.diff(chosen.searchsorted(self.offsets))
        kept = counts.nonzero()[0]
        offsets = np.append(0, counts[kept].cumsum())
        segments, positions = self.segments.take(kept), self.positions[chosen]
        return replace(self, segments=segments, offsets=offsets, positions=positions)

    def tests(self, chosen: Ints) -> FlatTests:
        search, (nodes, columns) = self.search, self.segments
        data, frontier = search.data, search.frontier
        records, thresholds = kernels.cut_tests(
            self.order, frontier.starts, nodes, columns, self.offsets, self.positions, chosen,
            data.matrix, frontier.rows, search.sums.addends.weights, data.schema.n_levels,
        )  # fmt: skip
        return FlatTests(records, thresholds)


def list_cuts(search: Search, order: Array, segments: Segments, rules: CutRules) -> Cuts:
    """The cuts that leave enough rows on both sides, less those that provably cannot win."""
    (nodes, columns), addends = segments, search.sums.addends
    share = rules.class_share and rules.class_share / len(search.data.schema.classes or [None])
    may_skip = bool(search.criterion.convex and not rules.slack and not rules.resolution)
    # An entry that adds nothing would make a tie, in which the lower cut must not be left out.
    by_slot = may_skip and addends.amounts.shape[1] == 1 and addends.least > 0
    nodes, columns, offsets, positions, tried = kernels.list_cuts(
        order, search.frontier.starts, nodes, columns,
        addends.slot, addends.amounts, addends.fractions, search.sums.totals,
        search.enough_rows, share, rules.cap * (1 - TIE), may_skip and search.is_planar, by_slot,
    )  # fmt: skip
    return Cuts(search, Segments(nodes, columns), offsets, order, positions, tried, rules)
