import pickle

import numpy as np
import pytest
from pytest import approx
from scipy.stats import chi2_contingency

import treealg as ta

PER_WEIGHT = [ta.twoing, ta.hellinger, ta.mantaras]
STATISTICS = [ta.chi_square, ta.g_statistic]
each = pytest.mark.parametrize("criterion", PER_WEIGHT + STATISTICS, ids=repr)


def test_values_worked_by_hand():
    table = [[1, 3], [5, 1]]
    assert ta.twoing(table) == approx(0.4 * 0.6 / 4 * (2 * (5 / 6 - 1 / 4)) ** 2)
    assert ta.hellinger(table) == approx(
        np.hypot((1 / 6) ** 0.5 - (3 / 4) ** 0.5, (5 / 6) ** 0.5 - (1 / 4) ** 0.5)
    )
    assert ta.mantaras(table) == approx(
        ta.information_gain(table) / ta.entropy([0.1, 0.3, 0.5, 0.1])
    )


def test_the_statistics_are_scipys():
    table = [[12, 5, 0], [3, 9, 4], [1, 1, 7], [2, 2, 2]]
    assert ta.chi_square(table) == approx(chi2_contingency(table).statistic)
    assert ta.g_statistic(table) == approx(chi2_contingency(table, lambda_=0).statistic)


@each
@pytest.mark.parametrize(
    "table",
    [[[3, 0], [2, 0]], [[0, 0], [2, 5]], [[0, 0], [0, 0]], [[0.1, 0.7], [0.3, 2.1]]],
    ids=["one class", "one branch", "only gaps", "independent"],
)
def test_a_useless_split_scores_exactly_zero(criterion, table):
    with np.errstate(all="raise"):
        assert criterion(ta.Candidates(table, missing=[1, 0])) == 0


@pytest.mark.parametrize("criterion", [ta.chi_square, ta.g_statistic, ta.mantaras], ids=repr)
def test_absent_classes_and_empty_branches_change_nothing(criterion):
    assert criterion([[1, 0, 3], [0, 0, 0], [5, 0, 1]]) == approx(criterion([[1, 3], [5, 1]]))


@each
def test_gaps(criterion):
    table = [[1, 3], [5, 1]]
    share = 1 if criterion in STATISTICS else 10 / 15
    assert criterion(ta.Candidates(table, missing=[4, 1])) == approx(share * criterion(table))


@each
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_weights_does_not_count(criterion, scale):
    table = np.array([[1, 3], [5, 1]])
    assert criterion(ta.Candidates(table * scale, rows=[4, 6])) == approx(criterion(table))


@each
def test_a_batch_scores_as_its_tables_do(criterion):
    tables = np.random.default_rng(0).integers(0, 4, (3, 4, 2, 2))
    one_by_one = [[criterion(table) for table in row] for row in tables]
    assert criterion(tables) == approx(np.array(one_by_one))


@each
def test_the_engine_scores_as_by_hand(criterion):
    data = ta.datasets.watermelon("2.0a")
    for row in ta.split_table(data, criterion=criterion):
        missing = np.array([8, 9]) - np.sum(row["sums"], 0)
        assert row["score"] == approx(criterion(ta.Candidates(row["sums"], missing=missing)))


@each
def test_they_pickle(criterion):
    assert pickle.loads(pickle.dumps(criterion)) == criterion


def test_declarations():
    declared = {repr(c): (c.convex, c.two_branches, c.two_classes) for c in PER_WEIGHT + STATISTICS}
    assert declared == {
        "twoing": (True, True, False),
        "hellinger": (False, False, True),
        "mantaras": (False, False, False),
        "chi_square": (True, False, False),
        "g_statistic": (True, False, False),
    }


@pytest.mark.parametrize("levels", ["abcc", "aabb"], ids=["three occur", "two occur"])
def test_twoing_refuses_a_multiway_split(levels):
    table = {"x": list(levels), "y": list("ppqq")}
    data = ta.dataset(table, target="y", nominal={"x": list("abc")})
    with pytest.raises(ta.TreeAlgError, match="twoing scores two branches only"):
        ta.id3(data, criterion=ta.twoing)


def test_hellinger_refuses_three_classes():
    data = ta.dataset({"x": [1, 2, 3], "y": list("abc")}, target="y")
    with pytest.raises(ta.TreeAlgError, match="hellinger is for two classes only"):
        ta.grow(data, criterion=ta.hellinger)


def test_mantaras_is_one_for_a_perfect_split_of_less_than_a_bit():
    assert ta.mantaras([[9, 0], [0, 1]]) == pytest.approx(1)
