import itertools
import operator

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import treealg as ta
from tests.handmade import CLASSES, SCHEMA, at, cut, revalidated, sky, split, tree
from treealg import strategies

HALVES = {"shares": [0.5, 0.5]}


def over(levels, root, kind=ta.Nominal):
    return tree(root, ta.Schema([kind("sky", levels)]))


def test_no_unreachable_branch_is_built():
    a = tree(sky(["sun", ["cloud", "rain"]], 1, 2))
    b = tree(sky(["sun", "cloud", "rain"], 10, 20, 30))
    assert ta.add(a, b) == tree(
        sky(["sun", ["cloud", "rain"]], 11, sky([["sun", "cloud"], "rain"], 22, 32))
    )


def test_splits_get_combined_values_if_all_have_one():
    a, b = tree(cut(0, 1, 2, value=1.5)), tree(cut(0, 10, 20, on="z", value=15))
    assert [node.value for node in ta.walk(ta.add(a, b).root)] == [16.5, 16, 11, 21, 17, 12, 22]
    assert ta.add(a, tree(cut(0, 1, 2))).root.value is None


def test_fractional_trees_combine_to_one_that_refuses_gaps():
    combined = ta.combine(max, tree(cut(0, 0, 4, **HALVES)), tree(3))
    with pytest.raises(ta.TreeAlgError, match="route_missing"):
        at(combined, x=None)
    assert at(ta.route_missing(combined, by="majority"), x=None) == 3


def test_gaps_are_exact_when_rows_move_whole_unless_waived():
    a, b = tree(cut(0, 1, 2, shares=[1, 0])), tree(cut(5, 10, 20, 30, shares=[0, 0, 1]))
    assert [at(ta.add(a, b), x=x) for x in (0, 5, 6, None)] == [11, 12, 22, 31]
    assert (ta.add(a, b).n_leaves, ta.add(a, b, include_missing=False).n_leaves) == (4, 3)


def test_a_tree_with_surrogates_combines_with_itself_in_step():
    x = np.random.default_rng(0).normal(size=(80, 1)) + np.random.default_rng(1).normal(
        size=(80, 3)
    )
    source = ta.grow(ta.dataset(x, x.sum(1)), routing="surrogate", max_depth=4)
    assert source.root.routing.surrogates
    assert ta.subtract(source, source).n_leaves == source.n_leaves


@st.composite
def trees_over_different_levels(draw, routings):
    def one():
        levels = st.lists(st.sampled_from("bcd"), min_size=1, unique=True).map(lambda s: ["a", *s])
        names = draw(st.lists(st.sampled_from("pqr"), min_size=2, unique=True))
        schema = ta.Schema([ta.Nominal(name, draw(levels)) for name in names])
        return draw(strategies.trees(schema, routings=routings))

    return one(), one()


GRID = [dict(zip("pqr", row)) for row in itertools.product([*"abcd", None], repeat=3)]


@given(trees_over_different_levels(["majority", "surrogate", "branch"]))
def test_different_columns_and_levels_combine_exactly(pair):
    a, b = pair
    left, right = ta.predict(a, GRID), ta.predict(b, GRID)
    assert np.array_equal(ta.predict(revalidated(ta.subtract(a, b)), GRID), left - right)
    assert ta.equivalent(a, b, include_missing=True) == np.array_equal(left, right)
    substituted = revalidated(ta.substitute(a, lambda v: ta.scale(b, by=v)))
    assert np.array_equal(ta.predict(substituted, GRID), left * right)


def test_a_level_that_a_fractional_tree_lacks_gets_its_mixture_and_is_never_guessed():
    a = over(["sun", "rain"], sky(["sun", "rain"], 1, 2, **HALVES))
    b = over(["sun", "fog"], sky(["sun", "fog"], 10, 20, shares=[1, 0]))
    combined = revalidated(ta.add(a, b))
    assert [at(combined, sky=level) for level in ("sun", "rain", "fog")] == [11, 12, 21.5]
    narrow = revalidated(ta.add(a, b, max_leaves=1))
    assert at(narrow, sky="sun") == 11
    for result, level in (narrow, "rain"), (narrow, "fog"), (combined, None), (combined, "hail"):
        with pytest.raises(ta.TreeAlgError, match="is missing 'sky'"):
            at(result, sky=level)
    assert at(ta.add(a, over(["fog"], 10)), sky="rain") == 12


def test_ordinal_levels_interleave_and_markers_add_up():
    a, b = over(["s", "l"], 1, ta.Ordinal), over(["s", "m", "l"], 1, ta.Ordinal)
    assert ta.add(a, b).schema["sky"] == ta.Ordinal("sky", ["s", "m", "l"])
    a, b = (tree(1, ta.Schema([ta.Continuous("x", na_values=[m])])) for m in "?-")
    assert ta.add(a, b).schema["x"].na_values == ("?", "-")


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (tree(1), tree(1, ta.Schema([ta.Nominal("x", [1])])), "reads 'x' as Continuous"),
        (tree(1), tree(1, ta.Schema([ta.Continuous("x", "time")])), "unit='time'"),
        (tree(1), over(["sun"], 1, ta.Ordinal), "another as Ordinal"),
        (over([1, 2], 1, ta.Ordinal), over([2, 1], 1, ta.Ordinal), "rank the levels of 'sky'"),
        (tree(1), tree("a", CLASSES), "classes clash"),
        (tree("a", CLASSES), tree("a", evolve(CLASSES, classes=["b", "a"])), "same order"),
        (tree("a", CLASSES), tree("a", evolve(CLASSES, loss=[[0, 1], [2, 0]])), "same loss="),
        (tree(1), tree((1, 2)), "differ in shape"),
        (tree((1,)), tree((1, 2)), "differ in shape"),
        (tree(1), tree("text"), "needs numbers or distributions"),
        ([tree(1)], tree(1), r"write \*trees"),
    ],
)
def test_clashes_are_refused(a, b, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.add(a, b)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: ta.combine(t, t), r"not Tree. Write combine\(f, a, b\)"),
        (lambda t: ta.combine(max), "one or more trees"),
        (lambda t: ta.average(), "one or more trees"),
        (lambda t: ta.combine(lambda v: {}, t), "returned {}"),
        (lambda t: ta.add(t, t, max_leaves=0), "`max_leaves` must be"),
        (lambda t: ta.average(t, t, weights=[1]), "each of the 2 trees"),
        (lambda t: ta.average(t, weights=[0]), "not all zero"),
        (lambda t: ta.average(t, t, weights=[2, -1]), "at least 0"),
        (lambda t: ta.scale(t, by="2"), "`by` must be a number"),
        (lambda t: ta.vote(t), "predict classes can vote"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        call(tree(1))


def test_the_budget_counts_leaves():
    a, b = tree(cut(0, 1, 2)), tree(cut(0, 1, 2, on="z"))
    assert ta.combine(operator.mul, a, b, max_leaves=4).n_leaves == 4
    with pytest.raises(ta.TreeAlgError, match="more than max_leaves=3"):
        ta.combine(operator.mul, a, b, max_leaves=3)


def test_arithmetic():
    assert ta.average(tree(1), tree(5), weights=[3, 1]) == tree(2)
    assert ta.subtract(tree((5, 1)), tree((1, 3))) == tree((4, -2))
    assert ta.scale(tree((1, 2)), by=-2) == tree((-2, -4))
    assert ta.average(tree("a", CLASSES), tree((0.5, 0.5), CLASSES)).root.value == (0.75, 0.25)


def test_votes_count_each_trees_own_label():
    costly = evolve(CLASSES, loss=[[0, 1], [9, 0]])
    voters = [tree(p, costly) for p in [(0.8, 0.2), (1, 0), (1, 0), (1, 0)]]
    assert ta.vote(*voters) == tree((0.75, 0.25), CLASSES)
    assert at(ta.vote(*voters, weights=[4, 1, 1, 1])) == "b"


def test_linear_tests_that_leave_no_row_still_combine():
    def plane(threshold, *children):
        return split(ta.Linear({"x": 1, "z": 1}, threshold), *children)

    a = tree(plane(5, 0, cut(1, cut(1, 1, 2, on="z"), 3)))
    combined = revalidated(ta.add(a, tree(plane(6, 10, plane(4, 20, 30)), SCHEMA)))
    assert [at(combined, x=x, z=z) for x, z in [(0, 0), (0, 6), (7, 0)]] == [10, 12, 33]


def test_surrogates_can_hide_that_no_row_takes_a_branch():
    """A region is a box, and the rows that a split with surrogates sends one way are several."""
    schema = ta.Schema(map(ta.Continuous, "xz"))

    def stump(threshold):
        routing = ta.Routing([1, 0], [ta.Surrogate(ta.Threshold("z", threshold), [0, 1])])
        root = ta.Split(ta.Threshold("x", threshold), [ta.Leaf("l"), ta.Leaf("r")], routing)
        return ta.Tree(schema, root)

    both = ta.combine(lambda a, b: a + b, stump(0), stump(1))
    rows = [{"x": x, "z": z} for x in (0, 1, 2, None) for z in (0, 1, 2, None)]
    assert (both.n_leaves, set(ta.predict(both, rows))) == (4, {"ll", "rl", "rr"})


def test_weights_may_add_up_to_less_than_one_but_not_to_infinity():
    assert ta.average(tree(0.0), tree(4.0), weights=[0.375, 0.125]).root.value == 1
    with pytest.raises(ta.TreeAlgError, match="weights"):
        ta.average(tree(0.0), tree(4.0), weights=[1e308, 1e308])
    with pytest.raises(ta.TreeAlgError, match="weights"):
        ta.average(tree(0.0), tree(4.0), weights=[2, -1])


def test_a_vote_keeps_to_the_limit_on_leaves():
    voters = [tree(cut(0, "a", "b", on=name), CLASSES) for name in "xz"]
    with pytest.raises(ta.TreeAlgError, match="max_leaves"):
        ta.vote(*voters, max_leaves=2)


def test_the_limit_on_leaves_is_a_whole_number_from_one():
    assert ta.add(tree(1.0), tree(2.0), max_leaves=1).root.value == 3
    with pytest.raises(ta.TreeAlgError, match="whole"):
        ta.add(tree(1.0), tree(2.0), max_leaves=1.5)


def test_a_combined_split_has_a_value_and_no_summary():
    stump = tree(cut(0, 1.0, 3.0, value=2.0, summary=ta.Summary(2, 2, [2, 4, 2])))
    root = ta.add(stump, tree(1.0)).root
    assert (root.value, root.summary) == (3, None)


def test_a_new_level_goes_where_a_gap_would_by_way_of_the_surrogates():
    narrow = ta.Schema([ta.Continuous("x"), ta.Nominal("sky", ["sun", "cloud"])])
    stand_in = ta.Surrogate(ta.Threshold("x", 0), [1, 0])
    stump = sky(["sun", "cloud"], 1.0, 3.0, shares=[1, 0], surrogates=[stand_in], value=2.0)
    total = ta.add(tree(stump, narrow), tree(10.0))
    assert [at(total, sky="rain", x=x) for x in (0, 1, None)] == [13, 11, 11]
    assert total.root.children[-1].value == 12
