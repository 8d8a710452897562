"""A small tree, written by hand, with every kind of test and routing in it."""

import treealg as ta

SCHEMA = ta.Schema(
    [
        ta.Continuous("a"),
        ta.Continuous("b"),
        ta.Nominal("sky", ["sun", "cloud", "rain"]),
        ta.Ordinal("size", ["S", "M", "L", "XL"]),
    ],
    classes=["no", "yes"],
)
NO, YES, EVEN = ta.Leaf([1.0, 0.0]), ta.Leaf([0.0, 1.0]), ta.Leaf([0.5, 0.5])
BY_SKY = ta.Split(
    ta.Partition("sky", ["sun", ["cloud", "rain"]]), [NO, YES, EVEN], ta.Routing([0, 0, 1])
)
BY_SUM = ta.Split(
    ta.Linear({"a": -2, "b": 1}, 3),
    [ta.Leaf([0.25, 0.75]), NO],
    ta.Routing(
        [1, 0],
        [
            ta.Surrogate(ta.Partition("size", [["S", "M"], "L", "XL"]), [None, 1, 0]),
            ta.Surrogate(ta.Partition("sky", ["sun", ["cloud", "rain"]]), [1, 0]),
        ],
    ),
)
TREE = ta.Tree(
    SCHEMA, ta.Split(ta.Threshold("a", 1.25), [BY_SKY, BY_SUM], ta.Routing([0.25, 0.75]))
)


def row(**values):
    """A row with gaps for the features that are not given."""
    return dict.fromkeys(SCHEMA.names) | values


def stump(*values, shares=(0.25, 0.75), **schema):
    """A split of x at 0, over leaves with these values."""
    split = ta.Split(ta.Threshold("x", 0), map(ta.Leaf, values), ta.Routing(shares))
    return ta.Tree(ta.Schema([ta.Continuous("x")], **schema), split)
