"""Criteria that score the impurity which a split removes."""

from functools import partial

import numpy as np
from toolz import compose, pipe

from treealg.criteria.candidates import Candidates, Parents
from treealg.criteria.criterion import Criterion, RowCriterion
from treealg.criteria.impurities import Impurity, entropy, is_concave
from treealg.criteria.statistics import class_counts, moments, proportions
from treealg.runtime.arrays import ZERO, Floats
from treealg.runtime.errors import BadTypeError, BadValueError
from treealg.runtime.parts import name_of, part

NEGLIGIBLE = 1e-12
"""A gain this small beside the parent's impurity is rounding error, and counts as 0."""
_SMALL = 20_000
"""A batch of up to so many numbers is quicker to copy than to score in two calls."""


def _total(parts: Floats) -> Floats:
    """`parts.sum(-1)`, in half the time for two classes or two branches."""
    total: Floats = (
        parts[..., 0] + parts[..., 1] if parts.shape[-1] == 2 else np.add.reduce(parts, -1)
    )
    return total


def denoised(gains: Floats, scale: Floats) -> Floats:
    """The gains, with 0 for each that is negligible beside its scale.

    >>> ta.denoised(np.array([1e-17, 0.25]), np.array(0.5))
    array([0.  , 0.25])
    """
    return np.where(np.abs(gains) <= NEGLIGIBLE * np.abs(scale), 0.0, gains)[()]


def _saved(parents: Parents, saving: Floats, scale: Floats, weight: Floats) -> Floats:
    """Savings that are its own to change, `denoised` and then divided by their parents' weight."""
    saving = np.asarray(saving)
    saving[np.abs(saving) <= parents.spread(NEGLIGIBLE * np.abs(scale))] = ZERO
    gains: Floats = saving / parents.spread(weight)
    return gains


def _weighted(impurity: Impurity, counts: Floats) -> Floats:
    """The impurity of some class counts, times their weight."""
    weights = _total(counts)
    values = impurity(proportions(counts, weights))
    if getattr(values, "shape", ()) != weights.shape:
        raise BadValueError(
            f"The impurity {name_of(impurity)} returned shape {np.shape(values)} for proportions "
            f"of shape {counts.shape}. It must reduce the last axis only, as in .sum(-1)."
        )
    return weights * values


def _before_and_after(impurity: Impurity, known: Floats, branches: Floats) -> tuple[Floats, Floats]:
    """The weighted impurity of each parent, and the total of that of each candidate's branches.

    A small batch costs more in calls than in numbers, so all its sums go through in one.
    """
    if branches.size > _SMALL or branches.ndim != 3 or branches.shape[1] != 2:
        return _weighted(impurity, known), _total(_weighted(impurity, branches))
    each = _weighted(impurity, np.concatenate((known, branches[:, 0], branches[:, 1])))
    middle = len(known) + len(branches)
    return each[: len(known)], each[len(known) : middle] + each[middle:]


def _gain(impurity: Impurity, candidates: Candidates) -> Floats:
    parents = candidates.parents
    before, after = _before_and_after(impurity, parents.known, candidates.branches)
    weight = _total(parents.known + parents.missing)
    return _saved(parents, parents.spread(before) - after, before, weight)


@part
def gain(impurity: Impurity) -> Criterion:
    """The impurity that a split removes from the known rows, times their share of the weight.

    `gain(f)` chooses the same splits as `gain(a * f + b)` for any positive `a`.

    >>> from toolz import compose, pipe
    >>> root_gini = compose(np.sqrt, ta.gini)
    >>> ta.gain(root_gini)([[4, 0], [0, 4]]).round(3)
    np.float64(0.707)
    """
    if not callable(impurity) or isinstance(impurity, Criterion | RowCriterion):
        raise BadTypeError(
            f"gain takes an impurity, such as gini or entropy, not {name_of(impurity)}. "
            "A criterion goes straight to criterion=."
        )
    return Criterion(
        partial(_gain, impurity),
        class_counts,
        convex=is_concave(impurity),
        ignores_empty=True,
        impurity=compose(impurity, proportions),
        name=f"gain({name_of(impurity)})",
    )


information_gain = gain(entropy)
"""ID3's criterion: the bits that a split tells about the class.

>>> ta.information_gain([[4, 0], [0, 4]])
np.float64(1.0)
"""


def split_information(candidates: Candidates) -> Floats:
    """The entropy of the branches' weights. As in C4.5, the missing rows are one more part.

    >>> ta.split_information(ta.Candidates([[1, 1], [2, 0]], missing=[2, 2]))
    np.float64(1.5)
    """
    parts = [candidates.branches.sum(-1), candidates.missing.sum(-1)[..., None]]
    bits: Floats = pipe(np.concatenate(parts, -1), proportions, entropy)
    return bits


def _explained(sums: Floats) -> Floats:
    """The part of the total square that the means account for."""
    weight, totals = sums[..., 0], sums[..., 1:-1]
    squares = np.square(totals[..., 0]) if totals.shape[-1] == 1 else (totals**2).sum(-1)
    if np.count_nonzero(is_empty := weight <= ZERO):
        weight = np.where(is_empty, np.inf, weight)
    explained: Floats = squares / weight
    return explained


def _variance(sums: Floats) -> Floats:
    weight = np.where(sums[..., 0] > 0, sums[..., 0], np.inf)
    variance: Floats = np.maximum(sums[..., -1] - _explained(sums), 0) / weight
    return variance


def _squared_error(candidates: Candidates) -> Floats:
    parents = candidates.parents
    saving = _total(_explained(candidates.branches)) - parents.spread(_explained(parents.known))
    weight = parents.known[..., 0] + parents.missing[..., 0]
    return _saved(parents, saving, parents.known[..., -1], weight)


squared_error = Criterion(
    _squared_error,
    moments,
    convex=True,
    ignores_empty=True,
    impurity=_variance,
    name="squared_error",
)
"""The variance that a split removes from the known rows, times their share of the weight.

With several targets, their variances add up. A branch's sums are its weight, Σy and Σy².

>>> ta.squared_error([[2, 0, 0], [2, 4, 8]])
np.float64(1.0)
"""
