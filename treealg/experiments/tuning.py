"""A learner that chooses its own settings."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from attrs import frozen

from treealg.analysis.scoring import score
from treealg.data.dataset import Dataset, require_dataset
from treealg.experiments.cross_validation import cross_validate
from treealg.experiments.entrants import Metric, as_learner, as_metric, direction
from treealg.runtime.arrays import Array, first_best
from treealg.runtime.errors import BadTypeError, BadValueError
from treealg.runtime.parts import name_of, part

type Grid = Mapping[str, Sequence[Any] | Array]


@frozen(slots=False)
class Tuned:
    """A learner that runs another under the best of some candidate settings."""

    learner: Callable[..., Any]
    candidates: tuple[Mapping[str, Any], ...]
    metric: Metric
    sign: int
    folding: Mapping[str, Any]

    def best(self, data: Dataset) -> dict[str, Any]:
        """The settings that do best on inner folds of this data, and the earlier on a tie."""
        require_dataset(data)
        learners = {i: partial(self.learner, **each) for i, each in enumerate(self.candidates)}
        table = cross_validate(
            data, learners, metrics={"merit": self.metric}, average=True, **self.folding
        )
        merits = self.sign * np.array(table["merit"])
        if np.isnan(merits).any():
            raise BadValueError(
                "The metric is NaN on an inner fold, as AUC is on one that lacks a class. Give "
                "tune fewer folds=, or another metric=."
            )
        return dict(self.candidates[first_best(merits)])

    def __call__(self, data: Dataset) -> Any:
        return self.learner(data, **self.best(data))


@part
def tune(
    learner: Any,
    grid: Grid | Sequence[Grid],
    *,
    folds: Any = 5,
    metric: Metric | str = score,
    higher_is_better: bool | None = None,
    seed: int | None = None,
) -> Tuned:
    """The learner that cross-validates each choice of settings, and then learns under the best.

    It sees only the data that it is given, so inside `cross_validate` its folds are inner folds.
    `grid` has a list of values for each setting, or is a list of such dicts. The other arguments
    are as in `cross_validate` and `compare`. The result's `best(data)` is the settings it chooses.

    >>> tuned = ta.tune(ta.grow, {"max_depth": [0, 1, 2]}, folds=2)
    >>> data = ta.dataset({"x": range(8)}, list("aaaabbbb"))
    >>> tuned.best(data), tuned(data).depth
    ({'max_depth': 1}, 1)
    """
    grids = grid if isinstance(grid, list | tuple) and grid else [grid]
    candidates = tuple(settings for each in grids for settings in _candidates(each))
    function = as_metric(metric)
    sign = direction(metric if isinstance(metric, str) else name_of(metric), higher_is_better)
    return Tuned(as_learner(learner), candidates, function, sign, {"folds": folds, "seed": seed})


def _candidates(grid: Any) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise BadTypeError(f'A grid is a dict such as {{"max_depth": [2, 4]}}, not {grid!r}.')
    for name, values in grid.items():
        # A set has no order in which to break ties, and an iterator is spent after one use.
        if (
            isinstance(values, str)
            or not isinstance(values, Sequence | np.ndarray)
            or not len(values)
        ):
            raise BadTypeError(f"The grid needs a list of values for {name!r}, not {values!r}.")
    return [dict(zip(grid, values)) for values in product(*grid.values())]
