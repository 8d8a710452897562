"""Replacing some features by coarser ones, alike in training data and in new rows."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealg.core.schema import Discrete, Feature, Schema
from treealg.data.conforming import matrix_for, source_of
from treealg.data.dataset import Dataset
from treealg.data.features import decode
from treealg.data.source import column_names
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadValueError


@frozen(eq=False)
class Recoding:
    """A new feature, and its levels' positions for known values of the one that it replaces."""

    feature: Discrete
    positions: Callable[[Floats], Ints]


def chosen_features(
    schema: Schema, names: str | Iterable[str] | None, kind: type[Feature], job: str
) -> list[str]:
    """The named features, which must be of the kind that a job needs, or else all that are."""
    if names is None:
        return [feature.name for feature in schema.features if isinstance(feature, kind)]
    chosen = column_names(names)
    for feature in (schema[name] for name in chosen):
        if not isinstance(feature, kind):
            raise BadValueError(
                f"Feature {feature.name!r} is {type(feature).__name__.lower()}, and only "
                f"{kind.__name__.lower()} features can be {job}. Leave it out."
            )
    return chosen


def recode(schema: Schema, recodings: Mapping[str, Recoding], table: Any) -> Any:
    """A Dataset as a Dataset, or any other table as a dict of its features and its target."""
    matrix, features = np.array(matrix_for(schema, table), order="F"), list(schema.features)
    for name, recoding in recodings.items():
        values = matrix[:, schema.columns[name]]
        known = ~np.isnan(values)
        values[known] = recoding.positions(values[known])
        features[schema.columns[name]] = recoding.feature
    if isinstance(table, Dataset):
        return evolve(table, schema=evolve(table.schema, features=features), matrix=matrix)
    source = source_of(table, schema.names)
    targets = [source.column(n) for n in column_names(schema.target) if n in source.positions]
    return {column.name: column.cells() for column in (*map(decode, matrix.T, features), *targets)}
