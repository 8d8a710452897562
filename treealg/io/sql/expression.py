"""`to_sql`: the checks, and the choice between one tree's answers and a sum of trees."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from treealg.core.ensemble import Model, as_ensemble
from treealg.core.lowering import checked_or_list
from treealg.core.nodes import leaves_of, splits_of
from treealg.core.outputs import Output, output_of, prediction_of
from treealg.core.plain import Level, Value, plain
from treealg.core.rules import rule_test
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.data.conforming import tested_features
from treealg.io.sql.columns import faults, require_distinct_names
from treealg.io.sql.conditions import Conditions
from treealg.io.sql.dialects import COMMON, DIALECTS
from treealg.io.sql.groups import with_groups
from treealg.io.sql.sums import Sum
from treealg.io.sql.syntax import budget, case, chain
from treealg.io.sql.trees import divides, tree_sql
from treealg.io.sql.weights import can_weigh, weighted_label, weighted_number
from treealg.runtime.errors import BadValueError, listed, named, require_number, unknown

MAX_SIZE = 50_000_000


def to_sql(
    tree: Model,
    proba: Level | None = None,
    *,
    dialect: str | None = None,
    max_size: int = MAX_SIZE,
) -> str:
    """One SQL expression that agrees with `predict`, or with the probability of the class `proba`.

    `dialect` is "sqlite", "duckdb", "postgres", "mysql" or "spark". With none, the text is longer,
    and runs in both SQLite and DuckDB. Past `max_size` characters it stops.

    Columns are named as the features. NULLs and unseen levels are routed as gaps, and a row that
    `predict` would refuse gives NULL. A level may have another case, or spaces around it. Numbers
    that gaps mix or an ensemble adds agree to rounding error, and all else exactly.

    A split that moves gaps whole is a CASE, and one that divides them is a weighted sum. So a tree
    is easiest to review after `route_missing(tree, by="majority")`.

    >>> stump = ta.grow(ta.dataset({"age": [20, 40, 60]}, ["no", "yes", "yes"]), routing="majority")
    >>> print(ta.to_sql(stump, dialect="postgres"))
    CASE
      WHEN "age" <= 30.0 THEN 'no'
      ELSE 'yes'
    END
    """
    # A list of rules is a CASE as it stands, and as splits it could be exponentially larger.
    trees = list(map(checked_or_list, as_ensemble(validate(tree))))
    sql = COMMON if dialect is None else named("dialect", dialect, DIALECTS)
    require_number("max_size", max_size, 1, whole=True)
    schema, tested = tree.schema, set[str]().union(*map(tested_features, trees))
    used = sorted(tested, key=schema.columns.__getitem__)
    require_distinct_names(sql, schema, used)
    refusals = [fault for name in used for fault in faults(sql, schema[name])]
    if isinstance(tree, Tree):
        text = with_groups(sql, trees[0], partial(_alone, trees[0], plain(proba), max_size))
    else:
        members = [(member, Conditions(sql, member.schema, schema)) for member in trees]
        text = _summed(Sum(sql, tree, members, max_size), plain(proba))
    return budget(max_size)(_unless(refusals, text))


def _unless(refusals: Sequence[str], text: str) -> str:
    return case([(chain(" OR ", refusals), "NULL")] if refusals else [], text)


def _alone(tree: Tree, proba: Level | None, max_size: int, conditions: Conditions) -> str:
    """A tree nested, or as the weights of its leaves if it is small and divides gaps."""
    sql, values = conditions.sql, [leaf.value for leaf in leaves_of(tree.root)]
    output = output_of(tree.schema, values)
    answer = _answerer(tree.schema, output, values, proba)
    mixes = output in ("distribution", "number") and divides(tree)
    is_small = mixes and sql is not COMMON and can_weigh(tree)
    room = max(max_size, MAX_SIZE) if is_small else max_size  # Only the shorter form must fit.
    if mixes and output == "distribution" and proba is None:
        text = _summed(Sum(sql, as_ensemble(tree), [(tree, conditions)], room), None)
        return _clearer(text, weighted_label(conditions, tree, room)) if is_small else text
    text = tree_sql(conditions, tree, answer, room, mixes)
    if is_small:
        text = _clearer(text, weighted_number(conditions, tree, answer))
    return sql.result.format(text) if isinstance(answer(values[0]), float) else text


def _clearer(nested: str, weighted: str) -> str:
    """The shorter form, except that a few lines are easier to review nested."""
    return nested if len(nested) <= max(len(weighted), 250) else weighted


def _summed(writer: Sum, proba: Level | None) -> str:
    classes = writer.model.schema.classes
    if proba is None and classes is not None:
        _require_one_type(classes)
        text = writer.label()
    else:
        number = writer.number() if proba is None else writer.share(_position(classes, proba))
        text = writer.sql.result.format(number)
    spend, refusals = budget(writer.max_size), []
    for tree, conditions in writer.trees:
        if _may_refuse(tree):
            zero = tree_sql(conditions, tree, lambda _: 0.0, writer.max_size)
            refusals.append(f"{spend(zero)} IS NULL")
    return _unless(refusals, text)


def _may_refuse(tree: Tree) -> bool:
    if rules := rule_test(tree.root):
        return bool(getattr(rules, "needs", ()))
    return not all(split.routing.shares for split in splits_of(tree.root))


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
