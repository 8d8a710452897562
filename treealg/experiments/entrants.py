"""What may be given as a learner or a metric. scikit-learn is imported only if one needs it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from toolz import curry

from treealg.analysis.scoring import score
from treealg.data.dataset import Dataset
from treealg.runtime.errors import BadTypeError, BadValueError
from treealg.runtime.extras import has_package, require_extra
lazy from treealg.experiments.baselines import fit_baseline
lazy from treealg.experiments.scorers import LOSSES, SCORERS, Scorer

type Metric = Callable[[Any, Dataset], float]

SIZES = ("n_leaves", "depth")


def as_learner(given: Any) -> Callable[..., Any]:
    """A function of a Dataset, which takes settings by keyword if what was given has any."""
    if hasattr(given, "fit"):
        require_extra("sklearn", "sklearn")
        if isinstance(given, type):
            raise BadTypeError(f"{given.__name__} is a class. Pass {given.__name__}().")
        return partial(fit_baseline, given)
    if not callable(given):
        raise BadTypeError(
            f"A learner is a function of a Dataset or a scikit-learn estimator, not {given!r}."
        )
    learner: Callable[..., Any] = given
    return partial(given.func, *given.args, **given.keywords) if type(given) is curry else learner


def as_metric(given: Any) -> Metric:
    """A function of a model and a Dataset."""
    if isinstance(given, str):
        if given == "score":
            return score
        require_extra("sklearn", "sklearn")
        return Scorer(given)
    if not callable(given):
        raise BadTypeError(
            f"A metric is a function of a model and a Dataset, or a name, not {given!r}."
        )
    metric: Metric = given
    return metric


def direction(metric: str, higher_is_better: bool | None) -> int:
    """1 if more of the metric of this name is better, and -1 if less is."""
    if higher_is_better is not None:
        return 1 if higher_is_better else -1
    if metric.partition("(")[0] == "score" or metric in SIZES:
        return -1 if metric in SIZES else 1
    if has_package("sklearn") and metric in SCORERS:
        return -1 if metric in LOSSES else 1
    raise BadValueError(
        f"The metric {metric!r} could be a merit or a loss. Pass higher_is_better=True or False."
    )
