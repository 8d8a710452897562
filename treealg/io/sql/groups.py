"""Long lists of levels, written once.

A feature's levels fall into groups that none of a tree's tests tells apart. One CASE gives the
number `g` of a row's group, or NULL for a gap, and each test lists those numbers.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from toolz import groupby, valmap

from treealg.core.conditions import Levels
from treealg.core.nodes import splits_of
from treealg.core.plain import Level
from treealg.core.tests import Partition
from treealg.core.tree import Tree
from treealg.io.sql.conditions import Conditions
from treealg.io.sql.dialects import COMMON, Dialect
from treealg.io.sql.names import bind
from treealg.io.sql.weights import MOST_LEAVES

FEWEST_REPEATS = 12
"""Levels that are repeated less often are easier to review where they are tested."""

FEWEST_MEMBERS = 2
"""Smaller groups, on average, would only put numbers in the place of names."""


def with_groups(sql: Dialect, tree: Tree, write: Callable[[Conditions], str]) -> str:
    """What `write` makes of a tree's conditions, once the groups that are worth it have names."""
    plain = Conditions(sql, tree.schema, tree.schema)
    groups = {} if sql is COMMON else dict(_groups(tree))
    if not groups:
        return write(plain)

    def numbered(feature: str) -> str:
        arms = [(Levels(feature, some), str(n)) for n, some in enumerate(groups[feature], 1)]
        return plain.choice(arms, "NULL")

    def formula(names: Sequence[str]) -> str:
        named = {
            feature: (name, {level: [n] for n, some in enumerate(own, 1) for level in some})
            for name, (feature, own) in zip(names, groups.items())
        }
        return write(Conditions(sql, tree.schema, tree.schema, named))

    return bind(sql, tree.schema, "g", list(map(numbered, groups)), formula)


def _groups(tree: Tree) -> Iterator[tuple[str, list[list[Level]]]]:
    """The groups of each feature whose tests would repeat many levels."""
    # A large tree is nested, and there a split that divides gaps lists its levels twice or more.
    is_large = tree.n_leaves > MOST_LEAVES
    branches = defaultdict[str, dict[Level, list[int]]](dict)  # Those that each level takes.
    listed = Counter[str]()
    for split in splits_of(tree.root):
        routing = split.routing
        times = 2 if is_large and routing.is_fractional else 1
        unlisted = None if routing.surrogates else routing.whole_branch  # ELSE takes its levels.
        tests = [split.test, *(surrogate.test for surrogate in routing.surrogates)]
        for test in (test for test in tests if isinstance(test, Partition)):
            for branch, levels in enumerate(test.groups):
                listed[test.feature] += 0 if branch == unlisted else times * len(levels)
                for level in levels:
                    branches[test.feature].setdefault(level, []).append(branch)
    for feature, taken in branches.items():
        groups = list(groupby(valmap(tuple, taken).get, taken).values())
        repeats, members = listed[feature] - len(taken), len(taken) / len(groups)
        if repeats >= FEWEST_REPEATS and members >= FEWEST_MEMBERS:
            yield feature, groups
