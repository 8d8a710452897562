"""Changing where a tree sends missing values."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from attrs import frozen

from treealg.core.lowering import checked, in_form_of
from treealg.core.nodes import Leaf, Node, Split, Summary, leaves_of, walk
from treealg.core.outputs import output_of
from treealg.core.plain import plain
from treealg.core.recursion import Recursion, run
from treealg.core.routing import Routing
from treealg.core.split_values import branch_weights, valued_nodes
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.criteria.resolving import (
    AnyCriterion,
    CriterionLike,
    criterion_for,
    recorded_statistics,
    resolve,
)
from treealg.criteria.statistics import Statistics
from treealg.data.conforming import require_known_classes
from treealg.data.costs import conform_costs
from treealg.data.dataset import Dataset
from treealg.growth.junctions import Junctions, NoRowsError, Router, observe, route
from treealg.growth.routings import RoutingLike, as_routing, majority
from treealg.growth.search import Search
from treealg.growth.tally import tally
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Ints
from treealg.runtime.errors import BadValueError, require_unset


@frozen(eq=False)
class _Lesson:
    """The rows that a routing learns from, and how they are summed and scored."""

    data: Dataset
    criterion: AnyCriterion
    statistics: Statistics

    def search(self, frontier: Frontier) -> Search:
        nodes, keys = (
            tally(self.statistics, self.data, frontier),
            np.zeros(frontier.n_nodes, np.int64),
        )
        return Search(self.data, nodes, self.criterion, self.statistics, 0, keys)


def route_missing(
    tree: Tree, *, by: RoutingLike, data: Any = None, criterion: CriterionLike | None = None
) -> Tree:
    """The tree with another routing at every split. No complete row's prediction changes.

    `by` is "fractional", "majority", "surrogate", "learned", "branch", "refuse" or a function of
    `Junctions`. "surrogate" and "learned" need `data`, and the latter scores by `criterion`.
    Where there are no rows to go by, branches weigh what their shares or summaries say, and
    otherwise the same. A new branch for missing values predicts from the rows that take it, or
    else as its parent. Other values and all summaries are kept; `refit` renews them.

    >>> tree = ta.route_missing(ta.grow(ta.datasets.tax(), max_depth=1), by="majority")
    >>> tree.root.routing
    Routing(shares=(1.0, 0.0), surrogates=())
    """
    ordinary, routing = checked(tree), as_routing(by)
    lesson, rows = None, np.empty(0, np.int64)
    if data is None or by in ("fractional", "majority", "surrogate", "refuse"):
        require_unset("without data=" if data is None else f"with by={by!r}", criterion=criterion)
    if data is not None:
        data = require_known_classes(conform_costs(tree.schema, data))
        lesson, rows = _lesson(ordinary, data, by, criterion), data.weights.nonzero()[0]
    values = dict(
        zip(map(id, walk(ordinary.root)), (node.value for node in valued_nodes(ordinary)))
    )
    (root,) = run(_reroute(routing, lesson, values, [ordinary.root], Frontier.of(rows)))
    return in_form_of(tree, known_valid(Tree(tree.schema, root)))


def _lesson(tree: Tree, data: Dataset, by: RoutingLike, criterion: CriterionLike | None) -> _Lesson:
    """By default, a routing is scored and a new branch is valued by what the tree estimates."""
    schema = tree.schema
    has_labels = output_of(schema, [leaf.value for leaf in leaves_of(tree.root)]) == "label"
    needs_own = by == "learned" and schema.estimand.kind == "own"
    if criterion is None and (needs_own or (by == "branch" and not has_labels)):
        recorded_statistics(schema, "criterion")
    lesson = _Lesson(*resolve(data, criterion or criterion_for(schema)))
    ours, theirs = schema.estimand, lesson.data.schema.estimand
    if by == "branch" and ours.kind != "own" and (ours.kind, ours.q) != (theirs.kind, theirs.q):
        raise BadValueError(
            f"criterion={lesson.criterion!r} would give the new branches values that estimate "
            "something other than the tree's. Leave it out, or refit the tree to it first."
        )
    return lesson


def _reroute(
    routing: Router,
    lesson: _Lesson | None,
    values: dict[int, Any],
    nodes: Sequence[Node],
    frontier: Frontier,
) -> Recursion[list[Node]]:
    """From the top down, since a split's routing decides which rows its children learn from."""
    if frontier.is_too_large:
        result: list[Node] = []
        for half in frontier.halves():
            some = [nodes[i] for i in half]
            result += yield _reroute(routing, lesson, values, some, frontier.take(half)[0])
        return result
    old = [node for node in nodes if isinstance(node, Split)]
    if not old:
        return list(nodes)
    frontier = frontier.take(np.flatnonzero([isinstance(node, Split) for node in nodes]))[0]
    routings = _routings(routing, lesson, old, frontier)
    splits = [_with_routing(split, new, values[id(split)]) for split, new in zip(old, routings)]
    children = [child for split in splits for child in split.children]
    frontier = _below(lesson, splits, frontier)
    if lesson is not None:
        children = _with_learned_leaves(lesson, old, splits, frontier)
    below = _reroute(routing, lesson, values, children, frontier)
    del frontier
    done = iter((yield below))
    rebuilt = (
        Split(s.test, tuple(islice(done, len(s.children))), s.routing, s.value, s.summary)
        for s in splits
    )
    return [next(rebuilt) if isinstance(node, Split) else node for node in nodes]


def _routings(
    routing: Router, lesson: _Lesson | None, splits: Sequence[Split], frontier: Frontier
) -> list[Routing]:
    """Each split's routing: from its rows if any can answer it, or else from the tree alone."""
    if lesson is None:
        return route(routing, _from_the_tree(splits)).routings()
    tests = [split.test for split in splits]
    is_known = frontier.ask(lesson.data.schema, lesson.data.matrix, tests) >= 0
    known = np.bincount(frontier.per_entry(np.arange(len(splits))), is_known, len(splits))
    seen, unseen = known.nonzero()[0], (known == 0).nonzero()[0]
    found: dict[int, Routing] = {}
    if len(seen):
        search = lesson.search(frontier.take(seen)[0])
        junctions = observe(search, np.arange(len(seen)), [tests[i] for i in seen])
        found.update(zip(seen.tolist(), route(routing, junctions).routings()))
    if len(unseen):
        junctions = _from_the_tree([splits[i] for i in unseen])
        try:
            found.update(zip(unseen.tolist(), route(routing, junctions).routings()))
        except NoRowsError:
            found.update(zip(unseen.tolist(), route(majority, junctions).routings()))
    return [found[position] for position in range(len(splits))]


def _from_the_tree(splits: Sequence[Split]) -> Junctions:
    known = [branch_weights(split)[: split.test.n_branches] for split in splits]
    width = max(map(len, known))
    padded = [[*(w if any(w) else [1.0] * len(w)), *[0.0] * (width - len(w))] for w in known]
    return Junctions([split.test for split in splits], np.array(padded, float))


def _with_routing(split: Split, routing: Routing, value: Any) -> Split:
    """The split with a child for missing values if the routing has a share for one, else none."""
    count = max(len(routing.shares), split.test.n_branches)
    children = split.children[:count]
    if len(children) < count:
        no_rows = split.summary and Summary(0.0, 0.0, [0.0] * len(split.summary.sums))
        children = (*children, Leaf(value, no_rows))
    return Split(split.test, children, routing, split.value, split.summary)


def _below(lesson: _Lesson | None, splits: Sequence[Split], frontier: Frontier) -> Frontier:
    """The children's rows. Those that a split refuses go no further."""
    if lesson is None:
        count = sum(len(split.children) for split in splits)
        return Frontier(frontier.rows, frontier.fractions, np.zeros(count + 1, np.int64))
    return frontier.below(lesson.data.schema, lesson.data.matrix, splits, strict=False)


def _with_learned_leaves(
    lesson: _Lesson, old: Sequence[Split], splits: Sequence[Split], frontier: Frontier
) -> list[Node]:
    """All the children, with each new one predicting from its rows, as its siblings would."""
    children, schema = [child for split in splits for child in split.children], lesson.data.schema
    lasts: Ints = np.cumsum([len(split.children) for split in splits]) - 1
    is_new = [len(new.children) > len(split.children) for split, new in zip(old, splits)]
    new = lasts[is_new & (frontier.sizes[lasts] > 0)]
    if len(new):
        learned = tally(lesson.statistics, lesson.data, frontier.take(new)[0]).values
        for position, value in zip(new.tolist(), map(plain, learned)):
            output = output_of(schema, [children[position].value])
            if output == "label":
                children[position] = Leaf(schema.label(value), children[position].summary)
            elif output == output_of(schema, [value]) and not np.isnan(value).any():
                children[position] = Leaf(value, children[position].summary)
    return children
