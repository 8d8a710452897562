"""C4.5's pruning."""

from collections.abc import Iterator
from typing import Any

from treealg.core.lowering import transformation
from treealg.core.nodes import leaves_of
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.data.conforming import require_known_classes
from treealg.data.costs import conform_costs
from treealg.pruning.decisions import Decision, decide, pruned
from treealg.pruning.pessimism import SLACK, pessimist
from treealg.pruning.raising import can_raise, prune_and_raise
from treealg.pruning.risks import class_weights, labels_of, rows_per_weight
from treealg.runtime.errors import BadValueError, require_unset


@transformation
def prune_pessimistic(
    tree: Tree, *, data: Any = None, confidence: float = 0.25, raising: bool | None = None
) -> Tree:
    """C4.5's pruning: cut each split that does not lower the upper confidence limit on errors.

    A lower `confidence` prunes more. Given the training `data`, a split may also give way to its
    heaviest branch, which is then refitted to all the split's rows: that is subtree `raising`,
    which by default is done wherever it can be, and so not after `smooth` or `map_leaves` of
    distributions. Without it, the result is a rooted subtree, in linear time.

    >>> data = ta.datasets.watermelon("2.0")
    >>> ta.id3(data).n_leaves, ta.prune_pessimistic(ta.id3(data), data=data).n_leaves
    (9, 4)
    """
    _require_classes(tree)
    if data is None:
        require_unset("without the training data=", raising=raising or None)
    elif raising or raising is None:
        data = require_known_classes(conform_costs(tree.schema, data))
        if tree.schema.estimand.derived and isinstance(leaves_of(tree.root)[0].value, tuple):
            if raising:
                raise BadValueError(
                    "Subtree raising estimates values anew, and this tree's were smoothed or "
                    "changed. Pass raising=False, or prune before changing them."
                )
        elif can_raise(tree, data):
            return prune_and_raise(tree, data, confidence)
        require_unset("where a split refuses the data's gaps", raising=raising)
    return pruned(tree, by_pessimism(tree, data, confidence))


def _require_classes(tree: Tree) -> None:
    if tree.schema.classes is None:
        raise BadValueError(
            f"Pessimistic pruning counts errors, and the target {tree.schema.target!r} is a "
            "number. Use prune_cost_complexity or prune_reduced_error."
        )
    if tree.schema.estimand.kind == "own":
        raise BadValueError(
            "Pessimistic pruning is for class shares, and this tree's values come from other "
            "statistics=. Use prune_cost_complexity or prune_reduced_error, with risk=."
        )


def by_pessimism(tree: Tree, data: Any, confidence: float) -> Iterator[Decision]:
    """The decisions of `prune_pessimistic`, without raising."""
    _require_classes(tree)
    nodes = valued_nodes(tree)
    data = None if data is None else conform_costs(tree.schema, data)
    estimate = pessimist(tree.schema, confidence, rows_per_weight(tree, data))
    costs = estimate(class_weights(tree, nodes, data), labels_of(tree.schema, nodes))
    return decide(tree, nodes, costs, slack=SLACK)
