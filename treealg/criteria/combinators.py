"""New criteria out of others. Each keeps only those declarations that stay true."""

import sys
from collections.abc import Callable, Mapping, Sequence
from numbers import Real

import numpy as np
from attrs import evolve

from treealg.criteria.candidates import Candidates
from treealg.criteria.criterion import Criterion, RowCriterion, scores_of
from treealg.criteria.gains import denoised
from treealg.criteria.resolving import AnyCriterion, CriterionLike, as_criterion
from treealg.runtime.arrays import Flags, Floats
from treealg.runtime.errors import (
    BadTypeError,
    BadValueError,
    require_number,
    require_type,
    unknown,
)
from treealg.runtime.parts import name_of, part, unwrapped

_HUGE = sys.float_info.max


def _on_sums(given: CriterionLike) -> Criterion:
    criterion = as_criterion(given)
    if not isinstance(criterion, Criterion):
        raise BadTypeError(
            f"Only criteria that score sums can be combined, and {criterion!r} scores rows. "
            "Write the combined loss as one row_loss."
        )
    return criterion


def _combined(f: Callable[..., Floats], parts: Sequence[Criterion], *, convex: bool) -> Criterion:
    """`f` of the parts' scores, where all are defined and none rules the candidate out."""
    needs = [unwrapped(each.statistics) for each in parts if each.statistics is not None]
    if any(need != needs[0] for need in needs):
        raise BadValueError(
            f"The criteria {', '.join(map(repr, parts))} need different statistics, and a node has "
            "one set of sums. Combine criteria that share theirs."
        )

    def score(candidates: Candidates) -> Floats:
        # A part may give NaN for a candidate that another rules out.
        scores = np.array([scores_of(each, candidates, min_rows=np.inf) for each in parts])
        is_out = (scores == -np.inf).any(0)
        return np.where(is_out, -np.inf, f(np.where(is_out, 0, scores), candidates))[()]

    return Criterion(
        score,
        needs[0] if needs else None,
        convex=convex,
        is_total=any(each.is_total for each in parts),
        two_branches=any(each.two_branches for each in parts),
        two_classes=any(each.two_classes for each in parts),
    )


@part
def blend(*criteria: CriterionLike, weights: Sequence[float] | None = None) -> Criterion:
    """The weighted sum of several criteria; by default, their mean.

    >>> ta.blend(ta.gain(ta.gini), ta.information_gain, weights=[2, 1])([[4, 0], [0, 4]])
    np.float64(2.0)
    """
    parts = [_on_sums(criterion) for criterion in criteria]
    factors = [1 / len(parts) for _ in parts] if weights is None else np.ravel(weights).tolist()
    if not parts or len(factors) != len(parts):
        raise BadValueError(
            f"blend needs a weight for each criterion, and got {len(factors)} for {len(parts)}. "
            "Write blend(a, b, weights=[0.7, 0.3])."
        )
    for factor in factors:
        require_number("weights", factor, -_HUGE, _HUGE)

    def total(scores: Floats, _: Candidates) -> Floats:
        terms = np.moveaxis(scores, 0, -1) * factors
        return denoised(terms.sum(-1), np.nan_to_num(np.abs(terms).sum(-1)))

    return _combined(total, parts, convex=min(factors) >= 0 and all(p.convex for p in parts))


@part
def ratio(numerator: CriterionLike, denominator: CriterionLike) -> Criterion:
    """One score over another, or 0 where the other is 0.

    >>> ta.ratio(ta.information_gain, ta.split_information)([[2, 0], [2, 0], [0, 2], [0, 2]])
    np.float64(0.5)
    """
    parts = [_on_sums(numerator), _on_sums(denominator)]
    divided = _combined(lambda s, _: s[0] / np.where(s[1] == 0, np.inf, s[1]), parts, convex=False)
    return evolve(divided, is_total=parts[0].is_total and not parts[1].is_total)


@part
def penalised(
    criterion: CriterionLike, penalty: CriterionLike | float, strength: float = 1.0
) -> Criterion:
    """A score less `strength` times a penalty, which is a number or a function of `Candidates`.

    >>> ta.penalised(ta.information_gain, ta.split_information, 0.25)([[4, 0], [0, 4]])
    np.float64(0.75)
    """
    require_number("strength", strength, 0, _HUGE)
    if isinstance(penalty, Real | float):
        require_number("penalty", penalty, -_HUGE, _HUGE)
        saving = Criterion(lambda c: np.full(c.shape, -penalty), convex=True)
        return blend(criterion, saving, weights=[1, strength])
    return blend(criterion, penalty, weights=[1, -strength])


@part
def per_cost(criterion: CriterionLike, costs: Mapping[str, float]) -> Criterion:
    """A score over the cost of the feature that it tests, which is 1 unless listed.

    A test of several features pays for all of the table's.

    >>> frugal = ta.per_cost(ta.information_gain, {"texture": 2})
    >>> ta.id3(ta.datasets.watermelon("2.0"), criterion=frugal).root.test.feature
    'navel'
    """
    require_type("costs", costs, Mapping, 'Write {"feature": 2.5}.')
    scored, costs = _on_sums(criterion), dict(costs)
    for name, cost in costs.items():
        require_number(f"costs[{name!r}]", cost, sys.float_info.min, _HUGE)

    def divided(scores: Floats, candidates: Candidates) -> Floats:
        names = candidates.parents.names
        # A table typed by hand names its own feature only.
        if len(names) > 1 and (strays := sorted(costs.keys() - set(names))):
            raise unknown("feature", strays[0], names)
        prices = [costs.get(name, 1.0) for name in names]
        paid: Floats = scores[0] / np.take([*prices, sum(prices)], candidates.column, mode="clip")
        return paid

    return _combined(divided, [scored], convex=scored.convex)


@part
def constrained(criterion: CriterionLike, allowed: Callable[[Candidates], Flags]) -> AnyCriterion:
    """A criterion that rules out each candidate for which `allowed(candidates)` is false.

    For a criterion of rows, `allowed` sees the sums of its statistics, before any gaps are placed.

    >>> mixed = ta.constrained(ta.information_gain, lambda c: (c.branches > 0).all((-2, -1)))
    >>> mixed([[[4, 0], [0, 4]], [[3, 1], [1, 3]]]).round(3)
    array([ -inf, 0.189])
    """
    if not callable(allowed):
        raise BadTypeError(f"`allowed` is a function of Candidates, not {allowed!r}.")

    def gate(candidates: Candidates) -> Floats:
        flags = np.asarray(allowed(candidates))
        if flags.shape != candidates.shape or flags.dtype != bool:
            raise BadValueError(
                f"The constraint {name_of(allowed)} returned {flags.dtype} of shape {flags.shape}. "
                f"It must return True or False for each candidate, shape {candidates.shape}: "
                "reduce over the branches, as in .all(-1)."
            )
        return np.where(flags, 0.0, -np.inf)

    scored = as_criterion(criterion)
    if isinstance(scored, RowCriterion):
        both = constrained(scored.gate, allowed) if scored.gate else Criterion(gate)
        return evolve(scored, gate=_on_sums(both))
    gated = _combined(lambda s, _: s[0], [scored, Criterion(gate)], convex=False)
    return evolve(gated, impurity=scored.impurity)
