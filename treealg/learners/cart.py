"""Breiman, Friedman, Olshen and Stone's CART."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np

from treealg.core.tree import Tree
from treealg.criteria.losses import Risk, loss_for
from treealg.data.dataset import Dataset
from treealg.data.folds import Fold, folds_of
from treealg.growth.grow import Settings, grow
from treealg.growth.subsets import subsets
from treealg.learners.presets import Plan, over, preset, under_costs
from treealg.learners.pruning_curve import STANDARD_ERRORS, Rule, pruning_curve, risk_for, rows_for
from treealg.pruning.pruners import prune_cost_complexity, require_price
from treealg.runtime.errors import BadValueError, named, require_number, require_unset

CART: Settings = {"splitter": subsets(trust_order=True), "routing": "surrogate"}


@preset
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
) -> Plan:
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
    data, given = under_costs(data, settings)
    settings = over(CART, given)

    def pruned(tree: Tree) -> Tree:
        loss = loss_for(tree.schema, risk_for(risk, settings))
        if alpha is not None or cp is not None:
            rows = rows_for(tree, loss, data)
            return prune_cost_complexity(tree, alpha=alpha, cp=cp, risk=loss, data=rows)
        if not tree.root.children:
            return tree
        learner, divided = partial(grow, **settings), folds_of(data, folds, seed)
        if "routing" not in given and not _meets_gaps(data, divided):
            learner = partial(learner, routing="majority")  # No fold would ever ask a surrogate.
        curve = pruning_curve(data, learner=learner, tree=tree, risk=loss, folds=divided)
        return curve.tree(rule)

    return Plan(data, settings, [pruned] if prune else [])


def _meets_gaps(data: Dataset, folds: Sequence[Fold]) -> bool:
    """Whether a row has a gap, or a held-out row a level that its fold's tree has never seen."""
    levels = data.matrix[:, data.schema.n_levels > 0].T
    return bool(np.isnan(data.matrix).any()) or any(
        not np.isin(column[test], column[train[data.weights[train] > 0]]).all()
        for train, test in folds
        for column in levels
    )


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
