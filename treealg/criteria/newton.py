"""The criterion of gradient boosting."""

import sys
from collections.abc import Callable

import numpy as np

from treealg.criteria.candidates import Candidates
from treealg.criteria.criterion import Criterion
from treealg.criteria.gains import denoised
from treealg.criteria.statistics import Sample, Statistics
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError, require_number
from treealg.runtime.parts import part


def _weight_and_total(sample: Sample) -> Floats:
    if sample.y.ndim > 1:
        raise BadValueError("newton is for one target. For several, use squared_error.")
    terms = np.empty((len(sample.y), 2))
    terms[:, 0], terms[:, 1] = 1, sample.y
    return terms


@part
def newton(l2: float = 1.0) -> Criterion:
    """The squared error that a split saves, when each value also costs `l2` times its square.

    A branch's sums are its weight H and its weighted total G. Its value is G / (H + l2), which
    saves G² / (H + l2). With Newton steps as targets and Hessians as weights, as `boost` has
    them, these are XGBoost's leaf and gain, `l2` its `reg_lambda`, and `min_gain` its `gamma`.

    >>> ta.newton(l2=1)([[1, -2], [3, 2]])
    np.float64(3.0)
    """
    require_number("l2", l2, 0, sys.float_info.max)
    ridge = max(l2, sys.float_info.min)  # An empty branch then saves 0, and not 0 / 0.

    def saving(sums: Floats) -> Floats:
        saved: Floats = sums[..., 1] ** 2 / (sums[..., 0] + ridge)
        return saved

    def score(candidates: Candidates) -> Floats:
        before = candidates.parents.spread(saving(candidates.parents.known))
        return denoised(saving(candidates.branches).sum(-1) - before, before)

    statistics = Statistics(_weight_and_total, _shrunk_mean(l2))
    return Criterion(score, statistics, convex=True, ignores_empty=True, is_total=True)


@part
def _shrunk_mean(l2: float) -> Callable[[Floats], Floats]:
    return lambda sums: sums[..., 1] / (sums[..., 0] + l2)
