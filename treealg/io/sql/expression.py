"""`to_sql`: an arm for each leaf, or if gaps divide rows, a sum with a product for each."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from treealg.core.lowering import checked_or_list
from treealg.core.nodes import Leaf, Split, walk
from treealg.core.outputs import Output, output_of, prediction_of
from treealg.core.plain import Level, Value, plain
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.data.conforming import tested_features
from treealg.io.sql.columns import is_absent, require_distinct_names
from treealg.io.sql.rules import SqlRule, sql_rules
from treealg.io.sql.syntax import case, chain, identifier, literal
from treealg.runtime.arrays import TIE, lowest_tie
from treealg.runtime.errors import BadValueError, BudgetError, listed, require_number, unknown

MAX_SIZE = 50_000_000

MOST_REPEATED = 1_000_000
"""The characters that are worth spending to avoid a subquery, for which DuckDB may reorder rows."""

Spend: TypeAlias = Callable[[str], str]
"""Gives back a piece of the expression, once it is counted against the limit."""

Arms: TypeAlias = list[tuple[str, str]]
"""The conditions of a CASE, each with its answer."""

_LINE = "\n  "


def to_sql(tree: Tree, proba: Level | None = None, *, max_size: int = MAX_SIZE) -> str:
    """One SQL expression that agrees with `predict`, or with the probability of the class `proba`.

    It runs in SQLite 3.38 or later and DuckDB, on columns named as the features. NULLs and unseen
    levels are routed as gaps, and a row that `predict` would refuse gives NULL. Numbers that gaps
    mix agree to rounding error, and all else exactly. Past `max_size` characters it stops.

    The text is printable. As in `predict`, a level may have white space around it, another case
    or a final full stop. Other letter widths and other spacing inside a level are unseen levels.

    Select a key beside the expression, as SQL keeps no order of rows.

    >>> import sqlite3
    >>> sql = ta.to_sql(ta.id3(ta.datasets.play_tennis()), proba="Yes")
    >>> day = "SELECT 'Rain' AS Outlook, 'High' AS Humidity, NULL AS Wind"
    >>> sqlite3.connect(":memory:").execute(f"SELECT {sql} FROM ({day})").fetchall()
    [(0.6,)]
    """
    # A list of rules is a CASE as it stands, and as splits it could be exponentially larger.
    tree = checked_or_list(tree)
    require_number("max_size", max_size, 1, whole=True)
    schema, nodes = tree.schema, list(walk(tree.root))
    used = sorted(tested_features(tree), key=schema.columns.__getitem__)
    require_distinct_names(schema, used)
    guard = [(chain(" OR ", [is_absent(schema[name]) for name in used]), "NULL")] if used else []
    values = [node.value for node in nodes if isinstance(node, Leaf)]
    output = output_of(schema, values)
    answer, spend = _answerer(schema, output, values, plain(proba)), _budget(max_size)
    divides = any(isinstance(node, Split) and node.routing.is_fractional for node in nodes)
    if output in ("label", "other") or not divides:
        arms, otherwise = _first_match(tree, answer, spend)
    else:
        found = _within(sql_rules(tree, in_order=False), _budget(max_size))
        arms = [(rule.reached, "NULL") for rule in found if rule.leaf is None]
        is_label = output == "distribution" and proba is None
        otherwise = _label(schema, found, spend) if is_label else _sum(found, answer, spend)
    return _budget(max_size)(case(guard + arms, otherwise, _LINE))


def _answerer(
    schema: Schema, output: Output, values: Sequence[Value], proba: Level | None
) -> Callable[[Value], Any]:
    """The function from a leaf's value to what the expression gives there."""
    if proba is not None:
        if schema.classes is None or output not in ("distribution", "label"):
            raise BadValueError("This tree's leaves hold no class distributions. Leave out proba=.")
        if proba not in schema.classes:
            raise unknown("class", proba, schema.classes)
        position = schema.classes.index(proba)
        return lambda value: float(value == proba if output == "label" else value[position])
    _require_one_type(schema.classes or () if output == "distribution" else values)
    return float if output == "number" else lambda value: prediction_of(schema, value)


def _require_one_type(answers: Iterable[Value]) -> None:
    kinds = {float if type(a) is int else type(a): a for a in answers if a is not None}
    if tuple in kinds:
        raise BadValueError(
            f"A SQL expression gives one value, but this tree predicts several, as in "
            f"{kinds[tuple]!r}. Export each in turn: map_leaves(tree, lambda value: value[0])."
        )
    if len(kinds) > 1:
        raise BadValueError(
            f"A SQL expression has one type, but this tree predicts {listed(kinds.values())}. "
            "Convert the predictions to one type with map_leaves."
        )


def _budget(max_size: int) -> Spend:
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


def _within(found: Iterable[SqlRule], spend: Spend) -> list[SqlRule]:
    """The rules, stopping as soon as their conditions alone are too long."""
    return [rule for rule in found if spend(rule.reached)]


def _first_match(tree: Tree, answer: Callable[[Value], Any], spend: Spend) -> tuple[Arms, str]:
    *arms, (_, otherwise) = (
        (spend(rule.reached), spend(literal(answer(rule.leaf.value) if rule.leaf else None)))
        for rule in sql_rules(tree, in_order=True)
    )
    return arms, otherwise


def _sum(found: Sequence[SqlRule], amount: Callable[[Value], float], spend: Spend) -> str:
    amounts = ((rule, amount(rule.leaf.value)) for rule in found if rule.leaf)
    terms = [spend(rule.weighted(part)) for rule, part in amounts if part]
    return f"({chain(f'{_LINE}+ ', terms)})" if terms else "0e0"


def _label(schema: Schema, found: Sequence[SqlRule], spend: Spend) -> str:
    """The first class whose merit in the mixture at least ties with that of every later one."""
    *labels, last = map(literal, schema.classes or ())
    merits = {
        rule.leaf.value: schema.merits(np.array(rule.leaf.value, float)).tolist()
        for rule in found
        if rule.leaf
    }
    if len(labels) < 2:
        lead = _sum(found, lambda v: float(merits[v][0] - lowest_tie(merits[v][-1])), spend)
        return case([(f"{lead} >= 0", label) for label in labels], last)
    sums = [_sum(found, lambda v: merits[v][i], spend) for i in range(len(labels) + 1)]  # noqa: B023
    # Only a subquery can name each sum. Without names, each is written out twice for every rival.
    if 2 * len(labels) * sum(map(len, sums)) <= MOST_REPEATED:
        return case(_victories(sums, labels, str), last, _LINE)
    stem = "m"
    while any(name.lower().startswith(stem) for name in schema.names):
        stem += "_"
    names = [identifier(f"{stem}{i}") for i in range(len(sums))]
    winner = case(_victories(names, labels, spend), last, _LINE)
    named = f",{_LINE}".join(f"{total} AS {name}" for total, name in zip(sums, names))
    return f"(SELECT {winner} FROM (SELECT{_LINE}{named}) AS merits)"


def _victories(merits: Sequence[str], labels: Sequence[str], spend: Spend) -> Arms:
    ties = [f"{merit} - {TIE} * ABS({merit})" for merit in merits]
    return [
        (spend(chain(" AND ", [f"{merit} >= {tie}" for tie in ties[i + 1 :]])), label)
        for i, (merit, label) in enumerate(zip(merits, labels))
    ]
