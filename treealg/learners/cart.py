"""Breiman, Friedman, Olshen and Stone's CART."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.growth.grow import Settings, grow
from treealg.growth.subsets import subsets
from treealg.learners.presets import Plan, over, preset, under_costs
from treealg.learners.pruning_curve import STANDARD_ERRORS, Rule, pruning_curve, risk_for, rows_for
from treealg.pruning.pruners import prune_cost_complexity
from treealg.pruning.risks import Risk
from treealg.runtime.errors import named

CART: Settings = {"splitter": subsets(trust_order=True), "routing": "surrogate"}


@preset
def cart(
    data: Dataset,
    *,
    prune: bool = True,
    alpha: float | None = None,
    cp: float | None = None,
    risk: Risk = None,
    folds: Any = 10,
    rule: Rule = "min",
    **settings: Unpack[Settings],
) -> Plan:
    """CART: binary splits by Gini or squared error, surrogates, and cost-complexity pruning.

    It prunes at `alpha` or rpart's `cp` if given, and else where `pruning_curve` and the `rule`
    say. The `risk` is errors or squared error, unless the criterion has an error of its own, as
    `absolute_error` does. It takes `grow`'s settings; rpart's are `min_samples_split=20,
    min_samples_leaf=7, max_depth=30, cp=0.01`.

    >>> print(ta.cart(ta.datasets.watermelon("3.0a"), cp=0.2))
    good  [17 rows: 8 yes, 9 no]
    ...
    """
    named("rule", rule, STANDARD_ERRORS)
    data, given = under_costs(data, settings)
    settings = over(CART, given)

    def at_the_price(tree: Tree) -> Tree:
        measure, rows = risk_for(risk, settings), rows_for(tree, data)
        return prune_cost_complexity(tree, alpha=alpha, cp=cp, risk=measure, data=rows)

    def by_cross_validation(tree: Tree) -> Tree:
        learner, seed = partial(grow, **settings), settings.get("seed")
        if "routing" not in given and not np.isnan(data.matrix).any():
            learner = partial(learner, routing="majority")  # No fold would ever ask a surrogate.
        curve = pruning_curve(data, learner=learner, tree=tree, risk=risk, folds=folds, seed=seed)
        return curve.tree(rule)

    def pruned(tree: Tree) -> Tree:
        pruner = by_cross_validation if alpha is None and cp is None else at_the_price
        return pruner(tree) if tree.root.children else tree

    return Plan(data, settings, [pruned] if prune else [])
