"""Two terms as one, whose boxes are the overlaps of theirs.

A bound on a difference of sums is loose if it takes the best of one tree and the worst of its near
twin. Subtracted tree by tree, what is alike in the two cancels before any bound is taken.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treealg import kernels
from treealg.analysis.boxes import Boxes
from treealg.runtime.arrays import Ints, starts_of

MAX_TRIALS = 10_000_000
"""Terms with more pairs of boxes than this to try are kept apart."""

MAX_GROWTH = 16
"""So are those whose overlaps would outnumber their boxes by more than this factor."""

NO_BOXES = np.empty(0, np.int64)


class Match(NamedTuple):
    """The boxes of two terms. The `twins`, `(pairs, 2)`, are known to be equal; the rest are not.

    A term that has no counterpart is matched with no boxes.
    """

    first: Ints
    second: Ints
    twins: Ints


def overlaps(boxes: Boxes, matches: Iterable[Match]) -> list[Ints]:
    """The new terms, each `(pairs, 2)`. Box 0, which is everywhere and adds nothing, fills in."""
    grid, terms = boxes.grid, []
    cells, axes = np.arange(len(grid)), grid.axis_of
    ranks = np.stack(
        [cells, cells + 1, grid.starts[axes], grid.starts[axes + 1]], 1, dtype=np.int32
    )
    for first, second, twins in matches:
        out, count = np.empty((MAX_GROWTH * (len(first) + len(second)), 2), np.int64), -1
        if bool(len(first)) == bool(len(second)) and len(first) * len(second) <= MAX_TRIALS:
            count = kernels.pair_boxes(boxes.starts, boxes.runs, ranks, first, second, out)
        if count >= 0:
            terms.append(np.concatenate([twins, out[:count]]))
        else:
            terms.append(np.outer(np.append(twins[:, 0], first), [1, 0]))
            terms.append(np.outer(np.append(twins[:, 1], second), [0, 1]))
    return [pairs for pairs in terms if len(pairs)]


def paired(boxes: Boxes, terms: Iterable[Ints]) -> Boxes:
    """The boxes of some `overlaps`, with the values of each pair's first, then its second."""
    terms = [np.zeros((1, 2), np.int64), *terms]
    pairs, grid = np.concatenate(terms), boxes.grid
    sizes, runs = boxes.runs_of(pairs.ravel())
    owners = (np.arange(len(sizes)) // 2).repeat(sizes)
    # Number the cells on through the boxes, and leave room between axes, so that runs join only
    # within one axis of one box.
    shifts = owners * (len(grid) + len(grid.axes)) + grid.axis_of[runs[:, 0]]
    order = np.argsort(runs[:, 0] + shifts, kind="stable")
    shifts, runs = shifts[order], runs[order]
    lasts = np.maximum.accumulate(runs[:, 1] + shifts)
    opens = np.flatnonzero(runs[:, 0] + shifts > np.append(-2, lasts[:-1]) + 1)
    closes = np.append(opens[1:], len(runs))[: len(opens)] - 1
    joined = np.stack([runs[opens, 0], lasts[closes] - shifts[opens]], 1).astype(np.int32)
    starts = starts_of(np.bincount(owners[opens], minlength=len(pairs)))
    values = boxes.values[pairs].reshape(len(pairs), -1)
    return Boxes(grid, starts_of(np.array([len(term) for term in terms])), starts, joined, values)
