"""Each column's entries in order within each node: sorted once, and then inherited."""

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.core.arrays import Array, Floats, Ints, every
from treealg.core.errors import BudgetError
from treealg.core.threads import in_parallel, slices
from treealg.inference.frontier import Frontier
from treealg.kernels.cells import ENTRY

CELLS_PER_JOB = 200_000
"""Enough work to repay handing it to a thread."""


def _column_jobs(n_columns: int, n_entries: int) -> list[slice]:
    if n_entries > ENTRY:
        raise BudgetError(f"A node can have {ENTRY:,} rows, not {n_entries:,}. Take a sample.")
    return slices(n_columns, CELLS_PER_JOB // max(n_entries, 1))


def sort_within(matrix: Floats, rows: Ints, frontier: Frontier) -> Array:
    """The order of each column of `matrix`, in which the frontier's entries are these rows."""
    order = np.empty((matrix.shape[1], len(rows)), np.uint32)
    nodes = frontier.per_entry(np.arange(frontier.n_nodes))
    is_all = len(rows) == len(matrix) and every(rows == np.arange(len(rows)))

    def sort(columns: slice) -> None:
        values = np.ascontiguousarray((matrix[:, columns] if is_all else matrix[rows, columns]).T)
        # NumPy's vectorised sort gives way to a slow one at the first NaN.
        ranked = np.fmin(values, np.inf).argsort()
        kernels.arrange(values, ranked, nodes, frontier.starts, order[columns])

    in_parallel(sort, _column_jobs(*order.shape))
    return order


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
        n_parents, starts = int(self.starts[-1]), frontier.starts
        links = np.empty((n_parents + len(self.sources), 3), np.int32)
        parents = np.empty(len(self.starts), np.int64)
        parents = parents[: kernels.link(self.sources, starts, self.starts, links, parents)]
        order = np.empty((len(self.order), len(self.sources) + 1), np.uint32)
        in_parallel(
            lambda c: kernels.inherit(self.order[c], self.starts, parents, links, starts, order[c]),
            _column_jobs(len(order), n_parents),
        )
        return order
