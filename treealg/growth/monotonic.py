"""`monotonic=`: a state, and a constraint on the criterion.

A node's state is the interval to which its value is clipped. A split on a constrained feature cuts
that interval in two, midway between its children's values, so no value under one child can pass
any under the other. That alone makes the tree monotone, and every rooted subtree of it too. The
constraint only keeps growth from splits that clipping would flatten.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np
from attrs import evolve

from treealg.core.routing import Surrogate
from treealg.core.schema import Nominal, Schema
from treealg.core.tests import Partition, Test, Threshold
from treealg.criteria.candidates import Candidates
from treealg.criteria.combinators import constrained
from treealg.criteria.gains import NEGLIGIBLE
from treealg.criteria.resolving import AnyCriterion, as_criterion
from treealg.criteria.statistics import Statistics, the_centre
from treealg.data.dataset import Dataset
from treealg.growth.state import Families, State
from treealg.runtime.arrays import Flags, Floats
from treealg.runtime.errors import BadValueError, counted, require_type, require_unset

type Monotonic = Mapping[str, int] | None

_LOW, _HIGH, _ESTIMATE = range(3)
"""A node's state: its bounds, and its value before clipping, which sums about a centre lack."""


class Constraints(NamedTuple):
    """What `state=` and `monotonic=` make of growth, and the features that have a sign."""

    data: Dataset
    criterion: AnyCriterion
    state: State | None
    signed: frozenset[str]


def constrain(
    data: Dataset,
    criterion: AnyCriterion,
    statistics: Statistics,
    state: State | None,
    monotonic: Monotonic,
) -> Constraints:
    """The criterion and the state to grow with, and the data under the schema of their tree."""
    if signs := signs_of(data, monotonic):
        require_unset("with monotonic=, whose bounds are the state", state=state)
        by_column = np.array([*(signs.get(name, 0) for name in data.schema.names), 0])
        in_order = partial(_in_order, by_column, statistics)
        criterion = evolve(as_criterion(constrained(criterion, in_order)), name=repr(criterion))
        narrow = partial(_narrow, data.schema, by_column[:-1])
        state = State((-np.inf, np.inf, 0.0), narrow, _clipped)
    if state is not None:
        require_type("state", state, State, "Write State(start, hand_down).")
        if state.value:
            estimand = evolve(data.schema.estimand, derived=True, constrained=True)
            data = evolve(data, schema=data.schema.estimating(estimand))
    return Constraints(data, criterion, state, frozenset(signs))


def signs_of(data: Dataset, monotonic: Monotonic) -> dict[str, int]:
    """The sign of each constrained feature, checked."""
    if monotonic is None:
        return {}
    require_type("monotonic", monotonic, Mapping, 'Write {"feature": 1} to rise, or -1 to fall.')
    for name, sign in monotonic.items():
        feature = data.schema[name]
        if not isinstance(sign, Real) or sign not in (-1, 0, 1):
            raise BadValueError(f"monotonic[{name!r}] is 1 to rise or -1 to fall, not {sign!r}.")
        if sign and isinstance(feature, Nominal):
            raise BadValueError(
                f"monotonic= needs an order, and {name!r} is nominal. Give its levels one, with "
                f"dataset(..., ordinal={{{name!r}: [lowest, ..., highest]}})."
            )
    signs = {name: int(sign) for name, sign in monotonic.items() if sign}
    n_classes, n_targets = len(data.schema.classes or ()), data.y[0].size
    if signs and (n_classes > 2 or n_targets > 1):
        found = f"{n_classes} classes" if n_classes else counted(n_targets, "target")
        raise BadValueError(
            f"monotonic= is for one number or the second of two classes, and there are {found}. "
            "Fit a model for each, or merge classes."
        )
    return signs


def unsigned(surrogates: Iterable[Surrogate], signed: Collection[str]) -> list[Surrogate]:
    """The surrogates that read no constrained feature, which could steer a gap the wrong way."""
    return [each for each in surrogates if not any(name in signed for name in each.test.features)]


def _output(values: Floats, ndim: int) -> Floats:
    """Each value's number, or its share of the second class, given the axes of the batch."""
    return values if values.ndim == ndim else values[..., -1]


def _clipped(values: Floats, state: Floats) -> Floats:
    """The values within their bounds."""
    clipped = np.minimum(np.maximum(_output(values, 1), state[:, _LOW]), state[:, _HIGH])
    if values.size == len(values):
        return clipped.reshape(values.shape)
    if values.shape[1] > 2 or np.abs(values.sum(1) - 1).max() > 1e-9:
        raise BadValueError(
            "monotonic= needs each value to be one number or the shares of two classes, and these "
            f"statistics give {values[0].tolist()}. Have their `value` return one of those."
        )
    return np.column_stack([1 - clipped, clipped])


def _narrow(schema: Schema, signs: Floats, families: Families) -> Floats:
    """The children's states. A branch for gaps lies in no order, and keeps its parent's bounds."""
    sign, values = families.tested @ signs, _output(families.values, 2)
    for at in np.flatnonzero(families.tested @ (signs != 0)).tolist():
        _require_cut(schema, families.tests[at])
    states = families.state[:, None].repeat(values.shape[1], 1)
    middle = np.clip(values[:, :2], states[:, :2, _LOW], states[:, :2, _HIGH]).mean(1)
    rises, falls, states[..., _ESTIMATE] = sign > 0, sign < 0, values
    states[rises, 0, _HIGH] = states[rises, 1, _LOW] = middle[rises]
    states[falls, 0, _LOW] = states[falls, 1, _HIGH] = middle[falls]
    return states


def _require_cut(schema: Schema, test: Test) -> None:
    """Refuse a test of a constrained feature, unless it sends just the lower values left."""
    if isinstance(test, Threshold):
        return
    if isinstance(test, Partition) and test.n_branches <= 2:
        rank = {level: at for at, group in enumerate(test.groups) for level in group}
        branches = [rank[level] for level in schema[test.feature].levels]  # type: ignore[union-attr]
        if branches == sorted(branches):
            return
    raise BadValueError(
        f"A splitter chose {test!r}, but a feature in monotonic= may only be cut alone and in "
        "two, with its lower values first. Propose no other test of it."
    )


def _estimates(statistics: Statistics, sums: Floats) -> Floats:
    """What sums say of a value, up to a shift. If that is a centre, their mean stands for it."""
    if statistics.value is the_centre:
        means: Floats = sums[..., 1] / sums[..., 0]
        return means
    listed = sums.reshape(-1, sums.shape[-1], order="F")  # As candidates lie, so with no copy.
    values = np.asarray(statistics.value(listed), float)
    return _output(values, 1).reshape(sums.shape[:-1], order="F")


def _in_order(signs: Floats, statistics: Statistics, candidates: Candidates) -> Flags:
    """Whether a candidate's values are in order, and are not all clipped to one bound."""
    parents, spread = candidates.parents, candidates.parents.spread
    (low, high, value), sums = parents.state.T, parents.known + parents.missing
    whole, values = _estimates(statistics, sums), _estimates(statistics, candidates.branches)
    scale = np.abs(value) + np.abs(whole)
    if statistics.value is the_centre:
        scale += np.sqrt(np.abs(sums[:, -1] / sums[:, 0]))
    # Values that only rounding parts are equal. The shift takes the bounds to the sums' terms.
    slack, shift, sign = NEGLIGIBLE * scale, whole - value, spread(signs[parents.columns])
    lowest, highest = spread(low + shift + slack), spread(high + shift - slack)
    least, most, rise = values.min(-1), values.max(-1), sign * (values[:, 1] - values[:, 0])
    allowed: Flags = (most > lowest) & (least < highest) & ((rise > spread(slack)) | (sign == 0))
    return allowed
