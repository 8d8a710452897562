"""Naming values inside an expression, with a scalar subquery or a lambda."""

import re
from collections.abc import Callable, Sequence

from treealg.core.schema import Schema
from treealg.io.sql.dialects import Dialect
from treealg.io.sql.syntax import indented

type Formula = Callable[[Sequence[str]], str]
"""SQL in terms of some values, which it gets as their names or written out."""


def bind(sql: Dialect, schema: Schema, stem: str, values: Sequence[str], formula: Formula) -> str:
    """A formula of some values' names. Each is the stem and a number, and hides no feature."""
    while any(re.fullmatch(rf"{stem}\d*", name.lower()) for name in schema.names):
        stem += "_"
    names = [sql.variable.format(stem=stem, i=i, ordinal=i + 1) for i in range(len(values))]
    return sql.let.format(
        stem=stem,
        formula=formula(names),
        values=lines(values),
        aliased=lines([f"{value} AS {name}" for value, name in zip(values, names)]),
        paths=",".join(f"{name} DOUBLE PATH '$[{i}]'" for i, name in enumerate(names)),
    )


def let(sql: Dialect, schema: Schema, stem: str, values: Sequence[str], formula: Formula) -> str:
    """A formula of some values, which are named if it would cost more to repeat them."""
    marks = [f"\0{stem}{i}\0" for i in range(len(values))]
    marked = formula(marks)
    repeated = sum((marked.count(mark) - 1) * len(value) for mark, value in zip(marks, values))
    naming = len(bind(sql, schema, stem, [""] * len(values), "".join))
    if repeated <= naming + sql.most_repeated:
        return formula(values)
    return bind(sql, schema, stem, values, formula)


def lines(values: Sequence[str]) -> str:
    """A list with each value on a line."""
    return indented(",".join(f"\n{value}" for value in values))
