"""A sum of trees as boxes of cells, on each of which one tree has one value."""

from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from attrs import evolve, field, frozen

from treealg.analysis.grid import Grid
from treealg.analysis.overlay import MAX_REGIONS, Mixture, Piece, overlay
from treealg.core.conditions import Interval, Region, is_possible
from treealg.core.ensemble import Ensemble
from treealg.core.lowering import checked
from treealg.core.nodes import Node, Split, splits_of
from treealg.core.recursion import walk_with
from treealg.core.regions import reach
from treealg.core.terms import margin_shape, term
from treealg.core.tests import Partition
from treealg.runtime.arrays import Array, Flags, Floats, Ints, ranges, starts_of
from treealg.runtime.errors import BadValueError, BudgetError

MAX_GAP_BOXES = 2_000_000
"""The most boxes that writing out a whole sum's routing of gaps may give."""


@frozen(eq=False)
class Boxes:
    """Terms, each of which divides all the grid's points among its boxes.

    Term t has the boxes from `terms[t]` to `terms[t + 1]`. Box b rules out the runs of cells from
    `starts[b]` to `starts[b + 1]`, where `runs` is `(runs, 2)`: a first and a last cell. It adds
    `values[b]`, which for one model is its part of the margin and then 1 if its rows are refused.
    """

    grid: Grid
    terms: Ints
    starts: Ints
    runs: Array
    values: Floats
    memo: dict[object, Any] = field(factory=dict, init=False)

    @cached_property
    def term_of(self) -> Ints:
        """The term of each box."""
        return np.arange(len(self.terms) - 1).repeat(np.diff(self.terms))

    @cached_property
    def magnitudes(self) -> Floats:
        """For each column of the values, the most that the terms' absolute values add up to."""
        return cast(Floats, np.maximum.reduceat(np.abs(self.values), self.terms[:-1]).sum(0))

    def runs_of(self, boxes: Ints) -> tuple[Ints, Array]:
        """How many runs each of some boxes has, and those runs."""
        sizes = self.starts[boxes + 1] - self.starts[boxes]
        return sizes, self.runs[ranges(self.starts[boxes], sizes)]

    def around(self, point: Ints) -> Flags:
        """The region about a point in which every term stays in the same box."""
        cells = point.astype(np.int32)[self.grid.axis_of][self.runs[:, 0]]
        misses = ((self.runs[:, 0] <= cells) & (cells <= self.runs[:, 1])).nonzero()[0]
        holds = np.ones(len(self.values), bool)
        holds[self.starts.searchsorted(misses, "right") - 1] = False
        _, runs = self.runs_of(holds.nonzero()[0])
        ends, count = (runs[:, 0], runs[:, 1] + 1), len(self.grid) + 1
        opened, closed = (np.bincount(end, minlength=count) for end in ends)
        return cast(Flags, (opened - closed).cumsum()[:-1] == 0)

    def without(self, is_dropped: Flags) -> Boxes:
        """The same boxes, less some of their runs."""
        kept_before = starts_of((~is_dropped).astype(np.int64))
        return evolve(self, starts=kept_before[self.starts], runs=self.runs[~is_dropped])


def boxes_of(grid: Grid, model: Ensemble, domain: Region, mixes: bool) -> Boxes:
    """A valid model's boxes, given a condition on each feature that says only if it has gaps.

    Unless the model `mixes` its leaves' values, it refuses a row that is divided.
    """
    domain = {
        subject: domain.get(subject) or Interval(subject, missing=float(axis.has_gap))
        for subject, axis in grid.axes.items()
    }
    (width,), count = margin_shape(model) or (1,), 0
    parts = [_term(grid, domain, [{}], np.zeros((1, width + 1)))]  # So there is always a term.
    for number, tree in enumerate(model):
        adds, root = term(model, number), checked(tree).root
        regions, mixtures = zip(*_pieces(grid, root, domain, MAX_GAP_BOXES - count))
        values = np.zeros((len(regions), width + 1))
        for own, mixture in zip(values, mixtures):
            if len(mixture) == 1:
                own[:-1] = adds(mixture[0][0].value)
            elif mixture and mixes:
                own[:-1] = sum(fraction * adds(leaf.value) for leaf, fraction in mixture)
            else:
                own[-1] = 1
        count += max(len(regions) - tree.n_leaves, 0)
        parts.append(_term(grid, domain, regions, values))
    boxes = stacked(parts)
    if not np.isfinite(boxes.magnitudes).all():
        raise BadValueError("The model's values must add up to finite numbers. Use map_leaves.")
    return boxes


def _pieces(grid: Grid, root: Node, domain: Region, room: int) -> list[tuple[Region, Mixture]]:
    """The regions in which a tree has one outcome: one for each leaf, if rows always move whole."""
    splits = splits_of(root)
    strays = [split for split in splits if _has_strays(split, domain)]
    if all(_moves_gaps_whole(split, domain) for split in strays):

        def down(split: Split, region: Region | None) -> Sequence[Region | None]:
            return () if region is None else reach(split, region)

        reached = walk_with(root, down, cast(Region | None, domain))
        return [(r, [(node, 1.0)]) for node, r in reached if r is not None and not node.children]
    limit = 10 * len(splits) + min(MAX_REGIONS, room)
    try:
        pieces = overlay(grid.schema, Piece(domain, [[(root, 1.0)]]), limit)
        return [(piece.region, piece.mixtures[0]) for piece in pieces]
    except BudgetError:
        raise BudgetError(
            "The model divides rows with gaps, or asks surrogates, in too many ways to list. Let "
            "fewer features be missing, as in where={'age': None}, or move gaps whole with "
            'route_missing(tree, by="majority").'
        ) from None


def _has_strays(split: Split, domain: Region) -> bool:
    """Whether a split's test cannot answer some of the rows."""
    if isinstance(split.test, Partition):
        return is_possible(split.test.narrow(domain)[-1])
    return bool(domain[split.test.subject].missing)


def _moves_gaps_whole(split: Split, domain: Region) -> bool:
    """Whether all that a test cannot answer is gaps, and they go down one branch."""
    is_whole = split.routing.whole_branch is not None and not split.routing.surrogates
    return is_whole and not split.test.narrow(domain)[-1].has_values


def _term(grid: Grid, domain: Region, regions: Iterable[Region], values: Floats) -> Boxes:
    """One term, with a box for each region."""
    known: dict[int, list[int]] = {id(condition): [] for condition in domain.values()}
    ends, starts = array("i"), [0]
    for region in regions:  # Regions keep the order of the domain, which is that of the axes.
        for condition in region.values():
            if (runs := known.get(id(condition))) is None:
                runs = known[id(condition)] = grid.axes[condition.subject].ruled_out(condition)
            ends.fromlist(runs)
        starts.append(len(ends) // 2)
    runs_array = np.reshape(ends, (-1, 2))
    return Boxes(grid, np.array([0, len(values)]), np.array(starts), runs_array, values)


def stacked(parts: Sequence[Boxes]) -> Boxes:
    """All the terms of several sets of boxes on one grid."""
    terms, starts, runs, values = map(
        np.concatenate,
        zip(*((np.diff(p.terms), np.diff(p.starts), p.runs, p.values) for p in parts)),
    )
    return Boxes(parts[0].grid, starts_of(terms), starts_of(starts), runs, values)
