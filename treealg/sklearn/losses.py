"""A criterion's own impurity, in which scikit-learn measures `ccp_alpha` and importances."""

from typing import Any

import numpy as np

from treealg.analysis.importance import importance
from treealg.core.tree import Tree
from treealg.criteria.losses import Risk
from treealg.criteria.resolving import as_criterion, statistics_of
from treealg.criteria.statistics import class_counts
from treealg.data.dataset import Dataset
from treealg.learners.pruning_curve import risk_for, rows_for
from treealg.pruning.path import pruning_path
from treealg.pruning.pruners import prune_cost_complexity
from treealg.runtime.arrays import Floats


def _risk(tree: Tree, criterion: Any) -> Risk:
    """The criterion's loss if it has one, or else the impurity of what the tree estimates."""
    chosen = as_criterion(criterion)
    if statistics_of(chosen) == class_counts and getattr(chosen, "impurity", None):
        return chosen
    return risk_for(None, {"criterion": chosen}) or "impurity"


def pruned(tree: Tree, alpha: float, criterion: Any, data: Dataset) -> Tree:
    """The tree under `ccp_alpha`. As in scikit-learn, several targets' impurities are averaged."""
    risk = _risk(tree, criterion)
    rows = rows_for(tree, risk, data)
    return prune_cost_complexity(tree, alpha=alpha * data.y[0].size, risk=risk, data=rows)


def alphas_and_impurities(tree: Tree, criterion: Any, data: Dataset) -> Floats:
    """`(2, members)`: the pruning path, in the units of `ccp_alpha`."""
    risk = _risk(tree, criterion)
    path = pruning_path(tree, risk=risk, data=rows_for(tree, risk, data))
    figures: Floats = np.array([path.alphas, path.risks]) / data.y[0].size
    return figures


def needs_rows(tree: Tree, criterion: Any) -> bool:
    """Whether a tree has a known loss which its summaries do not hold."""
    has_own_error = _risk(tree, criterion) != "impurity"
    is_known = has_own_error or tree.schema.estimand.kind not in ("mean", "own")
    return is_known and not tree.schema.classes


def importances(tree: Tree, criterion: Any, data: Dataset | None = None) -> dict[str, float]:
    """Each feature's share of the decrease in impurity. `data` is for criteria that need rows."""
    return importance(tree, impurity=_risk(tree, criterion), data=data)
