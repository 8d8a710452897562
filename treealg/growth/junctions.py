"""Splits whose tests are chosen, and whose routing is to be."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from treealg import kernels
from treealg.core.routing import Routing, Surrogate
from treealg.core.tests import LARGEST, Test
from treealg.growth.search import Search
from treealg.inference.flat_tests import FlatTests, lift, lower
from treealg.inference.frontier import Frontier
from treealg.kernels.layouts import WIDTH
from treealg.runtime.arrays import Flags, Floats, Ints, starts_of
from treealg.runtime.bulk import in_groups, many
from treealg.runtime.errors import BadValueError
from treealg.runtime.parts import name_of
from treealg.runtime.records import record

type RoutingRule = Callable[["Junctions"], Any]


class NoRowsError(BadValueError):
    """A routing asked for rows where there are none."""


@record
class Evidence:
    """Some nodes of a search, their tests, and the branch that each entry of the search takes.

    `asked` has each node's place among those, or -1. A gap's branch is -1, and that of an entry
    at any other node -2.
    """

    search: Search
    nodes: Ints
    asked: Ints
    tests: FlatTests
    branch: Ints


@record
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

    _tests: Sequence[Test]
    weights: Floats
    _evidence: Evidence | None = None

    @cached_property
    def tests(self) -> Sequence[Test]:
        """Each node's test."""
        return self._tests or lift(self.evidence.search.data.schema, self.evidence.tests)

    @property
    def n_branches(self) -> Ints:
        """How many branches each test has."""
        if self._evidence is None:
            return np.array([test.n_branches for test in self.tests])
        return self._evidence.tests.records[:, WIDTH].copy()

    @property
    def tests_presence(self) -> Flags:
        """Whether each test only parts a feature's known values from its gaps."""
        if self._evidence is None:
            thresholds = np.array([getattr(test, "threshold", 0.0) for test in self.tests])
        else:
            thresholds = self._evidence.tests.thresholds
        is_beyond = (thresholds == LARGEST) & (self.weights[:, 1:].sum(1) == 0)
        tests_presence: Flags = is_beyond | (self.n_branches == 1)
        return tests_presence

    @property
    def gap_rows(self) -> Floats:
        """How many rows each test cannot answer."""
        frontier, is_gap = self.evidence.search.frontier, self.evidence.branch == -1
        at = frontier.per_entry(self.evidence.asked)[is_gap]
        return np.bincount(at, frontier.fractions[is_gap], len(self.weights)).astype(float)

    @property
    def evidence(self) -> Evidence:
        """The rows themselves."""
        if self._evidence is None:
            raise NoRowsError("This routing learns from rows. Pass data= to route_missing.")
        return self._evidence

    @cached_property
    def _sums(self) -> Floats:
        """Each branch's sums, and then the gaps'."""
        seen, (count, width) = self.evidence, self.weights.shape
        starts, addends = seen.search.frontier.starts, seen.search.sums.addends
        sums = np.zeros((count * (width + 1), addends.n_sums))
        kernels.sum_branches(starts, seen.nodes, seen.branch, addends.slot, addends.amounts, sums)
        return sums.reshape(count, width + 1, -1)

    @property
    def sums(self) -> Floats:
        """`(nodes, branches, statistics)`: the sums of each branch's known rows."""
        return self._sums[:, :-1]

    @property
    def missing(self) -> Floats:
        """`(nodes, statistics)`: the sums of the rows that the test cannot answer."""
        return self._sums[:, -1]


class WithSurrogates(NamedTuple):
    """What a routing returns when each node has surrogates to try before its shares."""

    shares: Floats
    surrogates: Sequence[Sequence[Surrogate]]


@record
class FlatRoutings:
    """The routings of a batch: each node's number of children, and each child's share.

    Unless it `may_refuse`, every node has a place for its gaps.
    """

    widths: Ints
    shares: Floats
    surrogates: Sequence[Sequence[Surrogate]]
    may_refuse: bool = True

    def lift(self) -> list[Routing]:
        """The routings as objects."""
        shares = in_groups(self.shares.tolist(), self.widths.tolist())
        if self.may_refuse:
            shares = [each if any(each) else () for each in shares]
        surrogates = map(tuple, self.surrogates) if self.surrogates else repeat(())
        return many(Routing, len(shares), shares, surrogates)


def observe(search: Search, nodes: Ints, tests: FlatTests) -> Junctions:
    """The junctions that these tests make at some of a search's nodes."""
    known, asked, branch = kernels.observe(
        tests.records, tests.thresholds, tests.pool, nodes, search.data.matrix,
        search.frontier.rows, search.frontier.starts, search.sums.addends.weights,
    )  # fmt: skip
    return Junctions((), known, Evidence(search, nodes, asked, tests, branch))


def route(rule: RoutingRule, junctions: Junctions) -> FlatRoutings:
    """What a routing makes of a batch, checked, and scaled so that a node's shares add up to 1."""
    result = rule(junctions)
    given, surrogates = result if isinstance(result, WithSurrogates) else (result, ())
    given, (count, width) = np.asarray(given, float, order="C"), junctions.weights.shape
    if is_fit := given.shape in ((count, width), (count, width + 1)):
        is_fit, widths, shares, refuses = kernels.scale_shares(given, width, junctions.n_branches)
    if not is_fit:
        raise BadValueError(
            f"The routing {name_of(rule)} returned {given!r} for weights of shape "
            f"{(count, width)}. It must return finite shares from 0 up, in that shape or with one "
            "more column."
        )
    return FlatRoutings(widths, shares, surrogates, refuses)


def divide(junctions: Junctions, routings: FlatRoutings) -> tuple[Frontier, Ints]:
    """The children's rows, and the entry that each entry is from."""
    seen, shares = junctions.evidence, routings.shares
    frontier, data, branch = seen.search.frontier, seen.search.data, seen.branch
    if any(routings.surrogates) and (branch == -1).any():
        backed = lower(data.schema, junctions.tests, routings.surrogates)
        branch = frontier.answers(backed, data.matrix, seen.asked)
    if routings.may_refuse and np.count_nonzero(branch == -1):
        refuses = np.add.reduceat(shares, starts_of(routings.widths)[:-1]) == 0
        tests = dict(zip(seen.nodes.tolist(), junctions.tests))
        frontier.require_placed(tests, branch, refuses[seen.asked])
    return frontier.divide_at(seen.nodes, routings.widths, branch, shares)
