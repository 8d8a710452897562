"""The question that the search asks at each node, and its answer."""

import hashlib
from math import inf
from typing import NamedTuple

import numpy as np

from treealg import kernels
from treealg.runtime.arrays import Array, Floats, Ints, starts_of


class Cut(NamedTuple):
    """Rows up to `rank` in a `ranking` go left, to a tree with at most `share` of the leaves."""

    ranking: int
    rank: int
    share: int


class Solution(NamedTuple):
    """A tree's cost and its first cut, if any. The cost is infinite if none is under the bound."""

    cost: float = inf
    cut: Cut | None = None


class Problem(NamedTuple):
    """Find the best tree on the rows of `order`, if it costs under `bound`. None is under `floor`.

    `order` is as `kernels.stumps` describes it.
    """

    order: Ints
    depth: int
    leaves: int
    bound: float = inf
    floor: float = 0.0

    @property
    def rows(self) -> Ints:
        """The rows, which are the cells of the ranking that ties them all."""
        rows: Ints = self.order[0]
        return rows

    @property
    def key(self) -> object:
        """What fixes the best tree, whatever the bound."""
        return hashlib.sha256(self.rows.data).digest(), self.depth, self.leaves

    def tightened(self) -> Problem:
        """The same problem, with neither limit looser than the other allows."""
        depth = min(self.depth, self.leaves - 1, len(self.rows) - 1)
        is_limited = self.leaves < min(len(self.rows), 2**depth)
        return self._replace(depth=depth, leaves=self.leaves if is_limited else 2**depth)

    @property
    def shares(self) -> range:
        """How many of the leaves the left side may be given."""
        most = min(self.leaves - 1, 2 ** (self.depth - 1))
        return range(self.leaves - most, most + 1)

    def side(self, ranks: Array, cut: Cut, side: int) -> Problem:
        """The problem on the left (0) or right (1) of a cut, with no bound."""
        kept = np.empty(self.order.size, np.int64)
        count = kernels.keep_side(self.order.ravel(), ranks[cut.ranking], cut.rank, side, kept)
        order = kept[:count].reshape(len(self.order), -1)
        leaves = self.leaves - cut.share if side else cut.share
        return Problem(order, self.depth - 1, leaves).tightened()

    def cuts(self, rankings: Ints) -> tuple[Ints, Ints]:
        """Every `Cut` in some rankings, and their span for each of the `shares` and rankings."""
        ranks, count = self.order[rankings] >> 32, len(self.shares)
        is_cut = ranks[:, :-1] != ranks[:, 1:]
        at, position = is_cut.nonzero()
        cuts = np.tile([rankings[at], ranks[at, position]], count)
        starts = starts_of(np.tile(is_cut.sum(1), count))
        spans = np.column_stack([starts[:-1], starts[1:]])
        return np.column_stack([*cuts, np.repeat(self.shares, len(at))]), spans

    def first_floors(self) -> Floats:
        """`(shares, sides, 1)`: what a side costs at least, before anything is known.

        At depth two there is a floor for each ranking. A lone leaf may use only the first.
        """
        floors = np.zeros((len(self.shares), 2, len(self.order) if self.depth == 2 else 1))
        if self.depth == 2 and self.leaves == 3:
            floors[[0, 1], [0, 1], 1:] = inf
        return floors
