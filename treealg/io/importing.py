"""scikit-learn's fitted trees as treealg's. scikit-learn itself is never imported."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from treealg.core.estimand import Estimand
from treealg.core.nodes import Leaf, Node, Split, Summary
from treealg.core.routing import Routing
from treealg.core.schema import Continuous, Schema
from treealg.core.tests import Threshold
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.data.frames import is_a
from treealg.data.source import column_names
from treealg.runtime.arrays import TIE, Floats, first_best
from treealg.runtime.errors import BadTypeError, BadValueError, counted

_TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor")
_FORESTS = (
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
)
_ESTIMANDS = {"absolute_error": Estimand("median"), "poisson": Estimand("rate")}
_LEFT, _RIGHT = Routing([1.0, 0.0]), Routing([0.0, 1.0])


def from_sklearn(model: Any, *, feature_names: Sequence[str] | None = None) -> Any:
    """A fitted scikit-learn tree as a Tree, or a random forest or extra trees as a list of them.

    Predictions are the same on every row that scikit-learn accepts. It rounds rows to float32,
    so each threshold becomes the largest float64 that it would send left. Gaps go whole to the
    side that it learned. Features are named as in `fit`, or else x0, x1 and so on.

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
    return [_tree(schema, m) for m in model.estimators_] if is_forest else _tree(schema, model)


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
    features = [Continuous(name) for name in names]
    target = targets[0] if outputs == 1 else tuple(targets)
    return Schema(features, target, classes, estimand=_ESTIMANDS.get(model.criterion, Estimand()))


def _tree(schema: Schema, model: Any) -> Tree:
    arrays = model.tree_
    values, summaries = _values(schema, arrays), _summaries(schema, model)
    thresholds, features = _in_float64(arrays.threshold).tolist(), arrays.feature.tolist()
    lefts, rights = arrays.children_left.tolist(), arrays.children_right.tolist()
    routings = [_LEFT if goes_left else _RIGHT for goes_left in arrays.missing_go_to_left]
    built: dict[int, Node] = {}
    # Children are numbered after their parents.
    for n in reversed(range(arrays.node_count)):
        if lefts[n] < 0:
            built[n] = Leaf(values[n], summaries[n])
        else:
            test = Threshold(schema.names[features[n]], thresholds[n])
            children = built.pop(lefts[n]), built.pop(rights[n])
            built[n] = Split(test, children, routings[n], values[n], summaries[n])
    return validate(Tree(schema, built[0]))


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
    """Class counts or moments. Other impurities do not tell a node's squared error."""
    arrays = model.tree_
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
