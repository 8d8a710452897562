"""The cells into which some trees' tests divide each feature."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import cast

import numpy as np
from attrs import frozen

from treealg.analysis.polytopes import total
from treealg.core.conditions import Condition, Interval, Levels, Region, Subject, features_of
from treealg.core.nodes import Node, splits_of
from treealg.core.schema import Discrete, Schema
from treealg.core.tests import Partition
from treealg.runtime.arrays import Flags, Floats, Ints, starts_of


@frozen(eq=False)
class Axis:
    """The cells of a feature or a weighted sum: its levels or intervals, and last any gap.

    Cells are numbered through all the axes, and `start` is this one's first.
    """

    subject: Subject
    start: int
    feature: Discrete | None
    cuts: list[float]
    has_gap: bool

    @cached_property
    def gap(self) -> int:
        """The cell after those of the known values."""
        return self.start + (len(self.feature.levels) if self.feature else len(self.cuts) + 1)

    @cached_property
    def cells(self) -> slice:
        """Its part of a region."""
        return slice(self.start, self.gap + self.has_gap)

    def ends(self) -> Floats:
        """`(2, cells)`: each cell's least and greatest number, as a matrix holds them."""
        above = [math.nextafter(cut, math.inf) for cut in self.cuts]
        ends = np.array([[-math.inf, *above], [*self.cuts, math.inf]])
        if self.feature:
            ends = np.tile(np.arange(len(self.feature.levels)), (2, 1))
        return np.hstack([ends, np.full((2, int(self.has_gap)), math.nan)])

    def ruled_out(self, condition: Condition) -> list[int]:
        """The first and last cell of each run of cells in which no value meets a condition."""
        ends = [self.start - 1]
        for first, last in self._allowed(condition):
            ends += first, last
        if condition.missing and self.has_gap:
            ends += self.gap, self.gap
        ends.append(self.cells.stop)
        between = zip(ends[::2], ends[1::2])
        return [end for a, b in between if b - a > 1 for end in (a + 1, b - 1)]

    def _allowed(self, condition: Condition) -> Iterator[tuple[int, int]]:
        if isinstance(condition, Levels):
            codes = cast(Discrete, self.feature).codes
            for code in sorted(codes[level] for level in condition.levels if level in codes):
                yield self.start + code, self.start + code
        elif condition.has_values:
            first, last = (bisect_left(self.cuts, end) for end in (condition.least, condition.high))
            yield self.start + first, self.start + last

    def cell_of(self, number: float) -> int:
        """The cell of a number, as a matrix holds it."""
        if math.isnan(number):
            return self.gap
        return self.start + (int(number) if self.feature else bisect_left(self.cuts, number))

    def first_run(self, region: Flags) -> range:
        """A region's first open cells that make one condition: a level, an interval or the gap."""
        first = self.start + int(region[self.cells].argmax())
        if self.feature or first == self.gap:
            return range(first, first + 1)
        _, run = next(groupby(region[first : self.gap].tolist()))
        return range(first, first + len(list(run)))

    def condition(self, run: range) -> Condition:
        """That the subject is in a run of cells."""
        first, end, is_gap = run.start - self.start, run.stop - self.start, run.start == self.gap
        if self.feature:
            return Levels(self.feature.name, self.feature.levels[first:end], float(is_gap))
        if is_gap:
            return Interval(self.subject, math.inf, math.inf, 1.0)
        low = self.cuts[first - 1] if first else None
        return Interval(
            self.subject, low, self.cuts[end - 1] if end <= len(self.cuts) else math.inf
        )


@frozen(eq=False)
class Grid:
    """An axis for each feature, in order, and then for each weighted sum that is tested.

    A point is a cell on each axis, and no test tells two rows at one point apart.
    """

    schema: Schema
    axes: Mapping[Subject, Axis]

    @cached_property
    def starts(self) -> Ints:
        """The first cell of each axis, and last the number of cells."""
        return starts_of(np.array([a.cells.stop - a.start for a in self.axes.values()], np.int64))

    @cached_property
    def axis_of(self) -> Ints:
        """The position of each cell's axis."""
        return np.arange(len(self.axes)).repeat(np.diff(self.starts))

    @cached_property
    def ends(self) -> Floats:
        """`(2, cells)`: each cell's least and greatest number."""
        return np.hstack([np.empty((2, 0)), *(axis.ends() for axis in self.axes.values())])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def cells_of(self, region: Region) -> Flags:
        """The cells that have a value in a region."""
        cells = np.ones(len(self), bool)
        for subject in region.keys() & self.axes.keys():
            ends = self.axes[subject].ruled_out(region[subject])
            for first, last in zip(ends[::2], ends[1::2]):
                cells[first : last + 1] = False
        return cells

    def point_of(self, numbers: Floats) -> Ints:
        """The point of one row of a matrix."""
        row = dict(zip(self.schema.names, numbers.tolist()))
        return np.array([axis.cell_of(total(s, row)) for s, axis in self.axes.items()], np.int64)


def grid_of(schema: Schema, roots: Iterable[Node], features: Region) -> Grid:
    """The grid of some checked trees, given a condition on each feature.

    An axis has a cell for gaps if its condition allows them, or that of any feature of its sum.
    """
    cuts: dict[Subject, set[float]] = {name: set() for name in schema.names}
    for split in (split for root in roots for split in splits_of(root)):
        for test in (split.test, *(surrogate.test for surrogate in split.routing.surrogates)):
            if not isinstance(test, Partition):
                cuts.setdefault(test.subject, set()).add(test.threshold)
    axes, start = dict[Subject, Axis](), 0
    for subject, own in cuts.items():
        feature = schema[subject] if isinstance(subject, str) else None
        levels = feature if isinstance(feature, Discrete) else None
        has_gap = any(features[name].missing for name in features_of(subject))
        axes[subject] = Axis(subject, start, levels, sorted(own - {math.inf}), has_gap)
        start = axes[subject].cells.stop
    return Grid(schema, axes)
