"""Kernels that keep each column's entries in order within each node.

An order is `(columns, entries)` cells. Node n has the cells from `starts[n]` up to
`starts[n + 1]`: its known values rising, and then its gaps. A cell holds an entry, counted from
the node's start, and two flags.
"""

from typing import TypeAlias

import numpy as np

from treealg.kernels.compiling import (
    Cells,
    Indices,
    OutCells,
    OutIndices,
    OutLinks,
    U,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import ENTRY, GAP, RISE
from treealg.kernels.segments import count_known, segment_cells
from treealg.runtime.arrays import Array

MOST_SIFTED = 3
"""A pass for each child is quicker than one for them all, up to this many children."""

_RISEN = np.uint32(1 << RISE)
_Span: TypeAlias = tuple[int, int]


@step
def _sift(order: Array, span: _Span, sources: Array, heirs: Array, out: Array, at: int) -> None:
    """One child's cells out of its parent's, by a pass that has no branch to mispredict."""
    start, end = span
    for entry in range(end - start):
        heirs[entry] = GAP
    for entry in range(len(sources)):
        heirs[U(sources[entry] - start)] = entry
    for column in range(len(order)):
        cells, sifted, free, rise = order[column, start:end], out[column], U(at), _RISEN
        for position in range(len(cells)):
            cell = cells[position]
            heir = heirs[cell & ENTRY]
            rise |= cell & _RISEN
            sifted[free] = heir | cell & GAP | rise
            free += U(heir != GAP)
            rise = rise if heir == GAP else np.uint32(0)


@step
def _link(span: _Span, sources: Array, starts: Array, links: Array) -> None:
    """For each of a parent's entries: a child's entry made from it, that child, and a next link.

    Further copies of an entry follow the parent's entries. One that no child has goes to a spare.
    """
    start, free, spare = span[0], span[1] - span[0], len(starts) - 1
    for source in range(free):
        links[source, 0], links[source, 1], links[source, 2] = 0, spare, -1
    for child in range(spare):
        for entry in range(starts[child], starts[child + 1]):
            at, following = sources[entry] - start, -1
            if links[at, 1] != spare:
                following, links[at, 2] = links[at, 2], free
                at, free = free, free + 1
            links[at, 0], links[at, 1], links[at, 2] = entry - starts[child], child, following


@step
def _deal(
    order: Array, span: _Span, links: Array, starts: Array, states: Array, out: Array
) -> None:
    """Many children's cells out of their parent's, in one pass."""
    spare = len(starts) - 1
    for column in range(len(order)):
        dealt, rank = out[column], 0
        # A child's state is the rank of its last value, and below that its next free cell.
        for child in range(spare + 1):
            states[child] = starts[child]
        for cell in order[column, span[0] : span[1]]:
            rank += cell >> RISE
            at = cell & ENTRY
            while at >= 0:
                entry, heir = links[U(at), 0], np.uint32(links[U(at), 1])
                last, free = states[heir] >> 32, np.uint32(states[heir])
                dealt[free] = entry | cell & GAP | (last != rank) << RISE
                states[heir] = rank << 32 | free + (heir != spare)
                at = links[U(at), 2]


@lean_kernel
def inherit(
    order: Cells,
    starts: Indices,
    sources: Indices,
    child_starts: Indices,
    heirs: OutCells,
    links: OutLinks,
    states: OutIndices,
    out: Cells,
) -> None:
    """The children's order, by a stable partition of their parents'. `out` has one spare cell.

    `sources` has the parents' entry that each of the children's is from. Every child has entries.
    `heirs`, `links` and `states` are scratch.
    """
    first, parent, n_children = 0, 0, len(child_starts) - 1
    while first < n_children:
        while sources[child_starts[first]] >= starts[parent + 1]:
            parent += 1
        span, end = (starts[parent], starts[parent + 1]), first + 1
        while end < n_children and sources[child_starts[end]] < span[1]:
            end += 1
        if end - first <= MOST_SIFTED:
            for child in range(first, end):
                at = child_starts[child]
                _sift(order, span, sources[at : child_starts[child + 1]], heirs, out, at)
        else:
            _link(span, sources, child_starts[first : end + 1], links)
            _deal(order, span, links, child_starts[first : end + 1], states, out)
        first = end


@lean_kernel
def count_values(
    order: Cells, starts: Indices, columns: Indices, nodes: Indices, out: OutIndices
) -> None:
    """How many different known values each column has at its node."""
    for segment in range(len(out)):
        cells, count = segment_cells(order, starts, columns[segment], nodes[segment]), 0
        for position in range(count_known(cells)):
            count += cells[position] >> RISE
        out[segment] = count
