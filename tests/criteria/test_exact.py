"""The criteria against their definitions, in exact fractions but for logarithms."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treealg as ta


def weight(rows):
    return sum(w for _, w in rows)


def class_shares(rows):
    return [weight([row for row in rows if row[0] == y]) / weight(rows) for y in dict(rows)]


def gini(rows):
    return 1 - sum(p * p for p in class_shares(rows))


def entropy(rows):
    return Fraction(-math.fsum(p * math.log2(p) for p in class_shares(rows)))


def misclassification(rows):
    return 1 - max(class_shares(rows))


def variance(rows):
    mean = sum(y * w for y, w in rows) / weight(rows)
    return sum(w * (y - mean) ** 2 for y, w in rows) / weight(rows)


def class_counts(rows):
    return [weight([row for row in rows if row[0] == y]) for y in range(4)]


def moments(rows):
    return [sum(w * y**power for y, w in rows) for power in range(3)]


ROW = st.tuples(st.integers(0, 3), st.integers(1, 12).map(lambda n: Fraction(n, 3)))
BRANCHES = st.lists(st.lists(ROW, min_size=1, max_size=6), min_size=2, max_size=4)


@pytest.mark.parametrize(
    ("criterion", "impurity", "sums"),
    [
        (ta.gain(ta.gini), gini, class_counts),
        (ta.information_gain, entropy, class_counts),
        (ta.gain(ta.misclassification), misclassification, class_counts),
        (ta.squared_error, variance, moments),
    ],
)
@given(branches=BRANCHES, gaps=st.lists(ROW, max_size=3))
def test_a_gain_is_the_impurity_that_the_known_rows_lose(criterion, impurity, sums, branches, gaps):
    known = [row for branch in branches for row in branch]
    lost = weight(known) * impurity(known) - sum(weight(b) * impurity(b) for b in branches)
    found = criterion(ta.Candidates(list(map(sums, branches)), list(map(float, sums(gaps)))))
    assert found == pytest.approx(float(lost / weight(known + gaps)), rel=1e-9, abs=1e-12)
    assert lost or found == 0
