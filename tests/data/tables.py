"""One table in every form that people bring it in."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def _rows(columns):
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def _arrays(columns):
    return {name: pd.Series(cells).to_numpy() for name, cells in columns.items()}


def _chunked(columns):
    table = pa.table(columns)
    return pa.concat_tables([table[:1], table[1:]])


FORMS = {
    "dict": dict,
    "arrays": _arrays,
    "rows": _rows,
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame({n: pd.array(c) for n, c in columns.items()}),
    "pandas arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": _chunked,
    "arrow batch": pa.record_batch,
}


def same_numbers(a, b):
    return np.array_equal(a, b, equal_nan=True)
