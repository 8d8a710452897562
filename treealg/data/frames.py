"""Reading Polars and Arrow: text and plain numbers directly, and the rest through narwhals."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treealg.data.cells import from_array, from_codes, from_integers, from_objects
from treealg.data.columns import Column, level_order
from treealg.data.source import SHORT, Source
from treealg.runtime.arrays import Array

_PLAIN = frozenset(["Float64", "Float32", "Int64", "Int32", "UInt8"])


def is_a(value: object, library: str, *kinds: str) -> bool:
    """Whether the value is of one of a library's types. The library is not imported for it."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, k) for k in kinds))


def from_polars(frame: Any) -> Source:
    """Open a Polars frame."""

    def block(positions: Sequence[int]) -> Array | None:
        dtypes = frame.dtypes
        if len(frame) >= SHORT or not _PLAIN.issuperset(_named(dtypes[p]) for p in positions):
            return None
        chosen = frame if positions == list(range(frame.width)) else frame[:, positions]
        return np.asarray(chosen.to_numpy())

    return Source(
        frame.columns,
        len(frame),
        lambda position, name: from_polars_series(name, frame.to_series(position)),
        block,
        lambda: frame.row(0),
    )


def _named(dtype: Any) -> str:
    return type(dtype).__name__


def from_polars_series(name: str, series: Any) -> Column:
    """Read a Polars series."""
    kind = _named(series.dtype)
    if kind in _PLAIN and not series.null_count():
        return Column(name, series.to_numpy())
    if kind == "Enum":
        return from_codes(name, _physical(series), series.dtype.categories.to_list(), "listed")
    if kind in ("String", "Categorical"):
        return _as_categories(_polars_text(name, series), kind == "Categorical")
    return _from_series(name, series)


def _polars_text(name: str, series: Any) -> Column:
    if len(series) < SHORT:
        return from_objects(name, series.to_list())
    levels = series.unique(maintain_order=True).drop_nulls()
    if _named(series.dtype) == "String":
        codes = _physical(series.cast(sys.modules["polars"].Enum(levels)))
    else:
        # Categoricals share one numbering, of which this one may use any part.
        used = _physical(levels)
        positions = np.full(used.max(initial=0) + 2, -1)
        positions[used] = np.arange(len(used))
        codes = positions.take(_physical(series))
    return from_codes(name, codes, levels.to_list())


def _physical(series: Any) -> Array:
    codes = series.to_physical().cast(int)
    return np.asarray((codes.fill_null(-1) if codes.null_count() else codes).to_numpy())


def from_arrow(table: Any) -> Source:
    """Open an Arrow table or record batch."""
    return Source(
        table.column_names,
        len(table),
        lambda position, name: from_arrow_array(name, table.column(position)),
        first_row=lambda: [column[0].as_py() for column in table.columns],
    )


def from_arrow_array(name: str, cells: Any) -> Column:
    """Read an Arrow array, whole or in chunks."""
    arrow = sys.modules["pyarrow"]
    types, kind = arrow.types, cells.type
    if types.is_floating(kind) or (types.is_integer(kind) and not cells.null_count):
        return Column(name, cells.to_numpy(zero_copy_only=False))
    chunks = arrow.chunked_array([cells]) if isinstance(cells, arrow.Array) else cells
    if types.is_dictionary(kind) or str(kind) in ("string", "large_string", "string_view"):
        return _arrow_levels(name, chunks)
    return _from_series(name, chunks)


def _arrow_levels(name: str, chunks: Any) -> Column:
    coded = chunks.dictionary_encode().combine_chunks()
    indices = coded.indices.cast("int64").fill_null(-1) if coded.null_count else coded.indices
    column = from_codes(name, indices.to_numpy(), coded.dictionary.to_pylist(), "ranked")
    if coded.type.ordered:
        return column
    return _as_categories(evolve(column, order=None), coded.type == chunks.type)


def _from_series(name: str, native: Any) -> Column:
    """The other kinds of column, which narwhals reads alike in both libraries."""
    import narwhals as nw

    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        return from_integers(name, series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype in (nw.Datetime, nw.Date, nw.Duration):
        column = from_array(name, series.to_numpy())
        return evolve(column, unit="utc") if getattr(dtype, "time_zone", None) else column
    if dtype.is_float() or (dtype == nw.Boolean and not series.null_count()):
        return from_array(name, series.to_numpy())
    return from_objects(name, series.to_list())


def _as_categories(column: Column, is_categorical: bool) -> Column:
    """A categorical whose levels are in no declared order lists those that it uses, sorted."""
    if not is_categorical:
        return column
    column = column.take(np.s_[:])
    levels = sorted(column.levels or (), key=level_order)
    codes = {level: code for code, level in enumerate(levels)}
    values = column.looked_up([codes[level] for level in column.levels or ()], -1)
    return Column(column.name, values, levels, order="listed")
