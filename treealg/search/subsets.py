"""The splitter that divides a feature's levels in two."""

import functools
from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from treealg import kernels
from treealg.core.arrays import Flags, Floats, Ints, lowest_tie, some, starts_of
from treealg.core.bulk import many
from treealg.core.errors import require_number
from treealg.core.parts import part
from treealg.core.schema import Nominal
from treealg.core.tests import Partition, Test
from treealg.core.threads import batches, in_parallel
from treealg.criteria.criterion import Criterion, RowCriterion, scores_of
from treealg.search.order import CELLS_PER_JOB
from treealg.search.responses import by_response
from treealg.search.search import BLOCK, Blocks, Offers, Search, Segments, Splitter
from treealg.search.tables import Tables, tables_of

MOST_EXHAUSTIVE = 20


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
    return Splitter(functools.partial(_offer, exhaustive, trust_order), (Nominal,))


def _offer(exhaustive: int, trust_order: bool, search: Search, segments: Segments) -> list[Offers]:
    if (tables := tables_of(search, segments)) is None:
        return []
    tables = (
        by_response(tables, exhaustive) if len(tables.codes) > 2 * len(tables.sizes) else tables
    )
    may_try_all = (tables.sizes > 2) & (tables.sizes <= exhaustive)
    if not (search.may_skip and search.is_planar):
        return [_offers(_try(tables, may_try_all))]
    cuts = _try(tables, np.zeros_like(may_try_all))
    if not trust_order and some(is_doubtful := may_try_all & cuts.best_is_forbidden()):
        return [_offers(_try(tables, is_doubtful))]
    return [_offers(cuts)]


class _Tried(NamedTuple):
    """Subsets, of which segment s has `firsts[s]` up to `firsts[s + 1]`, scored at any size."""

    tables: Tables
    firsts: Ints
    masks: Ints
    scores: Floats
    is_valid: Flags

    def best_is_forbidden(self) -> Flags:
        """Whether the size limit rules out each segment's best."""
        allowed = np.where(self.is_valid, self.scores, -np.inf)
        best, unlimited = np.maximum.reduceat([allowed, self.scores], self.firsts[:-1], axis=1)
        is_forbidden: Flags = best < lowest_tie(unlimited)
        return is_forbidden

    def goes_right(self, chosen: Ints) -> tuple[Tables, Flags]:
        """The chosen subsets' tables, and which levels part from the earliest in the schema."""
        segments = self.firsts.searchsorted(chosen, "right") - 1
        tables, numbers = self.tables.take(segments), chosen - self.firsts[segments]
        masks = self.masks[np.maximum(numbers - tables.sizes + 2, 0) - 1]
        is_cut, positions = tables.per_level(numbers < tables.sizes - 1), tables.positions
        is_in = np.where(
            is_cut, positions <= tables.per_level(numbers), tables.per_level(masks) >> positions & 1
        )
        is_earliest = tables.codes == tables.per_level(tables.reduce(tables.codes, np.minimum))
        return tables, is_in != tables.per_level(is_in[is_earliest])


@functools.cache
def _masks(size: int) -> Ints:
    """The subsets without the last of so many levels that are no cuts, as bits; then a filler."""
    numbers = np.arange(2 ** (size - 1))
    return np.append(numbers[numbers & (numbers + 1) != 0], 0)


def _try(tables: Tables, tries_all: Flags) -> _Tried:
    """Score each segment's cuts along its order and, where asked, then all its other subsets."""
    search, criterion, sizes = tables.search, tables.search.criterion, tables.sizes
    counts, widest = sizes - 1, int(sizes.max(where=tries_all, initial=1))
    counts[tries_all] = (1 << counts[tries_all]) - 1
    firsts, width = starts_of(counts), tables.sums.shape[1]
    tried = _Tried(tables, firsts, _masks(widest), np.empty(firsts[-1]), np.ones(firsts[-1], bool))

    def by_rows(block: slice) -> None:
        those, goes_right = tried.goes_right(np.arange(block.start, block.stop))
        tried.scores[block] = those.score_by_rows(goes_right.astype(np.int64))

    def by_sums(criterion: Criterion, job: slice) -> None:
        block = slice(firsts[job.start], firsts[job.stop])
        sides = np.empty((2, width, block.stop - block.start))
        subsets = tables.offsets[job.start :], firsts[job.start : job.stop + 1], tried.masks
        kernels.sum_subsets(
            tables.sums, *subsets, np.empty(1 << widest), sides.reshape(2 * width, -1)
        )
        is_valid = tried.is_valid[block] = np.minimum(*sides[:, -1]) >= search.enough_rows
        tried.scores[block] = scores_of(
            criterion, tables.candidates(sides, job, counts[job]), is_valid
        )

    if isinstance(criterion, RowCriterion):
        work = search.frontier.sizes[tables.segments.nodes].repeat(counts)
        in_parallel(by_rows, batches(work, CELLS_PER_JOB))
    else:
        in_parallel(functools.partial(by_sums, criterion), batches(counts, BLOCK // (2 * width)))
    return tried


def _offers(tried: _Tried) -> Offers:
    scores = np.where(tried.is_valid, tried.scores, -np.inf)
    picked, at = tried.tables.search.pick(scores, tried.firsts)
    counts = np.add.reduceat(scores > -np.inf, tried.firsts[:-1])[at]

    def tests(chosen: Ints) -> Sequence[Test]:
        return _tests(*tried.goes_right(picked[chosen]))

    def blocks(chosen: Ints) -> Blocks:
        tables, right = tried.goes_right(picked[chosen])
        sides = [tables.reduce(tables.sums * side[:, None]).T for side in (~right, right)]
        yield slice(None), tables.candidates(np.array(sides), slice(None))

    return Offers(tried.tables.segments.take(at), scores[picked], counts, tests, blocks)


def _tests(tables: Tables, right: Flags) -> Sequence[Test]:
    columns = tables.segments.columns.tolist()
    features = {column: tables.feature(column) for column in set(columns)}
    counts = np.array([len(features[column].levels) for column in columns])
    starts = starts_of(counts)
    left_weights, right_weights = (tables.reduce(tables.weights * side) for side in (~right, right))
    goes_right = (left_weights < lowest_tie(right_weights)).repeat(counts)
    goes_right[tables.per_level(starts[:-1]) + tables.codes] = right
    # As bytes, the sides are keys under which equal tests are built once.
    lefts, rights, bounds = (~goes_right).tobytes(), goes_right.tobytes(), pairwise(starts.tolist())
    keys = [(column, lefts[a:b], rights[a:b]) for column, (a, b) in zip(columns, bounds)]
    distinct = dict.fromkeys(keys)
    names = [features[column].name for column, _, _ in distinct]
    groups = [
        (
            tuple(compress(features[column].levels, left)),
            tuple(compress(features[column].levels, right)),
        )
        for column, left, right in distinct
    ]
    built = dict(zip(distinct, many(Partition, len(names), names, groups)))
    return [built[key] for key in keys]
