"""Named columns out of whatever holds them: a data frame, an array, a dict or a list of rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealg.core.arrays import Array
from treealg.core.errors import BadTypeError, BadValueError, counted, unknown
from treealg.core.schema import require_distinct
from treealg.data import frames
from treealg.data.columns import Column, fits_float, from_array, from_objects


def column_name(name: object) -> str:
    """A column's name as text. Columns that only have a position are x0, x1 and so on."""
    return f"x{name}" if isinstance(name, Integral) else str(name)


def column_names(names: Any) -> list[str]:
    """No name, one or several, as a list."""
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    return [] if names is None else list(map(column_name, [names] if is_one else names))


@frozen(eq=False)
class Source:
    """A table whose columns are read on demand, by position.

    `block` gives several columns as one array of numbers, if the table has them so.
    """

    names: Sequence[str]
    n_rows: int
    read: Callable[[int, str], Column]
    block: Callable[[Sequence[int]], Array | None] = lambda positions: None

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each column is."""
        positions = {name: position for position, name in enumerate(self.names)}
        if len(positions) < len(self.names):
            require_distinct("column names", self.names)
        return positions

    def position(self, name: str) -> int:
        """Where a column is, or an error with the nearest name."""
        if name not in self.positions:
            raise unknown("column", name, self.names)
        return self.positions[name]

    def column(self, name: str) -> Column:
        """Read one column."""
        return self.read(self.position(name), name)

    def numbers(self, names: Sequence[str]) -> Array | None:
        """These columns as `(rows, names)` numbers that float64 holds, if they are plainly so."""
        block = self.block([self.position(name) for name in names])
        return block if block is not None and is_numbers(block) else None


def is_numbers(array: object) -> bool:
    """Whether this is a plain array of numbers that float64 holds exactly."""
    return type(array) is np.ndarray and array.dtype.kind in "iuf" and fits_float(array)


def read_column(name: str, values: Any) -> Column:
    """Read a series, an array or a list."""
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return from_array(name, values)
    if isinstance(values, list | tuple | range):
        return from_objects(name, values)
    if (column := frames.read_series(name, values)) is not None:
        return column
    if hasattr(values, "__array__") and np.ndim(values) == 1:
        return from_array(name, np.asarray(values))
    raise BadTypeError(
        f"Column {name!r} must be a list, a series or a one-dimensional array, not "
        f"{type(values).__name__}{getattr(values, 'shape', '')}."
    )


def read_table(table: Any, names: Sequence[str] | None = None) -> Source:
    """Open a table. `names` are for columns that have none of their own."""
    if isinstance(table, np.ndarray):
        return _from_array(table, names)
    if isinstance(table, Mapping):
        return _from_columns(table)
    if isinstance(table, list | tuple):
        return _from_rows(table, names)
    if (frame := frames.open_frame(table)) is not None:
        return Source(list(map(column_name, frame.labels)), len(table), frame.read, frame.block)
    if hasattr(table, "__array__"):
        return _from_array(np.asarray(table), names)
    if isinstance(table, str | PathLike):
        fix = f"treealg reads no files: pass pandas.read_csv({str(table)!r})."
    elif hasattr(table, "toarray"):
        fix = "Sparse data is not supported: call .toarray() first."
    else:
        fix = "Call .collect() first." if hasattr(table, "collect") else ""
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
            "it: x.reshape(-1, 1) for one feature, or x.reshape(1, -1) for one row."
        )
    if isinstance(array, np.matrix | np.memmap):
        array = np.asarray(array)
    everything = list(range(array.shape[1]))
    return Source(
        _positional(array.shape[1], names),
        len(array),
        lambda position, name: from_array(name, array[:, position]),
        lambda positions: array if positions == everything else array[:, positions],
    )


def _from_columns(table: Mapping[Any, Any]) -> Source:
    names, columns = list(map(column_name, table)), list(table.values())
    if columns and not any(hasattr(c, "__len__") and not isinstance(c, str) for c in columns):
        columns = [[cell] for cell in columns]
    read = [read_column(name, values) for name, values in zip(names, columns)]
    for column in read:
        if len(column) != len(read[0]):
            raise BadValueError(
                f"Column {column.name!r} has {counted(len(column), 'row')}, but {names[0]!r} has "
                f"{len(read[0]):,}. Make them equally long, with None for gaps."
            )
    return Source(names, len(read[0]) if read else 0, lambda position, name: read[position])


def _from_rows(rows: Sequence[Any], names: Sequence[str] | None) -> Source:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list({key: None for row in rows for key in row})
        return Source(
            list(map(column_name, keys)),
            len(rows),
            lambda position, name: from_objects(name, [row.get(keys[position]) for row in rows]),
        )
    widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else -1 for row in rows}
    if len(widths) > 1 or -1 in widths:
        raise BadValueError(
            "A list must hold rows: all dicts, or all lists of one length. Write [[1, 2]] for one "
            "row, and [[1], [2]] for one feature."
        )
    if not rows:
        return Source(names or [], 0, lambda position, name: from_objects(name, []))
    source = _from_columns(dict(zip(_positional(widths.pop(), names), zip(*rows))))
    return evolve(source, n_rows=len(rows))
