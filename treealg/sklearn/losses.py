"""A criterion's own impurity, in which scikit-learn measures `ccp_alpha` and importances."""

from typing import Any

import numpy as np

from treealg.analysis.importance import importance
from treealg.core.tree import Tree
from treealg.criteria.impurities import Impurity, concave, gini
from treealg.criteria.resolving import as_criterion, own_error
from treealg.criteria.statistics import class_counts, moments
from treealg.data.dataset import Dataset
from treealg.learners.pruning_curve import rows_for
from treealg.pruning.path import pruning_path
from treealg.pruning.pruners import prune_cost_complexity
from treealg.pruning.risks import Risk
from treealg.runtime.arrays import Floats
from treealg.runtime.parts import unwrapped


def _impurity(criterion: Any) -> Impurity:
    chosen = as_criterion(criterion)
    own = getattr(chosen, "impurity", None)
    if own is None or chosen.statistics is not class_counts:
        return gini
    return concave(lambda proportions: own(proportions))


def needs_rows(criterion: Any) -> bool:
    """Whether a regression criterion's impurity cannot be had from a tree alone."""
    return unwrapped(as_criterion(criterion).statistics) not in (None, moments)


def _risk(tree: Tree, criterion: Any) -> Risk:
    if tree.schema.classes:
        return _impurity(criterion)
    return criterion if own_error(criterion) else None


def pruned(tree: Tree, alpha: float, criterion: Any, data: Dataset) -> Tree:
    """The tree under `ccp_alpha`. As in scikit-learn, several targets' impurities are averaged."""
    risk, rows = _risk(tree, criterion), rows_for(tree, data)
    return prune_cost_complexity(tree, alpha=alpha * data.y[0].size, risk=risk, data=rows)


def alphas_and_impurities(tree: Tree, criterion: Any, data: Dataset) -> Floats:
    """`(2, members)`: the pruning path, in the units of `ccp_alpha`."""
    path = pruning_path(tree, risk=_risk(tree, criterion), data=rows_for(tree, data))
    figures: Floats = np.array([path.alphas, path.risks]) / data.y[0].size
    return figures


def importances(tree: Tree, criterion: Any, data: Dataset | None = None) -> dict[str, float]:
    """Each feature's share of the decrease in impurity. `data` is for criteria that need rows."""
    return importance(tree, impurity=_risk(tree, criterion), data=data)
