"""Rows to learn from, as an immutable value."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from treealg.core.schema import Schema, Task
from treealg.data.columns import Column
from treealg.data.targets import Target, read_target
from treealg.data.type_inference import MANY
from treealg.runtime.arrays import Array, Floats, read_only
from treealg.runtime.errors import BadValueError, counted, listed, require_type


def _matrix(matrix: Array) -> Floats:
    return read_only(np.asarray(matrix, float))


def _targets(y: Array) -> Array:
    return read_only(np.ascontiguousarray(y, float if y.dtype.kind == "f" else np.int64))


def _weights(weights: Array) -> Floats:
    return read_only(np.ascontiguousarray(weights, float))


def _sealed(extras: Mapping[str, Array]) -> Mapping[str, Array]:
    return {name: read_only(column) for name, column in extras.items()}


@frozen(eq=False, repr=False)
class Dataset:
    """A table in the form that trees learn from. `dataset` makes one.

    `matrix` is `(rows, features)`, column-major: numbers, or positions among a feature's levels,
    with NaN for gaps. `y` is positions among `schema.classes`, or numbers, `(rows, targets)` for
    several. Whole numbers are kept in `whole` too, until a learner settles what they mean.

    >>> data = ta.datasets.tax()
    >>> data
    Dataset(10 rows; 3 features: 'Refund', 'MaritalStatus', 'TaxableIncome'; target 'Cheat')
    >>> data.take([0, 1]).matrix[:, 2]
    array([125., 100.])
    """

    schema: Schema
    matrix: Floats = field(converter=_matrix)
    y: Array = field(converter=_targets)
    weights: Floats = field(converter=_weights)
    extras: Mapping[str, Array] = field(factory=dict, converter=_sealed)
    whole: Array | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        names = self.schema.names
        features = f"{counted(len(names), 'feature')}: {listed(names)}"
        return f"Dataset({counted(len(self), 'row')}; {features}; target {self.schema.target!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.schema, self.matrix, self.y, self.weights, self.extras, self.whole)

    @property
    def task(self) -> Task:
        """Whether the target is, as it stands, classes or numbers."""
        return "regression" if self.schema.classes is None else "classification"

    @cached_property
    def targets(self) -> Floats:
        """`y` as `(rows, targets)` numbers, whatever the task."""
        return read_only(self.y.reshape(len(self), -1).astype(float, copy=False))

    @cached_property
    def is_weighted(self) -> bool:
        """Whether any row has a weight other than 1."""
        return bool((self.weights != 1).any())

    @cached_property
    def mean_weight(self) -> float:
        """The weight that counts as one row where a formula needs counts."""
        return float(self.weights.sum() / (np.count_nonzero(self.weights) or 1))

    def take(self, rows: Any) -> Dataset:
        """The rows at these positions, under this mask or in this slice, with the same schema."""
        try:
            chosen = rows if isinstance(rows, slice) or np.size(rows) else slice(0)
            index = np.arange(len(self))[chosen if isinstance(chosen, slice) else np.array(chosen)]
        except IndexError as error:
            raise BadValueError(
                f"take needs positions below {len(self):,}, a mask of that length or a slice: "
                f"{error}."
            ) from None
        index = index.reshape(-1)
        extras = {name: column[index] for name, column in self.extras.items()}
        whole = None if self.whole is None else self.whole[index]
        matrix = self.matrix.T.take(index, axis=1).T
        return Dataset(self.schema, matrix, self.y[index], self.weights[index], extras, whole)

    def target_columns(self) -> list[Column]:
        """The target as it was read."""
        name = self.schema.target
        if not isinstance(name, str):
            return [Column(*pair) for pair in zip(name, self.y.T)]
        if self.whole is not None:
            return [Column(name, self.whole)]
        return [Column(name, self.y, self.schema.classes)]

    def with_target(self, target: Target) -> Dataset:
        """The same rows with the target read another way."""
        schema = evolve(self.schema, classes=target.classes)
        return evolve(self, schema=schema, y=target.y, whole=target.whole)


def require_dataset(data: object, name: str = "data") -> None:
    """Refuse anything but a Dataset with some weight in it."""
    require_type(name, data, Dataset, 'Make one with dataset(table, target="...").')
    assert isinstance(data, Dataset)
    if not np.count_nonzero(data.weights):
        raise BadValueError(f"`{name}` has no rows with a weight above zero. Give it some.")


def settle(data: Dataset, task: Task | None, asker: str = "This learner") -> Dataset:
    """The dataset for a task. With no task, whole numbers are classes if they look like codes."""
    require_dataset(data)
    target = data.schema.target
    if data.whole is None:
        if task not in (None, data.task):
            has_text = any(isinstance(label, str) for label in data.schema.classes or ())
            fix = f'Pass task="{task}" to dataset'
            if has_text or not isinstance(target, str):
                fix = "Convert it to numbers" if has_text else "Learn one target at a time"
                fix += f' and pass task="{task}" to dataset'
            raise BadValueError(
                f"{asker} is for {task}, but the target {target!r} was read for {data.task}. "
                f"{fix}, or choose a part made for {data.task}."
            )
        return data
    if task is None and data.schema.classes is None:
        is_many = len(np.unique(data.whole)) > MANY
        holds = f"more than {MANY} distinct whole numbers" if is_many else "whole numbers"
        raise BadValueError(
            f"The target {target!r} has {holds}, which could be classes or amounts. "
            'Pass task="classification" or task="regression" to dataset.'
        )
    if task in (None, data.task):
        return evolve(data, whole=None)
    return data.with_target(read_target(data.target_columns(), task))
