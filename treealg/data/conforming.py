"""Reading new rows the way that a tree's schema reads them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from copy import replace
from typing import Any

import numpy as np

from treealg.core.estimand import Estimand
from treealg.core.nodes import Node, Split, walk
from treealg.core.plain import Level
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.data.cells import PLAIN_NUMBERS, tidied
from treealg.data.columns import Column
from treealg.data.dataset import Dataset, require_dataset
from treealg.data.features import decode, encode, encode_plain, levels_of, require_empty
from treealg.data.source import UNREAD, Source, column_names
from treealg.data.spelling import positions_among
from treealg.data.tables import is_numbers, read_table
from treealg.data.targets import read_target, require_no_gaps
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadValueError, listed


def source_of(table: Any, names: tuple[str, ...] | None = None) -> Source:
    """A table, or the features of a Dataset, as named columns."""
    if not isinstance(table, Dataset):
        return read_table(table, names)
    matrix, features = table.matrix, table.schema.features
    return Source(table.schema.names, len(table), lambda i, name: decode(matrix[:, i], features[i]))


def tested_features(tree: Tree) -> frozenset[str]:
    """The features that a valid tree's tests and surrogates read."""
    return features_read(walk(tree.root))


def features_read(nodes: Iterable[Node]) -> frozenset[str]:
    """The features that these nodes' tests and surrogates read."""
    splits = [node for node in nodes if isinstance(node, Split)]
    tests = [split.test for split in splits]
    tests += [surrogate.test for split in splits for surrogate in split.routing.surrogates]
    return frozenset(name for test in tests for name in test.features)


def matrix_for(schema: Schema, table: Any, needed: Collection[str] | None = None) -> Floats:
    """A table's rows as `(rows, features)` numbers. Columns are found by name, if they have one.

    A feature that is not `needed` is not read if its first cell is of the right kind.
    """
    if schema.is_numeric and is_numbers(table) and table.shape[1:] == (len(schema.names),):
        return np.asarray(table, np.float64)
    if isinstance(table, Dataset) and table.schema.features == schema.features:
        return table.matrix
    if isinstance(table, Dataset) and table.schema.names == schema.names:
        matrix = np.array(table.matrix, order="F")
        for column, ours, theirs in zip(matrix.T, schema.features, table.schema.features):
            if ours is not theirs and ours != theirs:
                column[:] = encode(decode(column, theirs), ours)
        return matrix
    source = source_of(table, schema.names)
    if source.n_rows == 1:
        return _one_row(schema, source)
    if schema.is_numeric and (block := source.numbers(schema.names)) is not None:
        return np.asarray(block, np.float64)
    matrix = np.zeros((source.n_rows, len(schema.names)), order="F")
    cells = [UNREAD] * len(schema.names) if needed is None else source.first_cells(schema.names)
    for position, feature in enumerate(schema.features):
        first = encode_plain(cells[position], feature)
        shows_kind = first is not None and first == first
        if not shows_kind or feature.name in (needed or ()):
            matrix[:, position] = encode(source.column(feature.name), feature)
    return matrix


def _one_row(schema: Schema, source: Source) -> Floats:
    """One row's numbers. Only the cells that are not plain are read as columns."""
    cells = source.first_cells(schema.names)
    if schema.is_numeric and PLAIN_NUMBERS.issuperset(map(type, cells)):
        with suppress(OverflowError):
            return np.array([cells], np.float64)
    numbers = list(map(encode_plain, cells, schema.features))
    for position, feature in enumerate(schema.features):
        if numbers[position] is None:
            (numbers[position],) = encode(source.column(feature.name), feature)
    return np.array([numbers], np.float64)


def conform(schema: Schema, data: Any, name: str = "data") -> Dataset:
    """A Dataset, or a table with the target's column, under this schema.

    Rows that are empty throughout are dropped. A class that the schema lacks has position -1.
    The result's estimand has the priors that its weights already follow, if any.
    """
    schema = schema.estimating(Estimand(priors=_priors_of(data, schema)))
    if isinstance(data, Dataset):
        require_dataset(data, name)
        if data.schema == schema and data.whole is None:
            return data
        targets, weights, extras = data.target_columns(), data.weights, data.extras
        kept = None
    else:
        source = read_table(data, schema.names)
        names = column_names(schema.target)
        targets = [tidied(source.column(target), schema.classes or ()) for target in names]
        kept = source.filled_rows(schema.names, targets)
        if kept is not None:
            targets = [column.take(kept) for column in targets]
        weights, extras = np.ones(len(targets[0])), {}
    require_no_gaps(targets)
    y = _amounts(targets) if schema.classes is None else _class_positions(targets, schema.classes)
    matrix = matrix_for(schema, data)
    conformed = Dataset(schema, matrix if kept is None else matrix[kept], y, weights, extras)
    require_dataset(conformed, name)
    return conformed


def _priors_of(data: Any, schema: Schema) -> list[float] | None:
    if not isinstance(data, Dataset) or not data.schema.estimand.priors or not schema.classes:
        return None
    by_class = dict(zip(data.schema.classes or (), data.schema.estimand.priors))
    return [by_class.get(label, 0.0) for label in schema.classes]


def _amounts(targets: list[Column]) -> Floats:
    for column in targets:
        if column.kind == "text" or column.unit:
            require_empty(column, "numbers")
    return read_target(targets, "regression").y


def _class_positions(targets: list[Column], classes: tuple[Level, ...]) -> Ints:
    if len(targets) > 1:
        raise BadValueError("The tree predicts classes, so give it data with one target.")
    column = replace(targets[0].coded(), order=None).take(np.s_[:])
    labels = column.levels or ()
    positions = positions_among(column.name, labels, classes)
    if set(positions) == {-1}:
        raise BadValueError(
            f"The target {column.name!r} holds {listed(levels_of(column))}, and none of these "
            f"is among the tree's classes, {listed(classes)}. Spell them as in training."
        )
    return column.looked_up(positions, -1)


def require_known_classes(data: Dataset) -> Dataset:
    """The conformed data, unless it has rows of a class that its schema cannot count."""
    if data.schema.classes is not None and (count := int((data.y < 0).sum())):
        raise BadValueError(
            f"{count:,} of the rows have a class outside the tree's, {listed(data.schema.classes)}"
            ". Drop those rows, or declare every class with classes= before growing."
        )
    return data
