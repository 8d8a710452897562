"""`X` and `y` as scikit-learn passes them, checked with its own errors where it has them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import evolve
from sklearn.utils.validation import check_array, column_or_1d

from treealg.core.schema import Task
from treealg.data.dataset import Dataset
from treealg.data.features import levels_of
from treealg.data.reading import dataset
from treealg.data.tables import is_numbers, read_column, read_table
from treealg.runtime.arrays import Array
from treealg.runtime.errors import BadValueError

_IN_PLACE_OF = {
    "ignore=": "drop the column from X",
    "nominal=": 'give X as a frame in which the column has the type "category"',
    "na_values=": "replace those values with NaN and convert the column to numbers",
    'task="classification"': "use TreeClassifier",
}


def has_names(X: Any) -> bool:
    """Whether a table's columns are all named with text."""
    if isinstance(X, Mapping) or (isinstance(X, list) and X and isinstance(X[0], Mapping)):
        return not hasattr(X, "toarray")  # One of SciPy's sparse formats is a dict.
    names: Any = getattr(X, "column_names", None) or getattr(X, "columns", ())
    return len(names) > 0 and isinstance(names[0], str)


def by_position(X: Any) -> Any:
    """A table with two dimensions, whose columns treealg will call x0, x1 and so on."""
    if is_numbers(X) and X.ndim == 2 and X.size:
        return X
    if hasattr(X, "set_axis") and X.ndim == 2:
        return X.set_axis(range(X.shape[1]), axis=1)
    # NumPy would turn the numbers in a list of mixed rows into text.
    dtype = object if isinstance(X, list | tuple) else None
    return check_array(X, dtype=dtype, ensure_all_finite=False)


def training_data(X: Any, y: Array, weights: Any, task: Task) -> Dataset:
    """The Dataset to learn from, whose columns keep their names if they have any.

    As in scikit-learn, every column of `X` is a feature, and every distinct label a class.
    """
    source = read_table(X if has_names(X) else by_position(X))
    source = evolve(source, may_hold=lambda values: False)
    weights = np.asarray(weights) if hasattr(weights, "name") else weights
    classes = None
    if task == "classification" and (labels := read_column("y", y)).kind == "text":
        classes = levels_of(labels)
    try:
        return dataset(source, y, weights=weights, task=task, classes=classes)
    except BadValueError as error:
        raise type(error)(_with_estimator_advice(str(error))) from None


def _with_estimator_advice(message: str) -> str:
    """A message of `dataset`, with what stands for each setting that it advises."""
    ways = [f"for {setting}, {way}" for setting, way in _IN_PLACE_OF.items() if setting in message]
    return f"{message} With an estimator: {'; '.join(ways)}." if ways else message


def target_array(y: Any, several: bool) -> Array:
    """The target as an array, with a column for each target only if there are several."""
    if y is None:
        raise BadValueError("A tree requires y to be passed, but the target y is None.")
    if hasattr(y, "toarray"):
        raise BadValueError("A sparse y is not supported: call .toarray().")
    array = np.asarray(y)
    if array.ndim == 1 or (several and array.ndim == 2):
        return array
    return np.asarray(column_or_1d(array, warn=True))
