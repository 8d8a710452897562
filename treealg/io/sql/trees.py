"""One tree in SQL: a CASE for a split that moves rows whole, and a sum for one that divides them.

A tree that is too deep for the database has its top written flat, as the rules that lead to the
subtrees which do fit.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

from attrs import evolve, frozen

from treealg.core.conditions import Condition, anything, is_possible
from treealg.core.nodes import Leaf, Node, Split, splits_of
from treealg.core.plain import Value
from treealg.core.recursion import fold, top_down
from treealg.core.routing import Routing
from treealg.core.rules import Branch, Merged, RuleList, extended, rule_test
from treealg.core.tree import Tree
from treealg.io.sql.conditions import Conditions, edges, gap_share, sides
from treealg.io.sql.dialects import COMMON
from treealg.io.sql.syntax import budget, case, chain, fraction, literal, total

CASE_DEPTH, SUM_DEPTH = 6, 5
"""The places that a level of each takes on a parser's stack."""

GROUPS_DEPTH = 18
"""The places to keep free where groups of levels are named, in a subquery around the tree."""

SMALL = 1500
"""A branch of more characters is skipped, not multiplied by 0, if no part of a row takes it."""


class Nested(NamedTuple):
    """A subtree in SQL. It is finite if multiplying it by 0 surely gives 0."""

    text: str
    depth: int = 0
    is_finite: bool = False
    value: Any = None  # If it has no depth.


class TooDeep(NamedTuple):
    """A split that does not fit in one nested expression, with what its children came to."""

    split: Split
    below: Sequence[Nested | TooDeep]


type _Rule = tuple[Iterable[Condition | Branch], Nested]

_REFUSED = Nested("NULL")


def divides(tree: Tree) -> bool:
    """Whether a gap can send a row to several leaves."""
    return any(split.routing.is_fractional for split in splits_of(tree.root))


def tree_sql(
    conditions: Conditions,
    tree: Tree,
    answer: Callable[[Value], Any],
    max_size: int,
    mixes: bool = True,
) -> str:
    """The answer for a row's leaf, or NULL if it is refused, as it is if divided unless `mixes`."""
    mixes = mixes and divides(tree)
    writer = _Writer(conditions, answer, mixes, budget(max_size))
    if isinstance(test := rule_test(tree.root), RuleList):
        needs = [anything(tree.schema, subject) for subject in test.needs]
        leaves = [writer.constant(answer(leaf.value)) for leaf in tree.root.children]
        return writer.first_match(zip([*test.rules[:-1], needs], leaves))
    written = fold(tree, writer.node)
    if isinstance(written, Nested):
        return written.text
    rules = _rules(written)
    return writer.sum_of(rules) if mixes else writer.first_match(rules)


@frozen
class _Writer:
    conditions: Conditions
    answer: Callable[[Value], Any]
    mixes: bool
    spend: Callable[[str], str]

    def constant(self, value: Any) -> Nested:
        is_finite = isinstance(value, float) and math.isfinite(value)
        sql = self.conditions.sql
        write = fraction if is_finite and self.mixes and sql is not COMMON else literal
        return Nested(write(sql, value), 0, is_finite, value)

    def node(self, node: Node, below: Sequence[Nested | TooDeep]) -> Nested | TooDeep:
        """One level of the tree."""
        if not isinstance(node, Split):
            return self.constant(self.answer(node.value))
        if not node.routing.shares or (node.routing.is_fractional and not self.mixes):
            node = _refusing(node)
            below = [*below[: len(node.children) - 1], _REFUSED]
        if any(isinstance(child, TooDeep) for child in below):
            return TooDeep(node, below)
        children = cast(Sequence[Nested], below)
        if all(not child.depth and child.text == children[0].text for child in children):
            return children[0]
        written = (self.divided if node.routing.is_fractional else self.whole)(node, children)
        if written.depth + GROUPS_DEPTH * bool(self.conditions.grouped) > self.conditions.sql.depth:
            return TooDeep(node, below)
        self.spend(written.text[sum(len(child.text) for child in children if child.depth) :])
        return written

    def whole(self, split: Split, children: Sequence[Nested]) -> Nested:
        """An arm for each child, and ELSE for the one that takes the gaps."""
        arms = list(zip(edges(split), children))
        _, last = arms.pop(cast(int, split.routing.whole_branch))
        answers = [(edge, child.text) for edge, child in arms]
        if split.routing.surrogates:
            text = case([(self.conditions.holds(e), answer) for e, answer in answers], last.text)
        else:
            text = self.conditions.choice(cast(list[tuple[Condition, str]], answers), last.text)
        is_merged = text.endswith(last.text.removeprefix("CASE"))
        inner = [child.depth for _, child in arms] + [last.depth - CASE_DEPTH * is_merged]
        depth = CASE_DEPTH + max(inner)
        return Nested(text, depth, all(child.is_finite for child in children))

    def divided(self, split: Split, children: Sequence[Nested]) -> Nested:
        """Each child times its share of the row. Several leaves are one CASE, mixed in advance."""
        ways, routing = list(zip(edges(split), children)), split.routing
        is_finite, terms = all(child.is_finite for child in children), []
        inner = [(edge, child) for edge, child in ways if child.depth]
        leaves = [child for child in children if not child.depth]
        if is_finite and len(leaves) > 1 and not routing.surrogates:
            parts = [self.constant(0.0) if child.depth else child for child in children]
            mixture = self.constant(sum(p * part.value for p, part in zip(routing.shares, parts)))
            arms = list(zip(sides(split.test), (part.text for part in parts)))
            terms, ways = [Nested(self.conditions.choice(arms, mixture.text), CASE_DEPTH)], inner
        terms += [self.term([edge], child) for edge, child in ways if child.value != 0]
        depth = SUM_DEPTH + max(term.depth for term in terms)
        return Nested(total([term.text for term in terms]), depth, is_finite)

    def term(self, rule: Sequence[Condition | Branch], child: Nested) -> Nested:
        """A subtree times the part of a row that meets a rule."""
        is_small = len(rule) == 1 and child.is_finite and len(child.text) <= SMALL
        shares = [self.conditions.share(c) for c in rule if is_small or 0 < gap_share(c) < 1]
        product = chain(" * ", [*shares, child.text])
        if is_small:
            return Nested(product, child.depth)
        text = case([(self.all_hold(rule), product)], self.constant(0.0).text)
        return Nested(text, child.depth + CASE_DEPTH)

    def all_hold(self, rule: Iterable[Condition | Branch]) -> str:
        return chain(" AND ", list(map(self.conditions.holds, rule))) or "TRUE"

    def first_match(self, rules: Iterable[_Rule]) -> str:
        arms = [(self.spend(self.all_hold(rule)), child.text) for rule, child in rules]
        return case(arms[:-1], arms[-1][1]) if arms[-1][0] == "TRUE" else case(arms)

    def sum_of(self, rules: Iterable[_Rule]) -> str:
        terms = []
        for rule, child in rules:
            if child.value != 0:
                terms.append(self.term(list(rule), child).text)
                self.spend(terms[-1][len(child.text) :])
        return total(terms or [self.constant(0.0).text])


def _refusing(split: Split) -> Split:
    """A split with a last child for the rows that neither its test nor a surrogate can place."""
    surrogates = split.routing.surrogates
    kept = split.children if surrogates else split.children[: split.test.n_branches]
    routing = Routing([0.0] * len(kept) + [1.0], surrogates)
    return evolve(split, children=[*kept, Leaf(None)], routing=routing)


def _rules(top: TooDeep) -> Iterator[_Rule]:
    """The subtrees that fit, each with the conditions on the way to it, merged by subject."""
    type Way = tuple[Merged, Nested | TooDeep]

    def follow(way: Way) -> tuple[Way, list[Way]]:
        above, at = way
        ways = zip(extended(at.split, above), at.below) if isinstance(at, TooDeep) else ()
        return way, [w for w in ways if all(map(_can_hold, w[0].values()))]

    start: Way = {}, top
    return ((path.values(), at) for path, at in top_down(start, follow) if isinstance(at, Nested))


def _can_hold(condition: Condition | Branch) -> bool:
    return isinstance(condition, Branch) or is_possible(condition)
