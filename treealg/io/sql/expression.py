"""`to_sql`: an arm for each leaf, or if gaps divide rows, a sum with a product for each."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from treealg.core.ensemble import Ensemble, Model, as_ensemble
from treealg.core.lowering import checked_or_list
from treealg.core.nodes import leaves_of
from treealg.core.outputs import Output, output_of, prediction_of
from treealg.core.plain import Level, Value, plain
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.data.conforming import tested_features
from treealg.io.sql.columns import is_unreadable, require_distinct_names
from treealg.io.sql.rules import SqlRule, sql_rules
from treealg.io.sql.sums import sum_sql
from treealg.io.sql.syntax import case, chain, literal
from treealg.io.sql.values import (
    LINE,
    Arms,
    best_class,
    budget,
    divides,
    first_match,
    mixture,
    refusals,
    rules_within,
)
from treealg.runtime.arrays import lowest_tie
from treealg.runtime.errors import BadValueError, listed, require_number, unknown

MAX_SIZE = 50_000_000


def to_sql(tree: Model, proba: Level | None = None, *, max_size: int = MAX_SIZE) -> str:
    """One SQL expression that agrees with `predict`, or with the probability of the class `proba`.

    It runs in SQLite 3.38 or later and DuckDB, on columns named as the features. NULLs and unseen
    levels are routed as gaps, and a row that `predict` would refuse gives NULL. Numbers that gaps
    mix agree to rounding error, and all else exactly. Past `max_size` characters it stops.
    An ensemble is a sum with a term for each tree, and its link may need `EXP` and `LN`.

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
    trees = list(map(checked_or_list, as_ensemble(validate(tree))))
    require_number("max_size", max_size, 1, whole=True)
    schema, tested = tree.schema, set[str]().union(*map(tested_features, trees))
    used = sorted(tested, key=schema.columns.__getitem__)
    require_distinct_names(schema, used)
    guard = (
        [(chain(" OR ", [is_unreadable(schema[name]) for name in used]), "NULL")] if used else []
    )
    if isinstance(tree, Ensemble):
        if proba is None:
            _require_one_type(schema.classes or ())
        position = None if proba is None else _position(schema.classes, plain(proba))
        arms, otherwise = sum_sql(tree, position, max_size)
    else:
        arms, otherwise = _tree_sql(trees[0], plain(proba), max_size)
    return budget(max_size)(case(guard + arms, otherwise, LINE))


def _tree_sql(tree: Tree, proba: Level | None, max_size: int) -> tuple[Arms, str]:
    values = [leaf.value for leaf in leaves_of(tree.root)]
    output = output_of(tree.schema, values)
    answer, spend = _answerer(tree.schema, output, values, proba), budget(max_size)
    if output in ("label", "other") or not divides(tree):
        return first_match(sql_rules(tree, tree.schema, in_order=True), answer, spend)
    found = rules_within(tree, False, budget(max_size), tree.schema)
    if output == "distribution" and proba is None:
        return refusals(found), _label(tree.schema, found, max_size)
    return refusals(found), mixture(found, answer, spend)


def _position(classes: tuple[Level, ...] | None, proba: Level) -> int:
    if classes is None:
        raise BadValueError("This tree's leaves hold no class distributions. Leave out proba=.")
    if proba not in classes:
        raise unknown("class", proba, classes)
    return classes.index(proba)


def _answerer(
    schema: Schema, output: Output, values: Sequence[Value], proba: Level | None
) -> Callable[[Value], Any]:
    """The function from a leaf's value to what the expression gives there."""
    if proba is not None:
        position = _position(schema.classes if output in ("distribution", "label") else None, proba)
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


def _label(schema: Schema, found: Sequence[SqlRule], max_size: int) -> str:
    """The class with the best merit in the mixture. Between two, one sum tells."""
    *labels, last = map(literal, schema.classes or ())
    spend = budget(max_size)
    merits = {
        rule.leaf.value: schema.merits(np.array(rule.leaf.value, float)).tolist()
        for rule in found
        if rule.leaf
    }
    if len(labels) < 2:
        lead = mixture(found, lambda v: float(merits[v][0] - lowest_tie(merits[v][-1])), spend)
        return case([(f"{lead} >= 0", label) for label in labels], last)
    sums = [mixture(found, lambda v: merits[v][i], spend) for i in range(len(labels) + 1)]  # noqa: B023
    return best_class(schema, sums, max_size)
