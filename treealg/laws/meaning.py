"""Laws of what a tree's values mean."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.algebra.refitting import refit
from treealg.core.nodes import walk
from treealg.core.tree import Tree
from treealg.criteria.deviance import poisson
from treealg.criteria.quantiles import absolute_error, quantile_loss
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.io.json import from_json, to_json
from treealg.laws.law import law
from treealg.strategies import datasets

_LOSSES = ["squared_error", absolute_error, quantile_loss(0.1), quantile_loss(0.9), poisson]


@st.composite
def _ways_to_grow(draw: st.DrawFn) -> tuple[Dataset, dict[str, Any]]:
    data = draw(datasets())
    if not data.schema.classes:
        return evolve(data, y=np.abs(data.y)), {"criterion": draw(st.sampled_from(_LOSSES))}
    priors = st.tuples(*[st.integers(1, 4)] * len(data.schema.classes))
    return data, {"priors": draw(st.none() | priors)}


@law(refit, _ways_to_grow(), domain="every built-in loss, and any priors", equality="to 1e-9")
def refitting_to_the_training_data_changes_nothing(
    refit: Callable[..., Tree], data: Dataset, settings: Mapping[str, Any]
) -> None:
    """`refit(grow(data), data=data)` is `grow(data)`, with the same estimand, even after JSON."""
    tree = grow(data, **settings)
    refitted = refit(from_json(to_json(tree)), data=data)
    assert (refitted.schema, refitted.schema.estimand) == (tree.schema, tree.schema.estimand)
    for old, new in zip(walk(tree), walk(refitted), strict=True):
        assert old.summary and new.summary
        assert np.allclose(old.value, new.value, 1e-9, 1e-9)
        assert np.allclose(old.summary.sums, new.summary.sums, 1e-9, 1e-9)
