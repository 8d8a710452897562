"""Criteria that measure how strongly branch and class go together."""

import numpy as np
from toolz import pipe

from treealg.criteria.candidates import Candidates
from treealg.criteria.combinators import ratio
from treealg.criteria.criterion import Criterion
from treealg.criteria.gains import denoised, information_gain, split_information
from treealg.criteria.impurities import entropy, gini
from treealg.criteria.statistics import class_counts, proportions
from treealg.runtime.arrays import Floats


def _known_share(candidates: Candidates) -> Floats:
    """The share of the class counts that belongs to rows which have the feature."""
    parents = candidates.parents
    known, missing = parents.known.sum(-1), parents.missing.sum(-1)
    return parents.spread(known / np.where(known > 0, known + missing, np.inf))


def _joint(candidates: Candidates) -> Floats:
    """`(..., branches, classes)`: each cell's share of the known weight."""
    known = candidates.parents.known.sum(-1)
    return (
        candidates.branches
        / candidates.parents.spread(np.where(known > 0, known, np.inf))[..., None, None]
    )


def _twoing(candidates: Candidates) -> Floats:
    p, sides = proportions(candidates.branches), _joint(candidates).sum(-1)
    scores = sides.prod(-1) / 4 * np.abs(p[..., 0, :] - p[..., 1, :]).sum(-1) ** 2
    before = candidates.parents.spread(gini(proportions(candidates.parents.known)))
    return denoised(scores, before) * _known_share(candidates)


twoing = Criterion(_twoing, class_counts, convex=True, two_branches=True, name="twoing")
"""CART's twoing rule: half the Gini gain of the best way to merge the classes into two.

>>> ta.twoing([[2, 2, 0], [0, 0, 4]])
np.float64(0.25)
"""


def _hellinger(candidates: Candidates) -> Floats:
    roots = np.sqrt(proportions(candidates.branches.swapaxes(-1, -2)))
    has_both = candidates.parents.spread(candidates.parents.known.min(-1) > 0)
    squares = ((roots[..., 0, :] - roots[..., 1, :]) ** 2).sum(-1) * has_both
    distances: Floats = np.sqrt(denoised(squares, np.array(2.0))) * _known_share(candidates)
    return distances


hellinger = Criterion(_hellinger, class_counts, two_classes=True, name="hellinger")
"""The Hellinger distance, up to √2, between two classes' distributions over the branches.

It ignores how rare either class is, and on complete rows it ranks splits as `gain(dkm)` does.

>>> ta.hellinger([[900, 0], [0, 1]]).round(3)
np.float64(1.414)
"""


def _chi_square(candidates: Candidates) -> Floats:
    observed, classes = _joint(candidates), proportions(candidates.parents.known)
    expected = observed.sum(-1, keepdims=True) * candidates.parents.spread(classes)[..., None, :]
    cells = (observed - expected) ** 2 / np.where(expected > 0, expected, np.inf)
    statistics: Floats = denoised(cells.sum((-2, -1)), np.array(1.0)) * candidates.rows.sum(-1)
    return statistics


chi_square = Criterion(_chi_square, class_counts, convex=True, is_total=True, name="chi_square")
"""Pearson's statistic on the known rows, with their weights rescaled to mean 1.

>>> ta.chi_square([[10, 0], [0, 10]])
np.float64(20.0)
"""


def _g_statistic(candidates: Candidates) -> Floats:
    share = _known_share(candidates)
    bits = information_gain(candidates) / np.where(share > 0, share, np.inf)
    statistics: Floats = 2 * np.log(2) * bits * candidates.rows.sum(-1)
    return statistics


g_statistic = Criterion(_g_statistic, class_counts, convex=True, is_total=True, name="g_statistic")
"""The likelihood-ratio statistic G on the known rows, with their weights rescaled to mean 1.

>>> ta.g_statistic([[10, 0], [0, 10]]).round(3)
np.float64(27.726)
"""


gain_ratio = Criterion(
    ratio(information_gain, split_information),
    class_counts,
    ignores_empty=True,
    impurity=information_gain.impurity,
    name="gain_ratio",
)
"""Information gain over split information, or 0 where there is none of that.

>>> ta.gain_ratio([[2, 0], [2, 0], [0, 2], [0, 2]])
np.float64(0.5)
"""


def joint_entropy(candidates: Candidates) -> Floats:
    """The entropy of branch and class together, among the known rows."""
    bits: Floats = pipe(candidates, _joint, entropy).sum(-1)
    return bits


mantaras = Criterion(ratio(information_gain, joint_entropy), class_counts, name="mantaras")
"""One less López de Mántaras's distance: information gain over the entropy of branch and class.

>>> ta.mantaras([[2, 0], [2, 0], [0, 2], [0, 2]])
np.float64(0.5)
"""
