"""Keeping the most worthwhile splits of a tree."""

import heapq
from collections.abc import Callable
from itertools import count

from treealg.core.nodes import Node, Split, as_leaf
from treealg.core.recursion import unfold


def best_first(root: Node, worth: Callable[[Split], float], max_leaves: int) -> Node:
    """Open the worthiest split that fits, again and again. Of equals, the first reached opens."""
    ticket, leaves = count(1), 1
    opened: dict[int, list[tuple[int, Node]]] = {}
    waiting = [(0.0, 0, root)] if isinstance(root, Split) else []
    while waiting:
        _, number, split = heapq.heappop(waiting)
        if leaves + len(split.children) - 1 <= max_leaves:
            leaves += len(split.children) - 1
            opened[number] = [(next(ticket), child) for child in split.children]
            for child_number, child in opened[number]:
                if isinstance(child, Split):
                    # Rounded, so that rounding error does not decide between equals.
                    heapq.heappush(waiting, (-float(f"{worth(child):.9g}"), child_number, child))
    return unfold(
        (0, root), lambda at: (at[1], opened[at[0]]) if at[0] in opened else (as_leaf(at[1]), ())
    )
