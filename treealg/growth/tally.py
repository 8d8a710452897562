"""Applying statistics to the rows at a batch of nodes."""

from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from treealg import kernels
from treealg.core.nodes import Summary
from treealg.criteria.statistics import Sample, Statistics, Terms
from treealg.data.dataset import Dataset
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Array, Flags, Floats, Ints, every, some
from treealg.runtime.bulk import many, plain_rows, shared
from treealg.runtime.errors import BadValueError
from treealg.runtime.parts import name_of

NO_INTS, NO_FLOATS, NO_SLOTS = np.empty(0, np.int64), np.empty(0), np.empty(0, np.uint32)
_WHOLE_LANES = {size: (np.eye(size, 4) + np.eye(4)[size]).ravel() for size in (2, 3)}


@frozen(eq=False)
class Entries:
    """What each entry of a frontier brings: weighted `amounts` for its `slot`, and its sizes.

    Where all `are_whole` rows that add 1, a kernel need only fetch their slots.
    """

    slot: Array
    amounts: Floats
    fractions: Floats
    weights: Floats
    slots: int
    are_whole: bool = False

    @property
    def n_sums(self) -> int:
        """How many sums a node has."""
        return int(self.slots * self.amounts.shape[1])

    @property
    def terms(self) -> tuple[Array, Floats, Floats]:
        """The arrays, as `kernels.segments` takes them."""
        return self.slot, self.amounts[:0] if self.are_whole else self.amounts, self.fractions

    @cached_property
    def lanes(self) -> tuple[Array, Floats] | None:
        """The slots and the lanes of `kernels.lanes`, if there are two or three sums."""
        if self.n_sums not in (2, 3):
            return None
        if self.are_whole:
            return self.slot, _WHOLE_LANES[self.n_sums]
        lanes = np.zeros((len(self.slot), 4))
        kernels.fill_lanes(*self.terms, self.n_sums, lanes)
        return NO_SLOTS, lanes.ravel()

    def sum(
        self, starts: Ints, nodes: Ints, branch: Ints = NO_INTS, width: int = 1
    ) -> tuple[Floats, Floats]:
        """The sums `(nodes * width, sums)`, and the rows and weight, as in `kernels.sum_groups`."""
        sums, sizes = np.zeros((len(nodes) * width, self.n_sums)), np.zeros((len(nodes) * width, 2))
        entries = self.slot, self.amounts, self.fractions, self.weights
        kernels.sum_groups(starts, nodes, branch, *entries, sums, sizes)
        return sums, sizes


@frozen(eq=False)
class Tally:
    """A batch of nodes with their sums. A node that has no value of its own has NaN."""

    frontier: Frontier
    entries: Entries
    y: Array
    sums: Floats
    sizes: Floats
    values: Floats

    @property
    def rows(self) -> Floats:
        """How many rows each node has, fractions counted."""
        return self.sizes[:, 0]

    @property
    def weights(self) -> Floats:
        """Each node's weight."""
        return self.sizes[:, 1]

    @property
    def is_mixed(self) -> Flags:
        """Whether each node has two different targets."""
        starts, y = self.frontier.starts[:-1], self.y
        if starts[-1] == len(y):  # reduceat needs a row for an empty last node to start at.
            y = np.concatenate([y, y[-1:]])
        mixed: Flags = np.minimum.reduceat(y, starts) != np.maximum.reduceat(y, starts)
        return mixed if mixed.ndim == 1 else np.logical_or.reduce(mixed, 1)

    def summaries(self) -> list[Summary]:
        """Each node's summary."""
        return shared(_summaries, np.concatenate([self.sizes, self.sums], axis=1))

    def values_or(self, inherited: Floats) -> Floats:
        """Each node's value, or the inherited one where it has none."""
        lacking = np.isnan(self.values)
        if not some(lacking):
            return self.values
        lacks_any = lacking if lacking.ndim == 1 else lacking.any(1, keepdims=True)
        values: Floats = np.where(lacks_any, inherited, self.values)
        if np.isnan(values).any():
            raise BadValueError(
                f"The statistics give the root no value, for the sums {self.sums[0].tolist()}. "
                "Only a node that has a parent may return NaN or None."
            )
        return values

    def inheriting(self, inherited: Floats) -> "Tally":
        """The tally with `values_or(inherited)` for its values."""
        values = self.values_or(inherited)
        return self if values is self.values else evolve(self, values=values)

    def take(self, nodes: Ints) -> tuple["Tally", Ints | slice]:
        """The tally of some of the nodes, in order, and where its entries are in this one."""
        if len(nodes) == len(self.sums):
            return self, slice(None)
        frontier, at = self.frontier.take(nodes)
        old = self.entries
        amounts, weights = old.amounts.take(at, axis=0), old.weights[at]
        entries = Entries(
            old.slot[at], amounts, frontier.fractions, weights, old.slots, old.are_whole
        )
        per_node = (each.take(nodes, axis=0) for each in (self.sums, self.sizes, self.values))
        return Tally(frontier, entries, self.y[at], *per_node), at


def _summaries(figures: Floats) -> list[Summary]:
    return many(Summary, len(figures), *figures.T[:2].tolist(), plain_rows(figures[:, 2:]))


def tally(statistics: Statistics, data: Dataset, frontier: Frontier) -> Tally:
    """The sums and value of each node. The statistics see only the nodes that have rows."""
    rows, fractions, starts = frontier.rows, frontier.fractions, frontier.starts
    weights = frontier.weights(data)
    filled = slice(None) if every(frontier.sizes) else np.flatnonzero(frontier.sizes)
    filled_starts = starts if isinstance(filled, slice) else np.append(starts[filled], len(rows))
    sample = Sample(data, rows, data.y.take(rows, axis=0), weights, filled_starts)
    with np.errstate(all="ignore"):
        centre = statistics.centre(sample) if statistics.centre else None
        centred = sample if centre is None else evolve(sample, y=sample.y - sample.per_row(centre))
        entries = _entries(statistics, centred, fractions)
        sums, sizes = entries.sum(starts, np.arange(frontier.n_nodes))
        own = _values(statistics, sums[filled], centre)
    values = own
    if len(own) < len(sums):
        values = np.full((len(sums), *own.shape[1:]), np.nan)
        values[filled] = own
    return Tally(frontier, entries, sample.y, sums, sizes, values)


def _entries(statistics: Statistics, sample: Sample, fractions: Floats) -> Entries:
    terms, weights, count = statistics.terms(sample), sample.weights, len(fractions)
    if not isinstance(terms, Terms):
        terms = Terms(np.zeros(count, np.int64), 1, np.asarray(terms))
    slot = np.ascontiguousarray(terms.slot, np.int64)
    fits = slot.shape == (count,) and every(slot.view(np.uint64) < terms.slots)
    amounts = None if terms.amounts is None else np.asarray(terms.amounts, float)
    if not fits or not (amounts is None or (amounts.shape[:1] == (count,) and amounts.ndim <= 2)):
        raise BadValueError(
            f"The terms {name_of(statistics.terms)} must give each of the {count:,} rows a row of "
            f"amounts, as np.column_stack does, and any slot must be from 0 to {terms.slots - 1}."
        )
    are_whole = amounts is None and weights is fractions and every(fractions == 1)
    weighted = weights[:, None]
    if amounts is not None:
        weighted = np.ascontiguousarray(amounts.reshape(count, -1) * weighted)
    sizes = fractions, weights
    return Entries(slot.astype(np.uint32), weighted, *sizes, int(terms.slots), are_whole)


def _values(statistics: Statistics, sums: Floats, centre: Floats | None) -> Floats:
    if not every(np.isfinite(sums)):
        raise BadValueError(
            f"The terms {name_of(statistics.terms)} add up to NaN or infinity. "
            "Check the extra columns for gaps, and the terms for 0 / 0 and log(0)."
        )
    values = np.asarray(statistics.value(sums), float)
    if values.shape[:1] != (len(sums),) or values.ndim > 2:
        raise BadValueError(
            f"The value {name_of(statistics.value)} returned shape {values.shape} for sums of "
            f"shape {sums.shape}. It must give a value for each node: index as in sums[..., 0]."
        )
    return values if centre is None else (centre.T + values.T).T
