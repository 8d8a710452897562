"""A tree as a flat list of rules, with their conditions in SQL."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from attrs import evolve

from treealg.core.conditions import Condition, anything, is_possible
from treealg.core.nodes import Node, Split
from treealg.core.recursion import fold, top_down
from treealg.core.routing import Routing
from treealg.core.rules import Branch, Merged, RuleList, extended, rule_test
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.io.sql.clauses import clause_writer
from treealg.io.sql.syntax import case, chain, double

_Way: TypeAlias = tuple[Merged, Node | None]
"""The conditions on the way to a node, or to None where rows are refused."""


class SqlRule(NamedTuple):
    """A way to a leaf, or to None where `predict` refuses the row.

    `reached` is true if any part of a row goes this way, and the `factors` multiply to that part.
    """

    reached: str
    factors: Sequence[str]
    leaf: Node | None

    def weighted(self, amount: float) -> str:
        """The amount, times the part of a row that goes this way."""
        return case([(self.reached, chain(" * ", [double(amount), *self.factors]))], "0e0")


def sql_rules(tree: Tree, reader: Schema, *, in_order: bool) -> Iterator[SqlRule]:
    """A rule for every way that a row can take, with its levels as the schema `reader` spells them.

    `in_order` is for a CASE, which takes the first rule reached, and so refuses a divided row.
    """
    rules, written = rule_test(tree.root), clause_writer(tree.schema, reader)
    ways = _listed(tree, rules) if isinstance(rules, RuleList) else _ways(tree, in_order)
    for rule, leaf in ways:
        clauses = list(map(written, rule))
        reached = chain(" AND ", [clause.test for clause in clauses]) or "TRUE"
        yield SqlRule(reached, [clause.factor for clause in clauses if clause.factor], leaf)


def _listed(tree: Tree, test: RuleList) -> Iterator[tuple[Iterable[Condition], Node | None]]:
    yield from zip(test.rules[:-1], tree.root.children)
    yield [anything(tree.schema, subject) for subject in test.needs], tree.root.children[-1]
    if test.needs:
        yield (), None


def _ways(tree: Tree, in_order: bool) -> Iterator[tuple[Iterable[Condition | Branch], Node | None]]:
    """In order, a split's last child needs no condition, so the largest goes last.

    That leaves no way with more conditions than the logarithm of the tree's size.
    """
    sizes: dict[int, int] = {}
    fold(tree, lambda node, below: sizes.setdefault(id(node), 1 + sum(below)))

    def follow(way: _Way) -> tuple[_Way, list[_Way]]:
        above, node = way
        if not isinstance(node, Split):
            return way, []
        below: list[_Way] = list(zip(extended(node, above), node.children))
        if not node.routing.shares or (in_order and node.routing.is_fractional):
            below.insert(0, (_unplaced(above, node), None))
        otherwise: list[_Way] = []
        if in_order:
            largest = max(reversed(range(len(below))), key=lambda i: sizes.get(id(below[i][1]), 0))
            otherwise = [(above, below.pop(largest)[1])]
        return way, [w for w in below if all(map(_can_hold, w[0].values()))] + otherwise

    start: _Way = {}, tree.root
    ways = top_down(start, follow)
    return ((above.values(), node) for above, node in ways if not isinstance(node, Split))


def _can_hold(condition: Condition | Branch) -> bool:
    return isinstance(condition, Branch) or is_possible(condition)


def _unplaced(above: Merged, split: Split) -> Merged:
    """The conditions for a row that neither the split's test nor a surrogate can place."""
    surrogates = split.routing.surrogates
    count = len(split.children) if surrogates else split.test.n_branches
    apart = Routing([0.0] * count + [1.0], surrogates)
    if surrogates:
        return {**above, len(above): Branch(split.test, apart, count)}
    return list(extended(evolve(split, routing=apart), above))[-1]
