"""The splitter that divides a feature's levels in two."""

import functools
from typing import ClassVar

import numpy as np

from treealg import kernels
from treealg.core.schema import Nominal
from treealg.growth.blocks import BLOCK, Block
from treealg.growth.listing import Blocks, Listing, Offer, Splitter, offers_of
from treealg.growth.search import Search, Segments
from treealg.growth.tables import Tables, level_tables
from treealg.inference.flat_tests import FlatTests
from treealg.runtime.arrays import Array, Floats, Ints, first_best
from treealg.runtime.errors import require_number
from treealg.runtime.parts import part
from treealg.runtime.records import record
from treealg.runtime.threads import CELLS_PER_JOB, batches

MOST_EXHAUSTIVE = 20
_SLOPES = np.empty(0)
"""Given no responses, the kernel ranks levels by their slopes."""


@part
def subsets(*, exhaustive: int = 12, trust_order: bool = False) -> Splitter:
    """Divide the levels of a nominal feature in two. A level with no rows joins the larger side.

    Levels are put in order of their mean response, and the cuts along that order come first. For
    a convex criterion on two classes or one number, the best subset is among those. Otherwise, or
    if `min_samples_leaf` forbids that cut, every subset is tried where at most `exhaustive` (up
    to 20) levels occur. Beyond that the cuts alone are a heuristic, and with several classes the
    order is that of the first principal component of the levels' class proportions. Like rpart,
    `trust_order` keeps to the cuts even when `min_samples_leaf` forbids the best.

    >>> ta.grow(ta.datasets.play_tennis(), splitter=ta.subsets()).root.test
    Partition(feature='Outlook', groups=(('Sunny', 'Rain'), ('Overcast',)))
    """
    require_number("exhaustive", exhaustive, 0, MOST_EXHAUSTIVE, whole=True)

    def candidates(search: Search, segments: Segments) -> list[Listing]:
        tables = level_tables(search, segments, search.enough_rows)
        if search.criterion.convex and search.is_planar:  # Breiman and others (1984), theorem 4.5.
            return _listings(search, tables, 0, 0 if trust_order else exhaustive)
        return _listings(search, tables, exhaustive, 0)

    return Splitter(candidates, (Nominal,), by_segment=True)


@functools.cache
def _masks(size: int) -> Ints:
    """As bits, the subsets that are no cuts and leave out the last of so many levels."""
    masks = np.arange(2 ** max(size - 1, 0))
    others: Ints = masks[masks & (masks + 1) != 0]
    return others


@record
class _Subsets(Listing):
    """The subsets of each table's levels, numbered as `kernels.subsets` describes.

    Some tables, of up to `widest` levels, have all of theirs, and the rest only the cuts. The size
    limit matters only if a level `is_small`. Where it forbids the best cut, a table of up to
    `if_forbidden` levels is listed again, with all.
    """

    tables: Tables
    ranked: Ints
    widest: int
    is_small: bool
    if_forbidden: int
    is_two_way: ClassVar[bool] = True

    @property
    def _subsets(self) -> tuple[Array, ...]:
        """The subsets as a kernel takes them."""
        return self.tables.offsets, self.tables.sums, self.ranked, _masks(self.widest), self.offsets

    def blocks(self, may_pad: bool = False) -> Blocks:
        offsets, totals = self.offsets, self.tables.totals
        for job in batches(offsets, BLOCK // (2 * totals.shape[1])):
            sides, counts = kernels.sum_subsets(*self._subsets, job.start, job.stop)
            nodes, columns = self.segments.take(job)
            block = Block(sides, totals[..., job], counts, columns, (nodes,))
            yield slice(offsets.item(job.start), offsets.item(job.stop)), block

    def block(self) -> Block:
        segments = self.segments
        sides, counts = kernels.sum_subsets(*self._subsets, 0, len(segments.nodes))
        return Block(sides, self.tables.totals, counts, segments.columns, (segments.nodes,))

    def _limited(self, scores: Floats, most_levels: int) -> tuple[Floats, Ints]:
        """The scores under the size limit, and the tables that `kernels.forbid_small` doubts."""
        limit = self.search.enough_rows, most_levels
        allowed, doubtful = kernels.forbid_small(*self._subsets, scores, *limit)
        return allowed, doubtful

    def allowed(self, scores: Floats) -> Floats:
        return self._limited(scores, 0)[0]

    def offers(self, scores: Floats) -> list[Offer]:
        if not self.is_small:
            return Listing.offers(self, scores)
        allowed, doubtful = self._limited(scores, self.if_forbidden)
        offers = Listing.offers(self, allowed)
        if len(doubtful):
            again = _listings(self.search, self.tables.take(doubtful), self.if_forbidden, 0)
            offers += offers_of(self.search.criterion, again)
        return offers

    def tests(self, chosen: Ints) -> FlatTests:
        levels = self.tables.codes, self.segments.columns, chosen, self.search.data.schema.n_levels
        return FlatTests(*kernels.subset_tests(*self._subsets, *levels))


def _listings(search: Search, tables: Tables, exhaustive: int, if_forbidden: int) -> list[Listing]:
    """All the subsets of the tables with up to `exhaustive` levels, and the cuts of the others.

    Levels are ranked by their slopes, or else along their principal component.
    """
    passive = search.statistics.passive
    responses = _SLOPES if search.is_planar else _components(tables, exhaustive, passive)
    ranking = responses, search.sums.addends.slots == 2, passive > 0
    offsets, ranked, widest, is_small = kernels.list_subsets(
        tables.offsets, tables.sums, *ranking, exhaustive, search.enough_rows
    )
    if len(jobs := batches(offsets, 4 * CELLS_PER_JOB)) > 1:
        parts = (tables.take(np.r_[job]) for job in jobs)
        return [own for part in parts for own in _listings(search, part, exhaustive, if_forbidden)]
    kind = widest, is_small, if_forbidden
    return [_Subsets(search, tables.segments, offsets, tables, ranked, *kind)]


def _components(tables: Tables, exhaustive: int, passive: int) -> Floats:
    """Each level's place along its table's first component, or 0 if all subsets will be tried."""
    places = np.zeros(len(tables.codes))
    wide = (tables.sizes > max(exhaustive, 2)).nonzero()[0]
    for _, levels in tables.by_size(wide) if len(wide) else ():
        sums = tables.sums[levels.T]
        places[levels] = _first_component(sums[..., : -2 - passive], sums[..., -1:]).T
    return places


def _first_component(sums: Floats, weights: Floats) -> Floats:
    """For `(tables, levels, sums)`, each level's place along the axis on which they vary most.

    This is the heuristic of Coppersmith, Hong and Hosking (1999). The furthest level is positive.
    """
    weights = np.maximum(weights, 5e-324)
    centred = sums / weights - sums.sum(1, keepdims=True) / weights.sum(1, keepdims=True)
    axes = np.linalg.svd(centred * np.sqrt(weights), full_matrices=False)[2][:, 0]
    places = np.einsum("tls,ts->tl", centred, axes)
    furthest = np.take_along_axis(places, first_best(np.abs(places))[:, None], 1)
    signed: Floats = places * np.sign(furthest)
    return signed
