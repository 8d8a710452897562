"""scikit-learn's estimators as learners. Every encoding is fitted on the training rows alone."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter
lazy import pandas

from treealg.core.schema import Discrete, Nominal, Schema
from treealg.data.dataset import Dataset, settle
from treealg.inference.baseline import Baseline
from treealg.runtime.arrays import Array, Floats
from treealg.runtime.errors import BadTypeError, BadValueError

MOST_INDICATORS = 100
"""The columns that one nominal feature may become. Its rarest levels share the last."""


def fit_baseline(estimator: Any, data: Dataset, /, **settings: Any) -> Baseline:
    """A copy of the estimator, with these settings, fitted on the rows that have weight."""
    if not is_classifier(estimator) and not is_regressor(estimator):
        raise BadTypeError(f"{estimator!r} is no baseline. Pass a classifier or a regressor.")
    estimator = clone(clone(estimator).set_params(**settings))
    task: Any = "classification" if is_classifier(estimator) else "regression"
    data = settle(data, task, type(estimator).__name__).take(data.weights > 0)
    parts = [estimator, *estimator.get_params().values()]
    encode, labels = _encoding(parts, data), _labels(parts, data)
    weights = {_weight_parameter(estimator): data.weights} if data.is_weighted else {}
    estimator.fit(encode(data.matrix), labels[data.y] if len(labels) else data.y, **weights)
    return Baseline(data.schema, encode, estimator, labels)


def _has_part_of(package: str, parts: Sequence[Any]) -> bool:
    return any(type(part).__module__.startswith(package) for part in parts)


def _encoding(parts: Sequence[Any], data: Dataset) -> Callable[[Floats], Any]:
    """What the first of the parts, which holds the others, needs done to a table, and no more."""
    if _has_part_of("treealg.sklearn", parts[:1]) or ColumnTransformer in map(type, parts):
        return partial(_frame, data.schema)
    takes_gaps = get_tags(parts[0]).input_tags.allow_nan or _has_part_of("sklearn.impute", parts)
    medians = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    indicators = OneHotEncoder(
        handle_unknown="ignore", max_categories=MOST_INDICATORS, sparse_output=False
    )
    is_nominal = np.array([isinstance(feature, Nominal) for feature in data.schema.features])
    steps = [
        ("numbers", "passthrough" if takes_gaps else medians, ~is_nominal),
        ("levels", indicators, is_nominal),
    ]
    encode: Callable[[Floats], Any] = ColumnTransformer(steps).fit(data.matrix).transform
    return encode


def _frame(schema: Schema, matrix: Floats) -> Any:
    """The rows as a pandas frame, with a categorical column for each feature that has levels."""
    frame = pandas.DataFrame(matrix, columns=list(schema.names))
    for feature in schema.features:
        if isinstance(feature, Discrete):
            codes = frame[feature.name].fillna(-1).astype(int)
            is_ordered = not isinstance(feature, Nominal)
            frame[feature.name] = pandas.Categorical.from_codes(codes, feature.levels, is_ordered)
    return frame


def _labels(parts: Sequence[Any], data: Dataset) -> Array:
    """The classes, which a `class_weight` may name, or numbers where they would be refused."""
    classes = data.schema.classes or ()
    if set(map(type, classes)) in ({str}, {int}, {bool}) and not _has_part_of("xgboost", parts):
        return np.array(classes)
    # XGBoost wants those that it sees to count up from 0.
    return np.isin(range(len(classes)), data.y, invert=True).argsort(kind="stable").argsort()


def _weight_parameter(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if any(has_fit_parameter(estimator, name) for name in ("params", "fit_params")):
        # A search hands them on to the estimator that it tunes, and a vote to all of its own.
        inner = getattr(estimator, "estimator", None)
        return "sample_weight" if inner is None else _weight_parameter(inner)
    raise BadValueError(
        f"The rows have weights, and {type(estimator).__name__} takes none. Choose another "
        "baseline, or make the dataset without weights=."
    )
