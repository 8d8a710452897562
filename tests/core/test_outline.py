"""Trees, tests and values as text."""

from types import SimpleNamespace

import pytest
from attrs import evolve

import treealg as ta
from tests.specimen import NO, SCHEMA, TREE, YES, stump
from treealg.core.outputs import output_of, prediction_of, show_value
from treealg.render.text import confidence, support


def test_a_tree_written_by_hand():
    assert str(TREE).splitlines() == [
        "y",
        "|-- a <= 1.25",
        "|   |-- sky = sun -> no  [1 no, 0 yes]",
        "|   |-- sky in {cloud, rain} -> yes  [0 no, 1 yes]",
        "|   |-- sky is missing -> no  [0.5 no, 0.5 yes]",
        "|-- a > 1.25",
        "|   |-- -2 * a + 1 * b <= 3 -> yes  [0.25 no, 0.75 yes]",
        "|   |-- -2 * a + 1 * b > 3 -> no  [1 no, 0 yes]",
    ]


def test_depth_and_digits_can_be_limited():
    assert ta.to_text(TREE, max_depth=0) == "y ..."
    assert ta.to_text(TREE, max_depth=1, digits=1) == "y\n|-- a <= 1 ...\n|-- a > 1 ..."
    assert ta.Linear({"a": 1.26}, 3.7).describe(0, SCHEMA, 1) == "1 * a <= 4"


@pytest.mark.parametrize(
    ("name", "value", "least"),
    [("max_depth", -1, 0), ("max_depth", 0.5, 0), ("digits", 0, 1), ("digits", 1.5, 1)],
)
def test_bad_limits(name, value, least):
    with pytest.raises(
        ta.TreeAlgError, match=f"`{name}` must be a whole number of at least {least}"
    ):
        ta.to_text(TREE, **{name: value})


def test_the_branch_that_takes_gaps_says_so():
    tree = stump((1, 2), (3, 4), shares=[0, 1], target=["u", "v"])
    assert str(tree) == "u, v\n|-- x <= 0 -> (1, 2)\n|-- x > 0 or missing -> (3, 4)"
    split = ta.Split(ta.Linear({"a": 1, "b": 1}, 0), [NO, NO, NO], ta.Routing([0, 0, 1]))
    assert "|-- a or b is missing -> no" in str(ta.Tree(SCHEMA, split))


def test_a_branch_lists_only_the_levels_that_can_reach_it():
    inner = ta.Split(ta.Partition("size", [["S", "M"], ["L", "XL"]]), [NO, YES])
    outer = ta.Split(ta.Partition("size", ["S", ["M", "L", "XL"]]), [inner, inner])
    assert ta.node_table(ta.Tree(SCHEMA, outer))["condition"][1:] == (
        *("size = S", "size = S", "size >= L"),
        *("size >= M", "size = M", "size >= L"),
    )
    assert inner.test.describe(0, SCHEMA) == "size <= M"
    assert ta.Partition("size", [["M", "L"]]).describe(0, SCHEMA) == "size in {M, L}"


@pytest.mark.parametrize(
    ("summary", "text"),
    [
        (ta.Summary(1, 0.5, [0, 0.5]), "1 row: 0.5 yes; P(yes) = 0.667"),
        (ta.Summary(2.345, 3, [1, 2]), "2.35 rows: 1 no, 2 yes"),
        (ta.Summary(0, 0, [0, 0]), "0 rows"),
        (ta.Summary(2, 2, [1, 2, 3]), "2 rows; P(yes) = 0.667"),
        (None, "0.333 no, 0.667 yes"),
    ],
)
def test_the_data_at_a_node(summary, text):
    assert str(ta.Tree(SCHEMA, ta.Leaf([1 / 3, 2 / 3], summary))) == f"y -> yes  [{text}]"


def test_deep_lines_state_their_depth():
    node = ta.Leaf(0)
    for _ in range(41):
        node = evolve(stump(0, 0).root, children=[node, ta.Leaf(1)])
    lines = str(ta.Tree(stump().schema, node)).splitlines()
    assert lines[40:42] == [
        "|   " * 39 + "|-- " + end for end in ("x <= 0", "(depth 41) x <= 0 -> 0")
    ]


@pytest.mark.parametrize(
    ("classes", "values", "output"),
    [
        (["a", "b"], [(1, 0), (0.5, 0.5)], "distribution"),
        (["a", "b"], [(1, 0, 0)], "number"),
        (["a", "b"], [(1, 0), (1,)], "other"),
        (["a", "b"], [("a", 0)], "other"),
        (["a", "b"], ["b", "a"], "label"),
        (["a", "b"], ["a", "c"], "other"),
        ([0, 1], [0, 1], "label"),
        ([0, 1], [0.0, 1.0], "number"),
        (None, [(1, 0)], "number"),
        (None, [1, 0.5], "number"),
        (None, [True], "other"),
        (None, [1, (1,)], "other"),
    ],
)
def test_kinds_of_value(classes, values, output):
    assert output_of(ta.Schema([], classes=classes), values) == output


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1 / 3, "0.333333"),
        (9999.1234, "9999.12"),
        (-1234567.891, "-1234567.89"),
        ("a,", '"a,"'),
        ((0.25, 0.75), "0.123456789"),
        (0.123456789, "0.123456789"),
        ((1, "a"), "(1, a)"),
    ],
)
def test_values_as_text(value, text):
    assert show_value(ta.Schema([], classes=["a", 0.123456789]), value) == text


def test_only_a_distribution_predicts_something_else():
    assert [prediction_of(SCHEMA, v) for v in [(0, 1), (0, 1, 2), 3]] == ["yes", (0, 1, 2), 3]


def test_a_class_that_is_a_number_is_set_apart_from_its_count():
    leaf = ta.Leaf(1, ta.Summary(3, 3, [1, 2]))
    assert str(ta.Tree(ta.Schema([], classes=[0, 1]), leaf)).endswith("[3 rows: 1 of 0, 2 of 1]")


def test_support_needs_a_weight_at_both_ends_and_confidence_a_class():
    bare, empty, counted = ta.Leaf(0), *(ta.Leaf(0, ta.Summary(n, n, [n, 0])) for n in (0, 2))
    assert [support(*ends) for ends in [(bare, counted), (counted, bare), (empty, counted)]] == [
        None
    ] * 3
    assert confidence(ta.Schema([], classes=["a", "b"]), counted) is None


def test_a_notebook_gets_a_picture_and_five_levels_of_text():
    root, texts = ta.Leaf(0.0), []
    for threshold in range(7):
        root = ta.Split(ta.Threshold("x", threshold), [root, ta.Leaf(1.0)])
    deep = ta.Tree(ta.Schema([ta.Continuous("x")]), root)
    deep._repr_pretty_(SimpleNamespace(text=texts.append), cycle=False)
    assert texts == [ta.to_text(deep, max_depth=5)]
    assert deep._repr_svg_() == str(ta.to_svg(deep))
