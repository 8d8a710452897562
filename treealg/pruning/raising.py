"""Pessimistic pruning with subtree raising, on a batch of subtrees at a time.

Rows go down a working copy of the tree. Each split is met twice: `_open` sends its rows on to its
children, and once those are pruned, `_decide` keeps it, cuts it or raises a child into its place.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np
from attrs import evolve, frozen

from treealg.core.nodes import Leaf, Node, Split, Summary, as_leaf, walk, with_children
from treealg.core.recursion import refold
from treealg.core.routing import Routing
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.criteria.statistics import proportions
from treealg.data.dataset import Dataset
from treealg.inference.flat import flatten
from treealg.inference.frontier import Frontier, descend
from treealg.pruning.pessimism import SLACK, Estimate, pessimist
from treealg.pruning.risks import count_classes, labels_of
from treealg.runtime.arrays import Floats, Ints, ranges, starts_of


def can_raise(tree: Tree, data: Dataset) -> bool:
    """Whether every split can take every row, as a raised one may have to."""
    refusing = (n for n in walk(tree.root) if isinstance(n, Split) and not n.routing.shares)
    columns = {tree.schema.columns[name] for split in refusing for name in split.test.features}
    return not np.isnan(data.matrix[:, list(columns)]).any()


class Draft:
    """A mutable tree, as arrays with an item for each node. It never leaves `prune_and_raise`.

    Nodes are numbered as in `flatten`. A node has the test and the children of its `original`,
    which is itself until a child is raised into its place.
    """

    def __init__(self, tree: Tree, data: Dataset) -> None:
        self.data = data
        self.flat = flat = flatten(known_valid(Tree(tree.schema, valued_nodes(tree)[0])))
        count, n_classes = len(flat.nodes), len(tree.schema.classes or ())
        self.original = np.arange(count)
        self.n_children = np.diff(flat.firsts)
        self.shares = flat.shares.copy()  # Each node's part of a row that its parent cannot place.
        self.has_learned_shares = np.array(
            [isinstance(node, Split) and _has_learned_shares(node) for node in flat.nodes]
        )
        self.labels = labels_of(tree.schema, flat.nodes)
        self.is_refitted = np.zeros(count, bool)
        # What `fit` last found at each node, and the estimated errors of its subtree.
        self.rows, self.errors = np.zeros(count), np.zeros(count)
        self.counts = np.zeros((count, n_classes + 1))
        self.distributions = np.tile(proportions(np.zeros(n_classes)), (count, 1))

    def children(self, nodes: Ints) -> Ints:
        """All the children of these nodes."""
        return ranges(self.flat.firsts[self.original[nodes]], self.n_children[nodes])

    def replace(self, nodes: Ints, children: Ints) -> None:
        """Raise a child into each node's place."""
        for column in (self.original, self.n_children, self.has_learned_shares):
            column[nodes] = column[children]

    def fit(self, nodes: Ints, frontier: Frontier, refits: bool) -> None:
        """Count the nodes' rows. To refit is to predict from them, or if none, as handed down."""
        self.counts[nodes] = counts = count_classes(self.data, frontier)
        if refits:
            has_rows = counts.any(-1)
            self.distributions[nodes[has_rows]] = proportions(counts[has_rows, :-1])
            self.labels[nodes] = self.data.schema.choose(self.distributions[nodes])
            owners = frontier.per_entry(np.arange(len(nodes)))
            self.rows[nodes] = np.bincount(owners, frontier.fractions, len(nodes))
            self.is_refitted[nodes] = True

    def divide(self, splits: Ints, frontier: Frontier, refits: bool) -> tuple[Ints, Frontier]:
        """These splits' children and their rows. To refit is to learn the shares anew."""
        children, branch, firsts = self._ask(splits, frontier)
        if refits:
            self.shares[children] = shares = self._new_shares(splits, children, frontier, branch)
            self.has_learned_shares[splits] &= np.add.reduceat(shares > 0, firsts[:-1]) > 1
            self.distributions[children] = self.distributions[splits.repeat(np.diff(firsts))]
        tests = [cast(Split, self.flat.nodes[i]).test for i in self.original[splits].tolist()]
        return children, frontier.divide(tests, branch, firsts, self.shares[children])[0]

    def try_dividing(self, nodes: Ints, frontier: Frontier) -> tuple[Ints, Frontier]:
        """What `divide` would give if it refitted, with no change. A leaf's rows go no further."""
        children, branch, firsts = self._ask(nodes, frontier)
        shares = self.shares[children]
        if (branch == -1).any():
            shares = self._new_shares(nodes, children, frontier, branch)
        return children, frontier.divide(None, branch, firsts, shares)[0]

    def _ask(self, nodes: Ints, frontier: Frontier) -> tuple[Ints, Ints, Ints]:
        """The children, the branch that each entry takes, and where each node's children start."""
        flat, widths, originals = self.flat, self.n_children[nodes], self.original[nodes]
        asked = np.where(widths, flat.asked[originals], -1)
        branch = frontier.answers(flat.tests, self.data.matrix, asked)
        return ranges(flat.firsts[originals], widths), branch, starts_of(widths)

    def _new_shares(self, nodes: Ints, children: Ints, frontier: Frontier, branch: Ints) -> Floats:
        """Every child's share. Learned ones are as the known rows divide, or else equal."""
        widths = self.n_children[nodes]
        parent = np.arange(len(nodes)).repeat(widths)
        known = frontier.weigh_branches(frontier.weights(self.data), branch, starts_of(widths))
        known[np.bincount(parent, known)[parent] == 0] = 1
        learned = known / np.bincount(parent, known)[parent]
        return np.where(self.has_learned_shares[nodes][parent], learned, self.shares[children])

    def below(self, node: int) -> range:
        """The children of one node."""
        first = self.flat.firsts.item(self.original.item(node))
        return range(first, first + self.n_children.item(node))

    def built(self, number: int, children: Sequence[Node]) -> Node:
        """A node as it now stands, over its children. One that is as it was is shared."""
        node = self.flat.nodes[self.original.item(number)]
        if not self.is_refitted[number]:
            return with_children(node, children) if children else as_leaf(node)
        counts, value = self.counts[number], self.distributions[number]
        summary = Summary(self.rows.item(number), float(counts.sum()), counts[:-1].tolist())
        if not isinstance(node.value, tuple):  # The tree holds labels, not distributions.
            value = self.data.schema.label(value)
        if not children or isinstance(node, Leaf):
            return Leaf(value, summary)
        routing = node.routing
        if _has_learned_shares(node):
            routing = Routing(self.shares[self.below(number)].tolist(), routing.surrogates)
        return Split(node.test, children, routing, value, summary)


def _has_learned_shares(split: Split) -> bool:
    """Whether a split divides gaps as C4.5 does, in proportion to its branches' known rows."""
    return split.routing.is_fractional and len(split.children) == split.test.n_branches


@frozen(eq=False)
class _Batch:
    """Nodes of the draft with their rows. Those in a subtree that was raised are refitted."""

    nodes: Ints
    frontier: Frontier
    is_raised: bool = False
    has_pruned_children: bool = False

    def take(self, nodes: Ints) -> _Batch:
        frontier = self.frontier.take(nodes)[0]
        return _Batch(self.nodes[nodes], frontier, self.is_raised, self.has_pruned_children)


def prune_and_raise(tree: Tree, data: Dataset, confidence: float) -> Tree:
    """`prune_pessimistic` for a checked tree and data under its schema."""
    estimate = pessimist(tree.schema, confidence, 1 / data.mean_weight)
    draft = Draft(tree, data)

    def step(batch: _Batch) -> tuple[None, list[_Batch]]:
        return None, (_decide if batch.has_pruned_children else _open)(draft, estimate, batch)

    for _ in descend(_Batch(np.array([0]), Frontier.of(data.weights.nonzero()[0])), step):
        pass
    return Tree(tree.schema, refold(0, lambda node: (node, draft.below(node)), draft.built))


def _open(draft: Draft, estimate: Estimate, batch: _Batch) -> list[_Batch]:
    """Estimate each node's errors as a leaf. Next come the splits' children, then the splits."""
    nodes = batch.nodes
    draft.fit(nodes, batch.frontier, batch.is_raised)
    draft.errors[nodes] = estimate(draft.counts[nodes], draft.labels[nodes])
    if not draft.n_children[nodes].any():
        return []
    splits = batch.take(draft.n_children[nodes].nonzero()[0])
    children = _Batch(
        *draft.divide(splits.nodes, splits.frontier, batch.is_raised), batch.is_raised
    )
    return [children, evolve(splits, has_pruned_children=True)]


def _decide(draft: Draft, estimate: Estimate, batch: _Batch) -> list[_Batch]:
    """Each split stays, becomes a leaf, or gives way to its heaviest child, to be pruned again."""
    splits, children = batch.nodes, draft.children(batch.nodes)
    widths, rows = draft.n_children[splits], draft.counts[children].sum(-1) / draft.data.mean_weight
    firsts = starts_of(widths)[:-1]
    heaviest = children[_heaviest(rows, firsts, widths)]

    as_leaf = draft.errors[splits]
    as_subtree = np.add.reduceat(draft.errors[children], firsts)
    as_branch = _errors_if_raised(draft, estimate, _Batch(heaviest, batch.frontier))
    is_cut = as_leaf <= np.minimum(as_subtree, as_branch) + SLACK
    raised = (~is_cut & (as_branch <= as_subtree + SLACK)).nonzero()[0]

    draft.errors[splits] = np.where(is_cut, as_leaf, as_subtree)
    draft.n_children[splits[is_cut]] = 0
    draft.replace(splits[raised], heaviest[raised])
    return [_Batch(splits[raised], batch.frontier.take(raised)[0], True)] if len(raised) else []


def _heaviest(rows: Floats, firsts: Ints, widths: Ints) -> Ints:
    """Each split's heaviest child; the last of them, on a tie."""
    is_most = rows >= np.maximum.reduceat(rows, firsts).repeat(widths) - 1e-6
    return np.maximum.reduceat(np.arange(len(rows)) * is_most, firsts)


def _errors_if_raised(draft: Draft, estimate: Estimate, roots: _Batch) -> Floats:
    """Each subtree's estimated errors on its parent's rows, were it refitted to them."""
    subtree_of = np.empty(len(draft.original), np.int64)
    subtree_of[roots.nodes] = np.arange(len(roots.nodes))

    def count_leaves(batch: _Batch) -> tuple[tuple[Ints, Floats], list[_Batch]]:
        nodes, widths = batch.nodes, draft.n_children[batch.nodes]
        leaves = (widths == 0).nonzero()[0]
        found = nodes[leaves], count_classes(draft.data, batch.frontier, leaves)
        if len(leaves) == len(nodes):
            return found, []
        below = _Batch(*draft.try_dividing(nodes, batch.frontier))
        subtree_of[below.nodes] = subtree_of[nodes].repeat(widths)
        return found, [below]

    leaves, counts = map(np.concatenate, zip(*descend(roots, count_leaves)))
    errors = estimate(counts, draft.data.schema.choose(counts[:, :-1]))
    return np.bincount(subtree_of[leaves], errors, len(roots.nodes)).astype(float)
