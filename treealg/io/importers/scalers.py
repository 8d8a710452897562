"""What one of scikit-learn's scalers makes of a column, to the last bit."""

import math
import warnings
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from treealg.io.importers.reading import Read
from treealg.runtime.arrays import Array, Floats


def scaling(step: Any, at: int, *, is_single: bool, is_sparse: bool) -> Read:
    """The function that a scaler applies to one of its columns, in float32 if it `is_single`."""
    scale = partial(_scale_in_float32 if is_single else _scale, step, at, is_sparse)
    return partial(_still_stored, scale) if is_sparse else scale


def _still_stored(scale: Read, numbers: Floats) -> Floats:
    """An entry of a sparse matrix that is scaled down to zero does not become absent."""
    scaled = scale(numbers)
    return np.where(scaled == 0, np.sign(numbers) * math.ulp(0), scaled)


def _scale(step: Any, at: int, is_sparse: bool, numbers: Floats) -> Floats:
    """A scaler's arithmetic in its own order, so that it rounds alike."""
    if hasattr(step, "min_"):
        numbers = numbers * step.scale_[at] + step.min_[at]
    else:
        if getattr(step, "with_mean", False):
            numbers = numbers - step.mean_[at]
        if getattr(step, "with_centering", False):
            numbers = numbers - step.center_[at]
        if step.scale_ is not None:
            numbers = numbers * (1 / step.scale_[at]) if is_sparse else numbers / step.scale_[at]
    if getattr(step, "clip", False):
        low, high = getattr(step, "feature_range", (-1, 1))
        return np.asarray(np.clip(numbers, low, high))
    return numbers


def _scale_in_float32(step: Any, at: int, is_sparse: bool, numbers: Floats) -> Floats:
    """The scaler itself is asked, since only it knows at which steps it rounds."""
    rows = np.zeros((len(numbers), step.n_features_in_), np.float32)
    rows[:, at] = in_float32(numbers.astype(float))
    with warnings.catch_warnings(action="ignore"):  # The rows have no names, and may overflow.
        rows = import_module("scipy.sparse").csr_array(rows) if is_sparse else rows
        return dense(step.transform(rows))[:, at]


def in_float32(cells: Array) -> Array:
    """The nearest finite float32s. The cells of a nominal feature stay as they are."""
    if cells.dtype == object:
        return cells
    most = np.finfo(np.float32).max
    return np.asarray(np.clip(cells, -most, most).astype(np.float32), float)


def dense(table: Any) -> Floats:
    """A step's output, which may be sparse, as an array."""
    return np.asarray(table.toarray() if hasattr(table, "toarray") else table, float)
