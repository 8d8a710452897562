"""Growth on real tables, against scikit-learn where it can read them."""

import numpy as np
import pytest
from pytest import approx
from sklearn import datasets
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealg as ta
from tests.reference import Reference


def impurity(criterion, y):
    if criterion == "squared_error":
        return y.var()
    p = np.bincount(y)[np.unique(y)] / len(y)
    return 1 - (p**2).sum() if criterion == "gini" else -(p * np.log2(p)).sum()


@pytest.mark.parametrize(
    ("name", "criterion", "limits"),
    [
        *((n, c, {}) for n in ("iris", "wine", "breast_cancer") for c in ("gini", "entropy")),
        ("digits", "gini", {}),
        ("digits", "entropy", {"min_samples_leaf": 10}),
        ("diabetes", "squared_error", {}),
        ("diabetes", "squared_error", {"min_samples_leaf": 7}),
    ],
)
def test_each_split_is_as_good_as_scikit_learns_and_the_same_without_a_tie(name, criterion, limits):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    x = x.astype(np.float32).astype(float)  # As scikit-learn reads it.
    data = ta.dataset(x, y, task="regression" if name == "diabetes" else "classification")
    tree = ta.grow(data, criterion=criterion, **limits)
    peer = DecisionTreeRegressor if name == "diabetes" else DecisionTreeClassifier
    stump, untied = peer(criterion=criterion, max_depth=1, random_state=0, **limits), 0

    def left_over(rows, column, threshold):
        left = x[rows, column] <= threshold
        return sum(
            len(side) * impurity(criterion, side) for side in (y[rows][left], y[rows][~left])
        )

    for node, flow in zip(ta.walk(tree.root), ta.flow(tree, data).values()):
        rows = flow.rows
        if len(set(y[rows])) == 1:
            assert not node.children
            continue
        theirs = stump.fit(x[rows], y[rows]).tree_
        assert len(node.children) == theirs.node_count - 1
        if node.children:
            own = data.schema.columns[node.test.feature], node.test.threshold
            other = theirs.feature[0], theirs.threshold[0]
            assert left_over(rows, *own) == approx(left_over(rows, *other), rel=1e-9, abs=1e-9)
            # Two different splits that are as good are a tie, which goes to the earlier.
            is_same = own == approx(other)
            assert is_same or own < other
            untied += is_same
    assert untied >= 4


@pytest.mark.parametrize("name", Reference().names() or ["no tables"])
def test_every_reference_table_grows_and_predicts(name, reference):
    frame = reference.frame(name)
    data = reference.dataset(name, frame)
    tree = ta.grow(data)
    ta.validate(ta.Tree(tree.schema, tree.root))
    assert ta.predict(tree, frame).tolist() == ta.predict(tree, data).tolist()
    assert ta.score(tree, data) > max(0.8, ta.score(ta.grow(data, max_depth=0), data))
    if data.task == "classification":
        assert np.allclose(ta.predict_proba(ta.id3(data, max_depth=5), data).sum(-1), 1)
