"""Between columns and features: deciding a column's kind, and coding it as numbers."""

import math
from collections.abc import Sequence
from copy import replace
from itertools import repeat
from typing import Any

import numpy as np

from treealg.core.dates import Unit
from treealg.core.plain import Level
from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Ordinal
from treealg.data.cells import PLAIN_NUMBERS, from_objects, tidied
from treealg.data.columns import EXACT_INTEGERS, KINDS, MOST_LEVELS, Column, level_order
from treealg.data.spelling import (
    as_level,
    denoted,
    positions_among,
    require_exact_spelling,
    require_one_spelling,
)
from treealg.data.type_inference import (
    cleaned,
    is_marker,
    parsed,
    reads_as_date,
    reads_as_number,
    require_no_identifier,
    require_real_text,
    without_markers,
)
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError, BudgetError, counted, listed, unknown

_SIMPLE = PLAIN_NUMBERS | {str, bool}


def levels_of(column: Column) -> list[Any]:
    """A column's levels in their declared order, or else sorted."""
    levels = list(column.coded().levels or ())
    are_texts = all(map(isinstance, levels, repeat(str)))
    return levels if column.order else sorted(levels, key=None if are_texts else level_order)


def infer_feature(column: Column, markers: Sequence[Level]) -> Feature:
    """The feature that an undeclared column is."""
    column = cleaned(column, markers)
    if column.order:
        return declare_feature(column, Ordinal if column.order == "ranked" else Nominal, markers)
    if (kind := column.kind) == "text":
        declaration = f"nominal=[{column.name!r}]"
        require_real_text(column, declaration)
        require_no_identifier(column)
        if len(column.levels or ()) <= MOST_LEVELS:
            require_one_spelling(column, declaration)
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
            f"lowest up: ordinal={{{name!r}: [{listed(levels_of(column), 100)}]}}."
        )
    else:
        levels = [v if type(v) is str else as_level(v) for v in levels_of(column)]
    return kind(name, levels, na_values=tuple(markers))


def require_listed(column: Column, levels: Sequence[Level], setting: str) -> list[int]:
    """Where a coded column's levels are among the declared ones, which must hold all it uses."""
    positions = positions_among(column.name, column.levels or (), levels)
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
    column = parsed(tidied(column)) if feature.na_values else tidied(column)
    if column.kind == "text" or column.unit != feature.unit:
        require_empty(column, KINDS[feature.unit])
        return np.full(len(column), np.nan)
    if feature.exact and column.values.dtype == np.float32:
        raise BadValueError(
            f"Column {column.name!r} is float32, which the imported pipeline would round in "
            "another way. Import it with from_sklearn(pipeline, dtype=X.dtypes), where X is what "
            "it was fitted on, or convert the rows to float64."
        )
    numbers = column.numbers()
    if feature.finite and (count := int(np.isinf(numbers).sum())):
        raise BadValueError(
            f"Column {column.name!r} has infinity in {counted(count, 'row')}, and the model reads "
            "only finite numbers there. Clip the column, as with numpy.clip(column, -1e300, 1e300)."
        )
    return numbers


def _encode_levels(column: Column, feature: Discrete) -> Floats:
    coded = column.coded()
    if feature.truncates:
        coded = coded.renamed(map(_truncated, coded.levels or ()))
    positions = list(map(feature.codes.get, coded.levels or ()))
    if None not in positions:
        return coded.looked_up(positions, np.nan, np.float64)
    # What a categorical lists but no row holds can be neither unclear nor of the wrong kind.
    coded = replace(coded, order=None).take(np.s_[:])
    if feature.exact:
        require_exact_spelling(feature.name, coded.levels or (), feature.levels)
    coded = tidied(coded, [*feature.levels, *_unlisted_blanks(coded, feature)])
    values = coded.levels or ()
    found = positions_among(feature.name, values, feature.levels)
    unseen = [value for value, position in zip(values, found) if position < 0]
    if unseen and feature.levels and _is_other_kind(column.unit, values, unseen, feature):
        expected = Column(feature.name, np.empty(0), feature.typed_levels).kind
        require_empty(column if column.unit else coded, expected)
    unlisted = np.nan if feature.other is None else feature.codes[feature.other]
    return coded.looked_up([p if p >= 0 else unlisted for p in found], np.nan, np.float64)


def _truncated(value: Any) -> Any:
    return value if isinstance(value, str) or not abs(value) < math.inf else int(value)


def _unlisted_blanks(coded: Column, feature: Discrete) -> list[str]:
    """Blank text is a gap, except to a feature of texts that has a level for all unlisted ones."""
    if feature.other is None or not any(isinstance(v, str) for v in feature.typed_levels):
        return []
    return [value for value in coded.levels or () if isinstance(value, str) and not value.strip()]


def _is_other_kind(
    unit: Unit | None, values: Sequence[Any], unseen: Sequence[Any], feature: Discrete
) -> bool:
    """Whether values that are no levels show a column of another kind, and not just new levels."""
    if unit:
        return not any(map(reads_as_date, feature.typed_levels))
    if all(isinstance(level, bool) for level in feature.typed_levels):
        return not set(map(denoted, unseen)) <= {False, True}
    level_kinds = {isinstance(level, str) for level in feature.typed_levels}
    if True not in level_kinds and any(isinstance(denoted(value), str) for value in unseen):
        return True
    # With markers, a column of numbers is expected to come as text.
    is_text = any(isinstance(value, str) for value in values)
    is_expected = is_text in level_kinds or (is_text and bool(feature.na_values))
    return not is_expected and len(unseen) == len(values)


def require_levels(feature: Discrete, values: Sequence[Any]) -> None:
    """Refuse values that are neither gaps nor the feature's levels, spelt as it spells them."""
    column = tidied(from_objects(feature.name, values), feature.levels)
    for value in without_markers(column, feature.na_values).coded().levels or ():
        if as_level(value) not in feature.codes:
            raise unknown(f"{feature.name!r} level", value, feature.levels)


def encode_plain(cell: Any, feature: Feature) -> float | None:
    """What `encode` makes of a cell that is a level or a number as it stands, or else None."""
    if cell is None:
        return np.nan
    if feature.na_values and type(cell) in _SIMPLE and is_marker(cell, feature.na_values):
        return None
    if isinstance(feature, Discrete):
        return feature.codes.get(cell) if type(cell) in (str, int, bool) else None
    is_plain = type(cell) in PLAIN_NUMBERS and not feature.unit and not feature.exact
    if is_plain and feature.finite and abs(cell) == math.inf:
        return None
    return cell if is_plain and (type(cell) is not int or abs(cell) < EXACT_INTEGERS) else None


def require_empty(column: Column, expected: str) -> None:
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
