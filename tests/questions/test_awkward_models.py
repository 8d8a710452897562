"""The questions' laws on models that are seldom generated, and their answers on any budget."""

import math
from itertools import product

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.handmade import SKY, cut, sky, split
from treealg.analysis import boxes, pairing
from treealg.analysis.scope import rows_asked, scope_of
from treealg.laws import all_laws

LAWS = all_laws()
NUMBER = ta.Schema([ta.Continuous("x"), ta.Continuous("z")])
TWO, THREE = (evolve(NUMBER, classes=list(names)) for names in ("ab", "abc"))
WARY = evolve(THREE, loss=[[0, 1, 1], [1, 0, 1], [3, 6, 0]])
WEATHER = ta.Schema([ta.Nominal("sky", ["cloud", "rain", "sun"]), ta.Continuous("z")])
HALVES, LEFT = {"shares": [0.5, 0.5]}, {"shares": [1, 0]}


def sum_of(schema, *roots, **settings):
    return ta.Ensemble([ta.Tree(schema, root) for root in roots], **settings)


def triples(schema, **settings):
    by_x = cut(0, (3.0, 1.0, 0.0), cut(2, (1.0, 1.0, 0.5), (0.0, 3.0, 4.0), **HALVES), **LEFT)
    by_z = cut(1, (0.5, 1.0, 0.0), cut(1, (0.0, 1.0, 2.0), (1.0, 0.0, 0.0), **LEFT), on="z", **LEFT)
    return sum_of(schema, by_x, by_z, **settings)


def steps(schema=NUMBER, **settings):
    by_x = cut(0, -1.0, cut(2, 0.75, 0.0, **HALVES), **LEFT)
    return sum_of(schema, by_x, cut(1, 0.0, cut(1, 0.5, -0.25, **LEFT), on="z", **LEFT), **settings)


def pairs(**settings):
    by_x = cut(0, (0.75, 0.25), cut(2, (0.0, 1.0), (0.5, 0.5), **HALVES), **LEFT)
    return sum_of(TWO, by_x, cut(1, (0.5, 0.5), (1.0, 0.0), on="z", **HALVES), **settings)


ASKS_Z = {"surrogates": [ta.Surrogate(ta.Threshold("z", 0), [1, None])]}
HOLE = cut(0, 1.0, cut(1, cut(0, 0.5, 3.0, on="z"), 0.25, **LEFT), **LEFT)
"""With z missing it refuses 0 < x <= 1, and falls from one side of that to the other."""

MODELS = {
    "shares of a varying total": triples(THREE),
    "shares with an offset": pairs(weights=[1, 3], offset=(0.5, 2.0)),
    "softmax of two": pairs(weights=[3, -1], offset=(0.0, 0.5), link="softmax"),
    "softmax of three": triples(THREE, weights=[1, -1], offset=(0, 0, -1), link="softmax", scale=2),
    "costly shares": triples(WARY),
    "costly softmax": triples(WARY, link="softmax"),
    "a tree for each class": steps(THREE, outputs=[0, 2], link="softmax"),
    "a logistic for each class": steps(THREE, outputs=[1, 2], link="logistic"),
    "a tie at a step": steps(TWO, link="step"),
    "logistic": steps(TWO, offset=0.25, link="logistic", scale=4),
    "exp": steps(link="exp"),
    "signed square": steps(offset=0.25, link="signed_square"),
    "never as high as 1": steps(link="logistic"),
    "a hole": sum_of(NUMBER, HOLE),
    "a hole in another tree": sum_of(NUMBER, cut(0, 1.0, 0.5), cut(2, HOLE, 0.0, **HALVES)),
    "surrogates": sum_of(NUMBER, cut(1, 0.5, cut(2, 1.0, 0.0, **ASKS_Z), **ASKS_Z, **HALVES)),
    "levels": sum_of(WEATHER, sky([["cloud", "sun"], "rain"], cut(0, 1.0, 0.5, on="z"), 0.0)),
}
REGIONS = [([], False), ([ta.Interval("z", 0.5, 2, missing=1)], True)]
EACH_MODEL = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def holds(name, *case):
    LAWS[name].holds(LAWS[name].subject, *case)


@EACH_MODEL
@pytest.mark.parametrize(
    "law",
    [
        "the_range_is_that_of_all_cells",
        "a_row_is_found_if_any_cell_has_one",
        "dependence_agrees_with_all_pairs_of_cells",
    ],
)
def test_a_question_agrees_with_every_cell(law, model):
    for region in REGIONS:
        holds(law, model, *region)


@EACH_MODEL
def test_no_cell_is_nearer_than_a_counterfactual(model):
    for start, norm in (3, 1), (47, 2), (58, math.inf):
        holds("no_cell_is_nearer_than_a_counterfactual", model, [], True, start, norm)


@EACH_MODEL
def test_a_model_differs_from_its_heavier_twin_where_some_cell_does(model):
    heavier = evolve(model, weights=[*model.weights[:-1], model.weights[-1] * 1.25])
    holds("sums_differ_if_any_cell_does", model, heavier, *REGIONS[0])


@pytest.mark.parametrize("name", ["logistic", "surrogates", "softmax of three"])
def test_trees_too_large_to_pair_give_the_same_answers(name, monkeypatch):
    monkeypatch.setattr(pairing, "MAX_TRIALS", 0)
    model = MODELS[name]
    holds("dependence_agrees_with_all_pairs_of_cells", model, [], False)
    holds("sums_differ_if_any_cell_does", model, evolve(model, scale=0.5), [], False)


def test_a_fall_across_refused_rows_is_a_fall():
    for model in MODELS["a hole"], MODELS["a hole"][0]:
        found = ta.dependence(model, "x", where={"z": None})
        assert found.rises is None and found.falls[0]["x"] <= 0 and found.falls[1]["x"] > 1


def test_a_move_within_rounding_is_no_move():
    found = ta.dependence(ta.Tree(NUMBER, cut(0, 0.3, 0.1 + 0.2)), "x")
    assert found.rises is found.falls is None


def test_a_row_that_only_one_sum_refuses_is_a_difference():
    refusing, routed = (sum_of(NUMBER, cut(0, 0.0, 1.0, shares=own)) for own in ([], [1, 0]))
    for pair in (refusing, routed), (routed, refusing):
        assert ta.counterexample(*pair) is None
        assert ta.counterexample(*pair, include_missing=True)["x"] is None
    assert ta.equivalent(refusing, refusing[0], include_missing=True)


def test_sums_of_other_shapes_differ_everywhere():
    one, two = sum_of(NUMBER, cut(0, 0.0, 1.0)), sum_of(NUMBER, cut(0, (0.0, 0.0), (1.0, 1.0)))
    assert ta.counterexample(one, two, where={"x": 3, "z": 4}) == {"x": 3, "z": 4}


def test_equal_labels_may_have_other_shares():
    for model in MODELS["logistic"], MODELS["softmax of three"]:
        sharper = evolve(model, scale=9)
        assert ta.equivalent(model, sharper) and not ta.equivalent(model, sharper, by="value")
    for model in MODELS["shares of a varying total"], pairs():
        assert ta.equivalent(model, evolve(model, weights=[2, 2]), by="value")


GRID = np.array(list(product([-1, 0.5, 1.5, 3], [0, 2])))


@pytest.mark.parametrize("name", list(MODELS)[:13])
def test_sums_are_equivalent_just_above_their_widest_difference(name):
    model = MODELS[name]
    other = evolve(model, weights=[model.weights[0] * 0.75, model.weights[1]])
    ask = ta.predict_proba if model.schema.classes else ta.predict
    widest = np.abs(ask(model, GRID) - ask(other, GRID)).max()
    assert ta.equivalent(model, other, by="value", tolerance=widest * 1.01)
    assert not widest or not ta.equivalent(model, other, by="value", tolerance=widest * 0.99)


@pytest.mark.parametrize("name", list(MODELS)[:10])
def test_every_class_has_the_range_of_its_shares(name):
    model = MODELS[name]
    for label, shares in zip(model.schema.classes, ta.predict_proba(model, GRID).T):
        found = ta.output_range(model, of=label)
        assert (found.low, found.high) == pytest.approx((shares.min(), shares.max()))


def test_a_goal_beyond_a_links_reach_is_met_by_all_rows_or_by_none():
    model = MODELS["exp"]
    assert ta.find_row(model, predicts=(-1, None), where={"x": -1, "z": 0}) == {"x": -1, "z": 0}
    assert ta.find_row(model, predicts=(None, -1)) is None
    assert ta.find_row(model, predicts=ta.Interval("y", 3, 4))["z"] > 1
    assert ta.find_row(model, predicts=ta.Interval("y", 4, 5)) is None


def test_gaps_that_divide_in_too_many_ways_are_refused(monkeypatch):
    names = [f"x{i}" for i in range(7)]
    root = 0.0
    for name in names:
        root = cut(0, root, root, on=name, **HALVES)
    model = ta.Tree(ta.Schema(map(ta.Continuous, names)), root)
    monkeypatch.setattr(boxes, "MAX_REGIONS", 0)
    with pytest.raises(ta.BudgetError) as raised:
        ta.output_range(model, include_missing=True)
    assert str(raised.value) == (
        "The model divides rows with gaps, or asks surrogates, in too many ways to list. Let fewer "
        "features be missing, as in where={'age': None}, or move gaps whole with "
        'route_missing(tree, by="majority").'
    )


@pytest.fixture(scope="module")
def noise():
    random = np.random.default_rng(2)
    data = ta.dataset(random.integers(0, 6, (40, 4)), random.random(40))
    return ta.forest(data, n_trees=5, max_depth=3), data


@pytest.mark.parametrize("norm", ["l1", "l2", "linf"])
@pytest.mark.parametrize("is_possible", [True, False])
def test_a_counterfactual_keeps_to_its_budget_and_claims_no_more_than_it_shows(
    norm, is_possible, noise, surveys
):
    model, data = noise
    least = ta.output_range(model).high + (-0.03 if is_possible else 1e-6)
    ask = {"predicts": (least, None), "data": data, "norm": norm}
    exact, seen = ta.counterfactual(model, data.take([0]), **ask), set()
    assert (exact is not None) == is_possible
    for budget in (*range(1, 16), 24, 32, 48, 500):
        surveys.clear()
        try:
            found = ta.counterfactual(model, data.take([0]), **ask, budget=budget)
        except ta.BudgetError:
            assert len(surveys) == budget
            continue
        seen.add(found and found.proved)
        assert len(surveys) <= budget and (found is None) == (exact is None)
        if found:
            assert ta.predict(model, found.row)[0] >= least
            assert found.at_least <= exact.distance + 1e-12 <= found.distance + 2e-12
            assert found.proved == (found.at_least == found.distance)
            assert ("none is below" in str(found)) != found.proved
    assert seen == ({True, False} if is_possible else {None})


def test_a_range_keeps_to_its_budget_and_brackets_the_truth(noise, surveys):
    exact = ta.output_range(noise[0])
    for budget in range(8, 24):
        surveys.clear()
        found = ta.output_range(noise[0], budget=budget)
        assert len(surveys) <= 2 * budget
        assert found.low <= exact.low + 1e-12 and exact.high <= found.high + 1e-12
        assert exact.low <= found.reached[0] and found.reached[1] <= exact.high


MIXED = ta.Schema([*NUMBER.features, ta.Continuous("w"), SKY])
SLANT = ta.Linear({"x": 1, "z": 2}, 4)


def slanted(test=SLANT, **routing):
    return ta.Tree(MIXED, split(test, 0.0, 1.0, **(routing or HALVES)))


@pytest.mark.parametrize(
    ("start", "goal", "norm", "changes", "distance"),
    [
        ({}, 1, "l1", {"w": (0, 2)}, 0.2),
        ({"w": -1}, 1, "l1", {"z": (0, 3)}, 0.3),
        ({}, 2, "l1", {"z": (0, 3), "w": (0, 2)}, 0.5),
        ({}, 2, "linf", {"x": (0, 2), "z": (0, 2), "w": (0, 2)}, 0.2),
        ({}, 3, "l1", {"z": (0, 3), "w": (0, 2), "sky": ("sun", "rain")}, 1.5),
        ({"x": None}, 1.5, "l1", {"w": (0, 2)}, 0.2),
        ({"z": 5, "w": 5}, (None, 0), "l1", {"z": (5, 2), "w": (5, 1)}, 0.7),
    ],
)
def test_features_inside_and_outside_a_sum_move_together(start, goal, norm, changes, distance):
    plain = [cut(1.5, 0.0, 1.0, on="w"), sky([["sun", "cloud"], "rain"], 0.0, 1.0)]
    model = ta.Ensemble([slanted(), *(ta.Tree(MIXED, root) for root in plain)])
    data = {"x": [0, 10], "z": [0, 10], "w": [0, 10], "sky": ["sun"] * 2}
    row = {"x": 0, "z": 0, "w": 0, "sky": "sun"} | start
    predicts = goal if isinstance(goal, tuple) else (goal, None)
    found = ta.counterfactual(model, row, predicts=predicts, data=data, norm=norm)
    assert (found.changes, found.distance) == (changes, pytest.approx(distance))
    assert distance - 0.11 <= found.at_least <= found.distance


@pytest.mark.parametrize("weight", [2, 0.5, -0.5])
@pytest.mark.parametrize("gaps", [False, True])
def test_a_feature_in_sums_moves_the_output_as_its_weight_says(weight, gaps):
    tests = [ta.Linear({"x": 1, "z": weight}, threshold) for threshold in (-1, 0, 4)]
    model = ta.Ensemble(map(slanted, tests))
    found = ta.dependence(model, "z", include_missing=gaps)
    (low, high), other = (found.rises, found.falls)[:: 1 if weight > 0 else -1]
    assert other is None and low["z"] < high["z"] and low | {"z": high["z"]} == high
    assert np.diff(ta.predict(model, [low, high]))[0] * weight > 0


def test_a_feature_that_is_in_a_sum_and_a_surrogate_moves_both():
    asks_z = {"surrogates": [ta.Surrogate(ta.Threshold("z", 0), [1, 0])]}
    model = ta.Ensemble([slanted(), slanted(ta.Threshold("w", 0), **asks_z)])
    assert ta.dependence(model, "z").falls is None
    low, high = ta.dependence(model, "z", where={"w": None}).falls
    assert low["z"] <= 0 < high["z"]
    assert (
        ta.dependence(model, "z", where=[ta.Interval("z", 0, 9), ta.Interval("x", 4)]).rises is None
    )


def test_a_cell_between_two_microseconds_has_no_row():
    schema = ta.Schema([ta.Continuous("day", "datetime")])
    model = sum_of(schema, *(cut(t, 0.0, 1.0, on="day") for t in (0.25, 0.75)), weights=[1, -1])
    assert ta.find_row(model, predicts=1) is None
    found = ta.output_range(model)
    assert found.proved and found.high == 0


def test_a_sliver_between_two_planes_is_left_open():
    tests = ta.Linear({"x": 0.1, "z": 0.7}, 1), ta.Linear({"x": 0.3, "z": 2.1}, 3)
    model = ta.Ensemble(map(slanted, tests), [1, -1])
    found = ta.output_range(model)
    assert (found.low, found.high) == (-1, 1)
    assert found.proved == (found.reached == (-1, 1))


def test_a_feature_in_a_sum_may_have_any_name():
    schema = ta.Schema([ta.Continuous(name) for name in ("a", "z", "z'", "a''")])
    model = ta.Tree(schema, split(ta.Linear({"z": 1, "z'": -1, "a''": 1}, 0), 0.0, 1.0))
    found = ta.dependence(model, "z")
    assert found.feature == "z" and found.falls is None and tuple(found.rises[0]) == schema.names


@pytest.mark.parametrize("name", ["logistic", "surrogates", "a hole"])
def test_the_cells_around_a_row_are_those_that_reach_its_leaves(name):
    model = MODELS[name]
    scope, _ = scope_of(model, rows_asked(NUMBER, None, False))
    rows = [{"x": x, "z": z} for x, z in product([-1, 0.5, 1.5, 3], [-1, 0.5, 2])]
    leaves = np.column_stack([ta.apply(member, rows) for member in model])
    points = [scope.grid.point_of(np.array([*row.values()], float)) for row in rows]
    for row, own in zip(rows, leaves):
        assert scope.around(row)[points].all(1).tolist() == (leaves == own).all(1).tolist()


def test_each_cell_is_the_interval_between_two_cuts():
    scope, _ = scope_of(MODELS["a hole in another tree"], rows_asked(NUMBER, None, True))
    axis = scope.grid.axes["x"]
    runs = [*(range(cell, cell + 1) for cell in range(5)), range(2, 4)]
    assert [axis.condition(run).describe(NUMBER) for run in runs] == [
        *("x <= 0", "0 < x <= 1", "1 < x <= 2", "x > 2", "x is missing", "x > 1")
    ]


def test_a_counterfactual_passes_over_refused_rows():
    root = cut(0, cut(0, 0.0, 1.0, on="z"), cut(2, 0.0, 1.0))
    by_w = ta.Tree(MIXED, cut(0, root, root, on="w", **LEFT))
    row = {"x": 1, "z": None, "w": 0, "sky": "sun"}
    assert ta.counterfactual(by_w, row, predicts=1).changes == {"x": (1, 3)}
    assert ta.counterfactual(by_w, row | {"x": 0}, predicts=1).changes == {"x": (0, 3)}


def test_a_reason_that_is_too_hard_to_find_is_left_out():
    why = ta.explain(MODELS["softmax of three"], {"x": 1, "z": 0}, max_regions=1)
    assert str(why).endswith("\nSufficient: not found within max_regions") and why.reason is None


def test_rows_are_complete_unless_gaps_are_asked_for():
    model = ta.Tree(NUMBER, cut(0, 0.0, 1.0, 5.0, shares=[0, 0, 1]))
    assert ta.find_row(model, predicts=5) is None and ta.output_range(model).high == 1
    assert ta.find_row(model, predicts=5, include_missing=True)["x"] is None
    assert ta.equivalent(model, ta.Tree(NUMBER, cut(0, 0.0, 1.0)))


def test_a_change_is_undone_unless_that_would_get_the_row_refused():
    model = sum_of(MIXED, cut(0, cut(0, 0.0, 0.0, on="w"), 1.0), cut(0, 0.0, 1.0, on="z"))
    row = {"x": 0, "z": 0, "w": None, "sky": "sun"}
    assert ta.counterfactual(model, row, predicts=(1, None), norm="linf").changes == {"x": (0, 1)}


def test_of_two_changes_that_could_be_spared_the_larger_is_undone():
    cuts = [cut(5, 0.0, 4.0), cut(2, 0.0, 1.0, on="z"), cut(1, 0.0, 1.0, on="w")]
    row = {"x": 0, "z": 0, "w": 0, "sky": "sun"}
    found = ta.counterfactual(sum_of(MIXED, *cuts), row, predicts=(5, None), norm="linf")
    assert found.changes == {"x": (0, 6), "w": (0, 2)}


def test_the_trees_of_a_sum_share_the_room_for_divided_gaps(monkeypatch):
    root = 0.0
    for name in "abcde":
        root = cut(0, root, root, on=name, **HALVES)
    model = sum_of(ta.Schema(map(ta.Continuous, "abcde")), ta.Leaf(0.0), root, root, root)
    # Each tree visits 364 regions, 54 more than its 31 splits allow, and adds 243 - 32 boxes.
    monkeypatch.setattr(boxes, "MAX_GAP_BOXES", 54 + 2 * 211 - 1)
    with pytest.raises(ta.BudgetError, match="too many ways to list"):
        ta.output_range(model, include_missing=True)
    monkeypatch.setattr(boxes, "MAX_GAP_BOXES", 54 + 2 * 211)
    assert ta.output_range(model, include_missing=True).proved


def test_gaps_that_move_whole_are_never_written_out(monkeypatch):
    monkeypatch.delattr(boxes, "overlay")
    by_sky = sky([["cloud", "sun"], "rain"], cut(0, 1.0, 0.5, on="z", **LEFT), 0.0, **LEFT)
    assert ta.output_range(sum_of(WEATHER, by_sky), include_missing=True).reached == (0, 1)


def test_a_refusal_in_a_tree_that_a_move_leaves_alone_still_counts():
    model = sum_of(
        MIXED, cut(0, 0.0, cut(0, 1.0, 0.0, on="z")), cut(0, cut(0, 0.0, 0.0, on="w"), 0.0, on="z")
    )
    assert ta.dependence(model, "x").rises is not None
    assert ta.dependence(model, "x", where={"w": None}).rises is None


def test_a_level_that_one_sum_lacks_is_a_gap_to_it():
    few, many = (ta.Schema([ta.Nominal("sky", levels)]) for levels in (SKY.levels[:2], SKY.levels))
    a = sum_of(few, sky(["sun", "cloud"], 0.0, 1.0, **LEFT))
    b = sum_of(many, sky(["sun", ["cloud", "rain"]], 0.0, 1.0, **LEFT))
    assert ta.equivalent(a, b)
    assert ta.counterexample(a, b, include_missing=True) == {"sky": "rain"}
