"""The questions that a split can ask of a row.

A test's `narrow(region)` gives what holds of the region's rows on each branch, and last what holds
of those that it cannot answer.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import cast

from attrs import field, frozen

from treealg.core.conditions import LARGEST as LARGEST
from treealg.core.conditions import (
    Condition,
    Interval,
    Levels,
    Region,
    WeightedSum,
    describe_levels,
    describe_sum,
    features_of,
)
from treealg.core.dates import Moment, measure
from treealg.core.plain import Level, as_tuple, plain_tuple, show_number, show_text
from treealg.core.schema import Continuous, Discrete, Feature, Schema
from treealg.runtime.errors import BadTypeError

CUT, LOOKUP, WEIGHTED_SUM, EXCEPTIONS = range(4)

type Lowered = tuple[int, int, float, Collection[float]]
"""A test for the routing kernel: its operation, a column, a threshold and any further numbers."""

_SIDES = ("<=", ">")


def _interval(region: Region, subject: str | WeightedSum) -> Interval:
    return cast(Interval, region.get(subject) or Interval(subject, missing=1.0))


def _cut(threshold: float | Moment) -> float:
    try:
        return float(measure(threshold))
    except TypeError, ValueError, OverflowError:
        raise BadTypeError(
            f"A threshold is a number, a date, a time or a duration, not {threshold!r}. To test "
            "levels, write Partition(feature, groups)."
        ) from None


@frozen
class Threshold:
    """Branch 0 takes `feature <= threshold`, and branch 1 the rest.

    A date, a time or a duration is kept as microseconds.

    >>> ta.Threshold("age", 30).describe(1, ta.Schema([ta.Continuous("age")]))
    'age > 30'
    """

    feature: str
    threshold: float = field(converter=_cut)

    n_branches = 2

    @property
    def features(self) -> tuple[str, ...]:
        """The features that the test reads."""
        return (self.feature,)

    @property
    def subject(self) -> str:
        """What the test's conditions are about."""
        return self.feature

    def describe(self, branch: int, schema: Schema, digits: int | None = None) -> str:
        """In words, what holds of the rows that take a branch."""
        if self.threshold == LARGEST:
            return f"{show_text(self.feature)} {('< inf', 'is inf')[branch]}"
        cut = cast(Continuous, schema[self.feature]).show(self.threshold, digits)
        return f"{show_text(self.feature)} {_SIDES[branch]} {cut}"

    def narrow(self, region: Region) -> list[Condition]:
        """The two sides of a region, and its gaps."""
        return _interval(region, self.feature).cut(self.threshold)

    def lower(self, schema: Schema) -> Lowered:
        """The test as numbers."""
        return CUT, schema.columns[self.feature], self.threshold, ()


def _groups(groups: Iterable[Iterable[Level] | Level]) -> tuple[tuple[Level, ...], ...]:
    return tuple(plain_tuple(g if isinstance(g, Iterable) else [g]) for g in as_tuple(groups))


@frozen
class Partition:
    """Branch i takes the levels in `groups[i]`: a multiway split, a subset or an ordinal cut.

    The groups cover every level of the feature. A lone level stands for a group of one.

    >>> schema = ta.Schema([ta.Nominal("sky", ["sun", "cloud", "rain"])])
    >>> ta.Partition("sky", ["sun", ["cloud", "rain"]]).describe(1, schema)
    'sky in {cloud, rain}'
    """

    feature: str
    groups: tuple[tuple[Level, ...], ...] = field(converter=_groups)

    @property
    def n_branches(self) -> int:
        """How many answers the test has."""
        return len(self.groups)

    @property
    def features(self) -> tuple[str, ...]:
        """The features that the test reads."""
        return (self.feature,)

    @property
    def subject(self) -> str:
        """What the test's conditions are about."""
        return self.feature

    def describe(self, branch: int, schema: Schema, digits: int | None = None) -> str:
        """In words, what holds of the rows that take a branch."""
        return describe_levels(cast(Discrete, schema[self.feature]), self.groups[branch])

    def narrow(self, region: Region) -> list[Condition]:
        """A region's levels in each group, and its gaps with any levels that no group has."""
        name, within = self.feature, cast(Levels | None, region.get(self.feature))
        if within is None:
            return [*(Levels(name, frozenset(g)) for g in self.groups), Levels(name, (), 1.0)]
        groups = list(map(within.levels.intersection, self.groups))
        unknown = within.levels.difference(*groups)
        return [*(Levels(name, group) for group in groups), Levels(name, unknown, within.missing)]

    def lower(self, schema: Schema) -> Lowered:
        """The test as numbers: the branch of each level.

        If one group has most of very many levels, that is its branch, how many exceptions there
        are, their positions in order, and their branches.
        """
        feature, sizes = cast(Discrete, schema[self.feature]), list(map(len, self.groups))
        if len(feature.levels) - max(sizes) < len(feature.levels) // 8 - 32:
            usual = sizes.index(max(sizes))
            groups = (pair for pair in enumerate(self.groups) if pair[0] != usual)
            pairs = sorted((feature.codes[level], at) for at, group in groups for level in group)
            numbers = [usual, len(pairs), *chain.from_iterable(zip(*pairs))]
            return EXCEPTIONS, schema.columns[self.feature], 0.0, numbers
        branch_of = {level: branch for branch, group in enumerate(self.groups) for level in group}
        return (
            LOOKUP,
            schema.columns[self.feature],
            0.0,
            [*map(branch_of.__getitem__, feature.levels)],
        )


def _terms(
    terms: Mapping[str, float] | Iterable[tuple[str, float]],
) -> WeightedSum:
    pairs = terms.items() if isinstance(terms, Mapping) else terms
    try:
        return tuple((name, float(coefficient)) for name, coefficient in pairs)
    except TypeError, ValueError, OverflowError:
        raise BadTypeError(
            f"The terms of a linear test are a dict such as {{'a': 2, 'b': -1}}, not {terms!r}."
        ) from None


@frozen
class Linear:
    """Branch 0 takes rows whose weighted sum is `<= threshold`, and branch 1 the rest.

    The sum is taken from zero, left to right. It is missing if any of its features is.

    >>> schema = ta.Schema([ta.Continuous("a"), ta.Continuous("b")])
    >>> ta.Linear({"a": 2, "b": -0.5}, 1).describe(0, schema)
    '2 * a - 0.5 * b <= 1'
    """

    terms: WeightedSum = field(converter=_terms)
    threshold: float = field(converter=_cut)

    n_branches = 2

    @property
    def features(self) -> tuple[str, ...]:
        """The features that the test reads."""
        return features_of(self.terms)

    @property
    def subject(self) -> WeightedSum:
        """What the test's conditions are about."""
        return self.terms

    def describe(self, branch: int, schema: Schema, digits: int | None = None) -> str:
        """In words, what holds of the rows that take a branch."""
        total = describe_sum(self.terms, digits)
        return f"{total} {_SIDES[branch]} {show_number(self.threshold, digits)}"

    def narrow(self, region: Region) -> list[Condition]:
        """The two sides of a region, and its gaps.

        The sum is a subject of its own, tied to its features only by the bounds that they put on
        it. So a side that is empty has no rows, but one that is not may have none either.
        """
        parts = [(weight, _interval(region, name)) for name, weight in self.terms]
        least = most = 0.0
        for weight, part in parts:  # Rounding is monotone, so these bound the rounded sum.
            low, high = sorted([weight * part.least, weight * part.high])
            least, most = least + low, most + high
        below, above, gap = _interval(region, self.terms).cut(self.threshold)
        # Infinity less itself is NaN, which is a gap.
        may_cancel = not (least > -math.inf or most < math.inf)
        must_cancel = math.isnan(least) and math.isnan(most)
        has_sums = all(part.has_values for _, part in parts) and not must_cancel
        nothing = gap.with_missing(0.0)
        return [
            below if has_sums and not least > self.threshold else nothing,
            above if has_sums and not most <= self.threshold else nothing,
            gap if may_cancel or any(part.missing for _, part in parts) else nothing,
        ]

    def lower(self, schema: Schema) -> Lowered:
        """The test as numbers: how many terms, then each one's column and coefficient."""
        pairs = [number for name, weight in self.terms for number in (schema.columns[name], weight)]
        return WEIGHTED_SUM, len(self.terms), self.threshold, pairs


Test = Threshold | Partition | Linear


def presence_test(feature: Feature) -> Test:
    """The test that sends a feature's known values to branch 0, and so parts them from its gaps."""
    if isinstance(feature, Discrete):
        return Partition(feature.name, [feature.levels])
    return Threshold(feature.name, LARGEST)
