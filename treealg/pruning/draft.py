"""A classifier as arrays in which splits are cut, moved and refitted, within one call."""

from typing import cast

import numpy as np
from attrs import frozen

from treealg.core.nodes import Leaf, Node, Split, Summary, as_leaf, with_children
from treealg.core.outputs import output_of
from treealg.core.recursion import Recursion, each
from treealg.core.routing import Routing
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.criteria.statistics import proportions
from treealg.data.dataset import Dataset
from treealg.inference.flat import Flat, flatten
from treealg.inference.frontier import Frontier
from treealg.pruning.risks import labels_of
from treealg.runtime.arrays import Flags, Floats, Ints, ranges, some, starts_of


@frozen(eq=False)
class Draft:
    """Each node starts in the place of its own number in `flat`, and its children's places stay.

    A place has a share and a holder. A node has a width, which is 0 once it is cut, and a label.
    One that `follows` has fractional shares, which a refit renews. `fits` has each refitted
    node's rows, class counts and distribution.
    """

    data: Dataset
    flat: Flat
    shares: Floats
    holders: Ints
    widths: Ints
    labels: Ints
    follows: Flags
    fits: dict[int, tuple[float, Floats, Floats]]

    @staticmethod
    def of(tree: Tree, data: Dataset) -> "Draft":
        """The draft of a checked tree, for data under its schema."""
        flat = flatten(known_valid(Tree(tree.schema, valued_nodes(tree)[0])))
        nodes, labels = flat.nodes, labels_of(tree.schema, flat.nodes)
        follows = np.array([isinstance(node, Split) and _follows(node) for node in nodes])
        places = flat.shares.copy(), np.arange(len(nodes))
        return Draft(data, flat, *places, np.diff(flat.firsts), labels, follows, {})

    def fit(
        self, nodes: Ints, frontier: Frontier, counts: Floats, parents: Floats | None
    ) -> Floats:
        """The counts as distributions. Given `parents` to fall back on, the nodes keep them."""
        distributions = proportions(counts[:, :-1])
        if parents is not None:
            distributions = np.where(counts.any(-1, keepdims=True), distributions, parents)
            owners = frontier.per_entry(np.arange(len(nodes)))
            rows = np.bincount(owners, frontier.fractions, len(nodes))
            self.labels[nodes] = self.data.schema.choose(distributions)
            self.fits.update(zip(nodes.tolist(), zip(rows.tolist(), counts, distributions)))
        return distributions

    def divide(self, nodes: Ints, frontier: Frontier, refits: bool) -> tuple[Ints, Frontier]:
        """The places of these splits' children, and their rows."""
        branch, firsts, places = self._ask(nodes, frontier)
        if refits:
            self.shares[places] = self._renewed(nodes, frontier, branch, places)
            self.follows[nodes] &= np.add.reduceat(self.shares[places] > 0, firsts[:-1]) > 1
        tests = [cast(Split, self.flat.nodes[node]).test for node in nodes.tolist()]
        return places, frontier.divide(tests, branch, firsts, self.shares[places])[0]

    def rehearse(self, nodes: Ints, frontier: Frontier) -> tuple[Ints, Frontier]:
        """What `divide` would give if it refitted, with no change. A leaf's rows go no further."""
        branch, firsts, places = self._ask(nodes, frontier)
        has_gaps = some(branch == -1)
        shares = self._renewed(nodes, frontier, branch, places) if has_gaps else self.shares[places]
        return places, frontier.divide(None, branch, firsts, shares)[0]

    def _ask(self, nodes: Ints, frontier: Frontier) -> tuple[Ints, Ints, Ints]:
        """Each entry's branch, where each node's children start, and the children's places."""
        flat, widths = self.flat, self.widths[nodes]
        asked = np.where(widths, flat.asked[nodes], -1)
        branch = frontier.answers(flat.questions, self.data.matrix, asked)
        return branch, starts_of(widths), ranges(flat.firsts[nodes], widths)

    def _renewed(self, nodes: Ints, frontier: Frontier, branch: Ints, places: Ints) -> Floats:
        """Every child's share. Those that follow are as the known rows divide, or else equal."""
        widths = self.widths[nodes]
        parent = np.arange(len(nodes)).repeat(widths)
        known = frontier.weigh_branches(frontier.weights(self.data), branch, starts_of(widths))
        known[np.bincount(parent, known)[parent] == 0] = 1
        renewed = known / np.bincount(parent, known)[parent]
        return np.where(self.follows[nodes][parent], renewed, self.shares[places])

    def node_at(self, place: int) -> Recursion[Node]:
        """What now stands at a place. It shares the branches that are as they were."""
        number = int(self.holders[place])
        node, first = self.flat.nodes[number], int(self.flat.firsts[number])
        places = range(first, first + self.widths[number])
        children = yield from each(map(self.node_at, places))
        if number not in self.fits:
            return with_children(node, children) if children else as_leaf(node)
        rows, counts, distribution = self.fits[number]
        schema, summary = self.data.schema, Summary(float(rows), float(counts.sum()), counts[:-1])
        is_label = output_of(schema, [node.value]) == "label"
        value = schema.label(distribution) if is_label else distribution
        if not children:
            return Leaf(value, summary)
        assert isinstance(node, Split)
        shares = self.shares[places] if _follows(node) else node.routing.shares
        return Split(node.test, children, Routing(shares, node.routing.surrogates), value, summary)


def _follows(split: Split) -> bool:
    return split.routing.is_fractional and len(split.children) == split.test.n_branches
