"""The reference's public steps, each by itself."""

import math

import numpy as np
import pytest

import treealg as ta
from treealg import reference
from treealg.laws.reference import assert_same_tree


def test_a_fraction_of_a_row_is_enough_for_a_branch_unless_a_size_is_asked():
    data = ta.dataset({"x": [0, 0, 1, 1, None], "z": [0, 0, 0, 0, 1]}, list("aabbb"))
    rows, parts = reference.start(data)
    left, _ = reference.divide(rows, ta.Threshold("x", 0), ta.Routing([0.5, 0.5]))
    test = ta.Threshold("z", 0)
    scored = reference.score_tests(left, [test], parts.criterion)
    assert scored == [reference.Candidate(test, pytest.approx(0.32))]
    assert reference.score_tests(left, [test], parts.criterion, min_samples_leaf=1) == []


def test_a_test_that_no_row_can_answer_shares_them_equally():
    rows, parts = reference.start(ta.dataset({"x": [None, math.nan], "z": [0, 1]}, ["a", "b"]))
    assert parts.routing(rows, ta.Threshold("x", 0)).shares == (0.5, 0.5)


def test_rows_have_the_draws_of_seed_zero_and_five_surrogates_unless_told():
    data = ta.dataset(np.outer([0, 0, 1, 1], np.ones(8)), list("aabb"))
    rows = reference.Rows.of(data, ta.class_counts)
    assert rows.draw(0, 0) == reference.start(data, seed=0)[0].draw(0, 0)
    assert len(reference.find_surrogates(rows, ta.Threshold("x0", 0.5))) == 5


@pytest.mark.parametrize(("n_levels", "count"), [(4, 7), (13, 12)])
def test_every_subset_is_listed_up_to_twelve_levels(n_levels, count):
    data = ta.dataset({"v": range(n_levels)}, np.arange(n_levels) % 2 == 0, nominal=["v"])
    assert len(reference.subset_tests(reference.start(data)[0], data.schema["v"])) == count


@pytest.mark.parametrize("seed", [1, 2**63 + 5, 2**64 + 200])
def test_each_node_draws_the_numbers_that_the_engine_does(seed):
    def draws(library):
        seen = []

        def selector(contest):
            seen.extend(contest.random().tolist())
            return ta.highest(contest)

        library.grow(ta.dataset({"x": range(4)}, [0.5, 1, 8, 9]), selector=selector, seed=seed)
        return seen

    assert draws(reference) == draws(ta)


def test_no_rows_have_no_labels():
    tree = reference.grow(ta.dataset({"x": [0, 1]}, ["a", "b"]))
    assert reference.predict(tree, {"x": []}).tolist() == []


def test_a_sum_of_opposite_infinities_is_a_gap():
    schema = ta.Schema([ta.Continuous("x"), ta.Continuous("z")])
    root = ta.Split(
        ta.Linear({"x": 1, "z": 1}, 0), [ta.Leaf(0), ta.Leaf(4)], ta.Routing([0.5, 0.5])
    )
    assert reference.predict(ta.Tree(schema, root), {"x": math.inf, "z": -math.inf}) == [2]


@pytest.mark.parametrize(
    "settings",
    [{"criterion": "poisson"}, {"criterion": "gini"}, {"statistics": ta.moments}],
)
def test_cart_reads_whole_numbers_as_its_criterion_does(settings):
    data = ta.dataset({"x": range(4)}, [1, 1, 5, 5])
    assert_same_tree(*(each.cart(data, folds=2, **settings) for each in (ta, reference)))
