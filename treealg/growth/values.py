"""What a layer's nodes predict. That is worked out late, and for many layers at once if it can."""

from collections.abc import Sequence

import numpy as np
from attrs import define

from treealg.criteria.statistics import Statistics
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadValueError
from treealg.runtime.parts import name_of


@np.errstate(all="ignore")
def own_values(statistics: Statistics, totals: Floats, centres: Floats | None) -> Floats:
    """The value of each row of `NodeSums.totals`, or NaN for a node that has no rows."""
    filled = totals[:, -2].nonzero()[0]
    sums = totals[:, :-2] if len(filled) == len(totals) else totals[filled, :-2]
    own = np.asarray(statistics.value(sums), float)
    if own.shape[:1] != (len(sums),) or own.ndim > 2:
        raise BadValueError(
            f"The value {name_of(statistics.value)} returned shape {own.shape} for sums of "
            f"shape {sums.shape}. It must give a value for each node: index as in sums[..., 0]."
        )
    own = own if centres is None else (centres.T + own.T).T
    if len(own) == len(totals):
        return own
    values = np.full((len(totals), *own.shape[1:]), np.nan)
    values[filled] = own
    return values


def inheriting(own: Floats, inherited: Floats, totals: Floats) -> Floats:
    """Each node's own value or, where that has NaN, the inherited one."""
    lacking = np.isnan(own)
    lacks_any = lacking if lacking.ndim == 1 else lacking.any(1, keepdims=True)
    values: Floats = np.where(lacks_any, inherited, own)
    if np.isnan(values).any():
        sums = totals[np.isnan(values).nonzero()[0][0], :-2].tolist()
        raise BadValueError(
            f"The statistics give the root no value, for the sums {sums}. "
            "Only a node that has a parent may return NaN or None."
        )
    return values


@define(eq=False)
class Values:
    """The values of some nodes, whose `parents` are among those `above`.

    They are `known` once a part, or else the assembly of the tree, has asked for them.
    """

    statistics: Statistics
    totals: Floats
    centres: Floats | None
    above: Values | None
    parents: Ints
    known: Floats | None = None

    def get(self) -> Floats:
        """A value, or a row of them, for each node."""
        if self.known is None:
            own = own_values(self.statistics, self.totals, self.centres)
            return self.settle(own, bool(np.count_nonzero(np.isnan(own))))
        return self.known

    def settle(self, own: Floats, may_lack: bool) -> Floats:
        """Know the values from now on, given the nodes' own."""
        if may_lack:
            inherited = self.above.get()[self.parents] if self.above else np.array(np.nan)
            own = inheriting(own, inherited, self.totals)
        self.known, self.above = own, None
        return own


def all_values(layers: Sequence[Values], totals: Floats) -> Floats:
    """The values of some layers, parents first, end to end, given their totals so."""
    if any(layer.known is not None for layer in layers):
        return np.concatenate([layer.get() for layer in layers])
    centres = [layer.centres for layer in layers if layer.centres is not None]
    own = own_values(layers[0].statistics, totals, np.concatenate(centres) if centres else None)
    may_lack, first = bool(np.count_nonzero(np.isnan(own))), 0
    for layer in layers:
        layer.settle(own[first : (first := first + len(layer.totals))], may_lack)
    return np.concatenate([layer.get() for layer in layers]) if may_lack else own
