"""Kernels for the one sort, which makes the first order (see `kernels.orders`).

Each value becomes an integer that sorts as it does, with its last bits given up to its entry. A
radix sort of those takes one or two passes over levels and counts, whose other bits never vary.
NumPy's sort cannot use that, and on AMD's Zen 4 it takes five times as long on any numbers.
"""

import numpy as np

from treealg.kernels.compiling import (
    Cells,
    Grid,
    Indices,
    OutCells,
    OutGrid,
    OutIndices,
    OutRecords,
    Records,
    U,
    kernel,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import GAP, RISE
from treealg.runtime.arrays import Array

_SIGN, _INFINITY, _NAN = -(2**63), 0x7FF0 << 48, 0x7FF8 << 48


@step
def _pack(bits: Array, mask: int, keys: Array) -> int:
    """Each value's key, unsigned, with gaps last. It returns the bits in which keys differ."""
    varying = 0
    for entry in range(len(bits)):
        size = bits[entry] & ~_SIGN
        signed = _NAN if size > _INFINITY else -size if bits[entry] < 0 else size
        keys[entry] = (signed ^ _SIGN) & ~mask | entry
        varying |= keys[entry] ^ keys[0]
    return varying


@step
def _sort_by_digit(keys: Array, shift: int, cursors: Array, out: Array) -> None:
    """A stable counting sort by a digit, whose values number as many as the `cursors`."""
    top, start = U(len(cursors) - 1), 0
    for digit in range(len(cursors)):
        cursors[digit] = 0
    for at in range(len(keys)):
        cursors[U(keys[at]) >> U(shift) & top] += 1
    for digit in range(len(cursors)):
        cursors[digit], start = start, start + cursors[digit]
    for at in range(len(keys)):
        key = keys[at]
        place = U(key) >> U(shift) & top
        out[cursors[place]] = key
        cursors[place] += 1


@lean_kernel
def rank(
    bits: Records,
    entry_bits: int,
    digit_bits: int,
    keys: OutRecords,
    cursors: OutCells,
    ranked: OutRecords,
) -> None:
    """Each column's entries in the order of their keys, given their values' bits.

    Two rows of `keys`, and `cursors` with one for each value of a digit, are scratch.
    """
    mask = (1 << entry_bits) - 1
    for column in range(len(bits)):
        varying, done, side = _pack(bits[column], mask, keys[0]), 0, 0
        for shift in range(entry_bits, 64):
            if shift >= done and varying >> shift & 1:
                _sort_by_digit(keys[side], shift, cursors, keys[1 - side])
                done, side = shift + digit_bits, 1 - side
        for position in range(bits.shape[1]):
            ranked[column, position] = keys[side, position] & mask


@lean_kernel
def fetch(values: Grid, ranked: Records, ordered: OutGrid, falls: OutIndices) -> None:
    """The values of the ranked entries.

    Values that differ in their last bits alone may be out of order; `falls` counts those.
    """
    for column in range(len(values)):
        last, count = -np.inf, 0
        for position in range(values.shape[1]):
            x = ordered[column, position] = values[column, U(ranked[column, position])]
            last, count = x, count + (x < last)
        falls[column] = count


@kernel
def arrange(ordered: Grid, ranked: Records, nodes: Indices, starts: Indices, order: Cells) -> None:
    """The order within each node, given the values and entries in order over all the nodes."""
    cursor, last = np.empty(len(starts), np.int64), np.empty(len(starts))
    for column in range(len(ordered)):
        for each in range(len(starts)):
            cursor[each], last[each] = starts[each], np.nan
        for position in range(len(nodes)):
            x, entry = ordered[column, position], ranked[column, position]
            node = U(nodes[U(entry)] if len(starts) > 2 else 0)
            flags = (x != last[node]) << RISE if x == x else GAP
            order[column, U(cursor[node])] = entry - starts[node] | flags
            cursor[node] += 1
            last[node] = x
