"""What a tree knows of its table: the features, the target and the classes."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from attrs import asdict, evolve, field, frozen
from attrs.converters import optional

from treealg.core.dates import Unit, show_moment
from treealg.core.estimand import Estimand
from treealg.core.plain import Level, is_number, plain, plain_tuple, show_number
from treealg.runtime.arrays import Floats, Ints, first_best, read_only
from treealg.runtime.errors import BadValueError, listed, require_type, unknown
from treealg.runtime.pickling import PicklesByFields

Task = Literal["classification", "regression"]


def require_distinct(what: str, values: Collection[object]) -> None:
    """Refuse names, levels or classes that repeat."""
    if len(set(values)) < len(values):
        repeated = {value: count for value, count in Counter(values).items() if count > 1}
        times = ", ".join(f"{value!r} {count} times" for value, count in list(repeated.items())[:5])
        raise BadValueError(f"The {what} are repeated: {times}. Rename or drop the duplicates.")


def _as_set(markers: Iterable[Level]) -> frozenset[Level]:
    """Markers in no order. As one, True is the text "True" and not the number 1."""
    return frozenset(marker if is_number(marker) else str(marker) for marker in markers)


def _markers() -> Any:
    return field(default=(), converter=plain_tuple, kw_only=True, eq=_as_set)


class _Feature(PicklesByFields):
    """How every kind of feature prints and pickles."""

    __slots__ = ()

    def __repr__(self: Any) -> str:
        """The call that makes the feature, without the keywords that are at their defaults."""
        fields = asdict(self, recurse=False, filter=lambda f, v: not f.kw_only or v != f.default)
        return f"{type(self).__name__}({', '.join(f'{n}={v!r}' for n, v in fields.items())})"


@frozen(repr=False, getstate_setstate=False)
class Continuous(_Feature):
    """A feature whose values are numbers or, given a `unit`, dates, times or durations.

    Every kind of feature keeps the `na_values` that it was read with, to read new rows alike.
    Features with other markers are not equal. A `finite` feature refuses rows with infinity in it,
    and an `exact` one a column of float32.

    >>> ta.Continuous("born", "datetime").show(86_400e6)
    '1970-01-02'
    """

    name: str
    unit: Unit | None = None
    na_values: tuple[Level, ...] = _markers()
    finite: bool = field(default=False, kw_only=True)
    exact: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.unit is not None and self.unit not in get_args(Unit):
            raise BadValueError(f"There is no unit {self.unit!r}. Choose from {get_args(Unit)}.")

    def show(self, number: float, digits: int | None = None) -> str:
        """One of the feature's values as text."""
        return show_moment(self.unit, number) if self.unit else show_number(number, digits)


@frozen(repr=False, getstate_setstate=False)
class Discrete(_Feature):
    """A feature that takes one of the listed levels. Any other counts as missing, or as `other`."""

    name: str
    levels: tuple[Level, ...] = field(converter=plain_tuple)
    na_values: tuple[Level, ...] = _markers()
    other: Level | None = field(default=None, converter=plain, kw_only=True)
    truncates: bool = field(default=False, kw_only=True)
    exact: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        require_distinct(f"levels of {self.name!r}", self.levels)
        if self.other is not None and self.other not in self.levels:
            raise BadValueError(
                f"other={self.other!r} is not among the levels of {self.name!r}. Add it to them."
            )
        if self.truncates and not all(type(level) is int for level in self.typed_levels):
            raise BadValueError(
                f"The levels of {self.name!r} are not all integers, so a truncated number could "
                "not be one. Leave out truncates=."
            )

    @cached_property
    def typed_levels(self) -> tuple[Level, ...]:
        """The levels that show the column's kind: all but an `other` that alone is text."""
        rest = tuple(level for level in self.levels if level != self.other)
        is_label = isinstance(self.other, str) and not any(isinstance(v, str) for v in rest)
        return rest if rest and is_label else self.levels

    @cached_property
    def codes(self) -> dict[Level, int]:
        """The position of each level."""
        return dict(zip(self.levels, range(len(self.levels))))


@frozen(repr=False, getstate_setstate=False)
class Nominal(Discrete):
    """A feature whose levels have no order.

    A value that is not listed is a gap, unless `other` names the level that it reads as. A feature
    that `truncates` has integers for levels, and reads 2.7 as 2. An `exact` one refuses another
    spelling of a level.

    >>> ta.Nominal("colour", ["red", "blue"])
    Nominal(name='colour', levels=('red', 'blue'))
    >>> ta.Nominal("colour", ["red", "rest"], other="rest")
    Nominal(name='colour', levels=('red', 'rest'), other='rest')
    """


@frozen(repr=False, getstate_setstate=False)
class Ordinal(Discrete):
    """A feature whose levels rise in the order given.

    >>> ta.Ordinal("size", ["small", "large"]).codes["large"]
    1
    """


type Feature = Continuous | Discrete


def as_strict_as(feature: Feature, others: Iterable[Feature]) -> Feature:
    """The feature, but `finite` or `exact` if another of its kind is."""
    alike = [other for other in others if type(other) is type(feature)]
    flags = {flag: True for flag in ("finite", "exact") for f in alike if getattr(f, flag, False)}
    return evolve(feature, **flags) if flags else feature  # type: ignore[arg-type]


def place_unlisted_alike(a: Discrete, b: Discrete) -> bool:
    """Whether one reading of a column can serve both features, though their levels may differ.

    A tree takes a level that it lacks for a gap, so those with an `other` must lack none.
    """
    if (a.other, a.truncates) != (b.other, b.truncates):
        return False
    return a.other is None or a.codes.keys() == b.codes.keys()


def _features(features: Iterable[Feature]) -> tuple[Feature, ...]:
    return tuple(features)


@frozen(getstate_setstate=False)
class Schema(PicklesByFields):
    """The features that a tree may test, and what it predicts.

    `classes` is None for a numeric target, and `target` is a tuple when there are several.
    `loss[i][j]` is the cost of predicting class j for a row of class i; None counts errors.
    The `estimand` says what the values estimate. It changes no prediction, and `==` passes over it.

    >>> schema = ta.Schema([ta.Continuous("age")], target="repaid", classes=["yes", "no"])
    >>> schema["age"], schema.label((0.25, 0.75))
    (Continuous(name='age', unit=None), 'no')
    """

    features: tuple[Feature, ...] = field(converter=_features)
    target: str | tuple[str, ...] = field(default="y", converter=plain)
    classes: tuple[Level, ...] | None = field(default=None, converter=optional(plain_tuple))
    loss: tuple[tuple[float, ...], ...] | None = field(default=None, converter=plain)
    estimand: Estimand = field(default=Estimand(), eq=False)

    def __attrs_post_init__(self) -> None:
        require_type("estimand", self.estimand, Estimand, 'Write Estimand("median").')
        strays = [f for f in self.features if not isinstance(f, _Feature)]
        if strays:
            raise BadValueError(
                f"A schema's features are Continuous, Nominal or Ordinal, not {listed(strays)}."
            )
        if len(self.columns) < len(self.features):
            require_distinct("feature names", self.names)
        require_distinct("classes", self.classes or ())

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The features' names, in column order."""
        return tuple([feature.name for feature in self.features])

    @cached_property
    def columns(self) -> dict[str, int]:
        """The position of each feature."""
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def n_levels(self) -> Ints:
        """How many levels each feature has, where a continuous one has none."""
        return read_only(np.array([len(getattr(f, "levels", ())) for f in self.features], np.int64))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every feature is a number that can be read as it stands."""
        return all(
            isinstance(feature, Continuous)
            and not (feature.unit or feature.na_values or feature.finite or feature.exact)
            for feature in self.features
        )

    def __getitem__(self, name: str) -> Feature:
        if name not in self.columns:
            raise unknown("feature", name, self.names)
        return self.features[self.columns[name]]

    def estimating(self, estimand: Estimand) -> Schema:
        """The schema of a tree whose values estimate this."""
        return self if estimand == self.estimand else evolve(self, estimand=estimand)

    def merits(self, distributions: Floats) -> Floats:
        """What each label is worth, given distributions `(..., classes)`. Linear in them."""
        if self.loss is None:
            return distributions
        return -(distributions @ np.array(self.loss, np.float64))

    def choose(self, distributions: Floats) -> Ints:
        """The position of each distribution's label: the least loss, and the earlier on a tie."""
        return first_best(self.merits(distributions))

    def label(self, distribution: Iterable[float]) -> Level:
        """The class that a distribution predicts."""
        if self.classes is None:
            raise BadValueError(f"The target {self.target!r} is a number, and has no classes.")
        return self.classes[int(self.choose(np.array(distribution, float)))]
