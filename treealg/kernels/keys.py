"""The kernel that derives random keys."""

import numpy as np

from treealg.kernels.compiling import Indices, Int, U, kernel, step
from treealg.runtime.arrays import Array


@step
def derived_key(key: int, number: int) -> int:
    """The output of this number from the generator SplitMix64, with the key as its seed."""
    mixed = U(key) + U(number) * U(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> U(30)) * U(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> U(27)) * U(0x94D049BB133111EB)
    derived: int = Int(mixed ^ mixed >> U(31))
    return derived


@kernel
def derive_keys(keys: Indices, count: int, origin: int) -> Array:
    """`(keys, count)` new keys, which have the numbers from `origin` on."""
    derived = np.empty((len(keys), count), np.int64)
    for key in range(len(keys)):
        for at in range(count):
            derived[key, at] = derived_key(keys[key], origin + at)
    return derived
