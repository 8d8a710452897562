"""Routings: where the rows go that a test cannot answer."""

from typing import TypeAlias

import numpy as np
from attrs import evolve

from treealg.growth.branchings import Branchings
from treealg.growth.junctions import Backed, Junctions, Router
from treealg.growth.order import CELLS_PER_JOB
from treealg.growth.search import Segments
from treealg.growth.surrogates import find_surrogates
from treealg.runtime.arrays import Floats, first_best, lowest_tie, ranges
from treealg.runtime.errors import BadTypeError, named
from treealg.runtime.threads import slices

RoutingLike: TypeAlias = Router | str


def _all_to_the_best(merits: Floats) -> Floats:
    shares: Floats = (first_best(merits)[:, None] == np.arange(merits.shape[1])).astype(float)
    return shares


def fractional(junctions: Junctions) -> Floats:
    """C4.5's: down every branch, by its share of the known weight."""
    return junctions.weights


def majority(junctions: Junctions) -> Floats:
    """Whole, to the branch with the most known weight."""
    return _all_to_the_best(junctions.weights)


def surrogate(junctions: Junctions) -> Backed:
    """CART's: by up to five tests of other features that mimic this one, then to the majority."""
    return Backed(majority(junctions), find_surrogates(junctions, 5))


def learned(junctions: Junctions) -> Floats:
    """Whole, to the branch where they score best; to the larger on a tie, or if there are none."""
    evidence, weights = junctions.evidence, junctions.weights
    frontier, search = evidence.frontier, evolve(evidence.search, min_samples_leaf=0)
    has_gaps = np.minimum.reduceat(evidence.branch, frontier.starts[:-1]) < 0
    nodes, branches = ((weights > 0) & has_gaps[:, None]).nonzero()
    columns = np.array([search.data.schema.columns[test.features[0]] for test in junctions.tests])
    scores, sizes = np.full(weights.shape, -np.inf), frontier.sizes[nodes]
    for some in slices(len(nodes), CELLS_PER_JOB * len(nodes) // sizes.sum()) if len(nodes) else ():
        branch = evidence.branch[ranges(frontier.starts[nodes[some]], sizes[some])]
        filled = np.where(branch < 0, branches[some].repeat(sizes[some]), branch)
        segments = Segments(columns[nodes[some]], evidence.nodes[nodes[some]])
        scores[nodes[some], branches[some]] = Branchings(search, segments, filled).scores()
    return _all_to_the_best(weights * (scores >= lowest_tie(scores.max(-1, keepdims=True))))


def branch(junctions: Junctions) -> Floats:
    """Whole, to a branch of their own."""
    return np.column_stack([np.zeros_like(junctions.weights), np.ones(len(junctions.weights))])


def refuse(junctions: Junctions) -> Floats:
    """Nowhere: such a row is an error."""
    return np.zeros_like(junctions.weights)


BY_NAME: dict[str, Router] = {
    routing.__name__: routing
    for routing in (fractional, majority, surrogate, learned, branch, refuse)
}


def as_routing(given: RoutingLike) -> Router:
    """A routing from its name, or the caller's own."""
    if isinstance(given, str):
        return named("routing", given, BY_NAME)
    if not callable(given):
        raise BadTypeError(
            f"A routing is one of {list(BY_NAME)} or a function of Junctions, not {given!r}."
        )
    return given
