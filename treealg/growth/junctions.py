"""Splits whose tests are chosen, and whose routing is to be."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from treealg.core.routing import Routing, Surrogate
from treealg.core.tests import Test
from treealg.growth.search import Search
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Floats, Ints, every, starts_of, total
from treealg.runtime.bulk import many, plain_rows, shared
from treealg.runtime.errors import BadValueError
from treealg.runtime.parts import name_of

Router: TypeAlias = Callable[["Junctions"], Any]


class NoRowsError(BadValueError):
    """A routing asked for rows where there are none."""


@frozen(eq=False)
class Evidence:
    """The rows at some nodes of a search, where they are in it, and the branch of each."""

    search: Search
    nodes: Ints
    frontier: Frontier
    entries: Ints | slice
    branch: Ints


@frozen(eq=False)
class Junctions:
    """What a routing sees: a batch of `tests`, and the known `weights` `(nodes, branches)`.

    A routing returns shares in the shape of `weights`, which are scaled to add up to 1. A node
    whose shares are all 0 refuses incomplete rows. One more column of shares is for a branch that
    only they take. A test with fewer branches than the widest is padded with weight 0, and
    shares there are ignored. `sums` and `missing` need data.

    >>> def lighter(junctions):
    ...     return 1 / np.where(junctions.weights > 0, junctions.weights, np.inf)
    >>> ta.grow(ta.datasets.tax(), routing=lighter).root.routing.shares[0]
    0.4
    """

    tests: Sequence[Test]
    weights: Floats
    _evidence: Evidence | None = None

    @property
    def evidence(self) -> Evidence:
        """The rows themselves."""
        if self._evidence is None:
            raise NoRowsError("This routing learns from rows. Pass data= to route_missing.")
        return self._evidence

    @cached_property
    def _sums(self) -> Floats:
        """Each branch's sums, and then the gaps'."""
        search, nodes, width = self.evidence.search, self.evidence.nodes, self.weights.shape[1] + 1
        sums, _ = search.tally.entries.sum(
            search.frontier.starts, nodes, self.evidence.branch, width
        )
        return sums.reshape(len(nodes), width, -1)

    @property
    def sums(self) -> Floats:
        """`(nodes, branches, statistics)`: the sums of each branch's known rows."""
        return self._sums[:, :-1]

    @property
    def missing(self) -> Floats:
        """`(nodes, statistics)`: the sums of the rows that the test cannot answer."""
        return self._sums[:, -1]


@frozen(eq=False)
class Backed:
    """A routing's result when it has surrogates for each node to try before the shares."""

    shares: Floats
    surrogates: Sequence[Sequence[Surrogate]]


@frozen(eq=False)
class Routes:
    """The routings of a batch. Node n's children are `firsts[n]` up to `firsts[n + 1]`."""

    tests: Sequence[Test]
    firsts: Ints
    shares: Floats
    surrogates: Sequence[Sequence[Surrogate]] = ()

    def grouped(self, per_child: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Each node's tuple of its children's items."""
        if len(per_child) == 2 * len(self.tests):
            return list(zip(per_child[::2], per_child[1::2]))
        firsts = self.firsts.tolist()
        return [tuple(per_child[first:end]) for first, end in zip(firsts, firsts[1:])]

    def routings(self) -> list[Routing]:
        """Each node's routing."""
        if self.surrogates or len(self.shares) > 2 * len(self.tests):
            surrogates = map(tuple, self.surrogates) if self.surrogates else repeat(())
            return _routings(self.grouped(self.shares.tolist()), surrogates)
        return shared(lambda s: _routings(plain_rows(s), repeat(())), self.shares.reshape(-1, 2))

    def divide(self, evidence: Evidence) -> tuple[Frontier, Ints]:
        """The children's frontier, and the entry of the search that each of its entries is from."""
        data, frontier, branch = evidence.search.data, evidence.frontier, evidence.branch
        if self.surrogates and branch.min() < 0:
            branch = frontier.ask(data.schema, data.matrix, self.tests, self.surrogates)
        below, sources = frontier.divide(self.tests, branch, self.firsts, self.shares)
        return below, sources if isinstance(evidence.entries, slice) else evidence.entries[sources]


def observe(search: Search, nodes: Ints, tests: Sequence[Test]) -> Junctions:
    """The junctions that these tests make at some of a search's nodes."""
    is_all = len(nodes) == search.frontier.n_nodes
    frontier, entries = (search.frontier, slice(None)) if is_all else search.frontier.take(nodes)
    branch = frontier.ask(search.data.schema, search.data.matrix, tests)
    evidence = Evidence(search, nodes, frontier, entries, branch)
    width = max(map(attrgetter("n_branches"), tests))
    firsts = np.arange(0, len(tests) * width + 1, width)
    known = frontier.weigh_branches(search.tally.entries.weights[entries], branch, firsts)
    return Junctions(tests, known.reshape(len(tests), -1), evidence)


def route(routing: Router, junctions: Junctions) -> Routes:
    """What a routing makes of a batch, checked."""
    with np.errstate(all="ignore"):
        result = routing(junctions)
    backed = result if isinstance(result, Backed) else Backed(result, ())
    shares, (count, width) = np.asarray(backed.shares, float), junctions.weights.shape
    fits = shares.shape in ((count, width), (count, width + 1))
    if not fits or not every((shares >= 0) & (shares < np.inf)):
        raise BadValueError(
            f"The routing {name_of(routing)} returned {shares!r} for weights of shape "
            f"{(count, width)}. It must return finite shares from 0 up, in that shape or with one "
            "more column."
        )
    tests = junctions.tests
    if shares.shape[1] == 2:
        firsts = np.arange(0, 2 * count + 1, 2)
        return Routes(tests, firsts, _scaled(shares).ravel(), backed.surrogates)
    is_child = np.arange(shares.shape[1]) < np.array([test.n_branches for test in tests])[:, None]
    is_child[:, width:] = shares[:, width:] > 0
    flat = _scaled(shares * is_child)[is_child]
    return Routes(tests, starts_of(is_child.sum(-1)), flat, backed.surrogates)


def _scaled(shares: Floats) -> Floats:
    scaled: Floats = shares / np.maximum(total(shares), 5e-324)[:, None]
    return scaled


def _routings(shares: Sequence[tuple[float, ...]], surrogates: Iterable[Any]) -> list[Routing]:
    return many(Routing, len(shares), [each if any(each) else () for each in shares], surrogates)
