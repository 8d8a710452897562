"""The form of partial dependence's tree, and what it refuses. The laws have its values."""

import numpy as np
import pytest
from sklearn import datasets, ensemble, inspection

import treealg as ta

TENNIS = ta.datasets.play_tennis()
XY = ta.Schema([ta.Continuous("x"), ta.Continuous("y")], target="z")
BY_Y = ta.Split(ta.Threshold("y", 0), [ta.Leaf(1), ta.Leaf(3)])
REFUSING = ta.Tree(XY, ta.Split(ta.Threshold("x", 0), [ta.Leaf(0), BY_Y]))
CORNERS = {"x": [-1, -1, 1, 1], "y": [-1, 1, -1, 1]}


@pytest.mark.parametrize("method", ["brute", "recursion"])
@pytest.mark.parametrize("columns", [[2], [2, 8]])
def test_it_equals_scikit_learns(method, columns):
    x, y = datasets.load_diabetes(return_X_y=True)
    peer = ensemble.RandomForestRegressor(4, max_depth=4, random_state=0).fit(x, y)
    theirs = inspection.partial_dependence(peer, x, columns, method=method, grid_resolution=6)
    model = ta.from_sklearn(peer)
    names = [model.schema.names[column] for column in columns]
    ours = ta.partial_dependence(model, names, background=x if method == "brute" else None)
    grid = np.column_stack([m.ravel() for m in np.meshgrid(*theirs.grid_values, indexing="ij")])
    assert np.allclose(ta.predict(ours, grid), theirs.average.ravel(), 1e-12)


def test_shares_keep_their_classes_and_other_margins_are_named_by_them():
    found = ta.partial_dependence(ta.id3(TENNIS), "Outlook", background=TENNIS)
    assert ta.predict(found, {"Outlook": "Overcast"}).tolist() == ["Yes"]
    assert np.allclose(ta.predict_proba(found, {"Outlook": "Sunny"}), 0.5)
    data = ta.dataset({"x": range(30)}, list("abc") * 10)
    schema = ta.partial_dependence(ta.boost(data, n_trees=2), "x").schema
    assert (schema.classes, schema.target) == (None, ("a", "b", "c"))


def test_equal_cells_merge():
    assert ta.partial_dependence(ta.id3(TENNIS), "Temperature").n_leaves == 1
    step = ta.Split(ta.Threshold("x", 0), [ta.Leaf(0), ta.Leaf(1)], ta.Routing([1, 0]))
    idle = ta.Split(ta.Threshold("x", 5), [step, step], ta.Routing([1, 0]))
    assert ta.partial_dependence(ta.Tree(XY, idle), "x", background=CORNERS).n_leaves == 3


def test_it_refuses_the_gaps_that_the_model_does():
    found = ta.partial_dependence(REFUSING, ["x", "y"], background=CORNERS)
    assert ta.predict(found, CORNERS).tolist() == [0, 0, 1, 3]
    assert ta.predict(found, {"x": -1, "y": None}).tolist() == [0]
    for row in ({"x": 1, "y": None}, {"x": None, "y": 1}):
        with pytest.raises(ta.BadValueError, match="refuses such rows"):
            ta.predict(found, row)
    with pytest.raises(ta.BadValueError, match=r"missing 'y'.*route_missing"):
        ta.partial_dependence(REFUSING, "x", background={"x": -1, "y": None})


def test_a_linear_test_may_read_only_the_other_features():
    schema = ta.Schema([*XY.features, ta.Continuous("w")])
    tree = ta.Tree(schema, ta.Split(ta.Linear({"x": 1, "w": 1}, 0), [ta.Leaf(0), BY_Y]))
    rows = CORNERS | {"w": [0, 0, 0, -5]}
    found = ta.partial_dependence(tree, "y", background=rows)
    assert ta.predict(found, {"y": [-1, 1]}).tolist() == [0.25, 0.75]
    with pytest.raises(ta.BadValueError, match="linear test reads 'w'"):
        ta.partial_dependence(tree, "w", background=rows)


@pytest.mark.parametrize(
    ("features", "settings", "message"),
    [
        ("Outlok", {}, "Did you mean 'Outlook'"),
        ([], {}, "a list of names"),
        (0, {}, "a list of names"),
        (["Wind", "Wind"], {}, "repeated"),
        (["Wind", "Outlook"], {"budget": 11}, "into 12 cells"),
    ],
)
def test_bad_arguments(features, settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.partial_dependence(ta.id3(TENNIS), features, **settings)
