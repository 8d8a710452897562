"""The reference's recursion, on a whole layer of nodes at a time.

Each step takes a few calls whatever the layer's size: sum, list candidates, score, select, route
and divide. What it finds stays in arrays, of which `assembly` makes the nodes at the end.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import define, frozen

from treealg import kernels
from treealg.criteria.resolving import AnyCriterion
from treealg.criteria.statistics import Statistics
from treealg.data.dataset import Dataset
from treealg.growth.codes import LevelCodes, level_codes
from treealg.growth.contest import Contest, Selector, best_scores, select, winning_tests
from treealg.growth.draws import child_keys
from treealg.growth.junctions import Divided, FlatRoutings, RoutingRule, divide, observe, route
from treealg.growth.layer import Layer
from treealg.growth.limits import Limits
from treealg.growth.node_sums import NodeSums, node_sums
from treealg.growth.order import ParentOrder, ordered_columns, sort_features
from treealg.growth.search import Search
from treealg.growth.splitters import Splitters, best_offers
from treealg.inference.flat_tests import FlatTests
from treealg.inference.frontier import descend
from treealg.runtime.arrays import Floats, Ints


@frozen(eq=False)
class Parts:
    """The six parts that grow a tree."""

    statistics: Statistics
    splitters: Splitters
    criterion: AnyCriterion
    selector: Selector
    routing: RoutingRule
    limits: Limits


class Splits(NamedTuple):
    """The nodes of a layer that are split: their places in it, tests, routings and scores."""

    nodes: Ints
    tests: FlatTests
    routings: FlatRoutings
    scores: Floats


class Grown(NamedTuple):
    """A finished layer: each node's number, totals and value, and the splits if there are any."""

    numbers: Ints
    totals: Floats
    values: Floats
    splits: Splits | None = None


@define(eq=False)
class _Growth:
    """One run of the engine. All that changes is the count of nodes, which numbers the next.

    `targets` has the target as a matrix, and `tree_sizes` each tree's rows and weight.
    """

    data: Dataset
    parts: Parts
    targets: Floats
    ordered: Ints
    codes: LevelCodes | None
    tree_sizes: Floats
    n_nodes: int

    def step(self, layer: Layer) -> tuple[Grown, list[Layer]]:
        """Choose each node's test and divide its rows, which gives the layer below."""
        sums = node_sums(self.parts.statistics, self.data, layer.frontier, layer.weights)
        sums = NodeSums(*sums[:3], sums.values_or(layer.inherited))
        grown, searched = Grown(layer.numbers, sums.totals, sums.values), self.searched(layer, sums)
        if not len(searched):
            return grown, []
        search = self.search(layer, sums, searched)
        layer = Layer(*layer[:-1])  # Without the parents' order, which is as large as this one.
        nodes, tests, scores = self.choose(layer, search, searched)
        if tests is None:
            return grown, []
        junctions = observe(search, nodes, tests)
        routings = route(self.parts.routing, junctions)
        splits = Splits(nodes, tests, routings, scores)
        below = self.children(layer, search, splits, divide(junctions, routings))
        return Grown(*grown[:3], splits), [below]

    def searched(self, layer: Layer, sums: NodeSums) -> Ints:
        """The nodes that are not pure, and that no limit has made leaves already."""
        frontier, nodes = layer.frontier, np.empty(len(layer.keys), np.int64)
        tested = self.targets, sums.totals, self.parts.limits.rows_to_search(layer.depth)
        nodes = nodes[: kernels.find_mixed(frontier.starts, frontier.rows, *tested, nodes)]
        return layer.bound.reachable(nodes, layer.trees) if layer.bound else nodes

    def search(self, layer: Layer, sums: NodeSums, nodes: Ints) -> Search:
        """What the splitters need, with the rows of these nodes in order."""
        parts, frontier, parent = self.parts, layer.frontier, layer.parent_order
        order = (
            parent.inherit(frontier.starts, nodes) if parent else sort_features(self.data, frontier)
        )
        rules = parts.statistics, parts.criterion, parts.limits.min_samples_leaf
        return Search(self.data, *rules, frontier, sums, layer.keys, order, self.codes)

    def choose(
        self, layer: Layer, search: Search, searched: Ints
    ) -> tuple[Ints, FlatTests | None, Floats]:
        """Splitters offer, the selector picks, and the limits have the last word."""
        splitters, limits = self.parts.splitters, self.parts.limits
        offers = best_offers(search, splitters.tasks(search, searched))
        table = best_scores(offers, searched, splitters.n_columns)
        contest = Contest(search, searched, offers, table, layer.trees, self.tree_sizes)
        chosen, scores = select(self.parts.selector, contest)
        if limits.looks_at_tests:
            goes_on = limits.worth_splitting(search.sums, chosen.nodes, scores, layer.depth)
            chosen, scores = chosen.take(goes_on), scores[goes_on]
        return chosen.nodes, winning_tests(offers, chosen) if len(scores) else None, scores

    def children(self, layer: Layer, search: Search, splits: Splits, divided: Divided) -> Layer:
        """The layer of the splits' children, each of which inherits from its parent."""
        nodes, widths, first = splits.nodes, splits.routings.widths, self.n_nodes
        parents, bound = nodes.repeat(widths), layer.bound
        self.n_nodes += len(parents)
        if bound:
            gains = splits.scores * search.sums.weights[nodes]
            bound = bound.take(nodes).below(layer.trees[nodes], gains, widths)
        return Layer(
            divided.frontier,
            layer.depth + 1,
            np.arange(first, self.n_nodes),
            layer.trees[parents],
            child_keys(layer.keys, divided.firsts),
            search.sums.values.take(parents, 0),
            None if layer.row_weights is None else layer.row_weights[divided.sources],
            bound,
            ParentOrder(
                search.order, self.ordered, layer.frontier.starts, parents, divided.sources
            ),
        )


def grow_layers(data: Dataset, parts: Parts, roots: Layer) -> Iterator[Grown]:
    """Every layer under some roots. The children of its splits have the next numbers, in order."""
    targets, starts = data.y.reshape(len(data), -1).astype(float, copy=False), roots.frontier.starts
    sizes = np.column_stack([roots.frontier.sizes, np.add.reduceat(roots.weights, starts[:-1])])
    growth = _Growth(
        data, parts, targets, ordered_columns(data.schema), level_codes(data), sizes, len(sizes)
    )
    return descend(roots, growth.step, lambda layer: layer.is_too_large(data))
