"""Partial dependence: the mean margin as a function of a few features, which is itself a tree.

The model's tests cut each chosen feature into cells. One walk of each tree then carries several
sets of rows side by side: one row for each cell of each chosen feature, and last the background.
A test divides only the set that holds its feature. A leaf adds its value to every combination of
the cells that got there, times the weight of the background that did.
"""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.analysis.attribution.averaging import Terms, read_background, terms_of
from treealg.analysis.attribution.steps import step_tree
from treealg.core.ensemble import Model
from treealg.core.plain import plain_tuple
from treealg.core.recursion import top_down
from treealg.core.schema import Discrete, Schema, require_distinct
from treealg.core.terms import margin_shape
from treealg.core.tests import CUT
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.kernels.layouts import OPERATION
from treealg.runtime.arrays import TIE, Floats, Ints
from treealg.runtime.errors import BadTypeError, BadValueError, BudgetError, listed, require_number
from treealg.runtime.progress import with_progress


class _Entries(NamedTuple):
    """The rows of one set that get to a node, and the fraction or weight of each that does."""

    rows: Ints
    fractions: Floats


type _Arrival = tuple[int, int, tuple[_Entries, ...]]
"""A node, the test to ask there or -1, and the entries of each set."""


def partial_dependence(
    model: Model, features: str | Iterable[str], *, background: Any = None, budget: int = 500_000
) -> Tree:
    """The mean `margin` at each value of some features, exactly, as a tree over those features.

    The other features take their values from each row of `background` in turn, weighted if it is a
    Dataset. Without it, a split on another feature divides by its training weight. The tree has
    a branch for gaps, unless the model refuses them. A mean of class shares keeps its classes.

    Takes one walk of each tree. The model's tests may cut the features into at most `budget` cells.

    >>> data = ta.dataset({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, [0, 0, 0.5, 1.5])
    >>> print(ta.partial_dependence(ta.grow(data), "b", background=data))
    y
    |-- b <= 0.5 -> 0.25
    |-- b > 0.5 -> 0.75
    |-- b is missing -> 0.5
    """
    require_number("budget", budget, 1, whole=True)
    terms = terms_of(model)
    schema = terms.model.schema
    columns = _chosen_columns(schema, features)
    cells = [_cells(terms, column) for column in columns]
    if (count := math.prod(map(len, cells))) > budget:
        raise BudgetError(
            f"The model cuts {listed(schema.names[c] for c in columns)} into {count:,} cells, and "
            f"the budget is {budget:,}. Choose fewer features, or raise budget=."
        )
    grid = _means(terms, columns, cells, background)
    values = grid.reshape(*grid.shape[:-1], *margin_shape(terms.model))
    result = _schema_of(terms, columns, grid)
    return validate(Tree(result, step_tree(result.features, cells, values)))


def _chosen_columns(schema: Schema, features: str | Iterable[str]) -> list[int]:
    names = plain_tuple(features) if isinstance(features, Iterable) else ()
    if not names or not all(isinstance(name, str) for name in names):
        raise BadTypeError(f"`features` is a feature's name or a list of names, not {features!r}.")
    require_distinct("features", names)
    return [schema.columns[schema[name].name] for name in names]


def _cells(terms: Terms, column: int) -> Floats:
    """A value from each cell of a feature, in order: a level, or an interval's top; last a gap."""
    feature, tests = terms.model.schema.features[column], terms.flat.tests
    if any(column in read for read in terms.linear_tests.values()):
        raise BadValueError(
            f"A linear test reads {feature.name!r}, so the model has no thresholds of its own for "
            "it. Choose another feature, or average predict over the values that interest you."
        )
    if isinstance(feature, Discrete):
        return np.append(np.arange(len(feature.levels)), np.nan)
    is_own = (tests.records[:, OPERATION] == CUT) & (terms.first_columns == column)
    return np.append(np.union1d(tests.thresholds[is_own], np.inf), np.nan)


def _schema_of(terms: Terms, columns: Sequence[int], grid: Floats) -> Schema:
    """The chosen features. The classes stay if the means are their shares, or else name them."""
    own = terms.model.schema
    features, means = [own.features[column] for column in columns], grid[~np.isnan(grid).any(-1)]
    if own.classes is None:
        return Schema(features, own.target)
    if len(own.classes) > terms.n_outputs:
        return Schema(features, f"{own.target} = {own.classes[1]}")
    if terms.model.link == "identity" and (means >= 0).all() and np.allclose(means.sum(1), 1, TIE):
        return Schema(features, own.target, own.classes, own.loss)
    return Schema(features, tuple(map(str, own.classes)))


def _means(terms: Terms, columns: list[int], cells: list[Floats], background: Any) -> Floats:
    """`(cells of each feature..., outputs)`: the mean margin, or NaN where a cell is refused."""
    model, n_features = terms.model, len(terms.model.schema.names)
    rows = None if background is None else read_background(model.schema, background)
    matrices = [np.broadcast_to(own[:, None], (len(own), n_features)) for own in cells]
    weights = [*(np.ones(len(own)) for own in cells), rows.weights if rows else np.ones(1)]
    everything = tuple(_Entries(np.arange(len(own)), own) for own in weights)
    sets = np.full(n_features, len(columns))
    sets[columns] = range(len(columns))
    walk = _Walk(terms, sets[terms.first_columns], [*matrices, rows.matrix if rows else None])
    grid = np.full((*map(len, cells), terms.n_outputs), model.offset)
    for tree in with_progress(range(len(model)), len(model), "Partial dependence"):
        own, root = grid[..., terms.outputs(tree)], (tree, terms.flat.asked[tree], everything)
        for node, test, (*chosen, others) in top_down(root, walk.step):
            if test < 0:
                value = terms.numbers[node] if terms.flat.asked[node] < 0 else np.nan
                mean = value * (model.weights[tree] * others.fractions.sum())
                factors = [*(entries.fractions for entries in chosen), np.atleast_1d(mean)]
                own[np.ix_(*(e.rows for e in chosen))] += reduce(np.multiply.outer, factors)
    return grid


@frozen(eq=False)
class _Walk:
    """The set that each test divides, and each set's rows. With no background, the last is None."""

    terms: Terms
    sets: Ints
    matrices: Sequence[Floats | None]

    def step(self, arrival: _Arrival) -> tuple[_Arrival, list[_Arrival]]:
        """Where entries go from a test. Those that a split refuses end there, with no test."""
        node, test, entries = arrival
        if test < 0:
            return arrival, []
        which = self.sets[test]
        return arrival, [
            (below, asked, (*entries[:which], part, *entries[which + 1 :]))
            for below, asked, part in self._parts(node, test, entries[which])
            if len(part.rows)
        ]

    def _parts(self, node: int, test: int, own: _Entries) -> Iterable[tuple[int, int, _Entries]]:
        terms, flat, matrix = self.terms, self.terms.flat, self.matrices[self.sets[test]]
        children, surrogate = range(*flat.firsts[node : node + 2]), terms.surrogates[test]
        if matrix is None:
            for child in children:
                yield child, flat.asked[child], _scaled(own, terms.covers[child])
            return
        answers, span = np.empty(len(own.rows), np.int64), np.array([0, len(own.rows)])
        kernels.branches(
            *terms.lone_tests.arrays, np.array([test]), matrix, own.rows, span, answers
        )
        unplaced, shares = answers < 0, flat.shares[children.start : children.stop].tolist()
        is_last = surrogate < 0
        for branch, (child, share) in enumerate(zip(children, shares)):
            taken = np.where(unplaced, share if is_last else 0.0, answers == branch)
            yield child, flat.asked[child], _scaled(own, taken)
        if unplaced.any() and not (is_last and any(shares)):
            if is_last and matrix is self.matrices[-1]:
                raise terms.refusal(node)
            yield node, surrogate, _scaled(own, unplaced)


def _scaled(entries: _Entries, factors: Any) -> _Entries:
    fractions = entries.fractions * factors
    kept = fractions.nonzero()[0]
    return _Entries(entries.rows[kept], fractions[kept])
