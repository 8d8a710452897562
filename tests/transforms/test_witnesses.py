"""Rows inside regions that have linear conditions."""

import datetime as dt
import sys
from math import inf

import pytest

import treealg as ta
from treealg.analysis import witnesses
from treealg.analysis.witnesses import is_doubtful, is_ruled_out, witness

SCHEMA = ta.Schema([ta.Continuous(name) for name in "xyz"])
SUM, OTHER = (("x", 3.0), ("y", -4.0)), (("x", 1.0), ("z", 1.0))
GAP = ta.Interval(SUM, inf, inf, 1.0)


def row_in(*conditions, schema=SCHEMA):
    return witness(schema, {condition.subject: condition for condition in conditions})


@pytest.mark.parametrize(
    "low, high, total",
    [(25, inf, 50 + 26e-6), (None, -25, -50 - 26e-6), (25, 27, 26), (None, 0, 0), (-5e-324, 9, 0)],
)
def test_without_scipy_a_row_is_reflected_in_the_nearer_end(low, high, total, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    expected = {"x": total * 3 / 25, "y": total * -4 / 25, "z": 0}
    assert row_in(ta.Interval(SUM, low, high)) == pytest.approx(expected, rel=1e-12)


def test_a_row_keeps_within_the_bounds_on_its_features():
    row = row_in(ta.Interval(SUM, 25), ta.Interval("x", 1, 2))
    assert 1 < row["x"] <= 2 and 3 * row["x"] - 4 * row["y"] > 25


def test_a_missing_sum_takes_one_gap_that_no_other_condition_forbids():
    assert row_in(GAP) == {"x": None, "y": 0, "z": 0}
    assert row_in(GAP, ta.Interval("x")) == {"x": 0, "y": None, "z": 0}
    assert row_in(GAP, ta.Interval(OTHER)) == {"x": 0, "y": None, "z": 0}


def test_a_date_in_a_sum_stays_a_date():
    schema, twice = ta.Schema([ta.Continuous("day", "datetime")]), (("day", 2.0),)
    assert row_in(ta.Interval(twice, 2 * 86_400e6), schema=schema)["day"] > dt.datetime(1970, 1, 2)
    assert row_in(ta.Interval(twice, 1e30), schema=schema) is None


def test_only_sums_and_dates_leave_a_doubt():
    assert is_doubtful(SCHEMA, [GAP]) and not is_doubtful(SCHEMA, [ta.Interval("x")])


def test_a_duration_in_a_sum_stays_a_duration():
    schema, twice = ta.Schema([ta.Continuous("wait", "duration")]), (("wait", 2.0),)
    row = row_in(ta.Interval(twice, 6e6), ta.Interval("wait", 0, 12e6), schema=schema)
    assert 3 < row["wait"].total_seconds() <= 12


def test_a_sum_of_known_values_is_missing_only_as_infinity_less_itself():
    known = [ta.Interval("x"), ta.Interval("y")]
    assert row_in(GAP, *known) == {"x": inf, "y": inf, "z": 0}
    assert row_in(GAP, *known, ta.Interval(OTHER, high=0)) == {"x": -inf, "y": -inf, "z": 0}
    assert is_ruled_out({c.subject: c for c in [GAP, *known, ta.Interval(OTHER, 0, 1)]})


def test_a_sum_that_may_be_missing_is_so_only_if_it_must():
    either = ta.Interval(SUM, 25, missing=1.0)
    assert None not in row_in(either).values()
    assert row_in(either, ta.Interval("x", high=0), ta.Interval("y", 0, missing=1.0))["y"] is None


def test_the_features_of_a_sum_keep_their_plainest_values_if_those_will_do():
    assert row_in(ta.Interval(SUM, 0), ta.Interval("x", 10, 30)) == {"x": 20, "y": 0, "z": 0}


@pytest.mark.parametrize(
    ("low", "high", "plainest"),
    [
        (dt.datetime(2020, 1, 1, 5), dt.datetime(2020, 1, 4), dt.datetime(2020, 1, 2)),
        (
            dt.datetime(2020, 1, 1, 5),
            dt.datetime(2020, 1, 1, 5, 0, 3),
            dt.datetime(2020, 1, 1, 5, 0, 1),
        ),
    ],
)
def test_a_date_is_a_whole_day_or_else_a_whole_second(low, high, plainest):
    within = ta.Interval("day", *(ta.Threshold("day", end).threshold for end in (low, high)))
    assert row_in(within, schema=ta.Schema([ta.Continuous("day", "datetime")])) == {"day": plainest}


def test_a_sum_that_leaves_no_room_is_left_missing_if_it_may_be():
    touching = ta.Interval(SUM, 0, missing=1.0), ta.Interval((("x", 3.0), ("y", 4.0)), 0, missing=1)
    assert row_in(*touching, ta.Interval("x", high=0, missing=1.0))["x"] is None


def test_too_many_ways_to_miss_leave_a_region_open(monkeypatch):
    known = [ta.Interval("x"), ta.Interval("y")]
    empty = {c.subject: c for c in [GAP, *known, ta.Interval(OTHER, 0, 1)]}
    monkeypatch.setattr(witnesses, "MAX_CHOICES", 2)
    assert row_in(GAP)
    monkeypatch.setattr(witnesses, "MAX_CHOICES", 1)
    assert row_in(GAP) is None and is_ruled_out(empty)
    monkeypatch.setattr(witnesses, "MAX_CHOICES", 0)
    assert not is_ruled_out(empty)


def test_a_gap_that_one_sum_needs_is_no_use_if_another_must_then_have_a_value():
    forced = ta.Interval("x", inf, inf, 1.0)
    assert is_ruled_out({c.subject: c for c in [forced, ta.Interval(SUM, 0)]})
    assert row_in(forced, ta.Interval(SUM, 0, missing=1.0)) == {"x": None, "y": 0, "z": 0}


def test_an_infinite_feature_takes_its_sums_with_it():
    infinite = ta.Interval("x", sys.float_info.max)
    assert row_in(infinite, ta.Interval(SUM, 0)) == {"x": inf, "y": 0, "z": 0}
    assert is_ruled_out({c.subject: c for c in [infinite, ta.Interval(SUM, high=0, missing=0.0)]})
    finite = [ta.Interval("y", 0, 1), ta.Interval(SUM, high=0, missing=1.0)]
    assert is_ruled_out({c.subject: c for c in [infinite, *finite]})


def test_a_date_may_be_the_gap_in_a_sum_and_is_never_out_of_pythons_range():
    schema, twice = ta.Schema([ta.Continuous("day", "datetime")]), (("day", 2.0),)
    assert row_in(ta.Interval(twice, inf, inf, 1.0), schema=schema) == {"day": None}
    assert row_in(ta.Interval("day", 1e30), schema=schema) is None
    assert row_in(ta.Interval("day", -1e30, 0), schema=schema) == {"day": dt.datetime(1970, 1, 1)}


@pytest.mark.parametrize(
    ("low", "high", "markers", "x"),
    [
        (None, inf, [], 0),
        (None, inf, [0], 1),
        (None, 2.5, [], 2),
        (0, 5, [], 2),
        (100, 130, [], 120),
        (1, 3, [2], 3),
        (1, 1 + 2**-51, [], 1 + 2**-51),
        (1, 2, [1.5, 2], 1 + 2**-52),
    ],
)
def test_a_number_is_the_roundest_near_the_middle_that_marks_no_gap(low, high, markers, x):
    schema = ta.Schema([ta.Continuous("x", na_values=markers)])
    assert row_in(ta.Interval("x", low, high), schema=schema) == {"x": x}


def test_a_sum_that_a_gap_has_left_missing_takes_no_second_gap():
    other = ta.Interval((("z", 1.0), ("x", 1.0)), inf, inf, 1.0)
    assert row_in(GAP, other) == {"x": None, "y": 0, "z": 0}
