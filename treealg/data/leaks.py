"""Finding the table's own columns among the targets, weights and extras that come beside it.

Such a column is no feature: a tree would read the answer from it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from treealg.core.schema import Continuous, Feature
from treealg.data.cells import tidied
from treealg.data.columns import Column
from treealg.data.features import decode
from treealg.data.source import Source
from treealg.data.spelling import denoted
from treealg.runtime.arrays import Array, Floats
from treealg.runtime.errors import BadValueError

FEW_ROWS = 10
"""In no more rows than this, two columns of numbers may well be equal by chance."""


@frozen(eq=False)
class Given:
    """A target, weights or an extra, and the `column` that was read for it.

    `values` is a column's name or its values, and `origin` the name that they came with, if any.
    """

    role: str
    values: Any
    origin: str | None
    column: Column


def own_columns(source: Source, names: Sequence[str], given: Sequence[Given]) -> set[str]:
    """Those of the named columns that were given beside the table too, under their own names.

    Other values under such a name may have been made from the column, or not, and are refused.
    """
    namesakes = [(one, one.origin) for one in given if one.origin and one.origin in names]
    own = {name for one, name in namesakes if _are_same(one.column, tidied(source.column(name)))}
    for one, name in namesakes:
        if name not in own:
            raise BadValueError(
                f"{one.role} is named as the table's column {name!r}, but has other values. If it "
                f"was made from that column, pass ignore=[{name!r}]. To keep the column as a "
                "feature, give the values without a name, as by .to_numpy()."
            )
    return own


def require_no_copy(
    source: Source, one: Given, column: Column, features: Sequence[Feature], matrix: Floats
) -> None:
    """Refuse values that equal a feature's, though no name says that they are that column.

    `column` is the given one in the rows of the matrix.
    """
    if len(features) < 2 or not source.may_hold(one.values):
        return
    for position in _candidates(column, features, matrix):
        name = features[position].name
        if not _are_same(column, decode(matrix[:, position], features[position])):
            continue
        is_chance = len(matrix) <= FEW_ROWS and one.column.kind != "text"
        if not is_chance or np.may_share_memory(one.column.values, source.column(name).values):
            raise BadValueError(
                f"{one.role} has the same values as the feature {name!r}. If it is that column, "
                f"pass ignore=[{name!r}]. To keep the feature, add the values to the table as "
                "another column, and give that column's name in their place."
            )


def _candidates(column: Column, features: Sequence[Feature], matrix: Floats) -> Sequence[int]:
    """The features that agree with a column in a few rows. None does with a constant one."""
    values, levels = column.values, column.levels
    highest, lowest = values.argmax(), values.argmin()
    positions: Sequence[int] = range(len(features) if values[highest] != values[lowest] else 0)
    for row in (highest, lowest, -1, len(values) // 2):
        value = values.item(row)
        if positions and value == value and (levels is None or value >= 0):
            cell = value if levels is None else denoted(levels[value])
            numbers = _rounded_as(values, matrix[row]).tolist()
            positions = [p for p in positions if _cell(features[p], numbers[p]) == cell]
    return positions


def _cell(feature: Feature, number: float) -> Any:
    if type(feature) is Continuous or number != number:
        return number
    return denoted(feature.levels[int(number)])  # type: ignore[union-attr]


def _rounded_as(model: Array, numbers: Array) -> Array:
    """The numbers in single precision, if the model is."""
    if model.dtype != np.float32:
        return numbers
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32)


def _are_same(given: Column, own: Column) -> bool:
    """Whether two columns hold the same cells, whatever their types."""
    if given.levels is None and own.levels is None:
        return np.array_equal(given.values, _rounded_as(given.values, own.values), equal_nan=True)
    codes: dict[Any, int] = {}
    ours, theirs = (
        column.looked_up(
            [codes.setdefault(denoted(v), len(codes)) for v in column.levels or ()], -1
        )
        for column in (given.coded(), own.coded())
    )
    return np.array_equal(ours, theirs)
