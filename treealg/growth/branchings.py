"""Scoring any way at all of sending a node's entries to branches."""

from functools import cached_property

import numpy as np
from attrs import frozen

from treealg.criteria.criterion import RowCriterion, scores_of
from treealg.growth import row_losses
from treealg.growth.search import Blocks, Search, Segments
from treealg.runtime.arrays import Flags, Floats, Ints


@frozen(eq=False)
class Branchings:
    """Candidates, one for each segment, given as the branch of each of its node's entries.

    `branch` has the candidates end to end, with -1 for an entry that takes no branch.
    """

    search: Search
    segments: Segments
    branch: Ints

    @cached_property
    def _width(self) -> int:
        return int(self.branch.max()) + 2

    @cached_property
    def sides(self) -> Floats:
        """`(candidates, branches + 1, sums + 1)`: the gaps are last, and so are the rows."""
        search, nodes = self.search, self.segments.nodes
        sums, sizes = search.tally.entries.sum(
            search.frontier.starts, nodes, self.branch, self._width
        )
        return np.column_stack([sums, sizes[:, 0]]).reshape(len(nodes), self._width, -1)

    @property
    def is_valid(self) -> Flags:
        """Whether two branches have enough rows."""
        rows = self.sides[:, :-1, -1]
        valid: Flags = ((rows > 0) & (rows >= self.search.enough_rows)).sum(-1) >= 2
        return valid

    def blocks(self, chosen: Ints) -> Blocks:
        """The chosen candidates' sums, without their empty branches."""
        sides, missing = self.sides[chosen, :-1], self.sides[chosen, -1, :-1]
        is_filled = sides[..., -1] > 0
        counts = is_filled.sum(-1)
        for count in np.unique(counts):
            at = np.flatnonzero(counts == count)
            filled = sides[at][is_filled[at]].reshape(len(at), count, -1)
            known, columns = filled[..., :-1].sum(1), self.segments.columns[chosen[at]]
            yield (
                at,
                self.search.candidates(
                    filled.transpose(1, 2, 0), known, missing[at], None, columns
                ),
            )

    def scores(self) -> Floats:
        """Each candidate's score, or -inf if it is not valid."""
        criterion, valid = self.search.criterion, np.flatnonzero(self.is_valid)
        scores = np.full(len(self.segments.nodes), -np.inf)
        if isinstance(criterion, RowCriterion):
            if len(valid):
                nodes = self.segments.nodes
                saved = row_losses.score_branchings(self.search, nodes, self.branch, self._width)
                scores[valid] = saved[valid]
            return scores
        for at, candidates in self.blocks(valid):
            scores[valid[at]] = scores_of(criterion, candidates)
        return scores
