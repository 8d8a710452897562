import pickle

import numpy as np
import pytest
from pytest import approx

import treealg as ta

P = np.array([[0.2, 0.3, 0.5], [0.1, 0.0, 0.9], [0.0, 1.0, 0.0]])


@pytest.mark.parametrize("order", [1e-3, 0.5, 2, 3.5])
def test_the_formulas(order):
    powers = (P**order).sum(-1)
    assert ta.tsallis(order)(P) == approx((1 - powers) / (order - 1))
    assert ta.renyi(order)(P) == approx(np.log2(powers) / (1 - order))


@pytest.mark.parametrize("order", [1, 1 - 1e-13, 1 + 1e-13])
def test_no_precision_is_lost_near_order_one(order):
    assert ta.tsallis(order)(P) == approx(ta.entropy(P) * np.log(2), rel=1e-11)
    assert ta.renyi(order)(P) == approx(ta.entropy(P), rel=1e-11)


def test_a_high_order_does_not_underflow():
    assert ta.renyi(1e6)(P) == approx(-np.log2(P.max(-1)), rel=1e-5)


def test_dkm():
    assert ta.dkm([[0.2, 0.8], [0, 1], [1 + 1e-16, -1e-16]]) == approx([0.8, 0, 0], abs=1e-7)
    assert ta.dkm([0.2, 0.8, 0]) == approx(0.8)


def test_only_concave_orders_are_declared_so():
    impurities = ta.tsallis(0.5), ta.tsallis(5), ta.dkm, ta.renyi(1), ta.renyi(1.5)
    assert [ta.gain(impurity).convex for impurity in impurities] == [True, True, True, True, False]


def test_renyi_gain_can_be_negative():
    assert ta.gain(ta.renyi(10))([[10, 0], [10, 10]]) < -0.01


@pytest.mark.parametrize("order", [0, -1, np.inf, np.nan, "2"])
def test_orders_out_of_range(order):
    with pytest.raises(ta.TreeAlgError, match="`q` must be a number from 1e-06 to 1e"):
        ta.tsallis(order)
    with pytest.raises(ta.TreeAlgError, match="`alpha` must be"):
        ta.renyi(order)


@pytest.mark.parametrize("impurity", [ta.tsallis(3), ta.renyi(2), ta.renyi(0.5), ta.dkm])
def test_they_pickle(impurity):
    assert pickle.loads(pickle.dumps(ta.gain(impurity))) == ta.gain(impurity)


def test_a_declared_impurity_keeps_its_docstring_and_module():
    def least(p):
        """The rarest class's share."""
        return p.min(-1)

    declared = ta.concave(least)
    assert (declared.__doc__, declared.__module__) == (least.__doc__, __name__)
