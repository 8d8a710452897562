"""How conditions and tests read, with gaps, infinities and rounding."""

from math import inf, nextafter

import pytest

import treealg as ta
from tests.handmade import SCHEMA, SKY
from treealg.core.conditions import LARGEST

SUM = (("x", -1 / 3), ("z", 2.0))


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (ta.Interval("x"), "x is known"),
        (ta.Interval("x", missing=1), "x is anything"),
        (ta.Interval("x", inf, inf, 1), "x is missing"),
        (ta.Interval("x", high=LARGEST), "x is known"),
        (ta.Interval("x", high=LARGEST, missing=1), "(x < inf or missing)"),
        (ta.Interval("x", LARGEST), "x is inf"),
        (ta.Interval("x", LARGEST, missing=1), "x is missing or inf"),
        (ta.Interval("x", 1 - 2**-53, 1), "x = 1"),
        (ta.Interval("x", 1 / 3, LARGEST), "0.33 < x < inf"),
        (ta.Interval("x", 1 / 3, 2 / 3), "0.33 < x <= 0.67"),
        (ta.Interval("x", 1 / 3, missing=1), "(x > 0.33 or missing)"),
        (ta.Interval("x", 1 / 3, missing=0.5), "x > 0.33"),
        (ta.Interval(SUM, high=2 / 3), "-0.33 * x + 2 * z <= 0.67"),
        (ta.Levels("sky", SKY.levels), "sky is known"),
        (ta.Levels("sky", SKY.levels, 1), "sky is anything"),
        (ta.Levels("sky", [], 1), "sky is missing"),
        (ta.Levels("size", ["m", "s"]), "size <= m"),
        (ta.Levels("size", ["m", "l", "xl"]), "size >= m"),
        (ta.Levels("size", ["l", "m"]), "size in {m, l}"),
    ],
)
def test_a_condition(condition, words):
    assert condition.describe(SCHEMA, 2) == words


@pytest.mark.parametrize(
    ("test", "sides"),
    [
        (ta.Threshold("x", LARGEST), ["x < inf", "x is inf"]),
        (ta.Threshold("x", 1 / 3), ["x <= 0.33", "x > 0.33"]),
        (ta.Linear(SUM, 2 / 3), ["-0.33 * x + 2 * z <= 0.67", "-0.33 * x + 2 * z > 0.67"]),
    ],
)
def test_a_test(test, sides):
    assert [test.describe(branch, SCHEMA, 2) for branch in (0, 1)] == sides


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (ta.Interval("x", nextafter(1 / 3, 0), 1 / 3), "x = 0.33"),
        (ta.Levels("only", ["one"]), "only = one"),
    ],
)
def test_a_condition_that_one_value_meets_names_it(condition, words):
    schema = ta.Schema([ta.Continuous("x"), ta.Nominal("only", ["one"])])
    assert condition.describe(schema, 2) == words


def test_the_branch_for_gaps_of_a_sum_with_surrogates_names_its_features():
    routing = ta.Routing([0, 0, 1], [ta.Surrogate(ta.Threshold("w", 0), [0, 1])])
    root = ta.Split(ta.Linear({"x": 1, "z": 1}, 0), map(ta.Leaf, [1, 2, 3]), routing)
    table = ta.rule_table(ta.Tree(ta.Schema(map(ta.Continuous, "xzw")), root))
    assert table["conditions"][2] == "x or z is missing"
