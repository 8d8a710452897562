"""Permutation tests of each feature against the target (Strasser and Weber, 1999).

Code a feature as g and the target as h: a number is itself, and a level or a class is a row of
indicators. The test statistic is the quadratic form of Σ g hᵀ in its mean and covariance over all
permutations of the n rows. That comes to n - 1 times the sum of the squared canonical correlations
of g and h: r² for two numbers, the share of variance between groups for a number and groups, and
Pearson's χ² / n for levels and classes. For large n its distribution is χ², with the product of
the ranks of g and h as its degrees of freedom. `tails.py` corrects that limit.

Arrays here are `(features, rows)`, with the rows of one node after another.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from toolz import groupby, partition_all

from treealg.core.schema import Nominal
from treealg.criteria.gains import denoised
from treealg.criteria.statistics import Sample
from treealg.growth.tails import Hat, cumulants, hat_of_levels, hat_of_number, log_tails
from treealg.runtime.arrays import Array, Floats, Ints
from treealg.runtime.errors import BadValueError
from treealg.runtime.extras import require_extra

MOST_VALUES = 2**16
"""Features are tested in blocks of about this many values, which fit in cache."""


def log_p_values(sample: Sample, *, asymptotic: bool = False) -> Floats:
    """`(nodes, features)`: the log of the p-value for "the target is independent of the feature".

    Each test leaves out the rows in which its feature is missing or infinite, and is NaN if the
    feature or the target is constant in the rest. An ordinal level counts as its position. Rows of
    unequal weight count as Kish's effective number, (Σw)² / Σw², class by class.

    The p-value is that of the χ² limit, raised where rare levels, rare classes or outliers make
    the limit too small. With `asymptotic` it is never raised, as in partykit.

    >>> data = ta.datasets.tax()
    >>> root = ta.Sample(data, np.arange(10), data.y, data.weights, np.array([0, 10]))
    >>> np.exp(ta.log_p_values(root)).round(3)
    array([[0.199, 0.276, 0.525]])
    """
    return np.asarray(limit_and_guarded(sample)[0 if asymptotic else 1])


@np.errstate(all="ignore")
def limit_and_guarded(sample: Sample) -> Floats:
    """`(2, nodes, features)`: `log_p_values` with `asymptotic`, and without."""
    require_extra("scipy", "scipy")
    if sample.y.ndim > 1:
        raise BadValueError(
            f"A permutation test takes one target, and there are {sample.y.shape[1]}. "
            "Grow a tree for each."
        )
    batch, columns = _Batch.of(sample), sample.data.matrix.T
    are_nominal = [isinstance(feature, Nominal) for feature in sample.data.schema.features]
    kinds = list(zip(are_nominal, np.isfinite(columns).all(1).flat))
    found = np.empty((4, len(columns), len(batch.nodes.sizes)))
    for (is_nominal, is_complete), alike in groupby(kinds.__getitem__, range(len(kinds))).items():
        for block in map(list, partition_all(max(MOST_VALUES // len(batch.rows), 1), alike)):
            x = columns[block].take(batch.rows, 1)
            found[:, block] = _quadratic_form(batch, x, is_nominal, is_complete)
    return log_tails(*found).mT


class _Runs(NamedTuple):
    """Runs of consecutive items along the last axis, none of them empty."""

    firsts: Ints
    sizes: Ints

    @staticmethod
    def of(keys: Ints) -> _Runs:
        """The runs of equal keys, of which none is negative."""
        padded = np.concatenate([[-1], keys, [-1]])
        ends = (padded[1:] != padded[:-1]).nonzero()[0]
        return _Runs(ends[:-1], ends[1:] - ends[:-1])

    def reduce(self, values: Array, by: np.ufunc = np.add) -> Array:
        """Each run's total, or its extreme."""
        return by.reduceat(values, self.firsts, -1)

    def spread(self, per_run: Array) -> Array:
        """Each run's value, for each of its items."""
        return per_run.repeat(self.sizes, -1)


class _Batch(NamedTuple):
    """A sample's rows in groups: a group for each class at a node, or one for a numeric target."""

    rows: Ints
    y: Array
    weights: Floats
    has_classes: bool
    nodes: _Runs
    groups: _Runs
    groups_by_node: _Runs

    @staticmethod
    def of(sample: Sample) -> _Batch:
        """The sample, with the largest weight in each group scaled to 1."""
        node, n_classes = sample.per_row(np.arange(len(sample.starts) - 1)), sample.n_classes
        group = node * n_classes + sample.y if n_classes else node
        order = group.astype(np.min_scalar_type(group.max())).argsort(kind="stable")  # By radix.
        groups, weights = _Runs.of(group[order]), sample.weights[order]
        weights = weights / groups.spread(groups.reduce(weights, np.maximum))
        runs = _Runs.of(node), groups, _Runs.of(node[groups.firsts])
        return _Batch(sample.rows[order], sample.y[order], weights, n_classes > 0, *runs)


def _quadratic_form(batch: _Batch, x: Floats, is_nominal: bool, is_complete: bool) -> list[Floats]:
    """`(4, features, nodes)`: the statistics of some features, and their three cumulants."""
    _, y, w, has_classes, nodes, groups, groups_by_node = batch
    if not is_complete:
        is_known = np.isfinite(x)
        x, y, w = np.where(is_known, x, np.nan), np.where(is_known, y, np.nan), w * is_known
    counts = w * groups.spread(_over(groups.reduce(w), groups.reduce(w * w)))
    h = np.ones(1) if has_classes else _centred(y, counts, nodes)
    weighted_h = counts * h
    h_squares = groups.reduce(weighted_h * h)
    n = nodes.reduce(counts)
    if has_classes:
        h_hat = hat_of_levels(h_squares, groups_by_node.reduce)
    else:
        h_hat = _hat(h, h_squares, counts, nodes)
    explained, g_hat = (_by_levels if is_nominal else _by_a_line)(batch, x, counts, weighted_h)
    # Indicators are not centred, so with two sets of them the constant correlates with itself.
    correlations = groups_by_node.reduce(_over(explained, h_squares)) - (is_nominal and has_classes)
    statistics = np.maximum((n - 1) * denoised(correlations, np.ones(1)), 0)
    return [statistics, *cumulants(n, g_hat, h_hat)]


def _hat(centred: Floats, squares: Floats, counts: Floats, nodes: _Runs) -> Hat:
    """The hat matrix of a number at each node, given its weighted sum of squares there."""
    unit = centred * np.sqrt(counts) * nodes.spread(_over(np.sign(squares), np.sqrt(squares)))
    return hat_of_number(unit, nodes.reduce(counts), nodes.reduce)


def _by_a_line(batch: _Batch, x: Floats, counts: Floats, weighted_h: Floats) -> tuple[Array, Hat]:
    """Each group's sum of squares of h that a number explains, and the number's hat matrix."""
    g = _centred(x, counts, batch.nodes)
    g_squares = batch.nodes.reduce(counts * g * g)
    products = batch.groups.reduce(weighted_h * g)
    explained = _over(products**2, batch.groups_by_node.spread(g_squares))
    return explained, _hat(g, g_squares, counts, batch.nodes)


def _by_levels(batch: _Batch, x: Floats, counts: Floats, weighted_h: Floats) -> tuple[Array, Hat]:
    """The same for a nominal feature, from the cells of its table of levels by groups."""
    _, _, _, has_classes, nodes, groups, groups_by_node = batch
    n_nodes, n_groups = len(nodes.sizes), len(groups.sizes)
    keys = np.fmax(x, 0).astype(np.int64)  # A gap counts for nothing, so any level will do.
    shape = len(x), int(keys.max()) + 1, n_groups
    keys *= n_groups
    keys += groups.spread(np.arange(n_groups))
    keys += np.arange(len(x))[:, None] * (shape[1] * n_groups)
    cells, totals = _tabulate(keys, [counts] if has_classes else [counts, weighted_h])
    feature, level, group = np.unravel_index(cells, shape)
    segment = feature * n_nodes + groups_by_node.spread(np.arange(n_nodes))[group]
    levels = _Runs.of(segment * shape[1] + level)
    sizes, owners = levels.reduce(totals[0]), segment[levels.firsts]
    squares = totals[-1] ** 2 / levels.spread(sizes)
    explained = np.bincount(feature * n_groups + group, squares, len(x) * n_groups)
    hat = hat_of_levels(sizes, partial(np.bincount, owners, minlength=len(x) * n_nodes))
    return explained.reshape(len(x), -1), Hat(*np.reshape(hat, (-1, len(x), n_nodes)))


def _tabulate(keys: Ints, amounts: list[Floats]) -> tuple[Ints, list[Array]]:
    """The keys that have some of the first amount, rising, and their totals of each amount."""
    distinct, places = None, keys.ravel()
    if places.max() > 8 * len(places):  # A bin for every possible key would be mostly empty.
        distinct, places = np.unique(places, return_inverse=True)
    totals = [np.bincount(places, np.broadcast_to(each, keys.shape).ravel()) for each in amounts]
    filled = (totals[0] > 0).nonzero()[0]
    return filled if distinct is None else distinct[filled], [each[filled] for each in totals]


def _over(a: Floats, b: Floats) -> Floats:
    """`a / b`, where nothing over nothing is 0."""
    return a / np.maximum(b, 1e-300)


def _centred(values: Floats, counts: Floats, nodes: _Runs) -> Floats:
    """Values less their node's mean, in units of their range, so that no square overflows.

    Where a node's known values are all equal, the result is exactly 0.
    """
    scaled = values / 2
    low, high = nodes.reduce(scaled, np.fmin), nodes.reduce(scaled, np.fmax)
    scaled -= nodes.spread(low)
    scaled /= nodes.spread(high - low)
    np.fmax(scaled, 0, out=scaled)  # Gaps and constants have come to NaN.
    scaled -= nodes.spread(_over(nodes.reduce(counts * scaled), nodes.reduce(counts)))
    return scaled
