"""CART's surrogates. Each is the stump that best predicts the branch of the split's own test."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from attrs import evolve

from treealg.core.routing import Surrogate
from treealg.core.schema import Nominal
from treealg.core.tests import Partition, Test
from treealg.criteria.candidates import Candidates
from treealg.criteria.criterion import Criterion
from treealg.criteria.statistics import class_counts
from treealg.growth.junctions import Junctions
from treealg.growth.search import Offers, Search, Segments
from treealg.growth.splitters import every_pair
from treealg.growth.tables import Tables, tables_of
from treealg.growth.tally import Entries
from treealg.growth.thresholds import thresholds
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
    stumps = list(_stumps(search, nodes, junctions.tests))
    agreements = np.zeros((len(search.order), search.frontier.n_nodes))
    for some in stumps:
        agreements[some.segments] = some.agreements
    ranks = np.full(agreements.shape, -1)
    bar, every_node = search.tally.sums.max(-1) * (1 + TIE), np.arange(agreements.shape[1])
    for rank in range(most):
        best = Segments(first_best(agreements.T), every_node)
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
    evidence, width = junctions.evidence, junctions.weights.shape[1]
    search, old = evidence.search, evidence.search.tally.entries
    branch = np.full(len(old.slot), -1)
    branch[evidence.entries] = evidence.branch
    weights, fractions = old.weights * (branch >= 0), old.fractions * (branch >= 0)
    entries = Entries(
        np.maximum(branch, 0).astype(np.uint32), weights[:, None], fractions, weights, width
    )
    sums = np.zeros((search.frontier.n_nodes, width))
    sums[evidence.nodes] = junctions.weights
    tally = evolve(search.tally, entries=entries, sums=sums)
    return Search(search.data, tally, _AGREEMENT, class_counts, 2, search.keys, search.order)


def _stumps(search: Search, nodes: Ints, tests: Sequence[Test]) -> Iterator[_Stumps]:
    schema = search.data.schema
    is_own = np.zeros((len(schema.names), search.frontier.n_nodes), bool)
    pairs = [(schema.columns[n], node) for node, test in zip(nodes, tests) for n in test.features]
    is_own[tuple(zip(*pairs))] = True
    segments = every_pair(np.arange(len(schema.names)), nodes)
    segments = segments.take(~is_own[segments])
    is_nominal = np.array([isinstance(f, Nominal) for f in schema.features])[segments.columns]
    if not is_nominal.all():
        yield _by_cut(*_THRESHOLDS.offer(search, segments.take(~is_nominal)))
    if tables := tables_of(search, segments.take(is_nominal)):
        yield _by_level(tables)


def _leanings(sums: Floats, totals: Floats) -> Ints:
    """For `(..., branches)` weights, where most of each went; ties to the larger in total."""
    is_most = sums >= lowest_tie(sums.max(-1, keepdims=True))
    return first_best(is_most * totals)


def _by_cut(offers: Offers) -> _Stumps:
    """Send each side of a cut where most of its weight went."""

    def build(chosen: Ints) -> Iterable[Surrogate]:
        sums = np.concatenate([candidates.branches for _, candidates in offers.blocks(chosen)])
        branches = plain_rows(_leanings(sums, sums.sum(1, keepdims=True)))
        return many(Surrogate, len(chosen), offers.tests(chosen), branches)

    return _Stumps(offers.segments, offers.scores, build)


def _by_level(tables: Tables) -> _Stumps:
    """Send each level where most of its weight went, and a level that has none nowhere."""

    def build(chosen: Ints) -> Iterable[Surrogate]:
        some = tables.take(chosen)
        leanings = _leanings(some.sums[:, :-1], some.per_level(some.known[:, :-1]))
        sides = zip(
            some.codes.tolist(), np.where(some.weights > 0, leanings, np.array(None)).tolist()
        )
        names, groups, branches = [], [], []
        for column, size in zip(some.segments.columns.tolist(), some.sizes.tolist()):
            feature, side_of = tables.feature(column), dict(islice(sides, size))
            by_side = defaultdict(list)
            for code, level in enumerate(feature.levels):
                by_side[side_of.get(code)].append(level)
            names.append(feature.name)
            groups.append(tuple(map(tuple, by_side.values())))
            branches.append(tuple(by_side))
        return many(Surrogate, len(names), many(Partition, len(names), names, groups), branches)

    return _Stumps(
        tables.segments, tables.reduce(functools.reduce(np.maximum, tables.sums.T[:-1])), build
    )
