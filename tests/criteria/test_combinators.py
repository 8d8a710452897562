import pickle

import numpy as np
import pytest
from pytest import approx

import treealg as ta

TABLE = [[1, 3], [5, 1]]
GINI, BITS = ta.gain(ta.gini), ta.information_gain


def large(candidates):
    return candidates.rows.min(-1) >= 5


def imbalance(candidates):
    return np.ptp(candidates.rows, axis=-1)


def test_values():
    gini, bits = GINI(TABLE), BITS(TABLE)
    assert ta.blend(GINI, BITS)(TABLE) == approx((gini + bits) / 2)
    assert ta.blend("gini", ta.entropy, weights=np.array([3, -2]))(TABLE) == approx(
        3 * gini - 2 * bits
    )
    assert ta.ratio(GINI, BITS)(TABLE) == approx(gini / bits)
    assert ta.ratio(GINI, lambda c: -imbalance(c))(TABLE) == approx(gini / -2)
    assert ta.penalised(GINI, imbalance)(TABLE) == approx(gini - 2)
    assert ta.penalised(GINI, 0.5, strength=3)(TABLE) == approx(gini - 1.5)
    assert ta.constrained(GINI, large)([TABLE, [[1, 4], [5, 1]]]).tolist() == [
        -np.inf,
        GINI([[1, 4], [5, 1]]),
    ]


def test_a_ratio_over_nothing_is_zero():
    assert ta.ratio(GINI, imbalance)([[4, 0], [0, 4]]) == 0


def test_scores_that_cancel_leave_no_rounding_error():
    assert ta.blend(GINI, GINI, GINI, weights=[0.1, 0.2, -0.3])(TABLE) == 0


def test_what_is_ruled_out_stays_out():
    out = ta.constrained(GINI, large)
    combinations = [
        ta.blend(GINI, out, weights=[1, 0]),
        ta.blend(GINI, out, weights=[1, -1]),
        ta.ratio(GINI, out),
        ta.ratio(out, out),
        ta.penalised(GINI, out),
        ta.per_cost(out, {}),
    ]
    with np.errstate(all="raise"):
        assert {criterion(TABLE) for criterion in combinations} == {-np.inf}


def test_a_constraint_shields_a_score_that_is_undefined():
    def undefined_on_small(candidates):
        return np.where(large(candidates), 1.0, np.nan)

    tree = ta.grow(ta.datasets.tax(), criterion=ta.constrained(undefined_on_small, large))
    assert tree.root.test == ta.Threshold("TaxableIncome", 92.5)


def test_a_constraint_on_rows_is_min_samples_leaf():
    rng = np.random.default_rng(0)
    data = ta.dataset(rng.normal(size=(200, 3)), rng.integers(0, 2, 200))
    tree = ta.grow(data, criterion=ta.constrained(GINI, large))
    assert tree == ta.grow(data, min_samples_leaf=5)


def test_the_ratio_of_c45s_parts_is_gain_ratio():
    data, ratio = ta.datasets.watermelon("2.0a"), ta.ratio(BITS, ta.split_information)
    assert ta.id3(data, criterion=ratio) == ta.id3(data, criterion=ta.gain_ratio)


@pytest.mark.parametrize(
    ("criterion", "convex"),
    [
        (ta.blend(GINI, BITS, weights=[0, 2]), True),
        (ta.blend(GINI, BITS, weights=[1, -0.1]), False),
        (ta.blend(GINI, ta.gain_ratio), False),
        (ta.ratio(GINI, BITS), False),
        (ta.penalised(GINI, 0.1), True),
        (ta.penalised(ta.gain_ratio, 0.1), False),
        (ta.penalised(GINI, BITS), False),
        (ta.per_cost(GINI, {"a": 2}), True),
        (ta.per_cost(ta.gain_ratio, {"a": 2}), False),
        (ta.constrained(GINI, large), False),
    ],
    ids=repr,
)
def test_convexity_is_kept_only_where_it_stays_true(criterion, convex):
    assert criterion.convex is convex
    assert pickle.loads(pickle.dumps(criterion)) == criterion


def test_domains_and_statistics_carry_over():
    both = ta.blend(ta.twoing, ta.hellinger, imbalance)
    assert (both.two_branches, both.two_classes, both.statistics) == (True, True, ta.class_counts)
    free = ta.blend(imbalance)
    assert (free.two_branches, free.two_classes, free.statistics) == (False, False, None)
    assert ta.ratio(imbalance, ta.poisson).statistics == ta.poisson.statistics
    assert ta.constrained(GINI, large).impurity(np.array([1.0, 1.0])) == 0.5


def test_costs_divide_the_score_of_their_feature():
    data, costly = ta.datasets.tax(), ta.per_cost(GINI, {"TaxableIncome": 4, "Refund": 0.5})
    factors = {"TaxableIncome": 4, "Refund": 0.5, "MaritalStatus": 1}
    for plain, paid in zip(
        ta.split_table(data), ta.split_table(data, criterion=costly), strict=True
    ):
        assert paid["score"] == approx(plain["score"] / factors[plain["feature"]])
    assert costly(ta.Candidates(TABLE, feature="Refund")) == approx(2 * GINI(TABLE))
    assert costly(TABLE) == GINI(TABLE)


def test_an_oblique_split_pays_for_every_feature():
    data = ta.datasets.watermelon("3.0a")
    plain, paid = (
        ta.split_table(data, criterion=criterion, splitter=ta.oblique()).rows[-1][-2]
        for criterion in (GINI, ta.per_cost(GINI, {"sugar": 4}))
    )
    assert paid == approx(plain / 5) != 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ta.blend(), "a weight for each criterion, and got 0 for 0"),
        (lambda: ta.blend(GINI, BITS, weights=[1]), "got 1 for 2"),
        (lambda: ta.blend(GINI, weights=[np.inf]), "`weights` must be a number"),
        (lambda: ta.blend(GINI, ta.poisson), r"gain\(gini\), poisson need different statistics"),
        (lambda: ta.ratio(ta.absolute_error, GINI), "absolute_error scores rows"),
        (lambda: ta.penalised(GINI, 1, strength=-1), "`strength` must be a number"),
        (lambda: ta.penalised(GINI, np.nan), "`penalty` must be a number"),
        (lambda: ta.per_cost(GINI, [1, 2]), "`costs` must be a Mapping"),
        (lambda: ta.per_cost(GINI, {"a": 0}), r"`costs\['a'\]` must be a number"),
        (lambda: ta.per_cost(GINI, {"refnd": 2}), "no feature 'refnd'. Did you mean 'Refund'"),
        (lambda: ta.constrained(GINI, True), "`allowed` is a function of Candidates, not True"),
        (lambda: ta.constrained(GINI, imbalance), "imbalance returned float64"),
        (lambda: ta.constrained(GINI, lambda c: c.rows > 1), "True or False for each candidate"),
        (lambda: ta.penalised(GINI, lambda c: c.rows), "<lambda> returned shape"),
        (lambda: ta.blend(GINI, lambda c: c.rows.min()), r"<lambda> returned shape \(\)"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.grow(ta.datasets.tax(), criterion=make())


def test_a_blend_is_convex_just_if_all_its_parts_are():
    assert ta.blend(GINI, BITS).convex is True
    assert ta.blend(GINI, ta.mantaras).convex is False
