"""The two ways to average an unknown feature out: by the trees' covers, or over background rows."""

from copy import replace
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealg.core.ensemble import Ensemble, Model, as_ensemble
from treealg.core.nodes import Leaf
from treealg.core.schema import Schema
from treealg.core.terms import margin_shape
from treealg.core.tests import WEIGHTED_SUM
from treealg.core.tree import Tree, memoised
from treealg.core.validity import validate
from treealg.data.conforming import matrix_for
from treealg.data.dataset import Dataset
from treealg.inference.flat import Flat
from treealg.inference.flat_tests import FlatTests
from treealg.inference.sums import flat_sum
from treealg.kernels.layouts import COLUMN, NEXT, OPERATION, START
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadValueError, listed


@frozen(eq=False)
class Terms:
    """The trees of a sum as arrays, in which tree i has its root at node i."""

    model: Ensemble

    @property
    def flat(self) -> Flat:
        """The nodes of all the trees."""
        return memoised(self.model, flat_sum).flat

    @property
    def numbers(self) -> Floats:
        """`(nodes, width)`: each leaf's value."""
        return memoised(self.model, flat_sum).terms[1]

    @cached_property
    def n_outputs(self) -> int:
        """How many numbers a row's margin has."""
        return (margin_shape(self.model) or (1,))[0]

    def outputs(self, tree: int) -> slice:
        """The positions of the margin that a tree adds to."""
        first = self.model.outputs[tree] if self.model.outputs else 0
        return slice(first, first + self.numbers.shape[1])

    @cached_property
    def lone_tests(self) -> FlatTests:
        """The tests, each cut off from its surrogates."""
        records = self.flat.tests.records.copy()
        records[:, NEXT] = -1
        return replace(self.flat.tests, records=records)

    @cached_property
    def surrogates(self) -> Ints:
        """The test to ask after each, or -1."""
        return self.flat.tests.records[:, NEXT].copy()

    def columns_read(self, test: int) -> list[int]:
        """The columns that a test or a surrogate reads."""
        records, _, pool = self.flat.tests.arrays
        operation, column, start = records[test, [OPERATION, COLUMN, START]].tolist()
        if operation != WEIGHTED_SUM:
            return [column]
        return list(map(int, pool[start : start + 2 * column : 2]))

    @cached_property
    def linear_tests(self) -> dict[int, list[int]]:
        """The columns of each linear test."""
        linear = np.flatnonzero(self.flat.tests.records[:, OPERATION] == WEIGHTED_SUM)
        return {test: self.columns_read(test) for test in linear.tolist()}

    @cached_property
    def first_columns(self) -> Ints:
        """The column that each test reads, or a linear test's first."""
        columns = self.flat.tests.records[:, COLUMN].copy()
        columns[list(self.linear_tests)] = [read[0] for read in self.linear_tests.values()]
        return columns

    @cached_property
    def parents(self) -> Ints:
        """Each node's parent. A root is its own."""
        below = np.arange(len(self.flat.nodes)).repeat(np.diff(self.flat.firsts))
        return np.concatenate([np.arange(len(self.model)), below])

    @cached_property
    def layers(self) -> list[slice]:
        """The nodes at each depth below the roots."""
        ends = [len(self.model)]
        for _ in range(self.flat.depth):
            ends.append(self.flat.firsts[ends[-1]])
        return list(map(slice, ends, ends[1:]))

    @cached_property
    def owners(self) -> Ints:
        """Each node's tree."""
        owners = self.parents.copy()
        for layer in self.layers:
            owners[layer] = owners[self.parents[layer]]
        return owners

    @cached_property
    def covers(self) -> Floats:
        """Each node's part of its parent's training weight. Where that is 0, parts are equal."""
        nodes, parents = self.flat.nodes, self.parents
        leaves = np.flatnonzero((self.flat.asked < 0) & (parents != np.arange(len(nodes))))
        weights = np.zeros(len(nodes))
        weights[leaves] = [getattr(nodes[i].summary, "weight", np.nan) for i in leaves.tolist()]
        if not (weights >= 0).all():
            raise BadValueError(
                "Some leaves do not record the weight of their training rows, as in a tree that "
                "was written by hand, combined or made a rule list. Pass background=, a table of "
                "typical rows."
            )
        for layer in reversed(self.layers):
            np.add.at(weights, parents[layer], weights[layer].copy())
        equal = 1 / np.maximum(np.diff(self.flat.firsts), 1)[parents]
        covers: Floats = np.divide(weights, weights[parents], out=equal, where=weights[parents] > 0)
        covers[: len(self.model)] = 1
        return covers

    @cached_property
    def mean(self) -> Floats:
        """`(outputs,)`: the margin when every split divides a row by its covers."""
        reach = self.covers.copy()
        reach[: len(self.model)] = self.model.weights
        for layer in self.layers:
            reach[layer] *= reach[self.parents[layer]]
        leaves, mean = self.flat.asked < 0, np.full(self.n_outputs, self.model.offset)
        firsts = np.array(self.model.outputs or [0] * len(self.model))[self.owners[leaves]]
        for position, values in enumerate(self.numbers[leaves].T):
            mean += np.bincount(firsts + position, values * reach[leaves], len(mean))
        return mean

    def refusal(self, node: int) -> BadValueError:
        """The error for a split that refuses a row, of which some features have been averaged."""
        features = self.flat.nodes[node].test.features  # type: ignore[union-attr]
        return BadValueError(
            f"A row is missing {listed(features)} (or has a level that the tree has not seen), "
            "and with other features changed it can reach a split that refuses such rows. Fill the "
            'gap, or give the tree a routing: route_missing(tree, by="majority").'
        )


def _terms(model: Model) -> Terms:
    model = validate(as_ensemble(validate(model)))
    if not model.trees:  # The arrays need a node, so add a term of zero.
        zero = Tree(Schema([]), Leaf(np.zeros(margin_shape(model)).tolist()))
        model = evolve(model, trees=[zero], weights=None, outputs=None)
    return Terms(model)


def terms_of(model: Model) -> Terms:
    """A tree or an ensemble as `Terms`, which it remembers."""
    return memoised(model, _terms)


@frozen(eq=False)
class Background:
    """Distinct rows, `(rows, features)`, sorted, with weights that add up to 1."""

    matrix: Floats
    weights: Floats


def read_background(schema: Schema, table: Any) -> Background:
    """The rows of a table, or those of a Dataset with their weights."""
    matrix = matrix_for(schema, table)
    weights = table.weights if isinstance(table, Dataset) else np.ones(len(matrix))
    if not weights.any():
        raise BadValueError("`background` has no rows. Pass some typical ones, or leave it out.")
    kept = np.flatnonzero(weights)
    order = kept[np.lexsort([weights[kept], *matrix[kept].T])]
    matrix = matrix[order]
    is_same = (matrix[1:] == matrix[:-1]) | (np.isnan(matrix[1:]) & np.isnan(matrix[:-1]))
    starts = np.flatnonzero(np.append(True, ~is_same.all(1)))
    totals = np.add.reduceat(weights[order], starts)
    return Background(matrix[starts], totals / totals.sum())
