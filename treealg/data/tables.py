"""Reading whatever holds a table: a data frame, an array, a dict or a list of rows."""

import sys
from collections.abc import Mapping, Sequence
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from treealg.data import frames
from treealg.data.cells import from_array, from_objects
from treealg.data.columns import Column
from treealg.data.frames import is_a
from treealg.data.source import UNREAD, Source, column_names
from treealg.runtime.arrays import Array
from treealg.runtime.errors import BadTypeError, BadValueError, counted

_PLAIN_CELLS = frozenset([float, int, str, bool, type(None)])


def is_numbers(array: object) -> bool:
    """Whether this is a plain array of numbers."""
    return type(array) is np.ndarray and array.dtype.kind in "iuf"


def read_column(name: str, values: Any) -> Column:
    """Read a series, an array or a list."""
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return from_array(name, values)
    if isinstance(values, list | tuple | range):
        return from_objects(name, values)
    if is_a(values, "pandas", "Series"):
        return frames.from_pandas_series(name, values)
    if is_a(values, "pandas.api.extensions", "ExtensionArray") or is_a(values, "pandas", "Index"):
        return frames.from_pandas_series(name, sys.modules["pandas"].Series(values))
    if is_a(values, "polars", "Series"):
        return frames.from_series(name, values)
    if is_a(values, "pyarrow", "Array", "ChunkedArray"):
        return frames.from_arrow_array(name, sys.modules["pyarrow"].chunked_array(values))
    if hasattr(values, "__array__") and np.asarray(values).ndim == 1:
        return from_array(name, np.asarray(values))
    error = BadValueError if isinstance(values, np.ndarray) else BadTypeError
    raise error(
        f"Column {name!r} must be a list, a series or a one-dimensional array, not "
        f"{type(values).__name__}{getattr(values, 'shape', '')}."
    )


def read_table(table: Any, names: Sequence[str] | None = None) -> Source:
    """A table as named columns. `names` are for columns that have none of their own."""
    if isinstance(table, Source):
        return table
    if isinstance(table, np.ndarray):
        return _from_array(table, names)
    if isinstance(table, Mapping):
        return _from_columns(table)
    if isinstance(table, list | tuple):
        return _from_rows(table, names)
    if is_a(table, "pandas", "DataFrame"):
        return frames.from_pandas(table)
    if is_a(table, "polars", "DataFrame") or is_a(table, "pyarrow", "Table"):
        return frames.from_frame(table)
    if is_a(table, "pyarrow", "RecordBatch"):
        return frames.from_frame(sys.modules["pyarrow"].table(table))
    if is_a(table, "pandas", "Series") and table.index.inferred_type == "string":
        return _from_row(table.index.tolist(), table.tolist())
    if hasattr(table, "collect") or hasattr(table, "compute"):
        fix = "It is lazy: collect or compute it first."
    elif hasattr(table, "__array__"):
        return _from_array(np.asarray(table), names)
    elif isinstance(table, str | PathLike):
        fix = f"treealg reads no files: pass pandas.read_csv({str(table)!r})."
    else:
        fix = "Sparse data is not supported: call .toarray()." if hasattr(table, "toarray") else ""
    raise BadTypeError(
        "A table is a pandas, Polars or Arrow frame, a NumPy array, a dict of columns or a list "
        f"of rows, not {type(table).__name__}. {fix}".strip()
    )


def _positional(width: int, names: Sequence[str] | None) -> Sequence[str]:
    if names is None:
        return [f"x{position}" for position in range(width)]
    if len(names) != width:
        raise BadValueError(
            f"The array has {counted(width, 'column')}, but there are "
            f"{counted(len(names), 'feature')}. Give them all, in order, or pass a data frame."
        )
    return names


def _from_array(array: Array, names: Sequence[str] | None) -> Source:
    if array.dtype.names:
        return _from_columns({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise BadValueError(
            f"An array must be rows by columns, and this one has shape {array.shape}. Reshape "
            "it: np.asarray(x).reshape(-1, 1) for one feature, or .reshape(1, -1) for one row."
        )
    if isinstance(array, np.matrix | np.memmap):
        array = np.asarray(array)

    def block(positions: Sequence[int]) -> Array | None:
        if not is_numbers(array):
            return None
        return array if positions == list(range(array.shape[1])) else array[:, positions]

    return Source(
        _positional(array.shape[1], names),
        len(array),
        lambda position, name: from_array(name, array[:, position]),
        block,
        lambda: list(array[0]),
    )


def _from_row(labels: Sequence[Any], row: Sequence[Any]) -> Source:
    def read(position: int, name: str) -> Column:
        return from_objects(name, [row[position]])

    return Source(column_names(labels), 1, read, first_row=lambda: row)


def _is_cell(value: object) -> bool:
    if type(value) in _PLAIN_CELLS or isinstance(value, str | bytes):
        return True
    return not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0


def _from_columns(table: Mapping[Any, Any]) -> Source:
    names, columns = column_names(table), list(table.values())
    if columns and all(map(_is_cell, columns)):
        return _from_row(names, columns)
    for name, column in zip(names, columns):
        if _is_cell(column):
            raise BadTypeError(
                f"Column {name!r} is the single value {column!r}, but others have several. "
                "Give a list for every column, or for one row a value for every column."
            )
        if len(column) != len(columns[0]):
            raise BadValueError(
                f"Column {name!r} has {counted(len(column), 'row')}, but {names[0]!r} has "
                f"{len(columns[0]):,}. Make them equally long, with None for gaps."
            )
    return Source(
        names,
        len(columns[0]) if columns else 0,
        lambda position, name: read_column(name, columns[position]),
        first_row=lambda: [c[0] if type(c) in (list, np.ndarray) else UNREAD for c in columns],
        may_hold=lambda values: any(values is column for column in columns),
    )


def _from_rows(rows: Sequence[Any], names: Sequence[str] | None) -> Source:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        return Source(
            column_names(keys),
            len(rows),
            lambda position, name: from_objects(name, [row.get(keys[position]) for row in rows]),
            first_row=lambda: list(map(rows[0].get, keys)),
        )
    widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else -1 for row in rows}
    if len(widths) > 1 or -1 in widths:
        raise BadValueError(
            "A list must hold rows: all dicts, or all lists of one length. Write [[1, 2]] for one "
            "row, and [[1], [2]] for one feature."
        )
    if rows:
        names = getattr(rows[0], "_fields", None) or _positional(widths.pop(), names)
    return Source(
        names or [],
        len(rows),
        lambda position, name: from_objects(name, [row[position] for row in rows]),
        first_row=lambda: rows[0],
    )
