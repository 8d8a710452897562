"""The algebra answers as `predict` does, or refuses."""

import itertools

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.handmade import CLASSES, at, cut, revalidated, sky, split, tree
from treealg.algebra import combination

HALVES = {"shares": [0.5, 0.5]}

PAIRWISE = [
    ta.average,
    ta.equivalent,
    ta.counterexample,
    ta.disagreement,
    lambda a, b: ta.graft(a, (0,), b),
    lambda a, b: ta.substitute(a, lambda _: b),
]


def grown(x, **reading):
    return ta.grow(ta.dataset({"x": x}, [0.5, 1.5, 1.5], **reading), routing="majority")


def test_trees_that_read_other_gaps_are_not_equal():
    a, b = grown([1, 2, 3]), grown([1, 2, 3], na_values=[-99])
    assert a.root == b.root and a != b
    assert ta.predict(a, {"x": -99}) != ta.predict(b, {"x": -99})


def test_a_dataset_is_read_with_the_trees_markers():
    marked, rows = grown([1, 2, 3], na_values=[-99]), {"x": [-99, 1]}
    assert ta.predict(marked, ta.dataset(rows, [0.5, 0.5])).tolist() == [1.5, 0.5]


@pytest.mark.parametrize("operation", PAIRWISE)
@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (grown([1, 2, 3]), grown([1, 2, 3], na_values=[-99]), "-99 marks a gap to one"),
        (grown([1, 2, 3], na_values=["0"]), grown([1, 2, 3], na_values="?"), "same na_values="),
        (grown(["p", "?", "?"]), grown(list("pqq"), na_values="?"), "same na_values="),
        (grown(["p", "na", "na"]), grown(list("pqq"), na_values="NA"), "same na_values="),
        (grown(["Red", "q", "q"]), grown(["red", "q", "q"]), "'red', which another reads as 'Red'"),
    ],
)
def test_trees_that_read_one_cell_in_two_ways_are_refused(operation, a, b, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        operation(a, b)


@pytest.mark.parametrize(
    ("a", "b", "cells"),
    [
        (grown([1, 2, 3], na_values=[-99]), grown([3, 2, 1], na_values=["-99", "?"]), [-99, 1, 3]),
        (grown(list("pqq")), grown(list("qpp"), na_values="?"), ["?", "p", "Q"]),
    ],
)
def test_markers_that_no_tree_takes_for_values_are_honoured(a, b, cells):
    rows = {"x": cells}
    assert np.array_equal(ta.predict(ta.add(a, b), rows), ta.predict(a, rows) + ta.predict(b, rows))


def audit_table(seed, colours, size=300):
    random = np.random.default_rng(seed)
    x, colour = random.normal(size=(size, 4)), random.choice(colours, size)
    y = x[:, 0] + x[:, 1] * (colour == "r") + random.normal(size=size) > (colour == "g")
    x[random.random(x.shape) < 0.15] = np.nan
    return {**dict(zip("pqrs", x.T)), "colour": colour, "y": y}


@pytest.mark.parametrize("learner", [ta.grow, ta.c45, lambda data: ta.cart(data, cp=0.005)])
def test_an_audit_counts_every_changed_decision(learner):
    old, new = audit_table(0, list("rb")), audit_table(1, list("rbg"))
    a, b = (learner(ta.dataset(table, target="y")) for table in (old, new))
    changed = ta.predict(a, new) != ta.predict(b, new)
    found = ta.disagreement(a, b, data=new)
    assert sum(found["rows"]) == changed.sum() and min(found["rows"]) > 0
    assert sum(found["support"]) == pytest.approx(changed.mean())


def test_an_audit_labels_a_divided_row_by_the_leaves_as_they_are():
    a = tree(cut(0, cut(0, (1, 0), (0.6, 0.4), on="z", **HALVES), (0.2, 0.8), **HALVES), CLASSES)
    rows = {"x": [None] * 2, "z": [0, 1], "sky": ["sun"] * 2, "size": ["s"] * 2, "y": ["a"] * 2}
    found = ta.disagreement(a, tree("a", CLASSES), data=rows)
    assert [(line["rows"], str(line["region"])) for line in found] == [
        (1, "x is missing AND z > 0")
    ]


def test_a_level_that_a_rule_list_lacks_meets_what_a_gap_meets():
    narrow, wide = (ta.Schema([ta.Nominal("sky", list(levels))]) for levels in ("pq", "pqr"))
    rules = tree(split(ta.RuleList([[ta.Levels("sky", "p", missing=1)], []]), 1, 0), narrow)
    other = tree(sky(["p", ["q", "r"]], 1, 0, shares=[1, 0]), wide)
    found = ta.disagreement(rules, other, data={"sky": list("pqr"), "y": [0.5] * 3})
    assert [line[:3] for line in found.rows] == [(1, 0, 1)]
    assert ta.counterexample(rules, other, include_missing=True) == {"sky": "r"}


@pytest.mark.parametrize("value", [None, 2])
@pytest.mark.parametrize(
    "edit",
    [
        lambda t: t,
        lambda t: ta.from_json(ta.to_json(t)),
        lambda t: ta.restrict(t, [ta.Interval("x", high=0, missing=1)]),
        lambda t: ta.substitute(t, lambda v: ta.Leaf(str(v))),
        ta.rules,
    ],
)
def test_a_combination_goes_on_refusing_a_gap(value, edit):
    a = tree(cut(1, 0, 4, shares=[0.25, 0.75], value=value))
    b = tree(cut(1, 4, 0, value=value, **HALVES))
    simpler = revalidated(ta.simplify(edit(ta.add(a, b))))
    assert at(a, x=None) + at(b, x=None) == 5 and float(at(simpler, x=0)) == 4
    with pytest.raises(ta.TreeAlgError, match="route_missing"):
        at(simpler, x=None)
    assert ta.simplify(simpler) == simpler
    assert ta.simplify(simpler, include_missing=False).n_leaves == 1


def test_only_the_split_that_meets_the_gap_stays():
    a = tree(cut(1, cut(0, 1, 2, value=1, **HALVES), 3, value=2, **HALVES))
    assert ta.simplify(ta.subtract(a, a)).root == cut(1, 0, 0, value=0)


def test_expanding_passes_over_a_region_with_no_rows():
    minus_x, left = ta.Linear({"x": -1}, 0), {"shares": [1, 0]}
    chain = tree(split(minus_x, 1, cut(0, 2, split(minus_x, 3, 4, **HALVES), **left), **left))
    expanded = revalidated(ta.expand_missing(chain))
    assert [at(expanded, x=x) for x in (-1, 0, 1, None)] == [2, 1, 1, 1]


@pytest.fixture
def visits(monkeypatch):
    """The number of nodes that combining has looked at."""
    count, reach = itertools.count(), combination.reach
    monkeypatch.setattr(combination, "reach", lambda *given: (next(count), reach(*given))[1])
    return lambda: next(count)


def test_a_forest_is_refused_before_any_leaf_is_built(visits):
    x = np.random.default_rng(0).normal(size=(200, 8))
    data = ta.dataset(x, x.sum(1) > 0)
    forest = [ta.grow(data, max_features=1, seed=seed) for seed in range(20)]
    with pytest.raises(ta.TreeAlgError, match="more than max_leaves=200,000"):
        ta.average(*forest)
    assert visits() == 0


def test_the_quick_refusal_turns_away_nothing_that_fits():
    stumps = [tree(cut(t, 0, 1, on=name, **HALVES)) for name in "xz" for t in range(5)]
    assert ta.add(*stumps, max_leaves=36).n_leaves == 36
    with pytest.raises(ta.TreeAlgError, match="max_leaves=35"):
        ta.add(*stumps, max_leaves=35)


@pytest.mark.parametrize("order", [np.arange, np.random.default_rng(0).permutation])
def test_stumps_on_one_feature_add_in_n_log_n_steps(visits, order):
    total = ta.add(*(tree(cut(t, 0, 1, shares=[1, 0])) for t in order(512)))
    assert visits() < 4 * 512 * 9
    rows = [{"x": x, "z": 0, "sky": "sun", "size": "s"} for x in [*range(513), None]]
    assert ta.predict(total, rows).tolist() == [*range(513), 0]


def test_many_trees_keep_their_weights():
    schema = evolve(CLASSES, classes=None)
    stumps = [tree(cut(t, 0, t, **HALVES), schema) for t in range(11)]
    mean = ta.average(*stumps, weights=range(11))
    assert at(mean, x=7.5) == pytest.approx(sum(t * t for t in range(8)) / 55)
