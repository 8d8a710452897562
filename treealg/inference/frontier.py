"""The rows at a batch of nodes, and one step down from there."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, Protocol, Self

import numpy as np

from treealg import kernels
from treealg.core.nodes import Split
from treealg.core.routing import Surrogate
from treealg.core.schema import Schema
from treealg.core.tests import Test
from treealg.data.dataset import Dataset
from treealg.inference.flat_tests import FlatTests, lower, refusal
from treealg.runtime.arrays import Array, Flags, Floats, Ints, ranges, starts_of
from treealg.runtime.records import record

MOST_ENTRIES = 2**21
"""Fractional routing copies rows, so a frontier with more entries than this is halved."""


@record
class Frontier:
    """Which rows are at each of several nodes, and what fraction of each.

    Node n has the entries from `starts[n]` up to `starts[n + 1]`. A row that was divided has an
    entry at each node that it reached. Some nodes may have none, unless they `are_filled`.
    """

    rows: Ints
    fractions: Floats
    starts: Ints
    are_filled: bool = False

    @staticmethod
    def of(rows: Ints) -> Frontier:
        """One node with these rows, whole."""
        return Frontier(rows, np.ones(len(rows)), np.array([0, len(rows)]))

    @property
    def n_nodes(self) -> int:
        """How many nodes there are."""
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        """How many entries each node has."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def can_be_halved(self) -> bool:
        """Whether two nodes have rows."""
        return int(np.count_nonzero(self.sizes)) > 1

    def halves(self) -> list[Ints]:
        """The earlier nodes and the later ones, each with about half of the entries, and some."""
        filled = self.sizes.nonzero()[0][1:]
        middle = filled[np.abs(2 * self.starts[filled] - len(self.rows)).argmin()]
        return np.split(np.arange(self.n_nodes), [middle])

    def weights(self, data: Dataset) -> Floats:
        """Each entry's weight: its fraction of its row's."""
        return data.weights[self.rows] * self.fractions if data.is_weighted else self.fractions

    def per_entry(self, per_node: Array) -> Array:
        """Each node's item, once for each of its entries."""
        return per_node.repeat(self.sizes, axis=0)

    def span(self, node: int) -> slice:
        """The entries of one node."""
        return slice(self.starts[node], self.starts[node + 1])

    def take(self, nodes: Ints) -> tuple[Frontier, Ints]:
        """The frontier of some of the nodes, and where its entries are in this one."""
        sizes = self.sizes[nodes]
        entries = ranges(self.starts[nodes], sizes)
        return Frontier(self.rows[entries], self.fractions[entries], starts_of(sizes)), entries

    def varies(self, matrix: Floats, gaps_count: bool) -> Flags:
        """`(nodes, columns)`: whether a node has two different values, or a gap and a value."""
        varies = np.empty((self.n_nodes, matrix.shape[1]), bool)
        kernels.find_varied(self.starts, self.rows, matrix, gaps_count, varies.ravel())
        return varies

    def ask(
        self,
        schema: Schema,
        matrix: Floats,
        tests: Sequence[Test],
        surrogates: Sequence[Sequence[Surrogate]] = (),
    ) -> Ints:
        """The branch that each entry takes at its node's test, or -1 where it cannot answer."""
        return self.answers(lower(schema, tests, surrogates), matrix, np.arange(len(tests)))

    def answers(self, flat: FlatTests, matrix: Floats, asked: Ints) -> Ints:
        """The same for tests that are lowered, where node n asks `asked[n]`.

        A node with -1 asks none, and its entries get -2.
        """
        branch = np.empty(len(self.rows), np.int64)
        kernels.branches(*flat.arrays, asked, matrix, self.rows, self.starts, branch)
        return branch

    def weigh_branches(self, weights: Floats, branch: Ints, firsts: Ints) -> Floats:
        """The known weight of each branch, where node n's are `firsts[n]` up to `firsts[n + 1]`."""
        known: Floats = kernels.weigh_branches(self.starts, firsts, branch, weights)
        return known

    def divide(
        self, tests: Sequence[Test] | None, branch: Ints, firsts: Ints, shares: Floats
    ) -> tuple[Frontier, Ints]:
        """The frontier of all the children, and the entry here that each of its entries is from.

        Node n's children are `firsts[n]` up to `firsts[n + 1]`, and `shares` has each one's part
        of an entry whose branch is -1. Where those are all 0, the entry is refused in the name of
        its node's test or, without `tests`, dropped.
        """
        if tests is not None and not shares.all():
            self.require_placed(tests, branch, np.add.reduceat(shares, firsts[:-1]) == 0)
        return self.divide_at(np.arange(self.n_nodes), firsts[1:] - firsts[:-1], branch, shares)

    def divide_at(
        self, nodes: Ints, widths: Ints, branch: Ints, shares: Floats
    ) -> tuple[Frontier, Ints]:
        """The same for some of the nodes, with so many children each. No entry is refused."""
        rows, fractions, starts, are_filled, sources = kernels.divide(
            self.rows, self.fractions, self.starts, branch, nodes, widths, shares
        )
        return Frontier(rows, fractions, starts, are_filled), sources

    def require_placed(self, tests: Any, branch: Ints, refuses: Flags) -> None:
        """Refuse any entry with no branch at a node that `refuses` such. `tests` are by node."""
        for entry in np.flatnonzero(self.per_entry(refuses) & (branch == -1)):
            raise refusal(
                tests[int(self.starts.searchsorted(entry, "right")) - 1], self.rows[entry]
            )

    def below(
        self, schema: Schema, matrix: Floats, splits: Sequence[Split], strict: bool = True
    ) -> Frontier:
        """The frontier of all the children of these splits, one for each node, as they route."""
        tests = [split.test for split in splits]
        branch = self.ask(schema, matrix, tests, [split.routing.surrogates for split in splits])
        firsts = starts_of(np.array([len(split.children) for split in splits]))
        return self.divide(tests if strict else None, branch, firsts, shares_of(splits))[0]


class Batch(Protocol):
    """Some nodes with their rows, and whatever else a traversal carries along with them."""

    @property
    def frontier(self) -> Frontier:
        """The nodes' rows."""

    def take(self, nodes: Ints) -> Self:
        """The batch of some of the nodes."""


def _has_too_many_entries(batch: Batch) -> bool:
    return len(batch.frontier.rows) > MOST_ENTRIES


def descend[B: Batch, T](
    batch: B,
    step: Callable[[B], tuple[T, Sequence[B]]],
    is_too_large: Callable[[B], bool] = _has_too_many_entries,
) -> Iterator[T]:
    """Send rows down a batch of nodes at a time, and yield what each step finds.

    `step(batch)` gives a result and the batches that follow, usually one with all the children.
    Each of those is finished before the next begins. Fractional routing copies rows, so a batch
    that is too large goes down in halves, which bounds the memory that is in use at once.
    """
    pending = [batch]
    del batch
    while pending:
        if is_too_large(pending[-1]) and pending[-1].frontier.can_be_halved:
            pending += _halves(pending.pop())
        else:
            result, following = step(pending.pop())
            pending += reversed(following)
            del following
            yield result


def _halves[B: Batch](batch: B) -> list[B]:
    """The smaller half is last, and so goes first: the larger would keep more waiting below it."""
    return sorted(map(batch.take, batch.frontier.halves()), key=lambda b: -len(b.frontier.rows))


def shares_of(splits: Sequence[Split]) -> Floats:
    """The share of each child of each split. Those of a split that refuses are zero."""
    shares = (split.routing.shares or (0.0,) * len(split.children) for split in splits)
    return np.fromiter(chain.from_iterable(shares), float)
