"""Random numbers that depend only on the seed and a node's path."""

import numpy as np

from treealg import kernels
from treealg.runtime.arrays import Floats, Ints


def root_key(seed: int) -> int:
    """The key of a tree's root."""
    return int(seed) % 2**63


def tree_seeds(seed: int, count: int) -> Ints:
    """A seed for each of an ensemble's trees. More trees leave those of the first as they were."""
    return child_keys(np.array([root_key(seed)]), count, 1 << 62).ravel() & (2**63 - 1)


def child_keys(keys: Ints, count: int, origin: int = 1) -> Ints:
    """`(nodes, count)`: the keys of each node's first so many children."""
    derived: Ints = kernels.derive_keys(keys, count, origin)
    return derived


def uniforms(keys: Ints, purpose: int, count: int) -> Floats:
    """`(nodes, count)` numbers from 0 up to 1. Each purpose draws its own."""
    drawn = child_keys(keys, count, (purpose + 1) << 32).view(np.uint64)
    numbers: Floats = (drawn >> 11) / 2.0**53
    return numbers
