"""Small inputs, each of which stands for a kind of fault in growth or prediction."""

import copy
import math
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import treealg as ta


def table(x, y, **options):
    return ta.dataset({"x": x}, y, **options)


def cuts(tree):
    return [node.test.threshold for node in ta.walk(tree.root) if node.children]


@pytest.mark.parametrize(
    "x",
    [
        [0, 1e-7],
        [1700000000, 1700000001],
        [1e308, 1.7e308],
        [-1.7e308, 1.7e308],
        [1 + 2**-52, 1 + 2**-51],
        [0, 5e-324],
        [5e-324, 1e-323],
        [-math.inf, 0, math.inf],
        [-math.inf, math.inf],
    ],
)
def test_any_two_values_are_separated(x):
    y = list("abc"[: len(x)])
    tree = ta.validate(ta.grow(table(x, y)))
    assert ta.predict(tree, {"x": x}).tolist() == y
    assert tree.n_leaves == len(x)
    assert all(low <= t < high for low, t, high in zip(x, sorted(cuts(tree)), x[1:]))


def test_integers_that_floats_would_merge_are_refused_by_name():
    with pytest.raises(ta.TreeAlgError, match="'serial'"):
        ta.dataset({"serial": np.array([2**53, 2**53 + 1])}, ["a", "b"])


def test_a_value_on_the_threshold_goes_left():
    tree = ta.grow(table([0.1, 0.2], ["a", "b"]))
    [threshold] = cuts(tree)
    assert ta.predict(tree, {"x": [threshold, np.nextafter(threshold, 1)]}).tolist() == ["a", "b"]


def test_printed_thresholds_separate_the_training_values():
    lines = str(ta.grow(table([0.001, 0.002, 0.003], list("abc")))).splitlines()
    assert [line.split("<= ")[1].split()[0] for line in lines if "<=" in line] == [
        "0.0015",
        "0.0025",
    ]


@pytest.mark.parametrize("s", [1e-8, 1e-100, 1e100])
def test_target_scale(s):
    assert cuts(ta.grow(table([0, 1, 2, 3], [0, 0, s, s], task="regression"))) == [1.5]


def test_target_offset():
    y = 1e9 + np.array([0, 0, 0, 1, 1, 1])
    tree = ta.grow(table(np.arange(6), y, task="regression"))
    assert cuts(tree) == [2.5]
    assert ta.predict(tree, {"x": np.arange(6)}).tolist() == y.tolist()


def test_a_constant_target_gives_one_leaf():
    tree = ta.grow(table(np.arange(20), [100.1] * 20))
    assert (tree.n_leaves, tree.root.value) == (1, 100.1)


@pytest.mark.parametrize("weight", [1, 0.1, 1 / 20, 1e-99, 1e99])
def test_weight_scale(weight):
    y = ([-1.5] * 5 + [3, 3, -1.5, 3, 3]) * 2
    assert cuts(ta.grow(table(np.arange(1, 21), y, weights=[weight] * 20), max_depth=1)) == [5.5]


@pytest.mark.parametrize("column", [[1, 2, 3, 4], list("pqrs")])
def test_the_first_of_two_identical_columns_wins(column):
    tree = ta.grow(ta.dataset({"b": column, "a": column}, list("abab")))
    assert {node.test.feature for node in ta.walk(tree.root) if node.children} == {"b"}


def test_zero_gain_does_not_stop_growth():
    data = ta.dataset({"same": [7] * 4, "a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, list("abba"))
    tree = ta.grow(data)
    assert (tree.n_leaves, ta.score(tree, data)) == (4, 1)
    assert [node.test.feature for node in ta.walk(tree.root) if node.children] == list("abb")


@pytest.mark.parametrize("impurity", [ta.gini, ta.entropy, ta.misclassification])
@pytest.mark.parametrize("version", ["3.0", "2.0a"])
def test_a_shifted_impurity_gives_the_same_tree(impurity, version):
    data = ta.datasets.watermelon(version)
    shifted = ta.grow(data, criterion=ta.gain(lambda p: impurity(p) - 1000))
    assert shifted == ta.grow(data, criterion=ta.gain(impurity))


def test_a_tree_of_depth_3000():
    limit, data = sys.getrecursionlimit(), table(np.arange(3000), np.arange(3000) % 2)
    tree = ta.grow(data)
    assert (tree.depth, tree.n_leaves, ta.score(tree, data)) == (2999, 3000, 1)
    for twin in (pickle.loads(pickle.dumps(tree)), copy.deepcopy(tree)):
        assert twin == tree and hash(twin) == hash(tree)
    assert len(str(tree).splitlines()) == len(ta.node_table(tree)) == 5999
    assert repr(tree).count("Leaf(") == len(set(ta.apply(tree, data))) == 3000
    assert ta.predict_proba(tree, {"x": [None]}) == approx(np.array([[0.5, 0.5]]))
    assert ta.unfold(tree.root, lambda node: (node, node.children)) is tree.root
    assert ta.fold(tree, lambda node, depths: 1 + max(depths, default=-1)) == 2999
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    ("x", "y", "limits"),
    [
        ([1, 2, 3, 4, 5], "ababa", {"min_samples_split": 100}),
        ([1, 2, 3, 4, 5], "ababa", {"min_samples_leaf": 3}),
        ([1, 2, 3, 4, 5], "ababa", {"max_leaf_nodes": 1}),
        ([1], "a", {}),
        ([1, 2, 3], "aaa", {}),
        ([0, 0, 0, None, None], "aaabb", {}),
        ([None, None], "ab", {}),
    ],
)
def test_one_leaf(x, y, limits):
    tree = ta.grow(table(x, list(y)), **limits)
    assert (tree.n_leaves, ta.predict(tree, {"x": [1]}).tolist()) == (1, ["a"])


def test_an_absent_class_keeps_its_column():
    tree = ta.grow(table([1, 2], ["b", "b"], classes=["a", "b"]))
    assert ta.predict_proba(tree, {"x": [1]}).tolist() == [[0, 1]]


def test_an_unseen_level_is_routed_as_missing():
    tree = ta.grow(table(["red", "red", "red", "blue"], list("aaab")))
    assert ta.predict_proba(tree, {"x": ["green", None]}).tolist() == [[0.75, 0.25]] * 2


def test_a_gap_gets_the_mixture_of_the_leaves():
    tree = ta.grow(table([0] * 6 + [1] * 4, list("aaaabbbbbb")))
    assert ta.predict_proba(tree, {"x": [None]})[0] == approx([0.4, 0.6])


def test_regression_on_92_levels_is_exact():
    random = np.random.default_rng(0)
    codes, means = np.arange(920) % 92, random.normal(size=92)
    y = means[codes] + random.normal(size=920)
    tree = ta.grow(table(codes, y, nominal=["x"]), max_depth=1)
    by_mean = y[np.argsort(np.bincount(codes, y)[codes], kind="stable")]
    least = min(n * by_mean[:n].var() + (920 - n) * by_mean[n:].var() for n in range(10, 920, 10))
    assert ((ta.predict(tree, {"x": codes}) - y) ** 2).sum() == approx(least)


def test_seven_classes_on_500_levels_are_told_apart():
    codes = np.arange(2000) % 500
    data = table(codes, codes * 3 % 7, nominal=["x"])
    tree = ta.grow(data)
    assert (tree.n_leaves, ta.score(tree, data)) == (7, 1)


def test_columns_are_matched_by_name_and_arrays_by_width():
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    tree = ta.grow(ta.dataset(frame, list("pqrs")))
    assert ta.predict(tree, frame.assign(c=9)[["c", "b", "a"]]).tolist() == list("pqrs")
    assert ta.predict(tree, frame.to_numpy()).tolist() == list("pqrs")
    with pytest.raises(ta.TreeAlgError, match="3"):
        ta.predict(tree, np.zeros((4, 3)))


def test_awkward_names_give_the_same_tree():
    odd = ["a,b", 'say "x"', "back\\slash", "<&$>", "two\nlines", "色泽"]
    plain = ta.id3(ta.dataset({"x": list("abcdef")}, list("pqpqrr")))
    data = ta.dataset({" ".join(odd): odd}, list("pqpqrr"), nominal={" ".join(odd): odd})
    tree = ta.id3(data)
    assert tree.root.children == plain.root.children
    assert len(str(tree).splitlines()) == 7 and "色泽" in str(tree)


def test_the_callers_arrays_are_not_changed():
    arrays = np.array([[3.0], [np.nan], [1.0]]), np.array([0.5, 1.5, 2.5]), np.array([1.0, 2, 3])
    before = copy.deepcopy(arrays)
    ta.predict(ta.grow(ta.dataset(*arrays[:2], weights=arrays[2])), arrays[0])
    np.testing.assert_equal(arrays, before)
    assert all(array.flags.writeable for array in arrays)
