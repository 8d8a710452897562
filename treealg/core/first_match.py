"""A first-match rule list as ordinary splits."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from treealg.core.conditions import (
    Condition,
    Interval,
    Levels,
    Region,
    Subject,
    anything,
    is_possible,
)
from treealg.core.nodes import Leaf, Node, Split, with_children
from treealg.core.regions import (
    Division,
    divided,
    regrouped,
    unfold_within,
)
from treealg.core.routing import REFUSE, Routing
from treealg.core.rules import RuleList, rule_root
from treealg.core.schema import Discrete, Schema
from treealg.core.tests import Linear, Partition, Test, Threshold
from treealg.runtime.errors import BudgetError

MOST_SPLITS = 50_000
"""A list can need exponentially many splits, so one that needs more than this is refused."""


def as_splits(schema: Schema, root: Split) -> Node:
    """Ordinary splits that predict as the root of a rule list does, on every row."""
    splits = itertools.count(1)

    def ask(rest: Node, region: Region) -> Division[Node]:
        node = opened(schema, cast(Split, rest), region)
        if not isinstance(node, Split):
            return Leaf(node.value), ()  # Its summary is of all its rows, not only those here.
        if next(splits) > MOST_SPLITS:
            raise BudgetError(
                f"As a tree, these {len(root.children):,} rules need more than {MOST_SPLITS:,} "
                "splits, which is the limit. Work on the tree that they came from; predict, "
                "score and rule_table take a list of any length."
            )
        if node.routing == REFUSE:  # It keeps every branch, or it would go and take its refusal.
            return node, [(child, region) for child in node.children]
        _, parts = divided(node, region)  # Linear tests can leave a region with no rows.
        return node if parts else Leaf(root.children[-1].value), parts

    return unfold_within(cast(Node, root), {}, ask, _joined)


def _joined(node: Node, children: Sequence[Node | None]) -> Node:
    if isinstance(node, Split) and node.routing == REFUSE:
        return with_children(node, filter(None, children))
    return regrouped(node, children)


def opened(schema: Schema, root: Split, region: Region) -> Node:
    """A rule list within a region: the leaf that it comes to, or a split over shorter lists."""
    listed, rules, leaves = cast(RuleList, root.test), [], []
    for rule, leaf in zip(listed.rules, root.children):
        if (unsettled := _unsettled(schema, rule, region)) is not None:
            rules.append(unsettled)
            leaves.append(leaf)
            if not unsettled:
                break
    needs = [] if rule else [s for s in listed.needs if s not in region or region[s].missing]
    while len(rules) > 1 and not needs and leaves[-2].value == leaves[-1].value:
        del rules[-2], leaves[-2]  # Whether it fires or not, the answer is the default's.
    if len(rules) == 1:
        return _refusing(schema, leaves[0], needs, region) if needs else leaves[0]
    condition = _most_pressing(rules)
    test, taker = _asking(schema, condition, _within(schema, condition, region))
    count = max(test.n_branches, taker + 1)
    routing = Routing([float(child == taker) for child in range(count)])
    return Split(test, [rule_root(RuleList(rules, needs), leaves)] * count, routing)


def _refusing(schema: Schema, default: Node, needs: Sequence[Subject], region: Region) -> Node:
    """A split that refuses one of the default's gaps, over lists that refuse the others."""
    absent = [subject for subject in needs if subject in region and not region[subject].has_values]
    subject, *others = absent[:1] or needs
    if isinstance(every := anything(schema, subject), Levels):
        test: Test = Partition(every.subject, [every.in_order(schema)])
    else:
        test = _cut(subject, 0)
    rest = rule_root(RuleList([()], others), [default])
    return Split(test, [rest] * test.n_branches, REFUSE, default.value)


def _cut(subject: Subject, at: float) -> Test:
    return Threshold(subject, at) if isinstance(subject, str) else Linear(subject, at)


def _most_pressing(rules: Sequence[Sequence[Condition]]) -> Condition:
    """The condition to settle next: one that many rules have, and short ones above all."""
    by_subject: dict[Subject, dict[Condition, float]] = defaultdict(lambda: defaultdict(float))
    for rule in rules:
        for condition in rule:
            by_subject[condition.subject][condition] += 2.0 ** -len(rule)
    weights = max(by_subject.values(), key=lambda weights: sum(weights.values()))
    return max(weights, key=weights.__getitem__)


def _within(schema: Schema, condition: Condition, region: Region) -> Condition:
    return region.get(condition.subject) or anything(schema, condition.subject, 1.0)


def _unsettled(
    schema: Schema, rule: tuple[Condition, ...], region: Region
) -> list[Condition] | None:
    """The conditions that some of the region's rows fail, or None if they all fail one."""
    unsettled = []
    for condition in rule:
        within = _within(schema, condition, region)
        both = within & condition
        if not is_possible(both):
            return None
        if both.missing != within.missing or (within.has_values and both != within):
            unsettled.append(condition)
    return unsettled


def _asking(schema: Schema, condition: Condition, within: Condition) -> tuple[Test, int]:
    """A test that helps to settle a condition, and the child for its missing values."""
    if isinstance(condition, Levels):
        inside = condition.in_order(schema)
        levels = cast(Discrete, schema[condition.subject]).levels
        outside = [level for level in levels if level not in condition.levels]
        if inside and outside:
            return Partition(condition.subject, [inside, outside]), int(not condition.missing)
        return Partition(condition.subject, [levels]), 1
    subject = condition.subject
    for end, side in [(condition.low, 1), (condition.high, 0)]:
        if end is not None and all(s.has_values for s in cast(Interval, within).cut(end)[:2]):
            return _cut(subject, end), side if condition.missing else 1 - side
    return _cut(subject, 0), 2  # Only the gaps are unsettled, so they get a child of their own.
