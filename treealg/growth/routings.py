"""Routings: where the rows go that a test cannot answer."""

from typing import Any

import numpy as np

from treealg.core.tests import WEIGHTED_SUM
from treealg.growth.junctions import Junctions, RoutingRule, WithSurrogates
from treealg.growth.listing import Listing, first_best_in_rows, scored
from treealg.growth.search import Segments
from treealg.growth.surrogates import find_surrogates
from treealg.inference.frontier import Frontier
from treealg.kernels.layouts import COLUMN, OPERATION
from treealg.runtime.arrays import Floats, Ints, lowest_tie, ranges
from treealg.runtime.errors import BadTypeError, named
from treealg.runtime.records import record

type RoutingLike = RoutingRule | str


def _all_to_the_best(merits: Floats) -> Floats:
    shares = np.zeros(merits.shape)
    shares[np.arange(len(merits)), first_best_in_rows(merits)] = 1
    return shares


def fractional(junctions: Junctions) -> Floats:
    """Send gaps down every branch as C4.5 does, by its share of the known weight.

    >>> data = ta.dataset({"x": [1, 1, 1, 2, None]}, list("aaabb"))
    >>> ta.grow(data, routing=ta.fractional).root.routing.shares
    (0.75, 0.25)
    """
    return junctions.weights


def majority(junctions: Junctions) -> Floats:
    """Send gaps whole to the branch with the most known weight.

    >>> data = ta.dataset({"x": [1, 1, 1, 2, None]}, list("aaabb"))
    >>> ta.grow(data, routing=ta.majority).root.routing.shares
    (1.0, 0.0)
    """
    return _all_to_the_best(junctions.weights)


def surrogate(junctions: Junctions) -> WithSurrogates:
    """Send gaps as CART does: by up to five tests that mimic this one, then to the majority.

    >>> data = ta.dataset({"x": [1, 2, 3, 4], "z": [9, 8, 2, 1]}, list("aabb"))
    >>> ta.grow(data, routing=ta.surrogate).root.routing.surrogates
    (Surrogate(test=Threshold(feature='z', threshold=5.0), branches=(1, 0)),)
    """
    return WithSurrogates(majority(junctions), find_surrogates(junctions, 5))


@record
class _GapsJoin(Listing):
    """One candidate for each segment: its node's test, with the gaps in one of its branches."""

    branch: Ints
    joined: Ints

    def branches(self, chosen: Ints, frontier: Frontier) -> Ints:
        starts = self.search.frontier.starts[self.segments.nodes[chosen]]
        branch = self.branch[ranges(starts, frontier.sizes)]
        return np.where(branch < 0, frontier.per_entry(self.joined[chosen]), branch)


def learned(junctions: Junctions) -> Floats:
    """Send gaps whole to the branch where they score best, or else to the larger one.

    >>> data = ta.dataset({"x": [1, 1, 1, 2, None]}, list("aaabb"))
    >>> ta.grow(data, routing=ta.learned).root.routing.shares
    (0.0, 1.0)
    """
    seen, weights = junctions.evidence, junctions.weights
    search, nodes, tests, branch = seen.search, seen.nodes, seen.tests, seen.branch
    if not np.count_nonzero(branch == -1):
        return majority(junctions)
    at, joined = ((weights > 0) & (junctions.gap_rows[:, None] > 0)).nonzero()
    is_sum = tests.records[at, OPERATION] == WEIGHTED_SUM
    columns = np.where(is_sum, len(search.data.schema.features), tests.records[at, COLUMN])
    ways = _GapsJoin(search, Segments(nodes[at], columns), np.arange(len(at) + 1), branch, joined)
    scores = np.full(weights.shape, -np.inf)
    for _, found in scored(search.criterion, [ways]):
        scores[at, joined] = found
    best = _all_to_the_best(weights * (scores >= lowest_tie(scores.max(-1, keepdims=True))))
    return _or_apart(junctions, np.column_stack([best, np.zeros(len(best))]))


def _or_apart(junctions: Junctions, shares: Floats) -> Floats:
    """The shares, except that a test of presence sends the gaps to its second child."""
    if len(apart := junctions.tests_presence.nonzero()[0]):
        shares[apart] = 0
        shares[apart, np.where(junctions.n_branches[apart] > 1, 1, -1)] = 1
    return shares


def branch(junctions: Junctions) -> Floats:
    """Send gaps whole to a branch of their own.

    >>> data = ta.dataset({"x": [1, 1, 1, 2, None]}, list("aaabb"))
    >>> ta.grow(data, routing=ta.branch).root.routing.shares
    (0.0, 0.0, 1.0)
    """
    own = np.column_stack([np.zeros_like(junctions.weights), np.ones(len(junctions.weights))])
    return _or_apart(junctions, own)


def refuse(junctions: Junctions) -> Floats:
    """Send gaps nowhere: such a row is an error.

    >>> data = ta.dataset({"x": [1, 2]}, list("ab"))
    >>> ta.grow(data, routing=ta.refuse).root.routing.shares
    ()
    """
    return np.zeros_like(junctions.weights)


def within_limits(rule: RoutingRule, least_rows: float, junctions: Junctions) -> Any:
    """A routing's shares, except that gaps too few for a branch of their own are `learned`."""
    given = rule(junctions)
    count, width = junctions.weights.shape
    if isinstance(given, WithSurrogates) or np.shape(given) != (count, width + 1):
        return given
    are_few = (np.asarray(given)[:, -1] > 0) & (junctions.gap_rows < least_rows)
    if not are_few.any():
        return given
    joined = learned(junctions)
    return np.where(
        are_few[:, None], np.pad(joined, [(0, 0), (0, width + 1 - joined.shape[1])]), given
    )


BY_NAME: dict[str, RoutingRule] = {
    routing.__name__: routing
    for routing in (fractional, majority, surrogate, learned, branch, refuse)
}


def as_routing(given: RoutingLike) -> RoutingRule:
    """A routing from its name, or the caller's own."""
    if isinstance(given, str):
        return named("routing", given, BY_NAME)
    if not callable(given):
        raise BadTypeError(
            f"A routing is one of {list(BY_NAME)} or a function of Junctions, not {given!r}."
        )
    return given
