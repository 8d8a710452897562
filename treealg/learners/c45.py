"""Quinlan's C4.5, as Weka's J48 has it."""

from typing import Unpack

from treealg.core.tree import Tree
from treealg.criteria.gains import information_gain
from treealg.data.costs import with_costs
from treealg.data.dataset import Dataset, settle
from treealg.growth.grow import Settings, grow
from treealg.growth.multiway import multiway
from treealg.growth.selectors import C45_SLACK, c45_selector
from treealg.growth.thresholds import thresholds
from treealg.learners.id3 import over
from treealg.pruning.pessimistic import prune_pessimistic
from treealg.pruning.pruners import collapse
from treealg.pruning.snapping import snap_thresholds
from treealg.runtime.errors import require_unset

C45: Settings = {
    "criterion": information_gain,
    "splitter": [multiway(), thresholds(class_share=0.1, cap=25, slack=C45_SLACK, resolution=1e-5)],
    "selector": c45_selector,
    "min_samples_leaf": 2,
}


def c45(
    data: Dataset,
    *,
    prune: bool = True,
    confidence: float | None = None,
    raising: bool | None = None,
    **settings: Unpack[Settings],
) -> Tree:
    """C4.5: cut by gain, choose by gain ratio, divide gaps, and prune pessimistically.

    It gives J48's tree. `min_samples_leaf` is J48's -M, `confidence` its -C (0.25 by default),
    `raising=False` its -S and `prune=False` its -U. It takes `grow`'s settings. A cut pays for its
    search in bits, so another `criterion` should score on the scale of information gain.

    >>> print(ta.c45(ta.datasets.tax()))
    Cheat -> No  [10 rows: 7 No, 3 Yes]
    """
    if not prune:
        require_unset("with prune=False", confidence=confidence, raising=raising)
    confidence = 0.25 if confidence is None else confidence
    data = settle(data, "classification", "c45")
    data = with_costs(data, priors=settings.pop("priors", None), loss=settings.pop("loss", None))
    tree = collapse(grow(data, **over(C45, settings)))
    if prune:
        tree = prune_pessimistic(tree, data=data, confidence=confidence, raising=raising)
    return snap_thresholds(tree, data=data)
