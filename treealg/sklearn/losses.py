"""A criterion's own impurity, in which scikit-learn measures `ccp_alpha` and importances."""

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from treealg.core.lowering import checked
from treealg.core.nodes import Node, Summary, with_children
from treealg.core.recursion import fold
from treealg.core.tree import Tree
from treealg.criteria.impurities import Impurity, concave, gini
from treealg.criteria.resolving import as_criterion, own_error
from treealg.criteria.statistics import class_counts
from treealg.data.dataset import Dataset
from treealg.transforms.importance import importance
from treealg.transforms.pruning import prune_cost_complexity
from treealg.transforms.risks import risks
from treealg.transforms.stand_ins import valued_nodes


def _impurity(criterion: Any) -> Impurity:
    chosen = as_criterion(criterion)
    own = getattr(chosen, "impurity", None)
    if own is None or chosen.statistics is not class_counts:
        return gini
    return concave(lambda proportions: own(proportions))


def pruned(tree: Tree, alpha: float, criterion: Any, data: Dataset) -> Tree:
    """The tree under `ccp_alpha`. As in scikit-learn, several targets' impurities are averaged."""
    alpha *= data.y[0].size
    if own_error(criterion):
        return prune_cost_complexity(tree, alpha=alpha, risk=criterion, data=data)
    risk = _impurity(criterion) if tree.schema.classes else None
    return prune_cost_complexity(tree, alpha=alpha, risk=risk)


def importances(tree: Tree, criterion: Any, data: Dataset | None = None) -> dict[str, float]:
    """Each feature's share of the decrease in impurity. `data` is for a criterion's own error."""
    if data is None:
        return importance(tree, impurity=_impurity(criterion))
    tree = checked(tree)
    losses = risks(tree, valued_nodes(tree), criterion, data).tolist()

    def measured(node: Node, children: Sequence[Node]) -> Node:
        # A fold meets the nodes of a walk last first.
        return evolve(with_children(node, children), summary=Summary(0, 0, [losses.pop()]))

    return importance(Tree(tree.schema, fold(tree, measured)))
