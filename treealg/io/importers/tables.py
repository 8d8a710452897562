"""Probe rows as the kind of table that a scikit-learn estimator was fitted on."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from treealg.core.schema import Discrete, Feature
from treealg.runtime.arrays import Array


def table_for(
    model: Any, features: Sequence[Feature], categorical: Collection[str] = ()
) -> Callable[[Array], Any]:
    """The function from cells to a table. The features named `categorical` get that type."""
    names = getattr(model, "feature_names_in_", None)
    library = next(filter(find_spec, ["pandas", "polars"]), None)
    if names is None or library is None:
        return np.asarray
    return partial(_frame, library, names, features, categorical)


def _frame(
    library: str,
    names: Sequence[str],
    features: Sequence[Feature],
    categorical: Collection[str],
    cells: Array,
) -> Any:
    frames, columns = import_module(library), {}
    for name, feature, column in zip(names, features, cells.T):
        if not isinstance(feature, Discrete):
            columns[name] = column.astype(float)
        elif library == "polars":
            columns[name] = [cell if cell == cell else None for cell in column]
        elif feature.name in categorical:
            columns[name] = frames.Categorical(column, feature.levels)
        else:
            is_numbers = all(type(level) in (int, float) for level in feature.levels)
            columns[name] = frames.Series(column.tolist(), dtype=None if is_numbers else object)
    return frames.DataFrame(columns)
