"""What counts as a difference between two models, and the regions where two trees have one."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from operator import eq
from typing import TypedDict, cast

from attrs import evolve, frozen
from toolz import compose, mapcat

from treealg.algebra.alignment import all_features, class_clash, common_levels
from treealg.algebra.restriction import Known, complete, region_of
from treealg.algebra.simplification import simplify
from treealg.analysis.overlay import MAX_REGIONS, Piece, outcomes, overlay
from treealg.analysis.witnesses import is_ruled_out, needs_infinite_date
from treealg.core.conditions import (
    Condition,
    Levels,
    Region,
    Subject,
    anything,
    bounds,
    features_of,
)
from treealg.core.ensemble import Model
from treealg.core.lowering import checked, checked_or_list
from treealg.core.nodes import Node, Split, leaves_of, splits_of, walk
from treealg.core.outputs import By, answers, output_of
from treealg.core.plain import Value, is_number
from treealg.core.rules import RuleList, describe_rule, rule_root, rule_test
from treealg.core.schema import Discrete, Schema
from treealg.core.tree import Tree
from treealg.core.validity import valid_tree, validate
from treealg.inference.firing import covered
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadValueError, require_number
from treealg.runtime.extras import require_extra

ROUNDING = 1e-12
"""Numbers that agree to this relative tolerance are equal, since sums round by their order."""

type Difference = tuple[Piece, Value, Value]
"""A piece, and what each of two trees answers there."""


class Settings(TypedDict, total=False):
    """The settings of `equivalent`, which `counterexample` and `disagreement` share."""

    by: By
    tolerance: float
    include_missing: bool
    where: Known | None
    budget: int | None
    max_regions: int


def is_close(a: Value, b: Value, tolerance: float = 0.0) -> bool:
    """Whether two values are the same, with each of their numbers within a tolerance."""
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(is_close(x, y, tolerance) for x, y in zip(a, b))
    if is_number(a) and is_number(b):
        return math.isclose(a, b, rel_tol=ROUNDING, abs_tol=tolerance)
    return bool(a == b)


@frozen
class Comparison:
    """Two models, and what counts as a difference between them."""

    a: Model
    b: Model
    by: By = "label"
    tolerance: float = 0.0
    include_missing: bool = False
    max_regions: int = MAX_REGIONS
    where: Known | None = None
    budget: int | None = None

    def __attrs_post_init__(self) -> None:
        answers(validate(self.a).schema, self.by)
        require_number("tolerance", self.tolerance)
        require_number("max_regions", self.max_regions, 1, whole=True)
        require_number("budget", self.steps, 1, whole=True)
        one, other = (validate(tree).schema for tree in (self.a, self.b))
        few, many = sorted([set(one.classes or ()), set(other.classes or ())])
        if one.classes != other.classes and not (self.by == "label" and few and few <= many):
            raise class_clash(one, other)

    @cached_property
    def schema(self) -> Schema:
        """A schema that reads the rows of both trees."""
        first, second = sorted([self.a.schema, self.b.schema], key=lambda s: -len(s.classes or ()))
        return evolve(first, features=all_features([first, second]))

    @property
    def steps(self) -> int:
        """The budget, by either of its names."""
        return self.max_regions if self.budget is None else self.budget

    @property
    def trees(self) -> tuple[Tree, Tree]:
        """The two models, unless one is an ensemble, whose regions are too many to list."""
        return valid_tree(cast(Tree, self.a)), valid_tree(cast(Tree, self.b))

    @cached_property
    def asked(self) -> Region:
        """The region that `where` describes."""
        return {} if self.where is None else region_of(self.schema, self.where, "where")

    @property
    def has_gaps(self) -> bool:
        """Whether some of the rows that are asked about may be incomplete for either model."""
        uneven = self._uneven() if self.asked else ()
        return self.include_missing or any(c.missing or s in uneven for s, c in self.asked.items())

    @property
    def has_complete_rows(self) -> bool:
        """Whether the trees have some level in common for each feature that they share."""
        try:
            self.shared_levels()
        except BadValueError:
            return False
        return True

    def _uneven(self) -> list[str]:
        """The features that have a level which only one of the trees knows."""
        one, other = self.a.schema, self.b.schema
        shared = [f.name for f in self.schema.features if isinstance(f, Discrete)]
        return [n for n in shared if n in one.columns and n in other.columns and one[n] != other[n]]

    def shared_levels(self) -> dict[Subject, Condition]:
        """That each feature's level is known to both trees, where that is not always so."""
        schemas = [self.a.schema, self.b.schema]
        return {name: Levels(name, common_levels(name, schemas)) for name in self._uneven()}

    def differences(self) -> Iterator[Difference]:
        """The pieces where the trees differ."""
        start = self._start(compose(_smallest, checked) if self.has_gaps else checked_or_list)
        roots = [mixture[0][0] for mixture in start.mixtures]
        if self.a.schema == self.b.schema and all(map(eq, *map(_workings, roots))):
            return iter(())
        is_polynomial = not self.has_gaps and not any(map(rule_test, roots))
        limit = math.inf if is_polynomial else self.steps
        pieces = overlay(self.schema, start, limit)
        return (found for found in self._differing(pieces) if self._may_have_rows(found[0].region))

    def _may_have_rows(self, region: Region) -> bool:
        return not is_ruled_out(region) and not needs_infinite_date(self.schema, region)

    def differences_on(self, matrix: Floats, rows: Ints) -> Iterator[Difference]:
        """The pieces that hold some of these rows, and where the trees differ.

        Leaves of one label are merged first, for fewer and larger pieces. That can change the
        label of a divided row, so a piece of those is divided again, by the trees as they are.
        """
        coarse = self._start(partial(_smallest, by=self.by))
        exact = self._start(checked_or_list).mixtures
        start = coarse._replace(rows=covered(coarse.region.values(), self.schema, matrix, rows))

        def divide(piece: Piece) -> Iterator[Piece]:
            return overlay(self.schema, piece, self.steps, matrix)

        def refined(piece: Piece) -> Iterable[Piece]:
            is_whole = all(len(mixture) == 1 for mixture in piece.mixtures)
            return [piece] if is_whole else divide(piece._replace(mixtures=exact))

        return self._differing(mapcat(refined, divide(start)))

    def _start(self, prepare: Callable[[Tree], Tree]) -> Piece:
        """All the rows that are asked about, at the roots of the prepared trees."""
        roots = [_reading_as(prepare(tree), self.schema) for tree in self.trees]
        if self.include_missing:
            # Left to itself, the first partition would take its own levels to be all there are.
            region: Region = {name: anything(self.schema, name, 1.0) for name in self._uneven()}
        else:
            gaps = {subject for subject, condition in self.asked.items() if condition.missing}
            known = complete(self.schema, roots) | self.shared_levels()
            region = {s: c for s, c in known.items() if gaps.isdisjoint(features_of(s))}
        return Piece({**region, **self.asked}, [[(root, 1.0)] for root in roots])

    def _differing(self, pieces: Iterable[Piece]) -> Iterator[Difference]:
        left, right = (outcomes(tree, self.by) for tree in self.trees)
        for piece in pieces:
            one, other = left(piece.mixtures[0]), right(piece.mixtures[1])
            if not self.agree(one, other):
                yield piece, one, other

    def agree(self, one: Value, other: Value) -> bool:
        """Whether two answers count as the same."""
        classes = self.schema.classes or ()
        are_labels = self.by == "label" and one in classes and other in classes
        return bool(one == other) or (not are_labels and is_close(one, other, self.tolerance))


def _smallest(tree: Tree, by: By = "value") -> Tree:
    """The tree simplified, unless it is a rule list or that would hide a refusal."""
    tree = checked_or_list(tree)
    output = output_of(tree.schema, [leaf.value for leaf in leaves_of(tree.root)])
    can_mix = output in ("distribution", "number")
    routings = (split.routing for split in splits_of(tree.root))
    may_refuse = any(not r.shares or (r.is_fractional and not can_mix) for r in routings)
    return tree if may_refuse else simplify(tree, by=by)


def _reading_as(tree: Tree, schema: Schema) -> Node:
    """A tree's root under more levels. Those meet a rule's condition if a gap does."""
    root, test = tree.root, rule_test(tree.root)
    if not isinstance(root, Split) or not isinstance(test, RuleList):
        return root
    if test.needs and any(schema[feature.name] != feature for feature in tree.schema.features):
        return checked(tree).root

    def widen(c: Condition) -> Condition:
        if not isinstance(c, Levels) or not c.missing:
            return c
        every, own = (cast(Discrete, s[c.subject]).levels for s in (schema, tree.schema))
        return evolve(c, levels=c.levels | set(every).difference(own))

    rules = [tuple(map(widen, rule)) for rule in test.rules]
    return rule_root(RuleList(rules, test.needs), root.children)


def _workings(root: Node) -> Iterator[object]:
    """All that decides a tree's predictions, node by node."""
    for node in walk(root):
        yield (node.test, node.routing) if isinstance(node, Split) else node.value


def undecided(schema: Schema, region: Region) -> BadValueError:
    """The error for a region that may or may not have a row in it."""
    if not all(isinstance(subject, str) for subject in region):
        require_extra("scipy", "scipy")
    return BadValueError(
        f"The trees differ where {describe_rule(bounds(schema, region), schema)}, but no such row "
        "was found and none was ruled out. That can happen with linear tests that touch, and with "
        "cuts finer than a microsecond. Compare predict on your own rows instead."
    )
