"""What `expand_missing` builds, node by node."""

import itertools
from math import nan

import pytest

import treealg as ta
from tests.handmade import ROW, at, cut, revalidated, sky, tree

HALVES = [0.5, 0.5]
GRID = [{**ROW, "x": x, "z": z} for x, z in itertools.product([-1, 0.5, 1.5, 3, nan], repeat=2)]


def test_a_split_over_a_mixture_has_its_mean_and_no_summary():
    summary = ta.Summary(2, 2, [2, 4, 2])
    inner = cut(0, 1.0, 3.0, on="z", shares=HALVES, value=2.0, summary=summary)
    source = tree(cut(0, inner, 10.0, shares=[0.75, 0.25], value=4.0))
    own, _, mixed = ta.expand_missing(source).root.children
    assert (own.value, own.summary) == (2, summary)
    assert (mixed.value, mixed.summary) == (4, None)
    assert [leaf.value for leaf in mixed.children] == [3.25, 4.75, 4]


def test_every_subtree_of_a_wide_mixture_counts_and_the_first_is_asked_first():
    below = [cut(n, 2.0**n, 10.0**n + 5, on="z", shares=[0.25, 0.75]) for n in range(3)]
    source = tree(sky(["sun", "cloud", "rain"], *below, shares=[0.5, 0.25, 0.25]))
    expanded, rows = revalidated(ta.expand_missing(source)), [{**r, "sky": None} for r in GRID]
    assert ta.predict(expanded, rows) == pytest.approx(ta.predict(source, rows))
    splits = [node for node in ta.walk(expanded.root.children[-1]) if node.children]
    assert [node.test.threshold for node in splits] == [0, 1, 2]


def test_a_later_surrogate_places_what_the_first_cannot():
    first = ta.Surrogate(ta.Threshold("z", 0), [0, 1])
    second = ta.Surrogate(ta.Partition("sky", ["sun", ["cloud", "rain"]]), [1, None])
    source = tree(cut(0, 0.0, 8.0, shares=[0.75, 0.25], surrogates=[first, second]))
    expanded = revalidated(ta.expand_missing(source))
    cases = [(0, "sun"), (nan, "sun"), (nan, "rain"), (nan, None)]
    assert [at(expanded, x=nan, z=z, sky=level) for z, level in cases] == [0, 8, 2, 2]


def test_a_refusal_below_a_mixture_is_still_one():
    expanded = ta.expand_missing(tree(cut(0, cut(-1, 1.0, 2.0), 3.0, shares=HALVES)))
    assert [at(expanded, x=x) for x in (-1, 0, 1)] == [1, 2, 3]
    with pytest.raises(ta.TreeAlgError, match="'x'"):
        at(expanded, x=nan)


def test_a_split_that_is_left_alone_loses_the_branch_that_no_row_takes():
    source = tree(cut(0, cut(1, 1.0, 2.0, shares=[1, 0]), 3.0, shares=HALVES))
    assert [child.value for child in ta.expand_missing(source).root.children] == [1, 3, 2]


def test_the_budget_counts_steps_exactly():
    stump = tree(cut(0, 1.0, 3.0, shares=HALVES))
    assert ta.expand_missing(stump, budget=5).n_leaves == 3
    with pytest.raises(ta.TreeAlgError, match="budget of 4 steps"):
        ta.expand_missing(stump, budget=4)


def test_leaves_that_are_met_before_a_split_are_mixed_once():
    below = cut(0, 4.0, 8.0, on="z", shares=[1, 0])
    source = tree(sky(["sun", "cloud", "rain"], 1.0, 2.0, below, shares=[0.25, 0.25, 0.5]))
    mixed = ta.expand_missing(source, budget=14).root.children[-1]
    assert [leaf.value for leaf in mixed.children] == [2.75, 4.75]
