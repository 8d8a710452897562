"""A step function on a grid of cells, as a tree."""

from collections.abc import Sequence

import numpy as np

from treealg.core.nodes import Leaf, Node, Split
from treealg.core.routing import Routing
from treealg.core.schema import Discrete, Feature
from treealg.core.tests import Partition, Threshold, presence_test
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError


def step_tree(features: Sequence[Feature], cells: Sequence[Floats], values: Floats) -> Node:
    """Splits on each feature in turn, with cells merged where their values are the same.

    `values` has an axis for each feature's `cells`: its levels or the tops of its intervals, and
    last its gap. The gap is refused if it has a NaN that the other features' gaps do not explain.
    """
    if not features:
        if np.isnan(values).any():
            raise BadValueError(
                "A tree of this model refuses some known values of the chosen features, such as a "
                'level that it has not seen. Give it a routing: route_missing(tree, by="majority").'
            )
        return Leaf(values.tolist())
    feature, keys = features[0], [own.tobytes() for own in values]

    def below(cell: int) -> Node:
        return step_tree(features[1:], cells[1:], values[cell])

    if isinstance(feature, Discrete):
        groups: dict[bytes, list[int]] = {}
        for code, key in enumerate(keys[:-1]):
            groups.setdefault(key, []).append(code)
        levels = [[feature.levels[code] for code in group] for group in groups.values()]
        children = [below(group[0]) for group in groups.values()]
        known = Split(Partition(feature.name, levels), children)
    else:
        ends = [cell for cell in range(len(keys) - 2) if keys[cell] != keys[cell + 1]]
        children = list(map(below, [*ends, len(keys) - 2]))
        top = _balanced(feature.name, cells[0][ends].tolist(), children)
        known = top if ends and isinstance(top, Split) else Split(presence_test(feature), [top] * 2)
    if len(set(keys)) == 1:
        return children[0]
    if np.isnan(values[-1][(slice(-1),) * (len(features) - 1)]).any():
        return known
    routing = Routing([0.0] * len(known.children) + [1.0])
    return Split(known.test, [*known.children, below(-1)], routing)


def _balanced(name: str, thresholds: Sequence[float], children: Sequence[Node]) -> Node:
    """A binary search among the children, of which there is one more than of thresholds."""
    if not thresholds:
        return children[0]
    middle = len(thresholds) // 2
    low = _balanced(name, thresholds[:middle], children[: middle + 1])
    high = _balanced(name, thresholds[middle + 1 :], children[middle + 1 :])
    return Split(Threshold(name, thresholds[middle]), [low, high])
