"""Changing where a tree sends missing values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve
from toolz import merge

from treealg.core.lowering import transformation
from treealg.core.nodes import Leaf, Node, Split, Summary, leaves_of, walk, with_children
from treealg.core.outputs import output_of
from treealg.core.plain import Value, plain
from treealg.core.recursion import fold_walk
from treealg.core.routing import Routing
from treealg.core.split_values import branch_weights, valued_nodes
from treealg.core.tree import Tree
from treealg.core.walks import children_of, parents_of
from treealg.criteria.resolving import (
    AnyCriterion,
    CriterionLike,
    criterion_for,
    recorded_statistics,
    resolve,
    unknown_values,
)
from treealg.criteria.statistics import Statistics
from treealg.data.conforming import require_known_classes
from treealg.data.costs import conform_costs
from treealg.data.dataset import Dataset
from treealg.growth.junctions import Junctions, NoRowsError, RoutingRule, observe, route
from treealg.growth.node_sums import NodeSums, node_sums
from treealg.growth.routings import (
    RoutingLike,
    as_routing,
    branch,
    fractional,
    learned,
    majority,
    refuse,
    surrogate,
)
from treealg.growth.search import Search
from treealg.growth.values import own_values
from treealg.inference.flat_tests import as_given
from treealg.inference.flow import Visit
from treealg.inference.frontier import Frontier, descend
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError, require_unset
from treealg.runtime.parts import name_of


class _Training(NamedTuple):
    """The rows that a routing learns from, and how they are scored and summed."""

    data: Dataset
    criterion: AnyCriterion
    statistics: Statistics

    @np.errstate(all="ignore")
    def sums(self, frontier: Frontier) -> NodeSums:
        return node_sums(self.statistics, self.data, frontier, frontier.weights(self.data))

    def values(self, frontier: Frontier) -> Floats:
        sums = self.sums(frontier)
        return own_values(self.statistics, sums.totals, sums.centres)

    def junctions(self, splits: Sequence[Split], frontier: Frontier) -> Junctions:
        nodes, tests = np.arange(len(splits)), [split.test for split in splits]
        rules = self.statistics, self.criterion, 0
        search = Search(self.data, *rules, frontier, self.sums(frontier), keys=nodes)
        return observe(search, nodes, as_given(self.data.schema, tests))


@transformation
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
    rule, nodes = as_routing(by), list(walk(tree))
    values, children = [node.value for node in valued_nodes(tree)], children_of(parents_of(nodes))
    if data is None or rule in (fractional, majority, surrogate, refuse):
        require_unset(
            "without data=" if data is None else f"with by={name_of(by)}", criterion=criterion
        )
    if data is None:
        at = [position for position, node in enumerate(nodes) if node.children]
        found = _unaided(rule, [nodes[position] for position in at]) if at else []
        splits = {i: _with_routing(nodes[i], new, values[i]) for i, new in zip(at, found)}
        return _rebuilt(tree, nodes, splits)
    training = _training(
        tree, require_known_classes(conform_costs(tree.schema, data)), rule, criterion
    )

    def step(visit: Visit) -> tuple[dict[int, Split], list[Visit]]:
        """A split's routing decides which rows its children learn from, so it is found first."""
        if not (visit := visit.take(np.flatnonzero([len(n.children) for n in visit.nodes]))).nodes:
            return {}, []
        at, found = visit.positions, _from_rows(rule, training, visit.nodes, visit.frontier)
        splits = [_with_routing(nodes[i], new, values[i]) for i, new in zip(at, found)]
        below = visit.frontier.below(tree.schema, training.data.matrix, splits, strict=False)
        # A new child for the gaps has no position in the old tree.
        places = [c for i, s in zip(at, splits) for c in [*children[i], -1][: len(s.children)]]
        old = np.flatnonzero(np.array(places) >= 0)
        following = Visit([nodes[place] for place in places], places, below).take(old)
        return dict(zip(at, _with_learned_leaves(training, splits, places, below))), [following]

    root = Visit([tree.root], [0], Frontier.of(training.data.weights.nonzero()[0]))
    return _rebuilt(tree, nodes, merge(descend(root, step)))


def _rebuilt(tree: Tree, nodes: Sequence[Node], splits: dict[int, Split]) -> Tree:
    """The tree with new splits at some positions, each over its old children as far as they go."""

    def rebuild(node: Node, below: list[Node], new: Split | None) -> Node:
        if new is None:
            return node
        return with_children(new, [*below[: len(new.children)], *new.children[len(below) :]])

    return Tree(tree.schema, fold_walk(rebuild, nodes, [*map(splits.get, range(len(nodes)))]))


def _training(
    tree: Tree, data: Dataset, rule: RoutingRule, criterion: CriterionLike | None
) -> _Training:
    """By default, a routing is scored and a new branch is valued by what the tree estimates."""
    schema = tree.schema
    has_labels = output_of(schema, [leaf.value for leaf in leaves_of(tree.root)]) == "label"
    needs_own = rule is learned and schema.estimand.kind == "own"
    if criterion is None and (needs_own or (rule is branch and not has_labels)):
        recorded_statistics(schema, "criterion")
        if schema.estimand.derived:
            raise unknown_values(schema, "were changed after they were estimated", "criterion")
    training = _Training(*resolve(data, criterion or criterion_for(schema)))
    ours, theirs = schema.estimand, training.data.schema.estimand
    if rule is branch and ours.kind != "own" and (ours.kind, ours.q) != (theirs.kind, theirs.q):
        raise BadValueError(
            f"criterion={training.criterion!r} would give the new branches values that estimate "
            "something other than the tree's. Leave it out, or refit the tree to it first."
        )
    return training


def _from_rows(
    rule: RoutingRule, training: _Training, splits: Sequence[Any], frontier: Frontier
) -> list[Routing]:
    """Each split's routing: from its rows if any can answer it, or else from the tree alone."""
    is_known = (
        frontier.ask(training.data.schema, training.data.matrix, [s.test for s in splits]) >= 0
    )
    known = np.bincount(frontier.per_entry(np.arange(len(splits))), is_known, len(splits))
    seen, unseen = known.nonzero()[0], (known == 0).nonzero()[0]
    found: dict[int, Routing] = {}
    if len(seen):
        junctions = training.junctions([splits[i] for i in seen.tolist()], frontier.take(seen)[0])
        found.update(zip(seen.tolist(), _routings(rule, junctions)))
    if len(unseen):
        try:
            found.update(zip(unseen.tolist(), _unaided(rule, [splits[i] for i in unseen])))
        except NoRowsError:
            found.update(zip(unseen.tolist(), _unaided(majority, [splits[i] for i in unseen])))
    return [found[position] for position in range(len(splits))]


@np.errstate(all="ignore")
def _routings(rule: RoutingRule, junctions: Junctions) -> list[Routing]:
    return route(rule, junctions).lift()


def _unaided(rule: RoutingRule, splits: Sequence[Any]) -> list[Routing]:
    """Each split's routing, from what the tree itself says of its branches' weights."""
    known = [branch_weights(split)[: split.test.n_branches] for split in splits]
    width = max(map(len, known))
    padded = [[*(w if any(w) else [1.0] * len(w)), *[0.0] * (width - len(w))] for w in known]
    return _routings(rule, Junctions([split.test for split in splits], np.array(padded, float)))


def _with_routing(split: Node, routing: Routing, value: Value) -> Split:
    """The split with a child for missing values if the routing has a share for one, else none."""
    assert isinstance(split, Split)
    count = max(len(routing.shares), split.test.n_branches)
    children = split.children[:count]
    if len(children) < count:
        no_rows = split.summary and Summary(0.0, 0.0, [0.0] * len(split.summary.sums))
        children = (*children, Leaf(value, no_rows))
    return Split(split.test, children, routing, split.value, split.summary)


def _with_learned_leaves(
    training: _Training, splits: Sequence[Split], places: Sequence[int], below: Frontier
) -> list[Split]:
    """The splits, with each new child predicting from its rows, as its siblings would."""
    schema, result = training.data.schema, list(splits)
    new = np.flatnonzero((np.array(places) < 0) & (below.sizes > 0))
    owners = np.cumsum([len(split.children) for split in splits]).searchsorted(new, "right")
    values = training.values(below.take(new)[0]) if len(new) else ()
    for owner, value in zip(owners.tolist(), map(plain, values)):
        *others, leaf = splits[owner].children
        output = output_of(schema, [leaf.value])
        if output == "label":
            leaf = Leaf(schema.label(value), leaf.summary)
        elif output == output_of(schema, [value]) and not np.isnan(value).any():
            leaf = Leaf(value, leaf.summary)
        result[owner] = evolve(splits[owner], children=[*others, leaf])
    return result
