"""Each column's entries in order within each node: sorted once, and then inherited."""

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.inference.frontier import Frontier
from treealg.kernels.layouts import ENTRY
from treealg.runtime.arrays import Array, Floats, Ints, every
from treealg.runtime.errors import BudgetError
from treealg.runtime.threads import in_parallel, slices, thread_count

CELLS_PER_JOB = 200_000
"""Enough work to repay handing it to a thread."""


def sort_within(matrix: Floats, rows: Ints, frontier: Frontier) -> Array:
    """The order of each column of `matrix`, in which the frontier's entries are these rows."""
    if len(rows) > ENTRY:
        raise BudgetError(f"A node can have {ENTRY:,} rows, not {len(rows):,}. Take a sample.")
    order = np.empty((matrix.shape[1], len(rows)), np.uint32)
    nodes = frontier.per_entry(np.arange(frontier.n_nodes))
    is_all = len(rows) == len(matrix) and every(rows == np.arange(len(rows)))

    def sort(columns: slice) -> None:
        values = (matrix[:, columns] if is_all else matrix[rows, columns]).T
        kernels.arrange(*in_order(values), nodes, frontier.starts, order[columns])

    in_parallel(sort, slices(len(order), CELLS_PER_JOB // max(len(rows), 1)))
    return order


def in_order(values: Floats) -> tuple[Floats, Ints]:
    """Each row's values in order, with gaps last, and where each was."""
    values = np.ascontiguousarray(values)
    ranked, ordered = np.empty(values.shape, np.int64), np.empty(values.shape)
    falls, count = np.empty(len(values), np.int64), values.shape[1]
    # Few values need few bits to tell apart. A digit's counts outgrow neither them nor the cache.
    size = count.bit_length()
    entry_bits, digit_bits = max(size, 48 - 2 * size), min(max(size, 4), 10)
    scratch = np.empty((2, count), np.int64), np.empty(2**digit_bits, np.uint32)
    kernels.rank(values.view(np.int64), entry_bits, digit_bits, *scratch, ranked)
    kernels.fetch(values, ranked, ordered, falls)
    for row in falls.nonzero()[0]:
        mended = ordered[row].argsort(kind="stable")  # This is quick where few are out of place.
        ordered[row], ranked[row] = ordered[row][mended], ranked[row][mended]
    return ordered, ranked


@frozen(eq=False)
class Lineage:
    """The order of a batch's parents, and the parents' entry that each of its entries is from."""

    order: Array
    starts: Ints
    sources: Ints

    def take(self, entries: Ints | slice) -> "Lineage":
        """The lineage of some of the entries."""
        return Lineage(self.order, self.starts, self.sources[entries])

    def inherit(self, frontier: Frontier) -> Array:
        """The batch's own order, in time linear in its parents' entries."""
        order = np.empty((len(self.order), len(self.sources) + 1), np.uint32)
        n_parents, family = int(self.starts[-1]), (self.starts, self.sources, frontier.starts)

        def partition(columns: slice) -> None:
            heirs = np.empty(n_parents, np.uint32)
            links = np.empty((n_parents + len(self.sources), 3), np.int32)
            scratch = heirs, links, np.empty(len(frontier.starts), np.int64)
            kernels.inherit(self.order[columns], *family, *scratch, order[columns])

        # Each job works out where the entries go, so there is only one for each thread.
        n_jobs = thread_count() if len(order) * n_parents > CELLS_PER_JOB else 1
        in_parallel(partition, slices(len(order), -(-len(order) // n_jobs)))
        return order
