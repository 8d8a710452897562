"""The layouts that kernels share with their callers. This needs no numba."""

import numpy as np

RISE = 31
"""The bit of a cell (see `kernels.orders`) that is set where a value is above the one before it."""
GAP = 1 << 30
ENTRY = GAP - 1

STRETCH = 512
"""How many cells `kernels.lanes` adds at once: a power of 2, so few that their sums stay near."""

HOP = np.dtype(
    [
        ("bar", "f8"),
        ("top", "f8"),
        ("column", "u4"),
        ("first", "u4"),
        ("start", "u4"),
        ("test", "i4"),
    ]
)
"""A node for `kernels.descend`, in one record so that one fetch brings all of it."""
