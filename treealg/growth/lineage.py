"""The places of a layer's nodes. The features above them are worked out only if a part asks."""

from typing import Any

import numpy as np
from attrs import define

from treealg.core.schema import Schema
from treealg.criteria.places import Places
from treealg.inference.flat_tests import FlatTests
from treealg.kernels.layouts import COLUMN
from treealg.runtime.arrays import Array, Flags, Ints


@define(eq=False)
class Lineage:
    """The `Places` of some nodes. `above` has the layer of their `parents`, its splits and tests.

    All that changes is `_used`, once it is asked for.
    """

    schema: Schema
    depth: int
    state: Array | None
    parents: Ints
    above: tuple[Lineage, Ints, FlatTests] | None = None
    _used: Flags | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Places, (self.depth, self.used, self.state)  # A copy needs no layer above.

    def take(self, nodes: Ints) -> Lineage:
        """The lineage of some of the nodes."""
        state = None if self.state is None else self.state[nodes]
        return Lineage(self.schema, self.depth, state, self.parents[nodes], self.above)

    @property
    def used(self) -> Flags:
        """`(nodes, features)`, from the nearest layer that knows, which may be thousands above."""
        top, steps = self, []
        while top._used is None and top.above:
            parents, (top, split, tests) = top.parents, top.above
            steps.append((split, tests, parents))
        used = top._used
        if used is None:
            used = np.zeros((len(top.parents), len(self.schema.features)), bool)
        for split, tests, parents in reversed(steps):
            used = used.copy()
            used[split] |= features_read(self.schema, tests)
            used = used[parents]
        self._used = used
        return used


def features_read(schema: Schema, tests: FlatTests) -> Flags:
    """`(tests, features)`: whether each test reads each feature."""
    reads: Flags = tests.records[:, COLUMN, None] == np.arange(len(schema.features))
    for at, test in tests.originals.items():
        reads[at] = [name in test.features for name in schema.names]
    return reads
