"""From an estimator's parameters to a learner with its settings."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, cast

import numpy as np
from sklearn.utils import check_random_state

from treealg.core.ensemble import Ensemble, Model
from treealg.core.nodes import leaves_of
from treealg.core.schema import Schema
from treealg.criteria.candidates import Candidates
from treealg.criteria.combinators import constrained
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.growth.limits import Prospect
from treealg.growth.random_thresholds import random_thresholds
from treealg.growth.splitters import share_out
from treealg.learners.boost import boost
from treealg.learners.c45 import c45
from treealg.learners.cart import cart
from treealg.learners.ctree import ctree
from treealg.learners.distil import distil
from treealg.learners.forest import FOREST, forest
from treealg.learners.id3 import id3
from treealg.learners.optimal.learner import optimal
from treealg.runtime.arrays import Flags, lowest_tie
from treealg.runtime.errors import BadTypeError, BadValueError, named, require_number, require_unset
from treealg.runtime.parts import name_of
from treealg.sklearn.columns import monotonic_of

PRESETS: dict[str, Callable[..., Model]] = {
    learner.__name__: learner
    for learner in (grow, id3, c45, cart, ctree, distil, optimal, forest, boost)
}

_USUAL = {"classification": "gini", "regression": "squared_error"}
_SIZES = ("min_samples_split", "min_samples_leaf")
_PASSED_ON = ("criterion", "splitter", "max_depth", "max_features", "max_leaf_nodes", *_SIZES)
_SYNONYMS: dict[str, dict[str, Any]] = {
    # Friedman's improvement of a split is the squared error that it removes.
    "criterion": {"friedman_mse": "squared_error"},
    "splitter": {"best": None, "random": random_thresholds()},
}
_ROUNDING = 1e-12
"""A branch's total that is below this share of its parent's is what rounding left of 0."""


def learner_of(estimator: Any, data: Dataset) -> Callable[[Dataset], Model]:
    """The estimator's learner, given each parameter that is not None.

    Unless it has a routing of its own, `grow` sends gaps to a learned side, as scikit-learn does.
    """
    learner = as_learner(estimator.learner)
    given = {name: _parameter(estimator, name) for name in _PASSED_ON}
    given["monotonic"] = monotonic_of(estimator, data)
    settings = {name: value for name, value in given.items() if value is not None}
    for name in settings.keys() & _SIZES:
        settings[name] = _in_rows(name, settings[name], len(data))
    draws = "max_features" in settings and "seed" not in _own_settings(learner)
    if (draws or estimator.random_state is not None) and _takes(learner, "seed"):
        settings["seed"] = _seed(estimator.random_state)
    _require_set_once(learner, settings)
    if getattr(learner, "func", learner) is grow and "routing" not in _own_settings(learner):
        settings["routing"] = "learned"
    if getattr(learner, "func", learner) is boost:
        require_unset(
            "with boost, which weighs rows by their Hessians and takes min_gain",
            min_impurity_decrease=estimator.min_impurity_decrease or None,
            min_weight_fraction_leaf=estimator.min_weight_fraction_leaf or None,
        )
    settings |= _limits_on_weight(estimator, data)
    if estimator.criterion == "poisson":
        settings["criterion"] = _with_positive_leaves(settings["criterion"], data)
    if refused := [name for name in settings if not _takes(learner, name)]:
        raise BadTypeError(
            f"The learner {name_of(learner)} does not take {', '.join(refused)}. Leave the "
            "estimator's parameters at their defaults, or give a learner of your own **settings "
            "to pass on to grow."
        )
    return lambda data: _without_light_leaves(estimator, learner(data, **settings))


def _parameter(estimator: Any, name: str) -> Any:
    """A parameter's value, with treealg's in place of a name that only scikit-learn has."""
    value = getattr(estimator, name)
    return _SYNONYMS.get(name, {}).get(value, value) if isinstance(value, str) else value


def features_drawn(estimator: Any, schema: Schema) -> int:
    """How many features the learner is known to draw at a node, or else all."""
    learner = as_learner(estimator.learner)
    inner = getattr(learner, "func", learner)
    usual = FOREST["classification" if schema.classes else "regression"] if inner is forest else {}
    own = _own_settings(learner) if inner in PRESETS.values() else {}
    size = estimator.max_features or {**usual, **own}.get("max_features")
    return share_out(schema, None, size).max_features or len(schema.features)


def _with_positive_leaves(criterion: Any, data: Dataset) -> Any:
    """scikit-learn's rule for "poisson": a rate of 0 would give any count an infinite deviance."""
    if not data.y[data.weights > 0].any(0).all():
        raise BadValueError(
            'criterion="poisson" predicts only rates above 0, and a target is 0 in every row. To '
            "allow a rate of 0, pass criterion=treealg.poisson."
        )
    return constrained(criterion, _has_no_zero_branch)


def _has_no_zero_branch(candidates: Candidates) -> Flags:
    weights, totals = candidates.branches[..., 0], candidates.branches[..., 1:-1]
    is_positive = (totals > _ROUNDING * totals.sum(-2, keepdims=True)).all(-1)
    return np.asarray((is_positive | (weights == 0)).all(-1))


def _without_light_leaves(estimator: Any, model: Model) -> Model:
    """The model, unless a leaf that the criterion never saw is under the least weight."""
    fraction = estimator.min_weight_fraction_leaf
    for tree in () if not fraction else model if isinstance(model, Ensemble) else [model]:
        weights = [leaf.summary.weight for leaf in leaves_of(tree.root) if leaf.summary]
        if any(0 < weight < lowest_tie(fraction * sum(weights)) for weight in weights):
            raise BadValueError(
                f"The learner {name_of(estimator.learner)} made a leaf under "
                f"min_weight_fraction_leaf={fraction}, as a branch for gaps or priors can. Use "
                "min_samples_leaf instead."
            )
    return model


def _own_settings(learner: Any) -> dict[str, Any]:
    """What a partial or a curried learner has been given already."""
    return {k: v for k, v in getattr(learner, "keywords", {}).items() if v is not None}


def _require_set_once(learner: Any, settings: dict[str, Any]) -> None:
    for name, value in _own_settings(learner).items():
        if name in settings and settings[name] != value:
            parameter = {"seed": "random_state", "monotonic": "monotonic_cst"}.get(name, name)
            raise BadValueError(
                f"The learner {name_of(learner)} sets {name}, and so does the estimator's "
                f"{parameter}. Set only one of them."
            )


def _limits_on_weight(estimator: Any, data: Dataset) -> dict[str, Any]:
    """The two limits that are shares of the total weight, as a stop and a constraint."""
    settings: dict[str, Any] = {}
    require_number("min_impurity_decrease", estimator.min_impurity_decrease)
    if least := estimator.min_impurity_decrease * data.weights.sum() * data.y[0].size:
        own_stop = _own_settings(estimator.learner).get("stop")
        settings["stop"] = partial(_gains_too_little, least, own_stop)
    require_number("min_weight_fraction_leaf", estimator.min_weight_fraction_leaf, 0, 0.5)
    if least := estimator.min_weight_fraction_leaf * data.weights.sum():
        if not (criterion := _known_criterion(estimator, data)):
            raise BadValueError(
                "min_weight_fraction_leaf constrains the criterion, and that of the learner "
                f"{name_of(estimator.learner)} is not known. Give it as the estimator's criterion."
            )
        allowed = partial(_has_no_light_branch, data.task, least)
        settings["criterion"] = constrained(criterion, allowed)
    return settings


def _known_criterion(estimator: Any, data: Dataset) -> Any:
    """The criterion that the learner will use, or None if it is a function that does not say."""
    learner = as_learner(estimator.learner)
    of_presets = dict.fromkeys([grow, cart, forest], _USUAL[data.task]) | dict.fromkeys(
        [id3, c45], "entropy"
    )
    inner = getattr(learner, "func", learner)
    own = next((name for preset, name in of_presets.items() if preset is inner), None)
    return _parameter(estimator, "criterion") or _own_settings(learner).get("criterion") or own


def criterion_of(estimator: Any, data: Dataset) -> Any:
    """The criterion that the estimator's learner is known to use, or else the task's usual one."""
    return _known_criterion(estimator, data) or _USUAL[data.task]


def as_learner(learner: Any) -> Callable[..., Model]:
    """A function as it is, or the preset of this name."""
    if callable(learner):
        return cast(Callable[..., Model], learner)
    return named("learner", learner, PRESETS)


def _has_no_light_branch(task: str, least: float, candidates: Candidates) -> Flags:
    sums = candidates.branches
    weights = sums.sum(-1) if task == "classification" else sums[..., 0]
    return np.asarray(((weights >= lowest_tie(least)) | (weights == 0)).all(-1))


def _in_rows(name: str, size: Any, n_rows: int) -> int:
    """A float is a share of the rows."""
    if isinstance(size, Integral):
        return int(size)
    require_number(name, size, 0, 1)
    return math.ceil(float(size) * n_rows)


def _gains_too_little(least: float, stop: Any, node: Prospect) -> bool:
    return bool(node.weight * node.score < lowest_tie(least) or (stop and stop(node)))


def _takes(learner: Callable[..., Model], setting: str) -> bool:
    parameters = inspect.signature(learner).parameters
    return setting in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
