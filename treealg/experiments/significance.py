"""Whether learners differ by more than chance."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from toolz import groupby
lazy from scipy import stats

from treealg.core.plain import is_number, show_number
from treealg.core.reports import Table
from treealg.experiments.entrants import direction
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadTypeError, BadValueError, require_number, unknown
from treealg.runtime.extras import require_extra

_KEYS = ("dataset", "learner", "repeat", "fold", "n_train", "n_test")


@frozen(repr=False)
class Comparison:
    """What `compare` found.

    `means` has a row for each dataset and a column for each learner, and `ranks` each learner's
    mean rank, best first. `tests` ask whether any learners differ, and `pairs` which do. There is
    a `critical_difference` of mean ranks if there are several datasets.

    >>> results = {"dataset": list("ppqq"), "learner": list("abab"), "score": [0.7, 0.8, 0.5, 0.6]}
    >>> found = ta.compare(results)
    >>> found.ranks, found.statistic, round(found.critical_difference, 2)
    ({'b': 1.0, 'a': 2.0}, 2.0, 1.39)
    """

    metric: str
    alpha: float
    means: Table
    ranks: Mapping[str, float]
    tests: Table
    pairs: Table
    critical_difference: float | None

    @property
    def statistic(self) -> float:
        """Friedman's chi-square or, on one dataset, the greatest t."""
        return float(self.tests["statistic"][0])

    @property
    def p_value(self) -> float:
        """The p-value of the hypothesis that no learners differ."""
        return float(self.tests["p_value"][0])

    def __repr__(self) -> str:
        means, note = self.means, f"{self.metric}, at alpha = {self.alpha:g}"
        if self.critical_difference is not None:
            ranks = [self.ranks[learner] for learner in means.columns[1:]]
            means = Table(means.columns, [*means.rows, ("mean rank", *ranks)])
            note += f"; critical difference {show_number(self.critical_difference, 3)}"
        return "\n\n".join(map(str, [note, means, self.tests, self.pairs]))


class _Findings(NamedTuple):
    """The rows of `tests`, and for each pair its difference, statistic and two p-values."""

    tests: list[tuple[str, float, float]]
    pairs: Floats
    critical_difference: float | None = None


def compare(
    results: Any,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    alpha: float = 0.05,
) -> Comparison:
    """Test whether the learners in a table from `cross_validate` differ. It needs SciPy.

    On one dataset, each pair gets Nadeau and Bengio's corrected resampled t-test, two-sided, with
    Holm's adjustment. On several, the means are ranked for Friedman's test, and each pair gets
    Nemenyi's. `results` may also be a frame or a dict with such columns. The `metric` is by default
    the first. Unless it is `score`, a size or one of scikit-learn's, say if `higher_is_better`.

    >>> data = ta.dataset({"x": range(30)}, list("aab" * 5 + "b" * 15))
    >>> learners = {"leaf": lambda data: ta.grow(data, max_depth=0), "tree": ta.grow}
    >>> ta.compare(ta.cross_validate(data, learners, folds=5)).pairs["differ"]
    (False,)
    """
    require_extra("scipy", "scipy")
    require_number("alpha", alpha, 1e-6, 0.5)
    results = _as_table(results)
    if metric is None:
        metric = next((name for name in results.columns if name not in _KEYS), "score")
    learners, figures = _figures(results, metric)
    sign = direction(metric, higher_is_better)
    means = np.array([each.mean(0) for each in figures.values()])
    # Means that differ only by the order of their sums are a tie.
    ranks = stats.rankdata(np.char.mod("%.11e", -sign * means).astype(float), axis=1)
    order = ranks.mean(0).argsort(kind="stable")
    better, worse = np.array(list(combinations(order, 2))).T
    if len(figures) > 1:
        found = _friedman(ranks, better, worse, alpha)
    else:
        (folds,) = figures.values()
        a, b = folds[:, better], folds[:, worse]
        found = _t_tests(sign * (a - b) * ~np.isclose(a, b, 1e-12, 0), _test_ratio(results))
    any_differ = found.tests[0][2] < alpha
    pairs = [
        (learners[i], learners[j], *row, any_differ and row[-1] < alpha)
        for i, j, row in zip(better, worse, found.pairs)
    ]
    return Comparison(
        metric,
        alpha,
        Table(["dataset", *learners], [(name, *row) for name, row in zip(figures, means)]),
        {learners[i]: float(ranks[:, i].mean()) for i in order},
        Table(["test", "statistic", "p_value"], found.tests),
        Table(["better", "worse", "lead", "statistic", "p_value", "p_adjusted", "differ"], pairs),
        found.critical_difference,
    )


def _as_table(results: Any) -> Table:
    if not isinstance(results, Mapping) and not hasattr(results, "columns"):
        raise BadTypeError(
            f"`results` must be a table from cross_validate, not {type(results).__name__}."
        )
    names = list(getattr(results, "columns", results))
    if "learner" not in names:
        raise unknown("column", "learner", names)
    # A frame that was saved with its index reads it back as a column.
    names = [name for name in names if name and not str(name).startswith("Unnamed: ")]
    if len({len(results[name]) for name in names}) > 1:
        raise BadValueError("The columns of `results` differ in length. Give each row every cell.")
    return Table(names, zip(*(results[name] for name in names)))


def _figures(results: Table, metric: str) -> tuple[list[str], dict[str | None, Floats]]:
    """The learners, and each dataset's figures as `(folds, learners)`."""
    learners = list(dict.fromkeys(results["learner"]))
    if len(learners) < 2:
        raise BadValueError(f"compare needs two learners or more, and these are {learners}.")
    for row, figure in zip(results, results[metric]):
        if not is_number(figure) or not math.isfinite(figure):
            raise BadValueError(
                f"The {metric} is {figure!r} for { ({k: row[k] for k in _KEYS[:4] if k in row}) }. "
                "Choose another metric=, or use fewer folds if one lacks a class."
            )
    figures = {}
    for name, rows in groupby(lambda row: row.get("dataset"), results).items():
        folds = groupby(lambda row: (row.get("repeat", 0), row.get("fold", 0)), rows)
        cells = [{row["learner"]: row[metric] for row in folds[key]} for key in sorted(folds)]
        if not len(rows) == sum(map(len, cells)) == len(folds) * len(learners):
            raise BadValueError(
                f"Each learner needs one row for each fold{f' of {name!r}' * (name is not None)}, "
                "and some are missing or repeated. Run them all in one call of cross_validate."
            )
        figures[name] = np.array([[cell[each] for each in learners] for cell in cells], float)
    return learners, figures


def _test_ratio(results: Table) -> float:
    """The rows that a fold tests on, for each that it trains on."""
    if {"n_train", "n_test"} <= set(results.columns):
        return float(sum(results["n_test"]) / sum(results["n_train"]))
    return 1 / max(len({row.get("fold") for row in results}) - 1, 1)


def _t_tests(leads: Floats, test_ratio: float) -> _Findings:
    """The corrected resampled t-test of each column of `(folds, pairs)`.

    Folds share training rows, so the variance of their mean is not 1/folds of theirs. Nadeau and
    Bengio (2003) add the ratio of test rows to training rows to that fraction.
    """
    if (count := len(leads)) < 2:
        raise BadValueError(
            "On one dataset, compare needs a row for each of two folds or more. Call "
            "cross_validate without average=."
        )
    lead, error = leads.mean(0), leads.std(0, ddof=1) * math.sqrt(1 / count + test_ratio)
    with np.errstate(all="ignore"):
        t = np.where(lead > 0, lead / error, 0)
    p = 2 * stats.t.sf(t, count - 1)
    adjusted = _holm(p)
    tests = [("corrected resampled t", float(t.max()), float(adjusted.min()))]
    return _Findings(tests, np.column_stack([lead, t, p, adjusted]))


def _holm(p: Floats) -> Floats:
    """Each p-value times the number that are not before it in rising order, kept in that order."""
    order = p.argsort()
    rising = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(rising, 1)[order.argsort()]


def _friedman(ranks: Floats, better: Ints, worse: Ints, alpha: float) -> _Findings:
    """Friedman's and Nemenyi's tests of ranks `(datasets, learners)`, as in Demšar (2006)."""
    (n, k), mean_ranks = ranks.shape, ranks.mean(0)
    between = ((ranks - (k + 1) / 2).sum(0) ** 2).sum() / n
    chi2 = 12 * between / (k * (k + 1))
    tied = (k - 1) * between / (ranks.var() * k or 1)
    spare = n * (k - 1) - chi2
    f = (n - 1) * chi2 / spare if spare > 1e-9 else math.inf
    unanimous = math.exp(-(n - 1) * math.lgamma(k + 1))  # The chance of one order on all datasets.
    tests = [
        ("Friedman", chi2, stats.chi2.sf(chi2, k - 1)),
        ("Friedman, corrected for ties", tied, stats.chi2.sf(tied, k - 1)),
        ("Iman-Davenport", f, max(stats.f.sf(f, k - 1, (k - 1) * (n - 1)), unanimous)),
    ]
    lead, error = mean_ranks[worse] - mean_ranks[better], math.sqrt(k * (k + 1) / (6 * n))
    z, spread = lead / error, stats.studentized_range
    pairs = [lead, z, 2 * stats.norm.sf(z), spread.sf(z * math.sqrt(2), k, math.inf)]
    critical = spread.isf(alpha, k, math.inf) / math.sqrt(2) * error
    return _Findings(tests, np.column_stack(pairs), float(critical))
