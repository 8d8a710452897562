"""The tests that a feature allows, and the search for the best of them."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from attrs import evolve

from treealg.core.schema import Discrete, Feature
from treealg.core.tests import Partition, Test, Threshold, presence_test
from treealg.reference.rows import Rows
from treealg.reference.scoring import (
    Candidate,
    Parts,
    best_of,
    candidates,
    first_best,
    reaches,
    score_tests,
)
from treealg.runtime.arrays import Floats


def midpoint(low: float, high: float) -> float:
    """A threshold with `low <= threshold < high`: the middle, without its rounding error."""
    middle, size = 0.0 if low == -high else low / 2 + high / 2, max(abs(low), abs(high))
    if 1e-10 < size < 1e12:
        scale = 10.0 ** (11 - math.floor(math.log10(size)))
        short = round(middle * scale) / scale
        if abs(short - middle) <= 4e-16 * size and low <= short < high:
            return short
    return (middle if low <= middle < high else low) + 0.0  # No threshold is -0.0.


def threshold_tests(rows: Rows, feature: Feature) -> list[Test]:
    """A cut between each two neighbouring values. Ordinal levels between them join the larger side.

    >>> rows, parts = ta.reference.start(ta.datasets.tax())
    >>> [test.threshold for test in threshold_tests(rows, rows.schema["TaxableIncome"])]
    [65.0, 72.5, 80.0, 87.5, 92.5, 97.5, 110.0, 122.5, 172.5]
    """

    def cut(low: float, high: float) -> Test:
        if not isinstance(feature, Discrete):
            return Threshold(feature.name, midpoint(low, high))
        x = rows.column(feature)
        left, right = rows.weights[x <= low].sum(), rows.weights[x >= high].sum()
        end = int(high if reaches(left, right) else low + 1)
        return Partition(feature.name, [feature.levels[:end], feature.levels[end:]])

    return [cut(low, high) for low, high in pairwise(rows.known_values(feature))]


def best_threshold(
    rows: Rows,
    parts: Parts,
    feature: Feature,
    class_share: float,
    cap: float,
    slack: float,
    resolution: float,
) -> Candidate | None:
    """The best cut. The last four arguments are C4.5's refinements; see `thresholds`."""
    known = float(rows.fractions[~np.isnan(rows.column(feature))].sum())
    per_class = known / len(rows.schema.classes or [None])
    least = max(parts.least_known, min(class_share * per_class, cap))
    tests = threshold_tests(rows, feature)
    scored = candidates(rows, tests, parts, least)
    too_close = {
        test
        for test, (low, high) in zip(tests, pairwise(rows.known_values(feature)))
        if low + resolution * min(abs(low), 1) >= high
    }
    best = best_of(scored, slack)
    return best and best._replace(tried=sum(c.test not in too_close for c in scored))


def best_multiway(rows: Rows, parts: Parts, feature: Discrete) -> Candidate | None:
    """The one test that gives each level a branch."""
    test = Partition(feature.name, [[level] for level in feature.levels])
    return best_of(candidates(rows, [test], parts, parts.least_known))


def subset_tests(
    rows: Rows, feature: Discrete, exhaustive: int = 12, cuts_only: bool = False
) -> list[Test]:
    """The ways to divide a feature's levels in two. A level with no rows joins the larger side.

    The cuts along the levels' order of response come first. The other subsets follow, unless more
    than `exhaustive` levels occur or `cuts_only` is set.

    >>> rows, parts = ta.reference.start(ta.datasets.play_tennis())
    >>> [test.groups[1] for test in subset_tests(rows, rows.schema["Outlook"])]
    [('Overcast',), ('Overcast', 'Rain'), ('Rain',)]
    """
    x, codes = rows.column(feature), [int(code) for code in rows.known_values(feature)]
    if len(codes) < 2:
        return []
    is_level = x == np.array(codes)[:, None]
    weight_of = dict(zip(codes, (is_level @ rows.weights).tolist()))
    responses = _responses(rows, is_level @ rows.amounts, is_level @ rows.weights, exhaustive)
    order = [codes[at] for at in responses.argsort(kind="stable")]

    def partition(bits: int) -> Test:
        chosen = {code for at, code in enumerate(order) if bits >> at & 1}
        left = chosen if codes[0] in chosen else set(codes) - chosen
        right = set(codes) - left
        larger = first_best([left, right], lambda side: sum(weight_of[code] for code in side))
        absent = set(range(len(feature.levels))) - set(codes)
        sides = [sorted(side | absent if side is larger else side) for side in (left, right)]
        return Partition(feature.name, [[feature.levels[code] for code in side] for side in sides])

    cuts = [2**count - 1 for count in range(1, len(codes))]
    others = range(0 if cuts_only or len(codes) > exhaustive else 2 ** (len(codes) - 1))
    return [partition(bits) for bits in [*cuts, *(n for n in others[1:] if n not in cuts)]]


def _has_one_response(rows: Rows) -> bool:
    """Whether the sums come down to a weight and one total, as for two classes or one number."""
    extents = rows.amounts[:, : rows.terms.slots]
    return rows.amounts.shape[1] - rows.statistics.passive == 2 and bool((extents >= 0).all())


@np.errstate(all="ignore")
def _responses(rows: Rows, sums: Floats, weights: Floats, exhaustive: int) -> Floats:
    """What orders levels with these `(levels, sums)`: their mean response, where they have one.

    Otherwise, if they are too many to try, it is their first principal component, as Coppersmith,
    Hong and Hosking (1999) propose. Rounding keeps noise from ordering equal levels.
    """
    if _has_one_response(rows):
        responses = sums[:, 1] / sums[:, : rows.terms.slots].sum(1)
    elif len(sums) > exhaustive:
        active = sums[:, : sums.shape[1] - rows.statistics.passive]
        centred = active / weights[:, None] - active.sum(0) / weights.sum()
        places = centred @ np.linalg.svd(centred * np.sqrt(weights[:, None]), False)[2][0]
        responses = places * np.sign(first_best(places, abs))
    else:
        return np.zeros(len(sums))
    spread = np.sqrt(abs(sums[:, -1].sum() / weights.sum())) if rows.statistics.passive else 0
    scale = max(np.abs(responses[np.isfinite(responses)]).max(initial=spread), 1e-300)
    rounded: Floats = np.nan_to_num(np.rint(responses / scale * 2**36))
    return rounded


def best_subset(
    rows: Rows, parts: Parts, feature: Discrete, exhaustive: int, trust_order: bool
) -> Candidate | None:
    """The best division of a feature's levels in two.

    For a convex criterion and one response it is a cut along their order (Breiman et al., 1984).
    The theorem knows no `min_samples_leaf`, so if that forbids the best cut, every subset is tried.
    """

    def search(cuts_only: bool, least: float) -> Candidate | None:
        tests = subset_tests(rows, feature, exhaustive, cuts_only)
        scored = candidates(rows, tests, parts, least)
        best = best_of(scored)
        return best and best._replace(tried=sum(each.score > -np.inf for each in scored))

    is_limited_later = parts.gaps != "aside" and parts.min_samples_leaf > 1
    if parts.criterion.convex and _has_one_response(rows) and not is_limited_later:
        best = search(cuts_only=True, least=parts.least_known)
        ideal = None if trust_order else search(cuts_only=True, least=0)
        if ideal is None or (best and reaches(best.score, ideal.score)):
            return best
    return search(cuts_only=False, least=parts.least_known)


def best_with_gaps(
    search: Callable[[Rows, Parts], Candidate | None], rows: Rows, parts: Parts, feature: Feature
) -> Candidate | None:
    """A feature's best candidate. If gaps take part, known against missing is one more."""
    x = rows.column(feature)
    if parts.gaps == "aside" or not np.isnan(x).any():
        return search(rows, evolve(parts, gaps="aside"))
    tests = [] if np.inf in x else [presence_test(feature)]  # No threshold lies above infinity.
    presence = score_tests(rows, tests, parts.criterion, parts.min_samples_leaf, gaps_to=1)
    return best_of([search(rows, parts), *presence])
