"""Which nodes can still be split within `max_leaf_nodes`, so that no other need be searched."""

from typing import NamedTuple

import numpy as np

from treealg.runtime.arrays import Floats, Ints

_MARGIN = 1e-6
"""More than the rounding with which `best_first` compares gains."""


class BestFirstBound(NamedTuple):
    """A bound that lets growth by depth skip what growth best first would never reach.

    Best first, a split is made only after all those above it. So splits are made in order of
    their priority, which is the least gain on their path. Once a tree has `n_splits` of them, the
    most that fit, a node whose parent's priority is below all of theirs will stay a leaf.

    `priorities` has that of each node's parent, and `best` each tree's highest so far, rising. A
    wide split might not fit, and so leave its place to a worse one, so those are counted only
    while every split `is_binary`.
    """

    n_splits: int
    priorities: Floats
    best: tuple[Floats, ...]
    is_binary: bool = True

    @staticmethod
    def at_roots(max_leaves: int, n_trees: int) -> BestFirstBound:
        """The bound before any split is made."""
        return BestFirstBound(max_leaves - 1, np.full(n_trees, np.inf), (np.empty(0),) * n_trees)

    def reachable(self, nodes: Ints, trees: Ints) -> Ints:
        """Those of the nodes that may yet be split, given the tree that each node is in."""
        bars = np.array([b[0] if len(b) >= max(self.n_splits, 1) else -np.inf for b in self.best])
        lowest = bars * (1 - np.copysign(_MARGIN, bars))
        reachable: Ints = nodes[self.priorities[nodes] >= lowest[trees[nodes]]]
        return reachable

    def take(self, nodes: Ints) -> BestFirstBound:
        """The bound for some of the nodes."""
        return self._replace(priorities=self.priorities[nodes])

    def below(self, trees: Ints, gains: Floats, widths: Ints) -> BestFirstBound:
        """The bound for the children, once each node is split with this gain."""
        # The root is split first whatever it gains, so its gain holds nothing back.
        are_roots = self.is_binary and not any(map(len, self.best))
        priorities = self.priorities if are_roots else np.minimum(self.priorities, gains)
        if not (self.is_binary and (widths == 2).all()):
            return BestFirstBound(self.n_splits, priorities.repeat(widths), self.best, False)
        grown = (np.append(old, priorities[trees == tree]) for tree, old in enumerate(self.best))
        best = tuple(np.sort(each)[-self.n_splits :] for each in grown)
        return BestFirstBound(self.n_splits, priorities.repeat(2), best)
