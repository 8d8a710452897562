"""Impurities from the literature, beyond the classic three."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from treealg.criteria.impurities import Impurity, concave
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import require_number
from treealg.runtime.parts import part

_ORDERS = 1e-6, 1e6


def _mean_log(order: float, p: Floats, x: Floats) -> Floats:
    """The mean under `p` of `(x ** (order - 1) - 1) / (order - 1)`, which tends to `log(x)`."""
    logs = np.log(np.maximum(x, 1e-300))
    mean: Floats = (p * (logs if order == 1 else np.expm1((order - 1) * logs) / (order - 1))).sum(
        -1
    )
    return mean


@part
def tsallis(q: float) -> Impurity:
    """Tsallis's entropy, `(1 - Σ p ** q) / (q - 1)`. Order 2 is Gini, and 1 is entropy in nats.

    >>> ta.tsallis(2)([0.5, 0.5]), ta.gain(ta.tsallis(2))
    (np.float64(0.5), gain(tsallis(2)))
    """
    require_number("q", q, *_ORDERS)
    return concave(lambda p: 0 - _mean_log(q, p, p))


def _renyi(alpha: float, shares: ArrayLike) -> Floats:
    p = np.asarray(shares, float)
    top = p.max(-1)  # Powers of p / top cannot all underflow.
    mean = _mean_log(alpha, p, p / top[..., None])
    nats = 0 - np.log(top) - (mean if alpha == 1 else np.log1p((alpha - 1) * mean) / (alpha - 1))
    bits: Floats = nats / np.log(2)
    return bits


@part
def renyi(alpha: float) -> Impurity:
    """Rényi's entropy in bits, `log2(Σ p ** alpha) / (1 - alpha)`. Order 1 is `entropy`.

    Above order 1 it is not concave, so its gain can be negative.

    >>> ta.renyi(2)([0.25, 0.25, 0.25, 0.25])
    np.float64(2.0)
    """
    require_number("alpha", alpha, *_ORDERS)
    return concave(partial(_renyi, alpha)) if alpha <= 1 else partial(_renyi, alpha)


@concave
def dkm(p: Floats) -> Floats:
    """Dietterich, Kearns and Mansour's `2 * sqrt(p * (1 - p))`, summed by halves over the classes.

    >>> ta.dkm([[0.5, 0.5], [0.9, 0.1]])
    array([1. , 0.6])
    """
    total: Floats = np.sqrt(np.maximum(p * (1 - p), 0)).sum(-1)
    return total
