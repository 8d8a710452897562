"""Splits that cut a number in several places, rewritten as several splits that cut it in one.

A model may take zero for a gap, or list whole numbers that go left. Then one child is reached by
several intervals, and is copied for each. A copy leaves out what its interval has settled.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from treealg.core.schema import Continuous
from treealg.io.importers.reading import Input, Nodes
from treealg.io.importers.rounding import below_in_float32
from treealg.runtime.errors import BudgetError

MOST_NODES = 2_000_000
"""How many nodes the copies may add to a model."""

type _Steps = Sequence[tuple[float, int]]
"""Intervals in rising order, each as its upper end and the child that it leads to."""

type _Known = Mapping[int, tuple[float, float, bool]]
"""For inputs that were tested above: the `(low, high]` that is left, and whether gaps are."""


def with_single_cuts(inputs: Sequence[Input], trees: Sequence[Nodes]) -> list[Nodes]:
    """Trees that predict the same, and test a continuous feature only against a threshold."""
    is_number = np.array([isinstance(own.feature, Continuous) for own in inputs])
    has_hole = is_number & [own.as_gap is not None for own in inputs]
    rewritten, room = [], MOST_NODES
    for tree in trees:
        if (
            has_hole[tree.column[tree.left >= 0]].any()
            or is_number[tree.column[[*tree.codes]]].any()
        ):
            room += len(tree.left)
            tree = _rewritten(tree, cache(partial(_steps, inputs, tree)), room)
            room -= len(tree.left)
        rewritten.append(tree)
    return rewritten


def _steps(inputs: Sequence[Input], tree: Nodes, node: int) -> _Steps:
    """The intervals of a split's input. A split of levels has none."""
    own, left, right = inputs[tree.column[node]], int(tree.left[node]), int(tree.right[node])
    if not isinstance(own.feature, Continuous):
        return []
    steps = [(float(tree.threshold[node]), left), (math.inf, right)]
    if node in tree.codes:
        bits = tree.codes[node]
        ends = below_in_float32(np.arange(bits.bit_length() + 1)).tolist()
        steps = [(end, left if bits << 1 >> n & 1 else right) for n, end in enumerate(ends)]
        steps.append((math.inf, right))
    if own.as_gap:
        (low, high), default = own.as_gap, left if tree.gap_goes_left[node] else right
        steps = [*_within(steps, -math.inf, low), (high, default), *_within(steps, high, math.inf)]
    return [list(run)[-1] for _, run in groupby(steps, lambda step: step[1])]


def _within(steps: _Steps, low: float, high: float) -> _Steps:
    starts = [-math.inf, *(end for end, _ in steps)]
    return [(min(end, high), to) for at, (end, to) in zip(starts, steps) if at < high and end > low]


class _Cut(NamedTuple):
    """A node of the new tree: the old one that it stands for, its test, and what lies below it."""

    origin: int
    threshold: float = 0.0
    gap_goes_left: bool = False
    below: Sequence[tuple[int, _Known]] = ()


def _next_cut(tree: Nodes, steps_of: Callable[[int], _Steps], node: int, known: _Known) -> _Cut:
    """The first cut from a node down that what is known leaves open. It halves the intervals."""
    while tree.left[node] >= 0:
        column, children = int(tree.column[node]), (int(tree.left[node]), int(tree.right[node]))
        if not steps_of(node):
            below = [(child, known) for child in children]
            return _Cut(node, tree.threshold[node], bool(tree.gap_goes_left[node]), below)
        low, high, has_gaps = known.get(column, (-math.inf, math.inf, True))
        steps = _within(steps_of(node), low, high) if low < high else []
        default = children[not tree.gap_goes_left[node]]
        if has_gaps and all(to != default for _, to in steps):
            steps = [*steps, (high, default)]  # An empty interval, which only gaps reach.
        if half := len(steps) // 2:
            cut, gap_left = steps[half - 1][0], any(to == default for _, to in steps[:half])
            spans = (low, cut, has_gaps and gap_left), (cut, high, has_gaps and not gap_left)
            return _Cut(node, cut, gap_left, [(node, {**known, column: span}) for span in spans])
        node = steps[0][1] if steps else default
    return _Cut(node)


def _rewritten(tree: Nodes, steps_of: Callable[[int], _Steps], room: int) -> Nodes:
    """Unfold the tree breadth first. Its summaries go, since no copy's share of them is known."""
    pending: deque[tuple[int, _Known]] = deque([(0, {})])
    made: list[tuple[int, int, float, bool]] = []
    while pending:
        cut, first_child = _next_cut(tree, steps_of, *pending[0]), len(made) + len(pending)
        if first_child > room:
            raise _too_large()
        made.append((cut.origin, first_child if cut.below else -1, *cut[1:3]))
        pending.popleft()
        pending += cut.below
    origins, left, threshold, gap_goes_left = map(np.array, zip(*made))
    kept = {new: old for new, old in enumerate(origins.tolist()) if old in tree.codes}
    codes = {new: tree.codes[old] for new, old in kept.items() if not steps_of(old)}
    column, values = tree.column[origins], tree.values[origins]
    return Nodes(left, left + 1, column, threshold, gap_goes_left, values, None, codes)


def _too_large() -> BudgetError:
    return BudgetError(
        "This model takes a number for a gap (zero_as_missing, missing= or sparse input), or has "
        f"categories without names, and saying that in thresholds would add over {MOST_NODES:,} "
        "nodes. Fit it on a dense frame, with NaN for gaps and categories as category columns."
    )
