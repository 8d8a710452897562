"""Dividing rows into folds."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from treealg.data.dataset import Dataset
from treealg.runtime.arrays import Array, Ints
from treealg.runtime.errors import BadValueError, counted, require_number

type Fold = tuple[Ints, Ints]
"""The positions of the rows to train on, and of those to test on."""


def folds_of(data: Dataset, folds: Any = 10, seed: int | None = None) -> list[Fold]:
    """Folds from their number, each row's fold, (train, test) pairs, or a scikit-learn splitter.

    Given a number, rows are sorted by target and then by feature, and dealt out in turn. So the
    folds are stratified, and do not depend on the order of the rows. A `seed` shuffles each class
    first (or, for a numeric target, each hand that is dealt). There are never more folds than rows.
    """
    if isinstance(folds, Integral):
        require_number("folds", folds, 2, whole=True)
        folds = _dealt(data, int(folds), seed)
    elif hasattr(folds, "get_n_splits"):
        folds = _split_by(folds, data)
    elif isinstance(folds, Iterable) and not isinstance(folds, str):
        folds = folds if hasattr(folds, "__array__") else list(folds)
    else:
        raise BadValueError(f"`folds` is a number, a fold for each row, or pairs, not {folds!r}.")
    if isinstance(folds, list) and folds and isinstance(folds[0], tuple | list):
        return [(_positions(data, train), _positions(data, test)) for train, test in folds]
    return _from_labels(data, np.asarray(folds))


def sorted_rows(data: Dataset, last: Iterable[Array] = ()) -> Ints:
    """The rows that have weight, by target, feature, weight, and then any `last` columns.

    What is drawn or added up in this order does not depend on the order that the rows came in.
    """
    rows = data.weights.nonzero()[0]
    keys = [*last, data.weights, *data.matrix.T[::-1], *data.y.reshape(len(data), -1).T[::-1]]
    ordered: Ints = rows[np.lexsort([key[rows] for key in keys])]
    return ordered


def extra_keys(data: Dataset) -> list[Array]:
    """The extra columns in a form that sorts, to tell apart rows that are otherwise the same."""
    columns = (c for extra in data.extras.values() for c in extra.reshape(len(data), -1).T)
    return [column.astype(str) if column.dtype == object else column for column in columns]


def _dealt(data: Dataset, count: int, seed: int | None) -> Ints:
    rows = sorted_rows(data)
    if seed is not None:
        require_number("seed", seed, whole=True)
        strata = data.y[rows] if data.schema.classes else np.arange(len(rows)) // count
        rows = rows[np.lexsort([np.random.default_rng(seed).random(len(rows)), strata])]
    labels = np.zeros(len(data), np.int64)
    labels[rows] = np.arange(len(rows)) % count
    return labels


def _split_by(splitter: Any, data: Dataset) -> list[Fold]:
    try:
        return list(splitter.split(data.matrix, data.y))
    except ValueError as error:
        raise BadValueError(
            f"{type(splitter).__name__} cannot divide these rows. If it needs groups, pass "
            f"folds=splitter.split(table, y, groups). It says: {error}"
        ) from error


def _from_labels(data: Dataset, labels: Any) -> list[Fold]:
    if labels.shape != (len(data),):
        raise BadValueError(
            f"`folds` has shape {labels.shape}, and there are {counted(len(data), 'row')}. "
            "Give each row its fold."
        )
    distinct, codes = np.unique(labels, return_inverse=True)
    if len(distinct) < 2:
        raise BadValueError("Cross-validation needs rows in at least two folds, and there is one.")
    return [((codes != i).nonzero()[0], (codes == i).nonzero()[0]) for i in range(len(distinct))]


def _positions(data: Dataset, rows: Any) -> Ints:
    try:
        positions: Ints = np.arange(len(data))[np.asarray(rows)]
    except IndexError as error:
        raise BadValueError(f"Each side of a fold needs positions of rows: {error}.") from None
    return positions
