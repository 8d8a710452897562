import datetime as dt
from math import inf, nan

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.handmade import CLASSES, SCHEMA, at, cut, revalidated, sky, split, tree

TENNIS = ta.datasets.play_tennis()


def test_mapping_keeps_summaries_and_leaves_no_value_alone():
    source = ta.id3(TENNIS)
    mapped = ta.map_leaves(source, lambda p: np.array(p)[::-1])
    assert mapped.root.value == source.root.value[::-1]
    assert ta.node_table(mapped)["sums"] == ta.node_table(source)["sums"]
    assert ta.map_leaves(tree(cut(0, 1, 2)), str) == tree(cut(0, "1", "2"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: ta.map_leaves(t, 3), r"not int. Write map_leaves\(tree, f\)"),
        (lambda t: ta.map_leaves(t, lambda v: nan), "returned nan"),
        (lambda t: ta.substitute(t, None), r"Write substitute\(tree, f\)"),
        (lambda t: ta.substitute(t, lambda v: v), r"Write Leaf\(1\)"),
        (lambda t: ta.graft(t, (0,), cut(0, 1, 2, on="w")), "it tests 'w'"),
        (lambda t: ta.graft(t, (0,), tree("a", CLASSES)), "classes clash"),
        (lambda t: ta.graft(ta.rules(t), (0,), t), r"graft\(from_rules\(tree\)"),
        (lambda t: ta.subtree(t, (2,)), "leaves the tree"),
        (lambda t: ta.restrict(t, {"skye": "sun"}), "Did you mean 'sky'"),
        (lambda t: ta.restrict(t, {"x": [1, 2]}), r"Interval\('x', low, high\)"),
        (lambda t: ta.restrict(t, {"x": ta.Interval("x")}), "list of conditions"),
        (lambda t: ta.restrict(t, {"x": "one"}), "holds text"),
        (lambda t: ta.restrict(t, 3), "`known` is a dict"),
        (lambda t: ta.restrict(t, ["x"]), "not an Interval or Levels"),
        (
            lambda t: ta.restrict(t, [ta.Interval("x", 2), ta.Interval("x", high=1)]),
            "No row has 2 < x <= 1",
        ),
    ],
)
def test_bad_edits_are_refused(call, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        call(tree(cut(0, 1, 2)))


def test_substitution_brings_features_and_classes_and_drops_stale_values():
    new = ta.Schema([ta.Continuous("w")], target="kind", classes=["a", "b"])
    result = ta.substitute(
        tree(cut(0, 1, 2, value=1.5)), lambda v: tree(cut(v, "a", "b", on="w"), new)
    )
    assert result.schema == evolve(new, features=[*SCHEMA.features, new["w"]])
    assert (result.root.value, at(result, x=0, w=1.5), at(result, x=1, w=1.5)) == (None, "b", "a")
    assert (
        ta.substitute(tree(cut(0, 1, 2, value=1.5)), lambda v: ta.Leaf(str(v))).root.value is None
    )


def test_a_graft_shares_the_other_branches():
    source = ta.id3(TENNIS)
    grafted = ta.graft(source, (0, 1), ta.Leaf((0, 1)))
    assert grafted.root.children[2] is source.root.children[2]
    assert grafted.root.summary == source.root.summary


def test_a_graft_does_not_mix_labels_with_distributions():
    shares = ta.id3(ta.datasets.play_tennis())
    labels = ta.map_leaves(shares, shares.schema.label)
    for host, value in (shares, "Yes"), (shares, "yes"), (shares, [1, 0, 0]), (labels, [1, 0]):
        with pytest.raises(ta.TreeAlgError, match="a share for each of the classes 'Yes', 'No'"):
            ta.graft(host, {"Outlook": "Rain"}, ta.Leaf(value))
    assert ta.graft(labels, {"Outlook": "Rain"}, ta.Leaf("Yes")).n_leaves == 4


def test_a_region_is_not_text():
    with pytest.raises(ta.TreeAlgError, match="a list of conditions, not 'x > 3'"):
        ta.restrict(tree(cut(0, 1, 2)), "x > 3")


def test_rule_trees_graft_by_rule():
    flat = ta.rules(tree(cut(0, cut(-1, 1, 2), 3)))
    assert ta.from_rules(ta.graft(flat, (1,), ta.Leaf(9))) == tree(cut(0, cut(-1, 1, 9), 3))
    assert ta.graft(flat, (), ta.subtree(flat, ())) == flat


def test_a_graft_with_fewer_levels_routes_the_others_as_missing_or_is_refused():
    def branch(shares):
        schema = ta.Schema([ta.Nominal("sky", ["sun", "rain"])])
        return tree(sky(["sun", "rain"], 5, 6, shares=shares), schema)

    assert at(revalidated(ta.graft(tree(cut(0, 1, 2)), (0,), branch([0, 1]))), sky="cloud") == 6
    mixed = revalidated(ta.graft(tree(cut(0, 1, 2)), (0,), branch([0.5, 0.5])))
    assert at(mixed, sky="cloud") == 5.5
    with pytest.raises(ta.TreeAlgError, match="does not know the levels 'cloud' of 'sky'"):
        ta.graft(tree(cut(0, 1, 2)), (0,), branch([]))


WEATHER = tree(
    sky(["sun", "cloud", "rain"], cut(1, 1, 2, 3, shares=[0, 0, 1]), 4, 5, shares=[0.5, 0.25, 0.25])
)


@pytest.mark.parametrize(
    ("known", "root"),
    [
        ({"sky": "sun", "x": 1}, 1),
        ({"sky": "sun", "x": -inf}, 1),
        ({"sky": "sun", "x": 1 + 2**-52}, 2),
        ({"sky": "sun", "x": None}, 3),
        ({"sky": {"cloud", "rain"}}, sky([["sun", "cloud"], "rain"], 4, 5, shares=[0.75, 0.25])),
        ({"sky": None}, WEATHER.root),
        ([ta.Levels("sky", ["sun"]), ta.Interval("x", 0, 5)], cut(1, 1, 2, shares=[0, 1])),
        ([ta.Levels("sky", ["sun"]), ta.Interval("x", 1, missing=1)], cut(1, 3, 2, shares=[1, 0])),
    ],
)
def test_restriction(known, root):
    assert ta.restrict(WEATHER, known) == tree(root)


def test_restriction_reads_dates_settles_sums_and_keeps_refusals():
    dated = tree(cut(86_400e6, 1, 2), ta.Schema([ta.Continuous("x", "datetime")]))
    assert ta.restrict(dated, {"x": dt.date(1970, 1, 3)}).root == ta.Leaf(2)
    plane = tree(split(ta.Linear({"x": 1, "z": -1}, 0), 1, 2))
    assert ta.restrict(plane, {"x": 3, "z": 3}) == tree(1)
    assert ta.restrict(plane, {"x": 3}) == ta.restrict(plane, {"x": None}) == plane


def test_refitting_gives_an_empty_node_its_parents_value():
    rows = {"x": [0, 0, 5], "z": [0] * 3, "sky": ["sun"] * 3, "size": ["s"] * 3, "y": [1, 2, 6]}
    refitted = ta.refit(tree(cut(3, cut(1, 0, 0), 0)), data=rows)
    assert [node.value for node in ta.walk(refitted.root)] == [3, 1.5, 1.5, 1.5, 6]
    assert ta.node_table(refitted)["rows"] == (3, 2, 2, 0, 1)


def test_refitting_takes_another_target_and_other_statistics():
    source = ta.grow(ta.dataset({"x": [0, 1], "y": ["a", "b"]}, target="y"))
    amounts = ta.dataset({"x": [0, 0, 1], "n": [1, 2, 6]}, target="n", task="regression")
    assert ta.predict(ta.refit(source, data=amounts), {"x": [0, 1]}).tolist() == [1.5, 6]
    total = ta.Statistics(lambda s: s.y[:, None], lambda sums: sums[..., 0])
    whole = ta.dataset({"x": [0, 0, 1], "n": [1, 2, 6]}, target="n")
    refitted = ta.refit(source, data=whole, statistics=total)
    assert (refitted.root.value, refitted.schema.target, refitted.schema.classes) == (9, "n", None)


def test_refitting_keeps_the_trees_classes_and_loss():
    data = ta.dataset({"x": [0, 1], "y": [0, 1]}, target="y")
    source = ta.grow(data, loss=[[0, 1], [2, 0]])
    refitted = ta.refit(source, data=ta.dataset({"x": [0], "y": [1]}, target="y"))
    assert (refitted.schema, refitted.root.value) == (source.schema, (0, 1))
    with pytest.raises(ta.TreeAlgError, match="class outside the tree's"):
        ta.refit(source, data={"x": [0, 1], "y": [0, 7]})


def test_substituted_trees_each_bring_their_features():
    parts = {n: tree(cut(0, 1.0, 2.0, on=n), ta.Schema([ta.Continuous(n)])) for n in "uv"}
    whole = ta.substitute(tree(cut(0, "u", "v")), parts.__getitem__)
    assert whole.schema.names[-2:] == ("u", "v")


def test_substituting_values_of_the_same_kind_keeps_the_splits_values():
    stump = tree(cut(0, 1.0, 3.0, value=2.0))
    assert ta.substitute(stump, ta.Leaf) == stump


def test_both_ends_of_a_restriction_may_be_dates():
    schema, day = ta.Schema([ta.Continuous("x", "datetime")]), lambda n: dt.datetime(2020, 1, n)
    dated = tree(cut(day(1), 1, cut(day(9), 2, 3)), schema)
    assert ta.restrict(dated, [ta.Interval("x", day(2), day(8))]).root == ta.Leaf(2)
