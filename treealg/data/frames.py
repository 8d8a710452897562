"""Reading data frames: pandas directly, and Polars and Arrow through narwhals.

narwhals has no call that gives a text column's codes, so each library is asked for those itself.
"""

import sys
from collections.abc import Mapping, Sequence
from copy import replace
from typing import Any

import numpy as np
lazy import narwhals as nw

from treealg.core.schema import require_distinct
from treealg.data.arrow_text import from_text, from_texts
from treealg.data.cells import from_array, from_codes, from_integers, from_objects, tidied
from treealg.data.columns import Column, may_be_rounded
from treealg.data.source import SHORT, Source, column_names
from treealg.runtime.arrays import Array


def is_a(value: object, library: str, *kinds: str) -> bool:
    """Whether the value is of one of a library's types. The library is not imported for it."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple([getattr(module, k) for k in kinds]))


def _unless_rounded(block: Array) -> Array | None:
    """Columns that were converted to one type, unless that may have rounded large integers."""
    return None if block.size and may_be_rounded(block) else block


def from_pandas(frame: Any) -> Source:
    """A pandas frame, whose labels need not be text. Its index is ignored."""
    labels = np.asarray(frame.columns, object).tolist()

    def block(positions: Sequence[int]) -> Array | None:
        dtypes = set(map(frame.dtypes.values.tolist().__getitem__, positions))
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
            return None
        is_whole = positions == list(range(len(labels)))
        if is_whole and len(dtypes) == 1:
            return np.asarray(frame.to_numpy())
        if len(frame) >= SHORT:
            return None
        return _unless_rounded((frame if is_whole else frame.take(positions, axis=1)).to_numpy())

    return Source(
        column_names(labels),
        len(frame),
        lambda position, name: from_pandas_series(name, frame[labels[position]]),
        block,
        lambda: frame.iloc[0].tolist(),
        may_hold=lambda values: True,
        several=lambda places: _from_pandas_columns(
            {n: frame[labels[p]] for n, p in places.items()}, len(frame)
        ),
    )


def _from_pandas_columns(columns: Mapping[str, Any], n_rows: int) -> list[Column]:
    """Read a frame's series, and all those that are Arrow's text in one go."""
    texts = {
        name: series.array.__arrow_array__()
        for name, series in columns.items()
        if is_a(dtype := series.dtype, "pandas", "StringDtype") and dtype.storage == "pyarrow"
    }
    read = from_texts(texts, n_rows)
    return [read[n] if n in read else from_pandas_series(n, columns[n]) for n in columns]


def from_pandas_series(name: str, series: Any) -> Column:
    """Read a pandas series, which may hold any object."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_array(name, series.values)
    if getattr(dtype, "storage", None) == "pyarrow":
        return from_arrow_array(name, series.array.__arrow_array__())
    if dtype.name == "category":
        order: Any = "ranked" if dtype.ordered else "listed"
        return from_codes(name, series.array.codes, dtype.categories.tolist(), order)
    if dtype.name.startswith("Sparse"):
        return from_array(name, series.to_numpy())
    if dtype.kind == "f":
        return Column(name, series.to_numpy(np.float64, na_value=np.nan))
    if dtype.kind in "iu":
        filled = series.to_numpy(dtype.numpy_dtype, na_value=0)
        return from_integers(name, filled, series.array.isna())
    if getattr(dtype, "tz", None):
        return replace(from_array(name, series.dt.tz_convert(None).to_numpy()), unit="utc")
    if dtype.name.startswith("period"):
        return from_array(name, series.dt.to_timestamp().to_numpy())
    codes, distinct = series.array.factorize()
    return from_codes(name, codes, distinct.tolist())


def from_frame(native: Any) -> Source:
    """A Polars frame or an Arrow table."""
    require_distinct("column names", getattr(native, "column_names", ()))
    frame = nw.from_native(native, eager_only=True)

    def block(positions: Sequence[int]) -> Array | None:
        dtypes = frame.schema.dtypes()
        if len(frame) < SHORT and all(dtypes[p] in (nw.Float64, nw.Int64) for p in positions):
            return _unless_rounded(frame[:, list(positions)].to_numpy())
        return None

    return Source(
        frame.columns,
        len(frame),
        lambda position, name: _from_narwhals(name, frame.get_column(name)),
        block,
        lambda: frame.row(0),
        may_hold=lambda values: True,
    )


def from_series(name: str, native: Any) -> Column:
    """Read a Polars series or a chunked Arrow array."""
    return _from_narwhals(name, nw.from_native(native, series_only=True))


def _from_narwhals(name: str, series: Any) -> Column:
    dtype = series.dtype
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        if not series.null_count():
            return Column(name, series.to_numpy())
        return from_integers(name, series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype.is_float() or (dtype == nw.Boolean and not series.null_count()):
        return from_array(name, series.to_numpy())
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        read = from_arrow_array if series.implementation.is_pyarrow() else _from_polars_text
        return read(name, series.to_native())
    if dtype in (nw.Datetime, nw.Date, nw.Duration):
        column = from_array(name, series.to_numpy())
        return replace(column, unit="utc") if getattr(dtype, "time_zone", None) else column
    return from_objects(name, series.to_list())


def _from_polars_text(name: str, series: Any) -> Column:
    polars, dtype = sys.modules["polars"], series.dtype
    if dtype == polars.Enum:
        return from_codes(name, _polars_codes(series), dtype.categories.to_list(), "listed")
    if dtype == polars.String and len(series) < SHORT:
        return from_objects(name, series.to_list())
    levels = series.unique(maintain_order=True).drop_nulls()
    if dtype == polars.String:
        return from_codes(name, _polars_codes(series.cast(polars.Enum(levels))), levels.to_list())
    # Categoricals share one numbering, of which this one may use any part.
    used = _polars_codes(levels)
    positions = np.full(used.max(initial=0) + 2, -1)
    positions[used] = np.arange(len(used))
    codes = positions.take(_polars_codes(series))
    return tidied(from_codes(name, codes, levels.to_list())).as_categorical()


def _polars_codes(series: Any) -> Array:
    codes = series.to_physical().cast(int)
    return np.asarray((codes.fill_null(-1) if codes.null_count() else codes).to_numpy())


def from_arrow_array(name: str, chunks: Any) -> Column:
    """Read a chunked Arrow array."""
    arrow, kind = sys.modules["pyarrow"].lib, chunks.type.id
    if kind in (arrow.Type_LARGE_STRING, arrow.Type_STRING, arrow.Type_STRING_VIEW):
        return from_text(name, chunks)
    if kind != arrow.Type_DICTIONARY:
        return from_series(name, chunks)
    coded = chunks.combine_chunks()
    codes = coded.indices.cast("int64").fill_null(-1).to_numpy()
    column = from_codes(name, codes, coded.dictionary.to_pylist(), "ranked")
    return column if coded.type.ordered else tidied(replace(column, order=None)).as_categorical()
