"""Laws of criteria that work a loss out from the rows themselves."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from treealg.criteria.criterion import RowCriterion
from treealg.criteria.quantiles import absolute_error
from treealg.data.dataset import Dataset
from treealg.laws.criteria import criterion_prefers_separation
from treealg.laws.law import law
from treealg.laws.trials import calls_to, differing, number_tables, on_trial
from treealg.runtime.arrays import Floats

_exactly = law(absolute_error, number_tables(), domain="every `RowCriterion`", equality="exact")
_closely = law(absolute_error, number_tables(), domain="every `RowCriterion`", equality="1e-7")


def _losses(criterion: RowCriterion, *runs: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(criterion.losses(*deepcopy(runs)), float)  # type: ignore[arg-type]


def _total(criterion: RowCriterion, y: Floats, weights: Floats) -> Floats:
    return _losses(criterion, y, weights, np.array([0, len(y)]))[-1:]


def _runs(criterion: RowCriterion, data: Dataset) -> Iterator[tuple[Floats, Floats, Floats]]:
    """The targets, weights and losses of the first and last runs in each of the engine's calls."""
    for y, weights, starts in calls_to(on_trial(criterion, data), data):
        losses = _losses(criterion, y, weights, starts)
        for run in (slice(*starts[:2]), slice(*starts[-2:])):
            yield y[run], weights[run], losses[run]


def _rows(y: Floats, weights: Floats) -> str:
    return f"y = {y.tolist()} with weights {weights.round(4).tolist()}"


@_exactly
def row_loss_leaves_its_input_unchanged(criterion: RowCriterion, data: Dataset) -> None:
    """A loss does not write to the rows that it is given."""
    for runs in calls_to(on_trial(criterion, data), data):
        lent = deepcopy(runs)
        with np.errstate(all="ignore"):
            criterion.losses(*lent)
        for before, after in zip(runs, lent):
            assert np.array_equal(before, after), (
                f"It changed {before.tolist()} to {after.tolist()}. Sort and scale a copy."
            )


@_exactly
def row_loss_is_finite_for_each_row(criterion: RowCriterion, data: Dataset) -> None:
    """Each row gets one finite loss."""
    for y, weights, starts in calls_to(on_trial(criterion, data), data):
        losses = _losses(criterion, y, weights, starts)
        assert losses.shape == weights.shape and np.isfinite(losses).all(), (
            f"{_rows(y, weights)} in runs from {starts.tolist()} gave {losses.tolist()}."
        )


@_closely
def row_loss_depends_on_its_prefix_alone(criterion: RowCriterion, data: Dataset) -> None:
    """A row's loss is that of its run up to there, whatever follows it or is in other runs."""
    for y, weights, losses in _runs(criterion, data):
        for end in {1, (len(y) + 1) // 2, len(y)}:
            alone = _total(criterion, y[:end], weights[:end])
            assert not differing(losses[end - 1 : end], alone), (
                f"{_rows(y[:end], weights[:end])} loses {alone[0]:.9g} alone, but "
                f"{losses[end - 1]:.9g} among other rows. Start afresh at each of `starts`."
            )


@_closely
def row_loss_ignores_row_order(criterion: RowCriterion, data: Dataset) -> None:
    """A run's total loss is the same in any order."""
    for y, weights, losses in _runs(criterion, data):
        for order in (np.arange(len(y))[::-1], np.roll(np.arange(len(y)), 1)):
            other = _total(criterion, y[order], weights[order])
            assert not differing(losses[-1:], other), (
                f"{_rows(y, weights)} loses {losses[-1]:.9g}, but "
                f"{_rows(y[order], weights[order])} loses {other[0]:.9g}."
            )


ROW_CRITERION_LAWS = (
    row_loss_leaves_its_input_unchanged,
    row_loss_is_finite_for_each_row,
    row_loss_depends_on_its_prefix_alone,
    row_loss_ignores_row_order,
    criterion_prefers_separation,
)
