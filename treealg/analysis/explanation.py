"""Why a model answers as it does for one row."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np
from attrs import frozen

from treealg.algebra.restriction import complete, region_of
from treealg.analysis.comparison import is_close
from treealg.analysis.equivalence import equivalent
from treealg.analysis.overlay import MAX_REGIONS, Piece, outcomes, overlay, root_of
from treealg.analysis.reasons import Suffices, cuts_of, sufficient_reason
from treealg.analysis.rows import as_read, one_row
from treealg.analysis.witnesses import is_ruled_out
from treealg.core.conditions import Condition, Region, Subject
from treealg.core.ensemble import Ensemble, Model
from treealg.core.nodes import Leaf, Split, walk
from treealg.core.outputs import show_value
from treealg.core.paths import Path
from treealg.core.plain import Value, plain
from treealg.core.recursion import top_down
from treealg.core.rules import rule_test
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.core.walks import children_of, parents_of
from treealg.data.conforming import tested_features
from treealg.inference.firing import meets
from treealg.inference.flow import walk_flows
from treealg.inference.prediction import predict
from treealg.render.text import Possible, describe_branches
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BudgetError, require_number
from treealg.runtime.pickling import PicklesByFields

PRINTED_ROUTES = 5


@frozen
class Route:
    """One way from the root to a leaf: the row's fraction that took it, and its steps in words."""

    path: Path
    fraction: float
    steps: tuple[str, ...]
    value: Value


@frozen(repr=False, getstate_setstate=False)
class Explanation(PicklesByFields):
    """A prediction, the routes that led to it, heaviest first, and a minimal sufficient reason.

    The reason is `conditions`, which hold of the row and fix the prediction whatever the other
    features are. `restrict` takes them. `reason` has the row's values of their features. Both are
    None if the search passed its limit.

    >>> data = ta.datasets.play_tennis()
    >>> why = ta.explain(ta.id3(data), data.take([2]))
    >>> why.prediction, why.routes[0].path, why.reason
    ('Yes', (1,), {'Outlook': 'Overcast'})
    >>> why.conditions
    (Levels(subject='Outlook', levels=frozenset({'Overcast'}), missing=0.0),)
    """

    schema: Schema
    prediction: Value
    routes: tuple[Route, ...]
    reason: Mapping[str, Any] | None
    conditions: tuple[Condition, ...] | None = None

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """Version 0.1 pickled no conditions. Its reason's values are some, if not the widest."""
        if "conditions" not in fields and fields["reason"] is not None:
            fields["conditions"] = tuple(region_of(fields["schema"], fields["reason"]).values())
        super().__setstate__(fields)

    def __repr__(self) -> str:
        lines = [f"Prediction: {show_value(self.schema, self.prediction)}"]
        for route in self.routes[:PRINTED_ROUTES]:
            part = f" ({route.fraction:.1%})" if len(self.routes) > 1 else ""
            steps = ", ".join(route.steps) or "the root"
            lines.append(f"Path{part}: {steps} -> {show_value(self.schema, route.value)}")
        if rest := self.routes[PRINTED_ROUTES:]:
            lines.append(f"... and {len(rest):,} more ({sum(r.fraction for r in rest):.1%})")
        if self.conditions is None:
            return "\n".join([*lines, "Sufficient: not found within max_regions"])
        facts = " AND ".join(c.describe(self.schema) for c in self.conditions)
        return "\n".join([*lines, f"Sufficient: {facts or 'nothing, as every row gets this'}"])


def explain(tree: Model, row: Any, *, max_regions: int = MAX_REGIONS) -> Explanation:
    """One row's path, or the weighted paths of a divided one, and why it gets its prediction.

    The reason's conditions are intervals and sets of levels. If one were dropped or widened, some
    row would get another prediction. Under linear tests an interval ends at a round number, short
    of its widest. `max_regions` bounds each step of the search, which only gaps, rule lists and
    ensembles can make long. An ensemble has a reason, and no paths.

    >>> day = {"Outlook": "Sunny", "Temperature": "Hot", "Humidity": "Normal", "Wind": "Weak"}
    >>> ta.explain(ta.id3(ta.datasets.play_tennis()), day)
    Prediction: Yes
    Path: Outlook = Sunny, Humidity = Normal -> Yes
    Sufficient: Outlook in {Sunny, Overcast} AND Humidity = Normal
    """
    require_number("max_regions", max_regions, 1, whole=True)
    schema = validate(tree).schema
    matrix = one_row("explain", schema, row)
    prediction = plain(predict(tree, row)[0])
    routes: tuple[Route, ...] = ()
    if isinstance(tree, Ensemble):
        trees, suffices = tree.trees, _sufficiency_for_sum(tree, prediction, max_regions)
    else:
        trees, suffices = (tree,), _sufficiency(tree, matrix, prediction, max_regions)
        routes = tuple(sorted(_routes(tree, matrix), key=lambda route: -route.fraction))
    tested = frozenset[str]().union(*map(tested_features, trees))
    cuts = list(dict.fromkeys(cut for each in trees for cut in cuts_of(root_of(each))))
    numbers = {name: x for name, x in zip(schema.names, matrix[0].tolist()) if name in tested}
    try:
        conditions = sufficient_reason(schema, numbers, cuts, suffices)
    except BudgetError:
        return Explanation(schema, prediction, routes, None)
    names = [cast(str, condition.subject) for condition in conditions]
    reason = {name: as_read(schema, name, matrix[0]) for name in names}
    return Explanation(schema, prediction, routes, reason, conditions)


type _Way = tuple[int, Path, tuple[str, ...], Possible]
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


def _sufficiency(tree: Tree, matrix: Floats, prediction: Value, max_regions: int) -> Suffices:
    """The check that every row of a region gets a prediction, if it has the sums that a row has.

    It visits only the nodes that the region reaches. `equivalent` prepares the whole tree at each
    call, and would make `explain` several times slower.
    """
    schema, root, outcome = tree.schema, root_of(tree), outcomes(tree, "label")
    is_polynomial = not rule_test(root) and not np.isnan(matrix).any()
    sums: dict[Subject, Condition] = {
        s: c
        for s, c in complete(schema, [root]).items()
        if not isinstance(s, str) and meets(c, schema, matrix, np.arange(1))[0]
    }

    def suffices(region: Region) -> bool:
        start = Piece({**sums, **region}, [[(root, 1.0)]])
        parts = overlay(schema, start, math.inf if is_polynomial else max_regions)
        others = (part for part in parts if not is_close(outcome(part.mixtures[0]), prediction))
        return all(is_ruled_out(part.region) for part in others)

    return suffices


def _sufficiency_for_sum(model: Ensemble, prediction: Value, budget: int) -> Suffices:
    """The check that an ensemble is, throughout a region, the same as a leaf with a prediction."""
    leaf = Tree(model.schema, Leaf(prediction))
    return lambda region: equivalent(model, leaf, where=region.values(), budget=budget)
