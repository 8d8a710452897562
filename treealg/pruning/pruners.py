"""Pruning by any cost, and the classic costs."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from treealg.core.lowering import transformation
from treealg.core.nodes import Node
from treealg.core.paths import Path, with_paths
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.criteria.losses import Risk, loss_for
from treealg.data.costs import conform_costs
from treealg.data.dataset import Dataset
from treealg.inference.flow import Flow, flows_of, per_node
from treealg.pruning.decisions import Decision, Rival, Ties, decide, once_pruned, pruned
from treealg.pruning.risks import finite, losses, risks, rows_per_weight
from treealg.runtime.arrays import TIE
from treealg.runtime.errors import BadTypeError, BadValueError, require_number, require_unset
from treealg.runtime.parts import name_of

type Cost = Callable[[Node, Path, Any], float]


@transformation
def prune(tree: Tree, *, cost: Cost, data: Any = None, ties: Ties = "prune") -> Tree:
    """The rooted subtree whose leaves cost least in all; the smallest, unless `ties="keep"`.

    `cost(node, path, rows)` is what a node costs as a leaf, and `inf` forbids it to become one.
    `rows` is the Dataset of the rows of `data` that reach it, weighted by their fractions, or
    None without data. One call for each node. Pruning twice is pruning once.

    >>> errors_and_a_fee = lambda node, path, rows: min(node.summary.sums) + 1.5
    >>> ta.prune(ta.id3(ta.datasets.watermelon("2.0")), cost=errors_and_a_fee).n_leaves
    3
    """
    return pruned(tree, by_cost(tree, cost, data, ties))


def by_cost(tree: Tree, cost: Cost, data: Any, ties: Ties) -> Iterator[Decision]:
    """The decisions of `prune`."""
    if not callable(cost):
        raise BadTypeError(f"`cost` is a function cost(node, path, rows), not {cost!r}.")
    nodes = valued_nodes(tree)
    if data is None:
        costs = [cost(node, path, None) for path, node in with_paths(nodes[0])]
    else:
        data = conform_costs(tree.schema, data)
        flows = per_node(tree, data.matrix, data.weights.nonzero()[0], flows_of)
        pairs = zip(with_paths(nodes[0]), flows)
        costs = [cost(node, path, _rows_of(data, flow)) for (path, node), flow in pairs]
    return decide(tree, nodes, finite(costs, f"cost {name_of(cost)}", allow_infinity=True), ties)


def _rows_of(data: Dataset, flow: Flow) -> Dataset:
    rows, weights = flow.rows, data.weights[flow.rows] * flow.fractions
    extras = {name: column[rows] for name, column in data.extras.items()}
    return Dataset(data.schema, data.matrix[rows], data.y[rows], weights, extras)


def by_validation(
    tree: Tree, validation: Any, risk: Risk, ties: Ties, top_down: bool
) -> Iterator[Decision]:
    """The decisions of pruning by the loss on held-out rows. Top down, children are leaves."""
    nodes, data = valued_nodes(tree), conform_costs(tree.schema, validation, "validation")
    if (loss := loss_for(tree.schema, risk)).of_node:
        require_unset(f"under the risk {loss.name}, which reads only the node", validation=data)
    rival: Rival = attrgetter("as_leaf") if top_down else once_pruned
    return decide(tree, nodes, losses(tree, nodes, loss, data), ties, rival=rival)


@transformation
def prune_reduced_error(
    tree: Tree, *, validation: Any, risk: Risk = None, ties: Ties = "prune"
) -> Tree:
    """From the leaves up, cut each split that does no better than a leaf on held-out rows.

    The result has the least validation error of all rooted subtrees, where a row that gaps divide
    counts in each leaf by its fraction. `risk` is as in `prune_cost_complexity`.

    >>> data = ta.datasets.watermelon("2.0")
    >>> tree, held_out = ta.id3(data.take(np.s_[::2])), data.take(np.s_[1::2])
    >>> pruned = ta.prune_reduced_error(tree, validation=held_out)
    >>> ta.score(pruned, held_out) >= ta.score(tree, held_out)
    True
    """
    return pruned(tree, by_validation(tree, validation, risk, ties, top_down=False))


@transformation
def pre_prune(tree: Tree, *, validation: Any, risk: Risk = None, ties: Ties = "prune") -> Tree:
    """From the root down, stop at each split that by itself does not help on held-out rows.

    This is the tree that growth would have stopped at, had it checked each split as it made it.
    `risk` is as in `prune_cost_complexity`.

    >>> data = ta.datasets.play_tennis()
    >>> ta.pre_prune(ta.id3(data), validation=data.take([0, 1, 2])).n_leaves
    3
    """
    return pruned(tree, by_validation(tree, validation, risk, ties, top_down=True))


def require_price(alpha: float | None, cp: float | None) -> None:
    """Refuse anything but one price for a leaf."""
    if (alpha is None) == (cp is None):
        raise BadValueError("Give the price of a leaf once: as alpha=, or as rpart's cp=.")
    require_number(*(("alpha", alpha) if cp is None else ("cp", cp)))


def by_complexity(
    tree: Tree, alpha: float | None, cp: float | None, risk: Risk, data: Any, ties: Ties
) -> Iterator[Decision]:
    """The decisions of `prune_cost_complexity`."""
    require_price(alpha, cp)
    nodes = valued_nodes(tree)
    costs = risks(tree, nodes, risk, data)
    price = min(alpha or 0 if cp is None else cp * abs(costs[0]), 1e250)
    return decide(tree, nodes, costs + price * (1 + TIE if ties == "prune" else 1 - TIE), ties)


@transformation
def prune_cost_complexity(
    tree: Tree,
    *,
    alpha: float | None = None,
    cp: float | None = None,
    risk: Risk = None,
    data: Any = None,
    ties: Ties = "prune",
) -> Tree:
    """The smallest rooted subtree with the least `risk + alpha * leaves`, in linear time.

    `risk` is by default the loss of what the tree estimates. It may be "errors", "impurity" (Gini
    for classes), an impurity such as `entropy`, or a criterion or statistics for their loss. These
    are per unit of the root's weight, as scikit-learn's `ccp_alpha` is. Without `data` they come
    from the summaries, which for a number hold only squared error. It may also be any function
    of a node. rpart's `cp` is alpha over the root's risk.

    >>> ta.prune_cost_complexity(ta.id3(ta.datasets.watermelon("2.0")), alpha=0.1).n_leaves
    3
    """
    return pruned(tree, by_complexity(tree, alpha, cp, risk, data, ties))


@transformation
def collapse(tree: Tree, *, slack: float = 1e-3, risk: Risk = None, data: Any = None) -> Tree:
    """As C4.5 does, cut each subtree that fixes no more than `slack` rows of training error.

    `risk` and `data` are as in `prune_cost_complexity`.

    >>> data = ta.dataset({"x": [0, 0, 0, 1], "y": ["a", "a", "b", "a"]}, target="y")
    >>> ta.grow(data).n_leaves, ta.collapse(ta.grow(data)).n_leaves
    (2, 1)
    """
    require_number("slack", slack)
    nodes = valued_nodes(tree)
    data = None if data is None else conform_costs(tree.schema, data)
    costs = losses(tree, nodes, loss_for(tree.schema, risk), data) * rows_per_weight(tree, data)
    return pruned(tree, decide(tree, nodes, costs, slack=slack, rival=attrgetter("as_split")))
