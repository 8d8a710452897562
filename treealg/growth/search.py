"""A batch of nodes whose tests are being sought, and what splitters offer for it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.core.schema import Feature
from treealg.core.tests import Test
from treealg.criteria.candidates import Candidates, Parents
from treealg.criteria.resolving import AnyCriterion
from treealg.criteria.statistics import Statistics
from treealg.data.dataset import Dataset
from treealg.growth.order import CELLS_PER_JOB, sort_within
from treealg.growth.tally import Tally
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import TIE, Array, Flags, Floats, Ints
from treealg.runtime.threads import batches

BLOCK = 200_000
"""How many numbers a criterion gets at once: its work stays in cache, and repays the call."""

STEEPEST = 1e250
"""The slope of sums with no extent, such as a gradient whose Hessian is 0."""


class Segments(NamedTuple):
    """Pairs of a column and a node."""

    columns: Ints
    nodes: Ints

    def take(self, chosen: Ints | Flags | slice) -> "Segments":
        """Some of the pairs."""
        return Segments(self.columns[chosen], self.nodes[chosen])


@frozen(eq=False)
class Search:
    """Nodes with their sums, and the rules by which their candidates are judged.

    `keys` seed each node's random draws. With `keep_all`, splitters offer every candidate and
    not just each feature's best.
    """

    data: Dataset
    tally: Tally
    criterion: AnyCriterion
    statistics: Statistics
    min_samples_leaf: float
    keys: Array
    inherited_order: Array | None = None
    keep_all: bool = False

    @property
    def frontier(self) -> Frontier:
        """The nodes' rows."""
        return self.tally.frontier

    @cached_property
    def order(self) -> Array:
        """Each feature's entries in order within each node; see `kernels.orders`."""
        if self.inherited_order is not None:
            return self.inherited_order
        return sort_within(self.data.matrix, self.frontier.rows, self.frontier)

    @property
    def enough_rows(self) -> float:
        """The rows that a branch needs, less what adding fractions can lose."""
        return self.min_samples_leaf * (1 - TIE)

    @property
    def may_skip(self) -> bool:
        """Whether candidates that cannot be a feature's best may go unscored."""
        return self.criterion.convex and not self.keep_all

    @cached_property
    def is_planar(self) -> bool:
        """Whether a score depends on two sums alone, and every row moves them the same way on."""
        entries = self.tally.entries
        if entries.n_sums - self.statistics.passive != 2:
            return False
        return entries.are_whole or bool(entries.amounts[:, 0].min() >= 0)

    def slopes(self, sums: Floats) -> Floats:
        """For planar sums, the mean response: the second class's share, or the mean target."""
        extent = sums[..., 0] + sums[..., 1] if self.tally.entries.slots == 2 else sums[..., 0]
        return sums[..., 1] / np.maximum(extent, np.abs(sums[..., 1]) / STEEPEST + 1e-300)

    def count_values(self, segments: Segments) -> Ints:
        """How many different known values each segment has."""
        counts = np.empty(len(segments.nodes), np.int64)
        kernels.count_values(self.order, self.frontier.starts, *segments, counts)
        return counts

    def jobs(self, segments: Segments) -> list[slice]:
        """The segments in runs of about equal work."""
        if len(self.frontier.rows) * len(self.data.schema.names) <= CELLS_PER_JOB:
            return [slice(None)]
        work = self.frontier.sizes[segments.nodes]
        # Large jobs cost least, but there should be two as soon as there is work for two.
        return batches(
            work, CELLS_PER_JOB if work.sum() <= 2 * CELLS_PER_JOB else 2 * CELLS_PER_JOB
        )

    def pick(self, scores: Floats, offsets: Ints, slack: float = 0.0) -> tuple[Ints, Ints]:
        """The candidates to offer out of each run of scores, and the run of each."""
        if self.keep_all:
            picked = np.arange(len(scores))
            return picked, offsets.searchsorted(picked, "right") - 1
        best = np.empty(len(offsets) - 1, np.int64)
        kernels.first_best(scores, offsets, slack, best)
        runs = (best >= 0).nonzero()[0]
        return (offsets[:-1] + best)[runs], runs

    def candidates(
        self, sides: Floats, known: Floats, missing: Floats, counts: Ints | None, columns: Ints
    ) -> Candidates:
        """A batch from `sides`, `(branches, sums + 1, candidates)` with the rows last.

        Candidates stay contiguous in memory, which makes a criterion's `.sum(-1)` several times
        as fast as it would be in C order.
        """
        parents = Parents(known, missing, counts, columns, self.data.schema.names)
        return Candidates(sides[:, :-1].transpose(2, 0, 1), rows=sides[:, -1].T, parents=parents)


Blocks: TypeAlias = Iterator[tuple[Ints | slice, Candidates]]


@frozen(eq=False)
class Offers:
    """A splitter's best candidate for each of some columns at some nodes.

    `tried` counts the candidates that each one beat or tied with, itself included. `tests` builds
    the tests of any chosen offers. For chosen ones in rising order, `blocks` gives their sums, each
    block with its positions among them. `padded` may give fewer blocks, by adding empty branches.
    A column past the schema's is a test of several features.
    """

    segments: Segments
    scores: Floats
    tried: Ints
    tests: Callable[[Ints], Sequence[Test]]
    blocks: Callable[[Ints], Blocks]
    padded: Callable[[Ints], Blocks] | None = None


@frozen
class Splitter:
    """Which tests are candidates. `propose` makes one out of a plain function.

    `offer(search, segments)` gets the features whose kind is in `kinds`, which no later splitter
    then sees. One that `adds` gets them too, but leaves them to the others as well: its offers,
    one for each node, make a column of their own.

    >>> ta.multiway().kinds
    (<class 'treealg.core.schema.Nominal'>,)
    """

    offer: Callable[[Search, Segments], Sequence[Offers]]
    kinds: tuple[type[Feature], ...]
    adds: bool = False
