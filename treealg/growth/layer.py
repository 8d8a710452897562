"""A layer: nodes of one depth that are yet to be grown, from one tree or several."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from treealg.data.dataset import Dataset
from treealg.growth.draws import root_key
from treealg.growth.leaf_bound import BestFirstBound
from treealg.growth.lineage import Lineage
from treealg.growth.order import ParentOrder, ordered_columns, sort_table
from treealg.growth.values import Values
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Array, Floats, Ints
from treealg.runtime.records import record

MOST_CELLS = 2**22
"""A layer goes down in halves once its entries by features, or its nodes by sums, pass this."""


@record
class Layer:
    """Nodes with their rows, and what each inherits.

    A node has a place in its tree, and the values `above` to fall back on. Its column of `labels`
    has its number among all that are grown, the tree that it is in, and the key for its random
    draws. `row_weights` has the weight of each entry's whole row, unless all are 1. A lone root has
    no `parent_order`, and sorts its own rows.
    """

    frontier: Frontier
    places: Lineage
    labels: Ints
    above: Values | None
    row_weights: Floats | None
    bound: BestFirstBound | None
    parent_order: ParentOrder | None = None

    @property
    def weights(self) -> Floats:
        """Each entry's weight: its fraction of its row's."""
        fractions = self.frontier.fractions
        return fractions if self.row_weights is None else self.row_weights * fractions

    def without_order(self) -> Layer:
        """The layer, less its parents' order, which is as large as its own."""
        return Layer(
            self.frontier, self.places, self.labels, self.above, self.row_weights, self.bound
        )

    def take(self, nodes: Ints) -> Layer:
        """The layer of some of the nodes."""
        frontier, entries = self.frontier.take(nodes)
        return Layer(
            frontier,
            self.places.take(nodes),
            self.labels.take(nodes, 1),
            self.above,
            None if self.row_weights is None else self.row_weights[entries],
            self.bound and self.bound.take(nodes),
            self.parent_order and self.parent_order.take(nodes, entries),
        )

    def is_too_large(self, most_entries: int, per_node: int) -> bool:
        """Whether to go down in halves, where a node takes so many cells beside its sums."""
        n_nodes, n_sums = self.labels.shape[1], self.above.totals.shape[1] if self.above else 0
        has_too_many_entries = len(self.frontier.rows) > most_entries
        return has_too_many_entries or n_nodes * (per_node + n_sums) > MOST_CELLS // 2


def root_labels(seeds: Sequence[int] | Ints) -> Ints:
    """The labels of a root for each seed."""
    return np.array([range(len(seeds)), range(len(seeds)), list(map(root_key, seeds))])


def roots(
    data: Dataset,
    weightings: Sequence[Floats],
    seeds: Sequence[int],
    max_leaves: int | None,
    order: Array | None = None,
) -> Layer:
    """A root for each weighting of the rows, with those that have weight.

    One sort serves all, and none is needed given the whole table's `order`.
    """
    count, chosen = len(weightings), [weights.nonzero()[0] for weights in weightings]
    rows, starts = np.concatenate(chosen), np.array([0, *accumulate(map(len, chosen))])
    weights = np.concatenate([weights[own] for weights, own in zip(weightings, chosen)])
    numbers, parent_order = np.arange(count), None
    if count > 1 or order is not None:
        order, columns = sort_table(data) if order is None else order, ordered_columns(data.schema)
        whole, parents = np.array([0, len(data)]), np.zeros(count, np.int64)
        parent_order = ParentOrder(order, columns, whole, parents, rows)
    return Layer(
        Frontier(rows, np.ones(len(rows)), starts, all(map(len, chosen))),
        Lineage(data.schema, 0, None, numbers),
        root_labels(seeds),
        None,
        weights if np.count_nonzero(weights != 1) else None,
        None if max_leaves is None else BestFirstBound.at_roots(max_leaves, count),
        parent_order,
    )
