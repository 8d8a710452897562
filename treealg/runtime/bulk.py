"""Building many frozen values at once."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, batched, chain, pairwise, repeat
from typing import Any

import attrs
import numpy as np

from treealg.runtime.arrays import Array, Floats

_FEW, _WIDE = 1000, 8


def many[T](cls: type[T], count: int, *columns: Iterable[Any]) -> list[T]:
    """`list(map(cls, *columns))` for values that are plain already, several times as fast.

    A grown tree can have more nodes than rows, and calling each one's `__init__` would take
    longer than finding its split.
    """
    instances = blanks(repeat(cls, count))
    fill(cls, instances, *columns)
    return instances


def blanks(classes: Iterable[type]) -> list[Any]:
    """Instances with no fields yet, so that others can refer to them before `fill` ends them."""
    return list(map(object.__new__, classes))


def fill[T](cls: type[T], instances: Sequence[T], *columns: Iterable[Any]) -> None:
    """Give `blanks` their fields, from a column for each."""
    for setter, column in zip(_setters(cls), columns, strict=True):  # type: ignore[arg-type]
        _exhaust(map(setter, instances, column))


_exhaust = deque[None](maxlen=0).extend


@functools.cache
def _setters(cls: type) -> list[Callable[[Any, Any], None]]:
    return [getattr(cls, attribute.name).__set__ for attribute in attrs.fields(cls)]


def plain_rows(array: Array) -> list[Any]:
    """Each row of an array as a plain value: a number, or a tuple of numbers."""
    if array.ndim == 1:
        return list(array.tolist())
    if array.shape[1] >= _WIDE and array.size > _FEW:
        # Most of many classes are absent from most nodes, and all those zeros can be one object.
        is_filled, cells = array != 0, np.empty(array.shape, object)
        cells.fill(array.dtype.type(0).item())
        cells[is_filled] = array[is_filled]
        return list(map(tuple, map(np.ndarray.tolist, cells)))
    return list(zip(*array.T.tolist()))


def as_matrix(rows: Sequence[Sequence[float]]) -> Floats:
    """Equally long tuples as an array, several times as fast as `np.array`."""
    shape = len(rows), len(rows[0])
    return np.fromiter(chain.from_iterable(rows), float, shape[0] * shape[1]).reshape(shape)


def in_groups[T](items: Sequence[T], sizes: list[int]) -> list[tuple[T, ...]]:
    """Consecutive items as tuples of the given sizes."""
    if sizes.count(2) == len(sizes):
        return list(batched(items, 2, strict=True))
    return [tuple(items[start:end]) for start, end in pairwise(accumulate(sizes, initial=0))]
