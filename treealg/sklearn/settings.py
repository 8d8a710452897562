"""From an estimator's parameters to a learner with its settings."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, cast

import numpy as np
from sklearn.utils import check_random_state

from treealg.core.arrays import Flags, lowest_tie
from treealg.core.errors import BadTypeError, BadValueError, named, require_number
from treealg.core.tree import Tree
from treealg.criteria.candidates import Candidates
from treealg.criteria.combinators import constrained
from treealg.criteria.criterion import RowCriterion
from treealg.criteria.resolving import as_criterion
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.growth.limits import Prospect
from treealg.learners.c45 import c45
from treealg.learners.cart import cart
from treealg.learners.id3 import id3

PRESETS: dict[str, Callable[..., Tree]] = {"grow": grow, "id3": id3, "c45": c45, "cart": cart}

_USUAL = {"classification": "gini", "regression": "squared_error"}
_DEFAULTS = {
    "max_depth": None,
    "min_samples_split": 2,
    "min_samples_leaf": 1,
    "max_features": None,
    "max_leaf_nodes": None,
}


def learner_of(estimator: Any, data: Dataset) -> Callable[[Dataset], Tree]:
    """The estimator's learner, given each parameter that is not at its default."""
    learner = _function(estimator.learner)
    usual = _DEFAULTS | {"criterion": _USUAL[data.task]}
    given = {name: getattr(estimator, name) for name in usual}
    settings = {name: value for name, value in given.items() if not _is(value, usual[name])}
    for name in settings.keys() & {"min_samples_split", "min_samples_leaf"}:
        settings[name] = _in_rows(name, settings[name], len(data))
    settings |= _limits_on_weight(estimator, data)
    is_random = estimator.random_state is not None or "max_features" in settings
    if is_random and _takes(learner, "seed"):
        settings["seed"] = _seed(estimator.random_state)
    if refused := [name for name in settings if not _takes(learner, name)]:
        raise BadTypeError(
            f"The learner {learner!r} does not take {', '.join(refused)}. Give it **settings to "
            "pass on to grow, or leave the estimator's parameters at their defaults."
        )
    return partial(learner, **settings)


def _limits_on_weight(estimator: Any, data: Dataset) -> dict[str, Any]:
    """The two limits that are shares of the total weight, as a stop and a constraint."""
    settings: dict[str, Any] = {}
    require_number("min_impurity_decrease", estimator.min_impurity_decrease)
    if least := estimator.min_impurity_decrease * data.weights.sum() * data.y[0].size:
        own_stop = getattr(estimator.learner, "keywords", {}).get("stop")
        settings["stop"] = partial(_gains_too_little, least, own_stop)
    require_number("min_weight_fraction_leaf", estimator.min_weight_fraction_leaf, 0, 0.5)
    if least := estimator.min_weight_fraction_leaf * data.weights.sum():
        criterion = criterion_of(estimator, data)
        if isinstance(as_criterion(criterion), RowCriterion):
            raise BadValueError(
                f"min_weight_fraction_leaf does not work with {criterion}. Use min_samples_leaf."
            )
        allowed = partial(_has_two_heavy_branches, data.task, least)
        settings["criterion"] = constrained(criterion, allowed)
    return settings


def criterion_of(estimator: Any, data: Dataset) -> Any:
    """The criterion that the estimator's learner is known to use, or else the task's usual one."""
    if not _is(estimator.criterion, _USUAL[data.task]):
        return estimator.criterion or _USUAL[data.task]
    learner = _function(estimator.learner)
    own = "entropy" if getattr(learner, "func", learner) in (id3, c45) else _USUAL[data.task]
    return getattr(learner, "keywords", {}).get("criterion") or own


def _function(learner: Any) -> Callable[..., Tree]:
    if callable(learner):
        return cast(Callable[..., Tree], learner)
    return named("learner", learner, PRESETS)


def _has_two_heavy_branches(task: str, least: float, candidates: Candidates) -> Flags:
    sums = candidates.branches
    weights = sums.sum(-1) if task == "classification" else sums[..., 0]
    return np.asarray((weights >= lowest_tie(least)).sum(-1) > 1)


def _is(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


def _in_rows(name: str, size: Any, n_rows: int) -> int:
    """A float is a share of the rows."""
    if isinstance(size, Integral):
        return int(size)
    require_number(name, size, 0, 1)
    return math.ceil(float(size) * n_rows)


def _gains_too_little(least: float, stop: Any, node: Prospect) -> bool:
    return bool(node.weight * node.score < lowest_tie(least) or (stop and stop(node)))


def _takes(learner: Callable[..., Tree], setting: str) -> bool:
    if learner in PRESETS.values():
        return True
    parameters = inspect.signature(learner).parameters
    return setting in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
