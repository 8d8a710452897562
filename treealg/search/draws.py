"""Random numbers that depend only on the seed and a node's path."""

import numpy as np

from treealg.core.arrays import Array, Floats, Ints


def mix(keys: Array, numbers: Ints) -> Array:
    """A new 64-bit key from each key and number, by the SplitMix64 generator's steps."""
    mixed: Array = keys + (numbers + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    key: Array = mixed ^ (mixed >> 31)
    return key


def root_key(seed: int) -> Array:
    """The key of a tree's root. A child's is its parent's mixed with its branch."""
    return np.array([int(seed) % 2**64], np.uint64)


def uniforms(keys: Array, purpose: int, count: int) -> Floats:
    """`(nodes, count)` numbers from 0 up to 1. Each purpose draws its own."""
    own = mix(keys, np.array([-2 - purpose]))
    return (mix(own[:, None], np.arange(count)) >> 11) / 2.0**53
