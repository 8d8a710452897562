"""Growing trees on the same features again and again, for targets and weights that change."""

from collections.abc import Iterable
from copy import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.growth.assembly import side_by_side
from treealg.growth.engine import Grown, grow_layers
from treealg.growth.grow import Grower, Settings
from treealg.growth.layer import Layer, root_labels, roots
from treealg.growth.order import ParentOrder
from treealg.inference.frontier import Frontier
from treealg.inference.prediction import predict
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadValueError
from treealg.runtime.threads import in_parallel, slices

CELLS_AT_ONCE = 2**19
"""Targets share a frontier until it has this many cells. Beyond that, the cache matters more."""


class Run(NamedTuple):
    """Trees that are still arrays. Their nodes cost least when those of many are made at once."""

    layers: list[Grown]
    n_trees: int


@frozen(eq=False)
class Stack:
    """Copies of a table end to end, with a sorted root for each, so that each can have a target."""

    grower: Grower
    roots: Layer

    @staticmethod
    def of(data: Dataset, settings: Settings, count: int) -> Stack:
        """So many copies of a table whose rows all have weight."""
        grower = Grower.of(data.take(np.tile(np.arange(len(data)), count)), settings)
        weightings = np.eye(count).repeat(len(data), 1)
        max_leaves = grower.parts.limits.max_leaf_nodes
        layer = roots(grower.data, list(weightings), [0] * count, max_leaves)
        order = ParentOrder.own(grower.data, layer.frontier)
        return Stack(grower, replace(layer, parent_order=order))

    def fit(self, targets: Floats, weights: Floats, seeds: Ints) -> tuple[Run, Floats]:
        """A tree for each row of `(copies, rows)` targets, and its values for the table's rows."""
        grower, fitted, old = self.grower, np.zeros(targets.size), self.grower.data
        data = Dataset(old.schema, old.matrix, targets.ravel(), weights.ravel(), old.extras)
        first = replace(self.roots, labels=root_labels(seeds), row_weights=data.weights)
        layers = grow_layers(data, grower.codes, grower.parts, first, partial(_add_leaves, fitted))
        run = Run(list(layers), len(seeds))
        if grower.parts.limits.max_leaf_nodes is not None:  # Some of those leaves will be cut off.
            table = evolve(data, matrix=data.matrix[: targets.shape[1]])
            fitted = np.array([predict(tree, table) for tree in grower.assembled(*run)])
        return run, fitted.reshape(targets.shape)


def _add_leaves(fitted: Floats, frontier: Frontier, grown: Grown) -> None:
    """Add to each row its part of the values of a layer's leaves."""
    values = grown.values.get()
    if values.ndim > 1:
        raise BadValueError(
            "A boosted tree needs one number in each leaf, and these statistics give "
            f"{values.shape[1]}. Have their `value` return one."
        )
    if grown.splits:
        if len(grown.splits.nodes) == len(values):
            return
        values = values.copy()
        values[grown.splits.nodes] = 0
    np.add.at(fitted, frontier.rows, frontier.per_entry(values) * frontier.fractions)


@frozen(eq=False)
class Rounds:
    """What grows a round of trees, one for each of several targets, with one sort for all rounds.

    It learns from the table's `rows`, in that order. Each of the `groups` of targets is grown
    on the stack that has as many copies.
    """

    rows: Ints
    groups: list[slice]
    stacks: dict[int, Stack]

    @staticmethod
    def of(data: Dataset, rows: Ints, settings: Settings, n_targets: int) -> Rounds:
        """The rounds on some rows of a dataset, whose own target plays no part."""
        schema = Schema(data.schema.features, "margin")
        table = Dataset(schema, data.matrix, np.zeros(len(data)), data.weights, data.extras)
        groups = slices(n_targets, CELLS_AT_ONCE // max(data.matrix.size, 1))
        counts = {group.stop - group.start for group in groups}
        return Rounds(rows, groups, {n: Stack.of(table.take(rows), settings, n) for n in counts})

    @property
    def grower(self) -> Grower:
        """A grower of the stacks, which all have the same schema, parts and seed."""
        return next(iter(self.stacks.values())).grower

    def fit(self, targets: Floats, weights: Floats, seeds: Ints) -> tuple[list[Run], Floats]:
        """A tree for each seed, from arrays `(rows,)` or `(targets, rows)`, and its values so."""
        y = targets.reshape(len(seeds), -1).take(self.rows, 1)
        sizes = weights.reshape(len(seeds), -1).take(self.rows, 1)
        fitted = np.zeros((len(seeds), targets.shape[-1]))

        def fit_group(group: slice) -> Run:
            stack = self.stacks[group.stop - group.start]
            run, fitted[group, self.rows] = stack.fit(y[group], sizes[group], seeds[group])
            return run

        return in_parallel(fit_group, self.groups), fitted.reshape(targets.shape)

    def trees(self, runs: Iterable[Run]) -> list[Tree]:
        """The trees of some runs, in order."""
        growths, counts = zip(*runs)
        return self.grower.assembled(side_by_side(growths, counts), sum(counts))
