"""What a criterion or statistics declare, and what growth and pruning make of it."""

from functools import partial

import numpy as np
import pytest
from attrs import evolve

import treealg as ta

TAX = ta.datasets.tax()


@pytest.mark.parametrize("library", [ta, ta.reference])
@pytest.mark.parametrize(
    ("criterion", "last", "is_left"),
    [
        ("squared_error", 53.4, True),
        ("squared_error", 53.5, False),
        ("absolute_error", 55.9, True),
        ("absolute_error", 56.1, False),
        (evolve(ta.squared_error, is_total=True), 53.4, False),
        (ta.blend(evolve(ta.squared_error, is_total=True)), 53.4, False),
    ],
)
def test_best_first_weighs_a_score_by_its_node_unless_it_is_a_total(
    library, criterion, last, is_left
):
    """A cut of the left six rows saves 6 in either loss."""
    data = ta.dataset({"x": range(8)}, [0, 0, 0, 2, 2, 2, 50, last])
    root = library.grow(data, criterion=criterion, max_leaf_nodes=3).root
    assert [bool(child.children) for child in root.children] == [is_left, not is_left]


@pytest.mark.parametrize(
    ("statistics", "estimand"),
    [
        (evolve(ta.moments, error=lambda y, value: abs(y - value)), ta.Estimand()),
        (evolve(ta.class_counts, value=np.sqrt), ta.Estimand(derived=True, own_value=True)),
    ],
)
def test_a_tree_records_what_changed_statistics_still_estimate(statistics, estimand):
    data = ta.dataset({"x": [0, 1]}, [0, 1])
    assert ta.grow(data, statistics=statistics).schema.estimand == estimand


@pytest.mark.parametrize(
    ("data", "given", "usual"),
    [
        (TAX, ta.class_counts, "errors"),
        (ta.dataset({"x": range(3)}, [0.5, 1, 4]), ta.moments, "squared_error"),
    ],
)
def test_the_usual_statistics_stand_for_the_usual_risk(data, given, usual):
    tree = ta.grow(data)
    assert ta.pruning_path(tree, risk=given) == ta.pruning_path(tree, risk=usual)


def test_the_impurity_of_medians_is_their_absolute_error():
    data = ta.dataset({"x": range(3)}, [0.5, 1, 4])
    tree = ta.grow(data, criterion="absolute_error")
    assert ta.pruning_path(tree, risk="impurity", data=data).risks[-1] == pytest.approx(3.5 / 3)


def test_a_declared_impurity_may_need_more_than_two_classes():
    third = ta.concave(lambda p: p[..., 2] * (1 - p[..., 2]))
    tree = ta.grow(ta.dataset({"x": range(4)}, list("abcc")))
    assert ta.pruning_path(tree, risk=third).risks == (0, 0.25)


def test_an_impurity_gets_floats_whatever_it_is_given():
    assert ta.concave(lambda p: (p**-1).sum(-1))([1, 2]) == 1.5
    assert repr(ta.concave(partial(np.min, axis=-1))) == "concave(min(axis=-1))"


@pytest.mark.parametrize("q", [1e-6, 0.25, 0.75, 1 - 1e-6])
@pytest.mark.parametrize(("excess", "value"), [(-1e-8, 2), (0, 1), (1e-8, 0)])
def test_a_quantile_is_the_middle_only_where_the_weights_tie(q, excess, value):
    lower = q + excess * min(q, 1 - q)
    data = ta.dataset({"x": [0, 0]}, [0, 2], weights=[lower, 1 - lower], task="regression")
    assert ta.grow(data, criterion=ta.quantile_loss(q)).root.value == value


def test_a_criterion_of_rows_can_be_called_on_whole_numbers():
    y, weights, starts = [1, 5, 2], [1, 1, 2], np.array([0, 3], np.int32)
    assert ta.absolute_error.losses(y, weights, starts).tolist() == [0, 4, 4]


def test_a_criterion_of_rows_may_return_a_list_and_overflow_on_the_way():
    def losses(y, weights, starts):
        return (ta.absolute_error.losses(y, weights, starts) + 1 / np.exp(1e9 + y)).tolist()

    data = ta.dataset({"x": range(3)}, [0.5, 1, 4])
    with np.errstate(all="raise"):
        assert ta.grow(data, criterion=ta.RowCriterion(losses)).root.test.threshold == 1.5


def test_a_saving_is_negligible_beside_the_total_square():
    sums = np.array([[1, 1e-7, 1], [1, -1e-7, 1]])
    assert ta.squared_error(sums) == 0
    assert ta.squared_error(sums * [1, 1, 1e-14]) == pytest.approx(1e-14, abs=0, rel=1e-9)


def test_a_split_that_no_row_can_answer_scores_nothing():
    nothing = ta.Candidates(np.zeros((2, 2)))
    assert [each(nothing) for each in (ta.twoing, ta.hellinger)] == [0, 0]


def test_candidates_by_hand_have_no_feature_above_them_in_a_batch_of_any_shape():
    used = ta.Candidates(np.ones((4, 3, 2, 2))).used
    assert (used.shape, used.dtype, used.any()) == ((4, 3, 1), bool, False)


def test_a_blend_is_a_total_if_any_part_is():
    assert ta.blend("gini", ta.chi_square).is_total and not ta.blend("gini", "entropy").is_total
