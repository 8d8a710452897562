"""Reading new rows the way that a tree's schema reads them."""

from typing import Any

import numpy as np
from attrs import evolve

from treealg.core.arrays import Floats, Ints
from treealg.core.errors import BadValueError, listed
from treealg.core.plain import Level
from treealg.core.schema import Schema
from treealg.data.columns import Column
from treealg.data.dataset import Dataset, require_dataset
from treealg.data.features import decode, encode, positions_in
from treealg.data.sources import Source, is_numbers, read_table
from treealg.data.targets import read_target


def source_of(table: Any, names: tuple[str, ...] | None = None) -> Source:
    """Open a table, or the features of a Dataset."""
    if not isinstance(table, Dataset):
        return read_table(table, names)
    matrix, features = table.matrix, table.schema.features
    return Source(table.schema.names, len(table), lambda i, name: decode(matrix[:, i], features[i]))


def matrix_for(schema: Schema, table: Any) -> Floats:
    """A table's rows as `(rows, features)` numbers. Columns are found by name, if they have one."""
    if isinstance(table, Dataset) and table.schema.features == schema.features:
        return table.matrix
    if schema.is_numeric and is_numbers(table) and table.shape[1:] == (len(schema.names),):
        return np.asarray(table, np.float64)
    source = source_of(table, schema.names)
    if schema.is_numeric and (block := source.numbers(schema.names)) is not None:
        return np.asarray(block, np.float64)
    matrix = np.empty((source.n_rows, len(schema.names)), order="F")
    for position, feature in enumerate(schema.features):
        matrix[:, position] = encode(source.column(feature.name), feature)
    return matrix


def conform(schema: Schema, data: Any, name: str = "data") -> Dataset:
    """A Dataset, or a table with the target's column, under this schema.

    A class that the schema lacks has position -1.
    """
    if isinstance(data, Dataset):
        require_dataset(data, name)
        if data.schema == schema and data.whole is None:
            return data
        targets, weights, extras = data.target_columns(), data.weights, data.extras
    else:
        source = read_table(data, schema.names)
        names = [schema.target] if isinstance(schema.target, str) else schema.target
        targets = [source.column(target) for target in names]
        weights, extras = np.ones(source.n_rows), {}
    if schema.classes is None:
        y = read_target(targets, "regression").y
    else:
        y = _class_positions(targets, schema.classes)
    conformed = Dataset(schema, matrix_for(schema, data), y, weights, extras)
    require_dataset(conformed, name)
    return conformed


def _class_positions(targets: list[Column], classes: tuple[Level, ...]) -> Ints:
    read = read_target(targets, "classification")
    positions = positions_in(evolve(targets[0], values=read.y, levels=read.classes), classes)
    if (positions < 0).all() and len(positions):
        raise BadValueError(
            f"The target {targets[0].name!r} holds {listed(read.classes or ())}, and none of these "
            f"is among the tree's classes, {listed(classes)}. Spell them as in training."
        )
    return positions


def require_known_classes(data: Dataset) -> Dataset:
    """The conformed data, unless it has rows of a class that its schema cannot count."""
    if data.schema.classes is not None and (strays := int((data.y < 0).sum())):
        raise BadValueError(
            f"{strays:,} of the rows have a class outside the tree's, {listed(data.schema.classes)}"
            ". Drop those rows, or declare every class with classes= before growing."
        )
    return data
