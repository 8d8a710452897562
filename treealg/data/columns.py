"""One column as it was read, before anything says what it is for."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
from attrs import evolve, frozen

from treealg.core.arrays import Array, Flags, Floats, Ints
from treealg.core.errors import BadValueError, listed
from treealg.core.moments import Moment, Unit, from_microseconds, show_moment, to_microseconds

EXACT_INTEGERS = 2**53
"""Every integer up to this size is a float64."""

KINDS = {
    None: "numbers",
    "datetime": "dates",
    "utc": "dates with a time zone",
    "time": "times of day",
    "duration": "durations",
}


def level_order(level: Any) -> tuple[bool, Any]:
    """The key that sorts levels: numbers before text."""
    return isinstance(level, str), level


@frozen(eq=False)
class Column:
    """Numbers with NaN for gaps or, given `levels`, positions in them with -1 for gaps.

    `order` says what the source made of the levels: nothing, a listing, or a ranking.
    """

    name: str
    values: Array
    levels: Sequence[Any] | None = None
    unit: Unit | None = None
    order: Literal["listed", "ranked"] | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def gaps(self) -> Flags:
        """Which rows lack a value."""
        gaps: Flags = np.isnan(self.values) if self.levels is None else self.values < 0
        return gaps

    @property
    def kind(self) -> str:
        """What the column holds, in words."""
        if self.levels is None:
            return KINDS[self.unit]
        if any(isinstance(level, str) for level in self.levels):
            return "text"
        is_boolean = self.levels and all(isinstance(level, bool) for level in self.levels)
        return "truth values" if is_boolean else "numbers"

    def take(self, rows: Array | slice) -> "Column":
        """Some of the rows, with the levels that they use unless the source listed others."""
        taken = evolve(self, values=self.values[rows])
        if self.levels is None or self.order:
            return taken
        used = set(np.unique(taken.values).tolist())
        return taken.renamed(v if code in used else None for code, v in enumerate(self.levels))

    def coded(self) -> "Column":
        """The column as levels."""
        if self.levels is not None:
            return self
        known = ~self.gaps
        codes = np.full(len(self), -1)
        distinct = np.unique(self.values[known])
        codes[known] = np.searchsorted(distinct, self.values[known])
        levels = [show_moment(self.unit, v) if self.unit else v for v in distinct.tolist()]
        return Column(self.name, codes, levels)

    def renamed(self, names: Iterable[Any]) -> "Column":
        """The column with a new name for each level. Equal names merge, and None is a gap."""
        codes: dict[Any, int] = {}
        recoded = [-1 if name is None else codes.setdefault(name, len(codes)) for name in names]
        return evolve(self, values=self.looked_up(recoded, -1), levels=list(codes))

    def looked_up(self, per_level: Sequence[Any], gap: Any, dtype: Any = None) -> Array:
        """For each row, the item of its level, or `gap`."""
        items: Array = np.array([*per_level, gap], dtype).take(self.values)
        return items

    def cells(self) -> Array:
        """The column as an array that reads back as it, with None or NaN for gaps."""
        if self.levels is not None:
            return self.looked_up(self.levels, None, object)
        if self.unit is None:
            return self.values.copy()
        moments = [
            from_microseconds(self.unit, v) if v == v else None for v in self.values.tolist()
        ]
        return np.array(moments, object)

    def numbers(self) -> Floats:
        """The column as float64, unless that would merge two of its values."""
        if self.levels is not None:
            try:
                numbers = list(map(float, self.levels))
            except OverflowError:
                raise _too_fine(self.name) from None
            if len(set(numbers)) < len(numbers):
                raise _too_fine(self.name)
            return self.looked_up(numbers, np.nan)
        floats: Floats = self.values.astype(np.float64, copy=False)
        if not fits_float(self.values):
            _require_apart(self.name, self.values, floats)
        return floats


def fits_float(values: Array) -> bool:
    """Whether float64 is sure to hold each of these numbers exactly."""
    if values.dtype.kind == "f" or values.dtype.itemsize < 8 or not values.size:
        return values.dtype.itemsize <= 8
    return bool(values.min() >= -EXACT_INTEGERS and values.max() <= EXACT_INTEGERS)


def _too_fine(name: str) -> BadValueError:
    return BadValueError(
        f"Column {name!r} has values too large, or too close together, for float64 to tell apart "
        "(integers above 2**53, say, or nanoseconds). Subtract its minimum or round it first, "
        f"or pass ignore=[{name!r}] if it is an identifier."
    )


def _require_apart(name: str, values: Array, floats: Floats) -> None:
    if len(np.unique(floats)) < len(np.unique(values)):
        raise _too_fine(name)


def from_array(name: str, values: Array) -> Column:
    """Read a one-dimensional NumPy array."""
    kind = values.dtype.kind
    if isinstance(values, np.ma.MaskedArray):
        return from_objects(name, values.tolist())
    if kind in "iuf":
        return Column(name, values)
    if kind == "b":
        return from_codes(name, values.astype(np.int64), [False, True]).take(np.s_[:])
    if kind in "mM":
        return _from_clock(name, values)
    return from_objects(name, values.tolist())


def _from_clock(name: str, values: Array) -> Column:
    is_duration = values.dtype.kind == "m"
    whole = values.astype(f"{values.dtype.kind}8[us]")
    rest = (values - whole) / np.timedelta64(1, "us")
    microseconds = whole.astype(np.int64) + rest
    if (rest > 0).any():
        _require_apart(name, values, microseconds)
    return Column(name, microseconds, unit="duration" if is_duration else "datetime")


def from_objects(name: str, values: Sequence[Any]) -> Column:
    """Read a sequence of Python values."""
    if set(map(type, values)) == {float}:
        return Column(name, np.array(values))
    try:
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise unreadable(name, next(v for v in values if type(v).__hash__ is None)) from None
    return from_codes(name, np.fromiter(map(codes.get, values), np.int64, len(values)), list(codes))


def from_codes(
    name: str,
    codes: Ints,
    distinct: Sequence[Any],
    order: Literal["listed", "ranked"] | None = None,
) -> Column:
    """Read positions in a list of distinct values, with -1 for a gap."""
    cells = [_cell(name, value, as_text=order is not None) for value in distinct]
    column = Column(name, codes, distinct, order=order).renamed(_one_spelling(cells))
    if any(isinstance(cell, Moment) for cell in cells):
        return _from_moments(column)
    return column


def _cell(name: str, value: Any, as_text: bool) -> Any:
    """A value as text, a number or a moment. None is a gap."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        return value if value.strip() else None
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
        f"real number, a truth value or a date. Convert the column, or pass ignore=[{name!r}]."
    )


def _one_spelling(cells: Sequence[Any]) -> list[Any]:
    """Texts that differ only in the white space around them, all as the shortest of them."""
    texts = sorted((cell for cell in cells if isinstance(cell, str)), key=lambda t: (len(t), t))
    spelling = {text.strip(): text for text in reversed(texts)}
    return [spelling[cell.strip()] if isinstance(cell, str) else cell for cell in cells]


def _from_moments(column: Column) -> Column:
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
