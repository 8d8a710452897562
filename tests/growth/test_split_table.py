import numpy as np
import pytest

import treealg as ta


def test_every_figure_of_a_hand_calculation():
    data = ta.dataset({"x": list("ppppqqqrrr")}, list("ynnnyynyyy"), classes=["y", "n"])
    (row,) = ta.split_table(data, criterion=ta.information_gain, splitter=ta.multiway())
    assert (row["feature"], row["test"], row["threshold"]) == ("x", "x = p | x = q | x = r", None)
    assert (row["rows"], row["sums"]) == ((4, 3, 3), ((1, 3), (2, 1), (3, 0)))
    figures = row["impurity"], *row["branch_impurities"], row["weighted_impurity"], row["score"]
    assert figures == pytest.approx((0.971, 0.811, 0.918, 0, 0.6, 0.371), abs=5e-4)


def test_every_cut_is_listed_and_the_best_is_marked():
    data = ta.dataset({"age": [22, 25, 28, 35, 40, 50]}, list("nnyyyn"))
    table = ta.split_table(data, criterion="entropy")
    assert table["threshold"] == (23.5, 26.5, 31.5, 37.5, 45)
    assert table["best"] == (False, True, False, False, False)
    assert len(ta.split_table(data, min_samples_leaf=2)) == 3


def test_a_node_has_the_fractions_that_reach_it():
    data = ta.datasets.watermelon("2.0a")
    tree = ta.id3(data)
    table = ta.split_table(
        data, tree=tree, at={"texture": "clear"}, criterion="entropy", splitter="multiway"
    )
    assert table["feature"][np.argmax(table["score"])] == "stem"
    assert table["rows"][1] == pytest.approx((5, 2 + 7 / 15, 7 / 15))
    assert len(ta.split_table(data, tree=tree, at=(0, 1, 2))) == 0
    with pytest.raises(ValueError, match="pass tree= as well"):
        ta.split_table(data, at=(0,))


def test_regression_shows_variances_and_a_plain_function_only_its_score():
    data = ta.dataset({"x": [0, 0, 1, 1]}, [0.5, 2.5, 4.5, 4.5])
    (row,) = ta.split_table(data)
    assert (row["impurity"], row["branch_impurities"], row["score"]) == (2.75, (1, 0), 2.25)
    (row,) = ta.split_table(data, criterion=lambda candidates: candidates.rows.prod(-1))
    assert (row["impurity"], row["score"]) == (None, 4)


def test_a_criterion_is_told_the_depth():
    data = ta.dataset({"x": range(4)}, list("abab"))
    tree = ta.grow(data)
    for at in (), (1,), (1, 1):
        by_depth = lambda c: np.full(c.shape, c.depth + 0.5)  # noqa: E731
        table = ta.split_table(data, tree=tree, at=at, criterion=by_depth)
        assert set(table["score"]) == {len(at) + 0.5}


def test_a_nominal_feature_has_its_multiway_split_first_if_the_criterion_can_score_it():
    data = ta.dataset({"v": list("pqr")}, list("abb"))
    for criterion, widths in (ta.gain_ratio, [3, 2, 2, 2]), (ta.twoing, [2, 2, 2]):
        assert list(map(len, ta.split_table(data, criterion=criterion)["rows"])) == widths
    plain = ta.split_table(data, criterion=lambda c: c.rows.min(-1))
    assert plain["best"] == (True, True, False, False)


def test_the_best_proposal_is_marked_for_each_leading_feature():
    data = ta.dataset({"x": [0, 1, 2, 3], "z": [0, 0, 1, 1]}, list("aabb"))
    tests = [ta.Threshold("x", 0.5), ta.Linear({"x": 1, "z": 1}, 2), ta.Threshold("z", 0.5)]
    table = ta.split_table(data, splitter=ta.propose(lambda node: tests))
    assert (table["feature"], table["best"]) == (("x", "x, z", "z"), (False, True, True))


def test_without_a_seed_it_draws_as_growth_does_without_one():
    data, splitter = ta.dataset({"x": [0, 1]}, ["a", "b"]), ta.random_thresholds()
    (row,) = ta.split_table(data, splitter=splitter)
    assert row["threshold"] == ta.grow(data, splitter=splitter).root.test.threshold
