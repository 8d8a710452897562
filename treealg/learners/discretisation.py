"""Supervised discretisation: grow a tree on one column, and read its cuts."""

import math
from collections.abc import Iterable
from typing import Unpack, cast

import numpy as np
from attrs import evolve

from treealg.core.nodes import Split, walk
from treealg.core.schema import Continuous
from treealg.core.tests import Threshold
from treealg.criteria.candidates import Candidates
from treealg.criteria.gains import information_gain
from treealg.criteria.impurities import entropy
from treealg.criteria.resolving import resolve
from treealg.criteria.statistics import class_counts, proportions
from treealg.data.binning import Bins
from treealg.data.dataset import Dataset, require_dataset
from treealg.data.recoding import chosen_features
from treealg.growth.contest import Contest
from treealg.growth.grow import Settings, grow
from treealg.learners.presets import over
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadValueError


def _bits_for_classes(candidates: Candidates) -> Floats:
    """Fayyad and Irani's Δ: the cost of naming each side's classes, and of their codes."""

    def code_book(counts: Floats) -> Floats:
        bits: Floats = (counts > 0).sum(-1) * entropy(proportions(counts))
        return bits

    k = (candidates.known > 0).sum(-1)
    subsets = k * np.log2(3) + np.log2(1 - 2 * 3.0**-k)  # log2(3 ** k - 2), for any k
    bits: Floats = subsets - code_book(candidates.known) + code_book(candidates.branches).sum(-1)
    return bits


def _if_it_pays(contest: Contest) -> Ints:
    """The one column, where its best cut saves more bits than it takes to describe."""
    saved = contest.counts * contest.measure(information_gain)[:, 0]
    spent = np.log2(np.maximum(contest.counts - 1, 1)) + contest.measure(_bits_for_classes)[:, 0]
    return np.where(saved > spent, 0, -1)


def discretise(
    data: Dataset,
    *,
    features: str | Iterable[str] | None = None,
    mdl: bool = True,
    **settings: Unpack[Settings],
) -> Bins:
    """Bins for each continuous feature, or for `features`, at the cuts of a tree grown on it alone.

    With `mdl`, the criterion is information gain unless given, and Fayyad and Irani's rule stops
    the growth; it needs classes. It takes `grow`'s settings, so `max_leaf_nodes` caps the number
    of bins. Rows that lack a feature have no say in its cuts.

    >>> data = ta.dataset({"x": range(12), "y": list("aaaabbbbbbbb")}, target="y")
    >>> ta.discretise(data)
    Bins(cuts=(('x', (3.5,)),))
    """
    require_dataset(data)
    if mdl:
        if settings.get("selector") is not None:
            raise BadValueError("selector= would replace the rule of mdl=True. Pass mdl=False.")
        settings = over({"criterion": information_gain, "selector": _if_it_pays}, settings)
        _require_classes(data, settings)
    names = chosen_features(data.schema, features, Continuous, "binned")
    return Bins(data.schema, {name: _cuts(data, name, settings) for name in names})


def _require_classes(data: Dataset, settings: Settings) -> None:
    is_numeric = data.task == "regression" and data.whole is None
    parts = settings["criterion"], settings.get("statistics")
    if is_numeric or resolve(data, *parts)[2] != class_counts:
        raise BadValueError(
            "Fayyad and Irani's rule needs class counts. For a numeric target or other statistics, "
            "stop by a limit instead: discretise(data, mdl=False, max_leaf_nodes=5)."
        )


def _cuts(data: Dataset, name: str, settings: Settings) -> list[float]:
    feature, column = cast(Continuous, data.schema[name]), data.schema.columns[name]
    schema = evolve(data.schema, features=[feature])
    alone = evolve(data, schema=schema, matrix=data.matrix[:, [column]])
    known = alone.take(~np.isnan(alone.matrix[:, 0]))
    nodes = walk(grow(known, **settings).root) if known.weights.any() else ()
    cuts = sorted(cast(Threshold, node.test).threshold for node in nodes if isinstance(node, Split))
    # A moment is shown to the microsecond, so a cut between two has no name of its own.
    return [*map(math.floor, cuts)] if feature.unit else cuts
