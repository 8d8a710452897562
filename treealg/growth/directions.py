"""Directions for oblique splits: functions from a node's standardised rows to coefficients."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from treealg.growth.node_data import NodeData
from treealg.runtime.arrays import TIE, Floats
from treealg.runtime.errors import require_number
from treealg.runtime.parts import part

type Directions = Callable[[NodeData], ArrayLike]

MOST_CLASSES = 16
"""Each direction takes a pass over the rows, so only the heaviest classes get their own."""


def _responses(node: NodeData, shares: Floats) -> Floats:
    """`(rows, responses)`: each numeric target, or whether a row is of each class that occurs."""
    if not node.n_classes:
        return np.asarray(node.y - node.y.min(0), float).reshape(len(shares), -1)
    totals = np.bincount(node.y, shares)
    classes = np.argsort(-totals.round(9), kind="stable")[: np.count_nonzero(totals)]
    # Of two classes, either against the rest is the same question.
    chosen = classes[: 1 if len(classes) == 2 else MOST_CLASSES]
    indicators: Floats = (node.y[:, None] == chosen).astype(float)
    return indicators


def _centred(x: Floats, shares: Floats) -> Floats:
    """Each column less the mean of its finite values, with 0 for the others."""
    is_finite = np.isfinite(x)
    means = shares @ np.where(is_finite, x, 0) / np.maximum(shares @ is_finite, 5e-324)
    return np.where(is_finite, x - means, 0)


def discriminant(node: NodeData) -> Floats:
    """Fisher's direction for each class against the rest; for a number, the least-squares one.

    They are the same thing, since Fisher's is that of least squares on the class's indicator.
    Takes time for the rows times the features times the fewer of the two.

    >>> ta.oblique(ta.discriminant) == ta.oblique()
    True
    """
    shares = node.weights / node.weights.sum()
    responses = _responses(node, shares)
    roots = np.sqrt(shares)[:, None]
    x, y = _centred(node.x, shares) * roots, (responses - shares @ responses) * roots
    # Where no feature covaries with a response, its direction would be rounding error.
    covaries = np.abs(x.T @ y).max(0) > TIE * np.linalg.norm(y, axis=0)
    directions: Floats = np.linalg.lstsq(x, y * covaries, rcond=1e-5)[0].T
    return directions


@part
def random_projections(count: int = 10, *, terms: int = 2) -> Directions:
    """`count` directions at each node, each with normal coefficients on `terms` random features.

    The draws depend only on `grow`'s seed and the node's path.

    >>> splitter = ta.oblique(ta.random_projections(50))
    >>> ta.grow(ta.datasets.watermelon("3.0a"), splitter=splitter).root.test.features
    ('density', 'sugar')
    """
    require_number("count", count, 1, whole=True)
    require_number("terms", terms, 2, whole=True)

    def draw(node: NodeData) -> Floats:
        shape = count, len(node.features)
        luck = node.rng.random(shape) + node.x.any(0)
        is_drawn = luck >= np.sort(luck)[:, -min(terms, shape[1]), None]
        directions: Floats = node.rng.standard_normal(shape) * is_drawn
        return directions

    return draw
