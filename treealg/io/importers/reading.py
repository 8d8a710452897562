"""A fitted model in the terms that all the libraries share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, cast

import numpy as np

from treealg.core.estimand import Estimand
from treealg.core.links import Link
from treealg.core.plain import Level, plain_tuple
from treealg.core.schema import Feature, Nominal
from treealg.data.source import column_names
from treealg.data.spelling import as_level
from treealg.runtime.arrays import Array, Flags, Floats, Ints
from treealg.runtime.errors import BadValueError, counted, listed

type Read = Callable[[Array], Array]
"""From cells of a feature, with NaN for a gap, to what a later step sees in their place."""


class Input(NamedTuple):
    """A column of numbers that a model's splits compare, and the feature that it is made from.

    On a continuous feature `read` never falls, and None leaves the numbers as they are. The model
    takes a number in `(low, high]` of `as_gap` for a gap. `takes_unseen` is whether it accepts a
    level that the feature lacks.
    """

    feature: Feature
    read: Read | None = None
    as_gap: tuple[float, float] | None = None
    takes_unseen: bool = True


class Nodes(NamedTuple):
    """A tree as arrays with an item for each node, the root first. A leaf's `left` is negative.

    A split sends a row left if input number `column` is `<= threshold`. If the split is in
    `codes`, the row goes left if the bit that the input numbers is set there. `values` is
    `(nodes, outputs)`, and each row of `summaries` has the rows, the weight and then the sums.
    """

    left: Ints
    right: Ints
    column: Ints
    threshold: Floats
    gap_goes_left: Flags
    values: Floats
    summaries: Floats | None = None
    codes: Mapping[int, int] = MappingProxyType({})


class Reading(NamedTuple):
    """What a model computes, in the fields of an Ensemble. A lone tree has no link.

    `answer` is the model's own prediction, for a table that `table` makes of cells
    `(rows, features)`. It may be off by `precision`, relative to the size of the terms.
    `absent_is_gap` says how the model reads what a sparse matrix leaves out.
    """

    features: Sequence[Feature]
    inputs: Sequence[Input]
    trees: Sequence[Nodes]
    answer: Callable[[Any], Array]
    table: Callable[[Array], Any] = np.asarray
    classes: Sequence[Level] | None = None
    link: Link | None = None
    weights: float | Sequence[float] = 1.0
    offset: float | Floats = 0.0
    scale: float = 1.0
    outputs: Sequence[int] | None = None
    estimand: Estimand = Estimand()
    is_boosted: bool = False
    precision: float = 1e-12
    absent_is_gap: bool = False


def names_of(own: Iterable[Any] | None, count: int, given: Sequence[str] | None) -> list[str]:
    """The features' names: those given, or else the model's own, or else x0, x1 and so on."""
    names = column_names(given if given is not None else range(count) if own is None else own)
    if len(names) != count:
        raise BadValueError(
            f"The model has {counted(count, 'feature')}, but feature_names has {len(names):,}. "
            "Name them all, in order."
        )
    return names


def levels_among(name: str, categories: Iterable[Any]) -> list[Level]:
    """A library's categories as levels, without the NaN that may be among them."""
    levels = [level for level in plain_tuple(categories) if level == level]
    if strays := [level for level in levels if not isinstance(level, Level)]:
        raise BadValueError(
            f"The model takes {listed(strays)} for a category of {name!r}, and a level is text, a "
            "number or a truth value. Fit it on those, with NaN for gaps."
        )
    return list(map(as_level, levels))


def unseen_among(categories: Iterable[Any]) -> Level:
    """A value of the same kind as the categories that is none of them."""
    known = [category for category in plain_tuple(categories) if category == category]
    if all(isinstance(category, int | float) for category in known):
        return cast(float, 2 * max(map(abs, known), default=0) + 2)
    return "?" + max(map(str, known), key=len)


def coded(name: str, categories: Iterable[Any]) -> Input:
    """A nominal feature that the model reads as its levels' positions."""
    feature = Nominal(name, levels_among(name, categories))
    code_of = feature.codes
    return Input(feature, lambda cells: np.array([code_of.get(c, np.nan) for c in cells], float))


def as_numbers(inputs: Sequence[Input], cells: Array) -> Floats:
    """Cells `(rows, inputs)` with codes in place of their levels."""
    columns = [own.read(column) if own.read else column for own, column in zip(inputs, cells.T)]
    return np.column_stack(columns).astype(float)


def bits_of(words: Array) -> int:
    """A set that is kept in 32-bit words, the lowest first, as the bits of one number."""
    return int.from_bytes(words.astype("<u4").tobytes(), "little")


def in_turn(count: int, outputs: int) -> list[int] | None:
    """The output of each tree, where every round grows one for each."""
    return [tree % outputs for tree in range(count)] if outputs > 1 else None


def unreadable(model: Any) -> BadValueError:
    """The error for a model that is not stored in the way that treealg expects."""
    return BadValueError(
        f"This {type(model).__name__} does not predict as treealg reads its nodes, so the import "
        "would give other answers. It is from a later version of its library, or has a predict of "
        "its own. Upgrade treealg, or fit a plain model in an earlier version."
    )


def not_fitted(model: Any) -> BadValueError:
    """The error for an estimator that has learned nothing yet."""
    return BadValueError(f"This {type(model).__name__} is not fitted. Call its fit first.")


def unknown_objective(objective: str, known: Iterable[str]) -> BadValueError:
    """The error for an objective whose way from margin to prediction is none of the links."""
    return BadValueError(
        f"treealg has no link for the objective {objective!r}, so it could not predict as the "
        f"model does. Fit it with one of {listed(known, 20)}."
    )
