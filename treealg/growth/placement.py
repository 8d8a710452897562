"""Scoring a candidate with its gaps in it, for the routings that choose where those go."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treealg.runtime.arrays import Array, Flags, Floats


class Placement(NamedTuple):
    """Where a candidate's gaps may go, and the rows that two of its branches then need.

    Gaps have a branch of their own if they are `apart` and have enough rows for one. Otherwise
    they join the branch in which they score best.
    """

    apart: bool
    enough_rows: float

    def scores(self, rows: Array, gaps: Array, score: Callable[[int], Floats]) -> Floats:
        """The best scores, given each branch's known `rows` `(branches, candidates)`.

        `score(b)` puts the gaps in branch b, or in one more if there is no such branch.
        """
        is_large = (rows > 0) & (rows >= self.enough_rows)
        n_large, best = is_large.sum(0), np.full(len(gaps), -np.inf)
        are_apart: Flags = self.apart & (gaps > 0) & (gaps >= self.enough_rows)
        if are_apart.any():
            best = np.where(are_apart & (n_large >= 2), score(len(rows)), best)
        for branch, own in enumerate(rows):
            becomes_large = ~is_large[branch] & (own + gaps >= self.enough_rows)
            is_allowed = ~are_apart & (own > 0) & (n_large + becomes_large >= 2)
            if is_allowed.any():
                best = np.where(is_allowed, np.maximum(best, score(branch)), best)
        return best
