import numpy as np
import pytest

import treealg as ta


def every_cut(node):
    for feature, column in zip(node.features, node.x.T):
        values = np.unique(column[~np.isnan(column)])
        yield from (ta.Threshold(feature.name, cut) for cut in (values[:-1] + values[1:]) / 2)


def mixed(numeric=False):
    rng = np.random.default_rng(0)
    columns = {
        "a": rng.choice([*range(6), np.nan], 80),
        "kind": rng.choice(list("pqr"), 80),
        "b": rng.integers(0, 9, 80),
    }
    y = rng.normal(size=80) if numeric else rng.choice(list("uvw"), 80)
    return ta.dataset(columns, y, weights=rng.uniform(0, 2, 80), extras={"row": np.arange(80)})


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_samples_leaf": 7},
        {"max_features": 1, "seed": 3},
        {"selector": ta.random_ties},
        {"selector": ta.c45_selector, "criterion": ta.information_gain},
        {"criterion": ta.per_cost("gini", {"a": 0.1})},
        {"criterion": ta.absolute_error},
    ],
)
def test_proposing_every_cut_is_the_usual_search(settings):
    data = mixed(numeric=settings.get("criterion") is ta.absolute_error)
    splitter = ta.propose(every_cut, kinds=ta.Continuous)
    assert ta.grow(data, splitter=splitter, **settings) == ta.grow(data, **settings)


def test_the_split_table_lists_every_proposal():
    splitter = ta.propose(every_cut, kinds=[ta.Continuous])
    listed = [row["test"] for row in ta.split_table(mixed(), splitter=splitter)]
    assert listed == [row["test"] for row in ta.split_table(mixed(), splitter=ta.subsets())]


def test_proposals_replace_the_usual_tests_unless_they_add():
    data = mixed()
    assert ta.grow(data, splitter=ta.propose(lambda node: [])).n_leaves == 1
    assert ta.grow(data, splitter=ta.propose(lambda node: [], adds=True)) == ta.grow(data)


def test_tests_that_divide_nothing_are_passed_over():
    tests = [ta.Threshold("a", 99), ta.Linear({"a": 1, "b": 1}, -1)]
    assert ta.grow(mixed(), splitter=ta.propose(lambda node: tests)).n_leaves == 1


def test_tests_of_every_kind_compete():
    tests = [ta.Partition("kind", "pqr"), ta.Linear({"a": 1, "b": -1}, 0), ta.Threshold("b", 3)]
    tree = ta.validate(ta.grow(mixed(), splitter=ta.propose(lambda node: tests)))
    assert {node.test for node in ta.walk(tree.root) if node.children} == set(tests)


def test_a_feature_that_was_not_drawn_is_not_tested():
    splitter = ta.propose(lambda node: [ta.Threshold("b", 3)])
    trees = [ta.grow(mixed(), splitter=splitter, max_features=1, seed=s) for s in range(12)]
    assert {tree.n_leaves for tree in trees} == {1, 2}


def test_what_a_node_shows():
    data, seen = mixed(), []

    def spy(node):
        seen.append(node)
        return [ta.Threshold("a", 2.5)]

    share = ta.grow(data, splitter=ta.propose(spy)).root.routing.shares[0]
    root, left, right = seen
    rows = left.extras["row"].astype(int)
    assert rows.tolist() == np.flatnonzero(~(data.matrix[:, 0] > 2.5)).tolist()
    assert (left.features, left.n_classes) == (data.schema.features, 3)
    np.testing.assert_array_equal(left.x, data.matrix[rows])
    np.testing.assert_array_equal(left.y, data.y[rows])
    np.testing.assert_allclose(
        left.weights, data.weights[rows] * np.where(np.isnan(left["a"]), share, 1)
    )
    assert len({root.rng.random(), left.rng.random(), right.rng.random(), root.rng.random()}) == 4
    assert not (left.x.flags.writeable or left.y.flags.writeable or left.weights.flags.writeable)


def test_a_two_branch_criterion_refuses_a_wider_test_whichever_levels_occur():
    data = ta.dataset({"x": list("pq"), "y": list("uv")}, target="y", nominal={"x": list("pqr")})
    splitter = ta.propose(lambda node: [ta.Partition("x", "pqr")])
    with pytest.raises(ta.TreeAlgError, match="two branches only"):
        ta.grow(data, criterion=ta.twoing, splitter=splitter)


@pytest.mark.parametrize(
    ("f", "settings", "message"),
    [
        ("cuts", {}, "takes a function from a node to tests"),
        (every_cut, {"kinds": "numeric"}, "`kinds` are among Continuous"),
        (lambda node: ta.Threshold("a", 1), {}, "must return a list of tests"),
        (lambda node: [2.5], {}, "2.5 is not a Threshold"),
        (lambda node: [ta.Threshold("c", 1)], {}, "it tests 'c'"),
        (lambda node: [ta.Threshold("a", np.nan)], {}, "no value can lie above"),
        (lambda node: [ta.Partition("kind", "pq")], {}, "no branch takes 'r'"),
        (lambda node: [ta.Threshold("a", 1)], {"kinds": ta.Nominal}, "Add its kind to `kinds`"),
        (lambda node: node["B"], {}, "Did you mean 'b'"),
    ],
)
def test_mistakes_are_named(f, settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.grow(mixed(), splitter=ta.propose(f, **settings))


@pytest.mark.parametrize("library", [ta, ta.reference])
def test_a_node_shows_where_it_is(library):
    seen = []

    def halve(node):
        seen.append((node.y[0], node.depth, node.used.tolist(), int(node.state)))
        return [ta.Threshold("x", node["x"].mean())]

    data = ta.dataset({"x": range(4), "z": [0] * 4}, [0.5, 1.5, 2.5, 3.5])
    state = ta.State(1, lambda families: 2 * families.state[:, None] + [0, 1])
    library.grow(data, splitter=ta.propose(halve, adds=True), state=state)
    above = [True, False]
    assert seen == [(0.5, 0, [False, False], 1), (0.5, 1, above, 2), (2.5, 1, above, 3)]
