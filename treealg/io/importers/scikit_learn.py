"""What scikit-learn's trees, forests and boosted models mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from toolz import concat

from treealg.core.estimand import Estimand
from treealg.core.links import Link
from treealg.core.schema import Continuous, Discrete
from treealg.data.frames import is_a
from treealg.io.importers.reading import (
    Input,
    Nodes,
    Reading,
    bits_of,
    coded,
    in_turn,
    names_of,
    not_fitted,
    unknown_objective,
)
from treealg.io.importers.rounding import at_most_in_float32
from treealg.io.importers.tables import table_for
from treealg.runtime.arrays import TIE, Array, Floats, first_best
from treealg.runtime.errors import BadValueError

_TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor")
_FORESTS = (
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
)
_BOOSTED = ("GradientBoostingClassifier", "GradientBoostingRegressor")
_HISTOGRAMS = ("HistGradientBoostingClassifier", "HistGradientBoostingRegressor")
_ESTIMANDS = {"absolute_error": Estimand("median"), "poisson": Estimand("rate")}
_LINKS: dict[str, Link] = {
    **dict.fromkeys(["squared_error", "absolute_error", "huber", "quantile"], "identity"),
    **dict.fromkeys(["poisson", "gamma"], "exp"),
    **dict.fromkeys(["log_loss", "exponential"], "logistic"),
}
_BY_BITSET, _BY_HASH = 1, 2  # The values of `split_kind` for a split of categories.


def is_sklearn(model: Any) -> bool:
    """Whether `read_sklearn` takes the model."""
    ensembles = *_FORESTS, *_BOOSTED, *_HISTOGRAMS
    return is_a(model, "sklearn.tree", *_TREES) or is_a(model, "sklearn.ensemble", *ensembles)


def read_sklearn(model: Any, feature_names: Sequence[str] | None) -> Reading:
    """A tree, a forest, gradient boosting or histogram boosting."""
    if not any(hasattr(model, name) for name in ("tree_", "estimators_", "_predictors")):
        raise not_fitted(model)
    own = getattr(model, "feature_names_in_", None)
    inputs = _inputs(model, names_of(own, model.n_features_in_, feature_names))
    classes = getattr(model, "classes_", None)
    answer = model.predict if classes is None else model.predict_proba
    features = [each.feature for each in inputs]
    reading = Reading(features, inputs, [], answer, table_for(model, features), classes)
    if is_a(model, "sklearn.ensemble", *_HISTOGRAMS):
        return _histogram_boosting(model, _boosted(model, reading))
    if is_a(model, "sklearn.ensemble", *_BOOSTED):
        return _gradient_boosting(model, _boosted(model, reading))
    return _trees(model, reading)


def _inputs(model: Any, names: Sequence[str]) -> list[Input]:
    flags = getattr(model, "is_categorical_", None)
    if flags is None:
        return [Input(Continuous(name)) for name in names]
    encoder: Any = getattr(model, "_categorical_encoder", None)
    if is_a(model, "sklearn.ensemble", *_HISTOGRAMS):
        encoder = model._preprocessor.named_transformers_["encoder"]
    if not hasattr(encoder, "categories_"):
        raise BadValueError(
            f"This {type(model).__name__} has categorical features, but not their levels. If it "
            "is one tree of a forest, import the forest."
        )
    categories = iter(encoder.categories_)
    return [
        coded(name, next(categories)) if is_categorical else Input(Continuous(name))
        for name, is_categorical in zip(names, flags)
    ]


def _trees(model: Any, reading: Reading) -> Reading:
    """A lone tree, or the mean of a forest's."""
    if reading.classes is not None and model.n_outputs_ > 1:
        raise BadValueError(
            f"This {type(model).__name__} has {model.n_outputs_} outputs, and a Tree has one "
            "column of classes. Fit a model for each output."
        )
    trees = [_nodes(member, reading.inputs) for member in getattr(model, "estimators_", [model])]
    reading = reading._replace(trees=trees, estimand=_ESTIMANDS.get(model.criterion, Estimand()))
    if hasattr(model, "estimators_"):
        return reading._replace(link="identity", weights=1 / len(trees))
    if reading.classes is None:
        return reading
    tree = trees[0]._replace(values=_with_ties_decided(trees[0].values))
    return reading._replace(trees=[tree], precision=10 * TIE)


def _nodes(model: Any, inputs: Sequence[Input]) -> Nodes:
    arrays = model.tree_
    values = arrays.value[:, 0] if hasattr(model, "classes_") else arrays.value[:, :, 0]
    is_split, features = arrays.children_left >= 0, arrays.feature
    counts = np.array([len(getattr(own.feature, "levels", ())) for own in inputs])
    has_levels = np.array([isinstance(own.feature, Discrete) for own in inputs])
    of_levels = np.flatnonzero(is_split & has_levels[features * is_split]).tolist()
    return Nodes(
        arrays.children_left,
        arrays.children_right,
        features,
        at_most_in_float32(arrays.threshold),
        arrays.missing_go_to_left,
        values,
        _summaries(model),
        {node: _codes_on_the_left(arrays, node, counts[features[node]]) for node in of_levels},
    )


def _codes_on_the_left(arrays: Any, node: int, count: int) -> int:
    """A best split lists its levels as bits. A random one keeps the seed of a hash, lowbias32."""
    kind, words = arrays.split_kind[node], arrays._left_cat_bitset[node]
    if kind == _BY_BITSET:
        return bits_of(words)
    if kind != _BY_HASH:
        raise BadValueError(
            f"The model has a split of kind {kind}, which treealg does not know. Upgrade treealg, "
            "or fit it in an earlier scikit-learn."
        )
    bits = np.arange(count, dtype=np.uint32) ^ words[0]
    for shift, factor in [(16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)]:
        bits = (bits ^ bits >> shift) * np.uint32(factor)
    return int.from_bytes(np.packbits(bits & 1, bitorder="little").tobytes(), "little")


def _with_ties_decided(shares: Floats) -> Floats:
    """scikit-learn lets rounding error decide a tie, so its choice needs a margin that counts."""
    shares = shares.copy()
    nodes = np.flatnonzero(first_best(shares) != shares.argmax(-1))
    shares[nodes, shares[nodes].argmax(-1)] *= 1 + 2 * TIE
    shares[nodes] /= shares[nodes].sum(-1, keepdims=True)
    return shares


def _summaries(model: Any) -> Floats | None:
    """Class counts or moments. Clipped values and other impurities do not tell what they were."""
    arrays = model.tree_
    if np.any(getattr(model, "monotonic_cst", None)):
        return None
    weights, outputs = arrays.weighted_n_node_samples, model.n_outputs_
    if hasattr(model, "classes_"):
        sums = arrays.value[:, 0] * weights[:, None]
        whole = sums.round()
        sums = np.where(abs(sums - whole) <= 1e-12 * whole, whole, sums)
    elif model.criterion == "squared_error":
        errors = np.maximum(arrays.impurity, 0) * weights * outputs
        sums = np.column_stack([weights, np.zeros((len(weights), outputs)), errors])
    else:
        return None
    return np.column_stack([arrays.n_node_samples, weights, sums])


def _boosted(model: Any, reading: Reading) -> Reading:
    loss = model.loss if isinstance(model.loss, str) else type(model.loss).__name__
    if loss not in _LINKS:
        raise unknown_objective(loss, _LINKS)
    link = "softmax" if model.n_trees_per_iteration_ > 1 else _LINKS[loss]
    estimand = _ESTIMANDS.get(loss, Estimand())
    if loss == "quantile":
        estimand = Estimand("quantile", model.alpha if hasattr(model, "alpha") else model.quantile)
    return reading._replace(link=link, estimand=estimand, is_boosted=True)


def _gradient_boosting(model: Any, reading: Reading) -> Reading:
    """Its trees' summaries are those of the gradients that they were grown on."""
    start = model.init_
    is_dummy = is_a(start, "sklearn.dummy", "DummyClassifier", "DummyRegressor")
    if start != "zero" and (not is_dummy or start.strategy == "stratified"):
        raise BadValueError(
            f"This {type(model).__name__} starts from init={start!r}, which is not a constant, "
            'and an Ensemble starts from one. Fit it with init=None or init="zero".'
        )
    (offset,) = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    return reading._replace(
        trees=[_nodes(member, reading.inputs) for member in model.estimators_.flat],
        weights=model.learning_rate,
        offset=offset,
        scale=2.0 if model.loss == "exponential" else 1.0,
        outputs=in_turn(model.estimators_.size, len(offset)),
    )


def _histogram_boosting(model: Any, reading: Reading) -> Reading:
    """Its trees number the categorical columns first, and their values are already scaled."""
    columns = np.argsort([not isinstance(f, Discrete) for f in reading.features], kind="stable")
    trees = [_predictor_nodes(predictor, columns) for predictor in concat(model._predictors)]
    offset = model._baseline_prediction.ravel()
    return reading._replace(trees=trees, offset=offset, outputs=in_turn(len(trees), len(offset)))


def _predictor_nodes(predictor: Any, columns: Array) -> Nodes:
    nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
    of_levels = np.flatnonzero(nodes["is_categorical"] > nodes["is_leaf"]).tolist()
    return Nodes(
        np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
        nodes["right"].astype(int),
        columns[nodes["feature_idx"]],
        nodes["num_threshold"],
        nodes["missing_go_to_left"],
        nodes["value"][:, None],
        np.column_stack([nodes["count"]] * 2).astype(float),
        {node: bits_of(bitsets[nodes["bitset_idx"][node]]) for node in of_levels},
    )
