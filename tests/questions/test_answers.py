"""What the questions answer on models small enough to see through, and what they refuse."""

import datetime
import math

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import treealg as ta
from treealg import strategies

FEATURES = [ta.Continuous("x"), ta.Continuous("z"), ta.Nominal("home", ["own", "rent"])]
SCHEMA = ta.Schema(FEATURES)
TENNIS = ta.datasets.play_tennis()


def step(test, schema=SCHEMA, values=(0.0, 1.0), shares=(0.5, 0.5)):
    return ta.Tree(schema, ta.Split(test, map(ta.Leaf, values), ta.Routing(shares)))


ABOVE = step(ta.Threshold("x", 30))
EITHER = ta.Ensemble([ABOVE, step(ta.Threshold("z", 0.52))])
ROW = {"x": 25.0, "z": 0.1, "home": "own"}
DATA = {"x": [0, 100, 7], "z": [0.0, 1.0, 0.3], "home": ["own"] * 3}


def changes(model=EITHER, row=ROW, predicts=(1, None), data=DATA, **settings):
    return ta.counterfactual(model, row, predicts=predicts, data=data, **settings).changes


def test_a_change_goes_in_the_steps_of_the_data():
    assert changes() == {"x": (25, 31)}
    assert changes(fixed=["x"]) == changes(fixed="x") == {"z": (0.1, 0.6)}
    assert changes(where=[ta.Interval("x", high=25)]) == {"z": (0.1, 0.6)}
    assert changes(where=[ta.Interval("x", low=40)]) == {"x": (25, 41)}
    assert changes(data=DATA | {"x": [0, 10, 7]}) == {"z": (0.1, 0.6)}
    assert changes(row=ROW | {"x": 35}, predicts=0) == {"x": (35, 30)}
    assert ta.counterfactual(EITHER, ROW, predicts=(1, None), fixed=["x", "z"]) is None


@pytest.mark.parametrize("data", [None, DATA | {"x": [0, math.pi, 100]}])
@pytest.mark.parametrize("start", [30.0, math.nextafter(30, 31)])
def test_no_change_is_one_float_wide(data, start):
    ((before, after),) = changes(ABOVE, ROW | {"x": start}, int(start == 30), data).values()
    assert 1e-5 < abs(after - before) < 0.02


def test_a_cell_without_a_whole_number_is_out_of_reach_for_whole_numbers_only():
    narrow = ta.Ensemble([step(ta.Threshold("x", t)) for t in (30.001, 30.002)], [1, -1])
    assert ta.counterfactual(narrow, ROW, predicts=1, data=DATA) is None
    assert changes(narrow, data=DATA | {"x": [0, 0.5, 100]}) == {"x": (25, 30.002)}


def test_a_gap_stays_unless_the_region_demands_a_value():
    gappy = ROW | {"x": None}
    assert changes(row=gappy) == {"z": (0.1, 0.6)}
    assert changes(row=gappy, where=[ta.Interval("x")], fixed=["z"]) == {"x": (None, 31)}


def test_a_change_avoids_a_marker_of_gaps():
    marked = step(ta.Threshold("x", 30), ta.Schema([ta.Continuous("x", na_values=[31])]))
    assert changes(marked, {"x": 25}, data={"x": [0, 99]}) == {"x": (25, 32)}


def test_dates_move_by_days():
    days = [datetime.datetime(2020, 1, day) for day in (1, 3, 6, 9)]
    data = ta.dataset({"day": days, "y": list("aabb")}, target="y")
    found = changes(ta.grow(data), {"day": days[0]}, "b", data)
    assert found == {"day": (days[0], datetime.datetime(2020, 1, 5))}


def test_printing():
    found = ta.counterfactual(EITHER, ROW, predicts=2, data=DATA)
    assert str(found) == "x: 25 -> 31\nz: 0.1 -> 0.6\nDistance 0.56 (the least)"
    assert str(ta.counterfactual(EITHER, ROW, predicts=0)).startswith("No change is needed")
    assert str(ta.dependence(EITHER, "home")).count("never") == 2


def test_many_levels():
    levels = [f"v{i}" for i in range(500)]
    schema = ta.Schema([ta.Nominal("code", levels)])
    groups = [[[v for i, v in enumerate(levels) if i % n], levels[::n]] for n in (3, 7, 11)]
    model = ta.Ensemble([step(ta.Partition("code", own), schema) for own in groups])
    assert ta.find_row(model, predicts=3, where={"code": levels[1:400]}) == {"code": "v231"}
    assert ta.find_row(model, predicts=3, where={"code": levels[1:231]}) is None


def test_labels_losses_rule_lists_and_several_targets():
    tree = ta.id3(TENNIS)
    labels = ta.map_leaves(tree, tree.schema.label)
    for model in (labels, ta.irreducible_rules(tree)):
        assert ta.find_row(model, predicts="No", where={"Outlook": "Overcast"}) is None
        assert ta.predict(model, ta.find_row(model, predicts="No")) == ["No"]
    for link, values in [("identity", [(0.9, 0.1), (0.7, 0.3)]), ("softmax", [(2, 0), (1, 0)])]:
        schema = evolve(SCHEMA, classes=["a", "b"])
        model = ta.Ensemble([step(ta.Threshold("x", 0), schema, values)], link=link)
        assert ta.find_row(model, predicts="b") is None
        wary = evolve(model, schema=evolve(schema, loss=[[0, 1], [4, 0]]))
        assert ta.find_row(wary, predicts="b")["x"] > 0
    both = step(ta.Threshold("x", 0), evolve(SCHEMA, target=("u", "v")), [(1, 5), (2, 3)])
    assert ta.output_range(both, of="v").reached == (3, 5)
    assert ta.dependence(both, "x", of="u").falls is ta.dependence(both, "x", of="v").rises is None


def test_two_trees_are_compared_in_a_region():
    full, stump = ta.id3(TENNIS), ta.id3(TENNIS, max_depth=1)
    assert ta.equivalent(full, stump, where={"Outlook": "Overcast"})
    row = ta.counterexample(full, stump, where={"Outlook": "Rain", "Temperature": "Cool"})
    assert (row["Outlook"], row["Temperature"], row["Wind"]) == ("Rain", "Cool", "Strong")
    for data in (None, TENNIS):
        table = ta.disagreement(full, stump, where={"Wind": "Weak"}, data=data)
        assert len(table) == 1 and "Wind = Weak" in str(table["region"][0])
    whole = step(ta.Threshold("x", 30), shares=(1, 0))
    assert ta.equivalent(ABOVE, whole, where={"z": None})
    assert ta.counterexample(ABOVE, whole, where={"x": None})["x"] is None


SUM, GAP = ta.Linear({"x": 1, "z": 1}, 4), ta.Linear({"x": 1, "z": -1}, 0)
OBLIQUE = ta.Ensemble([step(SUM), step(GAP), step(ta.Threshold("x", 1), values=(1.0, 0.0))])


def test_linear_tests():
    assert ta.output_range(OBLIQUE).reached == (0, 2) and ta.output_range(OBLIQUE).proved
    assert ta.find_row(OBLIQUE, predicts=3) is None
    assert ta.dependence(OBLIQUE[:2], "x").falls is None
    low, high = ta.dependence(OBLIQUE[:2], "z").falls
    assert low["x"] == high["x"] and low["z"] < high["z"]
    assert ta.equivalent(OBLIQUE, ta.as_tree(OBLIQUE)) and not ta.equivalent(OBLIQUE, OBLIQUE[:2])
    start, data = ROW | {"x": 0, "z": 0}, DATA | {"z": [0, 10, 3]}
    found = ta.counterfactual(OBLIQUE[:1], start, predicts=1, data=data)
    assert found.changes == {"x": (0, 5)} and math.isclose(found.at_least, 0.04)


@given(
    strategies.ensembles(ta.Schema(FEATURES[:2]), linear=True), st.booleans(), st.integers(0, 99)
)
def test_with_linear_tests_no_sampled_row_contradicts_an_answer(model, gaps, seed):
    rows = np.random.default_rng(seed).uniform(-5, 5, (300, 2))
    rows[: 30 * gaps, 0] = rows[20 * gaps : 50 * gaps, 1] = np.nan
    sampled, found = ta.predict(model, rows), ta.output_range(model, include_missing=gaps)
    assert found.low - 1e-9 <= sampled.min() and sampled.max() <= found.high + 1e-9
    rises = ta.predict(model, rows[50:] + np.array([0.7, 0])) - sampled[50:]
    moves = ta.dependence(model, "x")
    assert (moves.rises or rises.max() < 1e-9) and (moves.falls or rises.min() > -1e-9)
    start, goal = rows[-1:], sampled[-2] - 1e-9
    nearest = ta.counterfactual(model, start, predicts=(goal, None))
    distances = np.abs(rows - start).sum(1)[sampled >= goal]
    assert nearest.at_least <= np.nanmin(distances) + 1e-3
    assert ta.predict(model, nearest.row)[0] >= goal


THREE = step(ta.Threshold("x", 0), evolve(SCHEMA, classes="abc"), [(1, 0, 0), (0, 1, 0)])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: ta.find_row(ta.id3(TENNIS), predicts="yes"), "Did you mean 'Yes'"),
        (lambda: ta.find_row(EITHER, predicts="high"), r"a range \(low, high\)"),
        (lambda: ta.find_row(EITHER, predicts=(2, 1)), r"a range \(low, high\)"),
        (lambda: ta.find_row(EITHER, predicts=1, where="x > 3"), "`where` is a dict"),
        (lambda: ta.find_row(EITHER, predicts=1, budget=0), "`budget` must be"),
        (lambda: ta.find_row(TENNIS, predicts=1), "must be a Tree"),
        (lambda: ta.output_range(ta.Tree(SCHEMA, ta.Leaf("a"))), "neither classes nor numbers"),
        (lambda: ta.output_range(THREE), "Say which output"),
        (lambda: ta.output_range(EITHER, of="a"), "leave out of="),
        (lambda: ta.output_range(step(SUM, shares=()), where={"x": None}), "answers no row"),
        (lambda: ta.dependence(EITHER, "X"), "Did you mean 'x'"),
        (lambda: changes(norm="l3"), "no norm 'l3'"),
        (lambda: changes(fixed=["hom"]), "Did you mean 'home'"),
        (lambda: changes(row=DATA), "one row, not 3"),
        (lambda: changes(fixed=["x"], where={"x": 3}), "fixed at a value outside"),
        (lambda: changes(OBLIQUE, norm="l2"), "the norm must be"),
        (lambda: ta.disagreement(EITHER, ABOVE), "needs a single tree"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ask()
