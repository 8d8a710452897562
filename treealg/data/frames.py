"""Reading pandas, Polars and Arrow. None of them is imported unless the caller has done so."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealg.core.arrays import Array
from treealg.data.columns import EXACT_INTEGERS, Column, from_array, from_codes, from_objects


@frozen
class Frame:
    """A data frame's column labels, and ways to read one column or a block of numeric ones."""

    labels: Sequence[object]
    read: Callable[[int, str], Column]
    block: Callable[[Sequence[int]], Array | None]


def _is_pandas(value: object, *kinds: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, k) for k in kinds))


def _if_exact(block: Array, is_integer: Sequence[bool]) -> Array | None:
    """The block, unless a column of integers may have been rounded on its way in."""
    if block.dtype.kind == "f" and any(is_integer):
        rounded = np.abs(block[:, np.flatnonzero(is_integer)]) >= EXACT_INTEGERS
        return None if rounded.any() else block
    return block


def open_frame(table: Any) -> Frame | None:
    """The table as a Frame, if it is a data frame."""
    # pandas is read directly: its columns may hold any object, and its labels need not be text.
    if _is_pandas(table, "DataFrame"):
        return Frame(
            table.columns.tolist(),
            lambda position, name: _from_pandas(name, table[table.columns[position]]),
            lambda positions: _pandas_block(table, positions),
        )
    import narwhals as nw

    if nw.dependencies.is_pyarrow_table(table) and len(set(names := table.column_names)) < len(
        names
    ):
        return Frame(names, lambda position, name: from_objects(name, []), lambda positions: None)
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return None
    labels = frame.columns
    return Frame(
        labels,
        lambda position, name: _from_narwhals(name, frame.get_column(labels[position])),
        lambda positions: _narwhals_block(frame, [labels[position] for position in positions]),
    )


def read_series(name: str, values: Any) -> Column | None:
    """The values as a Column, if they are a data frame's series."""
    if _is_pandas(values, "Series"):
        return _from_pandas(name, values)
    if _is_pandas(values, "Categorical", "Index"):
        return _from_pandas(name, sys.modules["pandas"].Series(values))
    import narwhals as nw

    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(values, pyarrow.Array):
        values = pyarrow.chunked_array([values])
    series = nw.from_native(values, series_only=True, pass_through=True)
    return _from_narwhals(name, series) if isinstance(series, nw.Series) else None


def _pandas_block(table: Any, positions: Sequence[int]) -> Array | None:
    dtypes = table.dtypes.to_numpy()[positions]
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(dtypes)):
        return None
    chosen = table if positions == list(range(table.shape[1])) else table.take(positions, axis=1)
    return _if_exact(chosen.to_numpy(), [dtype.kind != "f" for dtype in dtypes])


def _narwhals_block(frame: Any, names: Sequence[str]) -> Array | None:
    schema = frame.schema
    is_integer = [schema[name].is_integer() for name in names]
    if not names or not all(i or schema[n].is_float() for i, n in zip(is_integer, names)):
        return None
    return _if_exact((frame if names == frame.columns else frame[names]).to_numpy(), is_integer)


def _from_pandas(name: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_array(name, series.to_numpy())
    if dtype.name == "category":
        codes, levels = series.array.codes.astype(np.int64), dtype.categories.tolist()
        return from_codes(name, codes, levels, "ranked" if dtype.ordered else "listed")
    if dtype.kind == "f":
        return Column(name, series.to_numpy(np.float64, na_value=np.nan))
    if getattr(dtype, "tz", None):
        return evolve(from_array(name, series.dt.tz_convert(None).to_numpy()), unit="utc")
    if dtype.name.startswith("period"):
        return from_array(name, series.dt.to_timestamp().to_numpy())
    codes, distinct = series.factorize()
    return from_codes(name, codes, distinct.tolist())


def _from_narwhals(name: str, series: Any) -> Column:
    import narwhals as nw

    dtype = series.dtype
    if dtype.is_float() or (dtype.is_integer() and not series.null_count()):
        return from_array(name, series.to_numpy())
    if dtype in (nw.Datetime, nw.Date, nw.Duration):
        column = from_array(name, series.to_numpy())
        return evolve(column, unit="utc") if getattr(dtype, "time_zone", None) else column
    if dtype == nw.Enum:
        return from_codes(name, _codes(series, dtype.categories), dtype.categories, "listed")
    if dtype == nw.Categorical and getattr(series.to_native(), "num_chunks", 0):
        # An Arrow dictionary, whose order means something only if it says so.
        native = series.to_native().combine_chunks()
        codes = native.indices.cast("int64").fill_null(-1).to_numpy()
        column = from_codes(name, codes, native.dictionary.to_pylist(), "ranked")
        return column if native.type.ordered else evolve(column, order=None).take(np.s_[:])
    if dtype in (nw.String, nw.Categorical):
        distinct = series.cast(nw.String).drop_nulls().unique().to_list()
        return from_codes(name, _codes(series, distinct), distinct)
    return from_objects(name, series.to_list())


def _codes(series: Any, distinct: Sequence[str]) -> Array:
    import narwhals as nw

    if not distinct:
        return np.full(len(series), -1)
    positions = list(range(len(distinct)))
    codes = series.cast(nw.String).replace_strict(list(distinct), positions, return_dtype=nw.Int64)
    return np.asarray(codes.fill_null(-1).to_numpy())
