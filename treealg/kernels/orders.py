"""Kernels that keep each column's entries in order within each node.

An order is `(columns, entries + 1)` items, of which the last is spare. Node n has the items from
`starts[n]` up to `starts[n + 1]`: its known values rising, and then its gaps. An item holds an
entry, counted from the node's start, and the flags GAP and RISE.
"""

import numpy as np

from treealg.kernels.compiling import (
    Grid,
    Indices,
    Int,
    Matrix,
    Order,
    OutGrid,
    OutRecords,
    U,
    kernel,
    lean_kernel,
    step,
)
from treealg.kernels.layouts import ENTRY, GAP, RISE
from treealg.kernels.segments import sort_by
from treealg.runtime.arrays import Array

MOST_SETTLED = 64
"""A longer run of keys that lead alike is quicker sorted by NumPy, with its whole column."""
MOST_SIFTED = 3
"""A pass for each child is quicker than one for them all, if a child has 1 in this many rows."""

type _Parent = tuple[Array, Array, int, int]
"""An order, the columns that it keeps, and where one node starts and ends in it."""
type _Children = tuple[Array, Array, Array]
"""Some siblings, where each node starts, and the parent's entry that each entry is from."""


@step
def _whole_range(column: Array, rows: Array) -> tuple[float, int]:
    """The least of a column's known values, and how many whole steps they span, if they are few.

    The span is 0 if some value is not whole.
    """
    low, high = np.inf, -np.inf
    for row in rows:
        x = column[U(row)]
        if x != np.floor(x) and x == x:
            return 0.0, 0
        low, high = x if x < low else low, x if x > high else high
    return (low, int(high - low) + 1) if 0 <= high - low < len(rows) else (0.0, 0)


@kernel
def sort_by_counting(matrix: Matrix, columns: Indices, rows: Indices, order: Order) -> Array:
    """The order at one node of the columns that hold whole numbers in a small range.

    Real tables have many. It returns the other columns.
    """
    rest, n_rest, codes = np.empty(len(columns), np.int64), 0, np.empty(len(rows), np.uint32)
    for at in columns:
        column, items = matrix[:, at], order[at]
        low, span = _whole_range(column, rows)
        if not span:
            rest[n_rest], n_rest = at, n_rest + 1
            continue
        free = np.zeros(span + 2, np.uint32)
        for entry in range(len(rows)):
            x = column[U(rows[entry])]
            codes[entry] = np.uint32(x - low if x == x else span)
            free[codes[entry] + 1] += 1
        firsts = free.cumsum()
        for code in range(len(free)):
            free[code] = firsts[code]
        for entry in range(len(rows)):
            items[free[codes[entry]]] = entry
            free[codes[entry]] += 1
        for code in range(span):
            if firsts[code] < firsts[code + 1]:
                items[firsts[code]] |= 1 << RISE
        for position in range(firsts[span], len(rows)):
            items[position] |= GAP
    return rest[:n_rest]


@lean_kernel
def pack_keys(
    matrix: Matrix,
    columns: Indices,
    rows: Indices,
    starts: Indices,
    node_bits: int,
    entry_bits: int,
    values: OutGrid,
    keys: OutRecords,
) -> None:
    """Each entry's value in some columns, and an integer that sorts nearly as the entry should.

    NumPy sorts integers several times as fast as it ranks floats. A key has the entry's node, then
    as many of the value's leading bits as fit, and last the entry, counted from the node's start.
    """
    for line in range(len(columns)):
        column, own = matrix[:, columns[line]], values[line]
        for entry in range(len(rows)):
            own[entry] = column[U(rows[entry])] + 0.0  # -0.0 has other bits than 0.0.
        for node in range(len(starts) - 1):
            for entry in range(U(starts[node]), U(starts[node + 1])):
                bits = np.float64(own[entry]).view(np.int64)
                rising = bits ^ (bits >> 63 | -(2**63)) if own[entry] == own[entry] else -1
                leading = Int(U(rising) >> U(1 + node_bits + entry_bits)) << entry_bits
                keys[line, entry] = node << 63 - node_bits | leading | Int(entry) - starts[node]


@step
def _settle(keys: Array, values: Array, entry_bits: int, at: int) -> int:
    """Sort by their whole values the keys that lead as this one does, and say where they start.

    If they are too many, it leaves them and returns -1.
    """
    first, end, leading = at, at, keys[at] >> entry_bits
    while first and keys[first - 1] >> entry_bits == leading:
        first -= 1
    while end < len(keys) and keys[end] >> entry_bits == leading:
        end += 1
    if end - first > MOST_SETTLED:
        return -1
    sort_by(values, keys[first:end], (1 << entry_bits) - 1)
    return first


@lean_kernel
def arrange(
    values: Grid, keys: OutRecords, columns: Indices, starts: Indices, entry_bits: int, order: Order
) -> int:
    """The order within each node, given the results of `pack_keys` with the keys sorted.

    It counts the columns that it has done, and stops at one whose keys tell too little.
    """
    mask = (1 << entry_bits) - 1
    for line in range(len(columns)):
        for node in range(len(starts) - 1):
            span = slice(U(starts[node]), U(starts[node + 1]))
            own, ranked, items = values[line][span], keys[line][span], order[columns[line]][span]
            at, last = 0, np.nan
            while at < len(ranked):
                entry = ranked[U(at)] & mask
                x = own[U(entry)]
                items[U(at)] = entry | ((x != last) << RISE if x == x else GAP)
                if x < last:  # Rare: the two differ only in the bits that did not fit.
                    at = _settle(ranked, own, entry_bits, at) - 1
                    if at < -1:
                        return line
                    x = own[ranked[at] & mask] if at >= 0 else np.nan
                at, last = at + 1, x
    return len(columns)


@step
def _sift(parent: _Parent, children: _Children, heirs: Array, out: Array) -> None:
    """Each child's items out of its parent's, by a pass that has no branch to mispredict.

    An item hands its flags on to the next that the child has. One that it lacks has the heir -1,
    and is overwritten.
    """
    (order, columns, start, end), (siblings, starts, sources) = parent, children
    for child in siblings:
        for entry in range(end - start):
            heirs[entry] = -1
        for entry in range(starts[child + 1] - starts[child]):
            heirs[U(sources[U(starts[child] + entry)] - start)] = entry
        for column in columns:
            items, sifted = order[U(column), U(start) : U(end)], out[U(column)]
            free, flags = starts[child], 1 << RISE
            for position in range(len(items)):
                heir = heirs[items[position] & ENTRY]
                flags |= items[position]
                sifted[U(free)], lacks = heir | flags & ~ENTRY, Int(heir) >> 63
                free, flags = free + 1 + lacks, flags & lacks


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


@kernel
def inherit(
    order: Order,
    parent_starts: Indices,
    parents: Indices,
    sources: Indices,
    starts: Indices,
    nodes: Indices,
    columns: Indices,
    out: Order,
) -> None:
    """The order of some columns at some nodes, by a stable partition of their parents' order.

    `parents` has each node's parent, and `sources` the parents' entry that each entry is from.
    """
    links = np.empty((3, max(len(sources), order.shape[1])), np.int32)
    heirs, states, first = links[0], np.empty((2, len(starts)), np.int64), 0
    while first < len(nodes):
        at, last, size = parents[nodes[first]], first, 0
        while last < len(nodes) and parents[nodes[last]] == at:
            size += starts[nodes[last] + 1] - starts[nodes[last]]
            last += 1
        start, end = parent_starts[at], parent_starts[at + 1]
        parent, children = (order, columns, start, end), (nodes[first:last], starts, sources)
        if last - first <= 2 or (last - first) * (end - start) <= MOST_SIFTED * size:
            _sift(parent, children, heirs, out)
        else:
            _deal(parent, children, links, states, out)
        first = last
