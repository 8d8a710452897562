"""Rules without the conditions that cannot change their label."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, reduce
from itertools import accumulate, compress
from operator import and_, or_
from typing import Any, cast

import numpy as np

from treealg.algebra.rule_lists import Conditions, as_list, fixes_gaps, leaf_regions, one_sided
from treealg.core.conditions import Condition, Interval, Levels, Subject, anything
from treealg.core.lowering import checked
from treealg.core.nodes import Split
from treealg.core.outputs import answers
from treealg.core.rules import RuleList, rule_root
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.runtime.arrays import Flags, Ints

type Relation = Callable[[Any], tuple[Flags, Flags]]
"""For a condition, which leaves have no value that meets it, and which have only such values."""

type Leaves = int
"""A set of leaves, with a bit for each."""


def irreducible_rules(tree: Tree, *, data: Any = None) -> Tree:
    """The tree as a rule list, less each condition that provably cannot change a rule's label.

    Rules may overlap, but only where they agree, so each one holds by itself. They keep the label
    of every complete row, and of every row if each split sends gaps to one fixed child. Otherwise
    a row that its gaps keep from every rule is refused. `data` is only counted, for
    support and confidence. Takes time for the rules' conditions times the leaves.

    >>> print(ta.irreducible_rules(ta.id3(ta.datasets.play_tennis())))
    PlayTennis
    IF Outlook = Overcast THEN Yes
    ELSE IF Outlook = Sunny AND Humidity = High THEN No
    ELSE IF Outlook = Rain AND Wind = Weak THEN Yes
    ELSE IF Outlook = Sunny AND Humidity = Normal THEN Yes
    ELSE IF Outlook = Rain AND Wind = Strong THEN No
    ELSE Yes, unless a value is missing
    """
    tree = checked(tree)
    answer = answers(tree.schema, "label")
    leaves = sorted(
        leaf_regions(tree), key=lambda at: -at[1].summary.weight if at[1].summary else 0
    )
    regions, labels = [region for region, _ in leaves], [answer(leaf.value) for _, leaf in leaves]
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    if len(codes) == 1:
        return as_list(tree.schema, [], labels[0], data)
    coded, relate = np.array([codes[label] for label in labels]), _relations(tree, regions)
    rules, covers, times_covered = [], [], np.zeros(len(leaves), np.int64)
    everything = (1 << len(leaves)) - 1
    for leaf, conditions in enumerate(map(one_sided, regions)):
        if not times_covered[leaf]:
            apart, inside = zip(*map(relate, conditions))
            rivals = _packed(coded != coded[leaf])
            needed = _needed([kept_out & rivals for kept_out in apart])
            rules.append((tuple(compress(conditions, needed)), labels[leaf]))
            covers.append(_members(reduce(and_, compress(inside, needed), everything)))
            times_covered[covers[-1]] += 1
    rules = list(compress(rules, _indispensable(covers, times_covered)))
    default = answer(tree.root.value)
    listed = as_list(tree.schema, rules, default if default in codes else labels[0], data)
    return listed if fixes_gaps(tree) else _refusing_gaps(listed)


def _refusing_gaps(listed: Tree) -> Tree:
    """A rule list whose default takes no row that lacks what the rules test."""
    root = cast(Split, listed.root)
    rules = cast(RuleList, root.test).rules
    test = RuleList(rules, dict.fromkeys(condition.subject for rule in rules for condition in rule))
    return known_valid(
        Tree(listed.schema, rule_root(test, root.children, root.value, root.summary))
    )


def _indispensable(covers: Sequence[Ints], times_covered: Ints) -> Iterator[bool]:
    """For each rule in turn, whether it is the last one left for some leaf."""
    spare = times_covered - 1
    for leaves in covers:
        can_go = bool(spare[leaves].all())
        spare[leaves] -= can_go
        yield not can_go


def _needed(apart: Sequence[Leaves]) -> list[bool]:
    """Which conditions to keep, so that each rival leaf is still kept out by one of them.

    `apart` has the rivals that each keeps out. Those that keep out the fewest are the first to go.
    """
    order = sorted(range(len(apart)), key=lambda condition: apart[condition].bit_count())
    by_later = list(accumulate((apart[c] for c in reversed(order[1:])), or_, initial=0))
    needed, by_kept = [False] * len(apart), 0
    for condition in order:
        if apart[condition] & ~(by_kept | by_later.pop()):
            needed[condition] = True
            by_kept |= apart[condition]
    return needed


def _packed(flags: Flags) -> Leaves:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _members(leaves: Leaves) -> Ints:
    octets = np.frombuffer(leaves.to_bytes(leaves.bit_length() // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(octets, bitorder="little").view(bool))


def _relations(
    tree: Tree, regions: Sequence[Conditions]
) -> Callable[[Condition], tuple[Leaves, Leaves]]:
    """Relate a condition to every leaf's region at once."""
    schema, gaps = tree.schema, float(fixes_gaps(tree))
    by_leaf = [{c.subject: c for c in region} for region in regions]

    @cache
    def on(subject: Subject) -> tuple[Leaves, Relation]:
        free = anything(schema, subject, gaps)
        own = [conditions.get(subject, free) for conditions in by_leaf]
        relation = _of_levels if isinstance(free, Levels) else _of_intervals
        return _packed(np.array([bool(c.missing) for c in own])), relation(cast(Any, own))

    @lru_cache(maxsize=4096)  # Leaves share the conditions of their ancestors.
    def relate(condition: Condition) -> tuple[Leaves, Leaves]:
        has_gaps, relation = on(condition.subject)
        apart, inside = map(_packed, relation(condition))
        return (apart & ~has_gaps, inside) if condition.missing else (apart, inside & ~has_gaps)

    return relate


def _of_intervals(own: Sequence[Interval]) -> Relation:
    least, high = np.array([c.least for c in own]), np.array([c.high for c in own])
    is_empty = np.array([not c.has_values for c in own])

    def relation(c: Interval) -> tuple[Flags, Flags]:
        apart = (high < c.least) | (least > c.high) | (not c.has_values)
        return apart | is_empty, (least >= c.least) & (high <= c.high) & ~apart | is_empty

    return relation


def _of_levels(own: Sequence[Levels]) -> Relation:
    distinct = {levels: n for n, levels in enumerate(dict.fromkeys(c.levels for c in own))}
    which = np.array([distinct[c.levels] for c in own])

    def relation(c: Levels) -> tuple[Flags, Flags]:
        apart = np.fromiter(map(c.levels.isdisjoint, distinct), bool)
        return apart[which], np.fromiter(map(c.levels.issuperset, distinct), bool)[which]

    return relation
