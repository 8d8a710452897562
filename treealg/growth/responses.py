"""Putting the levels of nominal features in the order of their responses."""

import numpy as np

from treealg.growth.search import STEEPEST
from treealg.growth.tables import Tables
from treealg.runtime.arrays import Floats, first_best

_BITS = 36
"""Responses are rounded to this many bits, so that rounding error does not order equal ones."""


def by_response(tables: Tables, exhaustive: int) -> Tables:
    """The tables with each one's levels in order. Equal ones stay as the schema has them."""
    search = tables.search
    keys = search.slopes(tables.sums) if search.is_planar else _components(tables, exhaustive)
    keys = keys * tables.per_level(tables.sizes > 2)
    sizes = np.abs(keys)
    scales = tables.reduce(sizes * (sizes < STEEPEST / 1e20), np.maximum)
    if search.statistics.passive:  # Means that are all zero but for rounding have no scale.
        weights = np.maximum(tables.reduce(tables.weights), 1e-300)
        scales = np.maximum(scales, np.sqrt(np.abs(tables.known[:, -2])) / np.sqrt(weights))
    # A level with no extent sets no scale, and goes just beyond the others.
    scale = tables.per_level(np.maximum(scales, 1e-300))
    ranks = np.rint(np.copysign(np.fmin(sizes, 1.5 * scale), keys) / scale * 2.0**_BITS)
    # One sort does for all the segments, with each one's number above its ranks.
    numbers = tables.per_level(np.arange(len(tables.sizes)) << _BITS + 2)
    return tables.rearranged((numbers + ranks.astype(np.int64)).argsort(kind="stable"))


def _components(tables: Tables, exhaustive: int) -> Floats:
    """Each level's place along the first principal component, where there are too many to try."""
    keys, n_active = np.zeros(len(tables.codes)), -1 - tables.search.statistics.passive
    for _, levels in tables.by_size((tables.sizes > max(exhaustive, 2)).nonzero()[0]):
        weights = np.maximum(tables.weights[levels.T, None], 5e-324)
        active = tables.sums[levels.T, :n_active]
        centred = active / weights - active.sum(1, keepdims=True) / weights.sum(1, keepdims=True)
        axes = np.linalg.svd(centred * np.sqrt(weights), full_matrices=False)[2][:, 0]
        places = np.einsum("slk,sk->sl", centred, axes)
        keys[levels] = places.T * np.sign(
            places[np.arange(len(places)), first_best(np.abs(places))]
        )
    return keys
