"""The sums of candidate splits, as kernels lay them out and as a criterion gets them."""

from collections.abc import Sequence
from copy import replace

import numpy as np

from treealg.criteria.candidates import Candidates, Parents
from treealg.criteria.places import Places
from treealg.growth.lineage import Lineage
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.records import record

BLOCK = 100_000
"""How many numbers a criterion gets at once: its work stays in cache, and repays the call."""


@record
class Block:
    """Candidates that have one number of branches, from some segments.

    `sides` is `(sums + 1, branches, candidates)`, with the rows last. `totals` is `(2, sums + 1,
    segments)`: the known rows and then the gaps. `counts` has each segment's number of candidates,
    and `nodes` its node, in pieces that are joined only if a criterion asks where they are.

    Candidates lie next to each other in memory, which makes a criterion's `.sum(-1)` several
    times as fast as it would be in C order.
    """

    sides: Floats
    totals: Floats
    counts: Ints
    columns: Ints
    nodes: tuple[Ints, ...]

    def candidates(self, names: Sequence[str], places: Lineage | Places | None) -> Candidates:
        """The block as a criterion sees it."""
        sides, totals = self.sides, self.totals
        counts = None if len(self.counts) == sides.shape[2] else self.counts
        known, missing = totals[0, :-1].T, totals[1, :-1].T
        parents = Parents(known, missing, counts, self.columns, names, places, self.nodes)
        return Candidates(sides[:-1].T, rows=sides[-1].T, parents=parents)

    def with_gaps_in(self, branch: int) -> Block:
        """The block with its gaps as known rows of one branch, which may be a new one."""
        (size, width, count), (known, missing) = self.sides.shape, self.totals
        sides = np.zeros((size, max(width, branch + 1), count))
        sides[:, :width] = self.sides
        sides[:, branch] += missing.repeat(self.counts, -1)
        return replace(self, sides=sides, totals=np.array([known + missing, 0 * missing]))


def as_one_block(blocks: Sequence[Block]) -> Block:
    """The blocks' candidates, one after another."""
    if len(blocks) == 1:
        return blocks[0]
    return Block(
        np.concatenate([block.sides for block in blocks], -1),
        np.concatenate([block.totals for block in blocks], -1),
        np.concatenate([block.counts for block in blocks]),
        np.concatenate([block.columns for block in blocks]),
        sum([block.nodes for block in blocks], ()),
    )
