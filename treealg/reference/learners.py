"""ID3, C4.5 and CART: each is `grow` under its own settings, and then its own pruning."""

from functools import partial
from typing import Any, Unpack

from treealg.core.levels import without_levels
from treealg.core.plain import Level
from treealg.core.tree import Tree
from treealg.criteria.losses import Risk, loss_for
from treealg.criteria.resolving import resolve
from treealg.criteria.statistics import class_counts
from treealg.data.conforming import conform
from treealg.data.dataset import Dataset, settle
from treealg.growth.grow import Settings
from treealg.growth.splitters import share_out
from treealg.learners.c45 import C45
from treealg.learners.cart import CART, pruning_settings
from treealg.learners.ctree import ctree as library_ctree
from treealg.learners.id3 import ID3
from treealg.learners.presets import PLANS, over, under_costs
from treealg.learners.pruning_curve import Rule, risk_for
from treealg.pruning.pessimistic import prune_pessimistic
from treealg.pruning.pruners import collapse, prune_cost_complexity
from treealg.pruning.snapping import snap_thresholds
from treealg.reference.growth import grow_node
from treealg.reference.pruning import (
    can_raise,
    keep_best_splits,
    node_risk,
    prune_and_raise,
    pruning_curve,
)
from treealg.reference.rows import Rows
from treealg.reference.settings import start
from treealg.runtime.errors import BadValueError, require_unset


def grow(data: Dataset, **settings: Unpack[Settings]) -> Tree:
    """The tree of `treealg.grow`, from the same settings.

    >>> grow(ta.datasets.tax(), max_leaf_nodes=3).n_leaves
    3
    """
    rows, parts = start(data, **settings)
    root = grow_node(rows, parts)
    if (max_leaves := settings.get("max_leaf_nodes")) is not None:
        root = keep_best_splits(root, rows, parts, max_leaves)
    columns = share_out(rows.schema, settings.get("splitter")).subset_columns
    unseen = {f.name: _unseen_levels(rows, f) for f in (rows.schema.features[c] for c in columns)}
    return without_levels(Tree(rows.schema, root), unseen)


def _unseen_levels(rows: Rows, feature: Any) -> frozenset[Level]:
    seen = rows.known_values(feature)
    return frozenset(level for code, level in enumerate(feature.levels) if code not in seen)


def id3(data: Dataset, *, prune: bool = False, **settings: Unpack[Settings]) -> Tree:
    """The tree of `treealg.id3`: information gain, a branch for each level, and no pruning.

    >>> id3(ta.datasets.play_tennis()).n_leaves
    5
    """
    if prune:
        raise BadValueError("ID3 has no pruning of its own. Call prune_pessimistic on its tree.")
    return grow(data, **over(ID3, settings))


def c45(
    data: Dataset,
    *,
    prune: bool = True,
    confidence: float | None = None,
    raising: bool | None = None,
    **settings: Unpack[Settings],
) -> Tree:
    """The tree of `treealg.c45`: grow, collapse, prune pessimistically, and snap the thresholds.

    >>> c45(ta.datasets.watermelon("2.0")).n_leaves
    4
    """
    if not prune:
        require_unset("with prune=False", confidence=confidence, raising=raising)
    confidence = 0.25 if confidence is None else confidence
    data, settings = under_costs(settle(data, "classification", "c45"), settings)
    tree = collapse(grow(data, **over(C45, settings)))
    rows = Rows.of(conform(tree.schema, data), class_counts)
    may_raise = raising in (None, True) and not tree.schema.estimand.constrained
    if prune and may_raise and tree.root.children and can_raise(tree.root, rows):
        tree = Tree(tree.schema, prune_and_raise(tree.root, rows, confidence))
    elif prune:
        tree = prune_pessimistic(tree, confidence=confidence)
    return snap_thresholds(tree, data=data)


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
    """The tree of `treealg.cart`: grow with surrogates, and prune by cost and complexity.

    >>> cart(ta.datasets.watermelon("3.0a"), cp=0.2).n_leaves
    3
    """
    folds, rule, seed = pruning_settings(prune, alpha, cp, risk, folds, rule, settings.get("seed"))
    data, settings = under_costs(data, settings)
    data, _, _ = resolve(data, settings.get("criterion"), settings.get("statistics"))
    learner = partial(grow, **over(CART, settings))
    tree = learner(data)
    if not prune:
        return tree
    risk = loss_for(tree.schema, risk_for(risk, settings))
    if alpha is not None or cp is not None:
        return prune_cost_complexity(tree, alpha=alpha, cp=cp, risk=node_risk(tree, data, risk))
    if not tree.root.children:
        return tree
    return pruning_curve(tree, data, learner, risk, folds, seed).tree(rule)


def ctree(data: Dataset, *, alpha: float | None = None, **settings: Unpack[Settings]) -> Tree:
    """The tree of `treealg.ctree`, whose selector is shown one node at a time.

    >>> ctree(ta.datasets.watermelon("3.0"), alpha=0.3, min_samples_split=10).n_leaves
    2
    """
    plan = PLANS[library_ctree](data, alpha=alpha, **settings)
    return grow(plan.data, **plan.settings)
