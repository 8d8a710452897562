"""What may be said of one feature: an interval or a set of levels, and whether it may be missing.

`missing` is the share of a row without the value that meets the condition: 0 or 1 in a region,
a fraction under fractional routing, and None where such a row is refused.
"""

import math
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import cast

from attrs import field, frozen

from treealg.core.plain import Level, plain_tuple, show_number, show_text
from treealg.core.schema import Continuous, Discrete, Ordinal, Schema

type WeightedSum = tuple[tuple[str, float], ...]
"""A weighted sum: each feature with its coefficient."""

type Subject = str | WeightedSum
"""What a condition is about: a feature or a weighted sum of features."""

LARGEST = sys.float_info.max
"""A cut here leaves every finite value on one side, and so tests whether a value is present."""


def features_of(subject: Subject) -> tuple[str, ...]:
    """The features that a subject reads."""
    return (subject,) if isinstance(subject, str) else tuple(name for name, _ in subject)


def _both_shares(a: float | None, b: float | None) -> float | None:
    if a is None or b is None:
        return 0.0 if 0 in (a, b) else None
    return a * b


@frozen
class Interval:
    """`low < subject <= high`. With no `low`, even minus infinity is inside.

    >>> adult = ta.Interval("age", low=17) & ta.Interval("age", high=65)
    >>> adult.describe(ta.Schema([ta.Continuous("age")]))
    '17 < age <= 65'
    """

    subject: Subject
    low: float | None = None
    high: float = math.inf
    missing: float | None = 0.0

    @property
    def has_values(self) -> bool:
        """Whether any known value meets the condition."""
        return self.low is None or self.low < self.high

    @property
    def least(self) -> float:
        """The lowest float inside."""
        return -math.inf if self.low is None else math.nextafter(self.low, math.inf)

    def __and__(self, other: Condition) -> Interval:
        assert isinstance(other, Interval)
        is_higher = other.low is None or (self.low is not None and self.low > other.low)
        low, missing = (self if is_higher else other).low, _both_shares(self.missing, other.missing)
        return Interval(self.subject, low, min(self.high, other.high), missing)

    def with_missing(self, share: float | None) -> Interval:
        """The same values, with another share of the rows that have none."""
        return Interval(self.subject, self.low, self.high, share)

    def cut(self, threshold: float) -> list[Condition]:
        """The values up to a threshold, those above it, and the gaps."""
        subject, low, high = self.subject, self.low, self.high
        return [
            Interval(subject, low, min(high, threshold)),
            Interval(subject, threshold if low is None else max(low, threshold), high),
            Interval(subject, math.inf, math.inf, self.missing),
        ]

    def describe(self, schema: Schema, digits: int | None = None) -> str:
        """The condition in words."""
        if isinstance(self.subject, str):
            name, show = show_text(self.subject), cast(Continuous, schema[self.subject]).show
        else:
            name, show = describe_sum(self.subject, digits), Continuous("").show
        if self.low == LARGEST and self.has_values:
            return f"{name} is {'missing or ' if self.missing == 1 else ''}inf"
        below = "< inf" if self.high == LARGEST else f"<= {show(self.high, digits)}"
        if self.has_values and self.least == self.high:
            words: str | None = f"{name} = {show(self.high, digits)}"
        elif self.low is None:
            is_free = self.high == math.inf or (self.high == LARGEST and self.missing == 0)
            words = None if is_free else f"{name} {below}"
        elif self.high == math.inf:
            words = f"{name} > {show(self.low, digits)}"
        else:
            words = f"{show(self.low, digits)} < {name} {below}"
        return _with_gaps(self, name, words)


def _level_set(levels: Iterable[Level]) -> frozenset[Level]:
    return levels if isinstance(levels, frozenset) else frozenset(plain_tuple(levels))


@frozen
class Levels:
    """The feature takes one of these levels.

    >>> schema = ta.Schema([ta.Nominal("sky", ["sun", "cloud", "rain"])])
    >>> ta.Levels("sky", ["rain", "sun"], missing=1).describe(schema)
    '(sky in {sun, rain} or missing)'
    """

    subject: str
    levels: frozenset[Level] = field(converter=_level_set)
    missing: float | None = 0.0

    @property
    def has_values(self) -> bool:
        """Whether any known value meets the condition."""
        return bool(self.levels)

    def __and__(self, other: Condition) -> Levels:
        assert isinstance(other, Levels)
        missing = _both_shares(self.missing, other.missing)
        return Levels(self.subject, self.levels & other.levels, missing)

    def with_missing(self, share: float | None) -> Levels:
        """The same levels, with another share of the rows that have none."""
        return Levels(self.subject, self.levels, share)

    def in_order(self, schema: Schema) -> list[Level]:
        """The levels, as the schema lists them."""
        return sorted(self.levels, key=cast(Discrete, schema[self.subject]).codes.__getitem__)

    def describe(self, schema: Schema, digits: int | None = None) -> str:
        """The condition in words."""
        feature = cast(Discrete, schema[self.subject])
        is_free = len(self.levels) == len(feature.levels) > 1
        words = None if is_free else describe_levels(feature, self.in_order(schema))
        return _with_gaps(self, show_text(self.subject), words)


type Condition = Interval | Levels

type Region = Mapping[Subject, Condition]
"""The rows that meet a condition on each of some subjects. The others may be anything."""


def anything(schema: Schema, subject: Subject, missing: float | None = 0.0) -> Condition:
    """The condition that every value of a subject meets."""
    if isinstance(subject, str) and isinstance(feature := schema[subject], Discrete):
        return Levels(subject, frozenset(feature.levels), missing)
    return Interval(subject, missing=missing)


def is_possible(condition: Condition) -> bool:
    """Whether any row meets the condition."""
    return condition.has_values or bool(condition.missing)


def bounds(schema: Schema, region: Region, include_missing: bool = False) -> tuple[Condition, ...]:
    """Those of a region's conditions that some complete row fails, or else that some row does."""

    def is_binding(condition: Condition) -> bool:
        if include_missing and not condition.missing:
            return True
        if isinstance(condition, Levels):
            return len(condition.levels) < len(cast(Discrete, schema[condition.subject]).levels)
        return condition.low is not None or condition.high < math.inf

    return tuple(filter(is_binding, region.values()))


def _with_gaps(condition: Condition, name: str, words: str | None) -> str:
    if condition.missing and not condition.has_values:
        return f"{name} is missing"
    if words is None:
        return f"{name} is {'anything' if condition.missing == 1 else 'known'}"
    return f"({words} or missing)" if condition.missing == 1 else words


def describe_levels(feature: Discrete, levels: Collection[Level]) -> str:
    """In words, that a feature takes one of these levels."""
    name, count = show_text(feature.name), len(levels)
    if count == 1:
        return f"{name} = {show_text(*levels)}"
    if count == len(feature.levels) > 1:
        return f"{name} is known"
    if isinstance(feature, Ordinal) and count:
        if set(levels) == set(feature.levels[:count]):
            return f"{name} <= {show_text(feature.levels[count - 1])}"
        if set(levels) == set(feature.levels[-count:]):
            return f"{name} >= {show_text(feature.levels[-count])}"
    return f"{name} in {{{', '.join(map(show_text, levels))}}}"


def describe_sum(terms: WeightedSum, digits: int | None = None) -> str:
    """A weighted sum in words."""
    signed = " ".join(
        f"{'-' if weight < 0 else '+'} {show_number(abs(weight), digits)} * {show_text(name)}"
        for name, weight in terms
    )
    return signed[2:] if signed[0] == "+" else f"-{signed[2:]}"
