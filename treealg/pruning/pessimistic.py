"""C4.5's pruning."""

from collections.abc import Iterator
from typing import Any

from treealg.core.lowering import transformation
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.data.conforming import conform, require_known_classes
from treealg.pruning.decisions import Decision, decide, pruned
from treealg.pruning.pessimism import SLACK, pessimist
from treealg.pruning.raising import can_raise, prune_and_raise
from treealg.pruning.risks import class_weights, labels_of, rows_per_weight
from treealg.runtime.errors import BadValueError


@transformation
def prune_pessimistic(
    tree: Tree, *, data: Any = None, confidence: float = 0.25, raising: bool = True
) -> Tree:
    """C4.5's pruning: cut each split that does not lower the upper confidence limit on errors.

    A lower `confidence` prunes more. Given the training `data`, a split may also give way to its
    heaviest branch, which is then refitted to all the split's rows: that is subtree `raising`.
    Without it, the result is a rooted subtree, in linear time.

    >>> data = ta.datasets.watermelon("2.0")
    >>> ta.id3(data).n_leaves, ta.prune_pessimistic(ta.id3(data), data=data).n_leaves
    (9, 4)
    """
    _require_classes(tree)
    if data is not None and raising:
        data = require_known_classes(conform(tree.schema, data))
        if can_raise(tree, data):
            return prune_and_raise(tree, data, confidence)
    return pruned(tree, by_pessimism(tree, data, confidence))


def _require_classes(tree: Tree) -> None:
    if tree.schema.classes is None:
        raise BadValueError(
            f"Pessimistic pruning counts errors, and the target {tree.schema.target!r} is a "
            "number. Use prune_cost_complexity or prune_reduced_error."
        )


def by_pessimism(tree: Tree, data: Any, confidence: float) -> Iterator[Decision]:
    """The decisions of `prune_pessimistic`, without raising."""
    _require_classes(tree)
    nodes = valued_nodes(tree)
    data = None if data is None else conform(tree.schema, data)
    estimate = pessimist(tree.schema, confidence, rows_per_weight(tree, data))
    costs = estimate(class_weights(tree, nodes, data), labels_of(tree.schema, nodes))
    return decide(tree, nodes, costs, slack=SLACK)
