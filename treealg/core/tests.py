"""The questions that a split can ask of a row."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias, cast

from attrs import field, frozen

from treealg.core.plain import Level, plain_tuple, show_number, show_text
from treealg.core.schema import Continuous, Discrete, Ordinal, Schema

CUT, LOOKUP, WEIGHTED_SUM = range(3)

Lowered: TypeAlias = tuple[int, int, float, Collection[float]]
"""A test for the routing kernel: its operation, a column, a threshold and any further numbers."""

_SIDES = ("<=", ">")


@frozen
class Threshold:
    """Branch 0 takes `feature <= threshold`, and branch 1 the rest.

    >>> ta.Threshold("age", 30).describe(1, ta.Schema([ta.Continuous("age")]))
    'age > 30'
    """

    feature: str
    threshold: float = field(converter=float)

    n_branches = 2

    @property
    def features(self) -> tuple[str, ...]:
        """The features that the test reads."""
        return (self.feature,)

    def describe(self, branch: int, schema: Schema, digits: int | None = None) -> str:
        """In words, what holds of the rows that take a branch."""
        cut = cast(Continuous, schema[self.feature]).show(self.threshold, digits)
        return f"{show_text(self.feature)} {_SIDES[branch]} {cut}"

    def lower(self, schema: Schema) -> Lowered:
        """The test as numbers."""
        return CUT, schema.columns[self.feature], self.threshold, ()


def _groups(groups: Iterable[Iterable[Level] | Level]) -> tuple[tuple[Level, ...], ...]:
    return tuple(plain_tuple(g if isinstance(g, Iterable) else [g]) for g in groups)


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

    def describe(self, branch: int, schema: Schema, digits: int | None = None) -> str:
        """In words, what holds of the rows that take a branch."""
        return describe_levels(cast(Discrete, schema[self.feature]), self.groups[branch])

    def lower(self, schema: Schema) -> Lowered:
        """The test as numbers: the branch of each level."""
        branch_of = {level: branch for branch, group in enumerate(self.groups) for level in group}
        levels = cast(Discrete, schema[self.feature]).levels
        return LOOKUP, schema.columns[self.feature], 0.0, [branch_of[level] for level in levels]


def describe_levels(feature: Discrete, levels: Collection[Level]) -> str:
    """In words, that a feature takes one of these levels."""
    name, count = show_text(feature.name), len(levels)
    if count == 1:
        return f"{name} = {show_text(*levels)}"
    if isinstance(feature, Ordinal) and count:
        if set(levels) == set(feature.levels[:count]):
            return f"{name} <= {show_text(feature.levels[count - 1])}"
        if set(levels) == set(feature.levels[-count:]):
            return f"{name} >= {show_text(feature.levels[-count])}"
    return f"{name} in {{{', '.join(map(show_text, levels))}}}"


def _terms(
    terms: Mapping[str, float] | Iterable[tuple[str, float]],
) -> tuple[tuple[str, float], ...]:
    pairs = terms.items() if isinstance(terms, Mapping) else terms
    return tuple((name, float(coefficient)) for name, coefficient in pairs)


@frozen
class Linear:
    """Branch 0 takes rows whose weighted sum is `<= threshold`, and branch 1 the rest.

    The sum is taken from zero, left to right. It is missing if any of its features is.

    >>> schema = ta.Schema([ta.Continuous("a"), ta.Continuous("b")])
    >>> ta.Linear({"a": 2, "b": -0.5}, 1).describe(0, schema)
    '2 * a - 0.5 * b <= 1'
    """

    terms: tuple[tuple[str, float], ...] = field(converter=_terms)
    threshold: float = field(converter=float)

    n_branches = 2

    @property
    def features(self) -> tuple[str, ...]:
        """The features that the test reads."""
        return tuple(name for name, _ in self.terms)

    def describe(self, branch: int, schema: Schema, digits: int | None = None) -> str:
        """In words, what holds of the rows that take a branch."""
        signed = " ".join(
            f"{'-' if weight < 0 else '+'} {show_number(abs(weight), digits)} * {show_text(name)}"
            for name, weight in self.terms
        )
        total = signed[2:] if signed[0] == "+" else f"-{signed[2:]}"
        return f"{total} {_SIDES[branch]} {show_number(self.threshold, digits)}"

    def lower(self, schema: Schema) -> Lowered:
        """The test as numbers: how many terms, then each one's column and coefficient."""
        pairs = [number for name, weight in self.terms for number in (schema.columns[name], weight)]
        return WEIGHTED_SUM, len(self.terms), self.threshold, pairs


Test: TypeAlias = Threshold | Partition | Linear
