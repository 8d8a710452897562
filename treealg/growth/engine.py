"""The reference's recursion, on a whole layer of nodes at a time.

Each step takes a few calls whatever the layer's size: sum, list candidates, score, select, route
and divide. What it finds stays in arrays, of which `assembly` makes the nodes at the end.
"""

from collections.abc import Callable, Iterator
from contextvars import copy_context
from copy import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from attrs import define, evolve, field

from treealg import kernels
from treealg.criteria.resolving import AnyCriterion
from treealg.criteria.statistics import Statistics
from treealg.data.dataset import Dataset
from treealg.growth.codes import LevelCodes
from treealg.growth.contest import Contest, Selector, best_of, select, winning_tests
from treealg.growth.gaps import offers_with_gaps
from treealg.growth.junctions import FlatRoutings, Junctions, RoutingRule, divide, observe, route
from treealg.growth.layer import MOST_CELLS, Layer
from treealg.growth.limits import Limits
from treealg.growth.lineage import Lineage, features_read
from treealg.growth.node_sums import NodeSums, node_sums
from treealg.growth.order import ParentOrder, ordered_columns, sort_features
from treealg.growth.routings import branch, within_limits
from treealg.growth.search import Search
from treealg.growth.splitters import Splitters, best_offers
from treealg.growth.state import Families, State
from treealg.growth.values import Values
from treealg.inference.flat_tests import FlatTests, lift
from treealg.inference.frontier import Frontier, descend
from treealg.kernels.layouts import KEY, NUMBER, TREE
from treealg.runtime.arrays import Array, Floats, Ints
from treealg.runtime.errors import BudgetError
from treealg.runtime.records import record

MOST_EMPTY_LEAVES = 1_000_000


@record
class Parts:
    """The six parts that grow a tree, any state, and whether its search has gaps to place."""

    statistics: Statistics
    splitters: Splitters
    criterion: AnyCriterion
    selector: Selector
    routing: RoutingRule
    limits: Limits
    state: State | None
    places_gaps: bool


@record
class Splits:
    """The nodes of a layer that are split: their places in it, tests, routings and gains.

    Only `max_leaf_nodes` compares gains, so without it they are left as scores.
    """

    nodes: Ints
    tests: FlatTests
    routings: FlatRoutings
    gains: Floats


@record
class Grown:
    """A finished layer: each node's number and value, and the splits if there are any."""

    numbers: Ints
    values: Values
    splits: Splits | None = None


type Watch = Callable[[Frontier, Grown], None]


def _without_warnings() -> Callable[..., Any]:
    """What calls `f(*arguments)` under `np.errstate(all="ignore")`, at no cost for each call."""
    with np.errstate(all="ignore"):
        return copy_context().run


@define(eq=False)
class _Growth:
    """One run of the engine. All that changes are its counts of nodes, which number the next.

    `tree_sizes` has each tree's rows and weight.
    """

    data: Dataset
    parts: Parts
    ordered: Ints
    codes: LevelCodes | None
    tree_sizes: tuple[Array, Array]
    n_nodes: int
    n_empty: int = 0
    quietly: Callable[..., Any] = field(factory=_without_warnings)

    @cached_property
    def rule(self) -> RoutingRule:
        """The routing, under any limit on the size of a branch for gaps."""
        routing, least = self.parts.routing, self.parts.limits.rows_for_gaps
        return partial(within_limits, routing, least) if least else routing

    def step(self, layer: Layer) -> tuple[Grown, list[Layer]]:
        """Choose each node's test and divide its rows, which gives the layer below."""
        parts, (sums, values) = self.parts, self.sums(layer)
        if parts.state:
            values.known = parts.state.values_of(values.get(), layer.places.state)
        numbers, searched = layer.labels[NUMBER], sums.mixed
        if layer.bound:
            searched = layer.bound.reachable(searched, layer.labels[TREE])
        if not len(searched):
            return Grown(numbers, values), []
        search = self.search(layer, sums, searched)
        layer = layer.without_order()
        nodes, tests, scores = self.choose(layer, search, searched, values)
        if tests is None:
            return Grown(numbers, values), []
        junctions = observe(search, nodes, tests)
        if junctions.weights.shape[1] > 2:
            self.count_empty_leaves(junctions.n_branches - layer.frontier.sizes[nodes])
        routings = self.quietly(route, self.rule, junctions)
        gains = search.criterion.gains(scores, sums.weights[nodes]) if layer.bound else scores
        splits = Splits(nodes, tests, routings, gains)
        below = self.children(layer, values, splits, junctions)
        if parts.state:
            below.places.state = parts.state.of_children(self.families(layer, splits, below))
        return Grown(numbers, values, splits), [below]

    def sums(self, layer: Layer) -> tuple[NodeSums, Values]:
        """The nodes' sums, and the values that they would have as leaves."""
        statistics, places = self.parts.statistics, layer.places
        enough = self.parts.limits.rows_to_search(places.depth)
        sums = self.quietly(node_sums, statistics, self.data, layer.frontier, layer.weights, enough)
        return sums, Values(statistics, sums.totals, sums.centres, layer.above, places.parents)

    def search(self, layer: Layer, sums: NodeSums, nodes: Ints) -> Search:
        """What the splitters need, with the rows of these nodes in order."""
        parts, frontier, parent = self.parts, layer.frontier, layer.parent_order
        order = (
            parent.inherit(frontier.starts, nodes) if parent else sort_features(self.data, frontier)
        )
        return Search(
            self.data, parts.statistics, parts.criterion, parts.limits.min_samples_leaf,
            frontier, sums, layer.labels[KEY], order, self.codes, layer.places,
        )  # fmt: skip

    def choose(
        self, layer: Layer, search: Search, searched: Ints, values: Values
    ) -> tuple[Ints, FlatTests | None, Floats]:
        """Splitters offer, the selector picks, and the limits have the last word."""
        splitters, limits = self.parts.splitters, self.parts.limits
        tasks = splitters.tasks(search, searched, self.parts.places_gaps)
        if self.parts.places_gaps:
            offers = self.quietly(offers_with_gaps, search, tasks, self.parts.routing is branch)
        else:
            offers = self.quietly(best_offers, search, tasks)
        table, picks = best_of(offers, searched, splitters.n_columns)
        contest = Contest(search, searched, offers, table, picks, layer.labels, self.tree_sizes)
        nodes, picks, scores = select(self.parts.selector, contest)
        if limits.looks_at_tests:
            goes_on = limits.worth_splitting(search.sums, values, nodes, scores, layer.places)
            nodes, picks, scores = nodes[goes_on], picks[goes_on], scores[goes_on]
        return nodes, winning_tests(offers, picks) if len(nodes) else None, scores

    def count_empty_leaves(self, surplus: Ints) -> None:
        """Refuse to go on once the tests have too many more branches than their nodes have rows."""
        self.n_empty += int(np.maximum(surplus, 0).sum())
        if self.n_empty > MOST_EMPTY_LEAVES * len(self.tree_sizes[0]):
            raise BudgetError(
                f"A branch for each level would give more than {MOST_EMPTY_LEAVES:,} leaves with "
                "no rows, which is the limit. Use splitter=subsets(), pool rare levels with "
                "merge_levels, or set max_depth or min_samples_split."
            )

    def children(self, layer: Layer, values: Values, splits: Splits, junctions: Junctions) -> Layer:
        """The layer of the splits' children, each of which inherits from its parent."""
        nodes, tests, widths = splits.nodes, splits.tests, splits.routings.widths
        bound, places = layer.bound, layer.places
        parents, labels = kernels.label_children(nodes, widths, layer.labels, self.n_nodes)
        frontier, sources = divide(junctions, splits.routings)
        order = junctions.evidence.search.order
        self.n_nodes += len(parents)
        return Layer(
            frontier,
            Lineage(places.schema, places.depth + 1, None, parents, (places, nodes, tests)),
            labels,
            values,
            None if layer.row_weights is None else layer.row_weights[sources],
            bound and bound.take(nodes).below(layer.labels[TREE, nodes], splits.gains, widths),
            ParentOrder(order, self.ordered, layer.frontier.starts, parents, sources),
        )

    def families(self, layer: Layer, splits: Splits, below: Layer) -> Families:
        """The splits with their children, which must be summed now if a state is to see them."""
        schema, widths = self.data.schema, splits.routings.widths
        sums, values = self.sums(below)
        tested, tests = features_read(schema, splits.tests), partial(lift, schema, splits.tests)
        children = widths, sums.weights, values.get()
        return Families(layer.places, splits.nodes, tested, tests, *children)


def grow_layers(
    data: Dataset,
    codes: LevelCodes | None,
    parts: Parts,
    roots: Layer,
    watch: Watch | None = None,
) -> Iterator[Grown]:
    """Every layer under some roots. The children of its splits have the next numbers, in order.

    `watch` is shown each finished layer with its rows.
    """
    starts = roots.frontier.starts
    sizes = roots.frontier.sizes
    weights = sizes if roots.row_weights is None else np.add.reduceat(roots.weights, starts[:-1])
    features = ordered_columns(data.schema), codes
    growth = _Growth(data, parts, *features, (sizes, weights), len(sizes))
    n_columns = len(data.schema.features) + 1
    room = (
        max(len(data), MOST_CELLS // n_columns),
        n_columns + max(data.schema.n_levels.tolist(), default=0),
    )
    if parts.state:
        roots = replace(roots, places=evolve(roots.places, state=parts.state.of_roots(len(sizes))))
    step = growth.step if watch is None else partial(_watched, growth.step, watch)
    return descend(roots, step, lambda layer: layer.is_too_large(*room))


def _watched(
    step: Callable[[Layer], tuple[Grown, list[Layer]]], watch: Watch, layer: Layer
) -> tuple[Grown, list[Layer]]:
    grown, below = step(layer)
    watch(layer.frontier, grown)
    return grown, below
