"""A small tree that divides gaps, as a sum of each leaf's value times its weight.

Each test is written once, as the share `s` of a row that takes a branch. A leaf's weight is the
product of the shares on its path, so on a complete row one leaf has 1 and the others have 0.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from treealg.core.nodes import Split, leaves_of, splits_of
from treealg.core.plain import Value
from treealg.core.recursion import walk_with
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.io.sql.conditions import Conditions, edges
from treealg.io.sql.dialects import Dialect
from treealg.io.sql.names import Formula, let, lines
from treealg.io.sql.outcomes import BONUS, rounded, winners
from treealg.io.sql.sums import best, likelier
from treealg.io.sql.syntax import MOST_COUNTED, case, chain, double, fraction, literal, ratio, total
from treealg.runtime.arrays import Floats

MOST_LEAVES = 64
"""Every test is asked of every row, so a larger tree is quicker nested."""

LEAST_REMAINDER = 1e-4
"""A smaller share would lose too many digits as 1 less the other branch's."""


def can_weigh(tree: Tree) -> bool:
    """Whether a tree of numbers or distributions is small and finite, and refuses no row."""
    return (
        tree.n_leaves <= MOST_LEAVES
        and all(split.routing.shares for split in splits_of(tree.root))
        and bool(np.isfinite(_values(tree)).all())
    )


def weighted_number(conditions: Conditions, tree: Tree, amount: Callable[[Value], float]) -> str:
    """A sum with a line for each leaf whose amount is not 0."""
    sql, amounts = conditions.sql, [amount(leaf.value) for leaf in leaves_of(tree.root)]

    def terms(weights: Sequence[str]) -> str:
        products = [f"{fraction(sql, a)} * {weight}" for a, weight in zip(amounts, weights) if a]
        return total(products or [double(sql, 0)])

    return _of_weights(conditions, tree, terms)


def weighted_label(conditions: Conditions, tree: Tree, max_size: int) -> str:
    """The class with the best merit."""
    sql, schema, tree = conditions.sql, tree.schema, rounded(tree)
    classes, values = schema.classes or (), _values(tree)
    if len(classes) == 2 and schema.loss is None and all(map(_add_to_one, values)):
        return likelier(sql, classes, weighted_number(conditions, tree, lambda value: value[1]))
    merits, bonuses = schema.merits(values), winners(tree)

    def of_ties(sums: Sequence[str]) -> str:
        bracketed = [f"({each})" for each in sums]
        return let(sql, schema, "p", bracketed, lambda p: best(sql, classes, p, max_size))

    def of_winners(sums: Sequence[str]) -> str:
        scores = [f"{each} + {n}{BONUS}" if n else each for each, n in zip(sums, bonuses.values())]
        return _greatest(sql, schema, scores, [literal(sql, classes[i]) for i in bonuses])

    if 0 < len(bonuses) <= 100:  # SQLite's functions take no more arguments.
        return _of_sums(conditions, tree, merits[:, list(bonuses)], of_winners)
    return _of_sums(conditions, tree, merits, of_ties)


def _greatest(sql: Dialect, schema: Schema, scores: Sequence[str], answers: Sequence[str]) -> str:
    """The answer that goes with the greatest score."""
    *firsts, last = answers
    if sql.argmax:
        arms = [(str(place), answer) for place, answer in enumerate(firsts, 1)]
        return case(arms, last, sql.argmax.format(lines(scores)))

    def by_name(names: Sequence[str]) -> str:
        return case(zip(names, firsts), last, f"{sql.greatest}({', '.join(names)})")

    return let(sql, schema, "p", scores, by_name)


def _of_sums(conditions: Conditions, tree: Tree, amounts: Floats, formula: Formula) -> str:
    """A formula of a weighted sum for each column of `amounts`, which is (leaves, sums).

    Each `w` is a leaf's weight over its denominator, so that the sums have only the numerators.
    """
    sql = conditions.sql
    denominators, numerators = zip(*map(_as_counts, amounts.tolist()))

    def sum_of(counts: Sequence[float], names: Sequence[str]) -> str:
        factors = [literal(sql, count).removesuffix("e0") for count in counts]  # A name is a float.
        terms = [w if n == 1 else f"{f}*{w}" for n, f, w in zip(counts, factors, names) if n]
        return chain(" + ", terms) or "0"

    def of_weights(weights: Sequence[str]) -> str:
        parts = [w if n == 1 else f"{w}/{double(sql, n)}" for w, n in zip(weights, denominators)]
        columns = list(zip(*numerators))
        return let(sql, tree.schema, "w", parts, lambda w: formula([sum_of(c, w) for c in columns]))

    return _of_weights(conditions, tree, of_weights)


def _of_weights(conditions: Conditions, tree: Tree, formula: Formula) -> str:
    """A formula of each leaf's weight."""
    places: dict[str, str] = {}  # Each share, with its field in a format string.

    def paths(split: Split, above: Sequence[str]) -> list[list[str]]:
        def field(child: int) -> str:
            return places.setdefault(conditions.share(edges(split)[child]), f"{{{len(places)}}}")

        shares = split.routing.shares
        if len(shares) > 2 or not _add_to_one(shares) or 0 < min(shares) < LEAST_REMAINDER:
            return [[*above, field(child)] for child in range(len(shares))]
        sizes = [len(leaves_of(child)) for child in split.children]
        named = sizes.index(max(sizes))
        return [
            [*above, field(named) if child == named else f"(1-{field(named)})"]
            for child in range(len(shares))
        ]

    ways = walk_with(tree.root, paths, list[str]())
    products = ["*".join(path) for node, path in ways if not node.children]
    return let(
        conditions.sql,
        tree.schema,
        "s",
        list(places),
        lambda shares: formula([product.format(*shares) for product in products]),
    )


def _values(tree: Tree) -> Floats:
    return np.array([leaf.value for leaf in leaves_of(tree.root)], float)


def _add_to_one(shares: Sequence[float]) -> bool:
    return math.isclose(sum(shares), 1, rel_tol=1e-14)


def _as_counts(shares: Sequence[float]) -> tuple[int, Sequence[float]]:
    """A common denominator and the numerators, which as a rule count a leaf's training rows."""
    ratios = [found for found in map(ratio, shares) if found is not None]
    denominator = math.lcm(*(found.denominator for found in ratios))
    are_decimals = all(share == round(share, 9) for share in shares)
    if are_decimals or len(ratios) < len(shares) or denominator > MOST_COUNTED:
        return 1, shares
    return denominator, [int(found * denominator) for found in ratios]
