"""`validate` names the node and its fault."""

import math
import re

import pytest
from attrs import evolve

import treealg as ta
from tests.specimen import BY_SKY, BY_SUM, NO, SCHEMA, TREE

CUT = ta.Threshold("a", 0)


def asking(test):
    return ta.Split(test, [NO, NO])


def routed(*routing):
    return ta.Split(CUT, [NO, NO], ta.Routing(*routing))


def counted(*summary):
    return ta.Leaf(1, ta.Summary(*summary))


def under_the_root(node):
    return ta.Tree(SCHEMA, ta.Split(CUT, [BY_SUM, node]))


@pytest.mark.parametrize(
    "node",
    [
        TREE.root,
        asking(ta.Threshold("a", -math.inf)),
        ta.Leaf((None, "a", (True, math.inf))),
        counted(0, 0, [-1.5]),
        routed([0.1 + 0.2, 0.7]),
    ],
)
def test_valid(node):
    tree = under_the_root(node)
    assert ta.validate(tree) is tree


@pytest.mark.parametrize(
    ("node", "fault"),
    [
        (ta.Leaf((1, math.nan)), "its value (1, nan) is not made of numbers other than NaN"),
        (evolve(BY_SKY, value={1}), "its value {1} is not"),
        (ta.Leaf(1, (1, 1)), "its summary (1, 1) must be a Summary"),
        (counted(-1, 1, []), "its summary"),
        (counted(1, math.inf, []), "its summary"),
        (counted(1, 1, [math.nan]), "its summary"),
        (counted(1, 1, ["a"]), "its summary"),
        (ta.Split(CUT, [NO, 3]), "its child 3 is not a node; write Leaf(3)"),
        (ta.Split(CUT, [NO]), "its test has 2 branches, but it has 1 children"),
        (ta.Split(CUT, [NO] * 4), "but it has 4 children"),
        (evolve(BY_SKY, routing=ta.Routing([1, 0, 0])), "no missing value goes to child 2"),
        (ta.Split(CUT, [NO, NO], (1, 0)), "its routing must be a Routing"),
        (routed([1]), "its shares (1,) must be 2 numbers"),
        (routed([0.5, 0.6]), "that add up to 1"),
        (routed([-0.5, 1.5]), "from 0 up"),
        (routed([], [CUT]), "must be a Surrogate(test, branches)"),
        (routed([], [ta.Surrogate(CUT, [0])]), "must lead to one of 2 children"),
        (routed([], [ta.Surrogate(CUT, [0, 2])]), "must lead to one of 2 children"),
        (routed([], [ta.Surrogate(ta.Threshold("c", 0), [0, 1])]), "it tests 'c'"),
        (asking("a < 1"), "'a < 1' is not a Threshold"),
        (asking(ta.Threshold("c", 0)), "but the schema's features are 'a', 'b', 'sky', 'size'"),
        (asking(ta.Threshold("sky", 0)), "a Threshold cannot test Nominal(name='sky'"),
        (asking(ta.Partition("a", [1, 2])), "a Partition cannot test Continuous"),
        (asking(ta.Threshold("a", math.inf)), "no value can lie above its threshold, inf"),
        (asking(ta.Threshold("a", math.nan)), "its threshold, nan"),
        (asking(ta.Linear({}, 0)), "finite coefficients other than 0, not []"),
        (asking(ta.Linear({"a": 1, "b": 0}, 0)), "not [1.0, 0.0]"),
        (asking(ta.Linear({"a": math.inf}, 0)), "not [inf]"),
        (asking(ta.Partition("sky", ["sun", "fog"])), "'sky' has no level 'fog'"),
        (asking(ta.Partition("size", ["M", "XL"])), "no branch takes 'L', 'S' of 'size'"),
        (asking(ta.Partition("sky", ["sun", SCHEMA["sky"].levels])), "each level of 'sky' in one"),
        (asking(ta.Partition("sky", [[], SCHEMA["sky"].levels])), "none empty"),
    ],
)
def test_a_faulty_node(node, fault):
    message = rf"^The node at path \(1,\) is not valid: .*{re.escape(fault)}"
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.validate(under_the_root(node))
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.predict(under_the_root(node), {"a": 1})


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"features": [ta.Continuous(1)]}, "feature names must be text, and these are 1"),
        ({"features": [ta.Nominal("x", [None])]}, "numbers or truth values, not None"),
        ({"classes": [math.nan]}, "not nan"),
        ({"loss": [[0, 1]]}, "the loss must be 2 by 2"),
        ({"loss": [0, 1]}, "the loss must be 2 by 2"),
        ({"loss": [[0, 1], [-1, 0]]}, "not negative"),
    ],
)
def test_a_faulty_schema(change, fault):
    with pytest.raises(ta.TreeAlgError, match=f"^The schema is not valid: .*{fault}"):
        ta.validate(ta.Tree(evolve(SCHEMA, **change), NO))


def test_a_loss_matrix_is_valid():
    assert ta.validate(ta.Tree(evolve(SCHEMA, loss=[[0, 1], [2, 0]]), NO)).root is NO
