"""The textbook's recursion, on a batch of nodes at a time."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from attrs import frozen

from treealg.core.nodes import Leaf, Node, Split, Summary
from treealg.core.plain import Value
from treealg.core.recursion import Recursion
from treealg.core.tests import Test
from treealg.criteria.resolving import AnyCriterion
from treealg.criteria.statistics import Statistics
from treealg.data.dataset import Dataset
from treealg.growth.batch import Batch
from treealg.growth.contest import Contest, Selector
from treealg.growth.draws import child_keys
from treealg.growth.junctions import Router, Routes, observe, route
from treealg.growth.limits import Limits
from treealg.growth.order import Lineage
from treealg.growth.race import Race
from treealg.growth.search import Search
from treealg.growth.splitters import Splitters
from treealg.growth.tally import tally
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.bulk import many, plain_rows, shared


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


class Grown(NamedTuple):
    """Finished nodes, and the splits in them, batch by batch, with their scores times weights."""

    nodes: list[Node]
    gains: list[tuple[Sequence[Split], Floats]]


class _Stems(NamedTuple):
    """What each node of a batch holds, be it leaf or split, and which of them are searched."""

    values: list[Value]
    summaries: list[Summary]
    searched: Ints
    depth: int
    race: Race | None


class _Choice(NamedTuple):
    """The nodes of a search that get a test, their tests, and what each gains."""

    nodes: Ints
    tests: list[Test]
    gains: Floats


def grow_batch(recipe: Recipe, batch: Batch) -> Recursion[Grown]:
    """Choose each node's test, divide the rows, grow all the children, and assemble.

    The `del`s release a level's arrays before the level below runs.
    """
    if batch.is_too_large(recipe.data):
        halves = _grow_halves(recipe, batch)
        del batch
        return (yield from halves)
    stems, search = _summarise(recipe, batch)
    del batch
    if not search or not (choice := _choose(recipe, search, stems.depth)).tests:
        return Grown([*many(Leaf, len(stems.values), stems.values, stems.summaries)], [])
    routes, below = _divide(recipe, search, choice, stems)
    growing = grow_batch(recipe, below)
    del search, below
    return _assemble(stems, choice, routes, children=(yield growing))


def _grow_halves(recipe: Recipe, batch: Batch) -> Recursion[Grown]:
    """The smaller half goes first, so that the larger one is not kept waiting in memory."""
    halves = list(map(batch.take, batch.frontier.halves()))
    step = 1 if len(halves[0].frontier.rows) <= len(halves[1].frontier.rows) else -1
    smaller, larger = (grow_batch(recipe, half) for half in halves[::step])
    del batch, halves
    earlier, later = [(yield smaller), (yield larger)][::step]
    return Grown(earlier.nodes + later.nodes, earlier.gains + later.gains)


def _summarise(recipe: Recipe, batch: Batch) -> tuple[_Stems, Search | None]:
    """Each node's value and summary, and the search among those that may be split."""
    nodes = tally(recipe.statistics, recipe.data, batch.frontier).inheriting(batch.inherited)
    searched = recipe.limits.worth_searching(nodes, batch.depth)
    searched = batch.race.runners(searched) if batch.race else searched
    held = shared(plain_rows, nodes.values), nodes.summaries()
    stems = _Stems(*held, searched, batch.depth, batch.race)
    if not len(searched):
        return stems, None
    nodes, entries = nodes.take(searched)
    order = batch.lineage.take(entries).inherit(nodes.frontier) if batch.lineage else None
    rules = recipe.criterion, recipe.statistics, recipe.limits.min_samples_leaf
    return stems, Search(recipe.data, nodes, *rules, batch.keys[searched], order)


def _choose(recipe: Recipe, search: Search, depth: int) -> _Choice:
    """Splitters offer, the selector picks, and the limits have the last word."""
    contest = Contest(search, recipe.splitters.offers(search), recipe.splitters.n_columns)
    nodes, cells, scores = contest.winners(recipe.selector)
    if recipe.limits.looks_at_tests:
        goes_on = recipe.limits.worth_splitting(search.tally, nodes, scores, depth)
        nodes, cells, scores = nodes[goes_on], cells[goes_on], scores[goes_on]
    return _Choice(nodes, contest.tests(cells), scores * search.tally.weights[nodes])


def _divide(recipe: Recipe, search: Search, choice: _Choice, stems: _Stems) -> tuple[Routes, Batch]:
    """The routing of each split, and the batch of all their children."""
    junctions = observe(search, choice.nodes, choice.tests)
    routes = route(recipe.routing, junctions)
    frontier, sources = routes.divide(junctions.evidence)
    lineage = Lineage(search.order, search.frontier.starts, sources)
    counts = routes.firsts[1:] - routes.firsts[:-1]
    inherited = search.tally.values.take(choice.nodes, axis=0).repeat(counts, axis=0)
    keys = child_keys(search.keys[choice.nodes], routes.firsts)
    race = stems.race and stems.race.take(stems.searched[choice.nodes]).below(choice.gains, counts)
    return routes, Batch(frontier, stems.depth + 1, lineage, inherited, keys, race)


def _assemble(stems: _Stems, choice: _Choice, routes: Routes, children: Grown) -> Grown:
    """A split for each node that has a test, and a leaf for each of the rest."""
    flags = np.zeros(len(stems.values), bool)
    flags[stems.searched[choice.nodes]] = True
    is_split, is_leaf, held = flags.tolist(), (~flags).tolist(), (stems.values, stems.summaries)
    own = choice.tests, routes.grouped(children.nodes), routes.routings()
    splits = many(Split, len(choice.tests), *own, *(compress(each, is_split) for each in held))
    leaves = many(Leaf, len(flags) - len(splits), *(compress(each, is_leaf) for each in held))
    next_split, next_leaf = iter(splits).__next__, iter(leaves).__next__
    children.gains.append((splits, choice.gains))
    return Grown([next_split() if flag else next_leaf() for flag in is_split], children.gains)
