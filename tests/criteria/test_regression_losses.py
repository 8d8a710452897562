import pickle

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor

import treealg as ta


def table(y, x=None, **settings):
    x = range(len(y)) if x is None else x
    return ta.dataset({"x": list(x)}, np.array(y, float), task="regression", **settings)


def stump(data, criterion):
    return ta.grow(data, criterion=criterion, max_depth=1).root


@pytest.mark.parametrize("name", ["absolute_error", "poisson", "squared_error"])
@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_trees_equal_scikit_learns(name, targets, seed):
    rng = np.random.default_rng(seed)
    x, weights = rng.normal(size=(400, 4)).astype(np.float32), rng.uniform(0.1, 3, 400)
    y = np.exp(x[:, :targets] * x[:, 1:2] / 2 + rng.normal(size=(400, targets)) / 3).squeeze()
    limits = {"max_depth": 6, "min_samples_leaf": 15}
    theirs = DecisionTreeRegressor(criterion=name, **limits).fit(x, y, weights)
    ours = ta.grow(ta.dataset(x, y, weights=weights), criterion=name, **limits)
    assert ours.n_leaves == theirs.get_n_leaves() > 6
    assert ta.predict(ours, x) == approx(theirs.predict(x))


def test_poisson_cuts_four_counts_in_the_middle():
    root = stump(table([1, 2, 3, 4]), ta.poisson)
    assert root.test == ta.Threshold("x", 1.5)
    assert [leaf.value for leaf in root.children] == [1.5, 3.5]
    assert root.summary.sums == (4, 10, 5)


def test_poisson_scores_half_the_deviance_saved_on_known_rows():
    y = [0, 2, 3, 7]
    before = mean_poisson_deviance(y, [3] * 4)
    saved = (before - mean_poisson_deviance(y, [1, 1, 5, 5])) / 2
    sums = [[2, 2, 4], [2, 10, 58]]
    assert ta.poisson(sums) == approx(saved)
    assert ta.poisson([*sums, [0, 0, 0]]) == approx(saved)
    assert ta.poisson(ta.Candidates(sums, missing=[1, 9, 81])) == approx(saved * 4 / 5)


@pytest.mark.parametrize(
    "sums", [[[2, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 0, 0]], [[3, 0.3, 1], [7, 0.7, 1]]]
)
def test_poisson_is_exactly_zero_for_equal_means(sums):
    assert ta.poisson(sums) == 0


def test_poisson_sets_zeros_apart():
    root = stump(table([0, 0, 3, 4]), ta.poisson)
    assert [leaf.value for leaf in root.children] == [0, 3.5]


def test_poisson_refuses_what_is_negative():
    with pytest.raises(ta.TreeAlgError, match=r"from 0 up, but 'y' has 2 negative values\. Use"):
        ta.grow(table([-1, -0.5, 3]), criterion=ta.poisson)
    for sums in [[1, -1, 1], [1, 3, 9]], [[1, 1], [1, 3]]:
        with pytest.raises(ta.TreeAlgError, match="needs each branch's weight, Σy and Σy²"):
            ta.poisson(sums)


@pytest.mark.parametrize("criterion", [ta.poisson, ta.absolute_error, ta.quantile_loss(0.8)])
class TestScales:
    def test_of_the_target(self, criterion):
        assert stump(table([0, 0, 1e-8, 1e-8]), criterion).test.threshold == 1.5
        assert stump(table(1e9 + np.array([0, 0, 0, 1, 1, 1])), criterion).test.threshold == 2.5

    def test_a_constant_target(self, criterion):
        root = ta.grow(table([100.1] * 20), criterion=criterion).root
        assert (root.children, root.value) == ((), 100.1)

    def test_it_pickles(self, criterion):
        assert pickle.loads(pickle.dumps(criterion)) == criterion


@pytest.mark.parametrize("weight", [1, 0.1, 1 / 20, 1e-100, 1e100])
def test_the_scale_of_the_weights_breaks_no_tie(weight):
    y = ([-1.5] * 5 + [3, 3, -1.5, 3, 3]) * 2
    for criterion in ta.squared_error, ta.absolute_error:
        scaled = stump(table(y, range(1, 21), weights=[weight] * 20), criterion)
        plain = stump(table(y, range(1, 21)), criterion)
        assert scaled.test == plain.test
        assert [c.value for c in scaled.children] == approx([c.value for c in plain.children])


def test_absolute_error_finds_the_subset_that_ordering_by_mean_misses():
    data = table([0, 0, 30, 9, 9, 9, 11, 11, 11], "AAABBBCCC")
    tree = ta.grow(data, criterion=ta.absolute_error, max_depth=1)
    assert tree.root.test.groups == (("A",), ("B", "C"))
    assert np.abs(ta.predict(tree, data) - data.y).sum() == 36


@pytest.mark.parametrize("criterion", [ta.squared_error, ta.poisson])
def test_92_levels_are_divided_exactly(criterion):
    level = np.random.default_rng(0).permutation(92).repeat(3)
    data = table(10 + 5 * (level % 3 == 0) + level / 1000, [f"L{n}" for n in level])
    groups = stump(data, criterion).test.groups
    assert set(groups[0]) == {f"L{n}" for n in range(0, 92, 3)}


@pytest.mark.parametrize(
    ("q", "y", "weights", "value"),
    [
        (0.5, [1, 2, 4, 8], None, 3),
        (0.5, [1, 2, 4], None, 2),
        (0.25, [1, 2, 4, 8], None, 1.5),
        (0.9, [1, 2, 4, 8], None, 8),
        (0.5, [1, 2, 4], [0.1, 0.2, 0.3], 3),
        (0.5, [1, 2, 4, 8], [9, 1, 1, 0], 1),
    ],
)
def test_a_nodes_value_is_its_quantile(q, y, weights, value):
    data = table(y, [0] * len(y), weights=weights)
    root = ta.grow(data, criterion=ta.quantile_loss(q)).root
    assert root.value == value
    assert root.summary.sums[-1] == approx(data.weights @ (data.y - value) ** 2)


def test_absolute_error_is_scaled_by_the_known_share():
    data = table([0, 0, 6, 6, 100], [0, 0, 1, 1, None])
    assert [row["score"] for row in ta.split_table(data, criterion=ta.absolute_error)] == [12 / 5]


def test_one_run_does_not_blur_the_next():
    y, weights = np.array([1e18, -1e18, 0.25, 0.5, 1.0]), np.array([1e9, 1e9, 1, 1, 1])
    losses = ta.absolute_error.losses(y, weights, np.array([0, 2, 5]))
    assert losses.tolist() == [0, 2e27, 0, 0.25, 0.75]


@pytest.mark.parametrize("q", [0, 1, 50, "0.5"])
def test_q_is_between_0_and_1(q):
    with pytest.raises(ta.TreeAlgError, match=r"`q` must be a number from 1e-06 to 0\.999999"):
        ta.quantile_loss(q)


def squares(y, weights):
    return (weights * y**2).cumsum() - (weights * y).cumsum() ** 2 / weights.cumsum()


def test_a_row_loss_grows_what_its_sums_would():
    rng = np.random.default_rng(0)
    columns = {"a": rng.choice([*range(9), np.nan], 60), "b": rng.choice(list("pqrs"), 60)}
    data = ta.dataset(columns, rng.normal(size=60), weights=rng.uniform(1, 2, 60))
    assert ta.grow(data, criterion=ta.row_loss(squares), max_depth=3) == ta.grow(data, max_depth=3)


def test_a_row_loss_names_its_value():
    criterion = ta.row_loss(squares, value=lambda y, weights: y[weights.argmax()])
    root = stump(table([1, 2, 8, 9], weights=[1, 2, 3, 1]), criterion)
    assert [node.value for node in (root, *root.children)] == [8, 2, 8]


def test_a_row_loss_must_cover_every_prefix():
    def total(y, weights):
        return np.ptp(y)

    with pytest.raises(
        ta.TreeAlgError, match=r"total returned shape \(\) for 3 rows.*every prefix"
    ):
        stump(table([1, 2, 4]), ta.row_loss(total))
    for arguments in [("mae",), (squares, 0.5)]:
        with pytest.raises(TypeError, match=r"takes functions of \(y, weights\)"):
            ta.row_loss(*arguments)


def test_poisson_tells_apart_large_counts_that_differ_by_one():
    saved = ta.poisson([[2, 2e13, 0.5], [2, 2e13 + 2, 0.5]])
    assert saved == approx(0.25 / 2e13, rel=0.05, abs=0)


def test_poisson_counts_only_the_negative_targets():
    with pytest.raises(ta.TreeAlgError, match="has 1 negative value"):
        ta.grow(table([-1, 0, 0.5]), criterion=ta.poisson)
