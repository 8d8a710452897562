"""Small tables to try a criterion on, and what the engine would ask of it there."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.core.schema import Continuous, Nominal, Schema
from treealg.criteria.criterion import Criterion, RowCriterion
from treealg.criteria.resolving import AnyCriterion, CriterionLike, resolve
from treealg.criteria.statistics import the_centre
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.growth.limits import Prospect
from treealg.laws.law import Cases
from treealg.runtime.arrays import Floats
from treealg.strategies import datasets

_FEATURES = Continuous("x"), Nominal("x", list("abcd"))
_grow_freely = partial(grow, min_samples_split=0, min_samples_leaf=0)


def class_tables(classes: Sequence[int]) -> Cases:
    """Cases of one feature, with gaps and weights, and any of these numbers of classes."""
    labels = [[f"c{i}" for i in range(count)] for count in classes]
    schemas = [Schema([feature], classes=each) for each in labels for feature in _FEATURES]
    return st.tuples(datasets(st.sampled_from(schemas), extremes=False))


def number_tables() -> Cases:
    """The same with a numeric target, which is never negative, so that it suits counts too."""
    tables = datasets(st.sampled_from([Schema([f]) for f in _FEATURES]), extremes=False)
    return st.tuples(tables.map(lambda data: evolve(data, y=np.abs(data.y))))


def samples_of(data: Dataset) -> Cases:
    """Cases of up to 40 of a dataset's rows."""
    row = st.sampled_from(data.weights.nonzero()[0].tolist())
    rows = st.integers(1, 40).flatmap(lambda least: st.lists(row, min_size=least, max_size=40))
    return st.tuples(rows.map(data.take))


def on_trial(given: CriterionLike, data: Dataset) -> AnyCriterion:
    """The criterion with its statistics settled. A few rows may give no value, so none is asked."""
    _, criterion, statistics = resolve(data, given)
    return evolve(criterion, statistics=evolve(statistics, value=the_centre))


def _splitters(criterion: AnyCriterion) -> list[str]:
    is_binary = isinstance(criterion, Criterion) and criterion.two_branches
    return ["subsets"] if is_binary else ["subsets", "multiway"]


def best_scores(given: CriterionLike, data: Dataset) -> Floats:
    """The score of the best split of the root under each splitter, or -inf if there is none."""
    criterion = on_trial(given, data)

    def best(splitter: str) -> float:
        scores = [-np.inf]

        def note(root: Prospect) -> bool:
            scores.append(root.score)
            return True

        _grow_freely(data, criterion=criterion, splitter=splitter, stop=note)
        return scores[-1]

    return np.array([best(splitter) for splitter in _splitters(criterion)])


def calls_to(criterion: AnyCriterion, data: Dataset) -> list[tuple[Any, ...]]:
    """The arguments that the criterion's function gets in two levels of growth, all valid."""
    calls: list[tuple[Any, ...]] = []

    def record(*arguments: Any) -> Floats:
        calls.append(deepcopy(arguments))
        return np.zeros(arguments[0].shape[0])

    spy: AnyCriterion
    if isinstance(criterion, RowCriterion):
        spy = evolve(criterion, losses=record)
    else:
        spy = Criterion(record, criterion.statistics)
    for splitter in _splitters(criterion):
        _grow_freely(data, criterion=spy, splitter=splitter, max_depth=2)
    return calls


def differing(a: Floats, b: Floats) -> list[int]:
    """Where two arrays of scores differ by more than a square root makes of rounding error."""
    scale = np.abs(a[np.isfinite(a)]).max(initial=1)
    positions: list[int] = np.flatnonzero(~np.isclose(a, b, rtol=0, atol=1e-7 * scale)).tolist()
    return positions
