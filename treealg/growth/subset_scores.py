"""The best subset of the levels in each of some tables.

A table's subsets are numbered: first the cuts along its order, and then the others.
"""

import functools
from typing import NamedTuple

import numpy as np

from treealg import kernels
from treealg.criteria.criterion import Criterion, RowCriterion, scores_of
from treealg.growth.order import CELLS_PER_JOB
from treealg.growth.search import BLOCK
from treealg.growth.tables import Tables
from treealg.runtime.arrays import Flags, Floats, Ints, every, lowest_tie, ranges, starts_of
from treealg.runtime.threads import batches, in_parallel


class Best(NamedTuple):
    """The subsets to offer, and for every table whether the size limit forbids a better one."""

    segments: Ints
    numbers: Ints
    scores: Floats
    tried: Ints
    is_forbidden: Flags


@functools.cache
def _masks(size: int) -> Ints:
    """As bits, the subsets that are no cuts and leave out the last of so many levels."""
    masks = np.arange(2 ** (size - 1))
    others: Ints = masks[masks & (masks + 1) != 0]
    return others


def goes_right(tables: Tables, numbers: Ints) -> Flags:
    """Given a subset for each table, whether each level parts from the earliest in the schema."""
    positions, beyond = tables.positions, numbers - (tables.sizes - 1)
    is_in = positions <= tables.per_level(numbers)
    if not every(is_cut := beyond < 0):
        masks = tables.per_level(_masks(tables.sizes[~is_cut].max())[np.maximum(beyond, 0)])
        is_in = np.where(tables.per_level(is_cut), is_in, masks >> positions & 1 == 1)
    is_earliest = tables.codes == tables.per_level(tables.reduce(tables.codes, np.minimum))
    parts: Flags = is_in != tables.per_level(is_in[is_earliest])
    return parts


def best_subsets(tables: Tables, tries_all: Flags) -> Best:
    """Each table's best cut or, where it `tries_all`, its best subset."""
    counts, widest = tables.sizes - 1, int(tables.sizes.max(where=tries_all, initial=1))
    counts[tries_all] = (1 << counts[tries_all]) - 1
    jobs = batches(counts, BLOCK // (2 * tables.sums.shape[1]))
    found = in_parallel(lambda job: _best(tables, job, counts[job], widest), jobs)
    return found[0] if len(found) == 1 else Best(*map(np.concatenate, zip(*found)))


def _best(tables: Tables, job: slice, counts: Ints, widest: int) -> Best:
    firsts, criterion = starts_of(counts), tables.search.criterion
    if isinstance(criterion, RowCriterion):
        scores = unlimited = _by_rows(tables, job, counts)
    else:
        scores, unlimited = _by_sums(criterion, tables, job, firsts, widest)
    is_forbidden = np.zeros(len(counts), bool)
    if scores is not unlimited:
        allowed, best = np.maximum.reduceat([scores, unlimited], firsts[:-1], axis=1)
        is_forbidden = allowed < lowest_tie(best)
    picked, at = tables.search.pick(scores, firsts)
    tried = (
        counts if every(is_valid := scores > -np.inf) else np.add.reduceat(is_valid, firsts[:-1])
    )
    return Best(at + job.start, picked - firsts[at], scores[picked], tried[at], is_forbidden)


def _by_sums(
    criterion: Criterion, tables: Tables, job: slice, firsts: Ints, widest: int
) -> tuple[Floats, Floats]:
    """The scores with the size limit, and without it."""
    sides, scratch = np.empty((2, tables.sums.shape[1], firsts[-1])), np.empty(1 << widest)
    subsets = tables.offsets[job.start :], firsts, _masks(widest)
    kernels.sum_subsets(tables.sums, *subsets, scratch, sides.reshape(-1, firsts[-1]))
    is_valid = np.minimum(*sides[:, -1]) >= tables.search.enough_rows
    scores = scores_of(criterion, tables.candidates(sides, job, firsts[1:] - firsts[:-1]), is_valid)
    return scores if every(is_valid) else np.where(is_valid, scores, -np.inf), scores


def _by_rows(tables: Tables, job: slice, counts: Ints) -> Floats:
    segments, numbers = np.arange(job.start, job.stop).repeat(counts), ranges(0 * counts, counts)

    def scores(some: slice) -> Floats:
        those = tables.take(segments[some])
        return those.score_by_rows(goes_right(those, numbers[some]).astype(np.int64))

    work = tables.search.frontier.sizes[tables.segments.nodes[segments]]
    return np.concatenate(list(map(scores, batches(work, CELLS_PER_JOB))))
