"""The splitter for continuous and ordinal features."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from attrs import astuple, evolve

from treealg.core.schema import Continuous, Ordinal
from treealg.core.tests import Partition, Test, Threshold
from treealg.growth.cuts import CutRules, Cuts, midpoints, offer_cuts
from treealg.growth.search import Offers, Search, Segments, Splitter
from treealg.runtime.arrays import lowest_tie
from treealg.runtime.bulk import many
from treealg.runtime.errors import require_number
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
    for name, setting in zip(("class_share", "cap", "slack", "resolution"), astuple(rules)):
        require_number(name, setting)
    return Splitter(partial(_offer, rules), (Continuous, Ordinal))


def _offer(rules: CutRules, search: Search, segments: Segments) -> Sequence[Offers]:
    if rules.share:
        rules = evolve(rules, share=rules.share / len(search.data.schema.classes or [None]))
    return [offer_cuts(search, search.order, segments, _tests, rules)]


def _tests(cuts: Cuts) -> Sequence[Test]:
    lows, highs = cuts.values()
    schema, columns = cuts.search.data.schema, cuts.segments.columns.tolist()
    names = map(schema.names.__getitem__, columns)
    tests: list[Test] = [*many(Threshold, len(columns), names, midpoints(lows, highs).tolist())]
    ordinal = {c: f for c in set(columns) if isinstance(f := schema.features[c], Ordinal)}
    for cut, column in enumerate(columns if ordinal else ()):
        if feature := ordinal.get(column):
            # Levels between the two neighbours are absent here, and join the larger side.
            left, right = cuts.side_weights(cut)
            end = int(highs[cut] if left >= lowest_tie(right) else lows[cut] + 1)
            tests[cut] = Partition(feature.name, (feature.levels[:end], feature.levels[end:]))
    return tests
