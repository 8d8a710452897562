"""What an XGBoost model means, read from the JSON that it saves itself as."""

import json
import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from treealg.core.estimand import Estimand, Kind
from treealg.core.links import LINKS, Link
from treealg.core.schema import Continuous
from treealg.data.frames import is_a
from treealg.io.importers.reading import (
    Input,
    Nodes,
    Reading,
    as_numbers,
    coded,
    names_of,
    not_fitted,
    unknown_objective,
)
from treealg.io.importers.rounding import at_most_in_float32, below_in_float32
from treealg.runtime.arrays import Array, Floats
from treealg.runtime.errors import BadValueError

_ERRORS = "squarederror squaredlogerror pseudohubererror absoluteerror quantileerror"
_LINKS: dict[str, Link] = {
    **{f"reg:{error}": "identity" for error in _ERRORS.split()},
    **dict.fromkeys(["binary:logitraw", "rank:pairwise", "rank:ndcg", "rank:map"], "identity"),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], "logistic"),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], "softmax"),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], "exp"),
    **dict.fromkeys(["survival:cox", "survival:aft"], "exp"),
    "binary:hinge": "step",
}
_KINDS: dict[str, Kind] = {
    "reg:absoluteerror": "median",
    "reg:quantileerror": "own",
    "count:poisson": "rate",
}
_OF_CLASSES = ("binary:logistic", "binary:hinge", "multi:softprob", "multi:softmax")


def is_xgboost(model: Any) -> bool:
    """Whether `read_xgboost` takes the model."""
    return is_a(model, "xgboost", "Booster", "XGBModel")


def read_xgboost(model: Any, feature_names: Sequence[str] | None) -> Reading:
    """An estimator up to its best round, or a Booster whole: each as its own `predict` goes."""
    is_estimator = is_a(model, "xgboost", "XGBModel")
    if is_estimator and not model.__sklearn_is_fitted__():
        raise not_fitted(model)
    booster = model.get_booster() if is_estimator else model
    try:
        document = json.loads(booster.save_raw("json"))
    except ValueError as error:
        raise not_fitted(model) from error
    if document["version"] < [3, 4]:
        raise BadValueError(
            "treealg reads the models of XGBoost 3.4 or later. Save this one with save_model, "
            "upgrade XGBoost, and load it again."
        )
    learner = document["learner"]
    objective, sizes = learner["objective"]["name"], learner["learner_model_param"]
    if objective not in _LINKS:
        raise unknown_objective(objective, _LINKS)
    outputs = max(int(sizes["num_class"]), int(sizes["num_target"]))
    stored, weights = _stored_trees(learner["gradient_booster"])
    best = learner["attributes"].get("best_iteration") if is_estimator else None
    count = len(weights) if best is None else stored["iteration_indptr"][int(best) + 1]
    names = names_of(learner.get("feature_names") or None, int(sizes["num_feature"]), feature_names)
    inputs = _inputs(names, stored, getattr(model, "missing", None))
    if document["version"] >= [3, 5]:  # There `missing` no longer applies to a frame's categories.
        inputs = [own._replace(as_gap=None) if own.read else own for own in inputs]
    trees = [_nodes(tree) for tree in stored["trees"][:count]]
    is_by_output = outputs > 1 and all(tree.values.shape[1] == 1 for tree in trees)
    return Reading(
        [own.feature for own in inputs],
        inputs,
        trees,
        partial(_answer, model, objective),
        partial(_table, inputs),
        _classes(model, objective, outputs),
        _LINKS[objective],
        weights[:count],
        _offset(_LINKS[objective], _float32(json.loads(sizes["base_score"]))),
        outputs=stored["tree_info"][:count] if is_by_output else None,
        estimand=_estimand(learner["objective"], outputs),
        is_boosted=True,
        precision=(16 + count) * 2.0**-24,  # Each addition may round by this much.
        absent_is_gap=True,
    )


def _float32(numbers: Any) -> Floats:
    """The JSON has only as many digits as tell one float32 from the next."""
    return np.array(numbers, np.float32).astype(float)


def _stored_trees(booster: dict[str, Any]) -> tuple[dict[str, Any], list[float]]:
    """The record that holds the trees, and their weights, which only dropout gives."""
    if booster["name"] == "gblinear":
        raise BadValueError(
            'The model has booster="gblinear", and so no trees. Fit it with booster="gbtree".'
        )
    stored = booster["model"]
    weights = stored.get("weight_drop") or [1] * len(stored["trees"])
    return stored, _float32(weights).tolist()


def _classes(model: Any, objective: str, outputs: int) -> Sequence[Any] | None:
    is_classifier = is_a(model, "xgboost", "XGBClassifier")
    if is_classifier and _LINKS[objective] not in ("logistic", "softmax", "step"):
        raise unknown_objective(objective, _OF_CLASSES)
    if _LINKS[objective] == "softmax":
        return list(getattr(model, "classes_", range(outputs)))
    if not is_classifier and (
        objective not in _OF_CLASSES or not is_a(model, "xgboost", "Booster")
    ):
        return None
    if outputs > 1:
        raise BadValueError(
            f"This {type(model).__name__} has {outputs} outputs, and a Tree has one column of "
            "classes. Fit a model for each output."
        )
    return list(getattr(model, "classes_", range(2)))


def _offset(link: str, base_score: Floats) -> Floats:
    """`base_score` is a prediction, except that for several classes it is a margin already."""
    if link == "logistic":
        return np.asarray(-np.log(np.float32(1) / base_score.astype(np.float32) - 1), float)
    return np.log(base_score) if link == "exp" else base_score


def _estimand(objective: dict[str, Any], outputs: int) -> Estimand:
    if objective["name"] == "reg:quantileerror" and outputs == 1:
        (q,) = np.ravel(json.loads(objective["quantile_loss_param"]["quantile_alpha"]))
        return Estimand("quantile", round(q, 6))
    return Estimand(_KINDS.get(objective["name"], "mean"))


def _table(inputs: Sequence[Input], cells: Array) -> Floats:
    """Rows as an array. XGBoost rounds a code down, so a fraction keeps it from being `missing`."""
    fractions = np.array([0.25 if own.read and not own.as_gap else 0 for own in inputs])
    return np.asarray(as_numbers(inputs, cells) + fractions)


def _answer(model: Any, objective: str, table: Any) -> Array:
    if is_a(model, "xgboost", "XGBModel"):
        predict = getattr(model, "predict_proba", model.predict)
        return np.asarray(predict(table, validate_features=False))
    if objective == "multi:softmax":  # Its predictions are labels.
        margins = model.inplace_predict(table, predict_type="margin", validate_features=False)
        return LINKS["softmax"](margins)
    return np.asarray(model.inplace_predict(table, validate_features=False))


def _inputs(names: Sequence[str], stored: dict[str, Any], missing: Any) -> list[Input]:
    """A category column whose levels the model did not keep stays a column of numbers."""
    encodings = stored["cats"]["enc"] or [{}] * len(names)
    as_gap = None
    if missing is not None and not math.isnan(missing):
        marker = _float32([missing])
        as_gap = float(below_in_float32(marker)[0]), float(at_most_in_float32(marker)[0])
    found = map(_categories, names, encodings)
    inputs = (
        coded(n, levels) if levels else Input(Continuous(n)) for n, levels in zip(names, found)
    )
    return [own._replace(as_gap=as_gap) for own in inputs]


def _categories(name: str, encoding: dict[str, Any]) -> list[Any]:
    if "offsets" not in encoding:
        return list(encoding.get("values", []))
    text = bytes(byte % 256 for byte in encoding.get("utf8_bytes", encoding.get("values", [])))
    try:
        return [text[start:end].decode() for start, end in pairwise(encoding["offsets"])]
    except UnicodeDecodeError as error:
        raise BadValueError(
            f"The levels of {name!r} are cut short in the model, as XGBoost before 3.4 saved names "
            "beyond ASCII. Fit it again."
        ) from error


def _nodes(tree: dict[str, Any]) -> Nodes:
    """A row goes left if it is below the cut in float32, and right if its category is listed."""
    left, right, kinds = (
        np.array(tree[k]) for k in ("left_children", "right_children", "split_type")
    )
    if kinds.max(initial=0) > 1:
        raise BadValueError(
            f"The model has a split of kind {kinds.max()}, which treealg does not know. Upgrade "
            "treealg, or fit it in an earlier XGBoost."
        )
    conditions, is_leaf = _float32(tree["split_conditions"]), left < 0
    if (outputs := int(tree["tree_param"]["size_leaf_vector"])) <= 1:
        values = np.where(is_leaf, conditions, 0)[:, None]
    else:
        values = _float32(tree["leaf_weights"]).reshape(-1, outputs)[np.where(is_leaf, right, 0)]
    spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"])
    codes = {
        node: sum(1 << code for code in tree["categories"][start : start + size])
        for node, start, size in spans
        if not is_leaf[node]
    }
    is_swapped = np.isin(np.arange(len(left)), list(codes))
    return Nodes(
        np.where(is_swapped, right, left),
        np.where(is_swapped, left, right),
        np.array(tree["split_indices"]),
        np.where(is_swapped, 0, below_in_float32(conditions)),
        np.array(tree["default_left"], bool) ^ is_swapped,
        values,
        np.column_stack([_float32(tree["sum_hessian"])] * 2),
        codes,
    )
