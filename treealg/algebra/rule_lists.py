"""What the rule lists share: each leaf's region as single conditions, and a list as a tree."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve

from treealg.algebra.refitting import refit
from treealg.algebra.restriction import complete
from treealg.core.conditions import Condition, Interval, Region, bounds
from treealg.core.nodes import Leaf, Split, splits_of
from treealg.core.plain import Value
from treealg.core.recursion import walk_with
from treealg.core.regions import reach
from treealg.core.rules import RuleList, rule_root
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.criteria.statistics import USUAL
from treealg.data.costs import conform_costs

type Conditions = tuple[Condition, ...]


def fixes_gaps(tree: Tree) -> bool:
    """Whether every split of a checked tree sends its gaps to one fixed child."""
    routings = (split.routing for split in splits_of(tree.root))
    return all(r.whole_branch is not None and not r.surrogates for r in routings)


def leaf_regions(tree: Tree) -> Iterator[tuple[Conditions, Leaf]]:
    """The conditions of each leaf of a checked tree that some row reaches.

    They say where gaps go if the tree `fixes_gaps`. Otherwise a gap fails them.
    """
    has_gaps = fixes_gaps(tree)
    start: Region | None = {} if has_gaps else complete(tree.schema, [tree.root])
    for node, region in walk_with(tree.root, _regions_below, start):
        if isinstance(node, Leaf) and region is not None:
            yield bounds(tree.schema, region, has_gaps), node


def _regions_below(split: Split, region: Region | None) -> Sequence[Region | None]:
    return () if region is None else reach(split, region)


def one_sided(conditions: Conditions) -> Conditions:
    """The conditions with each interval that has two ends as two, either of which can go."""
    sides: list[Condition] = []
    for c in conditions:
        if isinstance(c, Interval) and c.low is not None and c.low < c.high < math.inf:
            sides += [evolve(c, high=math.inf), evolve(c, low=None)]
        else:
            sides.append(c)
    return tuple(sides)


def _merged(conditions: Conditions) -> Conditions:
    merged: dict[object, Condition] = {}
    for c in conditions:
        merged[c.subject] = merged.get(c.subject, c) & c
    return tuple(merged.values())


def as_list(
    schema: Schema, rules: Sequence[tuple[Conditions, Value]], default: Value, data: Any
) -> Tree:
    """Rules and a default as a tree. With data, each has a summary of the rows that it decides."""
    test = RuleList([*(_merged(conditions) for conditions, _ in rules), ()])
    values = [*(value for _, value in rules), default]
    tree = known_valid(Tree(schema, rule_root(test, list(map(Leaf, values)), default)))
    if data is None:
        return tree
    data = conform_costs(schema, data)
    counted = refit(tree, data=data, statistics=USUAL[data.task]).root
    leaves = [Leaf(value, leaf.summary) for value, leaf in zip(values, counted.children)]
    return known_valid(Tree(schema, rule_root(test, leaves, default, counted.summary)))
