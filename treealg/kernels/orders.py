"""Kernels that keep each column's entries in order within each node.

An order is `(columns, entries + 1)` items, of which the last is spare. Node n has the items from
`starts[n]` up to `starts[n + 1]`: its known values rising, and then its gaps. An item holds an
entry, counted from the node's start, and the flags GAP and RISE.
"""

from typing import TypeAlias

import numpy as np

from treealg.kernels.compiling import (
    Grid,
    Indices,
    Order,
    OutDoubles,
    OutLinks,
    OutRecords,
    Records,
    U,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import ENTRY, GAP, RISE
from treealg.runtime.arrays import Array

MOST_SIFTED = 3
"""A pass for each child is quicker than one for them all, if a child has 1 in this many rows."""
_RISEN = np.uint32(1 << RISE)

_Parent: TypeAlias = tuple[Array, Array, int, int]
"""An order, the columns that it keeps, and where one node starts and ends in it."""
_Children: TypeAlias = tuple[Array, Array, Array]
"""Some siblings, where each node starts, and the parent's entry that each entry is from."""


@lean_kernel
def arrange(
    values: Grid,
    ranked: Records,
    columns: Indices,
    nodes: Indices,
    starts: Indices,
    cursors: OutRecords,
    last: OutDoubles,
    order: Order,
) -> None:
    """The order within each node, given each entry's node and the entries `ranked` over them all.

    Known values fill a node from its start, and gaps from its end.
    """
    for line in range(len(values)):
        items = order[columns[line]]
        for each in range(len(last)):
            cursors[0, each], cursors[1, each], last[each] = starts[each], starts[each + 1], np.nan
        for entry in ranked[line]:
            x, node = values[line, U(entry)], U(nodes[U(entry)] if len(last) > 1 else 0)
            if x == x:
                items[U(cursors[0, node])] = entry - starts[node] | (x != last[node]) << RISE
                cursors[0, node] += 1
                last[node] = x
            else:
                cursors[1, node] -= 1
                items[U(cursors[1, node])] = entry - starts[node] | GAP


@step
def _sift(parent: _Parent, children: _Children, heirs: Array, out: Array) -> None:
    """Each child's items out of its parent's, by a pass that has no branch to mispredict."""
    (order, columns, start, end), (siblings, starts, sources) = parent, children
    for child in siblings:
        for entry in range(end - start):
            heirs[entry] = GAP
        for entry in range(starts[child + 1] - starts[child]):
            heirs[U(sources[U(starts[child] + entry)] - start)] = entry
        for column in columns:
            items, sifted = order[U(column), U(start) : U(end)], out[U(column)]
            free, rise = U(starts[child]), _RISEN
            for position in range(len(items)):
                item = items[position]
                heir = np.uint32(heirs[item & ENTRY])
                rise |= item & _RISEN
                sifted[free] = heir | item & GAP | rise
                free += U(heir != GAP)
                rise = rise if heir == GAP else np.uint32(0)


@step
def _deal(parent: _Parent, children: _Children, links: Array, states: Array, out: Array) -> None:
    """All the children's items in one pass. The copies of a parent's entry form a linked list."""
    (order, columns, start, end), (siblings, starts, sources) = parent, children
    heads, nexts, owners, cursors, last_ranks = links[0], links[1], links[2], states[0], states[1]
    for entry in range(end - start):
        heads[entry] = -1
    for child in siblings:
        for copy in range(starts[child], starts[child + 1]):
            entry = sources[copy] - start
            nexts[copy], heads[entry], owners[copy] = heads[entry], copy, child
    for column in columns:
        dealt, rank = out[column], 0
        for child in siblings:
            cursors[child], last_ranks[child] = starts[child], 0
        for item in order[column, start:end]:
            rank += item >> RISE
            copy = heads[item & ENTRY]
            while copy >= 0:
                owner = U(owners[U(copy)])
                rise = (last_ranks[owner] != rank) << RISE
                dealt[U(cursors[owner])] = copy - starts[owner] | item & GAP | rise
                cursors[owner] += 1
                last_ranks[owner], copy = rank, nexts[U(copy)]


@lean_kernel
def inherit(
    order: Order,
    parent_starts: Indices,
    parents: Indices,
    sources: Indices,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    links: OutLinks,
    states: OutRecords,
    out: Order,
) -> None:
    """The order of some columns at some nodes, by a stable partition of their parents' order.

    `parents` has each node's parent, and `sources` the parents' entry that each entry is from.
    """
    first = 0
    while first < len(nodes):
        at, last, size = parents[nodes[first]], first, 0
        while last < len(nodes) and parents[nodes[last]] == at:
            size += starts[nodes[last] + 1] - starts[nodes[last]]
            last += 1
        start, end = parent_starts[at], parent_starts[at + 1]
        parent, children = (order, columns, start, end), (nodes[first:last], starts, sources)
        if last - first <= 2 or (last - first) * (end - start) <= MOST_SIFTED * size:
            _sift(parent, children, links[0], out)
        else:
            _deal(parent, children, links, states, out)
        first = last
