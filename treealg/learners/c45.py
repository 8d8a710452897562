"""Quinlan's C4.5, as Weka's J48 has it."""

from functools import partial
from typing import Unpack

from toolz import identity

from treealg.criteria.gains import information_gain
from treealg.data.dataset import Dataset, settle
from treealg.growth.grow import Settings
from treealg.growth.multiway import multiway
from treealg.growth.selectors import C45_SLACK, c45_selector
from treealg.growth.thresholds import thresholds
from treealg.learners.presets import Plan, over, preset, under_costs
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


@preset
def c45(
    data: Dataset,
    *,
    prune: bool = True,
    confidence: float | None = None,
    raising: bool | None = None,
    **settings: Unpack[Settings],
) -> Plan:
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
    data, settings = under_costs(settle(data, "classification", "c45"), settings)
    pruner = partial(prune_pessimistic, data=data, confidence=confidence, raising=raising)
    steps = collapse, pruner if prune else identity, partial(snap_thresholds, data=data)
    return Plan(data, over(C45, settings), steps)
