"""Which nodes can still be split within `max_leaf_nodes`, so that no other need be searched."""

import numpy as np
from attrs import evolve, frozen

from treealg.runtime.arrays import Floats, Ints, every

_MARGIN = 1e-6
"""More than the rounding with which `best_first` compares gains."""


@frozen(eq=False)
class Race:
    """A split's lead is the least gain on its path, and best first opens higher leads first.

    `leads` has that of each node's parent, and `rivals` the highest so far, one for each of the
    `places` that a split can take. A wide split might not fit and so leave its place to a worse
    one. Rivals are therefore counted only while every split `is_binary`.
    """

    places: int
    leads: Floats
    rivals: Floats
    is_binary: bool = True

    @staticmethod
    def start(max_leaves: int) -> "Race":
        """The race at the root."""
        return Race(max_leaves - 1, np.array([np.inf]), np.empty(0))

    def runners(self, nodes: Ints) -> Ints:
        """Those of the nodes whose lead is not beaten in every place."""
        if len(self.rivals) < max(self.places, 1):
            return nodes
        bar = self.rivals.min()
        runners: Ints = nodes[self.leads[nodes] >= bar * (1 - np.copysign(_MARGIN, bar))]
        return runners

    def take(self, nodes: Ints) -> "Race":
        """The race among some of the nodes."""
        return evolve(self, leads=self.leads[nodes])

    def below(self, gains: Floats, widths: Ints) -> "Race":
        """The race among the children, once each node is split with this gain."""
        # The root opens first whatever it gains, so its gain holds nothing back.
        leads = np.minimum(self.leads, gains) if len(self.rivals) else self.leads
        if not (self.is_binary and every(widths == 2)):
            return Race(self.places, leads.repeat(widths), self.rivals, is_binary=False)
        rivals = np.sort(np.append(self.rivals, leads))[-self.places :]
        return Race(self.places, leads.repeat(2), rivals)
