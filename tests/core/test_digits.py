"""How numbers are rounded in text."""

import pytest

import treealg as ta
from tests.handmade import SCHEMA, cut, tree
from treealg.core.outputs import show_value
from treealg.core.plain import show_count
from treealg.core.rules import Branch

THIRD = 1 / 3


@pytest.mark.parametrize(
    "condition, words",
    [
        (ta.Interval("x", high=THIRD), "x <= 0.33"),
        (ta.Interval("x", low=THIRD), "x > 0.33"),
        (ta.Interval((("x", THIRD), ("z", -THIRD)), low=0), "0.33 * x - 0.33 * z > 0"),
        (Branch(ta.Threshold("x", THIRD), ta.Routing(), 0), "x <= 0.33"),
    ],
)
def test_digits_round_a_condition(condition, words):
    assert condition.describe(SCHEMA, 2) == words


@pytest.mark.parametrize("flatten", [ta.rules, ta.irreducible_rules])
def test_digits_round_rules(flatten):
    text = ta.to_text(flatten(tree(cut(THIRD, 1.0, 2.0))), digits=2)
    assert text.splitlines()[1] == "IF x <= 0.33 THEN 1"


def test_a_small_count_keeps_two_digits_and_another_two_decimals():
    assert [show_count(n) for n in (0.0123, 1.056)] == ["0.012", "1.06"]


def test_a_large_value_keeps_two_decimals():
    assert [show_value(SCHEMA, n) for n in (9999.126, 10000.126)] == ["9999.13", "10000.13"]


def test_a_negative_duration_has_one_sign():
    assert ta.Continuous("wait", "duration").show(-3600e6) == "-1:00:00"
