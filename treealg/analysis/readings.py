"""What a model predicts, said as sums of its boxes' values, which is all that the search knows.

These sums never rule out a row that they should admit. They may admit one that `predict` does not,
as at a tie, so every question puts its witness to `predict`.
"""

import math
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from treealg.analysis.boxes import Boxes
from treealg.analysis.search import Limit
from treealg.core.ensemble import Ensemble
from treealg.core.terms import margin_shape
from treealg.core.tree import memoised
from treealg.runtime.arrays import TIE, Flags, Floats
from treealg.runtime.errors import BadValueError

SUM_ROUNDING = 1e-13
"""Two sums are the same if they agree to this share of the most that their terms can add up to."""

_SLOPES = {"logistic": 0.25, "softmax": 0.25, "softplus": 1.0, "identity": 1.0}
_PROBES, _FARTHEST = 64, 1e150


class Output(NamedTuple):
    """One of a model's outputs, or its negative, as a `score` that rises with each of some sums.

    From one row to another, it can rise only if the sum in one of the directions `drivers` does.
    """

    aims: Sequence[Floats]
    score: Callable[[Sequence[float]], float]
    drivers: Sequence[Floats]


@frozen(eq=False)
class Reading:
    """A model whose margin, and then whose refusals, are the boxes' values from column `start`."""

    model: Ensemble
    boxes: Boxes
    start: int = 0

    @cached_property
    def width(self) -> int:
        """The number of positions in the margin."""
        return math.prod(margin_shape(self.model))

    @cached_property
    def offset(self) -> Floats:
        """The margin before any tree."""
        return np.full(self.width, self.model.offset)

    def direction(self, weights: Any) -> Floats:
        """Weights on the margin, as weights on all the boxes' values."""
        direction = np.zeros(self.boxes.values.shape[1])
        direction[self.start : self.start + len(weights)] = weights
        return direction

    def rounding(self, direction: Floats) -> float:
        """How far rounding can move a sum."""
        sizes = self.boxes.magnitudes + self.direction(np.abs(self.offset))
        return SUM_ROUNDING * float(np.abs(direction) @ sizes)

    def refusing(self) -> Limit:
        """That some tree refuses the row."""
        return Limit(self.direction([0] * self.width + [1]), 0.5)

    def answering(self) -> list[Limit]:
        """That no tree refuses the row."""
        may_refuse = self.boxes.magnitudes[self.start + self.width]
        return [Limit(-self.refusing().direction, -0.5)] if may_refuse else []

    def at_least(self, weights: Floats, least: float) -> Limit:
        """That a weighted sum of the margin is at least some number, but for rounding."""
        direction = self.direction(weights)
        floor = least - float(weights @ self.offset) - self.rounding(direction)
        return Limit(direction, math.nextafter(floor, -math.inf))

    def predicting(self, label: int) -> list[Limit]:
        """That the class at this position beats each of the others, in their order."""
        model, eye = self.model, np.eye(self.width)
        if self.width == 1:
            sign, least = memoised(model, _class_thresholds)[label]
            return [self.at_least(np.array([sign]), least)]
        if model.link != "identity" and model.schema.loss is not None:
            return []  # Expected losses are not linear in the margin.
        merits, limits = model.schema.merits(eye).T, []
        for rival, lead in enumerate(merits[label] - merits):
            direction = self.direction(lead)
            if rival < label:  # The earlier class wins a tie.
                limits.append(Limit(direction, self.rounding(direction) - lead @ self.offset))
            elif rival > label and model.link in ("identity", "softmax"):
                size = self.rounding(self.direction(np.abs(merits[rival]))) / SUM_ROUNDING
                tie = 2 * TIE * (size if model.link == "identity" else 1 / model.scale)
                limits.append(self.at_least(lead, -tie))
        return limits

    def between(self, low: float, high: float) -> list[Limit]:
        """That a model of one number predicts from `low` to `high`."""
        return [
            self.at_least(np.array([sign]), _least_passing(self._reaches(sign, end)))
            for sign, end in ((1.0, low), (-1.0, -high))
            if end > -math.inf
        ]

    def _reaches(self, sign: float, end: float) -> Callable[[Floats], Flags]:
        return lambda margins: sign * self.model.linked(sign * margins[:, None])[:, 0] >= end

    @cached_property
    def total(self) -> float | None:
        """What the margin adds up to, if that is the same for every row that is answered."""
        own = self.boxes.values[:, self.start : self.start + self.width + 1]
        totals = np.where(own[:, -1], np.nan, own[:, :-1].sum(1))
        least, most = (f.reduceat(totals, self.boxes.terms[:-1]) for f in (np.fmin, np.fmax))
        is_same = np.nansum(most - least) <= self.rounding(self.direction(np.ones(self.width)))
        return float(np.nansum(most) + self.offset.sum()) if is_same else None

    @property
    def _is_scaled(self) -> bool:
        """Whether the margin is divided by its total."""
        return self.model.link == "identity" and self.width > 1 and bool(self.model.schema.classes)

    def is_like(self, other: Reading) -> bool:
        """Whether equal margins give the two models equal outputs."""
        one, two = ((r.model.link, r.model.scale, r.width) for r in (self, other))
        if one != two or not self._is_scaled:
            return one == two
        if self.total is None or other.total is None:
            return self.total is other.total
        return math.isclose(self.total, other.total, rel_tol=SUM_ROUNDING * 10)

    @property
    def slope(self) -> float:
        """The most that an output rises for each unit that its drivers do."""
        if self._is_scaled:
            return 1 / self.total if self.total and self.total > 0 else math.inf
        return _SLOPES.get(self.model.link, math.inf) * self.model.scale

    def output(self, position: int, sign: float) -> Output:
        """The share of a class, or one of the predicted numbers, times 1 or -1."""
        eye, base = np.eye(self.width), self.offset
        if self.width == 1:
            aims = drivers = steps = -eye if self.model.schema.classes and not position else eye
        else:
            own, rivals = eye[[position]], np.delete(eye, position, 0)
            aims = drivers = steps = own
            if self.model.link == "softmax" and self.width == 2:
                aims = drivers = own - rivals
            elif self.model.link == "softmax":
                aims = steps = np.vstack([own, -rivals])
                drivers = own - rivals
            elif self._is_scaled and self.total is not None:
                steps, base = own - rivals[0], base + (self.total - base.sum()) * rivals[0]
            elif self._is_scaled:
                self._require_shares()
                aims = drivers = steps = np.vstack([own, -rivals])

        def score(sums: Sequence[float]) -> float:
            margins = base + sign * (np.array([sums]) @ steps)
            return sign * float(self.model.linked(margins)[0, position])

        aimed, driving = ([self.direction(sign * w) for w in ws] for ws in (aims, drivers))
        return Output(aimed, score, driving)

    def _require_shares(self) -> None:
        own = self.boxes.values[:, self.start : self.start + self.width]
        if (np.minimum.reduceat(own, self.boxes.terms[:-1]).sum(0) + self.offset < 0).any():
            raise BadValueError(
                "The model scales its margin to add up to 1, and parts of it may be negative, so "
                'a share has no bound. Use link="softmax", or weights that are not negative.'
            )


def _class_thresholds(model: Ensemble) -> list[tuple[float, float]]:
    """For each of two classes, a sign and the least that a single margin times it must be."""

    def threshold(label: int) -> tuple[float, float]:
        def wins(margins: Floats) -> Flags:
            return model.schema.choose(model.linked(margins[:, None])) == label  # type: ignore[no-any-return]

        sign = 1.0 if wins(np.array([_FARTHEST]))[0] else -1.0
        return sign, _least_passing(lambda margins: wins(sign * margins), _FARTHEST)

    return [threshold(0), threshold(1)]


def _least_passing(test: Callable[[Floats], Flags], end: float = sys.float_info.max) -> float:
    """A float just below the least that passes a test, which all higher ones pass too.

    Floats have the order of their bits, so the search narrows those down, many at a time.
    """
    high = int(np.array(end).view(np.int64))
    low = -high
    while high - low > 1:
        step = -((low - high) // _PROBES)
        places = [*range(low, high, step), high]
        with np.errstate(all="ignore"):
            passes = test(_floats(places))
        if passes[0] or not passes[-1]:
            return -math.inf if passes[0] else end
        low, high = places[passes.argmax() - 1], places[passes.argmax()]
    return float(_floats([low])[0])


def _floats(places: Sequence[int]) -> Floats:
    return np.copysign(np.abs(places).view(np.float64), places)
