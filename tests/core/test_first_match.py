"""Rule lists as ordinary splits."""

import itertools
from math import inf, nan

import pytest

import treealg as ta
from tests.handmade import ROW, split, tree
from treealg.core import first_match


def listed(*rules):
    return tree(split(ta.RuleList([*rules, []]), *map(float, range(len(rules) + 1))))


@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize("low, high", [(0, inf), (None, 1), (0, 1), (None, inf), (inf, inf)])
def test_a_gap_meets_a_condition_only_if_it_says_so(low, high, missing):
    rules = listed([ta.Interval("x", low, high, missing)])
    xs = [-1, 0, 1, 2]
    meets = [(low is None or low < x) and x <= high for x in xs] + [missing]
    rows = [{**ROW, "x": x} for x in [*xs, nan]]
    assert ta.predict(ta.from_rules(rules), rows).tolist() == [1 - met for met in meets]


@pytest.mark.parametrize(
    "condition, shares",
    [
        (ta.Interval("x", low=0), (1, 0)),
        (ta.Interval("x", low=0, missing=1), (0, 1)),
        (ta.Interval("x", high=0), (0, 1)),
        (ta.Interval("x", high=0, missing=1), (1, 0)),
    ],
)
def test_one_bound_takes_one_split(condition, shares):
    ordinary = ta.from_rules(listed([condition]))
    assert (ordinary.n_leaves, ordinary.root.routing.shares) == (2, shares)


def test_a_last_rule_that_agrees_with_the_default_takes_no_split():
    rules = tree(split(ta.RuleList([[ta.Interval("x", 0)], []]), 1.0, 1.0))
    assert ta.from_rules(rules).root == ta.Leaf(1.0)


def test_a_condition_of_many_rules_or_of_short_ones_is_asked_first():
    x, z, sky = ta.Interval("x", 0), ta.Interval("z", 0), ta.Levels("sky", ["sun"])
    size = ta.Levels("size", ["s"])
    for rules, first in [([[x, z], [sky, z]], "z"), ([[x, z, size], [sky]], "sky")]:
        for order in itertools.permutations(rules):
            assert ta.from_rules(listed(*order)).root.test.feature == first


def test_the_limit_counts_splits_exactly(monkeypatch):
    rule = [ta.Interval("x", 0), ta.Interval("z", 0)]
    monkeypatch.setattr(first_match, "MOST_SPLITS", 2)
    assert ta.from_rules(listed(rule)).n_leaves == 3
    monkeypatch.setattr(first_match, "MOST_SPLITS", 1)
    with pytest.raises(ta.BudgetError) as raised:
        ta.from_rules(listed(rule))
    assert str(raised.value) == (
        "As a tree, these 2 rules need more than 1 splits, which is the limit. Work on the tree "
        "that they came from; predict, score and rule_table take a list of any length."
    )


@pytest.mark.parametrize(("missing", "shares"), [(0, (0, 1)), (1, (1, 0))])
def test_one_set_of_levels_takes_one_split(missing, shares):
    root = ta.from_rules(listed([ta.Levels("sky", ["sun"], missing)])).root
    assert (root.children, root.routing.shares) == ((ta.Leaf(0.0), ta.Leaf(1.0)), shares)


def test_a_split_that_only_refuses_a_gap_has_the_defaults_value():
    rules = ta.RuleList([[ta.Interval("x", high=0), ta.Interval("z", high=0)], []], needs=["z"])
    _, default = ta.from_rules(tree(split(rules, 1.0, 2.0))).root.children
    assert (default.test.feature, default.routing.shares, default.value) == ("z", (), 2.0)
