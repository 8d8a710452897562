"""Absolute error and quantile loss, which are worked out from the rows themselves."""

from collections.abc import Callable
from functools import partial

import numpy as np
from attrs import evolve

from treealg import kernels
from treealg.criteria.criterion import RowCriterion
from treealg.criteria.statistics import RowError, Sample, moments
from treealg.runtime.arrays import TIE, Floats, Ints
from treealg.runtime.errors import require_number
from treealg.runtime.parts import part


def _running(q: float, y: Floats, weights: Floats, starts: Ints) -> Floats:
    """`(3, rows, targets)`: each prefix's quantile, and the total distances below and above it."""
    targets = np.ascontiguousarray(np.reshape(y, (len(y), -1)).T, float)
    weights, starts = np.ascontiguousarray(weights, float), np.ascontiguousarray(starts, np.int64)
    results = np.empty((*targets.shape, 3))
    for target, result in zip(targets, results):
        kernels.running_quantiles(target, weights, starts, target.argsort(), q, result)
    return results.T


def _pinball(q: float, y: Floats, weights: Floats, starts: Ints) -> Floats:
    _, below, above = _running(q, y, weights, starts)
    losses: Floats = ((1 - q) * below + q * above).sum(-1)
    return losses


def _quantiles(q: float, sample: Sample) -> Floats:
    """Each node's quantile. Where a whole interval is as good, its middle."""
    rows, lasts = (sample.y, sample.weights, sample.starts), sample.starts[1:] - 1
    low, high = (_running(q + side * TIE * min(q, 1 - q), *rows)[0, lasts] for side in (-1, 1))
    middles: Floats = (low + (high - low) / 2).reshape(-1, *sample.y.shape[1:])
    return middles


@part
def quantiles(q: float) -> Callable[[Sample], Floats]:
    """What gives each node's `q`-quantile."""
    return partial(_quantiles, q)


@part
def pinball_error(q: float) -> RowError:
    """What each row loses by a prediction of its `q`-quantile."""
    return lambda y, value: np.maximum(q * (y - value), (1 - q) * (value - y))


@part
def quantile_loss(q: float) -> RowCriterion:
    """The pinball loss that a split saves, per unit of weight. A node's value is its `q`-quantile.

    Exact, in O(n log n) time for each feature and node. Several targets' losses add up.

    >>> data = ta.dataset({"x": [0, 0, 0, 0], "y": [1.0, 2.0, 3.0, 40.5]}, target="y")
    >>> ta.grow(data, criterion=ta.quantile_loss(0.7)).root.value
    3.0
    """
    require_number("q", q, 1e-6, 1 - 1e-6)
    statistics = evolve(moments, centre=quantiles(q), error=pinball_error(q))
    return RowCriterion(partial(_pinball, q), statistics)


def _distances(y: Floats, weights: Floats, starts: Ints) -> Floats:
    return 2 * _pinball(0.5, y, weights, starts)


def _medians(sample: Sample) -> Floats:
    return _quantiles(0.5, sample)


def _distance(y: Floats, value: Floats) -> Floats:
    return np.abs(y - value)


absolute_error = RowCriterion(
    _distances, evolve(moments, centre=_medians, error=_distance), name="absolute_error"
)
"""The mean absolute error that a split saves: twice `quantile_loss(0.5)`. Values are medians.

>>> data = ta.dataset({"x": [0, 0, 0, 0], "y": [1.0, 2.0, 3.0, 40.5]}, target="y")
>>> ta.grow(data, criterion=ta.absolute_error).root.value
2.5
"""
