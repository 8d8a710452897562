from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import treealg as ta

SCHEMA, CUT = ta.Schema([ta.Continuous("x")]), ta.Threshold("x", 1)
LEAVES = ta.Leaf(1), ta.Leaf(2)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: ta.Threshold("x", "red"), r"not 'red'. To test levels, write Partition"),
        (lambda: ta.Threshold("x", None), "A threshold is a number"),
        (lambda: ta.Threshold("x", 10**400), "A threshold is a number"),
        (lambda: ta.Linear([1, 2], 0), r"are a dict such as .*not \[1, 2\]"),
        (lambda: ta.Partition("x", 3), "A list is needed here, not 3"),
        (lambda: ta.Routing(0.5), "A list is needed here, not 0.5"),
        (lambda: ta.Split(CUT, *LEAVES), "A list is needed here, not Leaf"),
        (lambda: ta.RuleList([ta.Interval("x", 1)]), "A list is needed here, not Interval"),
        (lambda: ta.fold(max, LEAVES[0]), r"Write fold\(tree, f\)"),
        (lambda: ta.fold(LEAVES[0], 3), r"Write fold\(tree, f\)"),
    ],
)
def test_a_slip_gets_a_clear_error(write, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        write()


@pytest.mark.parametrize("show", [str, ta.node_table])
@pytest.mark.parametrize("children", [[1, 2], LEAVES[:1], [*LEAVES, 3]])
def test_a_branch_without_a_node_is_not_shown(show, children):
    with pytest.raises(ta.TreeAlgError, match=r"needs a Leaf or a Split|is not valid"):
        show(ta.Tree(SCHEMA, ta.Split(CUT, children)))


@pytest.mark.parametrize(
    "leaf",
    [
        ta.Leaf(-(10**400)),
        ta.Leaf(1, ta.Summary(10**400, 1, [])),
        ta.Leaf(1, ta.Summary(1, 1, [10**400])),
    ],
)
def test_integers_past_every_float_are_not_valid(leaf):
    with pytest.raises(ta.TreeAlgError, match="is not valid"):
        ta.validate(ta.Tree(SCHEMA, leaf))


@pytest.mark.parametrize(
    "moment",
    [
        date(1970, 1, 2),
        pd.Timestamp("1970-01-02"),
        np.datetime64("1970-01-02", "ns"),
        timedelta(days=1),
        np.timedelta64(24, "h"),
    ],
)
def test_moments_stand_for_their_microseconds(moment):
    assert ta.Threshold("x", moment) == ta.Threshold("x", 86_400e6)
    tree = ta.Tree(SCHEMA, ta.Split(ta.Threshold("x", 86_400e6), LEAVES))
    assert ta.subtree(tree, {"x": moment}).root == LEAVES[0]
    assert ta.restrict(tree, [ta.Interval("x", high=moment)]).root == LEAVES[0]
    assert ta.restrict(tree, [ta.Interval("x", low=moment)]).root == LEAVES[1]


def test_a_row_of_a_frame_restricts():
    tree = ta.Tree(SCHEMA, ta.Split(CUT, LEAVES))
    assert ta.restrict(tree, pd.DataFrame({"x": [2.0]}).iloc[0]).root == LEAVES[1]
