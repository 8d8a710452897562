"""When a node stays a leaf."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np
from attrs import field, frozen

from treealg.core.plain import Value
from treealg.criteria.places import Placed
from treealg.growth.lineage import Lineage
from treealg.growth.node_sums import NodeSums
from treealg.growth.values import Values
from treealg.runtime.arrays import TIE, Flags, Floats, Ints, lowest_tie
from treealg.runtime.bulk import plain_rows
from treealg.runtime.errors import BadTypeError, BadValueError, require_number


@frozen
class Prospect(Placed):
    """What `stop=` sees of a node that could be split: its data, and its best test's `score`.

    `depth`, `used` and `state` say where the node is.

    >>> is_small = lambda node: node.rows < 6 or node.score < 0.1
    >>> ta.id3(ta.datasets.play_tennis(), stop=is_small).n_leaves
    3
    """

    depth: int
    rows: float
    weight: float
    sums: tuple[float, ...]
    value: Value
    score: float
    _places: Any = field(default=None, eq=False, repr=False)
    _nodes: int = field(default=0, eq=False, repr=False)


type Stop = Callable[[Prospect], bool]


def _require_rows(name: str, rows: float) -> None:
    require_number(name, rows)
    if 0 < rows < 1:  # scikit-learn would read this as a share of the table.
        raise BadValueError(
            f"`{name}` counts rows, so it is 0 or at least 1, not {rows!r}. For a share of the "
            f"table, write {name}={rows!r} * len(data)."
        )


@frozen
class Limits:
    """The limits on depth, size and gain, and the caller's own."""

    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_gain: float | None
    stop: Stop | None
    max_leaf_nodes: int | None = None

    def __attrs_post_init__(self) -> None:
        if self.max_depth is not None:
            require_number("max_depth", self.max_depth, whole=True)
        _require_rows("min_samples_split", self.min_samples_split)
        _require_rows("min_samples_leaf", self.min_samples_leaf)
        if self.min_gain is not None:
            require_number("min_gain", self.min_gain, -np.inf)
        if self.stop is not None and not callable(self.stop):
            raise BadTypeError(
                f"`stop` is a predicate, such as lambda node: node.rows < 9, not {self.stop!r}."
            )
        if self.max_leaf_nodes is not None:
            require_number("max_leaf_nodes", self.max_leaf_nodes, 1, whole=True)

    @property
    def rows_for_gaps(self) -> float:
        """The rows that a branch for gaps needs. Without a limit on leaves, it may be empty."""
        is_limited = self.min_samples_leaf > 1 or self.max_leaf_nodes is not None
        return max(self.min_samples_leaf, 1) * (1 - TIE) * is_limited

    def rows_to_search(self, depth: int) -> float:
        """The rows that a node at some depth needs if it is to be split."""
        enough = max(self.min_samples_split, 2 * self.min_samples_leaf) * (1 - TIE)
        return np.inf if depth == self.max_depth or depth + 1 == self.max_leaf_nodes else enough

    @property
    def looks_at_tests(self) -> bool:
        """Whether a node that has a test may still stay a leaf."""
        return self.min_gain is not None or self.stop is not None

    def worth_splitting(
        self, sums: NodeSums, values: Values, nodes: Ints, scores: Floats, at: Lineage
    ) -> Flags:
        """Whether each of these nodes, whose best tests have these scores, goes on to be split."""
        goes_on: Flags = scores >= (-np.inf if self.min_gain is None else lowest_tie(self.min_gain))
        if self.stop is not None:
            columns = sums.rows, sums.weights, sums.sums, values.get()
            own = (plain_rows(column[nodes]) for column in columns)
            facts = zip(repeat(at.depth), *own, scores.tolist(), repeat(at), nodes.tolist())
            goes_on &= np.array([not self.stop(Prospect(*node)) for node in facts], bool)
        return goes_on
