"""A quick proof, from made-up rows, that trees have too many leaves to be multiplied out."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from treealg.core.nodes import splits_of
from treealg.core.schema import Discrete
from treealg.core.tests import Threshold
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.inference.prediction import apply
from treealg.runtime.arrays import Floats

_ROWS, _NUMBERS = 16_384, 2**22
"""The most rows, and the most numbers, in a batch."""

_MULTIPLIER = 0x5851F42D4C957F2D
_FARTHEST = 1e100
"""No weighted sum of values within this overflows."""


def has_more_cells(trees: Iterable[Tree], most: int) -> bool:
    """Whether rows are found that reach more than `most` different choices of the trees' leaves.

    Each choice needs a leaf of its own in a combined tree, so True is a proof, and False is not.
    The trees have one schema. A few usually suffice, so the first 8 are tried, then 32, and so on.
    """
    first: list[Tree] = []
    for tree in trees:
        if len(first) in (8, 32, 128) and _finds_more(first, most):
            return True
        first.append(tree)
    return _finds_more(first, most)


def _finds_more(trees: Sequence[Tree], most: int) -> bool:
    """Draw batches of rows for as long as a fair share of each lands somewhere new."""
    if math.prod(tree.n_leaves for tree in trees) <= most:
        return False
    values, random = _telling_values(trees), np.random.default_rng(0)
    size = min(_ROWS, 4 * most, 1 + _NUMBERS // len(values))
    seen: set[int] = set()
    while len(seen) <= most:
        matrix = np.array([some[random.integers(len(some), size=size)] for some in values]).T
        rows = Dataset(trees[0].schema, matrix, np.zeros(size, np.int64), np.ones(size))
        hashes = np.zeros(size, np.int64)
        for tree in trees:  # Two choices with one hash only make the count too low.
            hashes = hashes * _MULTIPLIER + apply(tree, rows)
        before = len(seen)
        seen.update(hashes.tolist())
        if len(seen) - before < size / 8:
            return False
    return True


def _telling_values(trees: Sequence[Tree]) -> list[Floats]:
    """For each feature, as a matrix holds them: its levels, or a value between each two cuts."""
    features = trees[0].schema.features
    numbers: dict[str, set[float]] = {
        f.name: set(range(len(f.levels))) or {math.nan} if isinstance(f, Discrete) else {_FARTHEST}
        for f in features
    }
    for tree in trees:
        for test in (split.test for split in splits_of(tree.root)):
            if isinstance(test, Threshold):
                numbers[test.feature].add(test.threshold)
    return [np.clip(sorted(numbers[f.name]), -_FARTHEST, _FARTHEST) for f in features]
