"""Building many frozen values at once."""

import gc
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, TypeVar

import attrs

from treealg.core.arrays import Array

T = TypeVar("T")


def many(cls: type[T], count: int, *columns: Iterable[Any]) -> list[T]:
    """`list(map(cls, *columns))` for values that are plain already, several times as fast.

    A grown tree can have more nodes than rows, and calling each one's `__init__` would take
    longer than finding its split.
    """
    instances = list(map(object.__new__, repeat(cls, count)))
    for attribute, column in zip(attrs.fields(cls), columns, strict=True):  # type: ignore[arg-type]
        deque(map(getattr(cls, attribute.name).__set__, instances, column), maxlen=0)
    return instances


@contextmanager
def collector_paused() -> Iterator[None]:
    """Hold the cycle collector off while many values, none in a cycle, are being built.

    Left on, it walks all of them again and again, which takes longer than building them.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def plain_rows(array: Array) -> list[Any]:
    """Each row of an array as a plain value: a number, or a tuple of numbers."""
    return list(array.tolist() if array.ndim == 1 else zip(*array.T.tolist()))
