"""`monotonic=` against the same recursion in exact fractions."""

from fractions import Fraction
from itertools import pairwise
from statistics import mean

import numpy as np
import pytest

import treealg as ta

SIGNS = {"x0": 1, "x1": -1, "x2": 0}


def exact_values(x, y, rows, low=-np.inf, high=np.inf):
    """Each row's prediction, and the number of leaves."""
    allowed = []
    for column, sign in enumerate(SIGNS.values()):
        for cut, _ in pairwise(sorted({x[row][column] for row in rows})):
            sides = [[row for row in rows if (x[row][column] > cut) == side] for side in (0, 1)]
            left, right = means = [mean(y[row] for row in side) for side in sides]
            if max(means) > low and min(means) < high and (not sign or sign * (right - left) > 0):
                gain = len(sides[0]) * len(sides[1]) * (right - left) ** 2
                allowed.append((gain, sides, sign, mean(np.clip(means, low, high).tolist())))
    if not allowed or len({y[row] for row in rows}) == 1:
        return dict.fromkeys(rows, min(max(mean(y[row] for row in rows), low), high)), 1
    _, sides, sign, middle = max(allowed, key=lambda candidate: candidate[0])
    bounds = [(low, middle), (middle, high)][::sign] if sign else [(low, high)] * 2
    (left, m), (right, n) = (exact_values(x, y, side, *own) for side, own in zip(sides, bounds))
    return left | right, m + n


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("unit", "origin"), [(None, None), (0.1, 0.0), (1e-9, 0.0), (1e9 / 3, 7)])
def test_the_tree_is_the_exact_one_in_any_unit(seed, unit, origin):
    random = np.random.default_rng(seed)
    x = random.integers(0, 3, (20, 3))
    signal = x[:, 0] - x[:, 1] + random.integers(-2, 3, 20)
    y = signal if unit else signal > 0
    values, n_leaves = exact_values(x.tolist(), list(map(Fraction, y.tolist())), range(20))
    tree = ta.grow(ta.dataset(x, y * unit + origin if unit else y), monotonic=SIGNS)
    found = (ta.predict(tree, x) - origin) / unit if unit else ta.predict_proba(tree, x)[:, 1]
    assert found == pytest.approx([float(values[row]) for row in range(20)], abs=1e-9)
    assert tree.n_leaves == n_leaves


@pytest.mark.parametrize("y", [[0.1, 0.5, 0.2, 0.4], [-0.3, 0.3, -0.1, 0.1], [0.1, 0.2, 0.3, 0.0]])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_means_that_only_rounding_parts_neither_rise_nor_fall(y, sign, unit):
    data = ta.dataset({"x": [0, 0, 1, 1]}, np.multiply(y, unit), task="regression")
    assert ta.grow(data, monotonic={"x": sign}).n_leaves == 1


def test_no_surrogate_reads_a_constrained_feature():
    data = ta.dataset({name: range(4) for name in ("x", "signed", "free")}, list("aabb"))
    for library in ta, ta.reference:
        root = library.grow(data, routing="surrogate", monotonic={"signed": 1}).root
        assert [surrogate.test.feature for surrogate in root.routing.surrogates] == ["free"]


def test_a_sum_of_free_features_may_fall():
    data = ta.dataset({"x": [0, 2, 1, 2], "z": [2, 0, 2, 1], "w": [0] * 4}, [1.5, 1.5, 0.5, 0.5])
    test = ta.Linear({"x": 1, "z": 1}, 2.5)
    assert ta.grow(data, splitter=ta.propose(lambda node: [test]), monotonic={"w": 1}).depth == 1


def test_clipped_values_are_marked_as_not_the_rows_own():
    estimand = ta.grow(ta.dataset({"x": [0, 1]}, [0.5, 1.5]), monotonic={"x": 1}).schema.estimand
    assert estimand == ta.Estimand(derived=True, constrained=True)
