"""How likely a permutation is to give a statistic of `independence.py` as large as the one seen.

For large n the statistic is χ². That limit can be wrong by orders of magnitude if both the feature
and the target have rare values: one row in which a rare level meets a rare class, or an outlier
meets an outlier, makes the statistic huge, and chance does that often. It shows in the third
cumulant over all permutations, which is then above that of χ². There we fit the tail to the first
three cumulants.

The statistic is n - 1 times Σ Aᵢⱼ Bᵢⱼ, where A and B are the hat matrices of the centred feature
and target. So each cumulant is a sum of products, of a number from A and the same number from B.
"""

from collections.abc import Callable
from operator import mul
from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtrc, gammainc, gammaln

from treealg.runtime.arrays import Array, Floats

type Total = Callable[[Floats], Array]
"""Adds up the values that belong to each test."""

MOST_SKEW = 1.2
"""The limit is trusted while the third cumulant is at most this many times its own."""


class Hat(NamedTuple):
    """The sums that the cumulants need of a hat matrix A, whose diagonal holds the leverages a.

    The leverages less their mean are d, and A without its diagonal is O.
    """

    rank: Floats
    d_squares: Floats  # Σ dᵢ²
    d_cubes: Floats  # Σ dᵢ³
    o_squares: Floats  # Σ Oᵢⱼ²
    o_cubes: Floats  # Σ Oᵢⱼ³
    triangles: Floats  # Σ Oᵢⱼ Oⱼₖ Oₖᵢ
    d_o_o: Floats  # Σ dᵢ Oᵢⱼ²
    d_o_d: Floats  # Σ dᵢ Oᵢⱼ dⱼ


def _hat(n: Floats, rank: Floats, a2: Floats, a3: Floats, cubes: Floats, form: Floats) -> Hat:
    """From Σ aᵢ², Σ aᵢ³, Σ Aᵢⱼ³ and the `form` aᵀAa, since A² = A and its rows add up to 0."""
    mean = rank / n
    d2, d_a2 = a2 - mean * rank, a3 - mean * a2
    d2_a = d_a2 - mean * d2
    triangles = rank - 3 * a2 + 2 * a3
    return Hat(rank, d2, d2_a - mean * d2, rank - a2, cubes - a3, triangles, d2 - d_a2, form - d2_a)


def hat_of_number(unit: Floats, n: Floats, total: Total) -> Hat:
    """A = uuᵀ, for a centred number u whose squares add up to 1, or to 0 if it is constant."""
    a = unit * unit
    squares, skew = a * a, total(a * unit) ** 2
    return _hat(n, np.sign(a2 := total(squares)), a2, total(squares * a), skew, skew)


def hat_of_levels(counts: Floats, total: Total) -> Hat:
    """Aᵢⱼ = 1 / count - 1 / n within a level, and -1 / n between two. No level is under one row."""
    is_there = np.sign(counts)
    sizes = np.maximum(counts, 1)
    k, n, once, twice = (total(is_there * each) for each in (1, sizes, 1 / sizes, sizes**-2))
    a2, a3 = once - (2 * k - 1) / n, twice - 3 * once / n + (3 * k - 1) / n**2
    return _hat(n, np.maximum(k - 1, 0), a2, a3, once - (3 * k - 2) / n, once - k * k / n)


def cumulants(n: Floats, feature: Hat, target: Hat) -> tuple[Floats, Floats, Floats]:
    """The statistic's mean over all permutations, and its next two cumulants to leading order.

    The mean is the degrees of freedom. A factor counts the ways in which terms can share rows.
    """
    both = Hat(*map(mul, feature, target))
    variance = n * both.d_squares + 2 * both.o_squares
    of_pairs = 4 * both.o_cubes + 12 * both.d_o_o + 6 * both.d_o_d
    return both.rank, variance, n * n * both.d_cubes + n * of_pairs + 8 * both.triangles


def log_tails(statistics: Floats, df: Floats, variance: Floats, third: Floats) -> Floats:
    """`(2, ...)`: log p in the χ² limit, and the same raised where the limit is not trusted.

    Two curves have the three cumulants: a gamma (Pearson's type III), and a Poisson count of equal
    jumps, which fits a lone outlier. The higher tail is doubled, because a smooth curve passes
    through the middle of each step of a lumpy one. It is an approximation, and no proved bound.
    """
    limit = _log_chi_square_tail(statistics, np.where(df > 0, df, np.nan))
    guarded, at = limit.copy(), (df > 0) & (third > MOST_SKEW * 8 * df)
    jump = third[at] / variance[at]
    expected, excess = variance[at] / jump**2, (statistics - df)[at] / jump
    gamma = _log_chi_square_tail(np.fmax(8 * expected + 4 * excess, 0), 8 * expected)
    poisson = np.log(gammainc(np.fmax(expected + excess, 0), expected))
    guarded[at] = np.fmax(limit[at], np.minimum(np.log(2) + np.fmax(gamma, poisson), 0))
    return np.array([limit, guarded])


def _log_chi_square_tail(statistics: Floats, df: Floats) -> Floats:
    """log P(χ² > statistic). Where P underflows, Legendre's continued fraction gives its log."""
    log_p: Floats = np.log(chdtrc(df, statistics))
    if (is_far := log_p < -600).any():
        a, x = df[is_far] / 2, statistics[is_far] / 2
        fraction = x
        for k in range(6, 0, -1):
            fraction = x - a + 2 * k - 1 + k * (a - k) / fraction
        log_p[is_far] = a * np.log(x) - x - gammaln(a) - np.log(fraction)
    return log_p
