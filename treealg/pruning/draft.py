"""The working copy of a classifier, in which subtree raising cuts, moves and refits splits."""

from typing import cast

import numpy as np

from treealg.core.nodes import Leaf, Node, Split, Summary, as_leaf
from treealg.core.outputs import output_of
from treealg.core.routing import Routing
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.criteria.statistics import proportions
from treealg.data.dataset import Dataset
from treealg.inference.flat import flatten
from treealg.inference.frontier import Frontier
from treealg.pruning.risks import count_classes, labels_of
from treealg.runtime.arrays import Floats, Ints, ranges, starts_of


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
        self.has_learned_shares = np.array([_has_learned_shares(node) for node in flat.nodes])
        self.labels = labels_of(tree.schema, flat.nodes)
        self.is_refitted = np.zeros(count, bool)
        # What `fit` last found at each node, and the estimated errors of its subtree.
        self.rows, self.errors = np.zeros(count), np.zeros(count)
        self.counts = np.zeros((count, n_classes + 1))
        self.distributions = np.zeros((count, n_classes))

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
        distributions = proportions(counts[:, :-1])
        if refits:
            has_rows = counts.any(-1, keepdims=True)
            distributions = np.where(has_rows, distributions, self.distributions[nodes])
            owners = frontier.per_entry(np.arange(len(nodes)))
            self.rows[nodes] = np.bincount(owners, frontier.fractions, len(nodes))
            self.labels[nodes] = self.data.schema.choose(distributions)
            self.is_refitted[nodes] = True
        self.distributions[nodes] = distributions

    def divide(self, splits: Ints, frontier: Frontier, refits: bool) -> tuple[Ints, Frontier]:
        """These splits' children and their rows. To refit is to learn the shares anew."""
        children, (branch, firsts) = self.children(splits), self._ask(splits, frontier)
        if refits:
            self.shares[children] = shares = self._new_shares(splits, frontier, branch)
            self.has_learned_shares[splits] &= np.add.reduceat(shares > 0, firsts[:-1]) > 1
            self.distributions[children] = self.distributions[splits.repeat(np.diff(firsts))]
        tests = [cast(Split, self.flat.nodes[i]).test for i in self.original[splits].tolist()]
        return children, frontier.divide(tests, branch, firsts, self.shares[children])[0]

    def try_dividing(self, nodes: Ints, frontier: Frontier) -> tuple[Ints, Frontier]:
        """What `divide` would give if it refitted, with no change. A leaf's rows go no further."""
        children, (branch, firsts) = self.children(nodes), self._ask(nodes, frontier)
        has_gaps = (branch == -1).any()
        shares = self._new_shares(nodes, frontier, branch) if has_gaps else self.shares[children]
        return children, frontier.divide(None, branch, firsts, shares)[0]

    def _ask(self, nodes: Ints, frontier: Frontier) -> tuple[Ints, Ints]:
        """The branch that each entry takes, and where each node's children start among them all."""
        flat, widths = self.flat, self.n_children[nodes]
        asked = np.where(widths, flat.asked[self.original[nodes]], -1)
        return frontier.answers(flat.questions, self.data.matrix, asked), starts_of(widths)

    def _new_shares(self, nodes: Ints, frontier: Frontier, branch: Ints) -> Floats:
        """Every child's share. Learned ones are as the known rows divide, or else equal."""
        widths = self.n_children[nodes]
        parent = np.arange(len(nodes)).repeat(widths)
        known = frontier.weigh_branches(frontier.weights(self.data), branch, starts_of(widths))
        known[np.bincount(parent, known)[parent] == 0] = 1
        learned, old = known / np.bincount(parent, known)[parent], self.shares[self.children(nodes)]
        return np.where(self.has_learned_shares[nodes][parent], learned, old)

    def node(self, number: int) -> tuple[Node, range]:
        """A node as it now stands, and its children's numbers: a step for `unfold`."""
        original, schema = self.original[number], self.data.schema
        node, first = self.flat.nodes[original], self.flat.firsts[original]
        children = range(first, first + self.n_children[number])
        node = node if children else as_leaf(node)
        if not self.is_refitted[number]:
            return node, children
        counts, value = self.counts[number], self.distributions[number]
        summary = Summary(float(self.rows[number]), float(counts.sum()), counts[:-1])
        if output_of(schema, [node.value]) == "label":
            value = schema.label(value)
        if isinstance(node, Leaf):
            return Leaf(value, summary), children
        shares = self.shares[children] if _has_learned_shares(node) else node.routing.shares
        routing = Routing(shares, node.routing.surrogates)
        return Split(node.test, (), routing, value, summary), children


def _has_learned_shares(node: Node) -> bool:
    """Whether a split divides gaps as C4.5 does, in proportion to its branches' known rows."""
    is_fractional = isinstance(node, Split) and node.routing.is_fractional
    return is_fractional and len(node.children) == cast(Split, node).test.n_branches
