"""Laws of conditional inference trees."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st
lazy from scipy.stats import chi2

from treealg import reference
from treealg.core.nodes import walk
from treealg.core.schema import Feature, Nominal
from treealg.criteria.statistics import Sample
from treealg.data.dataset import Dataset
from treealg.growth.independence import log_p_values
from treealg.laws.law import law
from treealg.laws.reference import Learner, assert_same_tree
from treealg.learners.ctree import ctree
from treealg.runtime.arrays import Floats
from treealg.strategies import datasets, noisy_datasets

_NOISY = noisy_datasets()
_SMALL_NODES = {"min_samples_split": 4, "min_samples_leaf": 2, "max_depth": 3}


def _log_p_as_in_the_paper(feature: Feature, x: Floats, h: Floats) -> float:
    """Equations 1 and 2 of Hothorn, Hornik and Zeileis's vignette for partykit, term by term."""
    x, h = x[~np.isnan(x)], h[~np.isnan(x)]
    if (n := len(x)) < 2:
        return np.nan
    g = (x[:, None] == np.unique(x)) * 1.0 if isinstance(feature, Nominal) else x[:, None]
    deviation = (g.T @ h - np.outer(g.sum(0), h.mean(0))).ravel()
    g_part = (n * g.T @ g - np.outer(g.sum(0), g.sum(0))) / (n - 1)
    covariance = np.kron(g_part, (h - h.mean(0)).T @ (h - h.mean(0)) / n)
    variances, axes = np.linalg.eigh(covariance)
    varies = variances > 1e-9
    statistic = ((deviation @ axes[:, varies]) ** 2 / variances[varies]).sum()
    return float(chi2.logsf(statistic, varies.sum()))


@law(
    log_p_values,
    st.tuples(_NOISY, st.integers(1, 29)),
    domain="equal weights, with gaps",
    equality="within 1e-6",
)
def p_values_are_the_quadratic_forms(test: Callable[..., Floats], data: Dataset, at: int) -> None:
    """Each node's p-value is the χ² tail of a quadratic form if `asymptotic`, and else no less."""
    rows, features, classes = np.arange(len(data)), data.schema.features, data.schema.classes
    h = np.eye(len(classes))[data.y] if classes else data.y[:, None]
    wanted = [
        [_log_p_as_in_the_paper(f, x, h[node]) for f, x in zip(features, data.matrix[node].T)]
        for node in np.split(rows, [at])
    ]
    sample = Sample(data, rows, data.y, np.ones(len(data)), np.array([0, at, len(data)]))
    limit, guarded = test(sample, asymptotic=True), test(sample)
    assert np.allclose(limit, wanted, 0, 1e-6, equal_nan=True)
    assert np.array_equal(guarded.clip(limit, 0), guarded, equal_nan=True)


@law(
    ctree,
    st.tuples(datasets() | _NOISY, st.sampled_from(["fractional", "surrogate"])),
    domain="every table",
    equality="the same tests and surrogates; numbers to 1e-9",
)
def ctree_is_the_reference(ctree: Learner, data: Dataset, routing: str) -> None:
    """`ctree` gives the reference's tree, so no node's test depends on the others in its batch."""
    options: dict[str, Any] = {"alpha": 0.9, "routing": routing, **_SMALL_NODES}
    assert_same_tree(ctree(data, **options), reference.ctree(data, **options))


@law(
    ctree,
    st.tuples(datasets() | _NOISY, st.sampled_from([0.1, 3.0, 1e12]), st.integers(0, 99)),
    domain="every table",
    equality="the same tests",
)
def significance_ignores_order_and_scale(
    ctree: Learner, data: Dataset, by: float, seed: int
) -> None:
    """Shuffling the rows and multiplying their weights by one number changes no test of `ctree`."""
    order = np.random.default_rng(seed).permutation(len(data))
    other = evolve(data, weights=data.weights * by).take(order)
    trees = (ctree(rows, alpha=0.9, **_SMALL_NODES) for rows in (data, other))
    first, second = ([getattr(node, "test", None) for node in walk(tree)] for tree in trees)
    assert first == second


@law(
    ctree,
    st.tuples(datasets() | _NOISY, st.sampled_from([0, 0.05, 0.5])),
    domain="every table",
    equality="the same tests",
)
def a_smaller_alpha_only_prunes(ctree: Learner, data: Dataset, alpha: float) -> None:
    """Each split at a smaller `alpha` is there at a larger one, and at 0 there is none."""

    def check(small: Any, large: Any) -> None:
        assert not small.children or (alpha and large.children and small.test == large.test)
        for pair in zip(small.children, large.children):
            check(*pair)

    check(*(ctree(data, alpha=level, **_SMALL_NODES).root for level in (alpha, 0.9)))
