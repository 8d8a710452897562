"""Kernels that hash: to derive random keys, and to find equal rows."""

import numpy as np

from treealg.kernels.compiling import Indices, Int, Records, U, kernel, step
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


@step
def _differ(bits: Array, one: int, other: int) -> bool:
    differences = 0
    for column in range(bits.shape[1]):
        differences |= bits[one, column] ^ bits[other, column]
    return differences != 0


@kernel
def distinct_rows(bits: Records) -> tuple[Array, Array]:
    """The first of each distinct row, and the place of every row's among those.

    Rows are found in a hash table that is at most half full.
    """
    firsts, places, count = np.empty(len(bits), np.int64), np.empty(len(bits), np.int64), 0
    size = 2
    while size < 2 * len(bits):
        size *= 2
    table = np.full(size, -1)
    for row in range(len(bits)):
        key = 0
        for column in range(bits.shape[1]):
            key = (key ^ key >> 29) * 0x2545F4914F6CDD1D + bits[row, column]
        cell = derived_key(key, 1) & size - 1
        while table[cell] >= 0 and _differ(bits, row, firsts[table[cell]]):
            cell = cell + 1 & size - 1
        if table[cell] < 0:
            table[cell], firsts[count], count = count, row, count + 1
        places[row] = table[cell]
    return firsts[:count], places
