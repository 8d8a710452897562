"""Imports predict as their models do, and the estimators keep scikit-learn's promises."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

import treealg as ta
from treealg.io.importers import scikit_learn
from treealg.sklearn import TreeClassifier, TreeRegressor


def test_a_categorical_split_is_a_partition():
    X = np.array([[0], [1], [2], [3]])
    tree = ta.from_sklearn(DecisionTreeClassifier(categorical_features=[0]).fit(X, [0, 1, 0, 1]))
    assert sorted(tree.root.test.groups) == [(0, 2), (1, 3)]
    assert ta.predict(tree, X).tolist() == [0, 1, 0, 1]


def shops(seed, towns):
    random = np.random.default_rng(seed)
    columns = {
        "size": random.normal(size=300),
        "town": random.choice([f"t{n}" for n in range(towns)], 300),
        "floor": random.choice([-1.0, 2.0, 7.5], 300),
    }
    return pd.DataFrame(columns).mask(random.random((300, 3)) < 0.15)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # In a forest's own fit.
@pytest.mark.parametrize(
    "kind",
    [
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        ExtraTreeRegressor,
        partial(ensemble.RandomForestClassifier, 3),
        partial(ensemble.ExtraTreesRegressor, 3),
    ],
)
def test_categories_gaps_and_unseen_levels_go_as_in_the_model(kind):
    X, new = shops(0, 70), shops(1, 80)
    y = X["floor"].isna() ^ (np.random.default_rng(2).random(300) < 0.3)
    model = kind(categorical_features=["town", "floor"], random_state=0).fit(X, y.astype(int))
    imported = ta.from_sklearn(model)
    method = "predict_proba" if hasattr(model, "classes_") else "predict"
    trees = imported if isinstance(imported, ta.Ensemble) else [imported]
    mean = np.mean([getattr(ta, method)(tree, new) for tree in trees], axis=0)
    assert mean == pytest.approx(getattr(model, method)(new))


@pytest.mark.parametrize("y", [[0, 0, 1], [1, 1, 0]])
def test_a_split_of_gaps_from_every_category(y):
    X = np.array([[0], [1], [np.nan]])
    tree = ta.from_sklearn(DecisionTreeClassifier(categorical_features=[0]).fit(X, y))
    assert ta.predict(tree, X).tolist() == y


def test_categories_that_cannot_be_named_are_refused():
    forest = ensemble.RandomForestClassifier(1, categorical_features=[0])
    forest.fit(np.array([[3], [5]]), [0, 1])
    with pytest.raises(ta.TreeAlgError, match="import the forest"):
        ta.from_sklearn(forest.estimators_[0])
    X = np.array([["a"], [None]], object)
    with pytest.raises(ta.TreeAlgError, match="takes None for a category"):
        ta.from_sklearn(DecisionTreeClassifier(categorical_features=[0]).fit(X, [0, 1]))


X = np.random.default_rng(0).normal(size=(60, 3))
Y = X.sum(1) + np.random.default_rng(1).normal(size=60)


@pytest.mark.parametrize(
    "model",
    [DecisionTreeClassifier(), DecisionTreeRegressor(), ensemble.RandomForestRegressor(3)],
)
@pytest.mark.parametrize(
    ("field", "misreading"),
    [("threshold", lambda cuts: cuts + 1e-3), ("gap_goes_left", np.zeros_like)],
)
def test_a_model_that_is_misread_is_refused(model, field, misreading, monkeypatch):
    def misread(*arguments, read=scikit_learn._nodes):
        nodes = read(*arguments)
        return nodes._replace(**{field: misreading(getattr(nodes, field))})

    monkeypatch.setattr(scikit_learn, "_nodes", misread)
    with pytest.raises(ta.TreeAlgError, match="does not predict as treealg reads its nodes"):
        ta.from_sklearn(model.set_params(random_state=0).fit(X, Y > 0))


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_clipped_values_give_no_summaries(kind):
    model = kind(monotonic_cst=[1, -1, 0], random_state=0).fit(X, Y > 0)
    tree = ta.from_sklearn(model)
    assert {node.summary for node in ta.walk(tree)} == {None}
    assert np.array_equal(ta.predict(tree, X), model.predict(X))
    assert ta.from_sklearn(kind(monotonic_cst=[0, 0, 0]).fit(X, Y > 0)).root.summary


@pytest.mark.parametrize("learner", ["grow", "id3", "c45"])
def test_no_leaf_with_rows_is_under_the_least_weight(learner):
    table, y = {"x": list("aaaaabbbbc"), "z": list("pppppqqqqq")}, list("yyyyynnnny")
    tree = TreeClassifier(learner=learner, min_weight_fraction_leaf=0.3).fit(table, y).tree_
    weights = [node.summary.weight for node in ta.walk(tree) if not node.children]
    assert len(weights) == 2 and min(weights) >= 3


def test_a_light_leaf_that_the_criterion_never_saw_is_refused():
    def learner(data, **settings):
        return ta.id3(data)

    model = TreeClassifier(learner=learner, criterion="gini", min_weight_fraction_leaf=0.3)
    with pytest.raises(ta.TreeAlgError, match="made a leaf under min_weight_fraction_leaf"):
        model.fit({"x": list("aaaaabbbbc")}, list("yyyyynnnny"))


def test_gaps_go_whole_to_a_learned_side_unless_the_learner_says_otherwise():
    x, y = [[0], [0], [0], [1], [np.nan]], [0, 0, 0, 1, 1]
    assert DecisionTreeRegressor().fit(x, y).predict([[np.nan]]) == 1
    for model in TreeRegressor(), TreeRegressor().set_params(learner__min_gain=0):
        assert model.fit(x, y).predict([[np.nan]]) == 1
    model = TreeRegressor().set_params(learner__routing="fractional")
    assert model.fit(x, y).predict([[np.nan]]) == pytest.approx(0.4)
