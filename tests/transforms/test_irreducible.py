"""`irreducible_rules` on trees that are too large for the laws to draw often, and on gaps."""

import itertools

import numpy as np
import pytest

import treealg as ta
from tests.handmade import CLASSES, cut, tree
from treealg.inference.firing import covered
from treealg.laws.rules import no_condition_of_an_irreducible_rule_can_go

CELLS = np.array(list(itertools.product([0, 1, 2, np.nan], repeat=3)))


def random_tree(seed, routing):
    rng = np.random.default_rng(seed)
    data = ta.dataset(CELLS[rng.integers(0, len(CELLS), 40)], rng.choice(["a", "b"], 40))
    return ta.grow(data, routing=routing, max_depth=5)


@pytest.mark.parametrize("routing", ["learned", "branch", "fractional"])
@pytest.mark.parametrize("seed", range(3))
def test_no_condition_and_no_rule_can_go(seed, routing):
    source = random_tree(seed, routing)
    no_condition_of_an_irreducible_rule_can_go.holds(ta.irreducible_rules, source)
    # A test of known against missing makes infinity a value apart.
    values = [0, 1, 2] if routing == "fractional" else [0, 1, 2, np.inf, np.nan]
    cells = np.array(list(itertools.product(values, repeat=3)), float)
    rules = ta.irreducible_rules(source).root.test.rules[:-1]
    rows = [covered(rule, source.schema, cells, np.arange(len(cells))) for rule in rules]
    assert set(np.concatenate(rows)) == set(range(len(cells)))
    leaves = ta.apply(source, cells)
    whole = [
        {leaves[i] for i in r} - {leaves[i] for i in np.delete(range(len(cells)), r)} for r in rows
    ]
    for own in whole:
        assert own.difference(*(other for other in whole if other is not own))


def test_one_label_is_only_a_default_with_all_the_rows():
    rows = ta.dataset({"x": [0, 1, 2]}, list("bba"))
    root = ta.irreducible_rules(ta.Tree(rows.schema, cut(0, "b", "b")), data=rows).root
    assert root.children == (ta.Leaf("b", ta.Summary(3, 3, [1, 2])),)
    assert root.value == "b"


@pytest.mark.parametrize("own, default", [("b", "b"), ([0.4, 0.6], "b"), (None, "a")])
def test_the_default_is_the_roots_label_or_else_the_first(own, default):
    leaves = ([1.0, 0], [0, 1.0]) if isinstance(own, list) else "ab"
    root = ta.irreducible_rules(tree(cut(0, *leaves, value=own), CLASSES)).root
    assert root.value == root.children[-1].value == default


def test_a_leaf_of_one_number_is_not_apart_from_itself():
    source = tree(cut(-np.inf, "a", cut(0, "b", "a", on="z")), CLASSES)
    no_condition_of_an_irreducible_rule_can_go.holds(ta.irreducible_rules, source)


def test_a_gap_fails_the_rules_of_a_tree_that_divides_it():
    rules = ta.irreducible_rules(tree(cut(0, "a", "b", shares=[0.5, 0.5]), CLASSES)).root.test.rules
    assert rules == ((ta.Interval("x", high=0),), (ta.Interval("x", low=0),), ())


def test_a_gap_meets_the_rule_of_the_child_that_takes_it():
    rules = ta.irreducible_rules(tree(cut(0, "a", "b", shares=[0, 1]), CLASSES)).root.test.rules
    assert rules == ((ta.Interval("x", high=0),), (ta.Interval("x", low=0, missing=1),), ())


def test_an_interval_does_not_displace_the_conditions_before_it():
    source = tree(cut(0, cut(0, "a", cut(1, "b", "a", on="z"), on="z"), "a"), CLASSES)
    rules = ta.irreducible_rules(source).root.test.rules
    assert (ta.Interval("x", high=0), ta.Interval("z", 0, 1)) in rules
