"""A row-level criterion, written for one run of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from treealg.criteria.criterion import RowCriterion
from treealg.criteria.statistics import RowError, Sample, moments
from treealg.runtime.arrays import Floats, Ints, read_only
from treealg.runtime.errors import BadTypeError, BadValueError
from treealg.runtime.parts import name_of, part


def _each_run(f: Callable[..., Any], y: Floats, weights: Floats, starts: Ints) -> list[Any]:
    y, weights = read_only(y), read_only(weights)
    return [f(y[start:end], weights[start:end]) for start, end in zip(starts, starts[1:])]


@part
def row_loss(
    losses: Callable[[Floats, Floats], ArrayLike],
    value: Callable[[Floats, Floats], ArrayLike] | None = None,
    error: RowError | None = None,
) -> RowCriterion:
    """A criterion from `losses(y, weights)`, the total loss of every prefix of some rows.

    `value(y, weights)` is what a node predicts; by default, its mean. `error(y, value)` is what
    each row loses by it, for pruning and `score`; for a mean, by default, its squared error. This
    costs two Python calls for each feature and node, which a `RowCriterion` of one's own avoids.

    >>> def spread(y, weights):
    ...     return (np.maximum.accumulate(y) - np.minimum.accumulate(y)) * weights.cumsum()
    >>> criterion = ta.row_loss(spread, value=lambda y, weights: (y.min() + y.max()) / 2)
    >>> data = ta.dataset({"x": [1, 2, 3, 4], "y": [0.0, 0.0, 1.5, 9.0]}, target="y")
    >>> [leaf.value for leaf in ta.grow(data, criterion=criterion, max_depth=1).root.children]
    [0.75, 9.0]
    """
    if not callable(losses) or not (value is None or callable(value)):
        raise BadTypeError(
            f"row_loss takes functions of (y, weights), not {name_of(losses)} and {name_of(value)}."
        )

    def of_one_run(y: Floats, weights: Floats) -> Floats:
        result = np.asarray(losses(y, weights), float)
        if result.shape != weights.shape:
            raise BadValueError(
                f"The loss {name_of(losses)} returned shape {result.shape} for {len(y):,} rows. "
                "It must return the loss of every prefix, as np.cumsum does."
            )
        return result

    def centres(sample: Sample) -> Floats:
        assert value is not None
        return np.array(_each_run(value, sample.y, sample.weights, sample.starts), float)

    statistics = evolve(moments, centre=moments.centre if value is None else centres, error=error)
    return RowCriterion(lambda *runs: np.concatenate(_each_run(of_one_run, *runs)), statistics)
