"""Scoring splits by a loss that is worked out from the rows themselves."""

import numpy as np

from treealg.criteria.criterion import RowCriterion, losses_of
from treealg.criteria.gains import denoised
from treealg.growth.search import Search, Segments
from treealg.kernels.layouts import ENTRY, GAP
from treealg.runtime.arrays import Array, Floats, Ints, ranges, starts_of


def _prefix_losses(search: Search, entries: Ints, starts: Ints) -> Floats:
    """For runs of entries end to end, the loss of each entry's run up to and including it."""
    assert isinstance(search.criterion, RowCriterion)
    y, weights = search.sums.y[entries], search.sums.addends.weights[entries]
    return losses_of(search.criterion, y, weights, starts)


def _saving(search: Search, nodes: Ints, before: Floats, after: Floats) -> Floats:
    return denoised(before - after, before) / search.sums.weights[nodes]


def cut_savings(
    search: Search, order: Array, segments: Segments, cuts: Ints, offsets: Ints
) -> Floats:
    """The loss that each cut saves, from one pass each way over each segment."""
    (nodes, columns), counts = segments, offsets[1:] - offsets[:-1]
    firsts, sizes = search.frontier.starts[nodes], search.frontier.sizes[nodes]
    items = order[columns.repeat(sizes), ranges(firsts, sizes)]
    entries, is_known = firsts.repeat(sizes) + (items & ENTRY), items & GAP == 0
    n_known = np.add.reduceat(is_known, starts_of(sizes)[:-1], dtype=np.int64)

    def losses(entries: Ints, sizes: Ints, cuts: Ints) -> tuple[Floats, Floats, Floats]:
        """At each cut of some runs, the loss of the whole run, and of the part on each side."""
        starts = starts_of(sizes)
        up_to = _prefix_losses(search, entries, starts)
        from_on = _prefix_losses(search, entries[::-1], len(entries) - starts[::-1])[::-1]
        at = starts[:-1].repeat(counts) + cuts
        return up_to[starts[1:] - 1].repeat(counts), up_to[at - 1], from_on[at]

    if search.placement is None:
        before, left, right = losses(entries[is_known], n_known, cuts)
        return _saving(search, nodes.repeat(counts), before, left + right)
    # An order ends with the gaps, right of every cut. Moved to the front, they lie left of it.
    gaps, runs = (sizes - n_known).repeat(counts), np.arange(len(sizes)).repeat(sizes)
    gaps_first = entries[(2 * runs + is_known).argsort(kind="stable")]
    before, left, right_and_gaps = losses(entries, sizes, cuts)
    _, left_and_gaps, right = losses(gaps_first, sizes, cuts + gaps)

    def placed(branch: int) -> Floats:
        after = left + right_and_gaps if branch else left_and_gaps + right
        if branch == 2:
            after = left + right + losses(gaps_first, sizes, np.maximum(gaps, 1))[1]
        return _saving(search, nodes.repeat(counts), before, after)

    return search.placement.scores(np.array([cuts, n_known.repeat(counts) - cuts]), gaps, placed)


def branch_savings(search: Search, nodes: Ints, branch: Ints) -> Floats:
    """The loss that each way of sending a node's entries to branches saves."""
    if search.placement is None:
        return _known_savings(search, nodes, branch)
    rows = np.zeros((branch.max() + 2, len(nodes)))  # The last are the gaps.
    np.add.at(rows, (branch, np.arange(len(nodes)).repeat(search.frontier.sizes[nodes])), 1)
    return search.placement.scores(
        rows[:-1],
        rows[-1],
        lambda to: _known_savings(search, nodes, np.where(branch < 0, to, branch)),
    )


def _known_savings(search: Search, nodes: Ints, branch: Ints) -> Floats:
    sizes, is_known = search.frontier.sizes[nodes], branch >= 0
    entries = ranges(search.frontier.starts[nodes], sizes)[is_known]
    candidate = np.arange(len(nodes)).repeat(sizes)[is_known]

    def total_losses(groups: Ints) -> Floats:
        by_group = groups.argsort(kind="stable")
        starts = starts_of(np.unique_counts(groups).counts)
        losses = _prefix_losses(search, entries[by_group], starts)[starts[1:] - 1]
        return np.bincount(candidate[by_group[starts[:-1]]], losses, len(nodes)).astype(float)

    after = total_losses(candidate * (branch.max() + 1) + branch[is_known])
    return _saving(search, nodes, total_losses(candidate), after)
