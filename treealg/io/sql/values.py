"""What one tree gives a row, and which of several merits is the best, in SQL."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from treealg.core.nodes import splits_of
from treealg.core.plain import Value
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.io.sql.rules import SqlRule, sql_rules
from treealg.io.sql.syntax import case, chain, identifier, literal
from treealg.runtime.arrays import TIE
from treealg.runtime.errors import BudgetError

MOST_REPEATED = 1_000_000
"""The characters that are worth spending to avoid a subquery, for which DuckDB may reorder rows."""

Spend: TypeAlias = Callable[[str], str]
"""Gives back a piece of the expression, once it is counted against the limit."""

Arms: TypeAlias = list[tuple[str, str]]
"""The conditions of a CASE, each with its answer."""

LINE = "\n  "


def budget(max_size: int) -> Spend:
    """What counts pieces of SQL, and refuses more than so many characters."""
    left = max_size

    def spend(piece: str) -> str:
        nonlocal left
        left -= len(piece)
        if left < 0:
            raise BudgetError(
                f"The SQL would be longer than max_size={max_size:,} characters. Raise that, "
                "prune the tree, or move gaps whole, which takes less SQL than dividing them: "
                'route_missing(tree, by="majority").'
            )
        return piece

    return spend


def divides(tree: Tree) -> bool:
    """Whether a gap can send a row to several leaves."""
    return any(split.routing.is_fractional for split in splits_of(tree.root))


def rules_within(tree: Tree, in_order: bool, spend: Spend, reader: Schema) -> list[SqlRule]:
    """A tree's rules, stopping as soon as their conditions alone are too long."""
    return [rule for rule in sql_rules(tree, reader, in_order=in_order) if spend(rule.reached)]


def refusals(found: Iterable[SqlRule]) -> Arms:
    """The arms that give NULL to the rows that are refused, from rules in no order."""
    return [(rule.reached, "NULL") for rule in found if rule.leaf is None]


def first_match(
    found: Iterable[SqlRule], answer: Callable[[Value], Any], spend: Spend
) -> tuple[Arms, str]:
    """The arms and the last answer of a CASE, from rules in order."""
    *arms, (_, otherwise) = (
        (spend(rule.reached), spend(literal(answer(rule.leaf.value) if rule.leaf else None)))
        for rule in found
    )
    return arms, otherwise


def mixture(found: Iterable[SqlRule], amount: Callable[[Value], float], spend: Spend) -> str:
    """The sum of each leaf's amount times the part of a row that reaches it."""
    amounts = ((rule, amount(rule.leaf.value)) for rule in found if rule.leaf)
    return total([spend(rule.weighted(part)) for rule, part in amounts if part])


def total(terms: Sequence[str]) -> str:
    """A sum, with a line for each term."""
    return f"({chain(f'{LINE}+ ', terms)})" if terms else "0e0"


def naming(
    schema: Schema, stem: str, values: Sequence[str], formula: Callable[[Sequence[str]], str]
) -> str:
    """A formula of some values. Only a subquery can name them, which spares repeating long ones."""
    while any(name.lower().startswith(stem) for name in schema.names):
        stem += "_"
    names = [identifier(f"{stem}{i}") for i in range(len(values))]
    brief = formula(names)
    repeated = sum((brief.count(name) - 1) * len(value) for name, value in zip(names, values))
    if repeated <= MOST_REPEATED:
        return formula(values)
    named = f",{LINE}".join(f"{value} AS {name}" for value, name in zip(values, names))
    return f"(SELECT {brief} FROM (SELECT{LINE}{named}) AS named)"


def _lowest_tie(merit: str) -> str:
    return f"{merit} - {TIE} * ABS({merit})"


def best_class(
    schema: Schema, merits: Sequence[str], max_size: int, tie: Callable[[str], str] = _lowest_tie
) -> str:
    """The first class whose merit reaches the `tie` of every later one's."""
    *labels, last = map(literal, schema.classes or ())

    def winner(merits: Sequence[str]) -> str:
        ties, spend = list(map(tie, merits)), budget(max_size)
        victories = (
            spend(chain(" AND ", [f"{merit} >= {rival}" for rival in ties[i + 1 :]]))
            for i, merit in enumerate(merits[:-1])
        )
        return case(zip(victories, labels), last, LINE)

    return naming(schema, "m", merits, winner)
