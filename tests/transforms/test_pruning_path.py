import pickle

import numpy as np
import pytest
from sklearn import datasets
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealg as ta
from tests.transforms.pruning_trees import TWO_LEVELS, data, leaf, split, tree


def test_a_path_worked_by_hand():
    path = ta.pruning_path(TWO_LEVELS, validation=data([1, 2, 3, 4], "abab", weights=[1, 1, 2, 4]))
    assert path.alphas == pytest.approx(np.array([0, 2, 3, 4]) / 24)
    assert path.leaves == (4, 3, 2, 1)
    assert path.risks == path.training == pytest.approx(np.array([1, 3, 6, 10]) / 24)
    assert path.validation == (0, 1 / 8, 3 / 8, 5 / 8)
    table = path.table()
    assert table.columns == ("alpha", "cp", "leaves", "risk", "training", "validation")
    assert table["cp"] == pytest.approx([0, 0.2, 0.3, 0.4]) and repr(path) == repr(table)
    assert [path.at(n_leaves=n).n_leaves for n in (1, 2, 3, 9)] == [1, 2, 3, 4]
    assert [path.at(alpha / 24).n_leaves for alpha in (0, 1.99, 2, 3, 99)] == [4, 4, 3, 2, 1]
    assert path[0].root is TWO_LEVELS.root and path[-1].root == leaf(14, 10)
    assert list(pickle.loads(pickle.dumps(path))) == list(path)
    assert pickle.loads(pickle.dumps(path)) == path


def test_training_error_is_reported_under_any_risk():
    assert ta.pruning_path(TWO_LEVELS, risk="impurity").training[-1] == pytest.approx(10 / 24)
    assert ta.pruning_path(TWO_LEVELS, risk="impurity", data=data([1, 4], "ab")).training == (
        0,
        0.5,
    )
    path = ta.pruning_path(tree(ta.Leaf("anything")), risk=lambda node: 0)
    assert path.training is None and path.table().rows == ((0, 0, 1, 0),)


def test_mirror_image_subtrees_go_in_one_step():
    left, right = split(1, leaf(9, 0), leaf(0.1, 1.3)), split(3, leaf(1.3, 0.1), leaf(0, 9))
    assert ta.pruning_path(tree(split(2, left, right))).leaves == (4, 2, 1)


def test_a_link_outlasts_none_above_it():
    xor = tree(split(2, split(1, leaf(3, 0), leaf(0, 3)), split(3, leaf(0, 3), leaf(3, 0))))
    path = ta.pruning_path(xor)
    assert (path.leaves, path.alphas) == ((4, 1), (0, pytest.approx(0.5 / 3)))


def test_savings_that_cancel_leave_no_link():
    risks = {24: 0.3, 12: 0.2, 10: 0.1, 2: 0.05, 5: 0.1, 7: 0.05}
    assert ta.pruning_path(TWO_LEVELS, risk=lambda node: risks[node.summary.rows]).leaves == (1,)


@pytest.mark.parametrize(
    ("load", "learner"),
    [
        (datasets.load_iris, DecisionTreeClassifier),
        (datasets.load_breast_cancer, DecisionTreeClassifier),
        (datasets.load_digits, DecisionTreeClassifier),
        (datasets.load_diabetes, DecisionTreeRegressor),
    ],
)
def test_the_impurity_path_is_that_of_scikit_learn_on_the_same_tree(load, learner):
    x, y = load(return_X_y=True)
    model = learner(random_state=0).fit(x, y)
    fitted = model.tree_

    def build(i):
        if fitted.children_left[i] < 0:
            return ta.Leaf(0.0)
        children = build(fitted.children_left[i]), build(fitted.children_right[i])
        return ta.Split(ta.Threshold(f"x{fitted.feature[i]}", fitted.threshold[i]), children)

    task = "regression" if learner is DecisionTreeRegressor else "classification"
    rows = ta.dataset(x.astype(np.float32), y, task=task)
    path = ta.pruning_path(ta.refit(ta.Tree(rows.schema, build(0)), data=rows), risk="impurity")
    theirs = model.cost_complexity_pruning_path(x, y)
    is_last_of_equals = np.append(np.diff(theirs.ccp_alphas) > 1e-10, True)
    np.testing.assert_allclose(path.alphas, theirs.ccp_alphas[is_last_of_equals], atol=1e-9)
    np.testing.assert_allclose(path.risks, theirs.impurities[is_last_of_equals], atol=1e-9)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, r"^Choose a member of the path once: by alpha=, or by n_leaves=\.$"),
        ({"alpha": 0, "n_leaves": 1}, "Choose a member"),
        ({"alpha": -1}, "`alpha` must be"),
        ({"n_leaves": 0}, "`n_leaves` must be a whole number of at least 1"),
    ],
)
def test_a_member_is_chosen_once(settings, message):
    with pytest.raises(ValueError, match=message):
        ta.pruning_path(TWO_LEVELS).at(**settings)


def test_a_stump_has_a_path_of_two_members():
    path = ta.pruning_path(tree(split(0, leaf(3, 0), leaf(0, 1))))
    assert (path.leaves, path.risks) == ((2, 1), (0, 0.25))


def test_a_pickled_path_still_finds_its_errors():
    path = ta.pruning_path(TWO_LEVELS)
    assert pickle.loads(pickle.dumps(path)).errors() == pytest.approx(path.training)


def test_a_risk_may_be_any_impurity():
    path = ta.pruning_path(tree(split(0, leaf(1, 0), leaf(0, 1))), risk=ta.entropy)
    assert path.risks == (0, 1)
