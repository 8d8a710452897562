"""Breiman, Friedman, Olshen and Stone's CART."""

from functools import partial
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np

from treealg.core.tree import Tree
from treealg.criteria.losses import Risk, loss_for
from treealg.data.costs import with_costs
from treealg.data.dataset import Dataset
from treealg.growth.grow import Settings, grow
from treealg.growth.subsets import subsets
from treealg.learners.id3 import over
from treealg.learners.pruning_curve import STANDARD_ERRORS, Rule, pruning_curve, risk_for, rows_for
from treealg.pruning.pruners import prune_cost_complexity, require_price
from treealg.runtime.errors import BadValueError, named, require_number, require_unset

CART: Settings = {"splitter": subsets(trust_order=True), "routing": "surrogate"}


def cart(
    data: Dataset,
    *,
    prune: bool = True,
    alpha: float | None = None,
    cp: float | None = None,
    risk: Risk = None,
    folds: Any = None,
    rule: Rule | None = None,
    **settings: Unpack[Settings],
) -> Tree:
    """CART: binary splits by Gini or squared error, surrogates, and cost-complexity pruning.

    It prunes at `alpha` or rpart's `cp` if given, and else where `pruning_curve` says, by default
    with 10 `folds` and the `rule` "min". The `risk` is by default the loss of what the tree
    estimates. It takes `grow`'s settings; rpart's are `min_samples_split=20, min_samples_leaf=7,
    max_depth=30, cp=0.01`.

    >>> print(ta.cart(ta.datasets.watermelon("3.0a"), cp=0.2))
    good  [17 rows: 8 yes, 9 no]
    ...
    """
    folds, rule, seed = pruning_settings(prune, alpha, cp, risk, folds, rule, settings.get("seed"))
    data = with_costs(data, priors=settings.pop("priors", None), loss=settings.pop("loss", None))
    learner = partial(grow, **over(CART, settings))
    tree = learner(data)
    if not prune:
        return tree
    risk = loss_for(tree.schema, risk_for(risk, settings))
    if alpha is not None or cp is not None:
        rows = rows_for(tree, risk, data)
        return prune_cost_complexity(tree, alpha=alpha, cp=cp, risk=risk, data=rows)
    if not tree.root.children:
        return tree
    if "routing" not in settings and not np.isnan(data.matrix).any():
        learner = partial(learner, routing="majority")  # No fold would ever ask a surrogate.
    curve = pruning_curve(data, learner=learner, tree=tree, risk=risk, folds=folds, seed=seed)
    return curve.tree(rule)


def pruning_settings(
    prune: bool,
    alpha: float | None,
    cp: float | None,
    risk: Risk,
    folds: Any,
    rule: Rule | None,
    seed: int | None,
) -> tuple[Any, Rule, int | None]:
    """The folds, rule and seed for choosing alpha, unless one of `cart`'s settings is idle."""
    if not prune:
        require_unset("with prune=False", alpha=alpha, cp=cp, risk=risk, folds=folds, rule=rule)
    elif alpha is not None or cp is not None:
        require_price(alpha, cp)
        require_unset("when alpha= or cp= is given", folds=folds, rule=rule)
    folds, rule = 10 if folds is None else folds, "min" if rule is None else rule
    named("rule", rule, STANDARD_ERRORS)
    if isinstance(folds, Integral):
        require_number("folds", folds, 2, whole=True)
    elif isinstance(folds, Real | str):
        raise BadValueError(f"`folds` is a number, a fold for each row, or pairs, not {folds!r}.")
    return folds, rule, seed if isinstance(folds, Integral) else None
