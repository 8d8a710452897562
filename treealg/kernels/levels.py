"""Kernels that add up the levels of nominal features, and subsets of those.

Segment s has the levels from `offsets[s]` up to `offsets[s + 1]`: those that occur in it.
"""

from treealg.kernels.compiling import (
    Cells,
    Doubles,
    Grid,
    Indices,
    OutDoubles,
    OutGrid,
    OutIndices,
    Slots,
    U,
    lean_kernel,
)
from treealg.kernels.layouts import ENTRY, RISE
from treealg.kernels.segments import add_cells, count_known, segment_cells


@lean_kernel
def sum_levels(
    order: Cells,
    starts: Indices,
    columns: Indices,
    nodes: Indices,
    slot: Slots,
    amounts: Grid,
    fractions: Doubles,
    weights: Doubles,
    offsets: Indices,
    examples: OutIndices,
    level_weights: OutDoubles,
    sums: OutGrid,
    known: OutGrid,
    missing: OutGrid,
) -> None:
    """An entry of each level, its weight, and its sums and rows; each segment's in all.

    No `weights` mean that they are the fractions.
    """
    for segment in range(len(nodes)):
        cells = segment_cells(order, starts, columns[segment], nodes[segment])
        start, n_known, end = starts[U(nodes[segment])], count_known(cells), 0
        terms = start, slot, amounts, fractions
        for level in range(offsets[segment], offsets[segment + 1]):
            begin, end, weight = end, end + 1, 0.0
            while end < n_known and not cells[U(end)] >> RISE:
                end += 1
            add_cells(cells, begin, end, terms, sums[U(level)])
            for position in range(begin, end if len(weights) else begin):
                weight += weights[U(start + (cells[U(position)] & ENTRY))]
            examples[U(level)] = start + (cells[U(begin)] & ENTRY)
            level_weights[U(level)] = weight if len(weights) else sums[U(level), -1]
            for j in range(sums.shape[1]):
                known[segment, j] += sums[U(level), j]
        add_cells(cells, n_known, len(cells), terms, missing[segment])


@lean_kernel
def sum_subsets(
    sums: Grid, offsets: Indices, firsts: Indices, masks: Indices, table: OutDoubles, out: OutGrid
) -> None:
    """A column of `out` for each subset: its sums, and then those of the other levels.

    Segment s has the subsets from `firsts[s]` up to `firsts[s + 1]`. The cuts along its levels
    come first, and any more are the first of the `masks`. `table` is scratch.
    """
    size = sums.shape[1]
    for segment in range(len(firsts) - 1):
        levels, at = (
            sums[U(offsets[segment]) : U(offsets[segment + 1])],
            firsts[segment],
        )
        n_cuts = len(levels) - 1
        n_more = firsts[segment + 1] - firsts[segment] - n_cuts
        for j in range(size):
            left = right = 0.0
            for cut in range(n_cuts):
                left, right = left + levels[cut, j], right + levels[U(n_cuts - cut), j]
                out[j, U(at + cut)], out[U(size + j), U(at + n_cuts - 1 - cut)] = left, right
            if n_more:
                table[0], full, last = 0.0, (1 << n_cuts) - 1, levels[U(n_cuts), j]
                for level in range(n_cuts):
                    amount = levels[level, j]
                    for mask in range(1 << level):
                        table[U((1 << level) + mask)] = table[mask] + amount
                for more in range(n_more):
                    mask, to = masks[more], U(at + n_cuts + more)
                    out[j, to], out[U(size + j), to] = table[U(mask)], table[U(full - mask)] + last
