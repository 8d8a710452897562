"""The splitter for continuous and ordinal features."""

import numpy as np
from attrs import asdict

from treealg.core.schema import Continuous, Ordinal
from treealg.growth.cuts import CutRules, Cuts, list_cuts
from treealg.growth.listing import Splitter
from treealg.growth.search import Search, Segments
from treealg.runtime.errors import require_number, require_unset
from treealg.runtime.parts import part


@part
def thresholds(
    *, class_share: float = 0.0, cap: float = np.inf, slack: float = 0.0, resolution: float = 0.0
) -> Splitter:
    """Cut a number at a midpoint, or ordinal levels between two neighbours.

    Takes time linear in a node's rows for each feature. The settings are C4.5's. Each side needs
    `class_share` of the known rows per class, up to `cap` rows. With `slack`, a cut takes over
    only by beating the best below it, from 0, by more than that. A cut between values within
    `resolution` of each other, both absolutely and relatively, can win, but does not count among
    those that the selector is told were tried.

    >>> ta.grow(ta.datasets.watermelon("3.0a"), splitter=ta.thresholds()).root.test
    Threshold(feature='sugar', threshold=0.2045)
    """
    rules = CutRules(class_share, cap, slack, resolution)
    for name, setting in asdict(rules).items():
        require_number(name, setting)
    if not class_share:
        require_unset("without class_share=", cap=None if cap == np.inf else cap)

    def candidates(search: Search, segments: Segments) -> list[Cuts]:
        return [list_cuts(search, search.order, segments, rules)]

    return Splitter(candidates, (Continuous, Ordinal), by_segment=True)
