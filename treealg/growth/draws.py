"""Random numbers that depend only on the seed and a node's path."""

from collections.abc import Iterable

import numpy as np

from treealg import kernels
from treealg.runtime.arrays import Floats, Ints


def root_key(seed: int) -> Ints:
    """The key of a tree's root."""
    return np.array([int(seed) % 2**63])


def root_keys(seeds: Iterable[int]) -> Ints:
    """The keys of several roots."""
    return np.concatenate(list(map(root_key, seeds)))


def tree_seeds(seed: int, count: int) -> Ints:
    """A seed for each of an ensemble's trees. More trees leave those of the first as they were."""
    return child_keys(root_key(seed), np.array([0, count]), 1 << 62) & (2**63 - 1)


def child_keys(keys: Ints, firsts: Ints, origin: int = 1) -> Ints:
    """The keys of each node's children, which are from `firsts[n]` up to `firsts[n + 1]`."""
    derived = np.empty(firsts[-1], np.int64)
    kernels.derive_keys(keys, firsts, origin, derived)
    return derived


def uniforms(keys: Ints, purpose: int, count: int) -> Floats:
    """`(nodes, count)` numbers from 0 up to 1. Each purpose draws its own."""
    firsts = np.arange(len(keys) + 1) * count
    drawn = child_keys(keys, firsts, (purpose + 1) << 32).view(np.uint64)
    numbers: Floats = (drawn.reshape(len(keys), count) >> 11) / 2.0**53
    return numbers
