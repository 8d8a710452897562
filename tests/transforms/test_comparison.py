import datetime as dt
import functools
import itertools
import math
from fractions import Fraction

import pytest
import z3
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import treealg as ta
from tests.handmade import CLASSES, SCHEMA, cut, sky, split, tree
from treealg import strategies

HALVES = {"shares": [0.5, 0.5]}


def differ_by_z3(a, b, gaps):
    """Whether some row gets two values, from the trees as formulas over the reals."""
    value = {f.name: z3.Real(f.name) for f in a.schema.features}
    gap = {name: z3.Bool(f"{name}?") if gaps else z3.BoolVal(False) for name in value}
    solver = z3.Solver()
    for f in a.schema.features:
        if not isinstance(f, ta.Continuous):
            solver.add(z3.Or([value[f.name] == code for code in range(len(f.levels))]))

    def ask(test, outcomes, otherwise):
        x = value[test.feature]
        if isinstance(test, ta.Threshold):
            known = z3.If(x <= z3.RealVal(Fraction(test.threshold)), *outcomes[:2])
        else:
            known, codes = outcomes[0], a.schema[test.feature].codes
            for group, outcome in zip(test.groups, outcomes):
                known = z3.If(z3.Or([x == codes[level] for level in group]), outcome, known)
        return z3.If(gap[test.feature], otherwise, known)

    def formula(node, below):
        if not below:
            return z3.RealVal(Fraction(node.value))
        shares = [Fraction(share).limit_denominator(1000) for share in node.routing.shares]
        rest = z3.Sum([z3.RealVal(share) * child for share, child in zip(shares, below)])
        for s in reversed(node.routing.surrogates):
            rest = ask(s.test, [rest if i is None else below[i] for i in s.branches], rest)
        return ask(node.test, below, rest)

    solver.add(ta.fold(a, formula) != ta.fold(b, formula))
    return solver.check() == z3.sat


@st.composite
def pairs(draw, routings):
    """A tree with: another; itself in another's shape; or that with one leaf changed."""
    schema = draw(strategies.schemas(task="regression"))
    a, other = (draw(strategies.trees(schema, routings=routings)) for _ in range(2))
    kind = draw(st.sampled_from(["unrelated", "reshaped", "nearly"]))
    if kind == "unrelated":
        return a, other
    b = ta.restrict(ta.substitute(other, lambda _: a), {})
    if kind == "nearly":
        path = draw(st.sampled_from([row["path"] for row in ta.node_table(b) if row["leaf"]]))
        b = ta.graft(b, path, ta.Leaf(7.0))
    return a, b


@pytest.mark.parametrize("gaps", [False, True])
@given(pair=pairs(strategies.ROUTINGS))
def test_agrees_with_z3(gaps, pair):
    same = ta.equivalent(*pair, include_missing=gaps, tolerance=1e-12)
    assert same != differ_by_z3(*pair, gaps)


@functools.cache
def every_node(splits, routings):
    if not splits:
        return [ta.Leaf(0), ta.Leaf(1)]
    tests = [ta.Threshold("x", 0), ta.Threshold("x", 1), ta.Partition("b", ["p", "q"])]
    return [
        split(test, left, right, shares=shares)
        for size in range(splits)
        for left in every_node(size, routings)
        for right in every_node(splits - 1 - size, routings)
        for test in tests
        for shares in routings
    ]


@pytest.mark.parametrize(
    ("gaps", "splits", "routings"), [(False, 2, ((),)), (True, 1, ((1, 0), (0, 1), (0.5, 0.5)))]
)
def test_agrees_with_brute_force_on_every_pair_of_small_trees(gaps, splits, routings):
    schema = ta.Schema([ta.Continuous("x"), ta.Nominal("b", ["p", "q"])])
    rows = list(itertools.product([0, 1, 2] + [None] * gaps, ["p", "q"] + [None] * gaps))
    trees = [ta.Tree(schema, n) for size in range(splits + 1) for n in every_node(size, routings)]
    tables = [ta.predict(t, rows).tolist() for t in trees]
    assert len(trees) == (38 if gaps else 158)
    for (a, left), (b, right) in itertools.combinations(zip(trees, tables), 2):
        assert ta.equivalent(a, b, include_missing=gaps) == (left == right)


@pytest.mark.parametrize(
    ("low", "high", "x"),
    [
        (1, 2, 2),
        (0.1, 0.3, 0.2),
        (1, 1 + 2**-52, 1 + 2**-52),
        (0, 5e-324, 5e-324),
        (1e308, 1.7e308, 1.3e308),
        (-math.inf, -1.7976931348623157e308, -1.7976931348623157e308),
    ],
)
def test_a_counterexample_fits_between_any_two_cuts(low, high, x):
    row = ta.counterexample(tree(cut(low, 0, 1)), tree(cut(high, 0, 1)))
    assert low < row["x"] <= high and row["x"] == pytest.approx(x, rel=0.1)


@pytest.mark.parametrize(
    ("root", "x"),
    [
        (cut(-math.inf, 1, 0), -math.inf),
        (cut(1.7976931348623157e308, 0, 1), math.inf),
        (cut(5, 0, 1), 6),
        (cut(5, 1, 0), 4),
    ],
)
def test_a_counterexample_at_an_open_end(root, x):
    assert ta.counterexample(tree(root), tree(0)) == {"x": x, "z": 0, "sky": "sun", "size": "s"}


@pytest.mark.parametrize(
    ("unit", "low", "high", "cell"),
    [
        ("datetime", 86_400e6, 5 * 86_400e6, dt.datetime(1970, 1, 4)),
        ("utc", 0.5, 1.5, dt.datetime(1970, 1, 1, 0, 0, 0, 1, dt.UTC)),
        ("time", 1e6, 5e6, dt.time(0, 0, 3)),
        ("duration", -3e6, -1e6, dt.timedelta(seconds=-2)),
    ],
)
def test_a_counterexample_gives_dates_as_dates(unit, low, high, cell):
    a, b = (tree(cut(t, 0, 1), ta.Schema([ta.Continuous("x", unit)])) for t in (low, high))
    row = ta.counterexample(a, b)
    assert row == {"x": cell} and ta.predict(a, row) != ta.predict(b, row)


@pytest.mark.parametrize("ask", [ta.equivalent, ta.disagreement])
def test_cuts_within_one_microsecond_are_refused(ask):
    a, b = (tree(cut(t, 0, 1), ta.Schema([ta.Continuous("x", "duration")])) for t in (0.2, 0.7))
    with pytest.raises(ta.TreeAlgError, match="no such row was found and none was ruled out"):
        ask(a, b)


def test_a_counterexample_is_no_marker_of_a_gap():
    schema = ta.Schema([ta.Continuous("x", na_values=[6])])
    assert ta.counterexample(tree(cut(5, 0, 1), schema), tree(0, schema))["x"] not in (5, 6)


def test_labels_and_values():
    a, b, c = (tree(value, CLASSES) for value in [(0.6, 0.4), (0.7, 0.3), "a"])
    assert ta.equivalent(a, b) and ta.equivalent(a, c)
    assert not ta.equivalent(a, b, by="value", tolerance=0.09)
    assert ta.equivalent(a, b, by="value", tolerance=0.11)
    assert ta.equivalent(c, tree((1, 0), CLASSES), by="value")
    assert not ta.equivalent(a, tree(a.root, evolve(CLASSES, loss=[[0, 1], [9, 0]])))


def test_only_rounding_is_forgiven_by_default():
    assert ta.equivalent(tree(0.1 + 0.2), tree(0.3))
    assert not ta.equivalent(tree(1e9), tree(1e9 + 1e-2))
    assert not ta.equivalent(tree(0), tree(1e-30))
    assert not ta.equivalent(tree((1, 2)), tree((1, 2, 3)))
    numbered = evolve(SCHEMA, classes=[0, 1])
    assert not ta.equivalent(tree(0, numbered), tree(1, numbered), tolerance=5)


def test_a_level_that_one_tree_lacks_is_missing_to_it():
    def over(levels, shares):
        root = sky(["sun", levels], 0, 1, shares=shares)
        return tree(root, ta.Schema([ta.Nominal("sky", ["sun", *levels])]))

    assert ta.equivalent(over(["rain"], [1, 0]), over(["rain", "fog"], [1, 0]))
    gaps = {"include_missing": True}
    assert ta.equivalent(over(["rain"], [0, 1]), over(["rain", "fog"], [0, 1]), **gaps)
    row = ta.counterexample(over(["rain"], [1, 0]), over(["rain", "fog"], [1, 0]), **gaps)
    assert row == {"sky": "fog"}


def test_trees_with_no_level_in_common_have_no_complete_row():
    a, b = (tree(1, ta.Schema([ta.Nominal("sky", [level])])) for level in ("sun", "fog"))
    assert ta.equivalent(a, b, include_missing=True)
    with pytest.raises(ta.TreeAlgError, match="no level of 'sky' in common"):
        ta.equivalent(a, b)


def test_gaps_are_used_only_if_need_be_and_a_refusal_is_a_difference():
    gaps, mixing = {"include_missing": True}, tree(cut(0, 1, 1, **HALVES))
    assert ta.counterexample(tree(cut(0, cut(0, 1, 1, on="z"), 2)), mixing, **gaps)["z"] == 0
    assert ta.equivalent(mixing, tree(1), **gaps)
    assert ta.disagreement(tree(cut(0, 1, 1)), mixing, **gaps).rows[0][:2] == ("refused", 1)
    labels = tree(cut(0, "a", "a", **HALVES), CLASSES)
    assert ta.counterexample(labels, tree("a", CLASSES), **gaps)["x"] is None


def test_the_budget_bounds_gaps_but_not_complete_rows():
    a = tree(cut(0, cut(0, 0, 1, on="z", **HALVES), cut(0, 1, 2, on="z", **HALVES), **HALVES))
    b = tree(cut(0, cut(0, 0, 1, **HALVES), cut(0, 1, 2, **HALVES), on="z", **HALVES))
    assert ta.equivalent(a, b, max_regions=1) and ta.equivalent(a, b, include_missing=True)
    with pytest.raises(ta.TreeAlgError, match="more than max_regions=5"):
        ta.equivalent(a, b, include_missing=True, max_regions=5)


def plane(x, z, threshold, *children):
    return split(ta.Linear({"x": x, "z": z}, threshold), *(children or (0, 1)))


@pytest.mark.parametrize(
    "other", [plane(1, 1, 1.001), plane(1, 1.01, 1), plane(-1, 1, 1), cut(1, 0, 1), cut(-500, 0, 1)]
)
def test_linear_tests_that_differ_get_a_counterexample(other):
    a, b = tree(plane(1, 1, 1)), tree(other)
    row = ta.counterexample(a, b)
    assert ta.predict(a, row) != ta.predict(b, row)


def test_linear_tests_are_proved_equivalent_or_refused():
    assert ta.equivalent(tree(plane(1, 1, 1)), tree(plane(1, 1, 0, 0, plane(1, 1, 1))))
    corner = tree(cut(0, cut(0, 0, 1, on="z"), 1))
    assert ta.equivalent(tree(plane(1, 1, 1, corner.root, 1)), corner)
    assert ta.equivalent(tree(plane(1, 1, 1)), tree(plane(2, 2, 2)))
    assert ta.equivalent(tree(plane(1, 1, 1, plane(3, 3, 4), 1)), tree(plane(1, 1, 1)))
    with pytest.raises(ta.TreeAlgError, match="none was ruled out"):
        ta.equivalent(tree(plane(1, 1, 0, plane(1, -1, 0, cut(0, 0, 1), 0), 0)), tree(0))


def test_planes_that_differ_only_in_rounding_are_told_apart():
    a, b = tree(plane(1, 1, 1)), tree(plane(3, 3, 3))
    row = ta.counterexample(a, b)
    assert ta.predict(a, row) != ta.predict(b, row)


def test_a_gap_in_a_linear_test_can_be_the_counterexample():
    a, b = (tree(evolve(plane(1, 1, 1), routing=ta.Routing(s))) for s in ([1, 0], [0, 1]))
    assert ta.counterexample(a, b, include_missing=True)["x"] is None


@pytest.mark.parametrize(
    ("other", "settings", "message"),
    [
        (tree(1), {}, "one predicts 'a', 'b', and another numbers"),
        (tree("a", evolve(CLASSES, classes=["a", "c"])), {}, "classes clash"),
        (tree("a", evolve(CLASSES, classes=["b", "a"])), {"by": "value"}, "classes clash"),
        (tree("a", CLASSES), {"by": "labels"}, "Did you mean 'label'"),
        (tree("a", CLASSES), {"tolerance": -1}, "`tolerance` must be"),
        (tree("a", CLASSES), {"max_regions": 0}, "`max_regions` must be"),
        ("a", {}, "must be a Tree"),
    ],
)
def test_bad_comparisons_are_refused(other, settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.equivalent(tree("a", CLASSES), other, **settings)


def test_labels_compare_across_class_lists():
    assert ta.equivalent(tree((0, 1), CLASSES), tree((1,), evolve(CLASSES, classes=["b"])))


def test_disagreement_is_sorted_by_weight_and_says_which_is_right():
    table = {"x": [0, 0, 2, 2, 2, None, 4], "y": list("abbbaab")}
    data = ta.dataset(table, target="y", weights=[1, 1, 2, 1, 1, 4, 0])
    a, b = tree(cut(1, "a", cut(3, "a", "b")), data.schema), tree(cut(3, "b", "a"), data.schema)
    b = tree(cut(1, "b", b.root), data.schema)
    found = ta.disagreement(a, b, data=data)
    assert [(*row[:-1], str(row[-1])) for row in found.rows] == [
        ("a", "b", 3, 0.4, 0.75, 0.25, "b", "1 < x <= 3"),
        ("a", "b", 2, 0.2, 0.5, 0.5, "neither", "x <= 1"),
    ]
    assert str(found.to_pandas()["region"][1]) == str(found.to_polars()["region"][1]) == "x <= 1"
    assert ta.restrict(b, found["region"][0]) == tree("b", data.schema)
    assert str(ta.disagreement(a, b)["region"][2]) == "x > 3"


def test_disagreement_on_numbers_has_squared_errors():
    data = ta.dataset({"x": [0, 0, 2], "y": [1.0, 2.5, 9.0]}, target="y")
    found = ta.disagreement(tree(cut(1, 2, 5), data.schema), tree(5, data.schema), data=data)
    assert [row[:-1] for row in found.rows] == [(2, 5, 2, 2 / 3, 0.625, 11.125, "a")]


def test_leaves_of_one_label_make_one_region():
    a = tree(cut(0, cut(0, (0.9, 0.1), (0.8, 0.2), on="z"), (0, 1)), CLASSES)
    b = tree((0, 1), CLASSES)
    assert list(map(str, ta.disagreement(a, b)["region"])) == ["x <= 0"]
    assert ta.disagreement(a, b, by="value")["a"] == ((0.9, 0.1), (0.8, 0.2))


def test_labels_compare_whatever_the_order_of_the_classes():
    assert ta.equivalent(tree((0, 1), CLASSES), tree((1, 0), evolve(CLASSES, classes=["b", "a"])))


def test_a_number_is_within_tolerance_of_one_that_is_also_a_class():
    numbered = evolve(SCHEMA, classes=[0, 1])
    assert ta.equivalent(tree(1, numbered), tree(1.25, numbered), tolerance=0.5)


def test_a_nominal_feature_may_belong_to_one_tree_alone():
    lone = tree(cut(0, 0, 1), ta.Schema([ta.Continuous("x")]))
    assert ta.equivalent(lone, tree(lone.root)) and ta.equivalent(tree(lone.root), lone)


def test_trees_with_the_same_workings_take_no_budget():
    def ladder(last):
        below = cut(0, 1, cut(1, 2, 3, on="z", **HALVES), on="z", **HALVES)
        return tree(cut(0, below, cut(1, below, last, **HALVES), **HALVES))

    assert ta.equivalent(ladder(4), ladder(4), include_missing=True, budget=1)


def test_shares_that_are_alike_are_merged_before_gaps_are_divided():
    even = (0.5, 0.5)
    idle = tree(cut(0, cut(0, even, even, on="z", **HALVES), even, **HALVES), CLASSES)
    assert ta.equivalent(idle, tree((0.6, 0.4), CLASSES), include_missing=True, budget=1)


def test_the_budget_counts_the_whole_and_each_of_its_parts():
    a, b = tree(cut(0, 1, 3, **HALVES)), tree(2)
    assert len(ta.disagreement(a, b, include_missing=True, budget=4)) == 2
    with pytest.raises(ta.BudgetError):
        ta.disagreement(a, b, include_missing=True, budget=3)


def test_a_divided_row_is_refused_by_a_tree_of_words():
    words = tree(cut(0, "low", "low", **HALVES))
    table = ta.disagreement(words, tree("low"), include_missing=True)
    assert [(*row[:2], str(row[2])) for row in table.rows] == [("refused", "low", "x is missing")]


def test_a_region_may_be_given_as_an_iterator():
    a, b = tree(cut(0, 0, 1)), tree(0)
    assert len(ta.disagreement(a, b, where=iter([ta.Interval("x", high=0)]))) == 0


def test_a_region_that_is_an_iterator_also_binds_the_search_of_complete_rows():
    where = iter([ta.Interval("x", high=0)])
    assert ta.equivalent(tree(cut(0, 0, 1)), tree(0), where=where, include_missing=True)


def test_fractions_of_one_row_go_on_through_their_own_subtrees():
    by_z = [cut(0, 0, value, on="z") for value in (4, 8)]
    table = ta.disagreement(tree(cut(0, *by_z, **HALVES)), tree(0), where={"x": None}, budget=9)
    assert table["a"] == (6,)


@pytest.mark.parametrize(("missing", "rain"), [(0.0, 0), (1.0, 1)])
def test_a_level_that_a_rule_list_lacks_meets_a_rule_if_a_gap_does(missing, rain):
    few, many = (ta.Schema([ta.Nominal("sky", ["sun", "cloud", *more])]) for more in ([], ["rain"]))
    rules = tree(split(ta.RuleList([[ta.Levels("sky", ["sun"], missing)], []]), 1, 0), few)
    wide = tree(sky(["sun", "cloud", "rain"], 1, 0, rain, shares=[0, 0, 1]), many)
    assert ta.equivalent(rules, wide, include_missing=True)
