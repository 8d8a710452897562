"""The splitter for continuous and ordinal features."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from treealg.core.arrays import lowest_tie
from treealg.core.bulk import many
from treealg.core.errors import require_number
from treealg.core.parts import part
from treealg.core.schema import Continuous, Ordinal
from treealg.core.tests import Partition, Test, Threshold
from treealg.search.cuts import CutRules, Cuts, midpoints, offer_cuts
from treealg.search.search import Offers, Search, Segments, Splitter


@part
def thresholds(*, class_share: float = 0.0, cap: float = np.inf, slack: float = 0.0) -> Splitter:
    """Cut a number at a midpoint, or ordinal levels between two neighbours.

    Takes time linear in a node's rows for each feature. The settings are C4.5's: each side needs
    `class_share` of the known rows per class, up to `cap` rows, and with `slack` a cut takes over
    only by beating the best below it, from 0, by more than that.

    >>> ta.grow(ta.datasets.watermelon("3.0a"), splitter=ta.thresholds()).root.test
    Threshold(feature='sugar', threshold=0.2045)
    """
    for name, setting in {"class_share": class_share, "cap": cap, "slack": slack}.items():
        require_number(name, setting)
    return Splitter(partial(_offer, class_share, cap, slack), (Continuous, Ordinal))


def _offer(
    class_share: float, cap: float, slack: float, search: Search, segments: Segments
) -> Sequence[Offers]:
    share = class_share / len(search.data.schema.classes or [None])
    return [offer_cuts(search, search.order, segments, _tests, CutRules(share, cap, slack))]


def _tests(cuts: Cuts) -> Sequence[Test]:
    data, rows, columns = cuts.search.data, cuts.search.frontier.rows, cuts.segments.columns
    lows, highs = (data.matrix[rows[entries], columns] for entries in cuts.neighbours())
    features = [data.schema.features[column] for column in columns.tolist()]
    names = [feature.name for feature in features]
    tests: list[Test] = [*many(Threshold, len(names), names, midpoints(lows, highs).tolist())]
    for cut, feature in enumerate(features):
        if isinstance(feature, Ordinal):
            # Levels between the two neighbours are absent here, and join the larger side.
            left, right = cuts.side_weights(cut)
            end = int(highs[cut] if left >= lowest_tie(right) else lows[cut] + 1)
            tests[cut] = Partition(feature.name, (feature.levels[:end], feature.levels[end:]))
    return tests
