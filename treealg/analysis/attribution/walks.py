"""Running the SHAP kernels over the trees of a sum, in pieces of bounded time and memory."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.analysis.attribution.averaging import Background, Terms
from treealg.kernels.layouts import BRANCH, FRAME, GROUPS, NODE, ROW_GROUPS, TEST
from treealg.runtime.arrays import Array, Floats, Ints
from treealg.runtime.errors import BadValueError, BudgetError, listed
from treealg.runtime.threads import slices

type Walk = Iterator[int]
"""Work that pauses after each call of a kernel, and says which tree it has got to."""

SCRATCH = 2**21
"""About the most numbers in one scratch array."""

LANES, PATH_ROWS, GROUPED_ROWS = 128, 1024, 4096
"""The most rows that go down a tree together, in a job without background, and in one with it."""

PATH_WORK = 10**8
"""About the most nodes times points times rows in one call."""


@frozen(eq=False)
class Sizes:
    """For each tree: its nodes, and at least the most tests and distinct features on a path."""

    nodes: Ints
    depths: Ints
    features: Ints


def _sizes(terms: Terms, with_surrogates: bool) -> Sizes:
    flat, count, n_columns = terms.flat, len(terms.model), len(terms.model.schema.names) or 1
    depths, read = np.zeros(len(flat.nodes), np.int64), [np.empty(0, np.int64)]
    nodes = np.flatnonzero(flat.asked >= 0)
    tests = flat.asked[nodes]
    while len(nodes):
        depths[nodes] += 1
        read.append(terms.owners[nodes] * n_columns + terms.first_columns[tests])
        goes_on = (terms.surrogates[tests] >= 0) & with_surrogates
        nodes, tests = nodes[goes_on], terms.surrogates[tests[goes_on]]
    for layer in terms.layers:
        depths[layer] += depths[terms.parents[layer]]
    deepest = np.zeros(count, np.int64)
    np.maximum.at(deepest, terms.owners, depths)
    features = np.bincount(np.unique(np.concatenate(read)) // n_columns, minlength=count)
    return Sizes(np.bincount(terms.owners), deepest, np.minimum(features, deepest))


@cache
def _quadrature(n_features: int) -> Floats:
    """Points within 0 and 1 and their weights, exact for a product of so many features less one."""
    points, weights = np.polynomial.legendre.leggauss((n_features + 1) // 2)
    return np.array([(points + 1) / 2, weights / 2])


def _require_one_player_each(terms: Terms) -> None:
    for columns in terms.linear_tests.values():
        if len(set(columns)) > 1:
            names = [terms.model.schema.names[column] for column in columns]
            raise BadValueError(
                f"A linear test reads {listed(names)} at once, and exact SHAP values need tests of "
                "one feature each. Make the weighted sum a column, and grow the tree on that."
            )


def _nodes(terms: Terms) -> tuple[Array, ...]:
    flat = terms.flat
    return terms.first_columns, flat.asked, flat.firsts, flat.shares, terms.numbers


@frozen(eq=False)
class ByCovers:
    """How to find the path-dependent SHAP values of a sum."""

    terms: Terms
    sizes: Sizes

    @staticmethod
    def of(terms: Terms) -> ByCovers:
        """The plan for a sum, unless it has no exact values."""
        _require_one_player_each(terms)
        return ByCovers(terms, _sizes(terms, with_surrogates=False))

    @property
    def rows_per_job(self) -> int:
        """So few that the largest tree takes them in a fraction of a second."""
        work = (self.sizes.nodes * self.sizes.features).max() * self.terms.numbers.shape[1] // 2
        return int(np.clip(PATH_WORK // (work + 1), 16, PATH_ROWS))

    def walk(self, matrix: Floats, credits: Floats) -> Walk:
        """Add the values of rows `(rows, features)` to `credits`, `(outputs, features, rows)`."""
        terms, width = self.terms, self.terms.numbers.shape[1]
        depth, n_points = self.sizes.depths.max() + 1, self.sizes.features.max() // 2 + 1
        lanes = max(min(len(matrix), LANES, SCRATCH // (depth * width * n_points)), 1)
        trees = *terms.flat.tests.arrays, *_nodes(terms), terms.covers
        scratch = (
            np.ascontiguousarray(matrix.T),
            np.empty((depth, 3), np.int64),
            np.zeros(matrix.shape[1], np.int64),
            np.empty((depth, lanes), np.int64),
            np.empty(lanes),
            *(np.empty((depth * copies, n_points, lanes)) for copies in (1, 1, width)),
        )
        for tree in np.flatnonzero(self.sizes.depths).tolist():
            t, weights = _quadrature(int(self.sizes.features[tree]))
            rule = t, weights / (t * (1 - t)), terms.model.weights[tree]
            node = kernels.path_shap(*trees, tree, *rule, *scratch, credits[terms.outputs(tree)])
            if node >= 0:
                raise terms.refusal(node)
            yield tree


@frozen(eq=False)
class ByBackground:
    """How to find the SHAP values of a sum against background rows."""

    terms: Terms
    sizes: Sizes
    background: Background
    budget: int

    @staticmethod
    def of(terms: Terms, background: Background, budget: int) -> ByBackground:
        """The plan for a sum, unless it has no exact values."""
        _require_one_player_each(terms)
        return ByBackground(terms, _sizes(terms, with_surrogates=True), background, budget)

    @property
    def rows_per_job(self) -> int:
        """So few that they fit in the scratch at every depth, with as many of the background."""
        return int(np.clip(SCRATCH // (2 * self.sizes.depths.max() + 2), 16, GROUPED_ROWS))

    def walk(self, matrix: Floats, credits: Floats) -> Walk:
        """Add the values of rows `(rows, features)` to `credits`, `(outputs, features, rows)`."""
        parts = slices(len(self.background.matrix), self.rows_per_job)
        for number, part in enumerate(parts):
            columns = np.ascontiguousarray(np.concatenate([matrix, self.background.matrix[part]]).T)
            for tree in self._against(columns, self.background.weights[part], credits):
                yield (number * len(self.terms.model) + tree) // len(parts)

    def _against(self, columns: Floats, weights: Floats, credits: Floats) -> Walk:
        terms, (n_features, count) = self.terms, columns.shape
        shape, n_slots = (self.sizes.depths.max() + 1, count), self.sizes.features.max()
        stack, groups = np.zeros((shape[0], len(FRAME)), np.int64), np.zeros(shape, np.uint32)
        stack[0, [ROW_GROUPS, GROUPS]], groups[0, -len(weights) :] = (1, 2), 1
        trees = *terms.lone_tests.arrays, *_nodes(terms), terms.surrogates
        scratch = (
            stack,
            *np.zeros((2, n_features), np.int64),
            np.empty(shape, np.int64),
            np.ones(shape),
            groups,
            np.empty(shape, np.uint32),
            np.zeros(shape, np.int64),
            np.empty(3 * count, np.int64),
            np.empty(count),
            *np.empty((2, count, n_slots)),
        )
        for tree in np.flatnonzero(self.sizes.depths).tolist():
            stack[0, [NODE, TEST, BRANCH]] = tree, terms.flat.asked[tree], 0
            rule, out = _quadrature(int(self.sizes.features[tree])), credits[terms.outputs(tree)]
            given = *trees, rule, columns, weights, terms.model.weights[tree]
            depth = spent = 0
            while depth >= 0:
                depth, asked, node = kernels.background_shap(*given, depth, *scratch, out)
                if node >= 0:
                    raise terms.refusal(node)
                if (spent := spent + asked) > self.budget:
                    raise BudgetError(
                        f"shap_values would pass its budget of {self.budget:,} surrogates asked in "
                        "one tree: their paths can grow exponentially with the gaps. Pass fewer "
                        'rows, prune, raise budget=, or use route_missing(tree, by="fractional").'
                    )
                yield tree
