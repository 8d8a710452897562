"""Applying statistics to the rows at a batch of nodes."""

from copy import replace
from typing import Any

import numpy as np

from treealg import kernels
from treealg.core.nodes import Summary
from treealg.criteria.statistics import Sample, Statistics, Terms
from treealg.data.dataset import Dataset
from treealg.inference.frontier import Frontier
from treealg.kernels.layouts import UNFIT
from treealg.runtime.arrays import Array, Floats, Ints
from treealg.runtime.bulk import many, plain_rows
from treealg.runtime.errors import BadValueError
from treealg.runtime.parts import name_of
from treealg.runtime.records import record

_ZEROS, _ONES = np.empty(0, np.int64), np.empty((0, 1))
"""Slots that are all 0 and terms that are all 1, as a kernel takes them."""


@record
class Addends:
    """What each entry of a frontier adds to its node.

    It adds its row of weighted `amounts` to the sums of its `slot`, which is one of `slots`, its
    fraction to the rows, and its weight to the weight. The rest lets the search take shortcuts: the
    `least` of the first amounts; whether those and the weights just `count_rows`, being equal to
    the fractions; and whether the entries `are_whole` rows.
    """

    slot: Array
    amounts: Floats
    fractions: Floats
    weights: Floats
    slots: int
    least: float = 0.0
    count_rows: bool = False
    are_whole: bool = False

    @property
    def n_sums(self) -> int:
        """How many sums a node has."""
        return int(self.slots * self.amounts.shape[1])

    @property
    def are_ones(self) -> bool:
        """Whether each entry is a whole row that just adds 1 to its slot."""
        return self.are_whole and self.count_rows and self.amounts.shape[1] == 1

    def take(self, entries: Ints) -> Addends:
        """The addends of some entries."""
        arrays = {name: getattr(self, name) for name in ("slot", "amounts", "fractions", "weights")}
        return replace(self, **{name: each.take(entries, 0) for name, each in arrays.items()})


@record
class NodeSums:
    """A batch of nodes: their entries' addends and targets, and each node's totals.

    A row of `totals` is a node's sums, then its rows, and last its weight. The `mixed` nodes are
    those that have enough rows to be split, and whose rows differ in their targets or their terms.
    Under statistics that have them, each node with rows has one of the `centres`.
    """

    addends: Addends
    y: Array
    totals: Floats
    mixed: Ints
    centres: Floats | None

    @property
    def sums(self) -> Floats:
        """Each node's sums."""
        return self.totals[:, :-2]

    @property
    def rows(self) -> Floats:
        """How many rows each node has, fractions counted."""
        return self.totals[:, -2]

    @property
    def weights(self) -> Floats:
        """Each node's weight."""
        return self.totals[:, -1]


def summaries(totals: Floats) -> list[Summary]:
    """The summary of each row of `NodeSums.totals`."""
    return many(Summary, len(totals), *totals.T[-2:].tolist(), plain_rows(totals[:, :-2]))


def node_sums(
    statistics: Statistics,
    data: Dataset,
    frontier: Frontier,
    weights: Floats,
    enough: float = np.inf,
) -> NodeSums:
    """The sums of each node, given each entry's weight and the rows that are `enough` to split."""
    rows, starts = frontier.rows, frontier.starts
    if not frontier.are_filled:  # The statistics see only the nodes that have rows.
        starts = np.append(starts[frontier.sizes.nonzero()[0]], len(rows))
    y = data.y.take(rows, 0)
    sample, centre = Sample(data, rows, y, weights, starts), None
    if statistics.centre:
        centre = statistics.centre(sample)
        sample = Sample(data, rows, y - sample.per_row(centre), weights, starts)
    addends, totals, mixed = _added_up(statistics, sample, frontier, enough)
    return NodeSums(addends, y, totals, mixed, centre)


def _added_up(
    statistics: Statistics, sample: Sample, frontier: Frontier, enough: float
) -> tuple[Addends, Floats, Ints]:
    """The statistics' terms, checked and weighted, each node's totals, and the mixed nodes."""
    fractions, weights = frontier.fractions, sample.weights
    given: Any = statistics.terms(sample)
    slot, slots, terms, fits = _ZEROS, 1, _ONES, True
    if isinstance(given, Terms):
        slot, slots, given = np.asarray(given.slot, np.int64, "C"), int(given.slots), given.amounts
        fits = slot.shape == weights.shape
    if given is not None or slot is _ZEROS:
        terms = np.asarray(given, float, "C")
        fits = fits and terms.shape[:1] == weights.shape and terms.ndim < 3
        terms = terms[:, None] if terms.ndim == 1 else terms
    fault = UNFIT
    if fits and slots > 0 and terms.shape[1] > 0:
        fault, totals, mixed, slot, amounts, least, count_rows, are_whole = kernels.sum_nodes(
            frontier.starts, frontier.rows, fractions, weights,
            slot, slots, terms, sample.data.targets, enough,
        )  # fmt: skip
    if fault == UNFIT:
        raise BadValueError(
            f"The terms {name_of(statistics.terms)} must give each of the {len(weights):,} rows a "
            f"row of amounts, as np.column_stack does, and any slot must be from 0 to {slots - 1}."
        )
    if fault:
        raise BadValueError(
            f"The terms {name_of(statistics.terms)} add up to NaN or infinity. "
            "Check the extra columns for gaps, and the terms for 0 / 0 and log(0)."
        )
    addends = Addends(slot, amounts, fractions, weights, slots, least, count_rows, are_whole)
    return addends, totals, mixed
