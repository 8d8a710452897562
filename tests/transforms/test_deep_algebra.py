"""The algebra on a tree 2,999 levels deep."""

import pickle

import numpy as np
import pytest

import treealg as ta

DATA = ta.dataset({"x": np.arange(3000), "y": ["a", "b"] * 1500}, target="y")


@pytest.fixture(scope="module")
def deep():
    tree = ta.grow(DATA)
    assert tree.depth == 2999
    return tree


@pytest.mark.parametrize(
    "operation",
    [
        lambda t: ta.map_leaves(t, t.schema.label),
        lambda t: ta.substitute(t, ta.Leaf),
        lambda t: ta.graft(t, {"x": 1500}, ta.subtree(t, {"x": 1500})),
        lambda t: ta.restrict(t, [ta.Interval("x", -1)]),
        lambda t: ta.refit(t, data=DATA),
        lambda t: ta.simplify(ta.Tree(t.schema, ta.Split(ta.Threshold("x", -5), [t.root] * 2))),
        lambda t: ta.average(t, t),
        lambda t: ta.from_json(ta.to_json(pickle.loads(pickle.dumps(ta.rules(t))))),
        ta.irreducible_rules,
    ],
)
def test_keeps_the_labels(deep, operation):
    assert ta.score(operation(deep), DATA) == 1


def test_compares_explains_and_prints(deep):
    labels = ta.map_leaves(deep, deep.schema.label)
    assert ta.equivalent(deep, labels)
    changed = ta.graft(labels, {"x": 2000}, ta.Leaf("b"))
    assert ta.counterexample(deep, changed) == {"x": 2000}
    assert ta.disagreement(deep, changed, data=DATA)["rows"] == (1,)
    assert ta.explain(deep, {"x": 2999}).reason == {"x": 2999}
    assert ta.importance(deep) == {"x": 1}
    assert len(str(ta.rules(deep))) < 100 * 3000
