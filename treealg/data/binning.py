"""Cutting continuous features into ordered bins."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast, overload

import numpy as np
from attrs import field, frozen

from treealg.core.schema import Continuous, Ordinal, Schema
from treealg.data.columns import MOST_LEVELS
from treealg.data.dataset import Dataset, require_dataset
from treealg.data.recoding import Recoding, chosen_features, recode
from treealg.runtime.arrays import TIE, Floats, lowest_tie
from treealg.runtime.errors import BadValueError, named, require_number, require_type

type _Cuts = Mapping[str, Iterable[float]] | Iterable[tuple[str, Iterable[float]]]


def _pairs(cuts: _Cuts) -> tuple[tuple[str, tuple[float, ...]], ...]:
    return tuple((name, tuple(map(float, points))) for name, points in dict(cuts).items())


@frozen
class Bins:
    """Where to cut some continuous features of a schema. A value on a cut is in the lower bin.

    Call it on a Dataset to get one in which those features are ordinal, and on new rows to get
    a dict of columns for a tree that was grown so. Gaps stay gaps, and the outer bins are open.
    `bins["name"]` is one feature's cuts.

    >>> data = ta.datasets.tax()
    >>> bins = ta.Bins(data.schema, {"TaxableIncome": [80, 97.5]})
    >>> bins(data).schema["TaxableIncome"].levels
    ('(-inf, 80]', '(80, 97.5]', '(97.5, inf)')
    >>> row = {"Refund": "No", "MaritalStatus": "Single", "TaxableIncome": 88}
    >>> ta.predict(ta.id3(bins(data)), bins(row)).tolist()
    ['Yes']
    """

    schema: Schema = field(repr=False)
    cuts: tuple[tuple[str, tuple[float, ...]], ...] = field(converter=_pairs)

    def __attrs_post_init__(self) -> None:
        require_type("schema", self.schema, Schema, "Write Bins(data.schema, {name: cuts}).")
        chosen_features(self.schema, dict(self.cuts), Continuous, "binned")
        for name, cuts in self.cuts:
            if not all(low < high for low, high in zip(cuts, (*cuts[1:], math.inf))):
                raise BadValueError(
                    f"The cuts of {name!r} must rise strictly and stay below inf, not {cuts}."
                )

    def __getitem__(self, name: str) -> tuple[float, ...]:
        return named("binned feature", name, dict(self.cuts))

    @overload
    def __call__(self, table: Dataset) -> Dataset: ...
    @overload
    def __call__(self, table: object) -> Any: ...
    def __call__(self, table: object) -> Any:
        recodings = {
            name: Recoding(_intervals(self.schema, name, cuts), np.array(cuts).searchsorted)
            for name, cuts in self.cuts
        }
        return recode(self.schema, recodings, table)


def _intervals(schema: Schema, name: str, cuts: Iterable[float]) -> Ordinal:
    shown = list(map(cast(Continuous, schema[name]).show, cuts))
    ends = zip(["-inf", *shown], [*(f"{cut}]" for cut in shown), "inf)"])
    return Ordinal(name, [f"({low}, {high}" for low, high in ends])


def equal_width(
    data: Dataset, *, n_bins: int = 5, features: str | Iterable[str] | None = None
) -> Bins:
    """Bins that divide the finite range of each continuous feature, or of `features`, evenly.

    >>> [round(cut, 2) for cut in ta.equal_width(ta.datasets.tax(), n_bins=3)["TaxableIncome"]]
    [113.33, 166.67]
    """
    return _fitted(_even_widths, data, n_bins, features)


def equal_frequency(
    data: Dataset, *, n_bins: int = 5, features: str | Iterable[str] | None = None
) -> Bins:
    """Bins of about equal weight for each continuous feature, or for `features`.

    Cuts lie midway between distinct values and no bin is empty, so a feature with fewer than
    `n_bins` values gets a bin for each. Takes one sort of each feature.

    >>> ta.equal_frequency(ta.datasets.tax(), n_bins=3)
    Bins(cuts=(('TaxableIncome', (87.5, 110.0)),))
    """
    return _fitted(_even_weights, data, n_bins, features)


def _fitted(
    rule: Callable[[Floats, Floats, int], list[float]],
    data: Dataset,
    n_bins: int,
    features: str | Iterable[str] | None,
) -> Bins:
    require_dataset(data)
    require_number("n_bins", n_bins, 1, MOST_LEVELS, whole=True)

    def cuts(name: str) -> Floats:
        values = data.matrix[:, data.schema.columns[name]]
        present = ~np.isnan(values) & (data.weights > 0)
        points = rule(values[present], data.weights[present], n_bins)
        # A moment is shown to the microsecond, and two bins must not share a name.
        return np.unique(np.floor(points) if cast(Continuous, data.schema[name]).unit else points)

    names = chosen_features(data.schema, features, Continuous, "binned")
    return Bins(data.schema, {name: cuts(name) for name in names})


def _part_way(low: float, high: float, share: float) -> float:
    """A point with `low <= point < high`, without the rounding error in 0.30000000000000004."""
    point = low * (1 - share) + high * share
    short = float(f"{point:.15g}")
    if abs(short - point) < (high - low) * TIE:
        point = short
    return point if low <= point < high else low


def _even_widths(values: Floats, weights: Floats, n_bins: int) -> list[float]:
    finite = values[np.isfinite(values)]
    low, high = float(finite.min(initial=math.inf)), float(finite.max(initial=-math.inf))
    return [_part_way(low, high, step / n_bins) for step in range(1, n_bins) if low < high]


def _even_weights(values: Floats, weights: Floats, n_bins: int) -> list[float]:
    """Each bin takes its share of the weight that is left, but leaves a value for each to come."""
    distinct, positions = np.unique(values, return_inverse=True)
    running = np.bincount(positions, weights).cumsum()
    cuts, last, taken = [], -1, 0.0
    for left in range(min(n_bins, len(distinct)), 1, -1):
        full = int(running.searchsorted(lowest_tie(taken + (running[-1] - taken) / left)))
        last = min(max(full, last + 1), len(distinct) - left)
        taken = running[last]
        cuts.append(_part_way(float(distinct[last]), float(distinct[last + 1]), 0.5))
    return cuts
