"""Trees from samples of one table, tests of presence, and values or summaries after an edit."""

import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from attrs import evolve

import treealg as ta

RANDOM = np.random.default_rng(0)
N = 200
FRAME = pd.DataFrame(
    {
        "x": RANDOM.integers(0, 9, N).astype(float),
        "z": RANDOM.integers(0, 9, N).astype(float),
        "c": ["rare", "odd", *RANDOM.choice(list("abcd"), N - 2)],
    }
)
AMOUNT = FRAME.x + 4 * FRAME.c.isin(["a", "c"]) + RANDOM.normal(size=N)
LABEL = np.where(AMOUNT > 6, "high", "low")
GAPPY = FRAME.mask(RANDOM.random(FRAME.shape) < 0.2)
CLASSES, AMOUNTS = ta.dataset(FRAME, LABEL), ta.dataset(FRAME, AMOUNT.to_numpy())
WITHOUT_RARE, WITHOUT_ODD = np.arange(1, N), np.r_[0, 2:120]


def samples(data, **settings):
    return [ta.grow(data.take(rows), **settings) for rows in (WITHOUT_RARE, WITHOUT_ODD)]


@pytest.mark.parametrize("routing", ["fractional", "majority"])
@pytest.mark.parametrize("include_missing", [True, False])
def test_trees_of_samples_combine_on_the_levels_that_one_lacks(routing, include_missing):
    a, b = samples(CLASSES, routing=routing)
    assert a.schema != b.schema
    mean = ta.validate(ta.average(a, b, include_missing=include_missing))
    expected = (ta.predict_proba(a, FRAME) + ta.predict_proba(b, FRAME)) / 2
    assert np.allclose(ta.predict_proba(mean, FRAME), expected)
    votes = np.mean([ta.predict(tree, FRAME) == "high" for tree in (a, b)], 0)
    voted = ta.vote(a, b, include_missing=include_missing)
    assert np.allclose(ta.predict_proba(voted, FRAME)[:, 0], votes)
    a, b = samples(AMOUNTS, routing=routing, max_depth=4)
    largest = ta.combine(max, a, b, include_missing=include_missing)
    expected = np.maximum(ta.predict(a, FRAME), ta.predict(b, FRAME))
    assert np.allclose(ta.predict(largest, FRAME), expected)


@pytest.mark.parametrize("routing", ["fractional", "surrogate", "branch"])
def test_a_tree_of_a_sample_is_grafted_and_substituted_exactly(routing):
    a, b = samples(AMOUNTS, routing=routing, max_depth=3)
    rows = pd.concat([FRAME, GAPPY, GAPPY.assign(c="rare"), GAPPY.assign(c="odd")])
    total = ta.substitute(a, lambda value: ta.map_leaves(b, lambda own: own + value))
    total = ta.validate(ta.Tree(total.schema, total.root))
    assert np.allclose(ta.predict(total, rows), ta.predict(a, rows) + ta.predict(b, rows))
    host = ta.Split(ta.Threshold("x", 99), [ta.Leaf(0.0)] * 2, ta.Routing([1, 0]))
    grafted = ta.graft(ta.Tree(AMOUNTS.schema, host), (0,), b)
    assert np.allclose(ta.predict(grafted, rows), ta.predict(b, rows))


def test_a_regrown_branch_gains_no_leaf_for_levels_that_cannot_reach_it():
    data = ta.dataset({"c": list("aabbcc")}, [0.5, 0.5, 1, 1, 9, 9])
    grafted = ta.graft(ta.grow(data, max_depth=1), (0,), ta.grow(data.take(range(4))))
    assert grafted.n_leaves == 3
    assert ta.score(ta.validate(ta.Tree(grafted.schema, grafted.root)), data) == 1


def test_a_mixture_that_is_too_large_is_refused_with_advice_that_works():
    def ladder(name):
        return ta.grow(ta.dataset({name: range(200)}, np.arange(200) + 0.5)).root

    features = [ta.Continuous("x"), ta.Continuous("z")]
    split = ta.Split(ta.Partition("c", ["a", "b"]), map(ladder, "xz"), ta.Routing([0.5, 0.5]))
    a = ta.grow(AMOUNTS, max_depth=1)
    b = ta.Tree(ta.Schema([*features, ta.Nominal("c", ["a", "b"])]), split)
    with pytest.raises(ta.TreeAlgError, match=r'route_missing\(tree, by="majority"\)'):
        ta.graft(a, (0,), b)
    a, b = (ta.route_missing(tree, by="majority") for tree in (a, b))
    assert ta.graft(a, (0,), b).n_leaves > b.n_leaves


def test_restricting_to_a_level_that_the_sample_lacks_names_the_way_out():
    with pytest.raises(ta.TreeAlgError, match="write None"):
        ta.restrict(samples(CLASSES)[0], {"c": "rare"})


def presence(values, **declared):
    data = ta.dataset({"x": [*values, *[None] * len(values)]}, list("aaaabbbb"), **declared)
    return ta.grow(data, routing="learned"), data


DAYS = list(pd.date_range("2020-01-01", periods=4))


def test_snapping_keeps_a_test_of_presence():
    tree, data = presence([1.0, 2, 3, 4])
    for snapped in ta.snap_thresholds(tree, data=data), ta.c45(data, routing="learned"):
        assert ta.predict(snapped, {"x": [99, None]}).tolist() == ["a", "b"]


@pytest.mark.parametrize("values", [[1.0, 2, 3, 4], DAYS, list("pqpq")])
def test_a_test_of_presence_reads_as_one(values):
    tree, _ = presence(values)
    for shown in tree, ta.rules(tree), ta.irreducible_rules(tree), ta.to_dot(tree):
        assert "x is known" in str(shown)
    assert "e+308" not in str(ta.route_missing(tree, by="fractional"))


def test_no_date_is_infinite():
    tree, _ = presence(DAYS)
    always = {label: ta.Tree(tree.schema, ta.Leaf(label)) for label in "ab"}
    assert ta.equivalent(tree, always["a"])
    assert ta.counterexample(tree, always["a"], include_missing=True) == {"x": None}
    assert ta.predict(tree, ta.counterexample(tree, always["b"])).tolist() == ["a"]


def test_refit_after_arithmetic_estimates_the_recorded_kind():
    tree = ta.grow(AMOUNTS, criterion=ta.quantile_loss(0.8), max_depth=2)
    for changed in ta.add(tree, tree), ta.scale(tree, by=3), ta.combine(max, tree, tree):
        refitted = ta.refit(changed, data=AMOUNTS)
        assert np.allclose(ta.predict(refitted, FRAME), ta.predict(tree, FRAME))
        assert refitted.schema.estimand == tree.schema.estimand
    tree = ta.grow(CLASSES, max_depth=2)
    assert ta.refit(ta.smooth(tree), data=CLASSES) == tree


def test_a_value_function_of_ones_own_is_never_refitted_to_shares():
    laplace = evolve(ta.class_counts, value=lambda sums: ta.proportions(sums + 1))
    tree = ta.grow(CLASSES, statistics=laplace, max_depth=2)
    plain = ta.grow(CLASSES, max_depth=1)
    for changed in tree, ta.from_json(ta.to_json(tree)), ta.average(plain, tree):
        with pytest.raises(ta.TreeAlgError, match="statistics="):
            ta.refit(changed, data=CLASSES)


def test_pessimistic_pruning_keeps_smoothed_values():
    tree = ta.grow(CLASSES)
    pruned = ta.prune_pessimistic(ta.smooth(tree), data=CLASSES)
    assert pruned == ta.smooth(ta.prune_pessimistic(tree, data=CLASSES, raising=False))


def test_summaries_above_a_graft_of_as_many_other_rows_are_not_believed():
    x = {"x": [0, 0, 1, 1]}
    host = ta.grow(ta.dataset(x, list("aabb")))
    grafted = ta.graft(host, (0,), ta.subtree(host, (1,)))
    assert ta.importance(grafted) == {"x": 0}
    host = ta.grow(ta.dataset(x, [0.5, 0.5, 3, 3]))
    with pytest.raises(ta.TreeAlgError, match="data="):
        ta.importance(ta.graft(host, (0,), ta.subtree(host, (1,))))


def label(tree, row):
    try:
        return ta.predict(tree, row)[0]
    except ta.BadValueError:
        return None


@pytest.mark.parametrize("routing", ["fractional", "surrogate"])
def test_irreducible_rules_give_a_gap_the_trees_label_or_refuse_it(routing):
    data = ta.dataset(GAPPY, LABEL)
    tree = ta.grow(data, routing=routing, max_depth=3)
    listed, rows = ta.irreducible_rules(tree, data=data), [data.take([i]) for i in range(len(data))]
    labels = [label(listed, row) for row in rows]
    assert None in labels
    assert all(own in (None, right) for own, right in zip(labels, ta.predict(tree, data)))
    assert listed == ta.from_json(ta.to_json(listed)) == pickle.loads(pickle.dumps(listed))
    for ordinary in ta.from_rules(listed), ta.simplify(ta.from_rules(listed)):
        assert [label(ordinary, row) for row in rows] == labels
    assert ta.equivalent(listed, tree)
    assert sum(ta.disagreement(listed, tree, data=data)["rows"]) == labels.count(None)
    with closing(sqlite3.connect(":memory:")) as database:
        GAPPY.to_sql("t", database)
        assert [v for (v,) in database.execute(f"SELECT {ta.to_sql(listed)} FROM t")] == labels
    with pytest.raises(ta.TreeAlgError, match="route_missing"):
        ta.predict(listed, data)
    whole = ta.route_missing(tree, by="majority")
    assert (ta.predict(ta.irreducible_rules(whole), data) == ta.predict(whole, data)).all()


def test_a_cap_needs_a_class_share():
    with pytest.raises(ta.TreeAlgError, match="cap= would do nothing"):
        ta.thresholds(cap=25)


def test_a_default_refuses_each_gap_that_it_needs():
    schema = ta.Schema([ta.Continuous("x"), ta.Continuous("z")])
    test = ta.RuleList([[ta.Interval("x", low=0), ta.Interval("z", low=0)], []], needs=["x", "z"])
    listed = ta.Tree(schema, ta.Split(test, [ta.Leaf(1), ta.Leaf(2)]))
    rows = [{"x": x, "z": z} for x in (0, 1, None) for z in (0, 1, None)]
    for form in listed, ta.from_rules(listed):
        ta.validate(ta.Tree(schema, form.root))
        assert [label(form, row) for row in rows] == [2, 2, None, 2, 1, None, None, None, None]
