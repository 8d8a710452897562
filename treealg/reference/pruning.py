"""The pruning that needs rows: best-first size, subtree raising, and cross-validated alpha."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from treealg.core.best_first import best_first
from treealg.core.nodes import Leaf, Node, Split, as_leaf, splits_of, with_children
from treealg.core.routing import Routing
from treealg.core.tree import Tree
from treealg.criteria.losses import LeafLoss, Risk, held_out_loss
from treealg.criteria.statistics import USUAL, proportions
from treealg.data.conforming import conform
from treealg.data.dataset import Dataset
from treealg.data.folds import folds_of
from treealg.learners.pruning_curve import PruningCurve, rows_for
from treealg.pruning.path import pruning_path
from treealg.pruning.pessimism import SLACK, pessimist
from treealg.reference.growth import best_candidate
from treealg.reference.routings import fractional
from treealg.reference.rows import Rows, divide, leaf, split
from treealg.reference.scoring import Parts
from treealg.runtime.arrays import Floats

Path = tuple[int, ...]
Learner = Callable[[Dataset], Tree]


def with_rows(node: Node, rows: Rows, path: Path = ()) -> Iterator[tuple[Path, Node, Rows]]:
    """Every node with its path and the rows that reach it, parents first."""
    yield path, node, rows
    if isinstance(node, Split):
        for branch, below in enumerate(divide(rows, node.test, node.routing)):
            yield from with_rows(node.children[branch], below, (*path, branch))


def keep_best_splits(root: Node, rows: Rows, parts: Parts, max_leaves: int) -> Node:
    """From the root, open the split that gains most and still fits, again and again."""

    def gain(node: Node, here: Rows) -> float:
        best = best_candidate(here, parts) if node.children else None
        return (
            float(parts.criterion.gains(np.array(best.score), np.array(here.weight))) if best else 0
        )

    gains = {path: gain(node, here) for path, node, here in with_rows(root, rows)}
    position = {path: at for at, path in enumerate(gains)}
    parents = [position[path[:-1]] if path else -1 for path in gains]
    is_shut = dict(zip(gains, best_first(parents, np.array([*gains.values()]), max_leaves)))

    def kept(node: Node, path: Path) -> Node:
        below = (kept(child, (*path, branch)) for branch, child in enumerate(node.children))
        return as_leaf(node) if is_shut[path] else with_children(node, below)

    return kept(root, ())


def prune_and_raise(node: Node, rows: Rows, confidence: float = 0.25) -> Node:
    """Prune the children; then keep the split, make it a leaf, or raise its heaviest branch.

    As in C4.5, the lowest pessimistic error wins, and the simpler tree has a tenth of an error to
    spare. The `rows` count classes.

    >>> rows, parts = ta.reference.start(ta.datasets.watermelon("2.0"), splitter="multiway")
    >>> ta.Tree(rows.schema, prune_and_raise(ta.reference.grow_node(rows, parts), rows)).n_leaves
    4
    """
    if isinstance(node, Leaf):
        return node
    branches = divide(rows, node.test, node.routing)
    children = [prune_and_raise(*pair, confidence) for pair in zip(node.children, branches)]
    kept, cut = with_children(node, children), as_leaf(node)
    raised = refit(children[_heaviest(branches)], rows)
    if_kept, if_cut, if_raised = (
        pessimistic_error(n, rows, confidence) for n in (kept, cut, raised)
    )
    if if_cut <= min(if_kept, if_raised) + SLACK:
        return cut
    if if_raised <= if_kept + SLACK:
        return prune_and_raise(raised, rows, confidence)
    return kept


def _heaviest(branches: list[Rows]) -> int:
    """The branch with the most weight. As in J48, the last wins a tie."""
    counts = [branch.weight / branch.data.mean_weight for branch in branches]
    return max(at for at, count in enumerate(counts) if count >= max(counts) - 1e-6)


def refit(node: Node, rows: Rows) -> Node:
    """The same tests over other rows, with new counts, values and fractional shares."""
    if isinstance(node, Leaf):
        return leaf(rows)
    is_fractional = node.routing.is_fractional and len(node.children) == node.test.n_branches
    shares = (fractional(rows, node.test) if is_fractional else node.routing).shares
    routing = Routing(shares, node.routing.surrogates)
    children = [refit(*pair) for pair in zip(node.children, divide(rows, node.test, routing))]
    return split(rows, node.test, routing, children)


def pessimistic_error(node: Node, rows: Rows, confidence: float) -> float:
    """The upper confidence limit on each leaf's errors, added up."""
    leaves = [(end, here) for _, end, here in with_rows(node, rows) if isinstance(end, Leaf)]
    counts = np.array([[*here.amounts.sum(0), 0.0] for _, here in leaves])
    labels = rows.schema.choose(np.array([end.value for end, _ in leaves]))
    return float(
        pessimist(rows.schema, confidence, 1 / rows.data.mean_weight)(counts, labels).sum()
    )


def can_raise(root: Node, rows: Rows) -> bool:
    """Whether every split can take every row, as a raised one may have to."""
    refusing = [node.test for node in splits_of(root) if not node.routing.shares]
    columns = [rows.schema.columns[name] for test in refusing for name in test.features]
    return not np.isnan(rows.data.matrix[:, columns]).any()


def losses(node: Node, rows: Rows, loss: LeafLoss) -> Floats:
    """What each row loses if the node is a leaf: by its class, or by the error of its number."""
    schema, value = rows.schema, np.array(node.value, float)
    if schema.classes:
        costs = np.array(schema.loss or 1 - np.eye(len(schema.classes)), float)
        return costs[rows.y, schema.choose(value)]
    by_target = loss.error(rows.y, np.broadcast_to(value, rows.y.shape))
    return by_target.sum(1) if by_target.ndim > 1 else by_target


def node_risk(tree: Tree, data: Dataset, loss: LeafLoss) -> Risk:
    """The loss in a form that needs no rows. Summaries need not hold it."""

    def total(node: Node, rows: Rows) -> Any:
        if loss.impurity:
            return rows.weight * loss.impurity(proportions(rows.amounts.sum(0)))
        return rows.weights @ losses(node, rows, loss)

    if rows_for(tree, loss, data) is None:
        return loss
    nodes = with_rows(tree.root, Rows.of(conform(tree.schema, data), USUAL[data.task]))
    totals = {id(node): total(node, rows) for _, node, rows in nodes}
    return lambda node: totals[id(node)] / data.weights.sum()


def pruning_curve(
    tree: Tree, data: Dataset, learner: Learner, risk: LeafLoss, folds: Any, seed: Any
) -> PruningCurve:
    """CART's estimate of the error of each tree on the pruning path.

    A tree is grown without each fold, pruned at the geometric mean of each two neighbouring
    alphas, and tried on that fold.
    """
    path = pruning_path(tree, risk=node_risk(tree, data, risk))
    roots = np.sqrt(path.alphas)
    alphas = [*(roots[:-1] * roots[1:]), np.inf]
    totals = np.zeros((len(alphas), 3))
    for fold in folds_of(data, folds, seed):
        train, test = map(data.take, fold)
        if train.weights.any() and test.weights.any():
            grown = learner(train)
            held_out = Rows.of(conform(grown.schema, test), USUAL[data.task])
            members = pruning_path(grown, risk=node_risk(grown, train, risk))
            totals += [_loss_moments(members.at(alpha), held_out, risk) for alpha in alphas]
    mean, mean_square = totals.T[1:] / np.maximum(totals.T[0], 1e-300)
    spread = np.sqrt(np.maximum(mean_square - mean**2, 0) / np.count_nonzero(data.weights))
    return PruningCurve(path, tuple(mean.tolist()), tuple(spread.tolist()))


def _loss_moments(tree: Tree, rows: Rows, risk: LeafLoss) -> Floats:
    """The rows' weight, their total loss, and its total square. A row counts by its fractions."""
    leaves = [(node, here) for _, node, here in with_rows(tree.root, rows) if not node.children]
    loss = held_out_loss(tree.schema, risk)
    each = [here.weights @ losses(node, here, loss)[:, None] ** [0, 1, 2] for node, here in leaves]
    return np.array(np.sum(each, axis=0))
