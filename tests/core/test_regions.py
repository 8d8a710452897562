from math import inf

import pytest

import treealg as ta
from tests.handmade import SCHEMA, cut, sky
from treealg.core.conditions import bounds
from treealg.core.regions import cases, reach

GAP = ta.Interval("x", inf, inf, 1)
SUM = (("x", 1.0), ("z", -2.0))


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (ta.Interval("x", high=2), "x <= 2"),
        (ta.Interval("x", low=-inf), "x > -inf"),
        (ta.Interval("x", 1, 2, 0.5), "1 < x <= 2"),
        (ta.Interval("x", 1, missing=1), "(x > 1 or missing)"),
        (ta.Interval("x"), "x is known"),
        (ta.Interval("x", missing=1), "x is anything"),
        (GAP, "x is missing"),
        (ta.Interval(SUM, 0), "1 * x - 2 * z > 0"),
        (ta.Interval(SUM[::-1], high=0), "-2 * z + 1 * x <= 0"),
        (ta.Levels("sky", "rain"), "sky = rain"),
        (ta.Levels("sky", [], 0.25), "sky is missing"),
        (ta.Levels("size", ["m", "s"]), "size <= m"),
        (ta.Levels("size", ["xl", "l"]), "size >= l"),
        (ta.Levels("size", ["l", "m"]), "size in {m, l}"),
    ],
)
def test_words(condition, words):
    assert condition.describe(SCHEMA) == words


def test_digits_round_both_ends():
    assert ta.Interval("x", 1.234, 5.678).describe(SCHEMA, 2) == "1.2 < x <= 5.7"


@pytest.mark.parametrize(
    ("a", "b", "both"), [(0.5, 0.5, 0.25), (None, 0.5, None), (None, 0, 0), (None, None, None)]
)
def test_conditions_intersect_and_their_shares_multiply(a, b, both):
    one, other = ta.Interval("x", 1, 5, a), ta.Interval("x", 2, 7, b)
    assert one & other == other & one == ta.Interval("x", 2, 5, both)
    one, other = ta.Levels("sky", ["sun", "rain"], a), ta.Levels("sky", ["rain", "cloud"], b)
    assert one & other == ta.Levels("sky", ["rain"], both)


def test_minus_infinity_is_a_value():
    below, above, gap = ta.Threshold("x", -inf).narrow({})
    assert below.has_values and above.least == -1.7976931348623157e308 and gap == GAP
    assert not ta.Threshold("x", -inf).narrow({"x": above})[0].has_values


def test_a_level_that_a_partition_lacks_is_a_gap():
    region = {"sky": ta.Levels("sky", ["sun", "fog"])}
    assert cases(sky(["sun", ["cloud", "rain"]], 0, 1), region) == [
        ((ta.Levels("sky", ["sun"]),), 0),
        ((ta.Levels("sky", ["fog"]),), None),
    ]


@pytest.mark.parametrize(
    ("x", "z", "possible"),
    [
        ((0, 1), (1, 2), [True, False, False]),
        ((2, 3), (0, 1), [False, True, False]),
        ((1, 2), (0, 1), [True, True, False]),
        ((0, inf), (0, 1), [True, True, False]),
        ((0, inf), (0, inf), [True, True, True]),
        ((1.7976931348623157e308, inf), (1.7976931348623157e308, inf), [False, False, True]),
        ((inf, inf, 1), (0, 1), [False, False, True]),
        ((0, 1, 1), (1, 2), [True, False, True]),
    ],
)
def test_bounds_on_its_features_settle_a_linear_test(x, z, possible):
    sides = ta.Linear(SUM, 0).narrow({"x": ta.Interval("x", *x), "z": ta.Interval("z", *z)})
    assert [side.has_values or bool(side.missing) for side in sides] == possible


def test_surrogates_divide_the_gaps():
    split = cut(1, 0, 1, shares=[1, 0], surrogates=[ta.Surrogate(ta.Threshold("z", 5), [None, 1])])
    assert cases(split, {"x": GAP}) == [
        ((GAP, ta.Interval("z", 5)), 1),
        ((GAP, ta.Interval("z", high=5)), None),
        ((GAP, ta.Interval("z", inf, inf, 1)), None),
    ]
    assert reach(split, {"x": GAP, "z": ta.Interval("z", 6)})[0] is None
    assert reach(split, {"x": GAP, "z": ta.Interval("z", high=5)})[1] is None


def test_gaps_reach_only_the_children_with_a_share():
    assert reach(cut(1, 0, 1, 2, shares=[0.5, 0, 0.5]), {}) == [
        {"x": ta.Interval("x", high=1, missing=1)},
        {"x": ta.Interval("x", 1)},
        {"x": GAP},
    ]


def test_bounds_leave_out_what_every_row_meets():
    region = {
        "x": ta.Interval("x"),
        "z": ta.Interval("z", high=0, missing=1),
        "sky": ta.Levels("sky", SCHEMA["sky"].levels, 1),
    }
    assert bounds(SCHEMA, region) == (region["z"],)
    assert bounds(SCHEMA, region, True) == (region["x"], region["z"])
