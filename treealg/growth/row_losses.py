"""Scoring splits by a loss that is worked out from the rows themselves."""

import numpy as np

from treealg.criteria.criterion import RowCriterion
from treealg.criteria.gains import denoised
from treealg.growth.search import Search, Segments
from treealg.kernels.layouts import ENTRY, GAP
from treealg.runtime.arrays import Floats, Ints, ranges, starts_of
from treealg.runtime.errors import BadValueError


def _prefix_losses(search: Search, entries: Ints, starts: Ints) -> Floats:
    criterion, tally = search.criterion, search.tally
    assert isinstance(criterion, RowCriterion)
    with np.errstate(all="ignore"):
        losses = criterion.losses(tally.y[entries], tally.entries.weights[entries], starts)
    losses = np.asarray(losses, float)
    if losses.shape != entries.shape or not np.isfinite(losses).all():
        fault = "NaN or infinity" if losses.shape == entries.shape else f"shape {losses.shape}"
        raise BadValueError(
            f"The criterion {criterion!r} returned {fault} for {len(entries):,} rows. "
            "It must return a finite loss for each row: that of its run up to there."
        )
    return losses


def _saving(search: Search, nodes: Ints, before: Floats, after: Floats) -> Floats:
    return denoised(before - after, before) / search.tally.weights[nodes]


def score_cuts(
    search: Search, order: Ints, segments: Segments, cuts: Ints, offsets: Ints
) -> Floats:
    """The loss that each cut saves, from one pass each way over each segment that has cuts."""
    counts = offsets[1:] - offsets[:-1]
    (columns, nodes), counts = segments.take(counts > 0), counts[counts > 0]
    firsts, sizes = search.frontier.starts[nodes], search.frontier.sizes[nodes]
    cells = order[columns.repeat(sizes), ranges(firsts, sizes)]
    is_known = cells & GAP == 0
    entries = (firsts.repeat(sizes) + (cells & ENTRY))[is_known]
    starts = starts_of(np.add.reduceat(is_known, starts_of(sizes)[:-1], dtype=np.int64))
    up_to = _prefix_losses(search, entries, starts)
    from_on = _prefix_losses(search, entries[::-1], len(entries) - starts[::-1])[::-1]
    at = starts[:-1].repeat(counts) + cuts
    before = up_to[starts[1:] - 1].repeat(counts)
    return _saving(search, nodes.repeat(counts), before, up_to[at - 1] + from_on[at])


def score_branchings(search: Search, nodes: Ints, branch: Ints, width: int) -> Floats:
    """The loss that each way of sending a node's entries to branches saves."""
    sizes, is_known = search.frontier.sizes[nodes], branch >= 0
    entries = ranges(search.frontier.starts[nodes], sizes)[is_known]
    candidate = np.arange(len(nodes)).repeat(sizes)[is_known]

    def total_losses(groups: Ints) -> Floats:
        by_group = groups.argsort(kind="stable")
        counts = np.bincount(groups)
        starts = starts_of(counts[counts > 0])
        losses = _prefix_losses(search, entries[by_group], starts)[starts[1:] - 1]
        return np.bincount(candidate[by_group[starts[:-1]]], losses, len(nodes)).astype(float)

    after = total_losses(candidate * width + branch[is_known])
    return _saving(search, nodes, total_losses(candidate), after)
