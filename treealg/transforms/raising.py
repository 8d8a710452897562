"""Pessimistic pruning with subtree raising, on a batch of subtrees at a time."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from treealg.core.arrays import Floats, Ints, starts_of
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
    """Children first; then each split stays, becomes a leaf, or gives way to its heaviest branch.

    Given the distributions of their `parents`, the nodes are raised ones, and are refitted.
    """
    if len(frontier.rows) > MOST_ENTRIES and len(nodes) > 1:
        return (yield from _prune_halves(judge, nodes, frontier, parents))
    counts = count_classes(judge.data, frontier)
    if parents is not None:
        parents = np.where(counts.any(-1, keepdims=True), proportions(counts[:, :-1]), parents)
        nodes = _refitted(judge, nodes, frontier, counts, parents)
    costs = judge.costs(counts, labels_of(judge.data.schema, nodes))
    result = _Pruned(list(nodes), costs, counts.sum(-1) / judge.data.mean_weight)
    at, splits = _splits_among(nodes)
    if not splits:
        return result
    here, widths = frontier.take(at)[0], np.array([len(split.children) for split in splits])
    below, shares = _divide(judge.data, splits, here, anew=parents is not None)
    inherited = None if parents is None else parents[at].repeat(widths, axis=0)
    children: _Pruned = yield _prune(
        judge, [c for s in splits for c in s.children], below, inherited
    )
    firsts = starts_of(widths)[:-1]
    heaviest = [children.nodes[child] for child in _heaviest(children.rows, firsts, widths)]

    leaf, subtree = costs[at], np.add.reduceat(children.costs, firsts)
    branch = _costs_if_raised(judge, heaviest, here)
    is_cut = leaf <= np.minimum(subtree, branch) + SLACK
    raised = np.flatnonzero(~is_cut & (branch <= subtree + SLACK))

    costs[at] = np.where(is_cut, leaf, subtree)
    pruned, new_shares = iter(children.nodes), iter(shares.tolist())
    for position, split, cut in zip(at.tolist(), splits, is_cut.tolist()):
        own, own_shares = (
            tuple(islice(each, len(split.children))) for each in (pruned, new_shares)
        )
        if parents is not None and split.routing.is_fractional:
            split = evolve(split, routing=Routing(own_shares, split.routing.surrogates))
        result.nodes[position] = as_leaf(split) if cut else with_children(split, own)
    if len(raised):
        fallback = proportions(counts[at[raised], :-1])
        again = yield _prune(judge, [heaviest[i] for i in raised], here.take(raised)[0], fallback)
        costs[at[raised]] = again.costs
        for position, node in zip(at[raised].tolist(), again.nodes):
            result.nodes[position] = node
    return result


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


def _heaviest(rows: Floats, firsts: Ints, widths: Ints) -> Ints:
    """Each split's heaviest child; the last of them, on a tie."""
    is_most = rows >= np.maximum.reduceat(rows, firsts).repeat(widths) - 1e-6
    return np.maximum.reduceat(np.arange(len(rows)) * is_most, firsts)


def _divide(
    data: Dataset, splits: Sequence[Split], frontier: Frontier, anew: bool
) -> tuple[Frontier, Floats]:
    """The children's frontier and shares. `anew`, fractional shares follow the rows now here."""
    tests, widths = [split.test for split in splits], np.array([len(s.children) for s in splits])
    branch = frontier.ask(data.schema, data.matrix, tests, [s.routing.surrogates for s in splits])
    firsts, shares = starts_of(widths), shares_of(splits)
    if anew:
        weights = data.weights[frontier.rows] * frontier.fractions * (branch >= 0)
        child = frontier.per_entry(firsts[:-1]) + np.maximum(branch, 0)
        known = np.bincount(child, weights, len(shares)).astype(float)
        known += np.add.reduceat(known, firsts[:-1]).repeat(widths) == 0
        counted = np.array(
            [s.routing.is_fractional and len(s.children) == s.test.n_branches for s in splits]
        )
        shares = np.where(
            counted.repeat(widths),
            known / np.add.reduceat(known, firsts[:-1]).repeat(widths),
            shares,
        )
    return frontier.divide(tests, branch, firsts, shares)[0], shares


def _costs_if_raised(judge: _Judge, nodes: Sequence[Node], frontier: Frontier) -> Floats:
    """Each subtree's estimated errors on its node's rows, were it refitted to them."""
    counts, owners, count = [], [], len(nodes)
    owner = np.arange(count)
    while True:
        at, splits = _splits_among(nodes)
        is_leaf = np.ones(len(nodes), bool)
        is_leaf[at] = False
        counts.append(count_classes(judge.data, frontier)[is_leaf])
        owners.append(owner[is_leaf])
        if not splits:
            costs = judge.costs(np.concatenate(counts))
            return np.bincount(np.concatenate(owners), costs, count).astype(float)
        frontier = _divide(judge.data, splits, frontier.take(at)[0], anew=True)[0]
        owner = owner[at].repeat([len(split.children) for split in splits])
        nodes = [child for split in splits for child in split.children]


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
