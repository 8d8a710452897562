"""What rows cost as one leaf, and under the best single cut."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.criteria.gains import squared_error
from treealg.criteria.impurities import Impurity
from treealg.criteria.losses import LeafLoss
from treealg.criteria.statistics import Sample, moments, proportions
from treealg.data.dataset import Dataset
from treealg.pruning.risks import label_losses
from treealg.runtime.arrays import TIE, Array, Floats, Ints
from treealg.runtime.errors import BadValueError

TOLERANCE = 1e-12
"""A tree is better than another only if it saves this much of a single leaf's risk."""


@frozen(eq=False, slots=False)
class Costs:
    """Row i adds `amounts[i]` to the slot `slots[i]`, and `of_sums` maps `(..., sums)` to a cost.

    That is never negative, and never falls as rows are added. A tree's risk is its cost times
    `unit`, plus `offset`. If the cost `is_errors`, the weight outside the heaviest slot, then
    kernels can find it on their own.
    """

    slots: Array
    n_slots: int
    amounts: Floats
    of_sums: Callable[[Floats], Floats]
    unit: float
    offset: float = 0.0
    is_errors: bool = False

    @staticmethod
    def of(data: Dataset, loss: LeafLoss) -> Costs:
        """The costs of a table's rows, under errors, an impurity or squared error."""
        if data.schema.classes is None:
            return _squared_errors(data)
        y, count = data.y.astype(np.uint32), len(data.schema.classes)
        weights, unit = data.weights, 1 / data.weights.sum()
        if loss.impurity:
            pure = _require_concave(loss.impurity, loss.name, count)
            cost = partial(_impurity, loss.impurity, loss.name, pure)
            return Costs(y, count, weights[:, None], cost, unit, float(weights @ pure[y] * unit))
        matrix = label_losses(data.schema)[:, :-1].T
        worst = matrix.max(1)
        if (matrix != worst[:, None] * (1 - np.eye(count))).any():
            return Costs(y, count, weights[:, None], lambda sums: (sums @ matrix).min(-1), unit)
        # All mistakes on a row cost the same. No good tree gets a row wrong that costs more than
        # one leaf does, so that can be capped. Then integers below 2**52 hold all, and add exactly.
        stakes = weights * worst[y]
        stakes = np.minimum(stakes, 2 * np.sort(np.bincount(y, stakes))[:-1].sum())
        grain = 2.0 ** (np.frexp(stakes.sum())[1] - 52)
        whole = np.rint(stakes / grain)[:, None]
        return Costs(y, count, whole, _outvoted, unit * grain, is_errors=True)

    def to_risk(self, cost: float) -> float:
        """The risk, per unit of weight, of a tree with this cost."""
        return float(cost * self.unit + self.offset)

    def from_risk(self, risk: float) -> float:
        """The cost of a tree with this risk."""
        return (risk - self.offset) / self.unit

    @cached_property
    def tolerance(self) -> float:
        """The least saving that counts."""
        leaf, _ = self.leaf_and_floor(np.arange(len(self.slots)), 1)
        return TOLERANCE * (leaf + abs(self.offset) / self.unit)

    def sums(self, rows: Ints, groups: Ints) -> Floats:
        """`(groups, sums)`: what some rows add up to in each of their groups, numbered from 0."""
        at, count = groups * self.n_slots + self.slots[rows], groups[-1] + 1
        added = [np.bincount(at, each, count * self.n_slots) for each in self.amounts[rows].T]
        return np.array(added, float).T.reshape(count, -1)

    def leaf_and_floor(self, rows: Ints, leaves: int) -> tuple[float, float]:
        """The cost of one leaf, and that of the classes which so many leaves cannot predict."""
        sums = self.sums(rows, np.zeros_like(rows))
        has_floor = self.is_errors and leaves < self.n_slots
        return float(self.of_sums(sums)[0]), np.sort(sums[0])[:-leaves].sum() if has_floor else 0.0

    @property
    def for_kernels(self) -> tuple[Array, Floats, int]:
        """The labels, weights and number of classes with which the kernels count errors."""
        return self.slots, self.amounts.ravel(), self.n_slots

    @property
    def effort(self) -> int:
        """About how much work it is to pass one row in the search for a stump."""
        return 1 if self.is_errors else 4 * self.n_slots * self.amounts.shape[1]

    def of_stumps(self, order: Ints, ranks: Array, stumps: Ints) -> Floats:
        """The least cost of each stump, as `kernels.stumps` describes them."""
        if self.is_errors:
            errors: Floats = kernels.stump_errors(order, ranks, *self.for_kernels, stumps)
            return errors
        sums = np.empty((2, self.n_slots * self.amounts.shape[1], len(stumps) * order.shape[1]))
        starts = kernels.stump_sums(order, ranks, self.slots, self.amounts, stumps, sums)
        below, above = (self.of_sums(side[:, : starts[-1]].T) for side in sums)
        return np.minimum.reduceat(below + above, starts[:-1])


def _outvoted(counts: Floats) -> Floats:
    errors: Floats = counts.sum(-1) - counts.max(-1)
    return errors


def _squared_errors(data: Dataset) -> Costs:
    rows, starts = np.arange(len(data)), np.array([0, len(data)])
    centred = data.y - Sample(data, rows, data.y, data.weights, starts).node_mean(data.y)
    terms = np.asarray(moments.terms(Sample(data, rows, centred, data.weights, starts)))
    variance = squared_error.impurity
    assert variance
    slots, amounts = np.zeros(len(data), np.uint32), terms * data.weights[:, None]
    return Costs(slots, 1, amounts, lambda s: s[..., 0] * variance(s), 1 / data.weights.sum())


def _impurity(impurity: Impurity, name: str, pure: Floats, counts: Floats) -> Floats:
    """Weight times impurity, less what the rows would cost in `pure` leaves, as in any tree."""
    weights = counts.sum(-1)
    costs: Floats = weights * _checked(impurity, name, proportions(counts, weights))
    return costs - counts @ pure if pure.any() else costs


@np.errstate(all="ignore")
def _checked(impurity: Impurity, name: str, shares: Floats) -> Floats:
    values = np.asarray(impurity(shares), float)
    if values.shape != shares.shape[:-1] or not np.isfinite(values).all():
        raise BadValueError(
            f"The impurity {name} must give one finite number for each row of class proportions. "
            "Reduce the last axis only, as in .sum(-1), and look for 0 * log(0) and 0 / 0."
        )
    return values


def _require_concave(impurity: Impurity, name: str, count: int) -> Floats:
    """The impurity of each pure class, unless a trial of some mixtures shows it is not concave."""
    random, pure = np.random.default_rng(0), np.eye(count)
    counts = np.floor(30 * random.random((300, count)) ** random.choice([1, 4, 16], (300, 1)))
    # Each mixture is paired with another, and with itself as one class comes to outweigh the rest.
    more = pure[random.integers(count, size=300)] * random.integers(1, 60 * count, (300, 1))
    a = proportions(np.vstack([counts, counts + more]))
    b = proportions(np.vstack([counts[::-1], counts + 2 * more]))
    one, other, between = (_checked(impurity, name, p) for p in (a, b, (a + b) / 2))
    if (between < (one + other) / 2 - TIE * np.abs(one).max()).any():
        raise BadValueError(
            f"The impurity {name} is not concave for {count} classes, so no bound would hold. "
            "Give optimal a concave one, and test it with laws.check_impurity."
        )
    return _checked(impurity, name, pure)
