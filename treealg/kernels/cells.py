"""The parts of a cell of an order, which `kernels.orders` describes. This needs no numba."""

RISE = 31
"""The bit that is set where a value is above the one before it."""
GAP = 1 << 30
ENTRY = GAP - 1

STRETCH = 512
"""How many cells `kernels.lanes` adds at once: a power of 2, so few that their sums stay near."""
