"""The form in which attributions come back, and importances that can be worked out by hand."""

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.handmade import CLASSES, ROW, SCHEMA, cut, sky, split, tree
from treealg.analysis.attribution.averaging import read_background

LEFT = {"shares": [1, 0]}
STEP = tree(cut(0, 0.0, 1.0, **LEFT))


def test_a_cell_as_text():
    found = ta.shap_values(STEP, ROW | {"x": 1 / 3, "z": None}, background=[ROW])
    assert [found.cell(0, name) for name in SCHEMA.names] == ["0.333333", "missing", "sun", "s"]


def test_a_tree_credits_only_the_output_that_it_adds_to():
    model = ta.Ensemble([STEP, tree(cut(0, 0.0, 4.0, on="z"))], outputs=[2, 1])
    found = ta.shap_values(model, ROW | {"x": 1, "z": 1}, background=[ROW])
    assert found.values[0, :2].tolist() == [[0, 0, 1], [0, 4, 0]]
    curve = ta.partial_dependence(model, "x", background=[ROW | {"z": 1}])
    assert ta.predict(curve, {"x": [0, 1]}).tolist() == [[0, 4, 0], [0, 4, 1]]


def test_cells_with_one_value_share_a_branch():
    by_sky = tree(sky(["sun", "cloud", "rain"], 1.0, 2.0, 1.0))
    curve = ta.partial_dependence(by_sky, "sky", background=[ROW], budget=4)
    assert curve.root == sky([["sun", "rain"], "cloud"], 1.0, 2.0)
    by_x = tree(cut(0, 1.0, cut(1, 1.0, 2.0, **LEFT), **LEFT))
    curve = ta.partial_dependence(by_x, "x", background=[ROW])
    assert curve.root == cut(1, 1.0, 2.0, 1.0, shares=[0, 0, 1])


def test_a_feature_that_matters_only_by_its_gaps_is_tested_for_presence():
    by_z = cut(0, 1.0, 2.0, on="z", **LEFT)
    model = tree(cut(0, by_z, by_z, 5.0, shares=[0, 0, 1]))
    curve = ta.partial_dependence(model, ["x", "z"], background=[ROW])
    table = {"x": [-1, 1, None], "z": [0, 1, 0]}
    assert curve.root.test.feature == "x" and ta.predict(curve, table).tolist() == [1, 2, 5]


def test_the_target_of_a_partial_dependence_says_what_it_is():
    costly = evolve(CLASSES, target="risk", loss=[[0, 1], [4, 0]])
    shares = tree(cut(0, (1.0, 0.0), (0.5, 0.5), **LEFT), costly)

    def schema_of(model):
        return ta.partial_dependence(model, "x", background=[ROW]).schema

    assert schema_of(shares) == evolve(costly, features=SCHEMA.features[:1])
    assert schema_of(ta.Ensemble([STEP], link="logistic", schema=costly)).target == "risk = b"
    assert schema_of(ta.Ensemble([shares], [2])).target == ("a", "b")
    assert schema_of(ta.Ensemble([shares], link="softmax")).target == ("a", "b")
    assert schema_of(evolve(STEP, schema=evolve(SCHEMA, target="cost"))).target == "cost"


def test_a_surrogate_places_the_gaps_of_a_chosen_feature():
    asks_z = [ta.Surrogate(ta.Threshold("z", 0), [1, 0])]
    model = tree(cut(0, 0.0, 8.0, shares=[0.75, 0.25], surrogates=asks_z))
    curve = ta.partial_dependence(model, "x", background=[ROW, ROW | {"z": None}])
    assert ta.predict(curve, {"x": [0, 1, None]}).tolist() == [0, 8, 5]


ROWS = ta.dataset({"x": [0, 0, 1, 1], "z": [0, 1, 0, 1]}, [0.5] * 4, weights=[1, 1, 1, 5])
NUMBERS = ta.Schema(SCHEMA.features[:2])


@pytest.mark.parametrize(
    "settings",
    [{"offset": 1}, {"link": "exp"}, {"outputs": [0, 0]}, {"weights": [-0.5, 0.5]}],
    ids=str,
)
def test_the_importance_in_a_sum_is_the_variance_of_each_term(settings):
    terms = [tree(cut(0, 0.0, 1.0), NUMBERS), tree(cut(0, 1.0, cut(9, 4.0, 7.0), on="z"), NUMBERS)]
    model = ta.Ensemble(terms, **{"weights": [0.5, 0.5]} | settings)
    assert ta.importance(model, data=ROWS) == pytest.approx({"x": 0.1, "z": 0.9})


def test_a_linear_test_shares_its_importance_equally():
    terms = [split(ta.Linear({"x": 1, "z": 5}, 3), 0.0, 1.0), cut(0, 0.0, 1.0)]
    model = ta.Ensemble([tree(root, NUMBERS) for root in terms], [2, 1])
    assert list(ta.importance(model, data=ROWS).values()) == pytest.approx(np.array([3, 2]) / 5)


def test_an_attribution_prints_each_features_mean_size_from_the_largest_down():
    model = ta.Ensemble([STEP, tree(cut(0, 0.0, -4.0, on="z"))], outputs=[0, 1])
    rows = [ROW | {"x": 1, "z": 1}, ROW | {"z": 1}]
    lines = str(ta.shap_values(model, rows, background=[ROW])).splitlines()
    assert [line.split()[:2] for line in lines] == [
        *(["feature", "mean"], ["z", "2"], ["x", "0.25"], ["sky", "0"], ["size", "0"])
    ]
    assert str(ta.shap_values(model, rows[0], background=[ROW])).split()[3:5] == ["z", "2"]


def test_a_partial_dependence_is_a_balanced_tree_over_its_own_cuts():
    cuts = [tree(cut(at, 0.0, 1.0)) for at in range(7)]
    model = ta.Ensemble([*cuts, tree(cut(9, 0.0, 1.0, on="z"))])
    curve = ta.partial_dependence(model, "x", background=[ROW], budget=9)
    assert (curve.n_leaves, curve.depth) == (8, 3)


def test_numbers_in_place_of_class_shares_are_credited_as_numbers():
    risks = ta.map_leaves(tree(cut(0, (1.0, 0.0), (0.25, 0.75)), CLASSES), lambda shares: shares[1])
    found = ta.shap_values(risks, ROW | {"x": 1}, background=[ROW])
    assert found.values.tolist() == [[0.75, 0, 0, 0]] and found.schema.classes is None


def weighed(value, weight):
    return ta.Leaf(value, ta.Summary(weight, weight, ()))


def test_without_data_a_sums_leaves_give_the_weights_and_a_label_is_a_sure_share():
    by_x = cut(0, weighed("a", 1), weighed("b", 3))
    by_z = cut(0, weighed((0.0, 0.0), 2), weighed((0.5, 0.5), 2), on="z")
    model = ta.Ensemble([tree(root, CLASSES) for root in (by_x, by_z)], link="softmax")
    assert ta.importance(model) == {"x": 0.75, "z": 0.25, "sky": 0, "size": 0}


def test_a_leaf_of_no_weight_or_of_no_value_spoils_no_importance():
    root = cut(0, weighed(0.0, 2), cut(0, weighed(3.0, 1), weighed(9.0, 0), on="z"))
    both = cut(0, weighed(0.0, 3), weighed(2.0, 3), on="z")
    model = ta.Ensemble([tree(root, NUMBERS), tree(both, NUMBERS)], offset=1)
    assert ta.importance(model) == {"x": 0.5, "z": 0.5}


def test_a_tree_of_no_weight_leaves_a_mean_a_mean():
    data = ta.dataset({"x": [0, 0, 1, 1], "z": [0, 1, 0, 1]}, [0.5, 1.5, 3.5, 4.5])
    by_x, by_z = (tree(cut(0, 0.0, 1.0, on=name), data.schema) for name in "xz")
    by_x, by_z = (ta.refit(stump, data=data) for stump in (by_x, by_z))
    model = ta.Ensemble([by_x, by_z, by_x], [0.25, 0.75, 0])
    assert ta.importance(model) == {"x": 0.25, "z": 0.75}


def test_a_background_keeps_each_distinct_row_once():
    table = {"x": [2, None, 1, 2, None, 1, 1, 1], "z": [None, 0, 0, None, 0, 0, 0, 5]}
    rows = read_background(NUMBERS, table)
    assert np.array_equal(rows.matrix, [[1, 0], [np.nan, 0], [1, 5], [2, np.nan]], equal_nan=True)
    assert (8 * rows.weights).tolist() == [3, 2, 1, 2]


def test_means_that_nearly_add_up_to_one_are_no_shares():
    nearly = ta.Ensemble([tree(cut(0, (1.0, 0.0), (0.5, 0.5), **LEFT), CLASSES)], [1 + 1e-6])
    assert ta.partial_dependence(nearly, "x", background=[ROW]).schema.classes is None


def test_a_branch_for_one_features_gaps_may_refuse_those_of_the_next():
    by_z = cut(0, 1.0, 2.0, on="z")
    curve = ta.partial_dependence(
        tree(cut(0, 0.0, by_z, shares=[0, 1])), ["x", "z"], background=[ROW]
    )
    assert ta.predict(curve, {"x": [None, None], "z": [0, 1]}).tolist() == [1, 2]


def test_gaps_are_refused_if_any_known_value_of_the_next_feature_refuses_them():
    model = tree(cut(0, cut(0, 1.0, 2.0, **LEFT), cut(0, 3.0, 4.0), on="z"))
    curve = ta.partial_dependence(model, ["x", "z"], background=[ROW])
    assert curve.root.test.feature == "x" and not curve.root.routing.shares


def test_every_feature_of_a_longer_linear_test_is_refused_and_no_other():
    schema = ta.Schema(map(ta.Continuous, "abcde"))
    first, second = (ta.Linear(dict.fromkeys(names, 1), 0) for names in ("abc", "ab"))
    model = tree(split(first, split(second, 0.0, 1.0), cut(0, 2.0, 3.0, on="d")), schema)
    row = dict.fromkeys("abcde", 1)
    assert ta.partial_dependence(model, "d", background=[row]).n_leaves == 2
    with pytest.raises(ta.BadValueError, match="reads 'a', 'b', 'c' at once"):
        ta.shap_values(model, row, background=[row])


@pytest.mark.parametrize(
    ("module", "explain", "title"),
    [
        ("shap", lambda model: ta.shap_values(model, ROW, background=[ROW]), "SHAP values"),
        (
            "partial_dependence",
            lambda model: ta.partial_dependence(model, "x", background=[ROW]),
            "Partial dependence",
        ),
    ],
)
def test_a_progress_bar_names_the_work_and_counts_the_trees(module, explain, title, monkeypatch):
    bars = []

    def bar(steps, total, description):
        bars.append((total, description))
        return steps

    monkeypatch.setattr(f"treealg.analysis.attribution.{module}.with_progress", bar)
    explain(ta.Ensemble([STEP] * 3))
    assert bars == [(3, title)]


def test_trees_of_shares_are_averaged_whatever_their_weights_add_up_to():
    data = ta.dataset({"x": [0, 0, 1, 1], "z": [0, 1, 1, 1]}, list("aabb"))
    stumps = [ta.refit(tree(cut(0, "a", "b", on=name), data.schema), data=data) for name in "xz"]
    assert ta.importance(ta.Ensemble(stumps)) == {"x": 0.5, "z": 0.5}
