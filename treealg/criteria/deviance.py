"""The Poisson deviance, for targets that are counts or rates."""

import numpy as np
from attrs import evolve

from treealg.criteria.candidates import Candidates
from treealg.criteria.criterion import Criterion
from treealg.criteria.gains import denoised
from treealg.criteria.statistics import Sample, moments
from treealg.runtime.arrays import TIE, Floats
from treealg.runtime.errors import BadValueError, counted


def _terms(sample: Sample) -> Floats:
    """As `moments`, but the totals are of the targets themselves."""
    y = sample.data.y[sample.rows].reshape(len(sample.rows), -1)
    if y.min() < 0:
        raise BadValueError(
            f"The criterion poisson needs a target from 0 up, but {sample.data.schema.target!r} "
            f"has {counted(int((y < 0).sum()), 'negative value')}. Use squared_error instead."
        )
    return np.column_stack([np.ones(len(y)), y, (sample.y.reshape(y.shape) ** 2).sum(-1)])


def _over(a: Floats, b: Floats) -> Floats:
    return a / np.where(b > 0, b, np.inf)


def _poisson(candidates: Candidates) -> Floats:
    parents, spread = candidates.parents, candidates.parents.spread
    weights, totals = candidates.branches[..., :1], candidates.branches[..., 1:-1]
    if not totals.size or totals.min() < -TIE * np.abs(parents.known[..., 1:-1]).max():
        raise BadValueError(
            "The criterion poisson needs each branch's weight, Σy and Σy², with Σy from 0 up. "
            "Leave `statistics` unset, so that it gets its own."
        )
    means = _over(parents.known[..., 1:-1], parents.known[..., :1])
    expected = weights * spread(means)[..., None, :]
    # In terms of the relative excess, a large mean does not swamp small differences.
    excess = np.maximum(_over(totals - expected, expected), 1e-16 - 1)
    saved = (totals * np.log1p(excess) - expected * excess).sum((-2, -1))
    pearson = _over(parents.known[..., -1], means.sum(-1))
    weight = parents.known[..., 0] + parents.missing[..., 0]
    return _over(denoised(saved, spread(pearson)), spread(weight))


def _half_deviance(y: Floats, mean: Floats) -> Floats:
    """A count where the mean is 0 would lose infinitely, and leave no two trees comparable."""
    if y.min(initial=0) < 0:
        raise BadValueError(f"The Poisson deviance needs targets from 0 up, not {y.min():g}.")
    ratio = _over(y, np.maximum(mean, 1e-16 * y))
    return y * np.log(np.where(y > 0, ratio, 1)) - (y - mean)


poisson = Criterion(
    _poisson, evolve(moments, terms=_terms, error=_half_deviance), convex=True, name="poisson"
)
"""Half the mean Poisson deviance that a split removes, times the known rows' share of the weight.

A node's value is its mean, which may be 0. A branch's sums are its weight, Σy and a total square.

>>> ta.poisson([[2, 0, 0], [2, 4, 8]]).round(3)
np.float64(0.693)
"""
