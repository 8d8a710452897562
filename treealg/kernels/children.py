"""Kernels that hand a frontier's entries down to its nodes' children.

The children of node n are `firsts[n]` up to `firsts[n + 1]`, and `shares[c]` is the part of an
unanswerable row that child c takes.
"""

import numpy as np

from treealg.kernels.compiling import Doubles, Grid, Indices, Records, U, kernel, step
from treealg.kernels.keys import derived_key
from treealg.kernels.layouts import KEY, NUMBER, TREE
from treealg.runtime.arrays import Array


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
    asked: Indices, widths: Indices, labels: Records, number: int
) -> tuple[Array, Array, Array]:
    """Give node n `widths[asked[n]]` children, or none for -1, with numbers from this one on.

    It returns `firsts`, each child's parent, and their labels, given those of the nodes.
    """
    count = widths.sum()
    firsts, parents = np.zeros(len(asked) + 1, np.int64), np.empty(count, np.int64)
    below = np.empty((len(labels), count), np.int64)
    for node in range(len(asked)):
        firsts[node + 1] = firsts[node] + (widths[asked[node]] if asked[node] >= 0 else 0)
        for child in range(firsts[node], firsts[node + 1]):
            parents[child], below[NUMBER, child] = node, number + child
            below[TREE, child] = labels[TREE, node]
            below[KEY, child] = derived_key(labels[KEY, node], 1 + child - firsts[node])
    return firsts, parents, below


@step
def _append(child: int, source: int, fraction: float, children: tuple[Array, Array, Array]) -> None:
    cursor, sources, fractions = children
    at = cursor[U(child + 1)]
    sources[U(at)], fractions[U(at)], cursor[U(child + 1)] = source, fraction, at + 1


@step
def _count(entries: tuple[Array, Array, Array], firsts: Array, shares: Array, cursor: Array) -> int:
    """Count the children's entries. `cursor[c + 1]`, from 0, becomes where child c starts."""
    branch, fractions, starts = entries
    for node in range(len(starts) - 1):
        first, end = firsts[node], firsts[node + 1]
        for entry in range(starts[node], starts[node + 1] if first < end else 0):
            if branch[U(entry)] >= 0:
                cursor[U(first + branch[U(entry)] + 2)] += 1
            else:
                for child in range(first, end):
                    cursor[child + 2] += fractions[entry] * shares[child] > 0
    for child in range(2, len(cursor)):
        cursor[child] += cursor[child - 1]
    return int(cursor[-1])


@step
def _deal(
    entries: tuple[Array, Array, Array],
    firsts: Array,
    shares: Array,
    children: tuple[Array, Array, Array],
) -> None:
    """Append each entry to its branch's child, and a part of each gap to every child."""
    branch, fractions, starts = entries
    for node in range(len(starts) - 1):
        first, end = firsts[node], firsts[node + 1]
        for entry in range(starts[node], starts[node + 1] if first < end else 0):
            if branch[U(entry)] >= 0:
                _append(first + branch[U(entry)], entry, fractions[U(entry)], children)
            else:
                for child in range(first, end):
                    if fractions[entry] * shares[child] > 0:
                        _append(child, entry, fractions[entry] * shares[child], children)


@kernel
def divide(
    rows: Indices,
    fractions: Doubles,
    starts: Indices,
    branch: Indices,
    firsts: Indices,
    shares: Doubles,
) -> tuple[Array, Array, Array, Array]:
    """The rows, fractions and starts of the children, and the entry that each entry is from."""
    entries, cursor = (branch, fractions, starts), np.zeros(len(shares) + 2, np.int64)
    count = _count(entries, firsts, shares, cursor)
    sources, divided, taken = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int64)
    _deal(entries, firsts, shares, (cursor, sources, divided))
    for entry in range(count):
        taken[entry] = rows[U(sources[entry])]
    return taken, divided, cursor[:-1], sources
