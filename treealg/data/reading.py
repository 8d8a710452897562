"""`dataset`: from a table to a Dataset."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from attrs import fields

from treealg.core.plain import Level, plain_tuple
from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Ordinal, Schema, Task
from treealg.data.cells import tidied
from treealg.data.columns import Column, fits_float
from treealg.data.dataset import Dataset
from treealg.data.features import declare_feature, encode, infer_feature
from treealg.data.leaks import Given, own_columns, require_no_copy
from treealg.data.source import SHORT, Source, column_name, column_names
from treealg.data.tables import read_column, read_table
from treealg.data.targets import read_target, read_weights
from treealg.data.type_inference import cleaned, without_markers
from treealg.runtime.arrays import Array, Flags, Floats
from treealg.runtime.bulk import many
from treealg.runtime.errors import BadValueError, counted, listed, named

type Names = str | Iterable[str]
type Levels = Names | Mapping[str, Sequence[Level] | None]
type _Declared = Mapping[str, tuple[type[Discrete], Sequence[Level] | None]]

_DEFAULTS = [field.default for field in fields(Continuous)[1:]]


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
    `weights` and `extras`, which only statistics see, are column names or values. A column with
    one of these roles is no feature. `na_values` mark gaps, here and at prediction, in every
    column or as `{name: markers}`. Text that looks like numbers, identifiers or one level in two
    spellings is refused, unless `nominal`, `classes` or a categorical type declares it.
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
    classes = None if classes is None else plain_tuple(classes)
    extras = extras if isinstance(extras, Mapping) else {n: n for n in column_names(extras)}
    given_targets = _targets(source, y, target, classes or ())
    given_weights = [] if weights is None else [_given(source, "weights=", "weights", weights)]
    given_extras = [_given(source, f"The extra {n!r}", n, v) for n, v in extras.items()]
    given = [*given_targets, *given_weights, *given_extras]

    names = _feature_names(source, given, column_names(ignore))
    declared = _declarations(source, names, nominal, ordinal)
    targets = [cleaned(one.column, markers(one.column.name)) for one in given_targets]
    kept = source.filled_rows(names, targets)
    read = read_target([_rows(column, kept) for column in targets], task, classes)
    row_weights = np.ones(len(read.y))
    if given_weights:
        row_weights = read_weights(_rows(given_weights[0].column, kept))
    features, matrix = _features(source, names, declared, markers, kept, row_weights > 0)
    for one in given:
        if not isinstance(one.values, str) and one.origin not in source.positions:
            require_no_copy(source, one, _rows(one.column, kept), features, matrix)

    # A feature may be called y too, and `score` must not take it for the target.
    labels = [f"{c.name}_" if c.name in names else c.name for c in targets]
    columns = {
        name: _extra(_rows(cleaned(one.column, markers(name)), kept))
        for name, one in zip(extras, given_extras)
    }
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


def _given(
    source: Source, role: str, name: str, values: Any, declared: Sequence[Level] = ()
) -> Given:
    """The table's column that `values` names, or else the values as a column called `name`."""
    if isinstance(values, str):
        return Given(role, values, values, tidied(source.column(values), declared))
    column = read_column(name, values)
    _require_length(source, name, len(column))
    return Given(role, values, _own_name(values), tidied(column, declared))


def _own_name(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else None


def _require_length(source: Source, name: str, length: int) -> None:
    if length != source.n_rows:
        raise BadValueError(
            f"The table has {counted(source.n_rows, 'row')}, but {name!r} has {length:,}. "
            "Give one value for each row."
        )


def _targets(source: Source, y: Any, target: Names | None, classes: Sequence[Level]) -> list[Given]:
    if (y is None) == (not column_names(target)):
        raise BadValueError(
            'Give the target once: dataset(table, target="name"), or dataset(X, y). '
            f"The columns are {listed(source.names, 10)}."
        )
    if y is None:
        return [_given(source, "target=", name, name, classes) for name in column_names(target)]
    first = y[0] if isinstance(y, list | tuple) and y else None
    has_rows = isinstance(first, list | tuple | np.ndarray | Mapping)
    if not (has_rows or isinstance(y, Mapping) or len(getattr(y, "shape", ())) == 2):
        return [_given(source, "y", _own_name(y) or "y", y, classes)]
    positional = read_table(y).names
    width = len(positional)
    several = read_table(y, ["y"] if width == 1 else [f"y{i}" for i in range(width)])
    _require_length(source, "y", several.n_rows)
    are_named = positional == several.names
    return [
        Given("y", y, column.name if are_named else None, tidied(column, classes))
        for column in several.columns(several.names)
    ]


def _feature_names(source: Source, given: Sequence[Given], ignored: list[str]) -> list[str]:
    """The columns that have no other role."""
    named = [one.values for one in given if isinstance(one.values, str)]
    reserved = {source.names[source.position(name)] for name in (*named, *ignored)}
    names = [name for name in source.positions if name not in reserved]
    own = own_columns(source, names, given)
    return [name for name in names if name not in own]


def _rows(column: Column, kept: Flags | None) -> Column:
    return column if kept is None else column.take(kept)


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
        return many(Continuous, len(names), names, *map(repeat, _DEFAULTS)), matrix
    features: list[Feature] = []
    are_all_present = present.all()

    def prepared(column: Column) -> Column:
        kind, levels = declared.get(column.name, (None, None))
        column = _rows(tidied(column, levels or ()), kept)
        return without_markers(column, markers(column.name)).coded() if kind else column

    def feature_of(column: Column) -> Feature:
        kind, levels = declared.get(column.name, (None, None))
        seen, own = column if are_all_present else column.take(present), markers(column.name)
        return declare_feature(seen, kind, own, levels) if kind else infer_feature(seen, own)

    # Each step is about twice as fast on short columns if it is taken for one after another.
    for batch in source.batches(names):
        columns = list(map(prepared, batch))
        found = list(map(feature_of, columns))
        for position, numbers in enumerate(map(encode, columns, found), len(features)):
            matrix[:, position] = numbers
        features += found
    return features, matrix


def _extra(column: Column) -> Array:
    if column.kind == "text":
        return column.cells()
    return np.array(column.require_apart().numbers())
