"""The weakest-link sequence of cost-complexity pruning."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from treealg.core.lowering import checked
from treealg.core.nodes import Node
from treealg.core.recursion import bottom_up
from treealg.core.reports import Table
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.core.walks import parents_of, savings
from treealg.criteria.gains import NEGLIGIBLE, denoised
from treealg.criteria.losses import LeafLoss, Risk, held_out_loss, loss_for
from treealg.data.costs import conform_costs
from treealg.pruning.decisions import cut_tree
from treealg.pruning.risks import losses, risks, total_weight
from treealg.runtime.arrays import TIE, Floats, Ints
from treealg.runtime.errors import BadValueError, require_number

type _Link = tuple[float, float, int]
"""Splits that go together: minus their alpha, the risk that they save, and the leaves they add."""


@frozen(repr=False)
class PruningPath:
    """Nested subtrees, from the largest to the root alone. Member i is best from `alphas[i]` on.

    Index or iterate it for the trees. `training` and `validation` are each member's error per
    unit of weight, where that is known.

    >>> path = ta.pruning_path(ta.id3(ta.datasets.watermelon("2.0")))
    >>> path.at(n_leaves=3) == path.at(alpha=0.1) == path[-2]
    True
    """

    tree: Tree
    alphas: tuple[float, ...]
    leaves: tuple[int, ...]
    risks: tuple[float, ...]
    training: tuple[float, ...] | None
    validation: tuple[float, ...] | None
    _nodes: Sequence[Node] = field(eq=False)
    _parents: Sequence[int] = field(eq=False)
    _ends: Ints = field(eq=False)  # For each node, the first member in which it is no split.

    def __len__(self) -> int:
        return len(self.alphas)

    def __getitem__(self, member: int) -> Tree:
        return cut_tree(self.tree, self._nodes, self._ends <= range(len(self))[member])

    def __iter__(self) -> Iterator[Tree]:
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        figures = self.alphas, self.leaves, self.risks, self.training, self.validation
        return _restored, (self.tree, figures, self._ends)

    def member_at(self, alpha: float) -> int:
        """The position of the member that is best at this alpha."""
        require_number("alpha", alpha)
        return bisect_right(self.alphas, alpha * (1 + TIE)) - 1

    def at(self, alpha: float | None = None, *, n_leaves: int | None = None) -> Tree:
        """The best member for an `alpha`, or the largest that has at most `n_leaves`."""
        if alpha is not None and n_leaves is None:
            return self[self.member_at(alpha)]
        if alpha is not None or n_leaves is None:
            raise BadValueError("Choose a member of the path once: by alpha=, or by n_leaves=.")
        require_number("n_leaves", n_leaves, 1, whole=True)
        return self[sum(leaves > n_leaves for leaves in self.leaves)]

    def totals(self, costs: Floats) -> Floats:
        """For each member, the sum over its leaves of a cost that each node of the walk has."""
        is_split = np.isin(np.arange(len(costs)), self._parents)
        saved = savings(self._parents, costs) * is_split
        sums: Floats = costs[~is_split].sum() + np.bincount(self._ends, saved).cumsum()
        return sums

    def errors(self, data: Any = None, *, power: int = 1, risk: Risk = None) -> Floats:
        """Each member's mean loss (to a `power`) on data, or else by the summaries.

        The loss is that of what the tree estimates, unless `risk` is another.
        """
        tree, loss = checked(self.tree), loss_for(self.tree.schema, risk)
        if not loss.statistics:
            raise BadValueError(
                f"The risk {loss.name} measures nodes, not rows. Give it to pruning_path instead."
            )
        data = None if data is None else conform_costs(tree.schema, data)
        totals = self.totals(losses(tree, self._nodes, loss, data, power))
        return np.maximum(totals, 0) / total_weight(self.tree, data)

    def table(self) -> Table:
        """A row for each member. `cp` is alpha over the root's risk, as in rpart."""
        cps = [alpha / (abs(self.risks[-1]) or 1) for alpha in self.alphas]
        columns = {"alpha": self.alphas, "cp": cps, "leaves": self.leaves, "risk": self.risks}
        errors = {"training": self.training, "validation": self.validation}
        columns |= {name: column for name, column in errors.items() if column}
        return Table(columns, zip(*columns.values()))

    def __repr__(self) -> str:
        return repr(self.table())


def _restored(tree: Tree, figures: tuple[Any, Any, Any, Any, Any], ends: Ints) -> PruningPath:
    nodes = valued_nodes(checked(tree))
    return PruningPath(tree, *figures, nodes, parents_of(nodes), ends)


def pruning_path(
    tree: Tree, *, risk: Risk = None, data: Any = None, validation: Any = None
) -> PruningPath:
    """Every subtree that `prune_cost_complexity` can give, exactly, in about n log n time.

    Alphas start at 0 and strictly increase, since equal links go together. `risk` and `data` are
    as there. `path.at(alpha) == prune_cost_complexity(tree, alpha=alpha)`.

    >>> ta.pruning_path(ta.id3(ta.datasets.watermelon("2.0")))
     alpha      cp  leaves    risk  training
         0       0       9       0         0
    0.0196  0.0417       6  0.0588    0.0588
    0.0294  0.0625       4  0.1176    0.1176
    0.0588   0.125       3  0.1765    0.1765
    0.1471  0.3125       1  0.4706    0.4706
    """
    nodes, loss = valued_nodes(checked(tree)), loss_for(tree.schema, risk)
    costs = risks(checked(tree), nodes, loss, None if loss.of_node else data)
    parents = parents_of(nodes)
    alphas, ends = _steps(_lifetimes(nodes, parents, costs))
    path = PruningPath(tree, alphas, (), (), None, None, nodes, parents, ends)
    totals = path.totals(costs)
    return evolve(
        path,
        leaves=tuple(path.totals(np.ones(len(nodes))).astype(int).tolist()),
        risks=tuple(totals.tolist()),
        training=tuple(totals.tolist()) if loss.statistics else _training_errors(path, data, loss),
        validation=None
        if validation is None
        else tuple(path.errors(validation, risk=held_out_loss(tree.schema, loss)).tolist()),
    )


def _training_errors(path: PruningPath, data: Any, loss: LeafLoss) -> tuple[float, ...] | None:
    """None for a tree that has no error, which a risk of one's own does not need."""
    try:
        return tuple(path.errors(data, risk=held_out_loss(path.tree.schema, loss)).tolist())
    except BadValueError:
        if data is not None and loss.of_node:  # Nothing else has read the data.
            raise
        return None


def _lifetimes(nodes: Sequence[Node], parents: Sequence[int], costs: Floats) -> Floats:
    """The alpha from which each node is no split of the best subtree: its own, or one above."""
    saved = denoised(savings(parents, costs), costs).tolist()
    alphas = [alpha for alpha, _ in bottom_up(_linked, nodes, saved)][::-1]
    for position in range(1, len(nodes)):
        alphas[position] = min(alphas[position], alphas[parents[position]])
    return np.maximum(alphas, 0)


def _linked(
    node: Node, below: Sequence[tuple[float, list[_Link]]], saving: float
) -> tuple[float, list[_Link]]:
    """The alpha at which a split goes if nothing above it has, and its subtree's heap of links.

    A split's link takes in every stronger link below it, since those cannot outlive it. The
    children's heaps are used up: the smaller are poured into the largest, for n log n in all.
    """
    if not below:
        return 0.0, []
    links, *others = sorted((heap for _, heap in below), key=len, reverse=True)
    for link in chain(*others):
        heapq.heappush(links, link)
    leaves = len(below) - 1
    while links and -links[0][0] * leaves > saving:
        _, more, more_leaves = heapq.heappop(links)
        cancels = abs(saving + more) <= NEGLIGIBLE * abs(more)
        saving, leaves = 0.0 if cancels else saving + more, leaves + more_leaves
    heapq.heappush(links, (-saving / leaves, saving, leaves))
    return saving / leaves, links


def _steps(lifetimes: Floats) -> tuple[tuple[float, ...], Ints]:
    """The distinct alphas, with those that tie as one, and the position of each node's."""
    alphas = [0.0]
    for alpha in np.unique(lifetimes).tolist():
        if alpha > alphas[-1] * (1 + TIE):
            alphas.append(alpha)
    return tuple(alphas), np.searchsorted(alphas, lifetimes, "right") - 1
