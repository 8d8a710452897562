"""A batch of candidate splits, as a criterion sees it."""

from collections.abc import Sequence
from copy import replace
from typing import Any

import numpy as np
from attrs import field, frozen

from treealg.criteria.places import Placed, Places
from treealg.runtime.arrays import Array, Floats, Ints, read_only
from treealg.runtime.errors import BadValueError
from treealg.runtime.records import record


def _floats(values: Any) -> Floats:
    return np.asarray(values, float)


@record
class Parents(Placed):
    """What is the same for all the candidates of one feature at one node.

    `known` and `missing` are `(parents, statistics)` sums. `counts` says how many consecutive
    candidates each parent has, if not one each. `columns` are positions in `names`. Their
    `nodes` among the `places` come in pieces, which are joined only if a criterion asks.
    """

    known: Floats
    missing: Floats
    counts: Ints | None = None
    columns: Ints | None = None
    names: Sequence[str] = ()
    _places: Any = None
    _nodes: Sequence[Ints] = ()

    def _known_places(self) -> Places:
        """Candidates that are typed by hand are at a root."""
        if self._nodes:
            return super()._known_places()
        return Places(0, np.zeros((*self.known.shape[:-1], len(self.names)), bool))

    def _own(self, per_node: Array) -> Array:
        return per_node.take(np.concatenate(self._nodes), 0) if self._nodes else per_node

    def spread(self, per_parent: Array) -> Array:
        """Each parent's item for each of its candidates, or in a shape that broadcasts so."""
        if self.counts is None or len(self.counts) == 1:
            return per_parent
        if per_parent.ndim == 1:
            return per_parent.repeat(self.counts)
        return per_parent.T.repeat(self.counts, -1).T


@frozen(eq=False, repr=False, slots=False)
class Candidates(Placed):
    """The sums of a batch of candidate splits, or of one that is typed by hand.

    `branches` is `(..., branches, statistics)`. `missing` is `(..., statistics)`, the sums of
    the rows that lack the feature; `rows` is `(..., branches)`, unweighted; `feature` and
    `column` are `(...)`, the feature's name and position. `depth`, `used` and `state` say where
    the node is. What depends only on the node and the feature is quicker worked out on `parents`,
    and then spread.

    >>> table = ta.Candidates([[1, 3], [2, 1], [3, 0]])
    >>> table.known, ta.information_gain(table).round(3)
    (array([6., 4.]), np.float64(0.371))
    """

    branches: Floats = field(converter=_floats)
    _missing: Any = None
    _rows: Any = None
    _feature: str = ""
    _parents: Parents | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.branches.ndim < 2:
            raise BadValueError(
                f"Candidates need a row of sums for each branch, as in [[1, 3], [2, 1]], not "
                f"shape {self.branches.shape}."
            )

    def __repr__(self) -> str:
        return f"Candidates({self.branches.tolist()}, missing={self.missing.tolist()})"

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the batch, which its scores must have."""
        return self.branches.shape[:-2]

    @property
    def parents(self) -> Parents:
        """The nodes that the candidates would split."""
        if self._parents is not None:
            return self._parents
        known = self.branches.sum(-2)
        missing = np.zeros_like(known) + (0 if self._missing is None else self._missing)
        return Parents(known, missing, None, np.zeros(self.shape, np.int64), [self._feature])

    def _spread(self, per_parent: Array, *tail: int) -> Array:
        spread, shape = self.parents.spread(per_parent), (*self.shape, *tail)
        return read_only(spread) if spread.shape == shape else np.broadcast_to(spread, shape)

    def _known_places(self) -> Places:
        return self.parents._known_places()

    def _own(self, per_node: Array) -> Array:
        own = self.parents._own(per_node)
        return self._spread(own, *own.shape[self.parents.known.ndim - 1 :])

    @property
    def known(self) -> Floats:
        """The sums of all the branches together."""
        return self._spread(self.parents.known, self.branches.shape[-1])

    @property
    def missing(self) -> Floats:
        """The sums of the rows that lack the feature."""
        return self._spread(self.parents.missing, self.branches.shape[-1])

    @property
    def rows(self) -> Floats:
        """The number of rows in each branch. Typed by hand, they are the class counts' totals."""
        return self.branches.sum(-1) if self._rows is None else _floats(self._rows)

    @property
    def column(self) -> Ints:
        """The position of each candidate's feature in `parents.names`."""
        assert self.parents.columns is not None
        return self._spread(self.parents.columns)

    @property
    def feature(self) -> Array:
        """The name of each candidate's feature; empty for a test of several."""
        names: Array = np.array([*self.parents.names, ""], object).take(self.column, mode="clip")
        return names

    def scaled(self, factors: Floats) -> Candidates:
        """The batch with each statistic multiplied by its factor."""
        old = self.parents
        parents = replace(old, known=old.known * factors, missing=old.missing * factors)
        return Candidates(self.branches * factors, rows=self.rows, parents=parents)
