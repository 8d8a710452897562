"""CART's surrogates. Each is the stump that best predicts the branch of the split's own test."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import replace
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from treealg import kernels
from treealg.core.routing import Surrogate
from treealg.core.schema import Discrete, Nominal, Schema
from treealg.core.tests import Partition
from treealg.criteria.candidates import Candidates
from treealg.criteria.criterion import Criterion
from treealg.criteria.statistics import class_counts
from treealg.growth.codes import level_codes
from treealg.growth.junctions import Junctions
from treealg.growth.listing import Offer
from treealg.growth.node_sums import Addends
from treealg.growth.order import sort_features
from treealg.growth.search import Search, Segments
from treealg.growth.splitters import best_offers
from treealg.growth.tables import Tables, level_tables
from treealg.growth.thresholds import thresholds
from treealg.inference.flat_tests import lift
from treealg.runtime.arrays import TIE, Floats, Ints, first_best, lowest_tie
from treealg.runtime.bulk import many, plain_rows


def _agreeing_weight(candidates: Candidates) -> Floats:
    agreeing: Floats = candidates.branches.max(-1).sum(-1)
    return agreeing


_AGREEMENT, _THRESHOLDS = Criterion(_agreeing_weight, convex=True), thresholds()


class _Stumps(NamedTuple):
    """The best stump in each of some segments, and how to build the chosen ones."""

    segments: Segments
    agreements: Floats
    build: Callable[[Ints], Iterable[Surrogate]]


def find_surrogates(junctions: Junctions, most: int) -> Sequence[Sequence[Surrogate]]:
    """Each node's best surrogates, of those that beat sending every row to the larger side."""
    search, nodes = _mimicking(junctions), junctions.evidence.nodes
    stumps = list(_stumps(search, _other_features(junctions)))
    agreements = np.zeros((search.frontier.n_nodes, len(search.data.schema.features)))
    for some in stumps:
        agreements[some.segments] = np.maximum(some.agreements, 0)
    ranks, bar = np.full(agreements.shape, -1), search.sums.sums.max(-1) * (1 + TIE)
    for rank in range(most):
        best = Segments(np.arange(len(agreements)), first_best(agreements))
        best = best.take(agreements[best] > bar)
        ranks[best], agreements[best] = rank, 0
    found: dict[int, dict[int, Surrogate]] = {node: {} for node in nodes.tolist()}
    for segments, _, build in stumps:
        if len(chosen := np.flatnonzero(ranks[segments] >= 0)):
            kept = segments.take(chosen)
            for node, rank, built in zip(kept.nodes.tolist(), ranks[kept].tolist(), build(chosen)):
                found[node][rank] = built
    return [[by_rank[rank] for rank in range(len(by_rank))] for by_rank in found.values()]


def _mimicking(junctions: Junctions) -> Search:
    """The search in which a row's class is its branch. A row that has none weighs nothing."""
    seen, width = junctions.evidence, junctions.weights.shape[1]
    search, nodes, branch = seen.search, seen.nodes, seen.branch
    data, frontier, old = search.data, search.frontier, search.sums.addends
    weights, fractions = old.weights * (branch >= 0), old.fractions * (branch >= 0)
    slot = np.maximum(branch, 0).astype(np.uint32)
    addends, totals = Addends(slot, weights[:, None], fractions, weights, width), search.sums.totals
    totals = np.zeros((len(totals), width + 2))
    totals[nodes, :width] = junctions.weights
    sums = replace(search.sums, addends=addends, totals=totals)
    order = sort_features(data, frontier) if search.order is None else search.order
    codes = search.codes or level_codes(data)
    return Search(data, class_counts, _AGREEMENT, 2, frontier, sums, search.keys, order, codes)


def _other_features(junctions: Junctions) -> Segments:
    """At each node, the features that its own test does not read."""
    search, nodes = junctions.evidence.search, junctions.evidence.nodes
    columns = search.data.schema.columns
    is_own = np.zeros((search.frontier.n_nodes, len(columns)), bool)
    tests = zip(nodes.tolist(), junctions.tests)
    is_own[*zip(*((node, columns[name]) for node, test in tests for name in test.features))] = True
    segments = Segments.of(nodes, np.arange(len(columns)))
    return segments.take(~is_own[segments])


def _stumps(search: Search, segments: Segments) -> Iterator[_Stumps]:
    schema = search.data.schema
    is_nominal = np.array([isinstance(f, Nominal) for f in schema.features])[segments.columns]
    if not is_nominal.all():
        yield from map(
            _by_cut, best_offers(search, [(_THRESHOLDS, segments.take(~is_nominal), None)])
        )
    if is_nominal.any():
        yield _by_level(schema, level_tables(search, segments.take(is_nominal)))


def _leanings(sums: Floats, totals: Floats) -> Ints:
    """For `(..., branches)` weights, where most of each went; ties to the larger in total."""
    is_most = sums >= lowest_tie(sums.max(-1, keepdims=True))
    return first_best(is_most * totals)


def _by_cut(offer: Offer) -> _Stumps:
    """Send each side of a cut where most of its weight went."""
    winners, agreements = kernels.first_best(offer.scores, offer.listing.offsets, 0.0)

    def build(chosen: Ints) -> Iterable[Surrogate]:
        cuts, best = offer.listing, winners[chosen]
        sides = np.concatenate([block.sides for _, block in cuts.take(best).blocks()], -1)
        sums, tests = (
            sides[:-1].T,
            lift(cuts.search.data.schema, cuts.tests(best)),
        )
        branches = plain_rows(_leanings(sums, sums.sum(1, keepdims=True)))
        return many(Surrogate, len(chosen), tests, branches)

    return _Stumps(offer.listing.segments, agreements, build)


def _by_level(schema: Schema, tables: Tables) -> _Stumps:
    """Send each level where most of its weight went, and a level that has none nowhere."""

    def build(chosen: Ints) -> Iterable[Surrogate]:
        some = tables.take(chosen)
        leanings = _leanings(some.sums[:, :-2], some.totals[0, :-1].T.repeat(some.sizes, 0))
        sides = zip(some.codes.tolist(), leanings.tolist())
        names, groups, branches = [], [], []
        for column, size in zip(some.segments.columns.tolist(), some.sizes.tolist()):
            feature, side_of = cast(Discrete, schema.features[column]), dict(islice(sides, size))
            by_side = defaultdict(list)
            for code, level in enumerate(feature.levels):
                by_side[side_of.get(code)].append(level)
            names.append(feature.name)
            groups.append(tuple(map(tuple, by_side.values())))
            branches.append(tuple(by_side))
        return many(Surrogate, len(names), many(Partition, len(names), names, groups), branches)

    agreeing = np.ascontiguousarray(tables.sums.T[:-2]).max(0)
    return _Stumps(tables.segments, tables.total(agreeing), build)
