"""Schemas, nodes and trees, and the ways to walk and address them."""

import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone

import numpy as np
import pytest
from attrs import evolve
from attrs.exceptions import FrozenInstanceError

import treealg as ta
from tests.specimen import BY_SKY, BY_SUM, EVEN, NO, SCHEMA, TREE, YES, stump
from treealg.core import dates, walks
from treealg.core.best_first import best_first
from treealg.core.nodes import levels
from treealg.core.paths import locate, with_paths
from treealg.core.recursion import bottom_up, fold_walk, refold, walk_with
from treealg.core.tree import memoised, remembering

NODES = [TREE.root, BY_SKY, NO, YES, EVEN, BY_SUM, *BY_SUM.children]


def test_a_schema_finds_its_features():
    assert (SCHEMA.names, SCHEMA.columns["sky"]) == (("a", "b", "sky", "size"), 2)
    assert SCHEMA["size"].codes == {"S": 0, "M": 1, "L": 2, "XL": 3}
    with pytest.raises(ta.TreeAlgError, match=r"no feature 'sk'. Did you mean 'sky'"):
        SCHEMA["sk"]


def test_only_plain_numbers_are_numeric():
    features = ta.Continuous("x", "time"), ta.Continuous("x", na_values=[-1]), ta.Nominal("x", [1])
    assert ta.Schema([ta.Continuous("x")]).is_numeric
    assert not any(ta.Schema([ta.Continuous("y"), f]).is_numeric for f in features)


def test_markers_are_part_of_a_feature_in_any_order():
    assert ta.Continuous("x", na_values="?") != ta.Continuous("x")
    assert len({ta.Continuous("x", na_values=markers) for markers in (["?", 1], [1.0, "?"])}) == 1
    assert ta.Continuous("x", na_values=[1]) != ta.Continuous("x", na_values=[True])
    assert repr(ta.Nominal("x", [1], na_values="?")).endswith("levels=(1,), na_values=('?',))")
    assert ta.Nominal("x", [1]) != ta.Ordinal("x", [1])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ta.Schema(["x"]), "Continuous, Nominal or Ordinal, not 'x'"),
        (
            lambda: ta.Schema([ta.Continuous("x")] * 2),
            "The feature names are repeated: 'x' 2 times",
        ),
        (lambda: ta.Schema([], classes=[1, 2] * 3), "The classes are repeated: 1 3 times, 2 3 t"),
        (lambda: ta.Nominal("x", [*range(6)] * 2), r"levels of 'x' .*, 4 2 times\. Rename"),
        (lambda: ta.Schema([]).label([1]), "The target 'y' is a number"),
        (lambda: ta.Tree(NO, SCHEMA), r"^`schema` must be a Schema, not Leaf\. Write Tree\(schema"),
        (lambda: ta.Tree(SCHEMA, 1), "root is a Leaf or a Split, not 1"),
        (lambda: ta.predict({}, TREE), r"^`tree` must be a Tree, not dict\. The tree comes first"),
    ],
)
def test_malformed_values_are_refused(build, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        build()


def test_a_label_is_the_least_loss_and_the_earlier_on_a_tie():
    assert [SCHEMA.label([0.5 - d, 0.5 + d]) for d in (0, 1e-12, 1e-6)] == ["no", "no", "yes"]
    costly = evolve(SCHEMA, loss=[[0, 1], [4, 0]])
    assert costly.merits(np.array([0.75, 0.25])).tolist() == [-1, -0.75]
    assert costly.choose(np.array([[0.75, 0.25], [0.8, 0.2]])).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("moment", "unit", "measure", "text"),
    [
        (datetime(1970, 1, 1, 0, 0, 1), "datetime", 1e6, "1970-01-01 00:00:01"),
        (datetime(1970, 1, 1, 0, 1, tzinfo=UTC), "utc", 6e7, "1970-01-01 00:01:00+00:00"),
        (time(0, 0, 2), "time", 2e6, "00:00:02"),
        (timedelta(0), "duration", 0, "0:00:00"),
        (timedelta(seconds=-3), "duration", -3e6, "-0:00:03"),
    ],
)
def test_moments(moment, unit, measure, text):
    assert dates.to_microseconds(moment) == (unit, measure)
    assert dates.from_microseconds(unit, measure + 0.75) == moment
    assert ta.Continuous("t", unit).show(measure) == text


def test_dates_zones_and_moments_out_of_range():
    assert dates.to_microseconds(date(1969, 12, 31)) == ("datetime", -86_400e6)
    assert dates.show_moment("datetime", -86_400e6) == "1969-12-31"
    zone = timezone(timedelta(hours=1))
    assert dates.to_microseconds(datetime(1970, 1, 1, 1, tzinfo=zone)) == ("utc", 0)
    assert dates.to_microseconds(time(1, tzinfo=zone)) == ("time", 3600e6)
    assert dates.show_moment("datetime", -np.inf) == "-inf microseconds"


@pytest.mark.parametrize(
    ("shares", "is_fractional", "whole"),
    [
        ([], False, None),
        ([0, 0, 1], False, 2),
        ([0.5, 0.5], True, None),
        ([0.5, 0, 0.5], True, None),
    ],
)
def test_routings(shares, is_fractional, whole):
    routing = ta.Routing(shares)
    assert (routing.is_fractional, routing.whole_branch) == (is_fractional, whole)


def test_nodes_are_frozen_and_hold_plain_values():
    assert repr(ta.Split(NO, iter([]), value=np.ones(1)).value) == "(1.0,)"
    with pytest.raises(FrozenInstanceError):
        BY_SKY.value = 1


@pytest.mark.parametrize(
    "change",
    [
        {"test": BY_SUM.test},
        {"children": [NO, YES]},
        {"children": [YES, NO, EVEN]},
        {"routing": ta.Routing()},
        {"value": 1},
        {"summary": ta.Summary(1, 1, [])},
    ],
)
def test_every_field_counts_in_equality_hashing_and_pickling(change):
    other = evolve(BY_SKY, **change)
    assert other != BY_SKY and hash(other) != hash(BY_SKY)
    assert pickle.loads(pickle.dumps(other)) == other


def test_the_same_nodes_in_another_shape_differ():
    test = TREE.root.test
    assert ta.Split(test, [ta.Split(test, [NO]), NO]) != ta.Split(test, [ta.Split(test, [NO, NO])])
    assert ta.Split(test, []) not in (ta.Leaf(None), None)


def test_repr():
    assert repr(stump(1, "a").root) == (
        "Split(test=Threshold(feature='x', threshold=0.0), children=(Leaf(value=1, summary=None), "
        "Leaf(value='a', summary=None)), routing=Routing(shares=(0.25, 0.75), surrogates=()), "
        "value=None, summary=None)"
    )


def test_walks():
    assert list(ta.walk(TREE.root)) == NODES
    assert [len(level) for level in levels(TREE.root)] == [1, 2, 5]
    assert (TREE.n_leaves, TREE.depth, ta.Tree(SCHEMA, NO).depth) == (5, 2, 0)
    paths = [(), (0,), (0, 0), (0, 1), (0, 2), (1,), (1, 0), (1, 1)]
    assert list(with_paths(TREE.root)) == list(zip(paths, NODES))


def test_a_walk_as_positions():
    parents = walks.parents_of(NODES)
    assert parents == [-1, 0, 1, 1, 1, 0, 5, 5]
    assert walks.children_of(parents) == [[1, 5], [2, 3, 4], [], [], [], [6, 7], [], []]
    assert walks.depths_of(parents) == [0, 1, 2, 2, 2, 1, 2, 2]
    assert walks.savings([-1, 0, 0], np.array([9.0, 2, 3])).tolist() == [4, 2, 3]


@pytest.mark.parametrize(
    ("worths", "most", "opened"),
    [
        ((2, 1), 1, []),
        ((2, 1), 3, [0, 5]),
        ((2, 1), 4, [0, 1]),
        ((1, 2), 4, [0, 5]),
        ((1, 1 + 1e-12), 4, [0, 1]),
        ((1e-200, 2e-200), 4, [0, 5]),
        ((1, 2), 9, [0, 1, 5]),
    ],
)
def test_the_worthiest_split_that_fits_opens(worths, most, opened):
    all_worths = np.zeros(8)
    all_worths[[1, 5]] = worths
    assert np.flatnonzero(~best_first(walks.parents_of(NODES), all_worths, most)).tolist() == opened


def test_an_edit_keeps_the_rest_of_a_node_and_shares_what_it_can():
    split = evolve(BY_SUM, value=1, summary=ta.Summary(1, 2, [3]))
    assert ta.with_children(split, iter(split.children)) is split
    assert ta.with_children(split, [YES, NO]) == evolve(split, children=[YES, NO])
    assert ta.with_children(NO, [YES]) is ta.as_leaf(NO) is NO
    assert ta.as_leaf(split) == ta.Leaf(1, split.summary)


def test_a_refold_passes_results_up_at_any_depth():
    fibonacci = refold(10, lambda n: (n, [n - 1, n - 2] * (n > 1)), lambda n, r: sum(r or [n]))
    count = refold(5000, lambda n: (n > 0, [n - 1] * (n > 0)), lambda one, r: one + sum(r))
    assert (fibonacci, count) == (55, 5000)
    assert ta.fold(BY_SKY, lambda node, below: list(below) or node.value[1]) == [0, 1, 0.5]


def test_each_node_of_a_walk_gets_its_own_items():
    def total(node, below, number):
        return number + sum(below)

    assert list(bottom_up(total, NODES, range(8)))[::-1] == [28, 10, 2, 3, 4, 18, 6, 7]
    assert fold_walk(total, NODES, range(8)) == 28


def test_a_context_goes_down_at_any_depth():
    def deeper(split, depth):
        return (depth + 1 for _ in split.children)

    deep = ta.unfold(5000, lambda n: (BY_SUM, [0, n - 1]) if n else (NO, []))
    assert ta.fold(deep, lambda _, below, d: max([d, *below]), down=deeper, context=0) == 5000
    assert [d for _, d in walk_with(deep, lambda _, d: [d + 1] * 2 * (d < 1), 0)] == [0, 1, 1]


@pytest.mark.parametrize(
    ("down", "error"),
    [(None, TypeError), (lambda split, d: d, ValueError), (lambda split, d: [d], ValueError)],
)
def test_a_context_needs_a_function_that_gives_each_child_one(down, error):
    with pytest.raises(error, match="context"):
        ta.fold(TREE, lambda *_: None, down=down, context=0)


def test_walk_takes_a_tree_or_a_node_and_nothing_else():
    assert list(ta.walk(TREE)) == list(ta.walk(TREE.root)) == list(NODES)
    with pytest.raises(TypeError, match="walk takes a Tree, a Split or a Leaf, not list"):
        ta.walk([TREE])


def test_a_transformation_is_still_its_function():
    assert pickle.loads(pickle.dumps(ta.truncate)) is ta.truncate
    assert ta.truncate(tree=TREE) is TREE
    assert ta.truncate(as_rules := ta.rules(TREE)) is as_rules


def test_the_memo_is_filled_once_and_is_no_part_of_the_value():
    tree, calls = stump(1, 2), []
    assert [memoised(tree, calls.append) for _ in range(2)] == [None, None] and calls == [tree]
    assert memoised(remembering(tree, len, 7), len) == 7
    assert tree == stump(1, 2) and pickle.dumps(tree) == pickle.dumps(stump(1, 2))


@pytest.mark.parametrize(
    ("at", "path"),
    [
        ([np.int8(0), 2], (0, 2)),
        ({}, ()),
        ({"a": 1.25}, (0,)),
        ({"a": 0, "sky": "rain"}, (0, 1)),
        ({"a": np.int8(2), "b": 7}, (1, 0)),
        ({"a": 2, "b": 7.5}, (1, 1)),
        ({"a": timedelta(microseconds=2)}, (1,)),
    ],
)
def test_addresses(at, path):
    found, nodes = locate(TREE, at)
    assert repr(found) == repr(path)
    assert nodes == [dict(with_paths(TREE.root))[path[:end]] for end in range(len(path) + 1)]


@pytest.mark.parametrize(
    ("at", "message"),
    [
        (0, "A path is a tuple of branch numbers .* not 0"),
        (["a"], r"not \['a'\]"),
        ([0, 3], r"path \(0, 3\) leaves the tree: the node at \(0,\) has branches 0 to 2"),
        ([-1], r"at \(\) has branches 0 to 1"),
        ([0, 0, 0], r"at \(0, 0\) is a leaf\."),
        ({"sky": "sun"}, "{'sky': 'sun'} reaches a test of 'a' before any test of 'sky'"),
        ({"a": 0, "sky": "sun", "b": 1}, "reaches a leaf before any test of 'b'"),
        ({"a": 0, "sky": "sunn"}, "no level of 'sky' called 'sunn'. Did you mean 'sun'"),
        ({"a": "high"}, "needs a number for 'a', not 'high'"),
        ({"a": np.nan}, "needs a number for 'a', not nan"),
        ({"c": 1}, "no feature 'c'"),
    ],
)
def test_bad_addresses(at, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        locate(TREE, at)


def test_an_unknown_unit_is_refused_with_the_known_ones():
    with pytest.raises(ta.TreeAlgError, match=r"unit 'timedelta'.*duration"):
        ta.Continuous("wait", "timedelta")
