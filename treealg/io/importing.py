"""scikit-learn's fitted trees as treealg's. scikit-learn itself is never imported."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from treealg.core.estimand import Estimand
from treealg.core.nodes import Leaf, Node, Split, Summary
from treealg.core.plain import Level, plain_tuple
from treealg.core.routing import Routing
from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Schema
from treealg.core.tests import Partition, Threshold
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.data.frames import is_a
from treealg.data.source import column_names
from treealg.data.spelling import as_level
from treealg.inference.prediction import predict, predict_proba
from treealg.io.probes import probe_rows
from treealg.runtime.arrays import TIE, Array, Flags, Floats, first_best
from treealg.runtime.errors import BadTypeError, BadValueError, counted, listed

_TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor")
_FORESTS = (
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
)
_ESTIMANDS = {"absolute_error": Estimand("median"), "poisson": Estimand("rate")}
_LEFT, _RIGHT = Routing([1.0, 0.0]), Routing([0.0, 1.0])
_BY_BITSET, _BY_HASH = 1, 2  # The values of `split_kind` for a split of categories.


def from_sklearn(model: Any, *, feature_names: Sequence[str] | None = None) -> Any:
    """A fitted scikit-learn tree as a Tree, or a random forest or extra trees as a list of them.

    Predictions are the same on every row that scikit-learn accepts. It rounds rows to float32,
    so each threshold becomes the largest float64 that it would send left. Gaps go whole to the
    side that it learned, and `categorical_features` are nominal. Features are named as in `fit`,
    or else x0, x1 and so on. The import is refused unless it predicts as the model on probe rows.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> model = DecisionTreeClassifier().fit([[10], [20], [40]], ["no", "no", "yes"])
    >>> print(ta.to_text(ta.from_sklearn(model, feature_names=["age"]), digits=6))
    y  [3 rows: 2 no, 1 yes]
    |-- age <= 30... -> no  [2 rows: 2 no]
    |-- age > 30... -> yes  [1 row: 1 yes]
    """
    kind, is_forest = type(model).__name__, is_a(model, "sklearn.ensemble", *_FORESTS)
    if not is_forest and not is_a(model, "sklearn.tree", *_TREES):
        raise BadTypeError(
            f"from_sklearn takes a decision tree, a random forest or extra trees, not {kind}. "
            "Pass one of the trees inside it, if it has any. treealg's own estimators have tree_."
        )
    if not hasattr(model, "estimators_" if is_forest else "tree_"):
        raise BadValueError(f"This {kind} is not fitted. Call its fit first.")
    schema = _schema(model, feature_names)
    trees = [_tree(schema, member) for member in (model.estimators_ if is_forest else [model])]
    _require_agreement(model, trees)
    return trees if is_forest else trees[0]


def _require_agreement(model: Any, trees: Sequence[Tree]) -> None:
    """Refuse trees whose mean is not the model's answer, as after a change in how it is stored."""
    has_classes = trees[0].schema.classes is not None
    ours, theirs = (predict_proba, model.predict_proba) if has_classes else (predict, model.predict)
    rows = probe_rows(trees)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        try:
            expected = theirs(rows)
        except ValueError:  # Some models take no gaps.
            rows = rows[(rows == rows).all(1)]
            expected = theirs(rows)
    found = sum(ours(tree, rows) for tree in trees) / len(trees)
    slack = 10 * TIE if has_classes else 1e-12 * np.abs(expected).max()
    if np.shape(found) != expected.shape or not np.allclose(found, expected, rtol=0, atol=slack):
        raise _unreadable(model)


def _unreadable(model: Any) -> BadValueError:
    return BadValueError(
        f"This {type(model).__name__} does not predict as treealg reads its nodes, so the import "
        "would give other answers. It is from a later scikit-learn, or has a predict of its own. "
        "Upgrade treealg, or fit a plain tree in an earlier scikit-learn."
    )


def _schema(model: Any, names: Sequence[str] | None) -> Schema:
    count, outputs = model.n_features_in_, model.n_outputs_
    names = column_names(
        getattr(model, "feature_names_in_", range(count)) if names is None else names
    )
    if len(names) != count:
        raise BadValueError(
            f"The model has {counted(count, 'feature')}, but feature_names has {len(names):,}. "
            "Name them all, in order."
        )
    classes = getattr(model, "classes_", None)
    if classes is not None and outputs > 1:
        raise BadValueError(
            f"This {type(model).__name__} has {outputs} outputs, and a Tree has one column of "
            "classes. Fit a model for each output."
        )
    targets = ["y"] if outputs == 1 else [f"y{output}" for output in range(outputs)]
    targets = [f"{target}_" if target in names else target for target in targets]
    features = _features(model, names)
    target = targets[0] if outputs == 1 else tuple(targets)
    return Schema(features, target, classes, estimand=_ESTIMANDS.get(model.criterion, Estimand()))


def _features(model: Any, names: Sequence[str]) -> Iterator[Feature]:
    flags = getattr(model, "is_categorical_", None)
    if flags is None:
        return map(Continuous, names)
    if not hasattr(getattr(model, "_categorical_encoder", None), "categories_"):
        raise BadValueError(
            f"This {type(model).__name__} has categorical features, but not their levels. If it "
            "is one tree of a forest, import the forest."
        )
    categories = iter(model._categorical_encoder.categories_)
    return (
        _nominal(name, next(categories)) if is_categorical else Continuous(name)
        for name, is_categorical in zip(names, flags)
    )


def _nominal(name: str, categories: Array) -> Nominal:
    levels = [level for level in plain_tuple(categories) if level == level]
    if strays := [level for level in levels if not isinstance(level, Level)]:
        raise BadValueError(
            f"The model takes {listed(strays)} for a category of {name!r}, and a level is text, a "
            "number or a truth value. Fit it on those, with NaN for gaps."
        )
    return Nominal(name, map(as_level, levels))


def _tree(schema: Schema, model: Any) -> Tree:
    arrays = model.tree_
    values, summaries = _values(schema, arrays), _summaries(schema, model)
    thresholds, features = _in_float64(arrays.threshold).tolist(), arrays.feature.tolist()
    lefts, rights = arrays.children_left.tolist(), arrays.children_right.tolist()
    gaps_go_left = arrays.missing_go_to_left.tolist()
    built: dict[int, Node] = {}
    # Children are numbered after their parents.
    for n in reversed(range(arrays.node_count)):
        if lefts[n] < 0:
            built[n] = Leaf(values[n], summaries[n])
            continue
        feature, is_left = schema.features[features[n]], gaps_go_left[n]
        children = [built.pop(lefts[n]), built.pop(rights[n])]
        test: Threshold | Partition = Threshold(feature.name, thresholds[n])
        if isinstance(feature, Discrete):
            goes_left = _levels_on_the_left(model, n, len(feature.levels))
            if not goes_left.any():  # A child that only gaps reach must come last.
                goes_left, is_left, children = ~goes_left, not is_left, children[::-1]
            groups = (list(compress(feature.levels, side)) for side in (goes_left, ~goes_left))
            test = Partition(feature.name, filter(None, groups))
        built[n] = Split(test, children, _LEFT if is_left else _RIGHT, values[n], summaries[n])
    return validate(Tree(schema, built[0]))


def _levels_on_the_left(model: Any, node: int, count: int) -> Flags:
    """A best split lists its levels as bits. A random one keeps the seed of a hash, lowbias32."""
    kind, words = model.tree_.split_kind[node], model.tree_._left_cat_bitset[node]
    codes = np.arange(count, dtype=np.uint32)
    if kind == _BY_BITSET:
        return np.asarray(words[codes // 32] >> (codes % 32) & 1, bool)
    if kind != _BY_HASH:
        raise _unreadable(model)
    bits = codes ^ words[0]
    for shift, factor in [(16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)]:
        bits = (bits ^ bits >> shift) * np.uint32(factor)
    return np.asarray(bits & 1, bool)


def _in_float64(thresholds: Floats) -> Floats:
    """For each threshold, the largest float64 whose nearest float32 is not above it."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        low = np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
        middle = low.astype(float) / 2 + np.nextafter(low, np.inf).astype(float) / 2
        last = np.where(middle.astype(np.float32) == low, middle, np.nextafter(middle, -np.inf))
    # An infinite threshold parts the gaps from all the known values.
    return np.asarray(np.minimum(last, sys.float_info.max))


def _values(schema: Schema, arrays: Any) -> list[Any]:
    if schema.classes is None:
        means = arrays.value[:, :, 0]
        return list((means[:, 0] if isinstance(schema.target, str) else means).tolist())
    shares = arrays.value[:, 0].copy()
    # scikit-learn lets rounding error decide a tie, so its choice needs a margin that counts here.
    nodes = np.flatnonzero(first_best(shares) != shares.argmax(-1))
    shares[nodes, shares[nodes].argmax(-1)] *= 1 + 2 * TIE
    shares[nodes] /= shares[nodes].sum(-1, keepdims=True)
    return list(shares.tolist())


def _summaries(schema: Schema, model: Any) -> Sequence[Summary | None]:
    """Class counts or moments. Clipped values and other impurities do not tell what they were."""
    arrays = model.tree_
    if np.any(getattr(model, "monotonic_cst", None)):
        return [None] * arrays.node_count
    weights, outputs = arrays.weighted_n_node_samples, model.n_outputs_
    if schema.classes is not None:
        sums = arrays.value[:, 0] * weights[:, None]
        sums = np.where(np.isclose(sums, sums.round(), rtol=1e-12, atol=0), sums.round(), sums)
    elif model.criterion in ("squared_error", "friedman_mse"):
        errors = np.maximum(arrays.impurity, 0) * weights * outputs
        sums = np.column_stack([weights, np.zeros((len(weights), outputs)), errors])
    else:
        return [None] * arrays.node_count
    rows = arrays.n_node_samples.astype(float)
    return list(map(Summary, rows.tolist(), weights.tolist(), sums.tolist()))
