"""Kernels on either side of the one sort, which makes the first order (see `kernels.orders`).

NumPy sorts integers three times as fast as it ranks numbers. So each value becomes an integer that
sorts as it does, with its last bits given up to its entry.
"""

import numpy as np

from treealg.kernels.compiling import (
    Cells,
    Grid,
    Indices,
    OutGrid,
    OutIndices,
    OutRecords,
    Records,
    U,
    kernel,
    lean_kernel,
)
from treealg.kernels.layouts import GAP, RISE

_MAGNITUDE, _INFINITY = 2**63 - 1, 0x7FF << 52


@lean_kernel
def pack(bits: Records, mask: int, keys: OutRecords) -> None:
    """The key of each value, given its bits. The entry goes under the mask, and gaps sort last."""
    for column in range(len(bits)):
        for entry in range(bits.shape[1]):
            x = bits[column, entry]
            key = _MAGNITUDE if x & _MAGNITUDE > _INFINITY else x ^ (x >> 63) & _MAGNITUDE
            keys[column, entry] = key & ~mask | entry


@lean_kernel
def unpack(values: Grid, mask: int, keys: OutRecords, ordered: OutGrid, falls: OutIndices) -> None:
    """Turn sorted keys into entries, and fetch their values.

    Values that differ in their last bits alone may be out of order; `falls` counts those.
    """
    for column in range(len(values)):
        last, count = -np.inf, 0
        for position in range(values.shape[1]):
            entry = keys[column, position] = keys[column, position] & mask
            x = ordered[column, position] = values[column, U(entry)]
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
