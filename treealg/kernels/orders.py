"""Kernels that keep each column's entries in order within each node.

An order is `(columns, entries)` cells. Node n has the cells from `starts[n]` up to
`starts[n + 1]`: its known values rising, and then its gaps. A cell holds an entry, counted from
the node's start, and two flags.
"""

import numpy as np

from treealg.kernels.cells import ENTRY, GAP, RISE
from treealg.kernels.compiling import Cells, Grid, Indices, Links, OutIndices, Records, kernel


@kernel
def arrange(values: Grid, ranked: Records, nodes: Indices, starts: Indices, order: Cells) -> None:
    """The order of `values`, given their ranking over all the nodes and each entry's node."""
    cursor, last = np.empty(len(starts), np.int64), np.empty(len(starts))
    for column in range(len(values)):
        for node in range(len(starts)):
            cursor[node], last[node] = starts[node], np.nan
        for entry in ranked[column]:
            x, node = values[column, entry], nodes[entry]
            if x == x:
                order[column, cursor[node]] = entry - starts[node] | (x != last[node]) << RISE
                cursor[node] += 1
                last[node] = x
        for entry in range(len(nodes)):
            if values[column, entry] != values[column, entry]:
                node = nodes[entry]
                order[column, cursor[node]] = entry - starts[node] | GAP
                cursor[node] += 1


@kernel
def link(
    sources: Indices, starts: Indices, parent_starts: Indices, links: Links, parents: OutIndices
) -> int:
    """For each of the parents' entries: a child's entry made from it, that child, and a next link.

    Further copies of an entry follow the parents' entries in `links`. An entry that no child
    has goes to a spare child, one past the last. `parents` gets those that have a child, and the
    result is their number.
    """
    spare, free, parent, count = len(starts) - 1, parent_starts[-1], -1, 0
    for source in range(free):
        links[source, 0], links[source, 1], links[source, 2] = 0, spare, -1
    for child in range(spare):
        if sources[starts[child]] >= parent_starts[parent + 1]:
            while sources[starts[child]] >= parent_starts[parent + 1]:
                parent += 1
            parents[count], count = parent, count + 1
        for entry in range(starts[child], starts[child + 1]):
            at, following = sources[entry], -1
            if links[at, 1] != spare:
                following, links[at, 2] = links[at, 2], free
                at, free = free, free + 1
            links[at, 0], links[at, 1], links[at, 2] = entry - starts[child], child, following
    return count


@kernel
def inherit(
    order: Cells, starts: Indices, parents: Indices, links: Links, child_starts: Indices, out: Cells
) -> None:
    """The children's order, by a stable partition of their parents'. `out` has one spare cell."""
    spare, half = len(child_starts) - 1, np.uint64(32)
    states = np.empty(spare + 1, np.uint64)
    for column in range(len(order)):
        cells, divided, rank = order[column], out[column], np.uint64(0)
        # A child's state is the rank of its last value, and below that its next free cell.
        for child in range(spare + 1):
            states[child] = child_starts[child]
        for parent in parents:
            start = starts[parent]
            for position in range(start, starts[parent + 1]):
                cell = cells[np.uint64(position)]
                rank += np.uint64(cell >> RISE)
                at = start + (cell & ENTRY)
                while at >= 0:
                    entry, heir = links[np.uint64(at), 0], np.uint32(links[np.uint64(at), 1])
                    last, free = states[heir] >> half, np.uint32(states[heir])
                    divided[free] = entry | cell & GAP | (last != rank) << RISE
                    states[heir] = rank << half | np.uint64(free + (heir != spare))
                    at = links[np.uint64(at), 2]


@kernel
def varies(
    order: Cells, starts: Indices, columns: Indices, nodes: Indices, out: OutIndices
) -> None:
    """Whether each column has two different known values at its node."""
    for segment in range(len(out)):
        out[segment] = 0
        for cell in order[
            columns[segment], starts[nodes[segment]] + 1 : starts[nodes[segment] + 1]
        ]:
            if cell >= GAP:
                out[segment] = not cell & GAP
                break
