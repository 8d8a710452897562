"""`dataset`: from a table to a Dataset."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np

from treealg.core.plain import Level, plain_tuple
from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Ordinal, Schema, Task
from treealg.data.columns import Column, fits_float
from treealg.data.dataset import Dataset
from treealg.data.features import declare_feature, encode, infer_feature
from treealg.data.source import SHORT, Source, column_name, column_names
from treealg.data.tables import read_column, read_table
from treealg.data.targets import read_target, read_weights
from treealg.data.type_inference import cleaned, without_markers
from treealg.runtime.arrays import Array, Flags, Floats
from treealg.runtime.bulk import many
from treealg.runtime.errors import BadValueError, counted, listed, named

Names: TypeAlias = str | Iterable[str]
Levels: TypeAlias = Names | Mapping[str, Sequence[Level] | None]
_Declared: TypeAlias = Mapping[str, tuple[type[Discrete], Sequence[Level] | None]]


def dataset(
    table: Any,
    y: Any = None,
    *,
    target: Names | None = None,
    task: Task | None = None,
    weights: Any = None,
    ignore: Names = (),
    extras: Names | Mapping[str, Any] = (),
    nominal: Levels = (),
    ordinal: Levels = (),
    classes: Sequence[Level] | None = None,
    na_values: Iterable[Level] | Mapping[str, Iterable[Level]] = (),
    feature_names: Sequence[str] | None = None,
) -> Dataset:
    """Read a table: pandas, Polars, Arrow, NumPy, a dict of columns or a list of rows.

    Name the `target` column (or several numeric ones), or give its values as `y`. Numbers,
    dates, times and durations become continuous features, ordered categories ordinal ones, and
    the rest nominal. `nominal` and `ordinal` overrule that, as names or as `{name: levels}`.
    `weights` and `extras`, which only statistics see, are column names or values. `na_values`
    mark gaps, here and at prediction, in every column or as `{name: markers}`.
    `feature_names` name an array's columns. The table is copied, and never changed.

    >>> table = {"size": ["S", "L", None], "age": [20, 35, 50], "buys": ["no", "yes", "yes"]}
    >>> ta.dataset(table, target="buys", ordinal={"size": ["S", "M", "L"]}).schema.features
    (Ordinal(name='size', levels=('S', 'M', 'L')), Continuous(name='age', unit=None))
    """
    if task is not None:
        named("task", task, {"classification": None, "regression": None})
    source = _source(table, None if feature_names is None else column_names(feature_names))
    if isinstance(y, str) and target is None:
        target, y = y, None
    markers = _markers(source, na_values)
    targets = [cleaned(c, markers(c.name)) for c in _target_columns(source, y, target)]
    weighing = [] if weights is None else [_column(source, "weights", weights)]
    pairs = (
        extras.items() if isinstance(extras, Mapping) else [(n, n) for n in column_names(extras)]
    )
    others = {name: cleaned(_column(source, name, v), markers(name)) for name, v in pairs}

    roles = [
        *(v for v in (weights, *(v for _, v in pairs)) if isinstance(v, str)),
        *column_names(ignore),
    ]
    if not isinstance(y, np.ndarray | Sequence):  # These have no name to be known by.
        roles += column_names(target) or _same_as_y(source, targets)
    reserved = {source.names[source.position(name)] for name in roles}
    names = [name for name in source.positions if name not in reserved]
    declared = _declarations(source, names, nominal, ordinal)

    kept = _filled_rows(source, names, targets)
    if kept is not None:
        targets, weighing = [c.take(kept) for c in targets], [c.take(kept) for c in weighing]
        others = {name: column.take(kept) for name, column in others.items()}
    read = read_target(targets, task, None if classes is None else plain_tuple(classes))
    row_weights = read_weights(*weighing) if weighing else np.ones(len(read.y))
    features, matrix = _features(source, names, declared, markers, kept, row_weights > 0)
    # A feature may be called y too, and `score` must not take it for the target.
    labels = [f"{c.name}_" if c.name in names else c.name for c in targets]
    columns = {name: _extra(column) for name, column in others.items()}
    schema = Schema(features, labels[0] if len(labels) == 1 else tuple(labels), read.classes)
    return Dataset(schema, matrix, read.y, row_weights, columns, read.whole)


def _source(table: Any, names: list[str] | None) -> Source:
    source = read_table(table, names)
    if not source.n_rows:
        raise BadValueError("The table has no rows (0 samples). Give it at least one.")
    if names is not None and names != list(source.names):
        raise BadValueError(
            f"feature_names= is for arrays, and this table has names: {listed(source.names)}. "
            "Rename its columns instead."
        )
    return source


def _markers(source: Source, na_values: Any) -> Any:
    """The function that gives a column's markers."""

    def listing(markers: Any) -> tuple[Level, ...]:
        several = markers if isinstance(markers, Iterable) else [markers]
        return tuple(m for m in plain_tuple(several) if m is not None and m == m)

    if not isinstance(na_values, Mapping):
        everywhere = listing(na_values)
        return lambda name: everywhere
    by_position = {source.position(column_name(n)): listing(m) for n, m in na_values.items()}
    return lambda name: by_position.get(source.positions.get(name, -1), ())


def _column(source: Source, role: str, given: Any) -> Column:
    """A column that is named, or given as values."""
    column = source.column(given) if isinstance(given, str) else read_column(role, given)
    if len(column) != source.n_rows:
        raise BadValueError(
            f"The table has {counted(source.n_rows, 'row')}, but {role!r} has {len(column):,}. "
            "Give one value for each row."
        )
    return column


def _target_columns(source: Source, y: Any, target: Names | None) -> list[Column]:
    if (y is None) == (not column_names(target)):
        raise BadValueError(
            'Give the target once: dataset(table, target="name"), or dataset(X, y). '
            f"The columns are {listed(source.names, 10)}."
        )
    if y is None:
        return [source.column(name) for name in column_names(target)]
    first = y[0] if isinstance(y, list | tuple) and y else None
    has_rows = isinstance(first, list | tuple | np.ndarray | Mapping)
    if not (has_rows or isinstance(y, Mapping) or len(getattr(y, "shape", ())) == 2):
        name = getattr(y, "name", None)
        return [_column(source, name if isinstance(name, str) and name else "y", y)]
    width = len(read_table(y).names)
    several = read_table(y, ["y"] if width == 1 else [f"y{i}" for i in range(width)])
    _column(source, "y", range(several.n_rows))
    return [several.column(name) for name in several.names]


def _same_as_y(source: Source, targets: Sequence[Column]) -> list[str]:
    """The table's own copies of `y`, as in `dataset(frame, frame["label"])`: never features."""

    def cells(column: Column) -> list[Any]:
        return list(column.coded().cells())

    named_alike = [column for column in targets if column.name in source.positions]
    return [c.name for c in named_alike if cells(c) == cells(source.column(c.name))]


def _declarations(source: Source, names: list[str], nominal: Levels, ordinal: Levels) -> _Declared:
    declared: dict[str, tuple[type[Discrete], Sequence[Level] | None]] = {}
    for kind, given in ((Nominal, nominal), (Ordinal, ordinal)):
        pairs = (
            given.items()
            if isinstance(given, Mapping)
            else [(n, None) for n in column_names(given)]
        )
        for label, levels in pairs:
            name = source.names[source.position(column_name(label))]
            if name in declared:
                raise BadValueError(f"Column {name!r} is declared twice. Make it one kind only.")
            if name not in names:
                raise BadValueError(
                    f"Column {name!r} is not a feature, so drop it from {kind.__name__.lower()}=. "
                    'For a target, pass task="classification" or classes=.'
                )
            declared[name] = kind, None if levels is None else plain_tuple(levels)
    return declared


def _filled_rows(source: Source, names: list[str], targets: Sequence[Column]) -> Flags | None:
    """Which rows are not empty throughout, or None if none is."""
    empty = targets[0].gaps
    if not empty.any():
        return None
    for column in (*targets, *map(source.column, names)):
        empty = empty & column.gaps
    if empty.all():
        raise BadValueError(f"The table has no rows but {len(empty):,} empty ones. Give it some.")
    return ~empty


def _features(
    source: Source,
    names: list[str],
    declared: _Declared,
    markers: Any,
    kept: Flags | None,
    present: Flags,
) -> tuple[list[Feature], Floats]:
    """The features, as the rows that have weight show them, and every row's numbers."""
    matrix = np.empty((len(present), len(names)), order="F")
    is_plain = kept is None and not declared and not any(map(markers, names))
    block = source.numbers(names) if is_plain else None
    if block is not None and fits_float(block):
        # Rows turn into columns fastest a few at a time, while they are in the cache.
        step = len(block) if block.flags.f_contiguous else SHORT
        for start in range(0, len(block), step):
            matrix[start : start + step] = block[start : start + step]
        return many(Continuous, len(names), names, repeat(None), repeat(())), matrix
    features: list[Feature] = []
    are_all_present = present.all()
    for position, column in enumerate(source.columns(names)):
        name, column = column.name, column if kept is None else column.take(kept)
        if name in declared:
            column = without_markers(column, markers(name)).coded()
        seen = column if are_all_present else column.take(present)
        if name in declared:
            kind, levels = declared[name]
            features.append(declare_feature(seen, kind, markers(name), levels))
        else:
            features.append(infer_feature(seen, markers(name)))
        matrix[:, position] = encode(column, features[-1])
    return features, matrix


def _extra(column: Column) -> Array:
    if column.kind == "text":
        return column.cells()
    return np.array(column.require_apart().numbers())
