"""Small cases of pruning and the algebra, with their answers worked out by hand."""

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.handmade import CLASSES, SCHEMA, SKY, at, cut, sky, split, tree

X = ta.Schema([ta.Continuous("x")])


def test_a_divided_row_is_charged_by_its_fractions():
    model = tree(cut(0, 0.0, 4.0, shares=[0.75, 0.25], value=1.0), X)
    data = ta.dataset({"x": [0, None]}, [0.0, 2.5], weights=[1, 3])
    as_split, as_leaf = 3 * (0.75 * 2.5**2 + 0.25 * 1.5**2) / 4, (1 + 3 * 1.5**2) / 4
    (row,) = ta.pruning_table(model, alpha=0, data=data)
    assert (row["as_split"], row["as_leaf"]) == pytest.approx((as_split, as_leaf))


def test_costs_are_squared_before_they_are_averaged():
    data = ta.dataset({"x": [0, 0, 0, 0, 0, 0]}, list("aaaaab"))
    path = ta.pruning_path(ta.grow(data, loss=[[0, 1], [3, 0]]))
    assert [path.errors(power=power)[0] for power in (1, 2)] == pytest.approx([3 / 6, 9 / 6])


def test_held_out_rows_are_charged_the_risk_of_the_path():
    data = ta.dataset({"x": [0, 0, 1, 1]}, [0.5, 1.5, 6.0, 10.0])
    path = ta.pruning_path(ta.grow(data), risk="absolute_error", data=data, validation=data)
    assert path.validation == path.training == pytest.approx((1.25, 3.5))


def test_a_risk_of_a_node_is_taken_as_it_is():
    model = ta.id3(ta.datasets.play_tennis(), max_depth=1)
    assert ta.pruning_path(model, risk=lambda node: node.summary.rows**2).risks == (66, 196)


def test_savings_that_cancel_but_for_rounding_are_none():
    costs = {0: 0.3, 1: 0.0, 2: 0.9, 3: 0.1, 4: 0.2}
    model = tree(cut(0, 1, cut(1, 3, 4, value=2), value=0), X)
    for costs[0] in 0.3, 0.1 + 0.2, 0.1 + 0.2 + 2**-53:
        assert ta.pruning_path(model, risk=lambda node: costs[node.value]).leaves == (1,)


def test_a_graft_at_the_root_estimates_what_the_branch_does():
    data = ta.dataset({"x": [0, 1]}, [0.5, 1.5])
    medians = ta.grow(data, criterion="absolute_error")
    grafted = ta.graft(tree(1.0), (), medians)
    assert grafted.schema.names == SCHEMA.names and grafted.schema.estimand.kind == "median"


SNOWY = ta.Tree(ta.Schema([ta.Nominal("sky", ["snow", *SKY.levels])]), ta.Leaf(0.0))
ASKS_X = [ta.Surrogate(ta.Threshold("x", 0), [2, 1])]
ASKS_SKY = [ta.Surrogate(ta.Partition("sky", ["sun", ["cloud", "rain"]]), [1, 0])]


@pytest.mark.parametrize(
    "root",
    [
        sky(["sun", ["cloud", "rain"]], 1.0, 2.0, shares=[0, 1]),
        sky(["sun", ["cloud", "rain"]], 1.0, 2.0, 4.0, shares=[0, 0, 1]),
        sky(["sun", ["cloud", "rain"]], 1.0, 2.0, 4.0, shares=[0, 0, 1], surrogates=ASKS_X),
        sky(["sun", ["cloud", "rain"]], 1.0, 2.0, 4.0, shares=[0.5, 0, 0.5], surrogates=ASKS_X),
        cut(0, 1.0, 2.0, shares=[0.25, 0.75], surrogates=ASKS_SKY),
    ],
)
def test_a_level_that_a_graft_brings_goes_where_a_gap_did(root):
    grafted = ta.graft(tree(cut(9, root, 0.0, on="z")), (1,), SNOWY)
    ta.validate(ta.Tree(grafted.schema, grafted.root))
    for x in -1, 1, None:
        for level in "snow", "sun", "rain", None:
            assert at(grafted, x=x, sky=level) == at(tree(root), x=x, sky=level)


def test_trees_with_more_classes_and_with_fewer_compare_in_either_order():
    few = tree(cut(0, "a", "b"), CLASSES)
    many = tree(cut(0, "a", "b"), evolve(SCHEMA, classes=["c", "b", "a"]))
    assert ta.equivalent(few, many) and ta.equivalent(many, few)


def test_a_refusal_is_a_disagreement():
    refusing, routed = (tree(cut(0, 1.0, 2.0, shares=own), X) for own in ([], [1, 0]))
    (row,) = ta.disagreement(refusing, routed, include_missing=True)
    assert (row["a"], row["b"], str(row["region"])) == ("refused", 1, "x is missing")


def test_a_disagreement_with_gaps_has_the_regions_of_the_simplest_trees():
    halves = {"shares": [0.5, 0.5]}
    split_twice = tree(cut(0, 1.0, cut(1, 2.0, 2.0, **halves), **halves), X)
    data = ta.dataset({"x": [0, 1, 2, None]}, [0.5] * 4)
    for rows in None, data:
        table = ta.disagreement(split_twice, tree(1.0, X), include_missing=True, data=rows)
        assert [str(region) for region in table["region"]] == ["x > 0", "x is missing"]


def test_an_explanation_pickled_without_conditions_gets_its_values():
    why = ta.explain(tree(cut(0, 1.0, 2.0), X), {"x": 3})
    old = object.__new__(ta.Explanation)
    old.__setstate__({k: v for k, v in why.__getstate__().items() if k != "conditions"})
    assert str(old).endswith("Sufficient: x = 3")


def test_rules_refuse_gaps_just_if_the_tree_does_not_move_them_whole():
    for shares, needs in ([0, 1], ()), ([0.5, 0.5], ("x",)):
        model = tree(cut(0, (1.0, 0.0), (0.0, 1.0), shares=shares), CLASSES)
        assert ta.irreducible_rules(model).root.test.needs == needs


def test_a_split_that_loses_a_branch_keeps_its_value_and_summary():
    own = {"value": 9.0, "summary": ta.Summary(3, 3, [3])}
    model = tree(sky(["sun", "cloud", "rain"], 1.0, 2.0, 3.0, **own))
    root = ta.restrict(model, [ta.Levels("sky", ["sun", "rain"])]).root
    assert (len(root.children), root.value, root.summary) == (2, *own.values())


def test_alphas_that_differ_only_by_rounding_are_one():
    costs = {"root": 9, "left": 0.3, "right": 0.1 + 0.2, "leaf": 0}
    sides = [cut(at, "leaf", "leaf", value=name) for at, name in [(-1, "left"), (1, "right")]]
    path = ta.pruning_path(tree(cut(0, *sides, value="root"), X), risk=lambda n: costs[n.value])
    assert path.leaves == (4, 2, 1)


def test_a_path_under_an_impurity_still_counts_training_errors():
    path = ta.pruning_path(ta.id3(ta.datasets.play_tennis(), max_depth=1), risk=ta.entropy)
    assert path.training == pytest.approx((4 / 14, 5 / 14))


def test_a_rule_list_with_a_set_of_levels_becomes_a_tree():
    rules = ta.RuleList([[ta.Levels("sky", ["sun", "rain"])], []])
    made = ta.from_rules(tree(split(rules, 1.0, 2.0)))
    assert made.root.test == ta.Partition("sky", [["sun", "rain"], "cloud"])
    assert [at(made, sky=level) for level in ("rain", "cloud", None)] == [1, 2, 2]


def test_a_vote_keeps_the_gaps_of_its_trees():
    voters = [tree(cut(0, "a", "b", shares=[0, 1], on=name), CLASSES) for name in "xzz"]
    assert at(ta.vote(*voters), x=0, z=None) == "b"


def test_a_graft_lands_where_its_path_leads():
    model = tree(cut(0, cut(-1, 1.0, 2.0), cut(1, 3.0, 4.0)), X)
    grafted = ta.graft(model, (0, 1), ta.Leaf(9.0))
    assert ta.predict(grafted, {"x": [-1, 0, 1, 2]}).tolist() == [1, 9, 3, 4]


def test_trees_that_ask_alike_are_combined_branch_by_branch_even_with_surrogates():
    model = tree(cut(0, 1.0, 2.0, shares=[0, 1], surrogates=ASKS_SKY))
    assert ta.add(model, model).root == ta.scale(model, 2).root


def test_a_test_that_an_earlier_one_settles_is_left_out_of_a_combination():
    assert ta.add(tree(cut(0, 1.0, 2.0), X), tree(cut(1, 10.0, 20.0), X)).root == cut(
        0, 11.0, cut(1, 12.0, 22.0)
    )


def test_merged_leaves_have_their_parents_summary_and_a_lone_survivor_keeps_its_own():
    own, parents = ta.Summary(1, 1, [1]), ta.Summary(9, 9, [9])
    same = tree(cut(0, ta.Leaf(1.0, own), ta.Leaf(1.0, own), summary=parents), X)
    assert ta.simplify(same).root == ta.Leaf(1.0, parents)
    idle = tree(cut(0, cut(1, ta.Leaf(1.0, own), 2.0, summary=parents), 3.0), X)
    assert ta.simplify(idle).root.children[0] == ta.Leaf(1.0, own)


def test_a_refit_reads_whole_numbers_as_classes_if_the_tree_has_classes():
    model = ta.grow(ta.dataset({"x": [0, 1]}, [3, 7], task="classification"))
    refitted = ta.refit(model, data=ta.dataset({"x": [0, 1]}, [7, 3]))
    assert ta.predict(refitted, {"x": [0, 1]}).tolist() == [7, 3]


def test_an_ensemble_of_one_margin_for_two_classes_becomes_a_tree_of_shares():
    model = ta.Ensemble([tree(0.0)], link="logistic", schema=CLASSES)
    assert ta.as_tree(model).root.value == (0.5, 0.5)


def test_a_rule_keeps_the_condition_that_keeps_out_most_rivals():
    """The rival at x <= 0 is kept out by either bound, and the one up to 1 only by x > 1."""
    model = tree(cut(0, "a", cut(0, cut(1, "a", "b"), cut(1, "a", "b"), on="z")), CLASSES)
    rules = ta.rule_table(ta.irreducible_rules(model))
    assert [row["conditions"] for row in rules if row["prediction"] == "b"] == ["x > 1"]


def test_a_branch_that_no_row_reaches_gives_no_rule():
    model = tree(cut(0, cut(1, "a", cut(2, "b", "a")), "b"), CLASSES)
    assert ta.rule_table(ta.irreducible_rules(model))["conditions"][:2] == ("x <= 0", "x > 0")


def test_errors_of_numbers_are_squared_before_they_are_averaged():
    data = ta.dataset({"x": [0, 0]}, [0.5, 6.5])
    assert ta.pruning_path(ta.grow(data)).errors(data, power=2) == [81]


def test_a_path_under_a_risk_of_a_node_counts_training_errors_on_the_data():
    model = tree(cut(0, "a", "b", value="a"), evolve(X, classes=["a", "b"]))
    data = ta.dataset({"x": [0, 1, 1, 1]}, list("abba"))
    by_size = ta.pruning_path(model, risk=lambda node: len(node.children), data=data)
    assert by_size.training == (0.25, 0.5)


def test_labels_from_statistics_of_ones_own_still_have_training_errors():
    own = evolve(ta.class_counts, terms=lambda sample: np.eye(2)[sample.y])
    data = ta.dataset({"x": [0, 1, 1, 1]}, list("abba"))
    path = ta.pruning_path(ta.grow(data, statistics=own), risk=ta.gini, data=data)
    assert path.training == (0.25, 0.5)


def test_cp_is_alpha_where_the_root_has_no_risk():
    path = ta.pruning_path(tree(cut(0, -1, -2, value=0), X), risk=lambda node: node.value)
    assert path.table()["cp"] == path.alphas == (0, 3)


def test_a_large_saving_that_is_cancelled_but_for_rounding_is_none():
    costs = {0: 0, 1: 0, 2: 1e9 + 2**-22, 3: 1e9, 4: -1e9 - 2**-22}
    model = tree(cut(0, 1, cut(1, 3, 4, value=2), value=0), X)
    assert ta.pruning_path(model, risk=lambda node: costs[node.value]).leaves == (1,)


def test_an_extra_error_costs_the_mean_of_the_labels_mistakes():
    """A leaf of one row has 0.75 extra errors. Those of "a" cost 4 each, and those of "b" 1."""
    data = ta.dataset({"x": [0, 1]}, ["a", "b"], classes=list("abc"))
    (row,) = ta.pruning_table(ta.grow(data, loss=[[0, 1, 1], [2, 0, 1], [6, 1, 0]]))
    assert row["as_split"] == pytest.approx(0.75 * (4 + 1))


def test_a_pruning_table_names_every_feature_of_a_sum():
    model = tree(split(ta.Linear({"x": 1, "z": 1}, 0), 1, 2, value=0))
    assert ta.pruning_table(model, cost=lambda *_: 1)["feature"] == ("x, z",)


def test_a_split_that_may_not_be_a_leaf_stays_under_either_rule_for_ties():
    model = tree(cut(0, 1, cut(1, 2, 3, value=0), value=0), X)
    for ties in "prune", "keep":
        assert ta.prune(model, cost=lambda *_: np.inf, ties=ties) == model


def test_raising_keeps_the_surrogates_of_a_split_whose_shares_it_learns_anew():
    own = {"shares": [0.5, 0.5], "surrogates": ASKS_SKY, "value": (0.5, 0.5)}
    inner = cut(0, (1.0, 0.0), (0.0, 1.0), **own)
    model = tree(cut(0, inner, (1.0, 0.0), on="z", shares=[1, 0], value=(0.5, 0.5)), CLASSES)
    table = {"x": [0] * 2 + [1] * 6, "z": [0] * 7 + [1], "sky": ["sun"] * 8, "size": ["s"] * 8}
    root = ta.prune_pessimistic(model, data=ta.dataset(table, list("aabbbbbb"))).root
    assert (root.test, root.routing) == (inner.test, ta.Routing([0.25, 0.75], ASKS_SKY))


def test_a_refit_counts_a_divided_row_by_its_weight_times_its_fraction():
    model = tree(cut(0, 0.0, 0.0, shares=[0.75, 0.25]), X)
    data = ta.dataset({"x": [0, 1, None]}, [0.5, 0.5, 2.5], weights=[3, 1, 4])
    children = ta.refit(model, data=data).root.children
    assert [(child.summary.weight, child.value) for child in children] == [(6, 1.5), (2, 1.5)]


def test_a_split_keeps_its_own_value_beside_one_that_has_none():
    model = tree(cut(0, cut(-1, 1.0, 3.0), 5.0, value=9.0), X)
    assert ta.truncate(model, max_depth=0).root.value == 9
