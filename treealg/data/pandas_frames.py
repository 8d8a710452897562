"""Reading pandas, whose columns may hold any object and whose labels need not be text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treealg.data.cells import from_array, from_codes, from_integers
from treealg.data.columns import Column
from treealg.data.frames import from_arrow_array
from treealg.data.source import SHORT, Source, column_names
from treealg.runtime.arrays import Array


def from_pandas(frame: Any) -> Source:
    """Open a pandas frame. Its index is ignored."""
    labels = frame.columns.tolist()

    def block(positions: Sequence[int]) -> Array | None:
        dtypes = set(frame.dtypes.to_numpy()[positions])
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
            return None
        if positions == list(range(len(labels))) and (len(dtypes) == 1 or len(frame) < SHORT):
            return np.asarray(frame.to_numpy())
        return frame.take(positions, axis=1).to_numpy() if len(frame) < SHORT else None

    return Source(
        column_names(labels),
        len(frame),
        lambda position, name: from_pandas_series(name, frame[labels[position]]),
        block,
        lambda: frame.iloc[0].tolist(),
    )


def from_pandas_series(name: str, series: Any) -> Column:
    """Read a pandas series."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_array(name, series.to_numpy())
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
        return evolve(from_array(name, series.dt.tz_convert(None).to_numpy()), unit="utc")
    if dtype.name.startswith("period"):
        return from_array(name, series.dt.to_timestamp().to_numpy())
    codes, distinct = series.array.factorize()
    return from_codes(name, codes, distinct.tolist())
