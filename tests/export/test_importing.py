import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.datasets import load_diabetes, load_iris
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import treealg as ta

IRIS, DIABETES = load_iris(return_X_y=True), load_diabetes(return_X_y=True)


def with_gaps(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)


def hard_rows(X, tree):
    """Rows with gaps, and rows that reach each split with a value on or just past its threshold."""
    rows = [X, with_gaps(X)]
    for path, at in ta.flow(tree, X).items():
        node = ta.subtree(tree, path).root
        if node.children and len(at.rows) and node.test.threshold < 1e38:
            rows.append(X[[at.rows[0]] * 2])
            cut = node.test.threshold
            rows[-1][:, tree.schema.columns[node.test.feature]] = cut, np.nextafter(cut, np.inf)
    return np.vstack(rows)


@pytest.mark.parametrize("prepare", [np.array, with_gaps])
@pytest.mark.parametrize(
    ("model", "table"),
    [
        (DecisionTreeClassifier(), IRIS),
        (DecisionTreeClassifier(max_leaf_nodes=6, class_weight={0: 0.1, 1: 0.3, 2: 0.7}), IRIS),
        (ExtraTreeClassifier(), IRIS),
        (DecisionTreeRegressor(max_depth=6), DIABETES),
        (DecisionTreeRegressor(max_depth=3, criterion="poisson"), DIABETES),
        (DecisionTreeRegressor(max_depth=4), (DIABETES[0], DIABETES[0][:, :2])),
    ],
)
def test_predictions_are_identical(model, table, prepare):
    X = prepare(table[0])
    tree = ta.from_sklearn(model.set_params(random_state=0).fit(X, table[1]))
    rows = hard_rows(X, tree)
    assert np.array_equal(ta.predict(tree, rows), model.predict(rows))
    if tree.schema.classes:
        assert np.array_equal(ta.predict_proba(tree, rows), model.predict_proba(rows))


def test_a_split_of_gaps_from_values():
    model = DecisionTreeClassifier().fit([[0], [1], [np.nan]], ["a", "a", "b"])
    assert ta.predict(ta.from_sklearn(model), [[3e38], [None]]).tolist() == ["a", "b"]


def test_a_tie_that_rounding_decided_stays_decided():
    model = DecisionTreeClassifier().fit([[0]] * 3, ["a", "b", "b"], [0.3, 0.1, 0.2])
    assert (
        ta.predict(ta.from_sklearn(model), [[0]]).tolist() == model.predict([[0]]).tolist() == ["b"]
    )


@pytest.mark.parametrize("forest", [ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier])
def test_a_forests_trees_have_its_names_and_classes(forest):
    X, y = pd.DataFrame(IRIS[0], columns=list("pqry")), np.array(list("abc"))[IRIS[1]]
    model = forest(4, random_state=0).fit(X, y)
    trees = ta.from_sklearn(model)
    assert {tree.schema for tree in trees} == {
        ta.Schema(map(ta.Continuous, "pqry"), "y_", list("abc"))
    }
    mean = np.mean([ta.predict_proba(tree, X) for tree in trees], axis=0)
    assert mean == pytest.approx(model.predict_proba(X))


@pytest.mark.parametrize(
    ("kind", "table"), [(DecisionTreeClassifier, IRIS), (DecisionTreeRegressor, DIABETES)]
)
def test_summaries_carry_over(kind, table):
    model = kind(max_depth=4, random_state=0).fit(*table)
    tree = ta.from_sklearn(model)
    assert list(ta.importance(tree).values()) == pytest.approx(model.feature_importances_)
    assert tree.root.summary.rows == len(table[1])


@pytest.mark.parametrize(
    ("model", "names", "message"),
    [
        (ensemble.AdaBoostRegressor(), None, "not AdaBoostRegressor"),
        ("tree", None, "not str"),
        (ensemble.RandomForestRegressor(), None, "RandomForestRegressor is not fitted"),
        (DecisionTreeClassifier().fit([[0]], [[0, 1]]), None, "2 outputs"),
        (
            DecisionTreeClassifier().fit([[0]], [0]),
            ["p", "q"],
            "1 feature, but feature_names has 2",
        ),
    ],
)
def test_anything_else_is_refused_by_name(model, names, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.from_sklearn(model, feature_names=names)
