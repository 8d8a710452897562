"""Reading Polars and Arrow, through narwhals but for a few shortcuts."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treealg.core.arrays import Array
from treealg.data.cells import from_array, from_codes, from_integers, from_objects
from treealg.data.columns import Column, level_order
from treealg.data.source import SHORT, Source


def is_a(value: object, library: str, *kinds: str) -> bool:
    """Whether the value is of one of a library's types. The library is not imported for it."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, k) for k in kinds))


def from_polars(frame: Any) -> Source:
    """Open a Polars frame."""
    polars = sys.modules["polars"]

    def block(positions: Sequence[int]) -> Array | None:
        dtypes = frame.dtypes
        plain = {polars.Float64, polars.Float32, polars.Int64, polars.Int32, polars.UInt8}
        if len(frame) >= SHORT or not plain.issuperset(type(dtypes[p]) for p in positions):
            return None
        chosen = frame if positions == list(range(frame.width)) else frame[:, positions]
        return np.asarray(chosen.to_numpy())

    return Source(
        frame.columns,
        len(frame),
        lambda position, name: from_series(name, frame.to_series(position)),
        block,
        lambda: frame.row(0),
    )


def from_arrow(table: Any) -> Source:
    """Open an Arrow table or record batch."""
    types = sys.modules["pyarrow"].types

    def read(position: int, name: str) -> Column:
        cells = table.column(position)
        if types.is_floating(cells.type) or (types.is_integer(cells.type) and not cells.null_count):
            return Column(name, cells.to_numpy(zero_copy_only=False))
        return from_series(name, cells)

    return Source(
        table.column_names,
        len(table),
        read,
        first_row=lambda: [column[0].as_py() for column in table.columns],
    )


def from_series(name: str, native: Any) -> Column:
    """Read a Polars series or an Arrow array."""
    import narwhals as nw

    if is_a(native, "pyarrow", "Array"):
        native = sys.modules["pyarrow"].chunked_array([native])
    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if dtype.is_float():
        return from_array(name, series.to_numpy())
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        if not series.null_count():
            return from_array(name, series.to_numpy())
        return from_integers(name, series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype in (nw.Datetime, nw.Date, nw.Duration):
        column = from_array(name, series.to_numpy())
        return evolve(column, unit="utc") if getattr(dtype, "time_zone", None) else column
    if dtype == nw.Boolean and not series.null_count():
        return from_array(name, series.to_numpy())
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        is_polars = is_a(native, "polars", "Series")
        return _polars_levels(name, native) if is_polars else _arrow_levels(name, native)
    return from_objects(name, series.to_list())


def _polars_levels(name: str, series: Any) -> Column:
    polars = sys.modules["polars"]
    is_listed = isinstance(series.dtype, polars.Enum)
    if not is_listed and len(series) < SHORT:
        return _as_categories(from_objects(name, series.to_list()), series.dtype != polars.String)
    levels = series.dtype.categories if is_listed else series.unique().drop_nulls().cast(str)
    codes = series.cast(polars.Enum(levels)).to_physical().cast(int).fill_null(-1).to_numpy()
    if is_listed:
        return from_codes(name, codes, levels.to_list(), "listed")
    return _as_categories(from_codes(name, codes, levels.to_list()), series.dtype != polars.String)


def _arrow_levels(name: str, chunks: Any) -> Column:
    coded = chunks.dictionary_encode().combine_chunks()
    indices = coded.indices.cast("int64").fill_null(-1) if coded.null_count else coded.indices
    column = from_codes(name, indices.to_numpy(), coded.dictionary.to_pylist(), "ranked")
    if coded.type.ordered:
        return column
    return _as_categories(evolve(column, order=None), coded.type == chunks.type)


def _as_categories(column: Column, is_categorical: bool) -> Column:
    """A categorical whose levels are in no declared order lists those that it uses, sorted."""
    if not is_categorical:
        return column
    column = column.take(np.s_[:])
    levels = sorted(column.levels or (), key=level_order)
    codes = {level: code for code, level in enumerate(levels)}
    values = column.looked_up([codes[level] for level in column.levels or ()], -1)
    return Column(column.name, values, levels, order="listed")
