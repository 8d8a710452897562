"""Comparing learners on the same folds."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain, product
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from treealg.analysis.scoring import score
from treealg.core.ensemble import Ensemble
from treealg.core.estimand import Estimand
from treealg.core.reports import Table
from treealg.core.schema import Schema, require_distinct
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset, require_dataset
from treealg.data.folds import Fold, folds_of
from treealg.learners.together import Learner, learn_each
from treealg.runtime.errors import (
    BadTypeError,
    BadValueError,
    require_number,
    require_type,
    require_unset,
)
from treealg.runtime.executors import require_sendable, run_jobs
from treealg.runtime.parts import name_of
from treealg.runtime.progress import with_progress

Metric: TypeAlias = Callable[[Any, Dataset], float]

_Result: TypeAlias = tuple[Schema, tuple[float, ...]]


def cross_validate(
    data: Dataset,
    learners: Learner | Sequence[Learner] | Mapping[str, Learner],
    *,
    folds: Any = 10,
    repeats: int = 1,
    metrics: Metric | Sequence[Metric] | Mapping[str, Metric] = score,
    seed: int | None = None,
    average: bool = False,
    executor: Executor | None = None,
) -> Table:
    """Each learner's held-out metrics and tree size on each fold. All get the same folds.

    A learner is a function from a Dataset to a Tree or an Ensemble, and a metric one from that
    and a Dataset to a number. `folds` is a number of stratified folds, shuffled by `seed` for each
    of the `repeats`, or else each row's fold, (train, test) pairs or a scikit-learn splitter. With
    `average`, there is a row of means and standard deviations for each learner. The table is the
    same on any `executor`.

    >>> learners = {"stump": lambda data: ta.id3(data, max_depth=1), "id3": ta.id3}
    >>> table = ta.cross_validate(ta.datasets.play_tennis(), learners, folds=2)
    >>> table.columns
    ('learner', 'repeat', 'fold', 'score', 'n_leaves', 'depth')
    >>> table["learner"], table["fold"]
    (('stump', 'stump', 'id3', 'id3'), (0, 1, 0, 1))
    """
    require_dataset(data)
    learners, metrics = _by_name("learners", learners), _by_name("metrics", metrics)
    measures = [*metrics, "n_leaves", "depth"]
    columns = ["learner", "repeat", "fold", *measures]
    require_distinct("column names", columns)
    numbered = _numbered_folds(data, folds, repeats, seed)
    keys = [(name, *number) for name in learners for number in numbered]
    measured = list(metrics.values())
    if executor is None:
        trials = (_trials(each, measured, data, [*numbered.values()]) for each in learners.values())
        found = list(with_progress(chain.from_iterable(trials), len(keys), "cross_validate"))
    else:
        require_sendable(executor, learners | metrics)
        pairs = product(learners.values(), numbered.values())
        jobs = [partial(_trial, each, measured, data, fold) for each, fold in pairs]
        found = run_jobs(jobs, executor, "cross_validate")
    schemas, results = zip(*found)
    _require_one_task(schemas)
    if score in metrics.values():
        _require_one_scale(schema.estimand for schema in schemas)
    if average:
        return _averages(list(learners), measures, results)
    return Table(columns, [(*key, *result) for key, result in zip(keys, results)])


def _by_name(what: str, given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [(name_of(function), function) for function in several]
    if not pairs or not all(callable(function) for _, function in pairs):
        raise BadTypeError(
            f"`{what}` must be a function, a list of them or a dict of them by name, not {given!r}."
        )
    require_distinct(f"names of the {what} (a dict can give them others)", [n for n, _ in pairs])
    return dict(pairs)


def _numbered_folds(
    data: Dataset, folds: Any, repeats: int, seed: int | None
) -> dict[tuple[int, int], Fold]:
    require_number("repeats", repeats, 1, whole=True)
    if not isinstance(folds, Integral):
        require_unset("with folds that are given", seed=seed)
    require_number("seed", seed := 0 if seed is None else seed, whole=True)
    if repeats > 1 and not isinstance(folds, Integral):
        raise BadValueError("Given folds are the same each time. Drop repeats=, or give a number.")
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    return {
        (repeat, number): fold
        for repeat, shuffle in enumerate(seeds)
        for number, fold in enumerate(folds_of(data, folds, shuffle))
    }


def _trials(
    learner: Learner, metrics: Sequence[Metric], data: Dataset, folds: Sequence[Fold]
) -> Iterator[_Result]:
    """A learner's metrics and tree size on each fold."""
    for tree, (_, rows) in zip(learn_each(learner, data, [train for train, _ in folds]), folds):
        if not isinstance(tree, Ensemble):
            fix = "A learner returns a tree, or an Ensemble of them."
            require_type(f"{name_of(learner)}(data)", tree, Tree, fix)
        test = data.take(rows)
        figures = [float(metric(tree, test)) for metric in metrics]
        yield tree.schema, (*figures, tree.n_leaves, tree.depth)


def _trial(learner: Learner, metrics: Sequence[Metric], data: Dataset, fold: Fold) -> _Result:
    """One fold, as a job for an executor."""
    return next(_trials(learner, metrics, data, [fold]))


def _require_one_task(schemas: Sequence[Schema]) -> None:
    """Each learner may read whole numbers in its own way, but one table has one task."""
    if len({schema.classes is None for schema in schemas}) > 1:
        raise BadValueError(
            f"Some learners read the target {schemas[0].target!r} as classes, and others as "
            'amounts. Pass task="classification" or task="regression" to dataset.'
        )


def _require_one_scale(estimands: Iterable[Estimand]) -> None:
    """`score` follows each tree's own loss, and one column must not mix two of them."""
    if len({(each.kind, each.q) for each in estimands if each.kind != "own"}) > 1:
        raise BadValueError(
            "The learners estimate different things, so `score` would judge them by different "
            'losses. Choose one: metrics={"score": partial(score, risk="squared_error")}.'
        )


def _averages(names: list[str], measures: list[str], results: Sequence[tuple[float, ...]]) -> Table:
    trials = np.reshape(results, (len(names), -1, len(measures)))
    spreads = trials.std(axis=1, ddof=min(1, trials.shape[1] - 1))
    rows = np.stack([trials.mean(axis=1), spreads], axis=-1).reshape(len(names), -1)
    columns = [f"{measure}{suffix}" for measure in measures for suffix in ("", "_sd")]
    return Table(["learner", *columns], [(name, *row) for name, row in zip(names, rows.tolist())])
