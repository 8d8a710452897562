"""The kernel that derives random keys."""

import numpy as np

from treealg.kernels.compiling import Indices, OutIndices, lean_kernel


@lean_kernel
def derive_keys(keys: Indices, firsts: Indices, origin: int, out: OutIndices) -> None:
    """Give key k the new keys from `firsts[k]` up to `firsts[k + 1]`, by SplitMix64's steps.

    They are that generator's outputs from number `origin` on, with the key as its seed.
    """
    for key in range(len(keys)):
        for at in range(firsts[key], firsts[key + 1]):
            number = np.uint64(origin + at - firsts[key])
            mixed = np.uint64(keys[key]) + number * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            out[at] = np.int64(mixed ^ mixed >> np.uint64(31))
