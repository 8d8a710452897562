"""Each feature's best candidate at each node, for a selector to choose among."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from treealg.core.schema import Feature
from treealg.core.tests import Test
from treealg.criteria.criterion import Criterion, Score, scores_of
from treealg.growth.draws import uniforms
from treealg.growth.search import Offers, Search
from treealg.runtime.arrays import Array, Flags, Floats, Ints, every, some
from treealg.runtime.errors import BadValueError
from treealg.runtime.parts import name_of

Selector: TypeAlias = Callable[["Contest"], Any]


@frozen(eq=False)
class Contest:
    """What a selector sees. It returns a column for each node, or -1 to leave it a leaf.

    `scores`, `tried` and the results of `measure` and `random` are `(nodes, columns)`. The
    columns are the schema's `features`, then any that oblique splitters add. A score of -inf
    means that the column has no candidate.

    >>> def worst(contest):
    ...     return np.where(contest.scores > -np.inf, contest.scores, np.inf).argmin(-1)
    >>> ta.id3(ta.datasets.watermelon("2.0"), selector=worst).root.test.feature
    'touch'
    """

    search: Search
    offers: Sequence[Offers]
    n_columns: int

    @property
    def features(self) -> Sequence[Feature]:
        """The features of the first columns."""
        return self.search.data.schema.features

    @property
    def counts(self) -> Floats:
        """Each node's weight, where the table's mean weight counts as 1."""
        return self.search.tally.weights / self.search.data.mean_weight

    @cached_property
    def _shape(self) -> tuple[int, int]:
        return self.search.frontier.n_nodes, max(self.n_columns, 1)

    def _table(self, per_offer: Sequence[Any], absent: float) -> Array:
        table = np.empty(self._shape, type(absent))
        table.fill(absent)
        for cells, values in zip(self._cells, per_offer):
            table.ravel()[cells] = values
        return table

    @cached_property
    def _cells(self) -> list[Ints]:
        """Where each offer goes in a flattened table."""
        width = self._shape[1]
        return [offer.segments.nodes * width + offer.segments.columns for offer in self.offers]

    @cached_property
    def scores(self) -> Floats:
        """The criterion's score of each column's best candidate."""
        return self._table([offer.scores for offer in self.offers], -np.inf)

    @cached_property
    def tried(self) -> Ints:
        """How many valid candidates each column had."""
        return self._table([offer.tried for offer in self.offers], 0)

    def random(self) -> Floats:
        """Numbers from 0 up to 1 that depend only on the seed, the node's path and the column."""
        return uniforms(self.search.keys, 1, self._shape[1])

    def measure(self, score: Score, where: Flags | bool = True) -> Floats:
        """Any function of `Candidates` on each column's best, or only `where` it is wanted.

        The rest, and those that have no candidate, get NaN.
        """
        table, criterion = self._table([], np.nan), Criterion(score)
        is_wanted = np.broadcast_to(where, self._shape).ravel()
        may_pad = getattr(score, "ignores_empty", False)
        for offer, cells in zip(self.offers, self._cells):
            chosen = is_wanted[cells].nonzero()[0]
            blocks = offer.padded if may_pad and offer.padded else offer.blocks
            for at, candidates in blocks(chosen) if len(chosen) else ():
                table.ravel()[cells[chosen[at]]] = scores_of(criterion, candidates)
        return table

    def winners(self, selector: Selector) -> tuple[Ints, Ints, Floats]:
        """The nodes at which a selector chooses a column that has a candidate.

        With them come the winners' cells in a flattened table, and their scores.
        """
        columns, (n_nodes, n_columns) = np.asarray(selector(self)), self._shape
        fits = columns.shape == (n_nodes,) and columns.dtype.kind in "iu"
        if not fits or some(columns >= n_columns):
            raise BadValueError(
                f"The selector {name_of(selector)} returned {columns!r} for scores of shape "
                f"{self._shape}. It must return each node's column, or -1, as .argmax(-1) does."
            )
        nodes = (columns >= 0).nonzero()[0]
        cells = nodes * n_columns + columns[nodes].astype(np.int64)
        scores = self.scores.take(cells)
        if every(has_candidate := scores > -np.inf):
            return nodes, cells, scores
        return nodes[has_candidate], cells[has_candidate], scores[has_candidate]

    def tests(self, winners: Ints) -> list[Test]:
        """The test that is offered in each of these cells."""
        has_won = np.zeros(self.scores.size, bool)
        has_won[winners] = True
        tests: list[Test] = []
        places = []
        for offer, cells in zip(self.offers, self._cells):
            if len(chosen := has_won[cells].nonzero()[0]):
                tests += offer.tests(chosen)
                places += cells[chosen].tolist()
        if places == winners.tolist():
            return tests
        return [tests[at] for at in np.argsort(places).tolist()]
