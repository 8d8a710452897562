"""Each column's entries in order within each node: sorted once, and then inherited."""

from copy import replace

import numpy as np

from treealg import kernels
from treealg.core.schema import Nominal, Schema
from treealg.data.dataset import Dataset
from treealg.inference.frontier import Frontier
from treealg.kernels.layouts import ENTRY
from treealg.runtime.arrays import Array, Floats, Ints
from treealg.runtime.errors import BudgetError
from treealg.runtime.records import record
from treealg.runtime.threads import CELLS_PER_JOB, in_parallel, slices, thread_count


def sort_within(matrix: Floats, columns: Ints, rows: Ints, starts: Ints) -> Array:
    """The order of some columns, at nodes whose entries are these rows of a matrix."""
    if len(rows) > ENTRY:
        raise BudgetError(f"A node can have {ENTRY:,} rows, not {len(rows):,}. Take a sample.")
    order = np.empty((matrix.shape[1], len(rows) + 1), np.uint32)
    node_bits, entry_bits = (len(starts) - 2).bit_length(), len(rows).bit_length()

    def sort(job: slice) -> None:
        own = columns[job]
        if len(starts) == 2 and not len(own := kernels.sort_by_counting(matrix, own, rows, order)):
            return
        values, keys = np.empty((len(own), len(rows))), np.empty((len(own), len(rows)), np.int64)
        kernels.pack_keys(matrix, own, rows, starts, node_bits, entry_bits, values, keys)
        keys.sort()
        while (done := kernels.arrange(values, keys, own, starts, entry_bits, order)) < len(own):
            values, keys, own = values[done:], keys[done:], own[done:]
            keys[0] = _ranked(values[0], starts)

    in_parallel(sort, slices(len(columns), CELLS_PER_JOB // max(len(matrix), 1)))
    return order


def _ranked(values: Floats, starts: Ints) -> Ints:
    """Each node's entries in order, the slow way, for values that differ only in late digits."""
    nodes, ranked = np.arange(len(starts) - 1).repeat(np.diff(starts)), values.argsort()
    entries: Ints = ranked[nodes[ranked].argsort(kind="stable")] - starts[nodes]
    return entries


def ordered_columns(schema: Schema) -> Ints:
    """The features whose values have an order. The others are only ever added up by level."""
    return np.array(
        [c for c, f in enumerate(schema.features) if not isinstance(f, Nominal)], np.int64
    )


def sort_features(data: Dataset, frontier: Frontier) -> Array:
    """The order of a dataset's features at every node of a frontier."""
    return sort_within(data.matrix, ordered_columns(data.schema), frontier.rows, frontier.starts)


def sort_table(data: Dataset) -> Array:
    """The order of a dataset's features at one node that has every row."""
    return sort_features(data, Frontier.of(np.arange(len(data))))


@record
class ParentOrder:
    """The order of some `columns` at a batch's parents, which have the entries between `starts`.

    `parents` has each node's parent, and `sources` the parents' entry that each entry is from.
    Nodes that are their own parents have the order as it stands, and it `is_own`.
    """

    order: Array
    columns: Ints
    starts: Ints
    parents: Ints
    sources: Ints
    is_own: bool = False

    @staticmethod
    def own(data: Dataset, frontier: Frontier) -> ParentOrder:
        """The order of a frontier that is to be grown from again and again."""
        order, columns = sort_features(data, frontier), ordered_columns(data.schema)
        themselves = np.arange(frontier.n_nodes), np.arange(len(frontier.rows))
        return ParentOrder(order, columns, frontier.starts, *themselves, is_own=True)

    def take(self, nodes: Ints, entries: Ints) -> ParentOrder:
        """The same for some of the nodes, which have these entries."""
        return replace(
            self, parents=self.parents[nodes], sources=self.sources[entries], is_own=False
        )

    def inherit(self, starts: Ints, nodes: Ints) -> Array:
        """The order at some of the batch's own nodes, in time linear in their parents' entries."""
        if self.is_own:
            return self.order
        columns, sources = self.columns, self.sources
        order = np.empty((len(self.order), len(sources) + 1), np.uint32)
        family = self.order, self.starts, self.parents, sources, starts, nodes
        # Each job works out where the entries go, so there is only one for each thread.
        if len(columns) * len(sources) > CELLS_PER_JOB:
            jobs = slices(len(columns), -(-len(columns) // thread_count()))
            in_parallel(lambda job: kernels.inherit(*family, columns[job], order), jobs)
        elif len(columns):
            kernels.inherit(*family, columns, order)
        return order
