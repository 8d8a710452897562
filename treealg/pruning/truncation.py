"""Cutting a tree down to a depth or a number of leaves."""

from typing import Any

import numpy as np

from treealg.core.best_first import best_first
from treealg.core.lowering import transformation
from treealg.core.split_values import valued_nodes
from treealg.core.tree import Tree
from treealg.core.walks import depths_of, parents_of, savings
from treealg.criteria.losses import Risk
from treealg.pruning.decisions import cut_tree
from treealg.pruning.risks import risks
from treealg.runtime.errors import require_number, require_unset


@transformation
def truncate(
    tree: Tree,
    *,
    max_depth: int | None = None,
    max_leaf_nodes: int | None = None,
    risk: Risk = None,
    data: Any = None,
) -> Tree:
    """The tree down to `max_depth`, and then its best splits up to `max_leaf_nodes`.

    Best first means that the split which removes most `risk` opens next, if it fits. `risk` and
    `data` are as in `prune_cost_complexity`, but the default risk is "impurity".

    >>> tree = ta.id3(ta.datasets.watermelon("2.0"))
    >>> ta.truncate(tree, max_depth=1).n_leaves, ta.truncate(tree, max_leaf_nodes=4).n_leaves
    (3, 4)
    """
    if max_leaf_nodes is None:
        require_unset("without max_leaf_nodes=", risk=risk, data=data)
    if max_depth is not None:
        require_number("max_depth", max_depth, whole=True)
        nodes = valued_nodes(tree)
        tree = cut_tree(tree, nodes, np.array(depths_of(parents_of(nodes))) >= max_depth)
    if max_leaf_nodes is not None:
        require_number("max_leaf_nodes", max_leaf_nodes, 1, whole=True)
        nodes = valued_nodes(tree)
        parents = parents_of(nodes)
        saved = savings(parents, risks(tree, nodes, risk or "impurity", data))
        tree = cut_tree(tree, nodes, best_first(parents, saved, max_leaf_nodes))
    return tree
