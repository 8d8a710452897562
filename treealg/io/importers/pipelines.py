"""What a scikit-learn Pipeline means, if each of its steps acts on one column at a time.

Each column that a step puts out is followed back to the raw column that it is a function of. So
the model's splits can be restated as tests of the raw columns.
"""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from toolz import compose, concat, unique

from treealg.core.schema import Continuous, Discrete, Feature, Nominal
from treealg.data.frames import is_a
from treealg.io.importers.probes import blank_cells
from treealg.io.importers.reading import (
    Input,
    Read,
    Reading,
    levels_among,
    names_of,
    not_fitted,
    unseen_among,
)
from treealg.io.importers.scalers import dense, in_float32, scaling
from treealg.io.importers.tables import table_for
from treealg.runtime.arrays import Array, Floats
from treealg.runtime.errors import BadValueError, counted

_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class _Column(NamedTuple):
    """A function of the raw column `source`.

    It is "raw" while it has at most had its gaps filled, then "scaled", or "coded" if it can have
    only a few values. `categories` are the raw values that an encoder tells apart, if need be
    once it `truncates` them. `dtype` is the type that the column had in `fit`, if that is known.
    `worked_in` names the type of each imputer and scaler so far, or has "unknown" for it.
    """

    source: int
    read: Read = np.asarray
    stage: Literal["raw", "scaled", "coded"] = "raw"
    categories: Sequence[Any] | None = None
    takes_unseen: bool = True
    truncates: bool = False
    dtype: np.dtype[Any] | None = None
    worked_in: tuple[str, ...] = ()
    is_sparse: bool = False

    def then(self, step: Read, **changes: Any) -> _Column:
        return self._replace(read=compose(step, self.read), **changes)

    def as_type(self, dtype: np.dtype[Any] | None) -> _Column:
        name = "unknown" if dtype is None else dtype.name
        return self._replace(dtype=dtype, worked_in=(*self.worked_in, name))


def read_pipeline(
    pipeline: Any,
    feature_names: Sequence[str] | None,
    dtype: Any,
    read_model: Callable[[Any], Reading],
) -> Reading:
    """The last step's reading, with the raw columns for its features."""
    *steps, last = _steps(pipeline) or [None]
    reading, first = read_model(last), [*steps, last][0]
    count = getattr(first, "n_features_in_", len(reading.features))
    own_names = getattr(first, "feature_names_in_", None)
    names = names_of(own_names, count, feature_names)
    raw = [_Column(at, dtype=kind) for at, kind in enumerate(_dtypes(dtype, count))]
    made = _through_all(steps, raw)
    if single := {c.source for c in made if "float32" in c.worked_in and c.categories is None}:
        # What one step kept of a column's type holds for the others too. An array has one type.
        single = set(range(count)) if own_names is None else single
        known = [c._replace(dtype=_FLOAT32) if c.source in single else c for c in raw]
        made = _through_all(steps, known if dtype is None else raw)
        made = [_rounded_first(column) if column.source in single else column for column in made]
    columns = list(map(_into_model, made, reading.inputs))
    features = [_feature(n, [c for c in columns if c.source == at]) for at, n in enumerate(names)]
    categorical = [
        names[before.source]
        for before, after in zip(made, columns)
        if before.stage == "raw" != after.stage and not after.truncates
    ]
    table = table_for(first, features, categorical, [names[at] for at in single])

    def transformed(cells: Array) -> Any:
        rows = table(cells)
        for step in steps:
            rows = step.transform(rows)
        return rows

    inputs = [
        Input(features[column.source], column.read, own.as_gap, column.takes_unseen)
        for column, own in zip(columns, reading.inputs)
    ]
    if reading.absent_is_gap and hasattr(transformed(blank_cells(features)), "toarray"):
        inputs = list(map(_without_zeros, inputs))
    reading = reading._replace(features=features, inputs=inputs, table=transformed)
    return reading if own_names is None else _without_dropped(reading)


def _dtypes(given: Any, count: int) -> list[np.dtype[Any] | None]:
    """Each raw column's type, from one for all or one for each."""
    if given is None:
        return [None] * count
    kinds = list(given) if np.iterable(given) and not isinstance(given, str) else [given] * count
    if len(kinds) != count:
        raise BadValueError(
            f"The pipeline has {counted(count, 'column')}, but dtype has {len(kinds):,} types. "
            "Give one for all, or one for each."
        )
    # scikit-learn reads the types of Polars, and pandas' nullable ones, as it does objects.
    return [np.dtype(k if isinstance(k, str | type | np.dtype) else object) for k in kinds]


def _rounded_first(column: _Column) -> _Column:
    """A number of a float32 column is rounded before any step sees it."""
    if column.categories is not None:
        return column
    return column._replace(read=compose(column.read, in_float32))


def _steps(step: Any) -> list[Any]:
    """The steps that do something, with those of inner pipelines in their places."""
    if is_a(step, "sklearn.pipeline", "Pipeline"):
        return list(concat(_steps(inner) for _, inner in step.steps))
    return [] if step in (None, "passthrough") else [step]


def _without_zeros(own: Input) -> Input:
    """An input that arrives in a sparse matrix, to a model that takes what is absent for a gap."""
    if own.as_gap and not own.as_gap[0] < 0 <= own.as_gap[1]:
        raise BadValueError(
            "The model has missing= and is given a sparse matrix, so two numbers are gaps to it, "
            "and treealg follows one. Fit it with sparse_threshold=0 or sparse_output=False."
        )
    return own._replace(as_gap=own.as_gap or (math.nextafter(0, -1), 0.0))


def _without_dropped(reading: Reading) -> Reading:
    """Columns that are found by name need no feature if they are dropped. Their kind is unknown."""
    used = {own.feature.name for own in reading.inputs}
    kept = [at for at, feature in enumerate(reading.features) if feature.name in used]

    def table(cells: Array) -> Any:
        whole = np.zeros((len(cells), len(reading.features)), cells.dtype)
        whole[:, kept] = cells
        return reading.table(whole)

    return reading._replace(features=[reading.features[at] for at in kept], table=table)


def _into_model(column: _Column, own: Input) -> _Column:
    """A model that takes categories is one more encoder."""
    if isinstance(own.feature, Discrete) and own.read:
        column = column._replace(truncates=own.feature.truncates and column.stage == "raw")
        return _coded(column, own.feature.levels, own.read, "the model")
    return column.then(own.read) if own.read else column


def _feature(name: str, columns: Sequence[_Column]) -> Feature:
    categories = [column.categories for column in columns if column.categories is not None]
    if not categories:
        # Unless its type is known, a scaled column is taken for float64, and refuses float32.
        return Continuous(name, exact=any("unknown" in column.worked_in for column in columns))
    truncating = {column.truncates for column in columns if column.categories is not None}
    if len(truncating) > 1 or any(column.stage != "coded" for column in columns):
        raise BadValueError(
            f"The pipeline reads {name!r} both as categories and as a number, and a feature is "
            "one or the other. Give it a copy of the column under another name."
        )
    return Nominal(name, unique(levels_among(name, concat(categories))), truncates=any(truncating))


def _through_all(steps: Sequence[Any], columns: list[_Column]) -> list[_Column]:
    for step in steps:
        columns = _through(step, columns)
    return columns


def _through(step: Any, columns: list[_Column]) -> list[_Column]:
    """The columns that a step makes of those that it is given."""
    is_function = is_a(step, "sklearn.preprocessing", "FunctionTransformer")
    if is_function and step.func is None:
        return columns
    for module, kinds, follow in [
        ("compose", ["ColumnTransformer"], _side_by_side),
        ("impute", ["SimpleImputer"], _imputed),
        ("preprocessing", ["OneHotEncoder", "OrdinalEncoder"], _encoded),
        ("preprocessing", _SCALERS, _scaled),
    ]:
        if is_a(step, f"sklearn.{module}", *kinds):
            if not hasattr(step, "n_features_in_"):
                raise not_fitted(step)
            return list(follow(step, columns))
    raise BadValueError(
        f"The pipeline has a {type(step).__name__}, which may mix columns, so its splits cannot be "
        "told in terms of the raw ones. treealg follows OneHotEncoder, OrdinalEncoder, "
        f"SimpleImputer, {', '.join(_SCALERS)} and ColumnTransformer. Import the last step alone, "
        "and give it transformed rows."
    )


def _dtype_in(step: Any, columns: list[_Column]) -> np.dtype[Any] | None:
    """The one type that a step made of its columns. Imputers record it, and so do most scalers."""
    kept = [getattr(step, name, None) for name in ("data_min_", "max_abs_", "center_")]
    kinds: list[np.dtype[Any]] = [a.dtype for a in kept if a is not None]
    if hasattr(step, "_fit_dtype"):
        kinds.append(step._fit_dtype)
    if kinds:
        return kinds[0]
    known = [column.dtype for column in columns if column.dtype is not None]
    if not all(np.can_cast(kind, _FLOAT32) for kind in known):
        return _FLOAT64
    return np.result_type(*known) if len(known) == len(columns) else None


def _side_by_side(step: Any, columns: list[_Column]) -> Iterator[_Column]:
    for name, inner, _ in step.transformers_:
        chosen = [columns[at] for at in step._transformer_to_input_indices[name]]
        if inner == "drop" or not chosen:
            continue
        if name in (step.transformer_weights or {}):
            raise BadValueError(
                "The ColumnTransformer has transformer_weights, which treealg does not follow. "
                "They change nothing that a tree can learn, so fit it without them."
            )
        for column in _through_all(_steps(inner), chosen):
            # What is passed through is converted by its own library, in a way that is not known.
            is_foreign = column.dtype == object and not column.worked_in
            dtype = None if is_foreign else column.dtype
            yield column._replace(dtype=dtype, is_sparse=step.sparse_output_)


def _imputed(step: Any, columns: list[_Column]) -> Iterator[_Column]:
    """The imputer drops a column in which it saw no value, and puts its indicators last."""
    if str(step.missing_values) not in ("nan", "<NA>"):
        raise BadValueError(
            f"The SimpleImputer has missing_values={step.missing_values!r}, and treealg follows "
            "only NaN. Put NaN in the gaps, and fit it again."
        )
    kind, dtype = step._fill_dtype, _dtype_in(step, columns)
    columns = [column.as_type(dtype) for column in columns]
    for column, filler in zip(columns, step.statistics_):
        if filler == filler:
            yield column.then(partial(_filled, np.array(filler, kind).item()))
    for at in step.indicator_.features_ if step.add_indicator else ():
        yield columns[at].then(lambda cells: (cells != cells).astype(float), stage="coded")


def _filled(filler: Any, cells: Array) -> Array:
    return np.where(cells != cells, np.array(filler, cells.dtype), cells)


def _scaled(step: Any, columns: list[_Column]) -> Iterator[_Column]:
    """A scaler works in the type of its floats, and makes float64 of anything else."""
    dtype = _dtype_in(step, columns)
    if dtype == np.float16:
        raise BadValueError(
            f"The {type(step).__name__} was fitted on float16, whose rounding treealg does not "
            "follow. Fit it on float32 or float64."
        )
    dtype = dtype if dtype is None or dtype == _FLOAT32 else _FLOAT64
    for at, column in enumerate(columns):
        stage = "coded" if column.stage == "coded" else "scaled"
        read = scaling(step, at, is_single=dtype == _FLOAT32, is_sparse=column.is_sparse)
        yield column.as_type(dtype).then(read, stage=stage)


def _encoded(step: Any, columns: list[_Column]) -> Iterator[_Column]:
    """The encoder itself is asked what it makes of each category, and of one that it lacks."""
    takes_unseen = step.handle_unknown != "error"
    asked = [[*known, *[unseen_among(known)] * takes_unseen] for known in step.categories_]
    rows = [
        [cells[min(row, len(cells) - 1)] for cells in asked] for row in range(max(map(len, asked)))
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        answers = step.transform(np.array(rows, object))
    outputs = iter(dense(answers).T)
    widths = getattr(step, "_n_features_outs", [1] * len(columns))
    for column, known, width in zip(columns, step.categories_, widths):
        column = column._replace(takes_unseen=column.takes_unseen and takes_unseen)
        column = column._replace(dtype=np.dtype(step.dtype), is_sparse=hasattr(answers, "toarray"))
        for _, codes in zip(range(width), outputs):
            code_of = dict(zip(map(_key, known), codes))
            read = partial(_looked_up, code_of, codes[-1] if takes_unseen else math.nan)
            yield _coded(column, known, read, f"a {type(step).__name__}")


def _key(cell: Any) -> Any:
    """NaN equals nothing, so a dict cannot find it."""
    return cell if cell == cell else None


def _looked_up(code_of: dict[Any, float], otherwise: float, cells: Array) -> Floats:
    return np.array([code_of.get(_key(cell), otherwise) for cell in cells.tolist()])


def _coded(column: _Column, categories: Sequence[Any], read: Read, encoder: str) -> _Column:
    if column.stage == "scaled":
        raise BadValueError(
            f"The pipeline scales column {column.source} before {encoder} reads it as categories, "
            "so its levels have no names. Encode the raw column."
        )
    own = categories if column.stage == "raw" else column.categories
    return column.then(read, stage="coded", categories=own)
