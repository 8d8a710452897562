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
from treealg.criteria.resolving import CriterionLike, recorded_statistics, resolve, statistics_of
from treealg.criteria.statistics import Statistics
from treealg.data.conforming import matrix_for, require_known_classes
from treealg.data.costs import conform_costs, with_costs
from treealg.data.dataset import Dataset, settle
from treealg.growth.node_sums import node_sums, summaries
from treealg.growth.values import inheriting, own_values
from treealg.inference.firing import inputs, walkable
from treealg.inference.flow import Visit, per_node
from treealg.runtime.bulk import plain_rows
from treealg.runtime.errors import BadTypeError
from treealg.runtime.parts import name_of


@value_transformation
def refit(tree: Tree, *, data: Any, statistics: Statistics | CriterionLike | None = None) -> Tree:
    """The same tests and routing, with every value and summary taken from `data`.

    With rows that growth never saw, that is an honest tree. The values estimate what the tree's
    did, under its priors, unless `statistics` (or a criterion, for its own) say otherwise. So
    they undo `smooth`, `map_leaves` and arithmetic. A node that no row reaches predicts as its
    parent. A Dataset may bring another target, priors or a loss matrix.
    `refit(grow(data), data=data)` has the values of `grow(data)`.

    >>> data = ta.datasets.play_tennis()
    >>> print(ta.refit(ta.id3(data, max_depth=1), data=data.take(range(7))))
    PlayTennis  [7 rows: 4 Yes, 3 No]
    |-- Outlook = Sunny -> No  [2 rows: 2 No]
    |-- Outlook = Overcast -> Yes  [2 rows: 2 Yes]
    |-- Outlook = Rain -> Yes  [3 rows: 2 Yes, 1 No]
    """
    given = None if statistics is None else _as_statistics(statistics)
    data = _read(tree.schema, data, given)
    data, _, statistics = resolve(data, None, given or recorded_statistics(tree.schema))
    nodes = list(walk(tree))
    parents = np.array(parents_of(nodes))
    values: list[Value] = [np.nan] * len(nodes)

    @np.errstate(all="ignore")
    def fit(visit: Visit) -> list[Summary]:
        """Set the nodes' values, where their children will find them, and give their summaries."""
        inherited = np.array([values[parent] for parent in parents[visit.positions].tolist()])
        sums = node_sums(statistics, data, visit.frontier, visit.frontier.weights(data))
        fitted = inheriting(
            own_values(statistics, sums.totals, sums.centres), inherited, sums.totals
        )
        for position, value in zip(visit.positions, plain_rows(fitted)):
            values[position] = value
        return summaries(sums.totals)

    held = per_node(walkable(tree), inputs(tree, data.matrix), data.weights.nonzero()[0], fit)
    return Tree(data.schema, fold_walk(with_value, nodes, values, held))


def _as_statistics(given: Any) -> Statistics:
    if not (statistics := statistics_of(given)):
        raise BadTypeError(
            f"`statistics` must be a Statistics, or a criterion that has some, not {name_of(given)}"
            ". Write Statistics(terms, value)."
        )
    return statistics


def _read(schema: Schema, data: Any, statistics: Statistics | None) -> Dataset:
    """The data under the tree's features, and under its classes if those cover the data's."""
    if not isinstance(data, Dataset):
        return require_known_classes(conform_costs(schema, data))
    if data.whole is not None:
        task = statistics.task if statistics else None
        data = settle(data, task or ("classification" if schema.classes else "regression"))
    own = data.schema
    if own.classes and own.loss is None and set(own.classes) <= set(schema.classes or ()):
        return conform_costs(evolve(schema, target=own.target), data)
    own = evolve(own, features=schema.features)
    rows = Dataset(own, matrix_for(schema, data), data.y, data.weights, data.extras)
    priors = dict(zip(schema.classes or (), schema.estimand.priors or ()))
    if own.classes and not own.estimand.priors and priors.keys() >= set(own.classes):
        return with_costs(rows, priors=[priors[label] for label in own.classes])
    return rows
