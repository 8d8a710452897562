"""Kernels that hand a frontier's entries down to its nodes' children.

Each of the `nodes` that are split has so many `widths` of children, which are numbered in that
order. `shares[c]` is the part of an unanswerable row that child c takes.
"""

from typing import Any

import numpy as np

from treealg.kernels.compiling import Doubles, Grid, Indices, Records, U, kernel, step
from treealg.kernels.keys import derived_key
from treealg.kernels.layouts import KEY, NUMBER, TREE
from treealg.runtime.arrays import Array

type _Arrays = tuple[Array, Array, Array]


@kernel
def scale_shares(given: Grid, width: int, n_branches: Indices) -> tuple[bool, Array, Array, bool]:
    """Scale each row of shares to add up to 1.

    A row has a child for each of its test's branches, and one more if it has a share past `width`.
    This returns whether all shares are fit, each row's number of children, each child's share,
    and whether any row is all 0.
    """
    n_children, shares = np.empty(len(given), np.int64), np.empty(given.size)
    count, are_fit, refuses = 0, True, False
    for node in range(len(given)):
        first, total = count, 0.0
        for column in range(given.shape[1]):
            share = given[node, column]
            are_fit &= 0 <= share < np.inf
            if column < n_branches[node] or (column == width and share > 0):
                shares[count], total, count = share, total + share, count + 1
        n_children[node], refuses = count - first, refuses or total == 0
        for child in range(first, count):
            shares[child] /= max(total, 5e-324)
    return are_fit, n_children, shares[:count], refuses


@kernel
def label_children(
    nodes: Indices, widths: Indices, labels: Records, number: int
) -> tuple[Array, Array]:
    """Each child's parent and its labels, given those of the nodes and the first child's number."""
    parents, below = np.empty(widths.sum(), np.int64), np.empty((3, widths.sum()), np.int64)
    child = 0
    for split, node in enumerate(nodes):
        for branch in range(widths[split]):
            parents[child], below[NUMBER, child] = node, number + child
            below[TREE, child] = labels[TREE, node]
            below[KEY, child], child = derived_key(labels[KEY, node], 1 + branch), child + 1
    return parents, below


@step
def _append(
    child: int, source: Any, fraction: float, cursor: Array, children: tuple[Array, Array]
) -> None:
    """Put an entry at a child's cursor, and move that on. Given no room, it only counts."""
    (sources, fractions), at = children, cursor[U(child)]
    if len(sources):
        sources[U(at)], fractions[U(at)] = source, fraction
    cursor[U(child)] = at + 1


@step
def _deal(entries: _Arrays, splits: _Arrays, cursor: Array, children: tuple[Array, Array]) -> None:
    """Append each entry to its branch's child, and a part of each gap to every child."""
    (branch, fractions, starts), (nodes, widths, shares) = entries, splits
    first = 0
    for split, node in enumerate(nodes):
        width = widths[split]
        for entry in range(U(starts[node]), U(starts[node + 1] if width else 0)):
            if branch[entry] >= 0:
                _append(first + branch[entry], entry, fractions[entry], cursor, children)
                continue
            for child in range(first, first + width):
                if fractions[entry] * shares[child] > 0:
                    _append(child, entry, fractions[entry] * shares[child], cursor, children)
        first += width


@kernel
def divide(
    rows: Indices,
    fractions: Doubles,
    starts: Indices,
    branch: Indices,
    nodes: Indices,
    widths: Indices,
    shares: Doubles,
) -> tuple[Array, Array, Array, bool, Array]:
    """The children's frontier, field by field, and the entry that each of its entries is from."""
    entries, splits = (branch, fractions, starts), (nodes, widths, shares)
    cursor, are_filled = np.zeros(len(shares) + 2, np.int64), True
    _deal(entries, splits, cursor[2:], (cursor[:0], np.empty(0)))
    for child in range(2, len(cursor)):
        are_filled &= cursor[child] > 0
        cursor[child] += cursor[child - 1]
    count = cursor[-1]
    sources, divided, taken = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int64)
    _deal(entries, splits, cursor[1:], (sources, divided))
    for entry in range(count):
        taken[entry] = rows[U(sources[entry])]
    return taken, divided, cursor[:-1], are_filled, sources
