"""A batch of nodes that are yet to be grown."""

import numpy as np
from attrs import frozen

from treealg.data.dataset import Dataset
from treealg.growth.draws import root_key
from treealg.growth.order import Lineage
from treealg.growth.race import Race
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Array, Floats, Ints

MOST_CELLS = 2**22
"""A batch is halved when its entries by features, or its nodes by sums, outnumber this.

Fractional routing copies rows, and halving bounds the memory that the copies take at once.
"""


@frozen(eq=False)
class Batch:
    """Nodes of one depth, with what they inherit: an order, values to fall back on, random keys."""

    frontier: Frontier
    depth: int
    lineage: Lineage | None
    inherited: Floats
    keys: Array
    race: Race | None

    @staticmethod
    def root(data: Dataset, seed: int, max_leaves: int | None) -> "Batch":
        """The root, with every row that has weight."""
        rows = data.weights.nonzero()[0]
        race = None if max_leaves is None else Race.start(max_leaves)
        return Batch(Frontier.of(rows), 0, None, np.array([np.nan]), root_key(seed), race)

    def is_too_large(self, data: Dataset) -> bool:
        """Whether the batch should be grown in halves."""
        n_nodes, width = self.frontier.n_nodes, len(data.schema.names) + 1
        has_too_many_entries = len(self.frontier.rows) > max(len(data), MOST_CELLS // width)
        has_too_many_nodes = n_nodes * (width + int(self.inherited[0].size)) > MOST_CELLS // 2
        return (has_too_many_entries or has_too_many_nodes) and self.frontier.can_be_halved

    def take(self, nodes: Ints) -> "Batch":
        """The batch of some of the nodes."""
        frontier, entries = self.frontier.take(nodes)
        lineage, race = (
            self.lineage and self.lineage.take(entries),
            self.race and self.race.take(nodes),
        )
        return Batch(frontier, self.depth, lineage, self.inherited[nodes], self.keys[nodes], race)
