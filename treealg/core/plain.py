"""Plain values, which are all that a tree holds, and how they read as text."""

import functools
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from treealg.runtime.errors import BadTypeError

Level = str | bool | int | float
"""A level of a feature, or a class."""

type Value = Any
"""What a node predicts: a class distribution as a tuple, a number, or any other plain value."""

_SCALARS = frozenset([float, int, str, bool, type(None)])
_PUNCTUATION = frozenset(',{}"')


def plain(value: Any) -> Any:
    """The value with NumPy's numbers as Python's, and arrays and lists as tuples."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    if not isinstance(value, (list, tuple)):
        return value
    return tuple(value if _SCALARS.issuperset(map(type, value)) else map(plain, value))


def plain_tuple(values: Iterable[Any]) -> tuple[Any, ...]:
    """The values as a tuple of plain ones. A lone string is one value."""
    items = (values,) if isinstance(values, str) else as_tuple(values)
    return items if _SCALARS.issuperset(map(type, items)) else tuple(map(plain, items))


def as_tuple[T](values: Iterable[T]) -> tuple[T, ...]:
    """The parts of a node, a test or a schema, which must have been given as a collection."""
    if not hasattr(values, "__iter__"):
        raise BadTypeError(f"A list is needed here, not {values!r}. Put the items in brackets.")
    return tuple(values)


def is_number(value: object) -> bool:
    """Whether a plain value is a number. Truth values are not."""
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def show_text(value: object) -> str:
    """A name or a level on one line, in quotes where it could be misread."""
    text = str(value)
    if text and text.isprintable() and text == text.strip() and _PUNCTUATION.isdisjoint(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in quoted)


def show_number(number: float, digits: int | None = None) -> str:
    """The shortest text that reads back as this number, or its first significant digits."""
    rounded = float(number if digits is None else f"{number:.{digits}g}")
    return repr(rounded + 0.0).removesuffix(".0")


@functools.lru_cache(4096, typed=True)
def show_count(count: float) -> str:
    """A number of rows or a weight, which fractional routing can leave broken."""
    return show_number(round(count, 2)) if count >= 0.1 else show_number(count, 2)
