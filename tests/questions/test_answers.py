"""What the questions answer on models small enough to see through, and what they refuse."""

import datetime
import math

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import treealg as ta
from treealg import strategies

FEATURES = [ta.Continuous("x"), ta.Continuous("z"), ta.Nominal("home", ["own", "rent"])]
SCHEMA = ta.Schema(FEATURES)
TENNIS = ta.datasets.play_tennis()


def step(test, schema=SCHEMA, values=(0.0, 1.0), shares=(0.5, 0.5)):
    return ta.Tree(schema, ta.Split(test, map(ta.Leaf, values), ta.Routing(shares)))


ABOVE = step(ta.Threshold("x", 30))
EITHER = ta.Ensemble([ABOVE, step(ta.Threshold("z", 0.52))])
ROW = {"x": 25.0, "z": 0.1, "home": "own"}
DATA = {"x": [0, 100, 7], "z": [0.0, 1.0, 0.3], "home": ["own"] * 3}


def changes(model=EITHER, row=ROW, predicts=(1, None), data=DATA, **settings):
    return ta.counterfactual(model, row, predicts=predicts, data=data, **settings).changes


def test_a_change_goes_in_the_steps_of_the_data():
    assert changes() == {"x": (25, 31)}
    assert changes(fixed=["x"]) == changes(fixed="x") == {"z": (0.1, 0.6)}
    assert changes(where=[ta.Interval("x", high=25)]) == {"z": (0.1, 0.6)}
    assert changes(where=[ta.Interval("x", low=40)]) == {"x": (25, 41)}
    assert changes(data=DATA | {"x": [0, 10, 7]}) == {"z": (0.1, 0.6)}
    assert changes(row=ROW | {"x": 35}, predicts=0) == {"x": (35, 30)}
    assert ta.counterfactual(EITHER, ROW, predicts=(1, None), fixed=["x", "z"]) is None


@pytest.mark.parametrize("data", [None, DATA | {"x": [0, math.pi, 100]}])
@pytest.mark.parametrize("start", [30.0, math.nextafter(30, 31)])
def test_no_change_is_one_float_wide(data, start):
    ((before, after),) = changes(ABOVE, ROW | {"x": start}, int(start == 30), data).values()
    assert 1e-5 < abs(after - before) < 0.02


def test_a_cell_without_a_whole_number_is_out_of_reach_for_whole_numbers_only():
    narrow = ta.Ensemble([step(ta.Threshold("x", t)) for t in (30.001, 30.002)], [1, -1])
    assert ta.counterfactual(narrow, ROW, predicts=1, data=DATA) is None
    assert changes(narrow, data=DATA | {"x": [0, 0.5, 100]}) == {"x": (25, 30.002)}


def test_a_gap_stays_unless_the_region_demands_a_value():
    gappy = ROW | {"x": None}
    assert changes(row=gappy) == {"z": (0.1, 0.6)}
    assert changes(row=gappy, where=[ta.Interval("x")], fixed=["z"]) == {"x": (None, 31)}


def test_a_change_avoids_a_marker_of_gaps():
    marked = step(ta.Threshold("x", 30), ta.Schema([ta.Continuous("x", na_values=[31])]))
    assert changes(marked, {"x": 25}, data={"x": [0, 99]}) == {"x": (25, 32)}


def test_dates_move_by_days():
    days = [datetime.datetime(2020, 1, day) for day in (1, 3, 6, 9)]
    data = ta.dataset({"day": days, "y": list("aabb")}, target="y")
    found = changes(ta.grow(data), {"day": days[0]}, "b", data)
    assert found == {"day": (days[0], datetime.datetime(2020, 1, 5))}


def test_printing():
    found = ta.counterfactual(EITHER, ROW, predicts=2, data=DATA)
    assert str(found) == "x: 25 -> 31\nz: 0.1 -> 0.6\nDistance 0.56 (the least)"
    assert str(ta.counterfactual(EITHER, ROW, predicts=0)).startswith("No change is needed")
    assert str(ta.dependence(EITHER, "home")).count("never") == 2


def test_many_levels():
    levels = [f"v{i}" for i in range(500)]
    schema = ta.Schema([ta.Nominal("code", levels)])
    groups = [[[v for i, v in enumerate(levels) if i % n], levels[::n]] for n in (3, 7, 11)]
    model = ta.Ensemble([step(ta.Partition("code", own), schema) for own in groups])
    assert ta.find_row(model, predicts=3, where={"code": levels[1:400]}) == {"code": "v231"}
    assert ta.find_row(model, predicts=3, where={"code": levels[1:231]}) is None


def test_labels_losses_rule_lists_and_several_targets():
    tree = ta.id3(TENNIS)
    labels = ta.map_leaves(tree, tree.schema.label)
    for model in (labels, ta.irreducible_rules(tree)):
        assert ta.find_row(model, predicts="No", where={"Outlook": "Overcast"}) is None
        assert ta.predict(model, ta.find_row(model, predicts="No")) == ["No"]
    for link, values in [("identity", [(0.9, 0.1), (0.7, 0.3)]), ("softmax", [(2, 0), (1, 0)])]:
        schema = evolve(SCHEMA, classes=["a", "b"])
        model = ta.Ensemble([step(ta.Threshold("x", 0), schema, values)], link=link)
        assert ta.find_row(model, predicts="b") is None
        wary = evolve(model, schema=evolve(schema, loss=[[0, 1], [4, 0]]))
        assert ta.find_row(wary, predicts="b")["x"] > 0
    both = step(ta.Threshold("x", 0), evolve(SCHEMA, target=("u", "v")), [(1, 5), (2, 3)])
    assert ta.output_range(both, of="v").reached == (3, 5)
    assert ta.dependence(both, "x", of="u").falls is ta.dependence(both, "x", of="v").rises is None


def test_two_trees_are_compared_in_a_region():
    full, stump = ta.id3(TENNIS), ta.id3(TENNIS, max_depth=1)
    assert ta.equivalent(full, stump, where={"Outlook": "Overcast"})
    row = ta.counterexample(full, stump, where={"Outlook": "Rain", "Temperature": "Cool"})
    assert (row["Outlook"], row["Temperature"], row["Wind"]) == ("Rain", "Cool", "Strong")
    for data in (None, TENNIS):
        table = ta.disagreement(full, stump, where={"Wind": "Weak"}, data=data)
        assert len(table) == 1 and "Wind = Weak" in str(table["region"][0])
    whole = step(ta.Threshold("x", 30), shares=(1, 0))
    assert ta.equivalent(ABOVE, whole, where={"z": None})
    assert ta.counterexample(ABOVE, whole, where={"x": None})["x"] is None


SUM, GAP = ta.Linear({"x": 1, "z": 1}, 4), ta.Linear({"x": 1, "z": -1}, 0)
OBLIQUE = ta.Ensemble([step(SUM), step(GAP), step(ta.Threshold("x", 1), values=(1.0, 0.0))])


def test_linear_tests():
    assert ta.output_range(OBLIQUE).reached == (0, 2) and ta.output_range(OBLIQUE).proved
    assert ta.find_row(OBLIQUE, predicts=3) is None
    assert ta.dependence(OBLIQUE[:2], "x").falls is None
    low, high = ta.dependence(OBLIQUE[:2], "z").falls
    assert low["x"] == high["x"] and low["z"] < high["z"]
    assert ta.equivalent(OBLIQUE, ta.as_tree(OBLIQUE)) and not ta.equivalent(OBLIQUE, OBLIQUE[:2])
    start, data = ROW | {"x": 0, "z": 0}, DATA | {"z": [0, 10, 3]}
    found = ta.counterfactual(OBLIQUE[:1], start, predicts=1, data=data)
    assert found.changes == {"x": (0, 5)} and math.isclose(found.at_least, 0.04)


@given(
    strategies.ensembles(ta.Schema(FEATURES[:2]), linear=True), st.booleans(), st.integers(0, 99)
)
def test_with_linear_tests_no_sampled_row_contradicts_an_answer(model, gaps, seed):
    rows = np.random.default_rng(seed).uniform(-5, 5, (300, 2))
    rows[: 30 * gaps, 0] = rows[20 * gaps : 50 * gaps, 1] = np.nan
    sampled, found = ta.predict(model, rows), ta.output_range(model, include_missing=gaps)
    assert found.low - 1e-9 <= sampled.min() and sampled.max() <= found.high + 1e-9
    rises = ta.predict(model, rows[50:] + np.array([0.7, 0])) - sampled[50:]
    moves = ta.dependence(model, "x")
    assert (moves.rises or rises.max() < 1e-9) and (moves.falls or rises.min() > -1e-9)
    start, goal = rows[-1:], sampled[-2] - 1e-9
    nearest = ta.counterfactual(model, start, predicts=(goal, None))
    distances = np.abs(rows - start).sum(1)[sampled >= goal]
    assert nearest.at_least <= np.nanmin(distances) + 1e-3
    assert ta.predict(model, nearest.row)[0] >= goal


THREE = step(ta.Threshold("x", 0), evolve(SCHEMA, classes="abc"), [(1, 0, 0), (0, 1, 0)])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: ta.find_row(ta.id3(TENNIS), predicts="yes"), "Did you mean 'Yes'"),
        (lambda: ta.find_row(EITHER, predicts="high"), r"a range \(low, high\)"),
        (lambda: ta.find_row(EITHER, predicts=(2, 1)), r"a range \(low, high\)"),
        (lambda: ta.find_row(EITHER, predicts=1, where="x > 3"), "`where` is a dict"),
        (lambda: ta.find_row(EITHER, predicts=1, budget=0), "`budget` must be"),
        (lambda: ta.find_row(TENNIS, predicts=1), "must be a Tree"),
        (lambda: ta.output_range(ta.Tree(SCHEMA, ta.Leaf("a"))), "neither classes nor numbers"),
        (lambda: ta.output_range(THREE), "Say which output"),
        (lambda: ta.output_range(EITHER, of="a"), "leave out of="),
        (lambda: ta.output_range(step(SUM, shares=()), where={"x": None}), "answers no row"),
        (lambda: ta.dependence(EITHER, "X"), "Did you mean 'x'"),
        (lambda: changes(norm="l3"), "no norm 'l3'"),
        (lambda: changes(fixed=["hom"]), "Did you mean 'home'"),
        (lambda: changes(row=DATA), "one row, not 3"),
        (lambda: changes(fixed=["x"], where={"x": 3}), "fixed at a value outside"),
        (lambda: changes(OBLIQUE, norm="l2"), "the norm must be"),
        (lambda: ta.disagreement(EITHER, ABOVE), "needs a single tree"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ask()


def test_a_dependence_prints_both_its_pairs():
    bump = ta.Ensemble([step(ta.Threshold("x", t)) for t in (10, 30)], [1, -1])
    assert str(ta.dependence(bump, "x")) == (
        "With x, the output rises from 9.0 to 20.0, and falls from 20.0 to 31.0"
    )


def test_gaps_in_other_features_count_only_if_they_are_asked_for():
    flat = ta.Leaf(0.0)
    root = ta.Split(ta.Threshold("z", 0), [flat, flat, ABOVE.root], ta.Routing([0, 0, 1]))
    model = ta.Tree(SCHEMA, root)
    assert ta.dependence(model, "x").rises is None and ta.output_range(model).high == 0
    assert ta.dependence(model, "x", include_missing=True).rises[0]["z"] is None
    assert ta.output_range(model, include_missing=True).high == 1


@pytest.mark.parametrize("test", [ta.Threshold("x", 0), SUM])
def test_a_move_that_the_link_flattens_is_no_move(test):
    for values in (40.0, 50.0), (30.0, 31.0):
        found = ta.dependence(ta.Ensemble([step(test, values=values)], link="logistic"), "x")
        assert found.rises is found.falls is None


def test_a_loss_chooses_among_shares_and_never_overrules_a_label():
    wary = evolve(SCHEMA, classes=["a", "b"], loss=[[0, 1], [4, 0]])
    shares = step(ta.Threshold("x", 0), wary, [(0.9, 0.1), (0.7, 0.3)])
    assert ta.find_row(shares, predicts="b")["x"] > 0
    biased = evolve(wary, loss=[[2, 1], [4, 0]])
    labels = step(ta.Threshold("x", 0), biased, ["b", "a"])
    assert ta.find_row(labels, predicts="a")["x"] > 0


def test_a_tree_of_labels_has_no_shares_for_a_divided_row():
    labels = step(ta.Threshold("x", 0), evolve(SCHEMA, classes=["a", "b"]), ["b", "a"])
    with pytest.raises(ta.BadValueError, match="answers no row"):
        ta.output_range(labels, where={"x": None})


@pytest.mark.parametrize(("offset", "is_bounded"), [(1.0, True), (0.75, False)])
def test_an_offset_can_keep_shares_from_being_negative(offset, is_bounded):
    schema = evolve(SCHEMA, classes=["a", "b"])
    terms = [step(ta.Threshold(name, 0), schema, [(1.0, 0.0), (0.0, 0.5)]) for name in "xz"]
    model = ta.Ensemble(terms, [1, -1], offset=(offset, 1.0))
    if is_bounded:
        assert ta.output_range(model).reached == (0.2, 1)
    else:
        with pytest.raises(ta.BadValueError, match="a share has no bound"):
            ta.output_range(model)


@pytest.mark.parametrize(("link", "scale"), [("identity", 1), ("softmax", 1), ("softmax", 2**-10)])
def test_the_earlier_class_wins_what_is_a_tie_to_predict(link, scale):
    schema, winners = evolve(SCHEMA, classes=["a", "b"]), set()
    for lead in 10.0 ** np.arange(-15, -2) * 0.9:
        only = ta.Tree(schema, ta.Leaf((100.0, 100 + lead)))
        model = ta.Ensemble([only], link=link, scale=scale)
        (winner,) = ta.predict(model, ROW)
        assert ta.find_row(model, predicts=winner) or lead < 1e-10
        winners.add(winner)
    assert winners == {"a", "b"}


def test_a_range_of_one_number_is_met_where_the_link_is_flat():
    model = ta.Ensemble([step(ta.Threshold("x", 0), values=(-800.0, 50.0))], link="logistic")
    assert ta.find_row(model, predicts=1)["x"] > 0 >= ta.find_row(model, predicts=0)["x"]


def test_a_model_without_features_has_one_row():
    constant = ta.Ensemble([ta.Tree(ta.Schema([]), ta.Leaf(2.0))])
    assert ta.output_range(constant).reached == (2, 2)
    assert ta.counterfactual(constant, np.empty((1, 0)), predicts=2, norm="linf").distance == 0


def test_shares_that_add_up_alike_but_for_rounding_are_compared_tree_by_tree():
    schema = evolve(SCHEMA, classes=["a", "b"])
    tests = [ta.Threshold(name, at) for name in "xz" for at in range(4)]
    terms = [step(test, schema, [(0.1, 0.9), (0.7, 0.3)]) for test in tests]
    model, close = ta.Ensemble(terms), ta.Ensemble(terms, [1 + 5e-13] * 8)
    assert ta.equivalent(model, close, by="value", tolerance=1e-9, budget=4)
    uneven = ta.Ensemble([step(tests[0], schema, [(1.0, 1.0), (1.0, 3.0)])])
    for pair in (model, uneven), (uneven, model):
        assert not ta.equivalent(*pair, by="value")


def test_a_large_offset_hides_no_row_by_its_rounding():
    model = ta.Ensemble([step(ta.Threshold("x", 0), values=(0.0, 0.1))], offset=1e9)
    assert ta.find_row(model, predicts=1e9 + 0.1)["x"] > 0


def test_a_row_whose_sums_are_all_missing_moves_by_its_other_features():
    by_home = step(ta.Partition("home", ["own", "rent"]))
    row = {"x": None, "z": None, "home": "own"}
    assert changes(ta.Ensemble([step(SUM), by_home]), row) == {"home": ("own", "rent")}


@pytest.mark.parametrize("middle", [-3, 3])
def test_a_feature_in_a_sum_rises_however_narrow_its_range(middle):
    term, classes = step(ta.Linear({"x": 1, "z": 1}, middle)), evolve(SCHEMA, classes=["a", "b"])
    model = ta.Ensemble([term], link="logistic", schema=classes)
    narrow = [ta.Interval("x", middle - 0.25, middle + 0.25), ta.Interval("z", -0.1, 0.1)]
    found = ta.dependence(model, "x", of="a", where=narrow, budget=99)
    assert found.rises is None and found.falls[0]["x"] < found.falls[1]["x"]


def test_shares_of_a_varying_total_equal_their_own_at_once():
    schema = evolve(SCHEMA, classes=["a", "b"])
    values = [(1.0, 1.0), (1.0, 3.0)]
    model = ta.Ensemble([step(ta.Threshold(n, at), schema, values) for n in "xz" for at in (0, 1)])
    assert ta.equivalent(model, model[::-1], budget=6)
