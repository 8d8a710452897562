"""A batch of nodes whose tests are being sought."""

from typing import Any, NamedTuple

from treealg import kernels
from treealg.criteria.places import Places
from treealg.criteria.resolving import AnyCriterion
from treealg.criteria.statistics import Statistics
from treealg.data.dataset import Dataset
from treealg.growth.codes import LevelCodes
from treealg.growth.lineage import Lineage
from treealg.growth.node_sums import NodeSums
from treealg.growth.placement import Placement
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import TIE, Flags, Ints
from treealg.runtime.records import record


class Segments(NamedTuple):
    """Pairs of a node and a column. A splitter lists the candidates of each."""

    nodes: Ints
    columns: Ints

    @staticmethod
    def of(nodes: Ints, columns: Ints) -> Segments:
        """Each of the columns at each of the nodes."""
        nodes, columns = kernels.pair_up(nodes, columns)
        return Segments(nodes, columns)

    def take(self, chosen: Ints | Flags | slice) -> Segments:
        """Some of the pairs."""
        return Segments(self.nodes[chosen], self.columns[chosen])


@record
class Search:
    """Nodes with their rows and sums, and the rules by which their candidates are judged.

    `keys` seed each node's random draws. Splitters read nominal features from `codes`, and the
    others through `order`, which `kernels.orders` describes. Most routings need neither. Gaps
    stand aside from a candidate's score, unless there is a `placement` for them. `places`
    say where the nodes are in their trees.
    """

    data: Dataset
    statistics: Statistics
    criterion: AnyCriterion
    min_samples_leaf: float
    frontier: Frontier
    sums: NodeSums
    keys: Ints
    order: Any = None
    codes: LevelCodes | None = None
    places: Lineage | Places | None = None
    placement: Placement | None = None

    @property
    def enough_rows(self) -> float:
        """The rows that a branch needs, less what adding fractions can lose."""
        return self.min_samples_leaf * (1 - TIE)

    @property
    def is_planar(self) -> bool:
        """Whether a score depends on two sums alone, and no row takes anything from the first.

        That is so with two classes, and with one number. Sums are then points in a plane, and
        each level or row has a slope there: its mean response.
        """
        addends = self.sums.addends
        return addends.n_sums - self.statistics.passive == 2 and addends.least >= 0
