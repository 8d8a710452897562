"""Breiman, Friedman, Olshen and Stone's CART."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from treealg.core.tree import Tree
from treealg.data.costs import with_costs
from treealg.data.dataset import Dataset
from treealg.growth.grow import Settings, grow
from treealg.growth.subsets import subsets
from treealg.learners.id3 import over
from treealg.learners.pruning_curve import STANDARD_ERRORS, Rule, pruning_curve, risk_for, rows_for
from treealg.pruning.pruners import prune_cost_complexity
from treealg.pruning.risks import Risk
from treealg.runtime.errors import named

CART: Settings = {"splitter": subsets(trust_order=True), "routing": "surrogate"}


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
) -> Tree:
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
    data = with_costs(data, priors=settings.pop("priors", None), loss=settings.pop("loss", None))
    learner = partial(grow, **over(CART, settings))
    tree = learner(data)
    if not prune or not tree.root.children:
        return tree
    if alpha is not None or cp is not None:
        risk, rows = risk_for(risk, settings), rows_for(tree, data)
        return prune_cost_complexity(tree, alpha=alpha, cp=cp, risk=risk, data=rows)
    if "routing" not in settings and not np.isnan(data.matrix).any():
        learner = partial(learner, routing="majority")  # No fold would ever ask a surrogate.
    seed = settings.get("seed")
    curve = pruning_curve(data, learner=learner, tree=tree, risk=risk, folds=folds, seed=seed)
    return curve.tree(rule)
