"""The best cut along an order: of a number, of ranked levels, or of a projection."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.core.tests import Test
from treealg.criteria.criterion import RowCriterion, scores_of
from treealg.growth import row_losses
from treealg.growth.search import BLOCK, Blocks, Offers, Search, Segments
from treealg.growth.tally import NO_FLOATS, NO_SLOTS
from treealg.kernels.layouts import ENTRY, GAP, STRETCH
from treealg.runtime.arrays import TIE, Array, Floats, Ints, every
from treealg.runtime.threads import in_parallel


@frozen
class CutRules:
    """C4.5's refinements, which `thresholds` describes. `share` is of all the known rows."""

    share: float = 0.0
    cap: float = np.inf
    slack: float = 0.0
    resolution: float = 0.0


class Cuts(NamedTuple):
    """One cut in each segment of an order, as the number of entries to its left."""

    search: Search
    order: Array
    segments: Segments
    positions: Ints

    def take(self, chosen: Ints) -> "Cuts":
        """Some of the cuts."""
        return Cuts(self.search, self.order, self.segments.take(chosen), self.positions[chosen])

    def values(self, per_entry: Floats | None = None) -> Floats:
        """`(2, cuts)`: the values just below and just above, of features or of other columns."""
        frontier, sides = self.search.frontier, np.empty((2, len(self.positions)))
        source = self.search.data.matrix, frontier.rows
        if per_entry is not None:
            source = per_entry, np.arange(len(per_entry))
        cuts = *self.segments, self.positions
        kernels.beside_cuts(self.order, frontier.starts, *cuts, *source, sides)
        return sides

    def side_weights(self, cut: int) -> tuple[float, float]:
        """The known weight on each side of one cut."""
        span = self.search.frontier.span(self.segments.nodes[cut])
        cells = self.order[self.segments.columns[cut], span]
        weights = self.search.tally.entries.weights[span][cells[cells & GAP == 0] & ENTRY]
        return weights[: self.positions[cut]].sum(), weights[self.positions[cut] :].sum()


def midpoints(lows: Floats, highs: Floats) -> Floats:
    """A threshold between each pair of values, with `low <= threshold < high`."""
    thresholds = np.empty(len(lows))
    kernels.midpoints(lows, highs, thresholds)
    return thresholds


def offer_cuts(
    search: Search,
    order: Array,
    segments: Segments,
    tests: Callable[[Cuts], Sequence[Test]],
    rules: CutRules,
    first_column: int = 0,
) -> Offers:
    """The best cut in each segment. The order's columns are offered from `first_column` on."""
    shortcut = (NO_FLOATS, NO_SLOTS) if rules.slack or rules.resolution else _shortcut(search)
    search.tally.entries.lanes  # noqa: B018 (worked out once, before the threads need it)
    best = partial(_best_cuts, search, order, rules, shortcut, first_column)
    found = in_parallel(best, [segments.take(job) for job in search.jobs(segments)])
    columns, nodes, positions, scores, tried = (
        found[0] if len(found) == 1 else map(np.concatenate, zip(*found))
    )
    cuts = Cuts(search, order, Segments(columns, nodes), positions)

    def blocks(chosen: Ints) -> Blocks:
        those, offsets = cuts.take(chosen), np.arange(len(chosen) + 1)
        return _blocks(search, order, those.segments, those.positions, offsets, first_column)

    offered = Segments(columns + first_column if first_column else columns, nodes)
    return Offers(offered, scores, tried, lambda chosen: tests(cuts.take(chosen)), blocks)


def _shortcut(search: Search) -> tuple[Floats, Array]:
    """What `kernels.list_cuts` needs to leave out the cuts at which no convex score peaks."""
    entries = search.tally.entries
    if not search.may_skip:
        return NO_FLOATS, NO_SLOTS
    if search.is_planar:
        # Each entry's response less its node's mean, so that a useless feature's total hovers.
        slope, extent = search.frontier.per_entry(search.slopes(search.tally.sums)), entries.amounts
        response = extent[:, 0] * entries.slot if entries.slots == 2 else extent[:, 1]
        return response - slope * extent[:, 0], NO_SLOTS
    # An entry that adds nothing would make a tie, in which the lower cut must not be left out.
    counts_only = entries.are_whole or (entries.amounts.shape[1] == 1 and entries.amounts.min() > 0)
    return NO_FLOATS, entries.slot if counts_only else NO_SLOTS


def _best_cuts(
    search: Search,
    order: Array,
    rules: CutRules,
    shortcut: tuple[Floats, Array],
    first_column: int,
    segments: Segments,
) -> tuple[Ints, Ints, Ints, Floats, Ints]:
    frontier, criterion, count = search.frontier, search.criterion, len(segments.nodes)
    cuts = np.empty(frontier.sizes[segments.nodes].sum(), np.int64)
    offsets, tried = np.zeros(count + 1, np.int64), np.empty(count, np.int64)
    enough = search.enough_rows, rules.share, rules.cap * (1 - TIE)
    fractions = search.tally.entries.fractions
    scratch = np.empty(min(len(cuts), len(frontier.rows)) + 1)
    kernels.list_cuts(
        order,
        frontier.starts,
        *segments,
        fractions,
        *enough,
        *shortcut,
        scratch,
        cuts,
        offsets,
        tried,
    )
    cuts, scores = cuts[: offsets[-1]], np.empty(offsets[-1])
    if not isinstance(criterion, RowCriterion):
        for block, candidates in _blocks(search, order, segments, cuts, offsets, first_column):
            scores[block] = scores_of(criterion, candidates)
    elif len(cuts):
        scores = row_losses.score_cuts(search, order, segments, cuts, offsets)
    if rules.resolution:
        tried -= _count_close(search, order, segments, cuts, offsets, rules.resolution)
    picked, at = search.pick(scores, offsets, rules.slack)
    return *segments.take(at), cuts[picked], scores[picked], tried[at]


def _count_close(
    search: Search, order: Array, segments: Segments, cuts: Ints, offsets: Ints, resolution: float
) -> Ints:
    """How many of each segment's cuts part two values that are closer than the resolution."""
    frontier, counts = search.frontier, np.empty(len(segments.nodes), np.int64)
    values = search.data.matrix, frontier.rows
    kernels.count_close(
        order, frontier.starts, *segments, cuts, offsets, *values, resolution, counts
    )
    return counts


def _blocks(
    search: Search, order: Array, segments: Segments, cuts: Ints, offsets: Ints, first_column: int
) -> Blocks:
    """The sums on both sides of the cuts, a block at a time."""
    has_cuts = offsets[1:] > offsets[:-1]
    if not every(has_cuts):
        segments, offsets = segments.take(has_cuts), np.append(offsets[:-1][has_cuts], len(cuts))
    sweep, size = _sweep(search, order), search.tally.entries.n_sums + 1
    stride = max(BLOCK // (2 * size), 64) | 1
    for first in range(0, len(cuts), stride):
        last = min(first + stride, len(cuts))
        low, high = offsets.searchsorted((first, last - 1), "right").tolist()
        touched, counts = segments.take(slice(low - 1, high)), np.empty(high - low + 1, np.int64)
        sides, totals = np.empty((2 * size, last - first)), np.empty((2 * size, len(counts)))
        sweep(*touched, cuts, offsets[low - 1 :], first, sides, totals, counts)
        parents = totals[: size - 1].T, totals[size:-1].T, counts, touched.columns + first_column
        yield slice(first, last), search.candidates(sides.reshape(2, size, -1), *parents)


def _sweep(search: Search, order: Array) -> Callable[..., None]:
    """The kernel for this many sums, with its terms and room for what a block leaves the next."""
    entries, frontier = search.tally.entries, search.frontier
    if entries.lanes is None:
        terms = *entries.terms, np.empty((3, entries.n_sums + 1))
        return partial(kernels.sweep_slots, order, frontier.starts, *terms)
    scratch = np.empty(4 * STRETCH), np.empty(12)
    return partial(kernels.sweep_lanes, order, frontier.starts, *entries.lanes, *scratch)
