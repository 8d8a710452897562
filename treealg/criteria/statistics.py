"""What each row adds to a node's sums, and what value a node makes of them."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from treealg.core.schema import Task
from treealg.data.dataset import Dataset
from treealg.runtime.arrays import ZERO, Array, Floats, Ints
from treealg.runtime.records import record

type RowError = Callable[[Floats, Floats], Floats]
"""From targets and their predictions, of one shape, to what each loses."""


@record
class Sample:
    """The rows at a batch of nodes, node after node, as statistics see them.

    `y` is each row's target: a number, or the position of its class. `weights` include any
    fraction that routing left. Node n has the rows from `starts[n]` up to `starts[n + 1]`.

    >>> data = ta.dataset({"x": [0, 0, 1], "y": [1.5, 2.5, 4.0]}, target="y")
    >>> sample = ta.Sample(data, np.arange(3), data.y, data.weights, np.array([0, 2, 3]))
    >>> sample.per_row(sample.node_mean(sample.y))
    array([2., 2., 4.])
    """

    data: Dataset
    rows: Ints
    y: Array
    weights: Floats
    starts: Ints

    @cached_property
    def extras(self) -> Mapping[str, Array]:
        """The dataset's extra columns, by name."""
        return {name: column[self.rows] for name, column in self.data.extras.items()}

    @property
    def n_classes(self) -> int:
        """How many classes the schema has."""
        return len(self.data.schema.classes or ())

    def node_mean(self, x: Array) -> Floats:
        """Each node's weighted mean of `x`, which has an item or a row for each of these rows."""
        firsts, weights = self.starts[:-1], self.weights
        # Measuring from one of the node's own values makes the mean of equal values exact.
        origin = np.asarray(x[firsts], float)
        weights = weights if x.ndim == 1 else weights[:, *[None] * (x.ndim - 1)]
        totals = np.add.reduceat((x - self.per_row(origin)) * weights, firsts)
        means: Floats = origin + totals / np.add.reduceat(weights, firsts)
        return means

    def per_row(self, per_node: Array) -> Array:
        """Each node's item, once for each of its rows."""
        return per_node.repeat(self.starts[1:] - self.starts[:-1], 0)


@record
class Terms:
    """What rows add to the sums, per unit of weight, when each adds to one of several `slots`.

    Row i adds `amounts[i]` (or 1) to slot `slot[i]`, and the sums are the slots end to end. Plain
    `(rows, sums)` arrays need no Terms.

    >>> by_class = lambda sample: ta.Terms(slot=sample.y, slots=sample.n_classes)
    >>> counts = ta.Statistics(by_class, value=lambda sums: sums[..., 0], task="classification")
    >>> ta.grow(ta.datasets.tax(), statistics=counts, max_depth=0).root.value
    7.0
    """

    slot: Array
    slots: int
    amounts: Array | None = None


@frozen
class Statistics:
    """What each row adds to a node's sums, and what value a node makes of them.

    `terms(sample)` gives `(rows, sums)` amounts, or `Terms`; the engine weights and adds them.
    `value(sums)` maps sums `(nodes, sums)` to a number or a row of numbers for each node, where
    NaN or None takes the parent's value. With a `centre`, `terms` sees the target less its
    node's `centre(sample)`, which is added back to the value. The last `passive` sums shift all
    of a node's scores alike, if at all, so that a convex criterion is convex in the others.
    `error(y, value)` is what each row loses by a numeric value. With it, the statistics can be
    the `risk` of a pruner or of `score`, and `cart` prunes by it.

    >>> total = ta.Statistics(
    ...     terms=lambda sample: np.column_stack([np.ones(len(sample.y)), sample.y]),
    ...     value=lambda sums: sums[..., 1],
    ... )
    >>> data = ta.dataset({"x": [0, 1], "y": [1.5, 2.0]}, target="y")
    >>> first_cut = lambda candidates: np.zeros(candidates.shape)
    >>> ta.grow(data, statistics=total, criterion=first_cut).root.value
    3.5
    """

    terms: Callable[[Sample], Terms | ArrayLike]
    value: Callable[[Floats], Any]
    task: Task = "regression"
    centre: Callable[[Sample], Floats] | None = None
    passive: int = 0
    error: RowError | None = None


def proportions(counts: Floats, totals: Floats | None = None) -> Floats:
    """Counts `(..., classes)` over their totals. No counts give equal proportions, never 0/0.

    >>> ta.proportions(np.array([[1.0, 3.0], [0.0, 0.0]]))
    array([[0.25, 0.75],
           [0.5 , 0.5 ]])
    """
    totals = np.add.reduce(counts, -1) if totals is None else totals
    if np.count_nonzero(empty := totals == ZERO):
        return proportions(counts + np.asarray(empty)[..., None])
    return counts / totals[..., None]


def _one_for_its_class(sample: Sample) -> Terms:
    return Terms(sample.y, sample.n_classes)


def _powers(sample: Sample) -> Floats:
    y = sample.y
    terms = np.empty((len(y), y.size // len(y) + 2))
    if y.ndim == 1:
        terms[:, 0], terms[:, 1], terms[:, 2] = 1.0, y, y * y
    else:
        terms[:, 0], terms[:, 1:-1], terms[:, -1] = 1.0, y, np.einsum("ij,ij->i", y, y)
    return terms


def mean_target(sample: Sample) -> Floats:
    """Each node's weighted mean of the target."""
    return sample.node_mean(sample.y)


def the_centre(sums: Floats) -> Floats:
    """The value that leaves a node at its centre."""
    return np.zeros(len(sums))


class_counts = Statistics(_one_for_its_class, proportions, "classification")
"""The weight of each class. A node's value is their proportions.

>>> ta.grow(ta.datasets.tax(), statistics=ta.class_counts).root.summary.sums
(7.0, 3.0)
"""

moments = Statistics(_powers, the_centre, centre=mean_target, passive=1)
"""The weight, each target's total, and the total square, all about the node's mean, its value.

>>> data = ta.dataset({"x": [0, 1], "y": [1.5, 3.5]}, target="y")
>>> ta.grow(data, statistics=ta.moments).root.summary.sums
(2.0, 0.0, 2.0)
"""

USUAL: Mapping[Task, Statistics] = {"classification": class_counts, "regression": moments}
