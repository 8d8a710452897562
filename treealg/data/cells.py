"""From arrays and from Python's own values to columns."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from functools import partial
from itertools import count
from numbers import Real
from types import NoneType
from typing import Any, Literal

import numpy as np

from treealg.core.dates import Moment, to_microseconds
from treealg.data.columns import Column, are_merged, fits_float, may_be_rounded
from treealg.runtime.arrays import Array, Flags
from treealg.runtime.errors import BadValueError, listed

_FLOATS = frozenset([float, np.float64, np.float32])
PLAIN_NUMBERS = _FLOATS | {int, np.int64, NoneType}
_composed = partial(unicodedata.normalize, "NFC")


def from_array(name: str, values: Array) -> Column:
    """Read a one-dimensional NumPy array."""
    kind = values.dtype.kind
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        return from_objects(name, values.tolist())
    if kind in "iuf":
        return Column(name, np.asarray(values))
    if kind == "b":
        return from_codes(name, values.astype(np.int64), [False, True]).take(np.s_[:])
    if kind in "mM":
        return _from_datetime64(name, values)
    return from_objects(name, values.tolist())


def _from_datetime64(name: str, values: Array) -> Column:
    is_duration = values.dtype.kind == "m"
    whole = values.astype(f"{values.dtype.kind}8[us]")
    rest = (values - whole) / np.timedelta64(1, "us")
    microseconds = whole.astype(np.int64) + rest
    merged = bool((rest > 0).any()) and are_merged(values, microseconds)
    return Column(
        name, microseconds, unit="duration" if is_duration else "datetime", was_merged=merged
    )


def from_integers(name: str, filled: Array, gaps: Flags) -> Column:
    """Read integers with gaps, at which `filled` has any value."""
    if not gaps.any():
        return Column(name, filled)
    if fits_float(filled):
        return Column(name, np.where(gaps, np.nan, filled.astype(float)), were_integers=True)
    return from_objects(name, np.ma.array(filled, mask=gaps).tolist())


def from_objects(name: str, values: Sequence[Any]) -> Column:
    """Read a sequence of Python values."""
    if len(values) and type(values[0]) is not str and (column := _from_numbers(name, values)):
        return column
    codes: dict[Any, int] = defaultdict(count().__next__)
    try:
        coded = np.fromiter(map(codes.__getitem__, values), np.int64, len(values))
    except TypeError:
        raise unreadable(name, next(v for v in values if not _is_hashable(v))) from None
    return from_codes(name, coded, list(codes))


def _is_hashable(value: object) -> bool:
    with suppress(TypeError):
        return hash(value) is not None
    return False


def _from_numbers(name: str, values: Sequence[Any]) -> Column | None:
    """Read cells that are all plain numbers or None in one call. For any others, give None."""
    types = set(map(type, values))
    if types <= PLAIN_NUMBERS:
        with suppress(OverflowError):
            numbers = np.array(values, float)
            if types & _FLOATS == types - {NoneType}:
                return Column(name, numbers)
            if not may_be_rounded(numbers):
                return Column(name, numbers, were_integers=not types & _FLOATS).take(np.s_[:])
    return None


def from_codes(
    name: str,
    codes: Array,
    distinct: Sequence[Any],
    order: Literal["listed", "ranked"] | None = None,
) -> Column:
    """Read positions in a list of distinct values, with -1 for a gap."""
    column = Column(name, codes, distinct, order=order)
    if (types := set(map(type, distinct))) <= {str, NoneType}:
        return column.renamed(distinct) if NoneType in types else column
    levels = [_plain_cell(name, value, as_text=order is not None) for value in distinct]
    column = column.renamed(levels)
    if any(isinstance(level, Moment) for level in levels):
        return _from_dates(tidied(column))
    return column


def _plain_cell(name: str, value: Any, as_text: bool) -> Any:
    """A cell as text, a number, or a date, time or duration. None is a gap."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    if isinstance(value, Real | Decimal) or (isinstance(value, Moment) and not as_text):
        return value
    if as_text:
        return str(value)
    raise unreadable(name, value)


def unreadable(name: str, value: object) -> BadValueError:
    """The error for a cell that is no number, text, truth value, date, time or duration."""
    return BadValueError(
        f"Column {name!r} holds {value!r}, a {type(value).__name__}. A cell must be a string, a "
        f"real number, a truth value or a date. Convert the column or, if it is a feature, "
        f"pass ignore=[{name!r}]."
    )


def essence(text: str) -> str:
    """Text without what no reader sees: white space around it, and how accents are encoded."""
    return _composed(text.strip())


def tidied(column: Column, declared: Collection[Any] = ()) -> Column:
    """The column with blank text as gaps, and texts of one essence all as the shortest of them.

    Texts that are `declared` stay as they are.
    """
    if column.levels is None:
        return column
    texts = [level for level in column.levels if isinstance(level, str)]
    if all(texts) and texts == list(map(_composed, map(str.strip, texts))):
        return column
    texts = sorted(set(texts).difference(declared), key=lambda text: (len(text), text))
    shortest = {essence(text): text for text in reversed(texts)} | {"": None}
    spelling = {text: shortest[essence(text)] for text in texts}
    return column.renamed(spelling.get(level, level) for level in column.levels)


def _from_dates(column: Column) -> Column:
    """A column whose levels are dates, times or durations, as microseconds."""
    assert column.levels is not None
    measures = [to_microseconds(v) if isinstance(v, Moment) else (None, v) for v in column.levels]
    examples = {unit: level for (unit, _), level in zip(measures, column.levels)}
    if len(examples) > 1:
        raise BadValueError(
            f"Column {column.name!r} mixes kinds of value, such as {listed(examples.values())}. "
            "Convert them all to one kind, with None for gaps."
        )
    numbers = column.looked_up([number for _, number in measures], np.nan)
    return Column(column.name, numbers, unit=measures[0][0])
