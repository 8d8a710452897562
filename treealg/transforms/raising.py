"""Pessimistic pruning with subtree raising, on a batch of subtrees at a time."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from treealg.core.arrays import Floats, Ints, some, starts_of
from treealg.core.bulk import many, plain_rows
from treealg.core.nodes import Leaf, Node, Split, Summary, as_leaf, walk, with_children
from treealg.core.outputs import output_of
from treealg.core.recursion import Recursion, run
from treealg.core.routing import Routing
from treealg.core.tree import Tree
from treealg.core.validity import vouched
from treealg.criteria.statistics import proportions
from treealg.data.dataset import Dataset
from treealg.inference.flow import MOST_ENTRIES
from treealg.inference.frontier import Frontier, shares_of
from treealg.transforms.pessimism import SLACK, estimates
from treealg.transforms.risks import count_classes, labels_of
from treealg.transforms.stand_ins import valued_nodes


class _Pruned(NamedTuple):
    """A batch of finished subtrees, with their estimated errors and their weights in rows."""

    nodes: list[Node]
    costs: Floats
    rows: Floats


class _Splits(NamedTuple):
    """A batch of splits to prune, with their rows, and their costs and values as leaves."""

    splits: list[Split]
    frontier: Frontier
    as_leaves: Floats
    distributions: Floats
    is_raised: bool


@frozen(eq=False)
class _Judge:
    """The data, and how it is judged."""

    data: Dataset
    confidence: float
    has_labels: bool

    def costs(self, counts: Floats, labels: Ints | None = None) -> Floats:
        """Each node's estimated errors as a leaf with its label, or else with the best one."""
        schema, rows = self.data.schema, counts / self.data.mean_weight
        labels = schema.choose(counts[:, :-1]) if labels is None else labels
        return estimates(schema, rows, labels, self.confidence)


def can_raise(tree: Tree, data: Dataset) -> bool:
    """Whether every split can take every row, as a raised one may have to."""
    refusing = (n for n in walk(tree.root) if isinstance(n, Split) and not n.routing.shares)
    columns = {tree.schema.columns[name] for split in refusing for name in split.test.features}
    return not np.isnan(data.matrix[:, list(columns)]).any()


def prune_and_raise(tree: Tree, data: Dataset, confidence: float) -> Tree:
    """`prune_pessimistic` for a checked tree and data under its schema."""
    root = valued_nodes(tree)[0]
    judge = _Judge(data, confidence, output_of(tree.schema, [root.value]) == "label")
    pruned = run(_prune(judge, [root], Frontier.of(data.weights.nonzero()[0]), None))
    return vouched(Tree(tree.schema, pruned.nodes[0]))


def _prune(
    judge: _Judge, nodes: list[Node], frontier: Frontier, parents: Floats | None
) -> Recursion[_Pruned]:
    """Cost each node as a leaf, and prune those that are splits.

    Given the distributions of their `parents`, the nodes are raised ones, and are refitted.
    """
    if len(frontier.rows) > MOST_ENTRIES and len(nodes) > 1:
        return (yield from _prune_halves(judge, nodes, frontier, parents))
    counts, is_raised = count_classes(judge.data, frontier), parents is not None
    distributions = proportions(counts[:, :-1])
    if parents is not None:
        distributions = np.where(counts.any(-1, keepdims=True), distributions, parents)
        nodes = _refitted(judge, nodes, frontier, counts, distributions)
    costs = judge.costs(counts, labels_of(judge.data.schema, nodes))
    at, splits = _splits_among(nodes)
    if splits:
        batch = _Splits(splits, frontier.take(at)[0], costs[at], distributions[at], is_raised)
        pruned, costs[at] = yield from _prune_splits(judge, batch)
        nodes = _replaced(nodes, at, pruned)
    return _Pruned(nodes, costs, counts.sum(-1) / judge.data.mean_weight)


def _prune_splits(judge: _Judge, batch: _Splits) -> Recursion[tuple[list[Node], Floats]]:
    """Children first; then each split stays, becomes a leaf, or gives way to its heaviest child."""
    splits, children = yield from _prune_children(judge, batch)
    widths = _widths(splits)
    firsts = starts_of(widths)[:-1]
    heaviest = [children.nodes[child] for child in _heaviest(children.rows, firsts, widths)]

    leaf, subtree = batch.as_leaves, np.add.reduceat(children.costs, firsts)
    branch = _costs_if_raised(judge, heaviest, batch.frontier)
    is_cut = leaf <= np.minimum(subtree, branch) + SLACK
    raised = np.flatnonzero(~is_cut & (branch <= subtree + SLACK))

    nodes = [as_leaf(split) if cut else split for split, cut in zip(splits, is_cut.tolist())]
    costs = np.where(is_cut, leaf, subtree)
    if len(raised):
        rows, parents = batch.frontier.take(raised)[0], batch.distributions[raised]
        again = yield _prune(judge, [heaviest[i] for i in raised], rows, parents)
        nodes, costs[raised] = _replaced(nodes, raised, again.nodes), again.costs
    return nodes, costs


def _prune_children(judge: _Judge, batch: _Splits) -> Recursion[tuple[list[Node], _Pruned]]:
    """The splits over their pruned children, and those children."""
    splits, parents = batch.splits, None
    if batch.is_raised:
        branch = _ask(judge.data, splits, batch.frontier)
        splits = _with_shares(splits, _new_shares(judge.data, splits, batch.frontier, branch))
        parents = batch.distributions.repeat(_widths(splits), axis=0)
    below = batch.frontier.below(judge.data.schema, judge.data.matrix, splits)
    children = yield _prune(judge, _children(splits), below, parents)
    pruned = iter(children.nodes)
    return [with_children(s, tuple(islice(pruned, len(s.children)))) for s in splits], children


def _prune_halves(
    judge: _Judge, nodes: list[Node], frontier: Frontier, parents: Floats | None
) -> Recursion[_Pruned]:
    halves = []
    for half in np.array_split(np.arange(len(nodes)), 2):
        inherited = None if parents is None else parents[half]
        halves.append(
            (yield _prune(judge, [nodes[i] for i in half], frontier.take(half)[0], inherited))
        )
    first, second = halves
    return _Pruned(first.nodes + second.nodes, *map(np.append, first[1:], second[1:]))


def _splits_among(nodes: Sequence[Node]) -> tuple[Ints, list[Split]]:
    splits = {i: node for i, node in enumerate(nodes) if isinstance(node, Split)}
    return np.array(list(splits), np.int64), list(splits.values())


def _widths(splits: Sequence[Node]) -> Ints:
    return np.array([len(split.children) for split in splits])


def _children(splits: Sequence[Split]) -> list[Node]:
    return [child for split in splits for child in split.children]


def _replaced(nodes: Sequence[Node], positions: Ints, others: Sequence[Node]) -> list[Node]:
    new = dict(zip(positions.tolist(), others))
    return [new.get(position, node) for position, node in enumerate(nodes)]


def _heaviest(rows: Floats, firsts: Ints, widths: Ints) -> Ints:
    """Each split's heaviest child; the last of them, on a tie."""
    is_most = rows >= np.maximum.reduceat(rows, firsts).repeat(widths) - 1e-6
    return np.maximum.reduceat(np.arange(len(rows)) * is_most, firsts)


def _ask(data: Dataset, splits: Sequence[Split], frontier: Frontier) -> Ints:
    tests, surrogates = [s.test for s in splits], [s.routing.surrogates for s in splits]
    return frontier.ask(data.schema, data.matrix, tests, surrogates)


def _new_shares(data: Dataset, splits: Sequence[Split], frontier: Frontier, branch: Ints) -> Floats:
    """Every child's share. Fractional ones follow the known rows now here, or else are equal."""
    widths = _widths(splits)
    firsts = starts_of(widths)[:-1]

    def per_split(amounts: Floats) -> Floats:
        return np.add.reduceat(amounts, firsts).repeat(widths)

    weights = data.weights[frontier.rows] * frontier.fractions * (branch >= 0)
    child = frontier.per_entry(firsts) + np.maximum(branch, 0)
    known = np.bincount(child, weights, widths.sum()).astype(float)
    known[per_split(known) == 0] = 1
    follows = [s.routing.is_fractional and len(s.children) == s.test.n_branches for s in splits]
    return np.where(np.repeat(follows, widths), known / per_split(known), shares_of(splits))


def _with_shares(splits: Sequence[Split], shares: Floats) -> list[Split]:
    starts, each = starts_of(_widths(splits)).tolist(), shares.tolist()
    return [
        evolve(s, routing=Routing(each[a:b], s.routing.surrogates))
        if s.routing.is_fractional
        else s
        for s, a, b in zip(splits, starts, starts[1:])
    ]


def _costs_if_raised(judge: _Judge, nodes: Sequence[Node], frontier: Frontier) -> Floats:
    """Each subtree's estimated errors on its node's rows, were it refitted to them."""
    counts, owners, count = [], [], len(nodes)
    owner = np.arange(count)
    while True:
        leaves = np.flatnonzero([not node.children for node in nodes])
        counts.append(count_classes(judge.data, frontier.take(leaves)[0]))
        owners.append(owner[leaves])
        at, splits = _splits_among(nodes)
        if not splits:
            costs = judge.costs(np.concatenate(counts))
            return np.bincount(np.concatenate(owners), costs, count).astype(float)
        frontier = _below_anew(judge.data, splits, frontier.take(at)[0])
        nodes, owner = _children(splits), owner[at].repeat(_widths(splits))


def _below_anew(data: Dataset, splits: Sequence[Split], frontier: Frontier) -> Frontier:
    """The children's rows, under the shares that these rows would give the splits."""
    branch, firsts = _ask(data, splits, frontier), starts_of(_widths(splits))
    has_gaps = some(branch < 0)
    shares = _new_shares(data, splits, frontier, branch) if has_gaps else np.zeros(firsts[-1])
    return frontier.divide(None, branch, firsts, shares)[0]


def _refitted(
    judge: _Judge, nodes: list[Node], frontier: Frontier, counts: Floats, distributions: Floats
) -> list[Node]:
    """The nodes with the values and summaries of the rows that they now have."""
    node = frontier.per_entry(np.arange(len(nodes)))
    sizes = np.bincount(node, frontier.fractions, len(nodes)).astype(float), counts.sum(-1)
    summaries = many(Summary, len(nodes), *map(plain_rows, (*sizes, counts[:, :-1])))
    values = plain_rows(distributions)
    values = list(map(judge.data.schema.label, values)) if judge.has_labels else values
    return [
        Split(n.test, n.children, n.routing, *new) if isinstance(n, Split) else Leaf(*new)
        for n, *new in zip(nodes, values, summaries)
    ]
