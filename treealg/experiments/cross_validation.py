"""Comparing learners on the same folds."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import accumulate, chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from toolz import partition_all, valmap

from treealg.analysis.scoring import score
from treealg.core.ensemble import Ensemble
from treealg.core.estimand import Estimand
from treealg.core.reports import Table
from treealg.core.schema import Schema, require_distinct
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset, require_dataset
from treealg.data.folds import Fold, folds_of
from treealg.experiments.entrants import SIZES, Metric, as_learner, as_metric
from treealg.inference.baseline import Baseline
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

type _Folds = dict[tuple[int, int], Fold]
"""Folds by their repeat and their number in it."""


class _Trial(NamedTuple):
    """What a learner made of one fold: its metrics and size, and its model if that is kept."""

    schema: Schema
    figures: tuple[float | None, ...]
    kept: tuple[Any, ...]


def cross_validate(
    data: Dataset | Mapping[str, Dataset],
    learners: Any,
    *,
    folds: Any = 10,
    repeats: int = 1,
    metrics: Metric | str | Sequence[Metric | str] | Mapping[str, Metric | str] = score,
    seed: int | None = None,
    average: bool = False,
    keep_models: bool = False,
    executor: Executor | None = None,
) -> Table:
    """Each learner's held-out metrics and tree size on each fold. All get the same folds.

    `data` is a Dataset or a dict of them. A learner is a function from a Dataset to a Tree or an
    Ensemble, or a scikit-learn estimator. A metric is a function from a model and a Dataset to a
    number, or a name of scikit-learn's. Give one of each, a list, or a dict by name.

    `folds` is a number of stratified folds, shuffled by `seed` for each of the `repeats`, or else
    each row's fold, (train, test) pairs or a scikit-learn splitter; or a dict of these by dataset.
    With `average`, there is a row of means and standard deviations for each learner. With
    `keep_models`, there is a column "model". The table is the same on any `executor`.

    >>> learners = {"stump": lambda data: ta.id3(data, max_depth=1), "id3": ta.id3}
    >>> table = ta.cross_validate(ta.datasets.play_tennis(), learners, folds=2)
    >>> table.columns
    ('learner', 'repeat', 'fold', 'score', 'n_leaves', 'depth')
    >>> table["learner"], table["fold"]
    (('stump', 'stump', 'id3', 'id3'), (0, 1, 0, 1))
    """
    learners = valmap(as_learner, _by_name("learners", learners))
    functions = valmap(as_metric, _by_name("metrics", metrics))
    if average:
        require_unset("with average=True", keep_models=keep_models or None)
    studies = [
        (prefix, each, _numbered_folds(each, its_folds, repeats, seed))
        for prefix, each, its_folds in _datasets(data, folds)
    ]
    names, measures = ["dataset"] * isinstance(data, Mapping) + ["learner"], [*functions, *SIZES]
    # `compare` needs the sides' sizes, unless the number of folds implies them.
    has_sides = not all(_is_k_fold(numbered) for *_, numbered in studies)
    extras = ["n_train", "n_test"] * has_sides + ["model"] * bool(keep_models)
    columns = [*names, "repeat", "fold", *measures, *extras]
    require_distinct("column names", columns)
    runs = [
        ((*prefix, name), learner, each, numbered)
        for prefix, each, numbered in studies
        for name, learner in learners.items()
    ]
    if executor is not None:
        require_sendable(executor, learners | functions)
    trials = partial(_trials, [*functions.values()], keep_models)
    found = _run(trials, [run[1:] for run in runs], executor)
    for on_one_dataset in partition_all(len(learners), found):
        schemas = [trial.schema for trial in chain(*on_one_dataset)]
        _require_one_task(schemas)
        if score in functions.values():
            _require_one_scale(schema.estimand for schema in schemas)
    if average:
        columns = [*names, *(name + suffix for name in measures for suffix in ("", "_sd"))]
        return Table(columns, [(*key, *_averages(some)) for (key, *_), some in zip(runs, found)])
    rows = [
        (*key, *number, *trial.figures, *map(len, fold if has_sides else ()), *trial.kept)
        for (key, *_, numbered), some in zip(runs, found)
        for (number, fold), trial in zip(numbered.items(), some)
    ]
    return Table(columns, rows)


def _by_name(what: str, given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        is_one = not isinstance(given, Iterable) or isinstance(given, str) or hasattr(given, "fit")
        several = [given] if is_one else given
        pairs = [(each if isinstance(each, str) else name_of(each), each) for each in several]
    if not pairs:
        raise BadTypeError(
            f"`{what}` must be a function, a list of them or a dict of them by name, not {given!r}."
        )
    require_distinct(f"names of the {what} (a dict can give them others)", [n for n, _ in pairs])
    return dict(pairs)


def _datasets(data: Any, folds: Any) -> Iterator[tuple[tuple[str, ...], Dataset, Any]]:
    """Each dataset, after the cells that name it in the table, and before its `folds`."""
    if not isinstance(data, Mapping):
        require_dataset(data)
        yield (), data, folds
        return
    if not data:
        raise BadValueError("`data` is an empty dict. Give it a Dataset for each name.")
    for name, each in data.items():
        require_dataset(each, f"data[{name!r}]")
        if isinstance(folds, Mapping) and name not in folds:
            raise BadValueError(f"`folds` has nothing for the dataset {name!r}. Add its folds.")
        yield (name,), each, folds[name] if isinstance(folds, Mapping) else folds


def _numbered_folds(data: Dataset, folds: Any, repeats: int, seed: int | None) -> _Folds:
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


def _is_k_fold(numbered: _Folds) -> bool:
    """Whether, with k folds in a repeat, there are k - 1 rows to train on for each to test on."""
    trains, tests = (sum(map(len, side)) for side in zip(*numbered.values()))
    return trains == tests * max(number for _, number in numbered)


def _run(
    trials: Callable[..., Iterator[_Trial]],
    runs: Sequence[tuple[Learner, Dataset, _Folds]],
    executor: Executor | None,
) -> list[list[_Trial]]:
    """The trials of each run. Its folds are grown together, unless they are an executor's jobs."""
    counts = [len(folds) for *_, folds in runs]
    if executor is None:
        each = (trials(learner, data, [*folds.values()]) for learner, data, folds in runs)
        found = list(with_progress(chain.from_iterable(each), sum(counts), "cross_validate"))
    else:
        jobs = [
            partial(_only, trials, learner, data, [fold])
            for learner, data, folds in runs
            for fold in folds.values()
        ]
        found = run_jobs(jobs, executor, "cross_validate")
    return [found[end - count : end] for count, end in zip(counts, accumulate(counts))]


def _only(trials: Callable[..., Iterator[_Trial]], *arguments: Any) -> _Trial:
    return next(trials(*arguments))


def _trials(
    metrics: Sequence[Metric], keep: bool, learner: Learner, data: Dataset, folds: Sequence[Fold]
) -> Iterator[_Trial]:
    for model, (_, rows) in zip(learn_each(learner, data, [train for train, _ in folds]), folds):
        if not isinstance(model, Ensemble | Baseline):
            fix = "A learner returns a tree, or an Ensemble of them."
            require_type(f"{name_of(learner)}(data)", model, Tree, fix)
        test = data.take(rows)
        figures = [float(metric(model, test)) for metric in metrics]
        sizes = [getattr(model, size, None) for size in SIZES]
        yield _Trial(model.schema, (*figures, *sizes), (model,) if keep else ())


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
            'losses. Choose one, such as partial(score, risk="squared_error"), as metrics= of '
            "cross_validate or metric= of tune."
        )


def _averages(trials: Sequence[_Trial]) -> Iterator[float | None]:
    """Each figure's mean and standard deviation. A baseline has none for its size."""
    for column in zip(*(trial.figures for trial in trials)):
        if None in column:
            yield from (None, None)
        else:
            yield from (np.mean(column), np.std(column, ddof=min(1, len(column) - 1)))
