"""Choosing the size of a tree by cross-validation."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, Literal

import numpy as np
from attrs import frozen

from treealg.core.lowering import checked
from treealg.core.reports import Table
from treealg.core.tree import Tree
from treealg.criteria.losses import Risk, held_out_loss, loss_for
from treealg.criteria.resolving import statistics_of
from treealg.data.costs import conform_costs
from treealg.data.dataset import Dataset
from treealg.data.folds import Fold, folds_of
from treealg.growth.grow import grow
from treealg.learners.together import learn_each
from treealg.pruning.path import PruningPath, pruning_path
from treealg.runtime.arrays import TIE, Floats
from treealg.runtime.errors import named, require_unset
from treealg.runtime.progress import with_progress

type Rule = Literal["min", "1se"]

STANDARD_ERRORS = {"min": 0, "1se": 1}


@frozen(repr=False)
class PruningCurve:
    """A pruning path with each member's cross-validated error, and the standard error of that.

    >>> curve = ta.pruning_curve(ta.datasets.watermelon("3.0a"))
    >>> curve.tree("1se").n_leaves <= curve.tree("min").n_leaves
    True
    """

    path: PruningPath
    errors: tuple[float, ...]
    standard_errors: tuple[float, ...]

    def member(self, rule: Rule = "min") -> int:
        """The smallest member with the least error ("min"), or within a standard error ("1se")."""
        least = self._last_within(min(self.errors))
        allowance = named("rule", rule, STANDARD_ERRORS) * self.standard_errors[least]
        return self._last_within(self.errors[least] + allowance)

    def _last_within(self, bar: float) -> int:
        bar += TIE * max(self.errors)
        return max(member for member, error in enumerate(self.errors) if error <= bar)

    def alpha(self, rule: Rule = "min") -> float:
        """The least alpha that gives the rule's member."""
        return self.path.alphas[self.member(rule)]

    def tree(self, rule: Rule = "min") -> Tree:
        """The member that the rule chooses."""
        return self.path[self.member(rule)]

    def table(self) -> Table:
        """The path's table, with the cross-validated error and its standard error."""
        table = self.path.table()
        rows = [(*row, *pair) for row, *pair in zip(table.rows, self.errors, self.standard_errors)]
        return Table((*table.columns, "cv_error", "standard_error"), rows)

    def __repr__(self) -> str:
        return repr(self.table())


def pruning_curve(
    data: Dataset,
    *,
    learner: Callable[[Dataset], Tree] = grow,
    tree: Tree | None = None,
    risk: Risk = None,
    folds: Any = 10,
    seed: int | None = None,
) -> PruningCurve:
    """CART's estimate of each pruned tree's error, from a tree grown without each fold.

    A fold's tree is pruned at the geometric mean of each two neighbouring alphas. `folds` is a
    number, each row's fold, (train, test) pairs or a scikit-learn splitter. A number gives
    stratified folds, dealt from the rows' sorted order or, with a `seed`, shuffled. Pass `tree`
    if you have `learner(data)` already. Errors are counted under the tree's priors, and by
    default in the loss of what it estimates.

    >>> curve = ta.pruning_curve(ta.datasets.watermelon("3.0a"), folds=5, seed=0)
    >>> curve.path.leaves
    (5, 3, 2, 1)
    """
    if not isinstance(folds, Integral):
        require_unset("with folds that are given", seed=seed)
    tree = learner(data) if tree is None else tree
    risk = loss_for(checked(tree).schema, risk_for(risk, getattr(learner, "keywords", {})))
    data = conform_costs(tree.schema, data)
    path = _path(tree, risk, data)
    alphas = np.array(path.alphas)
    between = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
    divided = [f for f in folds_of(data, folds, seed) if all(data.weights[r].any() for r in f)]
    trees = learn_each(learner, data, [train for train, _ in divided])
    sums = np.zeros((3, len(alphas)))
    for fold, own in with_progress(zip(divided, trees), len(divided), "Cross-validating alpha"):
        sums += _held_out(data, fold, own, risk, between)
    mean, mean_square = sums[1:] / np.maximum(sums[0], 1e-300)
    spread = np.sqrt(np.maximum(mean_square - mean**2, 0) / np.count_nonzero(data.weights))
    return PruningCurve(path, tuple(mean.tolist()), tuple(spread.tolist()))


def risk_for(risk: Risk, settings: Mapping[str, Any]) -> Risk:
    """The risk given, or else the settings' criterion if that has an error of its own."""
    own = settings.get("statistics") or settings.get("criterion")
    return own if risk is None and getattr(statistics_of(own), "error", None) else risk


def rows_for(tree: Tree, risk: Risk, data: Dataset) -> Dataset | None:
    """The training rows, unless class counts in the summaries, or the nodes alone, will do."""
    has_counts = tree.schema.classes and tree.schema.estimand.kind != "own"
    return None if has_counts or loss_for(tree.schema, risk).of_node else data


def _path(tree: Tree, risk: Risk, data: Dataset) -> PruningPath:
    return pruning_path(tree, risk=risk, data=rows_for(tree, risk, data))


def _held_out(data: Dataset, fold: Fold, tree: Tree, risk: Risk, alphas: Floats) -> Floats:
    """`(3, alphas)`: the weight of a fold's test rows, their total loss, and its total square."""
    train, test = map(data.take, fold)
    path = _path(tree, risk, train)
    members = np.searchsorted(path.alphas, alphas * (1 + TIE), "right") - 1
    # A row's misclassification is 0 or 1, and so is its own square.
    is_own_square = data.schema.classes is not None and data.schema.loss is None
    risk = held_out_loss(path.tree.schema, risk)
    mean = path.errors(test, risk=risk)
    moments = np.array(
        [np.ones(len(path)), mean, mean if is_own_square else path.errors(test, power=2, risk=risk)]
    )
    sums: Floats = moments[:, members] * test.weights.sum()
    return sums
