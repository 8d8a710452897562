"""Between columns and features: deciding a column's kind, and coding it as numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treealg.core.plain import Level
from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Ordinal
from treealg.data.cells import PLAIN_NUMBERS, essence
from treealg.data.columns import EXACT_INTEGERS, KINDS, MOST_LEVELS, Column, level_order
from treealg.data.type_inference import (
    cleaned,
    is_marker,
    parsed,
    reads_as_date,
    reads_as_number,
    require_real_text,
    without_markers,
)
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError, BudgetError, counted, listed

_SIMPLE = PLAIN_NUMBERS | {str, bool}


def as_level(value: Any) -> Level:
    """A cell as a level. A gap makes a column of integers float, so whole numbers are integers."""
    if isinstance(value, str | int):
        return value
    return int(value) if float(value).is_integer() else float(value)


def levels_of(column: Column) -> list[Any]:
    """A column's levels in their declared order, or else sorted."""
    levels = list(column.coded().levels or ())
    return levels if column.order else sorted(levels, key=level_order)


def infer_feature(column: Column, markers: Sequence[Level]) -> Feature:
    """The feature that an undeclared column is."""
    column = cleaned(column, markers)
    if column.order:
        return declare_feature(column, Ordinal if column.order == "ranked" else Nominal, markers)
    if (kind := column.kind) == "text":
        require_real_text(column, f"nominal=[{column.name!r}]")
    # Text that is all gaps has no levels, and so takes a column of any kind later.
    if kind in ("text", "truth values") or column.levels == []:
        return declare_feature(column, Nominal, markers)
    column.require_apart()
    return Continuous(column.name, column.unit, na_values=tuple(markers))


def declare_feature(
    column: Column,
    kind: type[Discrete],
    markers: Sequence[Level],
    levels: Sequence[Level] | None = None,
) -> Discrete:
    """A coded column without markers as a feature of this kind, with these levels or its own."""
    name = column.name
    if (count := len(levels or column.levels or ())) > MOST_LEVELS:
        raise BudgetError(
            f"Column {name!r} has {count:,} levels, and the limit is {MOST_LEVELS:,}. Pass "
            f"ignore=[{name!r}] if it is an identifier or free text, or group its levels first."
        )
    if levels is not None:
        require_listed(column, levels, f"{kind.__name__.lower()}=")
    elif kind is Ordinal and column.kind == "text" and not column.order:
        raise BadValueError(
            f"Column {name!r} is text, which has no order of its own. List its levels from the "
            f"lowest up: ordinal={{{name!r}: [{listed(levels_of(column))}]}}."
        )
    else:
        levels = list(map(as_level, levels_of(column)))
    return kind(name, levels, na_values=tuple(markers))


def positions_among(values: Sequence[Any], levels: Sequence[Level]) -> list[int]:
    """Each value's position, or -1. Only a text's essence and a number's value matter."""
    codes = dict(zip(levels, range(len(levels))))
    positions = [codes.get(value, -1) for value in values]
    if -1 not in positions:
        return positions
    loose = {_loosely(level): code for level, code in codes.items()}
    return [p if p >= 0 else loose.get(_loosely(v), -1) for p, v in zip(positions, values)]


def _loosely(value: Any) -> Level:
    return essence(value) if isinstance(value, str) else as_level(value)


def require_listed(column: Column, levels: Sequence[Level], setting: str) -> list[int]:
    """Where a coded column's levels are among the declared ones, which must hold all it uses."""
    positions = positions_among(column.levels or (), levels)
    if -1 in positions and (rows := column.looked_up([p < 0 for p in positions], False)).any():
        unlisted = [(column.levels or ())[code] for code in np.unique(column.values[rows])]
        raise BadValueError(
            f"Column {column.name!r} has {listed(unlisted)} in {counted(rows.sum(), 'row')}, but "
            f"{setting} lists only {listed(levels, 10)}. Add them there, or correct the rows."
        )
    return positions


def encode(column: Column, feature: Feature) -> Floats:
    """A column as its feature's numbers: values or positions of levels, with NaN for gaps."""
    column = without_markers(column, feature.na_values)
    if isinstance(feature, Discrete):
        return _encode_levels(column, feature)
    column = parsed(column) if feature.na_values else column
    if column.kind == "text" or column.unit != feature.unit:
        _require_empty(column, KINDS[feature.unit])
        return np.full(len(column), np.nan)
    return column.numbers()


def _encode_levels(column: Column, feature: Discrete) -> Floats:
    if feature.na_values and not any(isinstance(level, str) for level in feature.levels):
        column = parsed(column)
    coded = column.coded()
    positions = positions_among(coded.levels or (), feature.levels)
    if -1 not in positions:
        return coded.looked_up(positions, np.nan, np.float64)
    if is_text := {isinstance(level, str) for level in feature.levels}:
        expected = Column(feature.name, np.empty(0), feature.levels).kind
        is_other_kind = (coded.kind == "text") not in is_text
        is_other_kind |= expected == "truth values" and not set(coded.levels or ()) <= {0, 1}
        if is_other_kind or (column.unit and not any(map(reads_as_date, feature.levels))):
            _require_empty(column, expected)
    return coded.looked_up([p if p >= 0 else np.nan for p in positions], np.nan, np.float64)


def encode_plain(cell: Any, feature: Feature) -> float | None:
    """What `encode` makes of a cell that is a level or a number as it stands, or else None."""
    if cell is None:
        return np.nan
    if feature.na_values and type(cell) in _SIMPLE and is_marker(cell, feature.na_values):
        return None
    if isinstance(feature, Discrete):
        return feature.codes.get(cell) if type(cell) in (str, int, bool) else None
    is_plain = type(cell) in PLAIN_NUMBERS and not feature.unit
    return cell if is_plain and (type(cell) is not int or abs(cell) < EXACT_INTEGERS) else None


def _require_empty(column: Column, expected: str) -> None:
    """Only a column that is all gaps, and so has no kind, may differ from its feature."""
    if not column.gaps.all():
        levels = column.take(~column.gaps).coded().levels or ()
        examples = sorted(levels, key=reads_as_number)
        raise BadValueError(
            f"Column {column.name!r} holds {column.kind} ({listed(examples, 3)}), but it held "
            f"{expected} when the tree was made. Convert the column to {expected}, with None or "
            "NaN for gaps."
        )


def decode(numbers: Floats, feature: Feature) -> Column:
    """The column that `encode` turns into these numbers."""
    if isinstance(feature, Continuous):
        return Column(feature.name, numbers, unit=feature.unit)
    return Column(feature.name, np.nan_to_num(numbers, nan=-1).astype(np.int64), feature.levels)
