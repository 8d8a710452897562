"""What a tree's values are: distributions, labels, numbers, or something else."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from typing import Literal, cast

from treealg.core.plain import Value, is_number, show_number, show_text
from treealg.core.schema import Schema
from treealg.runtime.errors import named

type Output = Literal["distribution", "label", "number", "other"]
"""Distributions and numbers (or equally long tuples of them) can be mixed; the others cannot."""

_NUMBERS = frozenset([int, float])


def output_of(schema: Schema, values: Sequence[Value]) -> Output:
    """The kind that all these values share."""
    classes, types = schema.classes or (), set(map(type, values))
    if types == {tuple}:
        lengths = set(map(len, values))
        if len(lengths) > 1 or not _NUMBERS.issuperset(map(type, chain.from_iterable(values))):
            return "other"
        return "distribution" if classes and lengths == {len(classes)} else "number"
    if types <= set(map(type, classes)) and set(values) <= set(classes):
        return "label"
    return "number" if types <= _NUMBERS else "other"


def prediction_of(schema: Schema, value: Value) -> Value:
    """What `predict` answers for a value: a distribution's label, or else the value itself."""
    return schema.label(value) if output_of(schema, [value]) == "distribution" else value


type By = Literal["label", "value"]
"""What two leaves must share to count as the same: what `predict` answers, or their whole value."""


def answers(schema: Schema, by: By) -> Callable[[Value], Value]:
    """The function that gives a value's label, or the value itself."""
    choices = {"label": cache(partial(prediction_of, schema)), "value": lambda value: value}
    return cast(Callable[[Value], Value], named("comparison by", by, choices))


def show_value(schema: Schema, value: Value) -> str:
    """A value's prediction as text, with numbers to six digits or to the whole number."""
    if output_of(schema, [value]) == "distribution":
        return show_text(schema.label(value))
    if isinstance(value, tuple):
        return f"({', '.join(show_value(schema, part) for part in value)})"
    if is_number(value) and value not in (schema.classes or ()):
        return show_number(round(value, 2)) if abs(value) >= 1e4 else show_number(value, 6)
    return show_text(value)
