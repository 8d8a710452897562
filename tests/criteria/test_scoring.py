"""Candidates, the classic criteria, their statistics, and what a criterion declares."""

import pickle

import numpy as np
import pytest
from pytest import approx

import treealg as ta
from treealg.criteria.candidates import Parents
from treealg.criteria.criterion import scores_of
from treealg.criteria.resolving import as_criterion, resolve

TABLE = ta.Candidates([[1, 3], [2, 0]], missing=[1, 1], feature="x")
AMOUNTS = ta.dataset({"x": [0, 0, 1], "y": [1.5, 3.5, 7.0]}, target="y", weights=[3, 1, 2])


@ta.concave
def smallest(p):
    """The rarest class's share."""
    return p.min(-1)


def spied_on(data, **settings):
    """The first batch that a criterion gets."""
    seen = []

    def spy(c):
        seen.append({name: np.array(getattr(c, name)).tolist() for name in FIELDS})
        return np.zeros(c.shape)

    ta.grow(data, criterion=spy, **settings)
    return seen[0]


FIELDS = "branches", "rows", "known", "missing", "feature", "column"


def test_a_table_typed_by_hand():
    found = [np.array(getattr(TABLE, name)).tolist() for name in FIELDS]
    assert found == [[[1, 3], [2, 0]], [4, 2], [3, 3], [1, 1], "x", 0]
    assert (TABLE.shape, TABLE.branches.dtype) == ((), float)
    assert repr(ta.Candidates([[1], [2]])) == "Candidates([[1.0], [2.0]], missing=[0.0])"
    assert ta.Candidates([[1], [2]], rows=[5, 6]).rows.tolist() == [5, 6]
    with pytest.raises(ta.TreeAlgError, match=r"a row of sums for each branch.*shape \(2,\)"):
        ta.Candidates([1, 2])


def test_the_batch_that_the_engine_builds():
    data = ta.dataset({"u": [0, 1, None], "v": [0, 0, 1]}, list("aba"), weights=[1, 2, 4])
    assert spied_on(data) == {
        "branches": [[[1, 0], [0, 2]], [[1, 2], [4, 0]]],
        "rows": [[1, 1], [2, 1]],
        "known": [[1, 2], [5, 2]],
        "missing": [[4, 0], [0, 0]],
        "feature": ["u", "v"],
        "column": [0, 1],
    }


def test_parents_are_spread_over_their_candidates():
    sums = np.array([[1.0, 2], [3, 4]])
    parents = Parents(sums, sums, np.array([1, 2]), np.array([0, 5]), ["x"])
    batch = ta.Candidates(np.ones((3, 2, 2)), parents=parents)
    assert batch.known.tolist() == [[1, 2], [3, 4], [3, 4]]
    assert batch.feature.tolist() == ["x", "", ""]


def test_scaling_changes_sums_but_not_rows():
    scaled = TABLE.scaled(np.array([2, 10]))
    found = [np.array(getattr(scaled, name)).tolist() for name in FIELDS[:5]]
    assert found == [[[2, 30], [4, 0]], [4, 2], [6, 30], [2, 10], "x"]


def test_impurities():
    p = [[0.5, 0.25, 0.25], [0, 1, 0]]
    assert ta.entropy(p).tolist() == [1.5, 0] and not np.signbit(ta.entropy(p)).any()
    assert ta.gini(p).tolist() == [0.625, 0]
    assert ta.misclassification(p).tolist() == [0.5, 0]


def test_a_declared_impurity_prints_and_pickles():
    assert (repr(smallest), repr(ta.concave(abs))) == ("smallest", "concave(abs)")
    assert (smallest.__doc__, smallest.__module__) == ("The rarest class's share.", __name__)
    assert pickle.loads(pickle.dumps(ta.gini)) is ta.gini
    assert pickle.loads(pickle.dumps(ta.concave(abs))) == ta.concave(abs)
    assert pickle.loads(pickle.dumps(ta.gain(ta.gini))) == ta.gain(ta.gini)


def test_gain_is_scaled_by_the_known_share():
    assert ta.gain(ta.gini)(TABLE) == approx((0.5 - 4 / 6 * 0.375) * 6 / 8)
    assert ta.split_information(TABLE) == 1.5
    assert ta.gain_ratio(TABLE) == approx(ta.information_gain(TABLE) / 1.5)
    assert ta.gain_ratio([[9, 0], [0, 1]]) == approx(1)
    assert ta.gain_ratio([[1, 2], [0, 0]]) == 0


def test_what_gain_declares():
    plain = ta.gain(lambda p: p.min(-1))
    assert (plain.convex, ta.gain(smallest).convex) == (False, True)
    assert (plain.statistics, plain.name) == (ta.class_counts, "gain(<lambda>)")
    assert plain.impurity(np.array([1.0, 3])) == 0.25


def test_an_impurity_never_sees_an_empty_branchs_nan():
    def strict(p):
        assert np.allclose(p.sum(-1), 1)
        return ta.gini(p)

    assert ta.gain(strict)([[2, 0], [0, 0], [0, 2]]) == 0.5


def test_rounding_error_is_no_gain():
    gains = np.array([1e-12, -1e-12, 2e-12, -0.5])
    assert ta.denoised(gains, np.array(-1.0)).tolist() == [0, 0, 2e-12, -0.5]
    assert ta.denoised(gains, np.array(4.0)).tolist() == [0, 0, 0, -0.5]
    assert ta.information_gain([[0.1, 0.2], [0.7, 1.4]]) == 0
    assert ta.squared_error([[0.1, 0.03, 1], [0.7, 0.21, 1]]) == 0


@pytest.mark.parametrize("given", [3, ta.information_gain, ta.absolute_error])
def test_gain_takes_an_impurity(given):
    with pytest.raises(ta.TreeAlgError, match=r"gain takes an impurity.* straight to criterion="):
        ta.gain(given)


def test_squared_error():
    # The targets are 1, 3 | 8, with 2 more that lack the feature.
    branches = [[2, 4, 10], [1, 8, 64]]
    assert ta.squared_error(branches) == approx(24 / 3)
    assert ta.squared_error(ta.Candidates(branches, missing=[2, 9, 50])) == approx(24 / 5)
    assert ta.squared_error([[0.5, 1, 2], [0, 0, 0], [0.5, 2, 8]]) == approx(1)
    assert ta.squared_error([[1, 0, 0, 0], [1, 2, 4, 20]]) == approx(1 + 4)
    sums = np.array([[2.0, 4, 10], [0.5, 1, 4], [0, 0, 0], [1, 2, 4 - 1e-15]])
    assert ta.squared_error.impurity(sums).tolist() == [1, 4, 0, 0]


def test_moments_are_about_each_nodes_mean():
    root = ta.grow(AMOUNTS).root
    assert (root.children[0].value, root.children[0].summary.sums) == (2, (4, 0, 3))
    two = ta.grow(ta.dataset({"x": [0, 0]}, [[0.0, 1.5], [2.0, 5.5]])).root
    assert (two.value, two.summary.sums) == ((1, 3.5), (2, 0, 0, 10))


def test_a_sample_has_its_own_rows_extras():
    data = ta.dataset({"x": [0, 0, 0]}, list("abc"), extras={"e": [5, 6, 7]})
    sample = ta.Sample(data, np.array([2, 0]), data.y[[2, 0]], np.array([1.0, 3]), np.array([0, 2]))
    assert (sample.extras["e"].tolist(), sample.n_classes) == ([7, 5], 3)
    assert sample.node_mean(np.array([[0, 8], [4, 0]])).tolist() == [[3, 2]]


def test_a_criterion_keeps_to_its_domain():
    def zero(candidates):
        return 0

    assert ta.Criterion(zero)(np.ones((3, 3))) == 0
    assert ta.Criterion(zero, two_branches=True, two_classes=True)(np.ones((5, 2, 2))) == 0
    with pytest.raises(ta.TreeAlgError, match=r"zero scores two branches only.* has 3.*subsets"):
        ta.Criterion(zero, two_branches=True)(np.ones((3, 2)))
    with pytest.raises(ta.TreeAlgError, match="mine is for two classes only, and there are 3"):
        ta.Criterion(zero, two_classes=True, name="mine")(np.ones((2, 3)))
    assert repr(ta.RowCriterion(zero)) == "zero"


def test_nan_is_reported_at_the_first_valid_candidate_that_has_it():
    batch = ta.Candidates([[[1], [2]], [[7], [8]], [[5], [6]]], feature="x")
    criterion = ta.Criterion(lambda c: [np.nan, 1, np.nan])
    assert scores_of(criterion, batch, min_rows=6)[1] == 1
    with pytest.raises(ta.TreeAlgError, match=r"'x' into \[\[5.0\], \[6.0\]\]"):
        scores_of(criterion, batch, min_rows=5)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("gini", "gain(gini)"),
        ("log_loss", "gain(entropy)"),
        ("squared_error", "squared_error"),
        (smallest, "gain(smallest)"),
        (ta.split_information, "split_information"),
        (ta.quantile_loss(0.5), "quantile_loss(0.5)"),
    ],
)
def test_whatever_is_given_keeps_its_name(given, name):
    assert repr(as_criterion(given)) == name


@pytest.mark.parametrize(
    ("criterion", "statistics", "task", "name"),
    [
        (None, None, "classification", "gain(gini)"),
        (None, ta.moments, "regression", "squared_error"),
        ("squared_error", None, "regression", "squared_error"),
        (ta.split_information, None, "classification", "split_information"),
    ],
)
def test_the_parts_settle_what_whole_numbers_mean(criterion, statistics, task, name):
    data, chosen, sums = resolve(ta.dataset({"x": [0, 1]}, [3, 5]), criterion, statistics)
    assert (data.task, repr(chosen), sums.task) == (task, name, task)


def test_under_a_loss_matrix_a_class_weighs_what_misplacing_it_costs():
    data = ta.with_costs(ta.dataset({"x": [0, 1]}, ["a", "b"]), loss=[[0, 2], [5, 0]])
    assert spied_on(data)["branches"] == [[[2, 0], [0, 5]]]
    assert repr(resolve(data, "gini")[1]) == "gain(gini)"
    own = ta.Statistics(lambda s: np.eye(2)[s.y], ta.proportions, "classification")
    assert spied_on(data, statistics=own)["branches"] == [[[1, 0], [0, 1]]]
