"""The textbook's recursion, on a batch of nodes at a time."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from attrs import frozen

from treealg.core.arrays import Floats, Ints
from treealg.core.bulk import many, plain_rows, shared
from treealg.core.nodes import Leaf, Node, Split, Summary
from treealg.core.plain import Value
from treealg.core.recursion import Recursion
from treealg.core.tests import Test
from treealg.criteria.resolving import AnyCriterion
from treealg.criteria.statistics import Statistics
from treealg.data.dataset import Dataset
from treealg.growth.batch import Batch
from treealg.growth.limits import Limits
from treealg.search.contest import Contest, Selector
from treealg.search.draws import child_keys
from treealg.search.junctions import Router, Routes, observe, route
from treealg.search.order import Lineage
from treealg.search.search import Search
from treealg.search.splitters import Splitters
from treealg.search.tally import tally


@frozen(eq=False)
class Recipe:
    """The data and the six parts that grow a tree from it."""

    data: Dataset
    statistics: Statistics
    splitters: Splitters
    criterion: AnyCriterion
    selector: Selector
    routing: Router
    limits: Limits


@frozen(eq=False)
class Grown:
    """Finished nodes, and the splits in them, batch by batch, with their scores times weights."""

    nodes: list[Node]
    gains: list[tuple[Sequence[Split], Floats]]


def grow_batch(recipe: Recipe, batch: Batch) -> Recursion[Grown]:
    """Choose each node's test, divide the rows, grow all the children, and assemble.

    The `del`s release a level's arrays before the level below runs.
    """
    if batch.is_too_large(recipe.data):
        halves = _grow_halves(recipe, batch)
        del batch
        return (yield from halves)
    values, summaries, searched, search = _summarise(recipe, batch)
    depth = batch.depth
    del batch
    chosen, tests, gains = _choose(recipe, search, depth) if search else (searched, [], values)
    if not search or not tests:
        return Grown([*many(Leaf, len(summaries), shared(plain_rows, values), summaries)], [])
    routes, below = _divide(recipe, search, chosen, tests, values[searched[chosen]], depth)
    growing = grow_batch(recipe, below)
    del search, below
    children: Grown = yield growing
    nodes, splits = _assemble(
        shared(plain_rows, values), summaries, searched[chosen], routes, children.nodes
    )
    children.gains.append((splits, gains))
    return Grown(nodes, children.gains)


def _grow_halves(recipe: Recipe, batch: Batch) -> Recursion[Grown]:
    """The smaller half goes first, so that the larger one is not kept waiting in memory."""
    halves = batch.halves()
    step = 1 if len(halves[0].frontier.rows) <= len(halves[1].frontier.rows) else -1
    smaller, larger = (grow_batch(recipe, half) for half in halves[::step])
    del batch, halves
    earlier, later = [(yield smaller), (yield larger)][::step]
    return Grown(earlier.nodes + later.nodes, earlier.gains + later.gains)


def _summarise(recipe: Recipe, batch: Batch) -> tuple[Floats, list[Summary], Ints, Search | None]:
    """Each node's value and summary, the nodes that may be split, and the search among those."""
    nodes = tally(recipe.statistics, recipe.data, batch.frontier)
    values, summaries = nodes.values_or(batch.inherited), nodes.summaries()
    searched = recipe.limits.worth_searching(nodes, batch.depth)
    if not len(searched):
        return values, summaries, searched, None
    nodes, entries = nodes.take(searched)
    order = batch.lineage.take(entries).inherit(nodes.frontier) if batch.lineage else None
    rules = recipe.criterion, recipe.statistics, recipe.limits.min_samples_leaf
    return (
        values,
        summaries,
        searched,
        Search(recipe.data, nodes, *rules, batch.keys[searched], order),
    )


def _choose(recipe: Recipe, search: Search, depth: int) -> tuple[Ints, list[Test], Floats]:
    """The nodes that get a test, their tests, and what each gains."""
    contest = Contest(search, recipe.splitters.offers(search), recipe.splitters.n_columns)
    nodes, columns = contest.winners(recipe.selector)
    scores = contest.scores[nodes, columns]
    goes_on = recipe.limits.worth_splitting(search.tally, nodes, scores, depth)
    nodes = nodes[goes_on]
    return (
        nodes,
        contest.tests(nodes, columns[goes_on]),
        scores[goes_on] * search.tally.weights[nodes],
    )


def _divide(
    recipe: Recipe, search: Search, nodes: Ints, tests: list[Test], values: Floats, depth: int
) -> tuple[Routes, Batch]:
    """The routing of each split, and the batch of all their children."""
    junctions = observe(search, nodes, tests)
    routes = route(recipe.routing, junctions)
    frontier, sources = routes.divide(junctions.evidence)
    counts = routes.firsts[1:] - routes.firsts[:-1]
    keys = child_keys(search.keys[nodes], routes.firsts)
    lineage = Lineage(search.order, search.frontier.starts, sources)
    return routes, Batch(frontier, depth + 1, lineage, values.repeat(counts, axis=0), keys)


def _assemble(
    values: list[Value], summaries: list[Summary], split: Ints, routes: Routes, children: list[Node]
) -> tuple[list[Node], list[Split]]:
    """The batch's nodes, and the splits among them."""
    is_split = np.zeros(len(values), bool)
    is_split[split] = True
    flags, others = is_split.tolist(), (~is_split).tolist()
    own = routes.tests, routes.grouped(children), routes.routings()
    splits = many(Split, len(split), *own, compress(values, flags), compress(summaries, flags))
    leaves = many(Leaf, sum(others), compress(values, others), compress(summaries, others))
    take_split, take_leaf = iter(splits).__next__, iter(leaves).__next__
    return [take_split() if flag else take_leaf() for flag in flags], splits
