import numpy as np
import pytest

import treealg as ta
from tests import handmade
from tests.transforms.pruning_trees import SCHEMA, TWO_LEVELS, data, leaf, split, tree
from treealg.laws.routing import ROUTING_LAWS

STUMP = tree(split(0, leaf(4, 2), leaf(0, 4)))
GAP = {"x": None}


@pytest.mark.parametrize("name", ["fractional", "majority", "learned", "branch", "refuse"])
@pytest.mark.parametrize("law", ROUTING_LAWS, ids=lambda law: law.name)
def test_every_routing_is_lawful(law, name, effort):
    law.check(name, **{**effort, "examples": effort["examples"] // 2})


@pytest.mark.parametrize(
    ("by", "rows", "expected"),
    [
        ("fractional", None, (0.4, 0.6)),
        ("majority", None, (2 / 3, 1 / 3)),
        ("branch", None, (0.4, 0.6)),
        ("fractional", data([0, 1], "ab", weights=[1, 3]), (1 / 6, 5 / 6)),
        ("majority", data([0, 1, 1], "abb"), (0, 1)),
        ("majority", data([0, 1], "ab"), (2 / 3, 1 / 3)),
        ("learned", data([0, 0, 1, None], "aabb"), (0, 1)),
        ("learned", data([0, 1, 1, None], "abba"), (2 / 3, 1 / 3)),
        ("learned", data([0, 1, 1], "abb"), (0, 1)),
        ("learned", data([None], "b"), (2 / 3, 1 / 3)),
        ("branch", data([0, None, None, None, None], "baaab"), (0.75, 0.25)),
        ("branch", data([0], "b"), (0.4, 0.6)),
        (lambda junctions: 1 / junctions.weights, None, (0.4 * 2 / 3, 1 - 0.4 * 2 / 3)),
    ],
)
def test_where_a_gap_goes(by, rows, expected):
    rerouted = ta.route_missing(STUMP, by=by, data=rows)
    assert ta.predict_proba(rerouted, GAP)[0] == pytest.approx(expected)
    assert rerouted.root.children[:2] == STUMP.root.children
    assert (rerouted.root.value, rerouted.root.summary) == (STUMP.root.value, STUMP.root.summary)


def test_the_learned_side_follows_the_criterion():
    rows = data([0, 0, 1, None], "aabb")
    contrary = lambda candidates: -ta.information_gain(candidates)  # noqa: E731
    assert ta.route_missing(
        STUMP, by="learned", data=rows, criterion=contrary
    ).root.routing.shares == (1, 0)


def test_a_branch_of_their_own_comes_and_goes():
    branched = ta.route_missing(TWO_LEVELS, by="branch")
    assert branched.root.children[2].summary == ta.Summary(0, 0, (0, 0))
    assert ta.route_missing(branched, by="branch") == branched
    assert ta.route_missing(branched, by="fractional") == TWO_LEVELS


def test_a_new_branch_holds_the_kind_of_value_that_its_siblings_do():
    rows = data([0, None], "ab")
    labels = tree(ta.Split(ta.Threshold("x", 0), [ta.Leaf("a"), ta.Leaf("a")]))
    assert ta.route_missing(labels, by="branch", data=rows).root.children[2] == ta.Leaf("b")
    numbers = tree(ta.Split(ta.Threshold("x", 0), [ta.Leaf(1.0), ta.Leaf(2.0)]))
    assert ta.route_missing(numbers, by="branch", data=rows).root.children[2] == ta.Leaf(1.5)


def test_a_surrogate_stands_in_and_the_majority_is_the_last_resort():
    table = {
        "x": [0, 0, 0, 1, 1],
        "twin": [9, 8, 7, 2, 1],
        "kind": list("ppqqq"),
        "y": list("aaabb"),
    }
    rows = ta.dataset(table, target="y")
    grown = ta.grow(rows, routing="surrogate")
    assert grown == ta.route_missing(ta.grow(rows), by="surrogate", data=rows)
    assert grown.root.routing.surrogates == (
        ta.Surrogate(ta.Threshold("twin", 4.5), [1, 0]),
        ta.Surrogate(ta.Partition("kind", ["p", "q"]), [0, 1]),
    )
    new = {"x": [None] * 3, "twin": [0, None, None], "kind": ["p", "q", None]}
    assert ta.predict(grown, new).tolist() == ["b", "b", "a"]


def test_refusal_names_the_row_and_the_feature():
    rows = data([0, 1, None], "abb")
    refusing = ta.route_missing(TWO_LEVELS, by="refuse", data=rows)
    for call in (lambda: ta.predict(refusing, rows), lambda: ta.grow(rows, routing="refuse")):
        with pytest.raises(ValueError, match="Row 2 is missing 'x'"):
            call()


def test_a_routing_sees_each_branch_and_the_gaps():
    seen = []

    def spy(junctions):
        seen.append(
            (junctions.weights.tolist(), junctions.sums.tolist(), junctions.missing.tolist())
        )
        return junctions.weights

    ta.route_missing(STUMP, by=spy, data=data([0, 0, 1, None], "abbb", weights=[1, 2, 4, 8]))
    assert seen == [([[3, 4]], [[[1, 2], [0, 4]]], [[0, 8]])]


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("surrogate", "learns from rows. Pass data="),
        ("learned", "learns from rows. Pass data="),
        ("majorty", "Did you mean 'majority'"),
        (3, "A routing is one of"),
        (
            lambda junctions: junctions.weights[0],
            r"The routing <lambda> returned .* shape \(1, 2\)",
        ),
        (lambda junctions: -junctions.weights, "finite shares from 0 up"),
        (lambda junctions: junctions.weights * np.nan, "finite shares from 0 up"),
    ],
)
def test_bad_routings_are_named(by, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.route_missing(STUMP, by=by)


def test_halving_a_batch_changes_nothing(monkeypatch):
    melons = ta.datasets.watermelon("2.0a")
    whole = ta.route_missing(ta.id3(melons), by="surrogate", data=melons)
    monkeypatch.setattr("treealg.inference.frontier.MOST_ENTRIES", 0)
    assert ta.route_missing(ta.id3(melons), by="surrogate", data=melons) == whole


def test_expansion_gives_one_leaf_for_a_feature_that_recurs():
    expanded = ta.expand_missing(TWO_LEVELS).root
    assert expanded.children[2] == ta.Leaf(pytest.approx((14 / 24, 10 / 24)))
    assert expanded.children[0].children == TWO_LEVELS.root.children[0].children
    assert (expanded.value, expanded.summary) == (TWO_LEVELS.root.value, TWO_LEVELS.root.summary)


def test_expansion_of_some_features_keeps_the_fractions_of_the_others():
    melons = ta.datasets.watermelon("2.0a")
    grown = ta.id3(melons)
    expanded = ta.expand_missing(grown, features="texture")
    fractional = {
        n.test.feature for n in ta.walk(expanded.root) if n.children and n.routing.is_fractional
    }
    assert "texture" not in fractional and "stem" in fractional
    np.testing.assert_allclose(ta.predict_proba(expanded, melons), ta.predict_proba(grown, melons))
    assert ta.expand_missing(grown, features=[]) is grown


def test_expansion_follows_surrogates_before_it_mixes():
    schema = ta.Schema([ta.Continuous("x"), ta.Nominal("kind", list("pq"))])
    routing = ta.Routing([0.25, 0.75], [ta.Surrogate(ta.Partition("kind", ["p", "q"]), [0, None])])
    written = ta.Tree(schema, ta.Split(ta.Threshold("x", 0), [ta.Leaf(0.0), ta.Leaf(4.0)], routing))
    rows = {"x": [1, None, None, None], "kind": ["p", "p", "q", None]}
    assert ta.predict(ta.expand_missing(written), rows).tolist() == [4, 0, 3, 3]


def test_expansion_refuses_what_it_cannot_do():
    grown = ta.id3(ta.datasets.watermelon("2.0a"))
    with pytest.raises(
        ValueError, match=r"budget of 20 steps: the result can grow.*majority.\)\.$"
    ):
        ta.expand_missing(grown, budget=20)
    with pytest.raises(ValueError, match="`budget` must be a whole number of at least 1"):
        ta.expand_missing(grown, budget=0)
    with pytest.raises(ValueError, match="Did you mean 'texture'"):
        ta.expand_missing(grown, features=["textur"])
    with pytest.raises(ValueError, match=r"^Only numbers and distributions.* Expand before.*\)\.$"):
        ta.expand_missing(ta.map_leaves(grown, grown.schema.label))


def test_splits_of_unlike_widths_get_even_shares_where_nothing_tells():
    wide = handmade.sky(["sun", "cloud", "rain"], 1.0, 2.0, 3.0)
    only_gaps = handmade.cut(
        0, *[ta.Leaf(1.0, ta.Summary(n, n, [n, n, 0])) for n in (0, 0, 2)], on="z", shares=[0, 0, 1]
    )
    root = ta.route_missing(handmade.tree(handmade.cut(0, wide, only_gaps)), by="fractional").root
    assert [child.routing.shares for child in root.children] == [(1 / 3,) * 3, (0.5, 0.5)]


@pytest.mark.parametrize(
    "xs, shares", [([0, 0], (1, 0)), ([1, 1], (0, 1)), ([np.nan] * 2, (0.6, 0.4))]
)
def test_the_summaries_count_only_where_no_row_can_answer(xs, shares):
    rerouted = ta.route_missing(STUMP, by="fractional", data=data(xs, "ab"))
    assert rerouted.root.routing.shares == shares


def test_a_new_branch_has_a_summary_of_no_rows():
    rows = data([0, 1, np.nan], "abb")
    for source in (STUMP, ta.map_leaves(STUMP, SCHEMA.label)):
        new = ta.route_missing(source, by="branch", data=rows).root.children[-1]
        assert new.summary == ta.Summary(0, 0, [0, 0])


def test_a_routing_sees_no_weight_past_a_splits_own_branches():
    def by(junctions):
        seen.append(junctions.weights.tolist())
        return junctions.weights

    seen, wide = [], handmade.sky(["sun", "cloud", "rain"], 1.0, 2.0, 3.0)
    ta.route_missing(handmade.tree(handmade.cut(0, wide, handmade.cut(1, 1.0, 2.0))), by=by)
    assert seen == [[[1, 1, 0], [1, 1, 1], [1, 1, 0]]]


def test_a_level_that_growth_never_saw_follows_the_new_routing():
    data = ta.dataset({"x": list("acb")}, ["no", "yes", "no"])
    tree, unseen = ta.grow(data.take([0, 1])), data.take([2])
    assert ta.predict_proba(tree, unseen).tolist() == [[0.5, 0.5]]
    assert ta.predict_proba(ta.route_missing(tree, by="majority"), unseen).tolist() == [[1, 0]]


def test_each_new_branch_at_a_depth_predicts_from_its_own_rows_or_else_as_its_parent():
    cut, by_z = handmade.cut, {"on": "z", "shares": [0.5, 0.5]}
    below = [cut(0, 0.0, 0.0, value=value, **by_z) for value in (1.0, 2.0, 3.0)]
    model = handmade.tree(handmade.sky(["sun", "cloud", "rain"], *below, value=0.0))
    table = {"x": [0] * 5, "z": [0, None, 0, 0, None], "size": ["s"] * 5}
    rows = ta.dataset(table | {"sky": ["sun", "sun", "cloud", "rain", "rain"]}, [0, 7.5, 0, 0, 9.5])
    *splits, _ = ta.route_missing(model, by="branch", data=rows).root.children
    assert [[child.value for child in each.children] for each in splits] == [
        [0, 0, 7.5],
        [0, 0, 2],
        [0, 0, 9.5],
    ]


def test_a_tree_of_ones_own_statistics_can_be_given_surrogates_or_a_branch_by_any_criterion():
    total = ta.Statistics(lambda sample: sample.y[:, None], lambda sums: sums[..., 0])
    rows = ta.dataset({"x": [0, 1, None]}, [0.5, 1.5, 4.0])
    model = ta.grow(rows, statistics=total, criterion=lambda c: np.ones(c.shape))
    assert ta.route_missing(model, by="surrogate", data=rows).root.routing.shares == (1, 0)
    apart = ta.route_missing(model, by="branch", data=rows, criterion="squared_error")
    assert apart.root.children[2].value == 4
