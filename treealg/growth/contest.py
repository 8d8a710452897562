"""Each feature's best candidate at each node, for a selector to choose among."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from treealg import kernels
from treealg.core.schema import Feature
from treealg.criteria.criterion import Criterion, Score
from treealg.criteria.places import Placed
from treealg.criteria.statistics import Sample
from treealg.growth.draws import uniforms
from treealg.growth.listing import Offer, scored
from treealg.growth.search import Search
from treealg.inference.flat_tests import FlatTests, joined
from treealg.kernels.layouts import OFFER, TREE
from treealg.runtime.arrays import Array, Flags, Floats, Ints
from treealg.runtime.errors import BadValueError
from treealg.runtime.parts import name_of
from treealg.runtime.records import record

type Selector = Callable[["Contest"], Any]


@record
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
    _picks: Ints
    _labels: Ints
    _tree_sizes: tuple[Array, Array]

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
        rows: Floats = self._tree_sizes[0][self._labels[TREE, self._nodes]].astype(float)
        return rows

    @property
    def counts(self) -> Floats:
        """Each node's weight, where the table's mean weight counts as 1."""
        (rows, weights), trees = self._tree_sizes, self._labels[TREE, self._nodes]
        counts: Floats = self._search.sums.weights[self._nodes] / (weights / rows)[trees]
        return counts

    @cached_property
    def sample(self) -> Sample:
        """The nodes' rows, node after node, with features `sample.data.matrix[sample.rows]`."""
        search, (frontier, entries) = self._search, self._search.frontier.take(self._nodes)
        y, weights = search.sums.y[entries], search.sums.addends.weights[entries]
        return Sample(search.data, frontier.rows, y, weights, frontier.starts)

    def _entered(self) -> Iterator[tuple[Offer, Ints, Ints]]:
        """Each offer, its segments' cells in the flat table, and their picks' positions in it."""
        for number, offer in enumerate(self._offers):
            rows = self._nodes.searchsorted(offer.listing.segments.nodes)
            cells = rows * self.scores.shape[1] + offer.listing.columns
            yield offer, cells, self._picks.take(cells) - (number << OFFER)

    @cached_property
    def tried(self) -> Ints:
        """How many valid candidates each column had."""
        table = np.zeros(self.scores.size, np.int64)
        for offer, cells, best in self._entered():
            np.add.at(table, cells, offer.tried() * ((best >= 0) & (best < len(offer.listing))))
        return table.reshape(self.scores.shape)

    def random(self) -> Floats:
        """Numbers from 0 up to 1 that depend only on the seed, the node's path and the column."""
        return uniforms(self._search.keys[self._nodes], 1, self.scores.shape[1])

    @np.errstate(all="ignore")
    def measure(self, score: Score, where: Flags | bool = True) -> Floats:
        """Any function of `Candidates` on each column's best, or only `where` it is wanted.

        The rest, and those that have no candidate, get NaN.
        """
        table, is_wanted = np.full(self.scores.shape, np.nan), np.empty(self.scores.shape, bool)
        is_wanted[:] = where
        criterion = Criterion(score, ignores_empty=getattr(score, "ignores_empty", False))
        for offer, cells, best in self._entered():
            has_won = (offer.listing.offsets[:-1] <= best) & (best < offer.listing.offsets[1:])
            won = (has_won & is_wanted.take(cells)).nonzero()[0]
            for _, scores in scored(criterion, [offer.listing.take(best[won])] if len(won) else []):
                table.put(cells[won], scores)
        return table


def best_of(offers: Sequence[Offer], nodes: Ints, n_columns: int) -> tuple[Floats, Ints]:
    """`(nodes, columns)`: the best score that is offered in each, or -inf, and its pick, or -1.

    Of candidates that tie, the earliest wins.
    """
    scores, picks = kernels.empty_contest(len(nodes), n_columns or 1)
    for number in reversed(range(len(offers))):
        offer, listing = offers[number], offers[number].listing
        kernels.enter(
            nodes, listing.segments.nodes, listing.columns, listing.offsets,
            offer.scores, offer.slack, number, scores, picks,
        )  # fmt: skip
    return scores, picks


def select(selector: Selector, contest: Contest) -> tuple[Ints, Ints, Floats]:
    """The nodes at which a selector chooses a candidate, with its pick and its score."""
    nodes, table = contest._nodes, contest.scores
    columns = np.asarray(selector(contest))
    if is_fit := columns.shape == nodes.shape and columns.dtype.kind in "iu":
        given = np.asarray(columns, np.int64, "C")
        is_fit, nodes, picks, scores = kernels.select(
            nodes, given, table, contest._picks, len(contest._offers)
        )
    if not is_fit:
        raise BadValueError(
            f"The selector {name_of(selector)} returned {columns!r} for scores of shape "
            f"{table.shape}. It must return each node's column, or -1, as .argmax(-1) does."
        )
    return nodes, picks, scores


def winning_tests(offers: Sequence[Offer], picks: Ints) -> FlatTests:
    """The tests of some picks, in the order that `select` gives them."""
    if len(offers) == 1:
        return offers[0].listing.tests(picks)
    tests = []
    for number, offer in enumerate(offers):
        if len(chosen := kernels.picked_from(picks, number)):
            tests.append(offer.listing.tests(chosen))
    return tests[0] if len(tests) == 1 else joined(tests)
