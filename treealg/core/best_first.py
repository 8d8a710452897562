"""Keeping the most worthwhile splits of a tree."""

import heapq
from collections.abc import Sequence

import numpy as np

from treealg.core.walks import children_of
from treealg.runtime.arrays import Flags, Floats


def best_first(parents: Sequence[int], worths: Floats, max_leaves: int) -> Flags:
    """Which nodes of a walk stay shut, if the worthiest split that fits opens again and again.

    Of equals, the first in the walk opens first.
    """
    children = children_of(parents)
    # Single precision keeps rounding error from deciding between equals.
    fractions, exponents = np.frexp(-worths)
    priorities = np.ldexp(fractions.astype(np.float32).astype(float), exponents).tolist()
    is_shut, leaves, waiting = np.ones(len(parents), bool), 1, [(0.0, 0)]
    while waiting:
        _, node = heapq.heappop(waiting)
        if children[node] and leaves + len(children[node]) - 1 <= max_leaves:
            is_shut[node], leaves = False, leaves + len(children[node]) - 1
            for child in children[node]:
                heapq.heappush(waiting, (priorities[child], child))
    return is_shut
