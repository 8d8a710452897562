"""A tree for only some of the rows."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from attrs import evolve

from treealg.algebra.refusals import must_refuse, standing
from treealg.core.conditions import (
    Condition,
    Interval,
    Levels,
    Region,
    Subject,
    anything,
    features_of,
    is_possible,
)
from treealg.core.dates import measure
from treealg.core.ensemble import Ensemble, Model
from treealg.core.lowering import transformation
from treealg.core.nodes import Node, splits_of
from treealg.core.recursion import refold
from treealg.core.regions import divided, regrouped
from treealg.core.rules import RuleList, rule_test
from treealg.core.schema import Discrete, Feature, Schema
from treealg.core.tree import Tree
from treealg.core.validity import require_condition, validate
from treealg.data.conforming import matrix_for
from treealg.data.features import require_levels
from treealg.runtime.errors import BadTypeError, BadValueError

type Known = Mapping[str, Any] | Iterable[Condition]
"""A region as a user gives it."""


def restrict[M: Model](tree: M, known: Mapping[str, Any] | Iterable[Condition]) -> M:
    """The tree without the branches that these rows cannot take. It predicts the same for them.

    `known` gives features a value, None for missing, or a set or list of levels. Or it is
    conditions, such as `[Interval("age", 17, 65)]` or a region from `disagreement`. Each tree of
    an ensemble is restricted, and keeps its place.

    >>> print(ta.restrict(ta.id3(ta.datasets.play_tennis()), {"Wind": "Weak", "Humidity": "High"}))
    PlayTennis  [14 rows: 9 Yes, 5 No]
    |-- Outlook = Sunny -> No  [3 rows: 3 No]
    |-- Outlook = Overcast -> Yes  [4 rows: 4 Yes]
    |-- Outlook = Rain -> Yes  [3 rows: 3 Yes]
    """
    region = region_of(validate(tree).schema, known)
    if not isinstance(tree, Ensemble):
        return cast(M, _restricted(tree, region))
    members = [_restricted(member, _as_read_by(member.schema, region)) for member in tree]
    return cast(M, evolve(tree, trees=members))


def _as_read_by(schema: Schema, region: Region) -> Region:
    """A region for a tree to which some of its levels may be gaps."""
    own = dict(region)
    for name, condition in region.items():
        if isinstance(condition, Levels) and condition.subject in schema.columns:
            known = condition.levels.intersection(cast(Discrete, schema[condition.subject]).levels)
            if known != condition.levels:
                own[name] = Levels(condition.subject, known, 1.0)
    return own


@transformation
def _restricted(tree: Tree, region: Region) -> Tree:
    return Tree(tree.schema, fold_within(tree.root, region, _without_dead_branches))


def _without_dead_branches(node: Node, children: Sequence[Node | None], refuses: bool) -> Node:
    if refuses and len(children) - children.count(None) == 1:
        return standing(node, children)
    return regrouped(node, children)


type _Within = tuple[Node, Region | None]


def fold_within[T](root: Node, region: Region, f: Callable[[Node, list[T | None], bool], T]) -> T:
    """A fold for the rows of a region: `f(node, results, whether it must refuse some of them)`.

    A branch that no row takes has the result None.
    """

    def step(at: _Within) -> tuple[_Within, Iterable[_Within]]:
        node, within = at
        return at, () if within is None else divided(node, within)[1]

    def join(at: _Within, below: list[T | None]) -> T | None:
        node, within = at
        return None if within is None else f(node, below, must_refuse(node, within))

    start: _Within = root, region
    return cast(T, refold(start, step, join))


def region_of(schema: Schema, known: Known, name: str = "known") -> Region:
    """The region that an argument of this name describes, in any form that `restrict` takes."""
    if hasattr(known, "items"):  # A row of a pandas frame is no Mapping.
        known = [_stating(schema[feature], given) for feature, given in known.items()]
    if isinstance(known, str) or not isinstance(known, Iterable):
        raise BadTypeError(
            f"`{name}` is a dict such as {{'age': 30}} or a list of conditions, not {known!r}."
        )
    region: dict[Subject, Condition] = {}
    for condition in known:
        if isinstance(condition, Interval):
            condition = evolve(condition, low=measure(condition.low), high=measure(condition.high))
        subject = require_condition(schema, condition).subject
        region[subject] = region.get(subject, condition) & condition
        if not is_possible(region[subject]):
            raise BadValueError(f"No row has {region[subject].describe(schema)}. Widen the region.")
    return region


def _stating(feature: Feature, given: Any) -> Condition:
    """That a feature has a value, or one of several levels. An unknown level is refused."""
    is_several = isinstance(given, set | frozenset | list | tuple)
    if isinstance(given, Interval | Levels) or (is_several and not isinstance(feature, Discrete)):
        raise BadValueError(
            f"{feature.name!r} takes one value here, not {given!r}. For a range, pass a list of "
            f"conditions: restrict(tree, [Interval({feature.name!r}, low, high)])."
        )
    values = list(given) if is_several else [given]
    if isinstance(feature, Discrete) and feature.other is None and not feature.truncates:
        try:
            require_levels(feature, values)
        except BadValueError as error:
            advice = "For a level that the tree has not seen, and so reads as a gap, write None."
            raise BadValueError(f"{error} {advice}") from None
    return holding(feature, matrix_for(Schema([feature]), {feature.name: values})[:, 0].tolist())


def holding(feature: Feature, numbers: Sequence[float]) -> Condition:
    """That a feature has one of these numbers of a matrix. A continuous one takes only one."""
    known = [number for number in numbers if not math.isnan(number)]
    missing = float(len(known) < len(numbers))
    if isinstance(feature, Discrete):
        return Levels(feature.name, [feature.levels[int(code)] for code in known], missing)
    if missing:
        return Interval(feature.name, math.inf, math.inf, missing)
    low = None if known[0] == -math.inf else math.nextafter(known[0], -math.inf)
    return Interval(feature.name, low, known[0])


def complete(schema: Schema, roots: Iterable[Node]) -> dict[Subject, Condition]:
    """The region of the rows that can answer every test under these nodes."""
    subjects = dict.fromkeys(subject for root in roots for subject in _subjects(root))
    return {s: anything(schema, s) for s in subjects}


def _subjects(root: Node) -> Iterator[Subject]:
    if isinstance(rules := rule_test(root), RuleList):
        subjects = [condition.subject for rule in rules.rules for condition in rule]
    else:
        subjects = [split.test.subject for split in splits_of(root)]
    for subject in dict.fromkeys(subjects):
        yield from (*features_of(subject), subject)
