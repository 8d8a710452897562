import datetime as dt
import pickle

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealg as ta
from tests.handmade import CLASSES, ROW, cut, split, tree
from treealg.analysis.reasons import sufficient_reason

TENNIS = ta.datasets.play_tennis()
DAY = {"Outlook": None, "Temperature": "Hot", "Humidity": "High", "Wind": "Weak"}


def test_the_reason_can_be_shorter_than_the_path():
    why = ta.explain(tree(cut(0, cut(0, "a", "b", on="z"), "b"), CLASSES), ROW | {"z": 1.5})
    assert (why.routes[0].steps, why.reason) == (("x <= 0", "z > 0"), {"z": 1.5})
    assert str(why).endswith("Sufficient: z > 0")


def test_a_divided_row_has_weighted_paths():
    assert str(ta.explain(ta.id3(TENNIS), DAY)).splitlines() == [
        "Prediction: Yes",
        "Path (35.7%): Outlook = Sunny (missing), Humidity = High -> No",
        "Path (35.7%): Outlook = Rain (missing), Wind = Weak -> Yes",
        "Path (28.6%): Outlook = Overcast (missing) -> Yes",
        "Sufficient: (Outlook in {Overcast, Rain} or missing) AND Wind = Weak",
    ]


def test_only_the_heaviest_paths_print():
    data = ta.dataset({"x": range(8), "y": np.arange(8) + 0.5}, target="y")
    lines = str(ta.explain(ta.grow(data), {"x": None})).splitlines()
    assert len(lines) == 8 and lines[6] == "... and 3 more (37.5%)"


def test_a_rule_is_one_step():
    source, day = ta.id3(TENNIS), DAY | {"Outlook": "Rain"}
    for flat, path in (ta.rules(source), (3,)), (ta.irreducible_rules(source), (2,)):
        why = ta.explain(flat, day)
        assert [(r.path, r.steps) for r in why.routes] == [
            (path, ("Outlook = Rain AND Wind = Weak",))
        ]
        assert why.reason == {"Outlook": "Rain", "Wind": "Weak"}


def test_constant_trees_dates_and_sums():
    assert str(ta.explain(tree(2), ROW)).splitlines()[1:] == [
        "Path: the root -> 2",
        "Sufficient: nothing, as every row gets this",
    ]
    dated, day = ta.Schema([ta.Continuous("x", "datetime")]), {"x": dt.datetime(2020, 1, 1)}
    assert ta.explain(tree(cut(0, 1, 2), dated), day).reason == day
    assert ta.explain(tree(split(ta.Linear({"x": 1, "z": 1}, 0), 1, 2)), ROW).reason == {
        "x": 0,
        "z": 0,
    }


def test_past_its_budget_the_search_gives_the_paths_alone():
    why = ta.explain(ta.id3(TENNIS), DAY, max_regions=1)
    assert why.reason is None and len(why.routes) == 3 and "max_regions" in str(why)
    assert ta.explain(ta.id3(TENNIS), TENNIS.take([2]), max_regions=1).reason


def test_one_row_at_a_time():
    with pytest.raises(ta.TreeAlgError, match="one row, not 14 rows"):
        ta.explain(ta.id3(TENNIS), TENNIS)


@pytest.mark.parametrize("peer", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_importance_is_scikit_learns(peer):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 4))
    y = x @ [2, 1, 1, 0] + rng.normal(size=400)
    y = y > 0 if peer is DecisionTreeClassifier else y
    limits = {"max_depth": 3, "min_samples_leaf": 20}
    ours = ta.importance(ta.grow(ta.dataset(x, y), **limits))
    assert list(ours.values()) == pytest.approx(peer(**limits).fit(x, y).feature_importances_)


def test_importance_from_data_is_shared_among_a_sums_features():
    data = ta.dataset({"x": [0, 1], "z": [0, 1], "w": [0, 0], "y": ["a", "b"]}, target="y")
    plane = ta.Tree(data.schema, split(ta.Linear({"x": 1, "z": 5}, 1), "a", "b"))
    assert ta.importance(plane, data=data) == {"x": 0.5, "z": 0.5, "w": 0}
    assert ta.importance(ta.grow(data, max_depth=0)) == {"x": 0, "z": 0, "w": 0}
    with pytest.raises(ta.TreeAlgError, match="Pass data="):
        ta.importance(plane)


@pytest.mark.parametrize(
    ("impurity", "message"),
    [
        (lambda p: 1 - (p**2).sum(), "is not an impurity"),
        ("entropie", "Did you mean 'entropy'"),
        (lambda p: -(p * np.log(p)).sum(-1), "not finite at some node"),
        (ta.twoing, "scores splits"),
        (ta.absolute_error, "is for regression"),
    ],
)
def test_importance_refuses_what_would_give_wrong_shares(impurity, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.importance(ta.id3(TENNIS), impurity=impurity)


def test_importance_of_a_numeric_target_is_in_the_loss_that_is_asked_for():
    data = ta.dataset({"x": [0, 0, 1, 1], "z": [0, 1, 0, 1]}, [0.5, 1.5, 4.5, 5.5])
    model = ta.grow(data, criterion=ta.absolute_error)
    assert ta.importance(model, data=data, impurity=ta.absolute_error) == {"x": 0.75, "z": 0.25}
    with pytest.raises(ta.TreeAlgError, match="entropy is for classification"):
        ta.importance(model, impurity=ta.entropy)


def test_a_split_is_put_in_words_once_however_many_routes_share_it():
    data = ta.dataset({"x": range(40)}, list("ab") * 20)
    routes = ta.explain(ta.grow(data), {"x": None}).routes
    assert len(routes) == 40
    assert len({id(step) for route in routes for step in route.steps}) == 78


def test_two_routes_print_with_their_fractions():
    why = ta.explain(tree(cut(0, 0.0, 4.0, shares=[0.75, 0.25])), {**ROW, "x": None})
    assert repr(why).splitlines()[1:3] == [
        "Path (75.0%): x <= 0 (missing) -> 0",
        "Path (25.0%): x > 0 (missing) -> 4",
    ]


def test_a_reason_has_numbers_and_dates_as_they_were_given():
    schema = ta.Schema([ta.Continuous("x"), ta.Continuous("wait", "duration")])
    model, wait = tree(cut(0, 0.0, cut(0, 1.0, 2.0, on="wait")), schema), dt.timedelta(hours=1)
    why = ta.explain(model, {"x": 3, "wait": wait})
    assert why.reason == {"x": 3, "wait": wait}
    assert repr(why).endswith("Sufficient: x > 0 AND wait > 0:00:00")


@pytest.mark.parametrize("limit", [0, 1.5])
def test_the_limit_is_a_whole_number_from_one(limit):
    with pytest.raises(ta.TreeAlgError, match="max_regions"):
        ta.explain(tree(1.0), ROW, max_regions=limit)


def test_the_limit_binds_a_rule_list_but_not_a_tree_on_a_complete_row():
    model, row = tree(cut(0, cut(0, 1.0, 2.0, on="z"), cut(1, 1.0, 3.0, on="z"))), {**ROW, "x": 1}
    assert ta.explain(model, row, max_regions=1).reason == {"z": 0}
    assert ta.explain(ta.irreducible_rules(model), row, max_regions=1).reason is None


def test_a_gap_is_no_reason_where_every_value_would_do():
    model = tree(
        cut(
            0,
            cut(0, 1.0, 2.0, on="z"),
            cut(0, 1.0, 3.0, on="z"),
            cut(5, 1.0, 4.0, on="z"),
            shares=[0, 0, 1],
        )
    )
    assert ta.explain(model, {**ROW, "x": None}).reason == {"z": 0}


def test_a_feature_left_out_of_a_reason_may_be_missing_if_it_was():
    model = tree(cut(0, 1.0, 1.0, cut(0, 1.0, 2.0, on="z"), shares=[0, 0, 1]))
    assert ta.explain(model, ROW).reason == {}
    assert ta.explain(model, {**ROW, "x": None}).reason == {"z": 0}


def test_importance_follows_the_impurity_and_divides_a_linear_tests_share():
    rows = ta.dataset({"x": [0, 0, 1, 1], "z": [0, 0, 0, 1]}, list("aaba"))
    model = tree(split(ta.Linear({"x": 1, "z": 1}, 0), "a", cut(0, "b", "a", on="z")), rows.schema)
    assert ta.importance(model, data=rows) == pytest.approx({"x": 1 / 6, "z": 5 / 6})
    assert ta.importance(model, data=rows, impurity=ta.misclassification) == {"x": 0, "z": 1}


def test_a_rule_lists_step_is_never_marked_as_a_guess():
    rules = tree(split(ta.RuleList([[ta.Interval("x", 0)], []]), 1.0, 2.0))
    assert ta.explain(rules, {**ROW, "x": None}).routes[0].steps == ("true",)


def test_a_condition_reaches_across_thresholds_that_change_nothing():
    model = tree(cut(0, 1.0, cut(2, 2.0, cut(4, 2.0, 3.0))))
    why = ta.explain(model, {**ROW, "x": 1})
    assert why.conditions == (ta.Interval("x", 0, 4),)
    assert ta.simplify(ta.restrict(model, why.conditions)).n_leaves == 1


@pytest.mark.parametrize(("shares", "words"), [([1, 0], "x <= 0"), ([0, 1], "x > 0")])
def test_a_gap_takes_the_values_that_go_its_way(shares, words):
    why = ta.explain(tree(cut(0, 1.0, 2.0, shares=shares)), {**ROW, "x": None})
    assert repr(why).endswith(f"Sufficient: ({words} or missing)")


def test_under_a_linear_test_the_conditions_are_a_box_on_one_side():
    model = tree(split(ta.Linear({"x": 1, "z": 2}, 10.5), 1.0, 2.0))
    why = ta.explain(model, {**ROW, "x": 1, "z": 1})
    assert repr(why).endswith("Sufficient: x <= 8 AND z <= 1.2")


def test_a_leaf_that_two_planes_shut_off_needs_no_reason():
    inner = split(ta.Linear({"x": 3, "z": 3}, 6), 1.0, 2.0)
    assert ta.explain(tree(split(ta.Linear({"x": 1, "z": 1}, 1), inner, 1.0)), ROW).conditions == ()


def test_past_its_budget_an_explanation_still_has_its_prediction():
    assert ta.explain(ta.id3(TENNIS), DAY, max_regions=1).prediction == "Yes"


def test_a_branch_for_gaps_is_not_marked_twice():
    why = ta.explain(tree(cut(0, 1.0, 2.0, 3.0, shares=[0, 0, 1])), ROW | {"x": None})
    assert why.routes[0].steps == ("x is missing",)


def test_an_explanation_keeps_its_conditions_in_a_pickle():
    why = ta.explain(tree(cut(2, 1.0, 2.0)), ROW)
    assert pickle.loads(pickle.dumps(why)).conditions == (ta.Interval("x", high=2),)


def test_a_rule_lists_ends_widen_a_reason():
    rules = tree(split(ta.RuleList([[ta.Interval("x", -1, 4)], []]), 1.0, 2.0))
    assert ta.explain(rules, ROW).conditions == (ta.Interval("x", -1, 4),)


@pytest.mark.parametrize(
    ("shares", "words"), [([1, 0], "x <= 0 or missing"), ([0, 1], "x > 2 or missing")]
)
def test_a_gap_takes_the_outermost_values_of_several_cuts(shares, words):
    inner = cut(1, 5.0, cut(2, 6.0, 2.0, shares=[0, 1]), shares=[0, 1])
    why = ta.explain(tree(cut(0, 1.0, inner, shares=shares)), ROW | {"x": None})
    assert repr(why).endswith(f"Sufficient: ({words})")


def test_a_gap_with_a_prediction_of_its_own_takes_no_values():
    why = ta.explain(tree(cut(0, 1.0, 2.0, 3.0, shares=[0, 0, 1])), ROW | {"x": None})
    assert repr(why).endswith("Sufficient: x is missing")


@pytest.mark.parametrize(
    ("x", "weight", "threshold", "end"),
    [
        (0, 1, 0.0567, "x <= 0.05"),
        (0, 1, -0.0567, "x > -0.05"),
        (0, 1, 0.0967, "x <= 0.09"),
        (0, 1, -0.0967, "x > -0.09"),
        (3, 1, 3.0567, "x <= 3.05"),
        (3, 1, 2.9433, "x > 2.95"),
        (1, 1, 1 + 5.5e-12, "x <= 1.000000000005"),
        (1, 1, 1 + 5.5e-13, "x <= 1"),
        (0, 1e-9, 5.5, "x <= 5000000000"),
        (0, 1e9, 5.5, "x <= 5e-09"),
        (0.5, 1, 0, "x > 0"),
    ],
)
def test_under_a_linear_test_an_end_is_one_digit_away_from_the_row(x, weight, threshold, end):
    model = tree(split(ta.Linear({"x": weight}, threshold), 1.0, 2.0))
    assert repr(ta.explain(model, ROW | {"x": x})).endswith(f"Sufficient: {end}")


def test_a_reason_is_not_widened_where_that_is_too_hard_to_check():
    def suffices(region):
        if region["x"].low is not None and region["x"].low >= 0 and region["x"].high <= 2:
            return True
        if region["x"] == ta.Interval("x"):
            return False
        raise ta.BudgetError

    cuts = [("x", at) for at in (-1, 0, 2, 3)]
    assert sufficient_reason(CLASSES, {"x": 1.0}, cuts, suffices) == (ta.Interval("x", 0, 2),)


def test_levels_that_suffice_are_found_by_halves():
    schema, asked = ta.Schema([ta.Nominal("n", range(9))]), []

    def suffices(region):
        asked.append(sorted(region["n"].levels))
        return 8 not in region["n"].levels

    assert sufficient_reason(schema, {"n": 0}, [], suffices) == (ta.Levels("n", range(8)),)
    assert asked[2:] == [[1, 2, 3, 4], [5, 6, 7, 8], [5, 6], [7, 8], [7], [8]]


def test_a_gaps_values_reach_across_thresholds_that_change_nothing():
    model = tree(cut(0, 1.0, cut(2, 1.0, 3.0, shares=[1, 0]), shares=[1, 0]))
    assert repr(ta.explain(model, ROW | {"x": None})).endswith("Sufficient: (x <= 2 or missing)")


def test_a_score_is_the_share_saved_of_the_loss_that_is_asked_for():
    data = ta.dataset({"x": [0, 0, 1, 1]}, [0.5, 1.5, 4.5, 5.5])
    model = tree(cut(0, 1.0, 5.0), data.schema)
    assert ta.score(model, data) == pytest.approx(16 / 17)
    assert ta.score(model, data, risk="absolute_error") == 0.75
