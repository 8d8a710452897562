"""One column as it was read, before anything says what it is for."""

from collections.abc import Iterable, Sequence
from copy import replace
from itertools import repeat
from typing import Any, Literal

import numpy as np

from treealg.core.dates import Unit, from_microseconds, show_moment
from treealg.runtime.arrays import Array, Flags, Floats
from treealg.runtime.errors import BadValueError
from treealg.runtime.records import record

EXACT_INTEGERS = 2**53
"""Every integer up to this size is a float64."""

MOST_LEVELS = 10_000
"""A partition lists every level of its feature, so a tree's size grows with their number."""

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


@record
class Column:
    """Numbers with NaN for gaps or, given `levels`, positions in them with -1 for gaps.

    `order` says what the source made of the levels: nothing, a listing, or a ranking.
    `were_integers` marks integers that gaps made float, and `was_merged` moments that were
    too close together for float64.
    """

    name: str
    values: Array
    levels: Sequence[Any] | None = None
    unit: Unit | None = None
    order: Literal["listed", "ranked"] | None = None
    were_integers: bool = False
    was_merged: bool = False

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
        if any(map(isinstance, self.levels, repeat(str))):
            return "text"
        is_boolean = self.levels and all(isinstance(level, bool) for level in self.levels)
        return "truth values" if is_boolean else "numbers"

    def take(self, rows: Array | slice) -> Column:
        """Some of the rows, with the levels that they use unless the source listed others."""
        taken = replace(self, values=self.values[rows])
        if self.were_integers and not taken.gaps.any():
            return Column(self.name, taken.values.astype(np.int64))
        if self.levels is None or self.order:
            return taken
        used = np.zeros(len(self.levels) + 1, bool)
        used[taken.values] = True
        return taken.renamed(
            level if is_used else None for level, is_used in zip(self.levels, used)
        )

    def coded(self) -> Column:
        """The column as levels."""
        if self.levels is not None:
            return self
        gaps = self.gaps
        distinct = distinct_of(self.values[~gaps])
        codes = distinct.searchsorted(self.values)
        codes[gaps] = -1
        levels = [show_moment(self.unit, v) if self.unit else v for v in distinct.tolist()]
        return Column(self.name, codes, levels)

    def as_categorical(self) -> Column:
        """A categorical whose levels are in no declared order lists those that it uses, sorted."""
        used = self.take(np.s_[:])
        levels = sorted(used.levels or (), key=level_order)
        codes = {level: code for code, level in enumerate(levels)}
        values = used.looked_up([codes[level] for level in used.levels or ()], -1)
        return Column(self.name, values, levels, order="listed")

    def renamed(self, names: Iterable[Any]) -> Column:
        """The column with a new name for each level. Equal names merge, and None is a gap."""
        codes: dict[Any, int] = {}
        recoded = [-1 if name is None else codes.setdefault(name, len(codes)) for name in names]
        values = self.looked_up(recoded, -1)
        return Column(self.name, values, list(codes), self.unit, self.order)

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
        """The column as the nearest float64."""
        if self.levels is None:
            return self.values.astype(np.float64, copy=False)
        return self.looked_up(list(map(_nearest_float, self.levels)), np.nan)

    def require_apart(self) -> Column:
        """The column, unless float64 would merge two of its values."""
        if self.levels is not None:
            merges = len(set(map(_nearest_float, self.levels))) < len(self.levels)
        else:
            merges = not fits_float(self.values) and are_merged(self.values, self.numbers())
        if merges or self.was_merged:
            raise BadValueError(
                f"Column {self.name!r} has values too close together for float64 to tell apart "
                "(integers above 2**53, say, or nanoseconds). Subtract its minimum or round it "
                f"first, or pass ignore=[{self.name!r}] if it is an identifier."
            )
        return self


def _nearest_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf


def fits_float(values: Array) -> bool:
    """Whether float64 is sure to hold each of these numbers exactly."""
    if values.dtype.kind == "f" or values.dtype.itemsize < 8 or not values.size:
        return values.dtype.itemsize <= 8
    return int(values.min()) >= -EXACT_INTEGERS and int(values.max()) <= EXACT_INTEGERS


def may_be_rounded(numbers: Array) -> bool:
    """Whether some of these numbers are so large that they may once have been other integers."""
    largest, least = np.fmax.reduce(numbers, None), np.fmin.reduce(numbers, None)
    return max(float(largest), -float(least)) >= EXACT_INTEGERS


def are_merged(values: Array, floats: Floats) -> bool:
    """Whether distinct values became the same float."""
    return len(np.unique(floats)) < len(np.unique(values))


def distinct_of(values: Array) -> Array:
    """`np.unique` of values without NaN. That hashes integers, and sorting is ten times as fast."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
