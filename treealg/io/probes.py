"""Rows on which an imported model is most likely to show that it was misread."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from treealg.core.nodes import Split
from treealg.core.recursion import walk_with
from treealg.core.schema import Discrete
from treealg.core.tests import Partition, Threshold
from treealg.core.tree import Tree
from treealg.runtime.arrays import Array

MOST_NODES = 2_000
"""A model with more leaves than this has only some of its nodes probed, evenly spread."""

_LARGEST = float(np.finfo(np.float32).max)

_Choices: TypeAlias = Mapping[str, Sequence[Any]]
"""For the features that are tested on the way to a node, values that lead there."""


def probe_rows(trees: Sequence[Tree]) -> Array:
    """`(rows, features)` cells: a row that just reaches each node, and one with a gap there."""
    features = trees[0].schema.features
    blank = {f.name: (*f.levels, math.nan)[0] if isinstance(f, Discrete) else 0.0 for f in features}
    stride = 1 + sum(tree.n_leaves for tree in trees) // MOST_NODES
    rows: list[dict[str, Any]] = []
    start: _Choices = {}
    for tree in trees:
        for node, choices in islice(walk_with(tree.root, _below, start), 0, None, stride):
            row = blank | {name: some[len(rows) % len(some)] for name, some in choices.items()}
            rows.append(row)
            if isinstance(node, Split):
                rows.append(row | dict.fromkeys(node.test.features, math.nan))
    cells = object if any(isinstance(feature, Discrete) for feature in features) else float
    return np.array([list(row.values()) for row in rows], cells)


def _below(split: Split, choices: _Choices) -> Iterator[_Choices]:
    test, (name,) = split.test, split.test.features
    sides: list[Sequence[Any]]
    if isinstance(test, Partition):
        sides = [list(filter(set(choices.get(name, g)).__contains__, g)) for g in test.groups]
    elif isinstance(test, Threshold) and abs(test.threshold) < _LARGEST:
        sides = [[test.threshold], [math.nextafter(test.threshold, math.inf)]]
    else:  # It parts the gaps from all the known values.
        sides = [choices.get(name, [0.0])]
    return ({**choices, name: side or [math.nan]} for side in [*sides, []][: len(split.children)])
