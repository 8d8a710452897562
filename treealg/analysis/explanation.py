"""Why a tree answers as it does for one row."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from treealg.algebra.restriction import complete, holding
from treealg.analysis.comparison import is_close
from treealg.analysis.overlay import MAX_REGIONS, Piece, outcomes, overlay, root_of
from treealg.core.conditions import Condition, Region, Subject, anything
from treealg.core.dates import from_microseconds
from treealg.core.nodes import Split, walk
from treealg.core.outputs import show_value
from treealg.core.paths import Path
from treealg.core.plain import Value, plain, show_number, show_text
from treealg.core.recursion import top_down
from treealg.core.rules import rule_test
from treealg.core.schema import Continuous, Discrete, Feature, Schema
from treealg.core.tree import Tree
from treealg.core.validity import valid_tree
from treealg.core.walks import children_of, parents_of
from treealg.data.conforming import matrix_for, tested_features
from treealg.inference.firing import meets
from treealg.inference.flow import walk_flows
from treealg.inference.prediction import predict
from treealg.render.text import Possible, describe_branches
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError, BudgetError, counted, require_number

PRINTED_ROUTES = 5


@frozen
class Route:
    """One way from the root to a leaf: the row's fraction that took it, and its steps in words."""

    path: Path
    fraction: float
    steps: tuple[str, ...]
    value: Value


@frozen(repr=False)
class Explanation:
    """A prediction, the routes that led to it, heaviest first, and a minimal sufficient reason.

    `reason` has some of the row's values, which fix the prediction whatever the others are. It is
    None if the search for one passed its limit.

    >>> data = ta.datasets.play_tennis()
    >>> why = ta.explain(ta.id3(data), data.take([2]))
    >>> why.prediction, why.routes[0].path, why.reason
    ('Yes', (1,), {'Outlook': 'Overcast'})
    """

    schema: Schema
    prediction: Value
    routes: tuple[Route, ...]
    reason: Mapping[str, Any] | None

    def __repr__(self) -> str:
        lines = [f"Prediction: {show_value(self.schema, self.prediction)}"]
        for route in self.routes[:PRINTED_ROUTES]:
            part = f" ({route.fraction:.1%})" if len(self.routes) > 1 else ""
            steps = ", ".join(route.steps) or "the root"
            lines.append(f"Path{part}: {steps} -> {show_value(self.schema, route.value)}")
        if rest := self.routes[PRINTED_ROUTES:]:
            lines.append(f"... and {len(rest):,} more ({sum(r.fraction for r in rest):.1%})")
        if self.reason is None:
            return "\n".join([*lines, "Sufficient: not found within max_regions"])
        facts = " AND ".join(_fact(self.schema[name], self.reason[name]) for name in self.reason)
        return "\n".join([*lines, f"Sufficient: {facts or 'nothing, as every row gets this'}"])


def _fact(feature: Feature, value: Any) -> str:
    if value is None:
        return f"{show_text(feature.name)} is missing"
    is_number = isinstance(feature, Continuous) and not feature.unit
    return f"{show_text(feature.name)} = {show_number(value) if is_number else show_text(value)}"


def explain(tree: Tree, row: Any, *, max_regions: int = MAX_REGIONS) -> Explanation:
    """One row's path, or the weighted paths of a divided one, and why it gets its prediction.

    No value can be left out of the reason: without it, some row would get another prediction.
    Under linear tests the reason suffices, but may not be minimal. `max_regions` bounds each
    step of the search, which only gaps and rule lists can make long.

    >>> day = {"Outlook": "Sunny", "Temperature": "Hot", "Humidity": "Normal", "Wind": "Weak"}
    >>> ta.explain(ta.id3(ta.datasets.play_tennis()), day)
    Prediction: Yes
    Path: Outlook = Sunny, Humidity = Normal -> Yes
    Sufficient: Outlook = Sunny AND Humidity = Normal
    """
    require_number("max_regions", max_regions, 1, whole=True)
    schema = valid_tree(tree).schema
    matrix = matrix_for(schema, row)
    if len(matrix) != 1:
        raise BadValueError(
            f"explain takes one row, not {counted(len(matrix), 'row')}. Pass a dict, "
            "frame.iloc[[i]] or data.take([i])."
        )
    prediction = plain(predict(tree, row)[0])
    try:
        reason = _reason(tree, matrix, prediction, max_regions)
    except BudgetError:
        reason = None
    routes = sorted(_routes(tree, matrix), key=lambda route: -route.fraction)
    return Explanation(schema, prediction, tuple(routes), reason)


_Way: TypeAlias = tuple[int, Path, tuple[str, ...], Possible]
"""A node's position in the walk, its path, the steps to it in words, and the levels still open."""


def _routes(tree: Tree, matrix: Floats) -> Iterator[Route]:
    gaps = {name for name, number in zip(tree.schema.names, matrix[0]) if math.isnan(number)}
    nodes = list(walk(tree))
    children, flows = children_of(parents_of(nodes)), walk_flows(tree, matrix)

    def follow(way: _Way) -> tuple[Route | None, list[_Way]]:
        position, path, steps, possible = way
        if not isinstance(node := nodes[position], Split):
            return Route(path, float(flows[position].fractions[0]), steps, node.value), []
        is_guess = not rule_test(node) and gaps.intersection(node.test.features)
        branches = zip(children[position], describe_branches(tree.schema, node, possible))
        ways = []
        for branch, (child, (words, below)) in enumerate(branches):
            if len(flows[child].rows):
                step = f"{words} (missing)" if is_guess and "missing" not in words else words
                ways.append((child, (*path, branch), (*steps, step), below))
        return None, ways

    start: _Way = 0, (), (), {}
    return filter(None, top_down(start, follow))


def _reason(tree: Tree, matrix: Floats, prediction: Value, max_regions: int) -> dict[str, Any]:
    """Free one feature after another, for as long as the prediction stays certain."""
    schema, root, outcome = tree.schema, root_of(tree), outcomes(tree, "label")
    numbers = dict(zip(schema.names, matrix[0].tolist()))
    is_polynomial = not rule_test(root) and not np.isnan(matrix).any()

    def suffices(region: Region) -> bool:
        start = Piece(region, [[(root, 1.0)]])
        parts = overlay(schema, start, math.inf if is_polynomial else max_regions)
        return all(is_close(outcome(part.mixtures[0]), prediction) for part in parts)

    sums = complete(schema, [root]).items()
    region: dict[Subject, Condition] = {
        s: c
        for s, c in sums
        if not isinstance(s, str) and meets(c, schema, matrix, np.arange(1))[0]
    }
    region |= {name: holding(schema[name], [number]) for name, number in numbers.items()}
    reason, tested = {}, tested_features(tree)
    for name in reversed([name for name in schema.names if name in tested]):
        freer = {**region, name: anything(schema, name, region[name].missing)}
        if suffices(freer):
            region = freer
        else:
            reason[name] = _as_read(schema[name], numbers[name])
    return dict(reversed(reason.items()))


def _as_read(feature: Feature, number: float) -> Any:
    """A matrix's number as the value that it was read from."""
    if math.isnan(number):
        return None
    if isinstance(feature, Discrete):
        return feature.levels[int(number)]
    return from_microseconds(feature.unit, number) if feature.unit else number
