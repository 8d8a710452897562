import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_iris

import treealg as ta


@pytest.fixture(scope="module")
def iris():
    return ta.dataset(*load_iris(return_X_y=True))


def by_the_paper(x, y):
    def entropy(part):
        p = np.unique(part, return_counts=True)[1] / len(part)
        return -(p * np.log2(p)).sum()

    def gain(cut):
        return entropy(y) - sum(len(s) * entropy(s) for s in (y[x <= cut], y[x > cut])) / len(y)

    values = np.unique(x)
    if len(values) < 2:
        return []
    cut = max((values[:-1] + values[1:]) / 2, key=lambda cut: round(gain(cut), 12))
    whole, left, right = (len(set(s)) * entropy(s) for s in (y, y[x <= cut], y[x > cut]))
    delta = np.log2(3 ** len(set(y)) - 2) - (whole - left - right)
    if gain(cut) <= (np.log2(len(y) - 1) + delta) / len(y):
        return []
    return [*by_the_paper(x[x <= cut], y[x <= cut]), cut, *by_the_paper(x[x > cut], y[x > cut])]


def test_iris_is_cut_strictly_between_values(iris):
    bins = ta.discretise(iris)
    assert bins["x0"] == (5.55, 6.15)
    for (_, cuts), column in zip(bins.cuts, iris.matrix.T, strict=True):
        assert cuts == approx(by_the_paper(column, iris.y))
        assert all(column.min() < cut < column.max() and cut not in column for cut in cuts)


def test_the_rule_is_the_papers():
    rng, counts = np.random.default_rng(0), set()
    for _ in range(60):
        x = rng.integers(0, 12, rng.integers(5, 70))
        y = np.where(rng.random(len(x)) < 0.2, rng.integers(0, 4, len(x)), x // 3)
        cuts = ta.discretise(ta.dataset({"x": x}, y))["x"]
        assert cuts == approx(by_the_paper(x, y))
        counts.add(len(cuts))
    assert counts >= {0, 1, 2, 3}


def test_gaps_and_the_scale_of_the_weights_have_no_say(iris):
    x, y = np.r_[iris.matrix, np.full((900, 4), np.nan)], np.r_[iris.y, [0] * 900]
    data = ta.dataset(x, y, weights=[1e-3] * 150 + [7] * 900)
    assert ta.discretise(data).cuts == ta.discretise(iris).cuts


def test_columns_with_nothing_to_cut():
    columns = {"gaps": [np.nan] * 20, "flat": [1] * 20, "noise": range(20), "kind": ["a"] * 20}
    bins = ta.discretise(ta.dataset(columns, ["p", "q"] * 10))
    assert dict(bins.cuts) == {"gaps": (), "flat": (), "noise": ()}


def test_other_criteria_limits_and_features(iris):
    bins = ta.discretise(iris, features="x0", criterion=ta.twoing, max_leaf_nodes=2)
    assert bins.cuts == (("x0", (5.45,)),)
    assert len(ta.discretise(iris, mdl=False, max_leaf_nodes=7)["x0"]) == 6


def test_dates_are_cut_at_a_whole_microsecond():
    moments = np.datetime64("2020-01-01", "us") + np.arange(20)
    data = ta.dataset({"at": moments}, ["p"] * 10 + ["q"] * 10)
    assert ta.discretise(data)["at"] == (data.matrix[9, 0],)


def test_a_numeric_target_needs_a_limit():
    data = ta.dataset({"x": range(4)}, [0.5, 0.5, 2.5, 2.5])
    with pytest.raises(ta.TreeAlgError, match=r"needs class counts.*mdl=False"):
        ta.discretise(data)
    with pytest.raises(ta.TreeAlgError, match="needs class counts"):
        ta.discretise(ta.dataset({"x": range(4)}, [0, 0, 1, 1]), criterion=ta.poisson)
    assert ta.discretise(data, mdl=False, criterion=ta.absolute_error)["x"] == (1.5,)
