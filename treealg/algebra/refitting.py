"""New values and summaries for a tree's nodes, from other rows."""

from typing import Any

import numpy as np
from attrs import evolve

from treealg.core.lowering import value_transformation
from treealg.core.nodes import Summary, walk, with_value
from treealg.core.plain import Value
from treealg.core.recursion import fold_walk
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.walks import parents_of
from treealg.criteria.resolving import resolve
from treealg.criteria.statistics import Statistics
from treealg.data.conforming import conform, matrix_for, require_known_classes
from treealg.data.dataset import Dataset, settle
from treealg.growth.node_sums import node_sums, summaries
from treealg.inference.firing import inputs, walkable
from treealg.inference.flow import Visit, per_node
from treealg.runtime.bulk import plain_rows
from treealg.runtime.parts import unwrapped


@value_transformation
def refit(tree: Tree, *, data: Any, statistics: Statistics | None = None) -> Tree:
    """The same tests and routing, with every value and summary taken from `data`.

    With rows that growth never saw, that is an honest tree. A node that no row reaches predicts
    as its parent. A Dataset may bring another target. `refit(grow(data), data=data)` has the
    values of `grow(data)`.

    >>> data = ta.datasets.play_tennis()
    >>> print(ta.refit(ta.id3(data, max_depth=1), data=data.take(range(7))))
    PlayTennis  [7 rows: 4 Yes, 3 No]
    |-- Outlook = Sunny -> No  [2 rows: 2 No]
    |-- Outlook = Overcast -> Yes  [2 rows: 2 Yes]
    |-- Outlook = Rain -> Yes  [3 rows: 2 Yes, 1 No]
    """
    data, _, statistics = resolve(_read(tree.schema, data, statistics), None, statistics)
    nodes = list(walk(tree))
    parents = np.array(parents_of(nodes))
    values: list[Value] = [np.nan] * len(nodes)

    def fit(visit: Visit) -> list[Summary]:
        """Set the nodes' values, where their children will find them, and give their summaries."""
        inherited = np.array([values[parent] for parent in parents[visit.positions].tolist()])
        sums = node_sums(statistics, data, visit.frontier, visit.frontier.weights(data))
        for position, value in zip(visit.positions, plain_rows(sums.values_or(inherited))):
            values[position] = value
        return summaries(sums.totals)

    held = per_node(walkable(tree), inputs(tree, data.matrix), data.weights.nonzero()[0], fit)
    return Tree(data.schema, fold_walk(with_value, nodes, values, held))


def _read(schema: Schema, data: Any, statistics: Statistics | None) -> Dataset:
    """The data under the tree's features, and under its classes if those cover the data's."""
    if not isinstance(data, Dataset):
        return require_known_classes(conform(schema, data))
    if data.whole is not None:
        task = getattr(unwrapped(statistics), "task", None)
        data = settle(data, task or ("classification" if schema.classes else "regression"))
    own = data.schema
    if own.classes and own.loss is None and set(own.classes) <= set(schema.classes or ()):
        return conform(evolve(schema, target=own.target), data)
    own = evolve(own, features=schema.features)
    return Dataset(own, matrix_for(schema, data), data.y, data.weights, data.extras)
