"""Reading the target and the weights."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from treealg.core.plain import Level
from treealg.core.schema import Task
from treealg.data.columns import Column, distinct_of
from treealg.data.features import levels_of, require_listed
from treealg.data.spelling import as_level, require_one_spelling
from treealg.data.type_inference import MANY, require_real_text
from treealg.runtime.arrays import Array, Flags, Floats
from treealg.runtime.errors import BadValueError, counted, listed

LARGEST = 1e100
"""Targets and weights stay within this size, and its inverse, so that their squares are finite."""


@frozen(eq=False)
class Target:
    """Positions among `classes`, or numbers. Whole numbers whose task is open stay in `whole`."""

    y: Array
    classes: Sequence[Level] | None = None
    whole: Array | None = None


def _rows(marked: Flags) -> str:
    return f"{counted(int(marked.sum()), 'row')} (first at position {int(marked.argmax())})"


def require_no_gaps(columns: Sequence[Column]) -> None:
    """Refuse a target that is missing in some rows."""
    for column in columns:
        if np.count_nonzero(column.gaps):
            raise BadValueError(
                f"The target {column.name!r} is missing (None or NaN) in {_rows(column.gaps)}. "
                "Drop those rows, or fill them in."
            )


def read_target(
    columns: Sequence[Column], task: Task | None, classes: Sequence[Level] | None = None
) -> Target:
    """The target as classes or as numbers. Several columns are several numeric targets."""
    require_no_gaps(columns)
    if task == "regression" and classes is not None:
        raise BadValueError('classes= is for classification. Drop it, or drop task="regression".')
    if len(columns) > 1:
        return _several(columns, task == "classification" or classes is not None)
    (column,) = columns
    if task == "regression":
        return Target(_numbers(column))
    if classes is not None or column.order:
        return _classes(column, classes)
    if (kind := column.kind) == "text":
        if not task:
            require_real_text(column, 'task="classification"')
        require_one_spelling(column, f"classes=[{listed(levels_of(column), 100)}]")
    return (
        _classes(column, None) if task or kind in ("text", "truth values") else _undeclared(column)
    )


def _several(columns: Sequence[Column], wants_classes: bool) -> Target:
    others = [column for column in columns if column.kind == "text" or column.unit]
    if others or wants_classes:
        first = (others or columns)[0]
        cause = f"{first.name!r} holds {first.kind}" if others else "classes were asked for"
        rest = [column.name for column in columns if column is not first]
        raise BadValueError(
            f"Several targets must all be numbers, but {cause}. For classes, grow a tree for each "
            f'target: pass target={first.name!r}, ignore={rest!r}, task="classification", or give '
            "y one column."
        )
    return Target(np.column_stack([_numbers(column) for column in columns]))


def _undeclared(column: Column) -> Target:
    values = column.values
    if column.levels is not None:
        numbers = [v if isinstance(v, int) else float(v) for v in column.levels]
        # NumPy would round a mixture of negative and very large integers.
        is_huge = set(map(type, numbers)) == {int} and max(numbers) >= 2**63
        values = np.array(numbers, object if is_huge else None)[values]
    is_float = values.dtype.kind == "f"
    if column.unit or (is_float and not (np.isfinite(values) & (values == np.floor(values))).all()):
        return Target(_numbers(column))
    distinct = distinct_of(values)
    # Floats are amounts more often than not, unless they are two values or codes such as 1, 2, 3.
    is_spread = is_float and len(distinct) > 2 and distinct[-1] != distinct[0] + len(distinct) - 1
    if len(distinct) > MANY or is_spread:
        return Target(_numbers(column), whole=values.copy())
    return Target(distinct.searchsorted(values), distinct.tolist(), whole=values.copy())


def _classes(column: Column, classes: Sequence[Level] | None) -> Target:
    if classes is None and column.levels is None and column.values.dtype.kind in "iu":
        distinct = distinct_of(column.values)
        return Target(distinct.searchsorted(column.values), distinct.tolist())
    column = column.coded()
    if classes is None:
        classes = [v if isinstance(v, float) else as_level(v) for v in levels_of(column)]
    return Target(column.looked_up(require_listed(column, classes, "classes="), -1), classes)


def _numbers(column: Column) -> Floats:
    if column.kind == "text" or column.unit:
        require_real_text(column, 'task="classification"')
        raise BadValueError(
            f"The target {column.name!r} holds {column.kind} "
            f"({listed(column.coded().levels or (), 3)}), but regression needs numbers. "
            'Convert it, or pass task="classification".'
        )
    numbers = np.array(column.numbers())
    largest = np.abs(numbers).max(initial=0)
    if largest > LARGEST or 0 < largest < 1 / LARGEST:
        raise BadValueError(
            f"The target {column.name!r} reaches {largest:g} in {_rows(np.abs(numbers) == largest)}"
            f", and its size must be from {1 / LARGEST:g} to {LARGEST:g}. Rescale it, and drop "
            "any infinity."
        )
    return numbers


def read_weights(column: Column) -> Floats:
    """One weight for each row: finite, not negative, and not all zero."""
    if column.kind == "text" or column.unit:
        raise BadValueError(
            f"The weights {column.name!r} hold {column.kind} "
            f"({listed(column.coded().levels or (), 3)}). Convert them to numbers."
        )
    weights = np.array(column.numbers())
    faults = {
        "missing (NaN)": np.isnan(weights),
        "negative": weights < 0,
        f"infinite or above {LARGEST:g}": weights > LARGEST,
    }
    for fault, marked in faults.items():
        if marked.any():
            raise BadValueError(
                f"The weights {column.name!r} are {fault} in {_rows(marked)}. "
                "Correct them, or give those rows weight 0 to leave them out."
            )
    if weights.max() < 1 / LARGEST:
        raise BadValueError(
            f"The weights {column.name!r} are all zero (or below {1 / LARGEST:g}) in "
            f"{counted(len(weights), 'row')}. Give some row a positive weight."
        )
    return weights
