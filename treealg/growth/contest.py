"""Each feature's best candidate at each node, for a selector to choose among."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.core.schema import Feature
from treealg.criteria.criterion import Criterion, Score
from treealg.criteria.places import Placed
from treealg.criteria.statistics import Sample
from treealg.growth.draws import uniforms
from treealg.growth.listing import Offer, scored
from treealg.growth.search import Search, Segments
from treealg.inference.flat_tests import FlatTests, joined
from treealg.kernels.layouts import TREE
from treealg.runtime.arrays import Array, Flags, Floats, Ints
from treealg.runtime.errors import BadValueError
from treealg.runtime.parts import name_of

type Selector = Callable[["Contest"], Any]


@frozen(eq=False, slots=False)
class Contest(Placed):
    """What a selector sees. It returns a column for each node, or -1 to leave it a leaf.

    `scores`, `tried` and the results of `measure` and `random` are `(nodes, columns)`. The
    columns are the schema's `features`, then any that oblique splitters add. A score of -inf
    means that the column has no candidate. `depth`, `used` and `state` say where the nodes are.

    >>> def worst(contest):
    ...     return np.where(contest.scores > -np.inf, contest.scores, np.inf).argmin(-1)
    >>> ta.id3(ta.datasets.watermelon("2.0"), selector=worst).root.test.feature
    'touch'
    """

    _search: Search
    _nodes: Ints
    _offers: Sequence[Offer]
    scores: Floats
    _labels: Ints
    _tree_sizes: Floats

    @property
    def _places(self) -> Any:
        return self._search.places

    @property
    def features(self) -> Sequence[Feature]:
        """The features of the first columns."""
        return self._search.data.schema.features

    @property
    def table_rows(self) -> Floats:
        """How many rows each node's tree is grown from."""
        rows: Floats = self._tree_sizes[self._labels[TREE, self._nodes], 0]
        return rows

    @property
    def counts(self) -> Floats:
        """Each node's weight, where the table's mean weight counts as 1."""
        rows, weights = self._tree_sizes[self._labels[TREE, self._nodes]].T
        counts: Floats = self._search.sums.weights[self._nodes] / (weights / rows)
        return counts

    @cached_property
    def sample(self) -> Sample:
        """The nodes' rows, node after node, with features `sample.data.matrix[sample.rows]`."""
        search, (frontier, entries) = self._search, self._search.frontier.take(self._nodes)
        y, weights = search.sums.y[entries], search.sums.addends.weights[entries]
        return Sample(search.data, frontier.rows, y, weights, frontier.starts)

    def _blank(self, absent: float) -> Array:
        """A table with a row for every node of the search, in the contest or not."""
        table = np.empty((self._search.frontier.n_nodes, self.scores.shape[1]), type(absent))
        table.fill(absent)
        return table

    @cached_property
    def tried(self) -> Ints:
        """How many valid candidates each column had."""
        table = self._blank(0)
        for offer in self._offers:
            table[offer.segments] = offer.tried() * (offer.best >= 0)
        return table.take(self._nodes, 0)

    def random(self) -> Floats:
        """Numbers from 0 up to 1 that depend only on the seed, the node's path and the column."""
        return uniforms(self._search.keys[self._nodes], 1, self.scores.shape[1])

    def measure(self, score: Score, where: Flags | bool = True) -> Floats:
        """Any function of `Candidates` on each column's best, or only `where` it is wanted.

        The rest, and those that have no candidate, get NaN.
        """
        table, is_wanted = self._blank(np.nan), self._blank(False)
        is_wanted[self._nodes] = where
        criterion = Criterion(score, ignores_empty=getattr(score, "ignores_empty", False))
        for offer in self._offers:
            chosen = (is_wanted[offer.segments] & (offer.best >= 0)).nonzero()[0]
            chosen = chosen[offer.best[chosen].argsort()]
            listings = [offer.listing.take(offer.best[chosen])] if len(chosen) else []
            for _, scores in scored(criterion, listings):
                table[offer.segments.take(chosen)] = scores
        return table.take(self._nodes, 0)


def best_scores(offers: Sequence[Offer], nodes: Ints, n_columns: int) -> Floats:
    """`(nodes, columns)`: the score that is offered in each, or -inf."""
    table = np.empty((len(nodes), max(n_columns, 1)))
    table.fill(-np.inf)
    for offer in offers:
        kernels.enter(nodes, *offer.segments, offer.scores, table)
    return table


def select(selector: Selector, contest: Contest) -> tuple[Segments, Floats]:
    """The nodes at which a selector chooses a column that has a candidate, with their scores."""
    columns, nodes = np.asarray(selector(contest)), contest._nodes
    is_fit = columns.shape == nodes.shape and columns.dtype.kind in "iu"
    if is_fit:
        given = np.asarray(columns, np.int64, "C")
        is_fit, nodes, chosen, scores = kernels.select(nodes, given, contest.scores)
    if not is_fit:
        raise BadValueError(
            f"The selector {name_of(selector)} returned {columns!r} for scores of shape "
            f"{contest.scores.shape}. It must return each node's column, or -1, as .argmax(-1) "
            "does."
        )
    return Segments(nodes, chosen), scores


def winning_tests(offers: Sequence[Offer], chosen: Segments) -> FlatTests:
    """The test that is offered in each chosen segment."""
    tests, sources, before = [], np.empty(len(chosen.nodes), np.int64), 0
    for offer in offers:
        winners = kernels.find_won(*chosen, *offer.segments, offer.best, before, sources)
        if len(winners):
            tests.append(offer.listing.tests(winners))
            before += len(winners)
    return tests[0] if len(tests) == 1 else joined(tests).take(sources)
