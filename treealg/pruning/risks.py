"""The risk of each node as a leaf, from its summary or from rows. A row counts by its fraction."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treealg import kernels
from treealg.core.nodes import Node
from treealg.core.outputs import output_of
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.criteria.impurities import Impurity
from treealg.criteria.losses import SPREAD, SQUARED_ERROR, LeafLoss, Risk, loss_for
from treealg.criteria.statistics import RowError, proportions
from treealg.data.costs import conform_costs
from treealg.data.dataset import Dataset
from treealg.inference.flow import Visit, per_node
from treealg.inference.frontier import Frontier
from treealg.pruning.summaries import summary_counts, summary_squares
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.bulk import as_matrix
from treealg.runtime.errors import BadTypeError, BadValueError, require_unset
from treealg.runtime.parts import name_of


def count_classes(data: Dataset, frontier: Frontier, nodes: Ints | None = None) -> Floats:
    """`(nodes, classes + 1)`: each class's weight, and last that of classes outside the schema."""
    nodes = np.arange(frontier.n_nodes) if nodes is None else nodes
    counts = np.zeros((len(nodes), len(data.schema.classes or ()) + 1))
    entries = frontier.rows, frontier.fractions
    kernels.sum_classes(frontier.starts, nodes, *entries, data.y, data.weights, counts)
    return counts


def class_weights(tree: Tree, nodes: Sequence[Node], data: Dataset | None) -> Floats:
    """`count_classes` for the nodes of a walk: of the data, or else from their summaries."""
    if data is None:
        return np.column_stack([summary_counts(tree.schema, nodes), np.zeros(len(nodes))])
    rows = data.weights.nonzero()[0]
    return np.array(per_node(tree, data.matrix, rows, lambda v: [*count_classes(data, v.frontier)]))


def labels_of(schema: Schema, nodes: Sequence[Node]) -> Ints:
    """The position of the class that each node predicts."""
    values = [node.value for node in nodes]
    output = output_of(schema, values)
    if output == "distribution":
        return schema.choose(as_matrix(values))
    if output == "label":
        return np.array([(schema.classes or ()).index(value) for value in values])
    raise _not_predictions(schema)


def _not_predictions(schema: Schema) -> BadValueError:
    return BadValueError(
        f"This tree's values are not predictions of {schema.target!r}, so they have no error. "
        "Prune before mapping its values, or give prune a cost= of your own."
    )


def label_losses(schema: Schema) -> Floats:
    """`(labels, classes + 1)`: each label's cost for each true class. A new one costs the most."""
    if schema.loss is None:
        return 1 - np.eye(count := len(schema.classes or ()), count + 1)
    losses = np.array(schema.loss, float).T
    return np.column_stack([losses, np.full(len(losses), losses.max() or 1.0)])


def losses(
    tree: Tree, nodes: Sequence[Node], loss: LeafLoss, data: Dataset | None = None, power: int = 1
) -> Floats:
    """Each node's loss as a leaf, summed over its rows in `data`, or else by its summary.

    With `power=2`, each row's loss is squared first. `data` is under the tree's schema.
    """
    schema = tree.schema
    if loss.of_node:
        require_unset(f"under the risk {loss.name}, which reads only the node", data=data)
        return _of_nodes(loss.of_node, nodes)
    if loss.impurity:
        return _impurities(tree, nodes, data, loss.impurity)
    if schema.classes is not None:
        costs = label_losses(schema)[labels_of(schema, nodes)] ** power
        totals: Floats = (costs * class_weights(tree, nodes, data)).sum(-1)
        return totals
    if data is not None:
        return _row_errors(tree, nodes, data, loss.error, power)
    if loss not in (SQUARED_ERROR, SPREAD) or power != 1:
        raised = "" if power == 1 else f" to power={power}"
        raise BadValueError(f"No summary holds the risk {loss.name}{raised}. Pass data= for it.")
    if schema.estimand.derived and loss != SPREAD:
        raise BadValueError(
            "This tree's values were changed after they were estimated, so its summaries do not "
            "hold their error. Pass data=, or do this before changing them."
        )
    return summary_squares(schema, nodes)


def _of_nodes(risk: Callable[[Node], Any], nodes: Sequence[Node]) -> Floats:
    try:
        costs = [risk(node) for node in nodes]
    except (TypeError, AttributeError) as error:
        raise BadTypeError(
            f"{name_of(risk)} is not an impurity, such as entropy, which reduces the last axis of "
            f"class proportions to a number, as in .sum(-1). As a function of a node: {error}."
        ) from error
    return finite(costs, f"risk {name_of(risk)}")


def _row_errors(
    tree: Tree, nodes: Sequence[Node], data: Dataset, error: RowError, power: int
) -> Floats:
    values = [node.value for node in nodes]
    if output_of(tree.schema, values) != "number" or np.shape(values[0]) != data.y.shape[1:]:
        raise _not_predictions(tree.schema)

    def totals(visit: Visit) -> list[float]:
        rows, node = visit.frontier.rows, visit.frontier.per_entry(np.arange(len(visit.nodes)))
        by_target = error(data.y[rows], np.array([n.value for n in visit.nodes])[node])
        losses = by_target.sum(tuple(range(1, by_target.ndim))) ** power
        weighted = losses * data.weights[rows] * visit.frontier.fractions
        return list(np.bincount(node, weighted, len(visit.nodes)).tolist())

    valued = evolve(tree, root=nodes[0])
    return np.array(per_node(valued, data.matrix, data.weights.nonzero()[0], totals), float)


def _impurities(
    tree: Tree, nodes: Sequence[Node], data: Dataset | None, impurity: Impurity
) -> Floats:
    """Each node's impurity times its weight."""
    counts = class_weights(tree, nodes, data)[:, :-1]
    with np.errstate(all="ignore"):
        weighted: Floats = counts.sum(-1) * impurity(proportions(counts))
    if not np.isfinite(weighted).all():
        raise BadValueError(
            f"The impurity {name_of(impurity)} is not finite at some node. The usual causes are "
            "0 * log(0) and 0 / 0."
        )
    return weighted


def total_weight(tree: Tree, data: Dataset | None) -> float:
    """The weight of the data, or else of the tree's root."""
    if data is not None:
        return float(data.weights.sum())
    return tree.root.summary.weight if tree.root.summary and tree.root.summary.weight else 1.0


def risks(tree: Tree, nodes: Sequence[Node], risk: Risk = None, data: Any = None) -> Floats:
    """Each node's risk. All but a function of a node are per unit of the whole tree's weight."""
    loss = loss_for(tree.schema, risk)
    data = None if data is None else conform_costs(tree.schema, data)
    return losses(tree, nodes, loss, data) / (1 if loss.of_node else total_weight(tree, data))


def finite(costs: Sequence[Any], source: str, allow_infinity: bool = False) -> Floats:
    """A user's costs as an array, unless one is no number."""
    for cost in costs:
        is_number = isinstance(cost, int | float | np.number | np.bool_)
        if not is_number or not (np.isfinite(cost) or (allow_infinity and cost == np.inf)):
            raise BadValueError(
                f"The {source} returned {cost!r}. It must return one finite number for each "
                "node, even a node that no row reaches."
            )
    return np.array(costs, float)


def rows_per_weight(tree: Tree, data: Dataset | None) -> float:
    """The factor that gives the data's weights, or else the summaries', a mean of 1."""
    if data is not None:
        return 1 / data.mean_weight
    return (tree.root.summary.rows if tree.root.summary else 1.0) / total_weight(tree, None)
