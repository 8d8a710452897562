"""The two tests that make a tree a flat set of rules, with a branch and a leaf for each rule."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import cast

from attrs import field, frozen

from treealg.core.conditions import Condition, Subject, features_of
from treealg.core.nodes import Node, Split, Summary, leaves_of, splits_of
from treealg.core.plain import Value, as_tuple, plain_tuple, show_text
from treealg.core.recursion import walk_with
from treealg.core.routing import Routing
from treealg.core.schema import Schema
from treealg.core.tests import Test
from treealg.runtime.pickling import PicklesByFields


@frozen
class Branch:
    """That a split with surrogates sends the row to this child. It reads several features."""

    test: Test
    routing: Routing
    child: int

    def describe(self, schema: Schema, digits: int | None = None) -> str:
        """The condition in words, for a row that the test can answer."""
        if self.child < self.test.n_branches:
            return self.test.describe(self.child, schema, digits)
        return f"{' or '.join(map(show_text, self.test.features))} is missing"


type Rule = tuple[Condition | Branch, ...]
"""Conditions that must all hold. A rule's weight on a row is the product of their shares."""


def describe_rule(
    rule: Iterable[Condition | Branch], schema: Schema, digits: int | None = None
) -> str:
    """A rule's conditions in words."""
    return " AND ".join(condition.describe(schema, digits) for condition in rule) or "true"


@frozen
class RuleSet:
    """Rules of which exactly one fires on a complete row. `rules(tree)` makes them.

    They are kept with their common beginnings factored out, as a `skeleton` of splits whose
    i-th leaf ends rule i. So they cannot overlap or leave a hole, and no share is ever rounded.

    >>> stump = ta.grow(ta.dataset({"x": [1, 2, 3, 4], "y": list("abbb")}, target="y"))
    >>> ta.rules(stump).root.test.rules[0]
    (Interval(subject='x', low=None, high=1.5, missing=0.25),)
    """

    skeleton: Node

    @cached_property
    def n_branches(self) -> int:
        """How many rules there are."""
        return len(leaves_of(self.skeleton))

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """Each rule's conditions, merged by subject, with the product of their shares."""
        nothing: Merged = {}
        ways = walk_with(self.skeleton, extended, nothing)
        return tuple(tuple(merged.values()) for node, merged in ways if not node.children)

    @property
    def features(self) -> tuple[str, ...]:
        """The features that the rules read, those of surrogates included."""
        splits = splits_of(self.skeleton)
        tests = [split.test for split in splits]
        tests += [surrogate.test for split in splits for surrogate in split.routing.surrogates]
        return tuple(dict.fromkeys(name for test in tests for name in test.features))

    def describe(self, branch: int, schema: Schema, digits: int | None = None) -> str:
        """One rule's conditions in words."""
        return describe_rule(self.rules[branch], schema, digits)


def _rules(rules: Iterable[Iterable[Condition]]) -> tuple[tuple[Condition, ...], ...]:
    return tuple(map(as_tuple, as_tuple(rules)))


@frozen(getstate_setstate=False)
class RuleList(PicklesByFields):
    """Rules in order: the first whose conditions all hold decides. The last has none.

    A missing value fails a condition, unless the condition has `missing=1`. A row that comes to
    the default is refused if it lacks one of the features, or weighted sums, that this `needs`.

    >>> test = ta.RuleList([[ta.Interval("age", high=17)], []])
    >>> root = ta.Split(test, [ta.Leaf("child"), ta.Leaf("adult")])
    >>> print(ta.Tree(ta.Schema([ta.Continuous("age")], target="fare"), root))
    fare
    IF age <= 17 THEN child
    ELSE adult
    """

    rules: tuple[tuple[Condition, ...], ...] = field(converter=_rules)
    needs: tuple[Subject, ...] = field(default=(), converter=plain_tuple)

    @property
    def n_branches(self) -> int:
        """How many rules there are, the default included."""
        return len(self.rules)

    @property
    def features(self) -> tuple[str, ...]:
        """The features that the rules test."""
        subjects = (condition.subject for condition in chain(*self.rules))
        return tuple(dict.fromkeys(chain.from_iterable(map(features_of, subjects))))

    def describe(self, branch: int, schema: Schema, digits: int | None = None) -> str:
        """One rule's conditions in words. They apply to the rows that no earlier rule took."""
        if self.needs and not self.rules[branch]:
            return "no value is missing"
        return describe_rule(self.rules[branch], schema, digits)


def rule_test(node: Node) -> RuleSet | RuleList | None:
    """The node's rules, if it is the root of a rule tree."""
    test = getattr(node, "test", None)
    return test if isinstance(test, RuleSet | RuleList) else None


def rule_root(
    test: RuleSet | RuleList,
    leaves: Sequence[Node],
    value: Value = None,
    summary: Summary | None = None,
) -> Split:
    """The root of a rule tree. `checked` lowers it, so that other code meets only a `Test`."""
    return Split(cast(Test, test), leaves, value=value, summary=summary)


type Merged = dict[Subject | int, Condition | Branch]
"""The conditions on a path: by subject, and those that stay unmerged by their position."""


def extended(split: Split, merged: Merged) -> Iterator[Merged]:
    """A path's conditions, continued to each child of the split at its end."""
    test, routing = split.test, split.routing
    if routing.surrogates:
        for child in range(len(split.children)):
            yield {**merged, len(merged): Branch(test, routing, child)}
        return
    for side, share in zip(test.narrow({}), routing.shares or [None] * len(split.children)):
        own, before = side.with_missing(share), cast(Condition, merged.get(side.subject))
        yield {**merged, side.subject: before & own if before else own}
