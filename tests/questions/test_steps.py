"""The steps in which a counterfactual moves, and the units in which it is measured."""

import datetime as dt
import math
import sys

import numpy as np
import pytest

import treealg as ta
from tests.handmade import SCHEMA, cut, split, tree
from treealg.analysis.moves import stepped
from treealg.analysis.polytopes import UndecidedError

X = ta.Continuous("x")
NOON = dt.datetime(2020, 1, 4, 12)


def nearest(start, low, high=math.inf, column=None, feature=X):
    """Where x goes to get into an interval, and how far that is."""
    inside = 1.0 if high == math.inf else cut(high, 1.0, 0.0)
    model = tree(inside if low is None else cut(low, 0.0, inside), ta.Schema([feature]))
    found = ta.counterfactual(model, {"x": start}, predicts=1, data=column and {"x": column})
    return found.row["x"], found.distance


@pytest.mark.parametrize(
    ("start", "low", "high", "column", "end", "distance"),
    [
        (0, 30.5, math.inf, None, 31, 31),
        (0, 30.25, 30.5, None, 30.3, 30.3),
        (0.0, 30.5, math.inf, None, 30.5001, 30.5001),
        (0.0, 0.005, math.inf, None, 0.0050001, 0.0050001),
        (0.0, 0, math.inf, None, 0.0001, 0.0001),
        (0.0, 2, math.inf, [0, 0.25, 8], 2.01, 2.01 / 8),
        (0.0, 2, math.inf, [4, 4], 3, 3),
        (0.0, 2, math.inf, [0, 0.5, math.inf], 2.1, 4.2),
        (0.0, 2, math.inf, [None, None], 2.0001, 2.0001),
        (0.0, 2, math.inf, [0, math.pi, 10], 2.001, 0.2001),
        (0.0, 2, math.inf, [0, math.pi, 1e6], 3, 3e-6),
        (0.0, 2, math.inf, [*range(100), 0.5], 2.1, 2.1 / 99),
        (0.0, 2.01, 2.04, [0, 0.5, 1], 2.02, 2.02),
        (9.0, 2.01, 2.045, [0, 0.5, 1], 2.04, 6.96),
        (2.04, 2.05, math.inf, [0, 0.5, 1], 2.1, 0.06),
        (2.06, 2.07, math.inf, [0, 0.5, 1], 2.2, 0.14),
        (2.9, 2.95, math.inf, [0, 1], 3, 0.1),
        (0.0, 2, math.inf, [0, 1.0003, 3], 2.0001, 2.0001 / 3),
        (0.0, 2, math.inf, [0, math.pi / 1000, 0.01], 2.000001, 200.0001),
        (0.0, 1e-30, math.nextafter(1e-30, 1), [0, 0.5], math.nextafter(1e-30, 1), 2e-30),
        (5.0, None, 0.5, [0, 1], 0, 5),
        (5.0, None, -0.5, [0, 1], -1, 6),
    ],
)
def test_a_number(start, low, high, column, end, distance):
    assert nearest(start, low, high, column) == (end, pytest.approx(distance))


@pytest.mark.parametrize(
    ("start", "low", "high", "column", "end"),
    [(0, 2.5, math.inf, [0, 9], 4), (9, None, 3.5, [0, 9], 2), (0, 2.95, 3.05, [0, 0.5], 3.01)],
)
def test_a_marker_of_gaps_is_stepped_over(start, low, high, column, end):
    assert nearest(start, low, high, column, ta.Continuous("x", na_values=[3, "?"]))[0] == end


@pytest.mark.parametrize(
    ("spacing", "step"),
    [
        (None, dt.timedelta(seconds=1)),
        (dt.timedelta(hours=1), dt.timedelta(seconds=1)),
        (dt.timedelta(milliseconds=1), dt.timedelta(microseconds=1)),
    ],
)
def test_a_date(spacing, step):
    start, feature = dt.datetime(2020, 1, 1), ta.Continuous("x", "datetime")
    column = spacing and [start, start + spacing]
    assert nearest(start, NOON, column=column, feature=feature)[0] == NOON + step


def test_a_change_of_rank_counts_its_share_and_one_of_a_gap_counts_one():
    model = tree(split(ta.Partition("size", [["s", "m"], ["l", "xl"]]), 0.0, 1.0, shares=[1, 0]))
    row = dict.fromkeys(SCHEMA.names)
    found = ta.counterfactual(model, row | {"size": "s"}, predicts=1)
    assert str(found) == "size: s -> l\nDistance 0.6667 (the least)"
    found = ta.counterfactual(model, row, predicts=1, where={"size": ["m", "xl"], "x": 1 / 3})
    assert str(found).splitlines() == [
        "x: missing -> 0.3333333333333333",
        "size: missing -> xl",
        "Distance 2 (the least)",
    ]


def test_how_unproved_answers_print():
    rough = ta.Counterfactual({}, {}, 2 / 3, 1 / 3, proved=False)
    assert str(rough) == "No change is needed\nDistance 0.6667 (none is below 0.3333)"
    rough = ta.OutputRange(0, 4 / 3, {}, {}, (1 / 3, 1), proved=False)
    assert str(rough) == "Within 0 to 1.33333; rows were found from 0.333333 to 1 (not proved)"


@pytest.mark.parametrize("places", [-2, 0, 1, 2, 3, 7])
def test_a_step_is_the_first_decimal_that_is_not_too_low(places):
    decimals = np.array([float(f"{count}e{-places}") for count in range(-300, 300)])
    steps = np.full(len(decimals), 10.0**-places)
    assert np.array_equal(stepped(decimals, steps), decimals)
    assert np.array_equal(stepped(np.nextafter(decimals, -np.inf), steps), decimals)
    assert np.array_equal(stepped(np.nextafter(decimals, np.inf), steps)[:-1], decimals[1:])


def test_a_marker_of_gaps_belongs_to_its_own_feature_and_number():
    schema = ta.Schema([ta.Continuous("x", na_values=[3]), ta.Continuous("z")])
    model = tree(cut(5.5, 0.0, cut(2.5, 0.0, 1.0, on="z")), schema)
    assert ta.counterfactual(model, {"x": 0, "z": 0}, predicts=1).row == {"x": 6, "z": 3}


@pytest.mark.parametrize(
    ("low", "high", "markers", "x"),
    [(-5, 5, [], 0), (-5, 0, [], 0), (-9, -2.5, [], -3), (-5, 5, [0], 1)],
)
def test_a_gap_is_filled_with_the_value_nearest_to_zero(low, high, markers, x):
    model = tree(1.0, ta.Schema([ta.Continuous("x", na_values=markers)]))
    ask = {"where": [ta.Interval("x", low, high)], "data": {"x": [1, 9]}}
    assert ta.counterfactual(model, {"x": None}, predicts=1, **ask).changes == {"x": (None, x)}


def test_without_data_the_step_suits_the_middle_cut():
    cuts = [tree(cut(at, 0.0, 1.0), ta.Schema([X])) for at in (1e-6, 1e-4, 1e-2, 1)]
    assert ta.counterfactual(ta.Ensemble(cuts), {"x": 0.0}, predicts=4).row == {"x": 1.000001}


PLANE = tree(
    split(ta.Linear({"x": 1, "z": 2}, 4), 0.0, 1.0, shares=[1, 0]),
    ta.Schema([X, ta.Continuous("z")]),
)


@pytest.mark.parametrize(
    ("x", "z", "norm", "row", "distance", "at_least"),
    [
        (10, 10, "l1", {"x": 0, "z": 3}, 0.3, 0.2),
        (100, 10, "l1", {"x": 5, "z": 0}, 0.05, 0.04),
        (100, 10, "linf", {"x": 4, "z": 1}, 0.1, 1 / 30),
    ],
)
def test_in_a_sum_the_feature_of_wider_range_moves_further(x, z, norm, row, distance, at_least):
    data = {"x": [0, x], "z": [0, z]}
    found = ta.counterfactual(PLANE, {"x": 0, "z": 0}, predicts=1, data=data, norm=norm)
    assert (found.row, found.proved) == (row, False)
    assert (found.distance, found.at_least) == pytest.approx((distance, at_least))


@pytest.mark.parametrize("norm", ["l1", "linf"])
def test_in_a_sum_a_filled_gap_takes_any_value_at_one_price(norm):
    ask = {"predicts": 1, "where": [ta.Interval("x")], "norm": norm}
    found = ta.counterfactual(PLANE, {"x": None, "z": 0}, **ask)
    assert str(found) == "x: missing -> 4.0001\nDistance 1 (the least)"


def test_in_a_sum_an_infinite_value_has_no_distance():
    with pytest.raises(ta.BadValueError) as raised:
        ta.counterfactual(PLANE, {"x": 0, "z": math.inf}, predicts=0)
    assert str(raised.value) == (
        "The row's 'z' is infinite and in a weighted sum, so no change has a distance. Give it a "
        "finite value."
    )


def test_in_a_sum_a_space_between_two_steps_is_left_open():
    ask = {"predicts": 1, "data": {"x": [0, 9], "z": [0, 9]}, "fixed": "z"}
    below = ta.Interval((("x", 1.0), ("z", 2.0)), high=4.5)
    with pytest.raises(ta.BadValueError, match="none was ruled out"):
        ta.counterfactual(PLANE, {"x": 0, "z": 0}, where=[below], **ask)


def test_in_a_sum_a_projection_that_fails_is_no_proof(monkeypatch):
    def undecided(*_):
        raise UndecidedError

    monkeypatch.setattr("treealg.analysis.projection.nearest_point", undecided)
    with pytest.raises(ta.BadValueError, match="none was ruled out"):
        ta.counterfactual(PLANE, {"x": 0, "z": 0}, predicts=1)


def test_in_a_sum_a_counterfactual_needs_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(ta.MissingExtraError, match=r"needs scipy\..*\[scipy\]"):
        ta.counterfactual(PLANE, {"x": 0, "z": 0}, predicts=1)


def test_a_whole_number_has_nowhere_to_go_if_the_only_one_marks_a_gap():
    model = tree(cut(2.5, 0.0, cut(3.5, 1.0, 0.0)), ta.Schema([ta.Continuous("x", na_values=[3])]))
    assert ta.counterfactual(model, {"x": 0}, predicts=1, data={"x": [0, 9]}) is None


def test_two_ranks_are_a_whole_range_apart():
    schema = ta.Schema([ta.Ordinal("size", ["s", "l"])])
    model = tree(split(ta.Partition("size", ["s", "l"]), 0.0, 1.0), schema)
    assert ta.counterfactual(model, {"size": "s"}, predicts=1).distance == 1


def test_a_range_too_wide_for_a_float_counts_as_one():
    with np.errstate(over="ignore"):
        assert nearest(0.0, 2, column=[-1e308, 1e308]) == (3, 3)


@pytest.mark.parametrize(("near", "moved"), [(0.5, "w"), (3.5, "x")])
def test_in_a_sum_a_projection_competes_with_a_move_outside_it(near, moved):
    schema = ta.Schema([X, ta.Continuous("w")])
    roots = split(ta.Linear({"x": 2}, 5), 0.0, 1.0), cut(near, 0.0, 1.0, on="w")
    model = ta.Ensemble([tree(root, schema) for root in roots])
    found = ta.counterfactual(model, {"x": 0, "w": 0}, predicts=(1, None), budget=9)
    assert list(found.changes) == [moved] and found.at_least == pytest.approx(min(near + 0.5, 2.5))
