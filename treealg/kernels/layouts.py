"""The layouts that kernels share with their callers. This needs no numba."""

import numpy as np

RISE = 31
"""The bit of an item (see `kernels.orders`) that says its value is above the one before."""
GAP = 1 << 30
ENTRY = GAP - 1

OPERATION, COLUMN, START, LEADS, NEXT, WIDTH = range(6)
"""A test's record: what it does, to which column, and where its further numbers start in the
pool; for a surrogate, where its children start there; the surrogate to try next; its branches.
"""
FIELDS = WIDTH + 1

HOP = np.dtype(
    [
        ("bar", "f8"),
        ("top", "f4"),
        ("column", "u4"),
        ("first", "u4"),
        ("start", "u4"),
        ("gap", "u4"),
        ("test", "i4"),
    ]
)
"""A node for `kernels.descend`, in one record so that one fetch brings all of it."""

NODE, TEST, BRANCH, BRANCHES, BEFORE, SLOT, SLOTS, ROW_GROUPS, GROUPS = FRAME = range(9)
"""A depth of the stack of `kernels.background_shap`: a split, and its test or a surrogate; the next
branch, of how many; the depth after the last test of the same feature; the feature's place among
those of the path, of how many; and the groups of the rows, and of the rows and background together.
"""

UNFIT, NOT_FINITE = 1, 2
"""The faults that adding up can find: a slot out of range, and a sum that is NaN or infinite."""

OFFER = 40
"""A pick is a candidate's position in its listing, with its offer's number from this bit up."""

NUMBER, TREE, KEY = range(3)
"""The rows of the nodes' labels, which `growth.layer` describes."""
