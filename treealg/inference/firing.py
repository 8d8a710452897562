"""Which rows meet a condition, and which rule of a list they meet first."""

from collections.abc import Iterable
from typing import cast

import numpy as np
from attrs import evolve

from treealg.core.conditions import Condition, Levels, anything, features_of
from treealg.core.lowering import checked
from treealg.core.nodes import Split
from treealg.core.rules import RuleList, rule_test
from treealg.core.schema import Discrete, Nominal, Schema
from treealg.core.tests import Partition
from treealg.core.tree import Tree
from treealg.core.validity import known_valid, valid_tree
from treealg.runtime.arrays import Flags, Floats, Ints
from treealg.runtime.errors import BadValueError, listed


def meets(condition: Condition, schema: Schema, matrix: Floats, rows: Ints) -> Flags:
    """Whether each of these rows meets a condition, in whole or in part."""
    subject = condition.subject
    x = np.zeros(len(rows))
    with np.errstate(all="ignore"):
        for name, weight in [(subject, 1.0)] if isinstance(subject, str) else subject:
            x += weight * matrix[rows, schema.columns[name]]
    if isinstance(condition, Levels):
        codes = cast(Discrete, schema[condition.subject]).codes
        wanted = np.zeros(len(codes) + 1, bool)
        wanted[[codes[level] for level in condition.levels]] = True
        inside: Flags = wanted[np.where(np.isnan(x), -1, x).astype(np.int64)]
    else:
        inside = (x >= condition.least) & (x <= condition.high) & condition.has_values
    return inside | np.isnan(x) if condition.missing else inside


def covered(rule: Iterable[Condition], schema: Schema, matrix: Floats, rows: Ints) -> Ints:
    """Those of the rows that meet every condition."""
    for condition in rule:
        if len(rows):
            rows = rows[meets(condition, schema, matrix, rows)]
    return rows


def walkable(tree: Tree) -> Tree:
    """An ordinary tree with the same leaves in the same order, for the kernels to walk.

    A rule list may need exponentially many splits. It becomes one, on the number of the rule
    that fires, which `inputs` works out.
    """
    root = valid_tree(tree).root
    if not isinstance(root, Split) or not isinstance(rule_test(root), RuleList):
        return checked(tree)
    numbers = range(len(root.children))
    schema = evolve(tree.schema, features=[Nominal("rule", numbers)])
    return known_valid(Tree(schema, evolve(root, test=Partition("rule", numbers))))


def inputs(tree: Tree, matrix: Floats) -> Floats:
    """Rows under a tree's schema, as `walkable(tree)` reads them."""
    test = rule_test(tree.root)
    if not isinstance(test, RuleList):
        return matrix
    fired, rows = np.full(len(matrix), -1.0), np.arange(len(matrix))
    for number, rule in enumerate(test.rules):
        fired[covered(rule, tree.schema, matrix, rows)] = number
        rows = rows[fired[rows] < 0]
    _require_needs(test, tree.schema, matrix, np.flatnonzero(fired == len(test.rules) - 1))
    return fired[:, None]


def _require_needs(test: RuleList, schema: Schema, matrix: Floats, defaulted: Ints) -> None:
    for subject in test.needs:
        lacking = defaulted[~meets(anything(schema, subject), schema, matrix, defaulted)]
        if len(lacking):
            raise BadValueError(
                f"Row {lacking[0]} meets no rule and is missing {listed(features_of(subject))} (or "
                "has a level that the tree has not seen), so these rules cannot label it. For "
                "rules that label every row, call irreducible_rules on expand_missing(tree), or "
                'on route_missing(tree, by="majority"), which gives fewer.'
            )
