"""A criterion, with what it declares about itself."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import field, frozen

from treealg.criteria.candidates import Candidates
from treealg.criteria.statistics import Statistics, moments
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadTypeError, BadValueError, TreeAlgError
from treealg.runtime.parts import name_of
from treealg.runtime.pickling import PicklesByFields

type Score = Callable[[Candidates], Floats]


@frozen(repr=False, getstate_setstate=False)
class Criterion(PicklesByFields):
    """A function from `Candidates` to their scores, and what the engine should know of it.

    Higher is better, and `-inf` rules a candidate out. A plain function needs no wrapping: it
    gets the task's usual `statistics`. `two_branches` and `two_classes` limit its domain.
    `convex` says that a two-way score is convex in one branch's sums, which lets the search skip
    candidates that cannot win. `ignores_empty` says that a branch with no rows changes no score,
    which lets it score splits of different widths in one call. `laws.check_criterion` tests both.
    `is_total` says that a score grows with its node's size, as a test statistic does, so that
    `max_leaf_nodes` does not weigh it by the node again. `impurity`, from sums to a number, is for
    tables to show.

    >>> balance = ta.Criterion(lambda c: c.rows.min(-1), two_branches=True)
    >>> ta.grow(ta.datasets.tax(), criterion=balance).root.test
    Threshold(feature='TaxableIncome', threshold=92.5)
    """

    score: Score
    statistics: Statistics | None = None
    convex: bool = field(default=False, kw_only=True)
    ignores_empty: bool = field(default=False, kw_only=True)
    is_total: bool = field(default=False, kw_only=True)
    two_branches: bool = field(default=False, kw_only=True)
    two_classes: bool = field(default=False, kw_only=True)
    impurity: Callable[[Floats], Floats] | None = field(default=None, kw_only=True)
    name: str = field(default="", kw_only=True, eq=False)

    def __call__(self, candidates: Any) -> Floats:
        if not isinstance(candidates, Candidates):
            candidates = Candidates(candidates)
        if self.two_branches:
            self.require_branches(candidates.branches.shape[-2])
        if self.two_classes and (classes := candidates.branches.shape[-1]) != 2:
            raise BadValueError(
                f"The criterion {self!r} is for two classes only, and there are {classes}. "
                "Choose another criterion, or merge classes."
            )
        return self.score(candidates)

    def gains(self, scores: Floats, weights: Floats) -> Floats:
        """What splits with these scores are worth to the whole tree, given their nodes' weights."""
        return scores if self.is_total else scores * weights

    def require_branches(self, branches: int) -> None:
        """Refuse a split that has more branches than the criterion can score."""
        if self.two_branches and branches != 2:
            raise BadValueError(
                f"The criterion {self!r} scores two branches only, and this split has {branches}. "
                "Split nominal features with splitter=subsets(), or choose another criterion."
            )

    def __repr__(self) -> str:
        return self.name or name_of(self.score)


@frozen(repr=False, getstate_setstate=False)
class RowCriterion(PicklesByFields):
    """A criterion for a loss that has no fixed-size sums, such as absolute error.

    `losses(y, weights, starts)` gets several runs of rows end to end, run r from `starts[r]` up
    to `starts[r + 1]`. For each row it returns the total loss of its run up to and including it.
    A split scores the loss that it saves, over the node's weight. `statistics` give the values.
    A `gate`, which `constrained` makes, scores their sums 0, or -inf to rule a candidate out.

    >>> def spread(y, weights, starts):
    ...     runs = np.split(y, starts[1:-1])
    ...     return np.array([np.ptp(run[: i + 1]) for run in runs for i in range(len(run))])
    >>> data = ta.dataset({"x": [1, 2, 3, 4], "y": [0.1, 0.2, 0.3, 9.0]}, target="y")
    >>> ta.grow(data, criterion=ta.RowCriterion(spread)).root.test
    Threshold(feature='x', threshold=3.5)
    """

    losses: Callable[[Floats, Floats, Ints], Floats]
    statistics: Statistics = moments
    gate: Criterion | None = field(default=None, kw_only=True)
    name: str = field(default="", kw_only=True, eq=False)

    convex = False

    def require_branches(self, branches: int) -> None:
        """A loss adds up over any number of branches."""

    def gains(self, scores: Floats, weights: Floats) -> Floats:
        """The loss that splits with these scores save, given their nodes' weights."""
        return scores * weights

    def __repr__(self) -> str:
        return self.name or name_of(self.losses)


def checked_scores(criterion: Criterion, candidates: Candidates, min_rows: float = 0.0) -> Floats:
    """The criterion's scores, checked. NaN passes only where no two branches have `min_rows`."""
    try:
        scores = np.asarray(criterion(candidates), float, "C")
    except (TypeError, AttributeError) as error:
        if isinstance(error, TreeAlgError) or not is_impurity(criterion.score):
            raise
        raise BadTypeError(
            f"The criterion {criterion!r} looks like an impurity, which takes class proportions, "
            f"but a criterion takes Candidates. Write criterion=gain({criterion!r})."
        ) from error
    if scores.shape != candidates.shape:
        raise BadValueError(
            f"The criterion {criterion!r} returned shape {scores.shape} for candidates whose "
            f"branches have shape {candidates.branches.shape}. It must return one score for each, "
            f"shape {candidates.shape}: reduce over the last axes only, as in .sum(-1)."
        )
    if np.count_nonzero(np.isnan(scores)):
        wrong = np.isnan(scores) & (not min_rows or (candidates.rows >= min_rows).sum(-1) >= 2)
        if wrong.any():
            at = wrong.argmax()
            raise BadValueError(
                f"The criterion {criterion!r} returned NaN for the split of "
                f"{candidates.feature[at]!r} into {candidates.branches[at].tolist()}. The usual "
                "causes are 0 * log(0) and 0 / 0. Return -inf to rule a candidate out."
            )
    return scores


scores_of = np.errstate(all="ignore")(checked_scores)
"""The same without NumPy's warnings, for callers that have not turned those off already."""


def losses_of(criterion: RowCriterion, y: Floats, weights: Floats, starts: Ints) -> Floats:
    """The criterion's loss of every prefix of some runs of rows, checked."""
    with np.errstate(all="ignore"):
        losses = np.asarray(criterion.losses(y, weights, starts), float)
    if losses.shape != weights.shape or not np.isfinite(losses).all():
        fault = "NaN or infinity" if losses.shape == weights.shape else f"shape {losses.shape}"
        raise BadValueError(
            f"The criterion {criterion!r} returned {fault} for {len(weights):,} rows. "
            "It must return a finite loss for each row: that of its run up to there."
        )
    return losses


def is_impurity(function: Callable[..., Any]) -> bool:
    """Whether a function takes rows of class proportions to a number for each."""
    try:
        return bool(np.shape(function(np.full((3, 2), 0.5))) == (3,))
    except Exception:
        return False
