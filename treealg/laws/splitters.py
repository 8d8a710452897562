"""Laws of oblique splits, proposed tests and supervised discretisation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.core.nodes import Split
from treealg.core.schema import Continuous
from treealg.core.tests import Threshold
from treealg.data.dataset import Dataset
from treealg.growth.directions import discriminant, random_projections
from treealg.growth.grow import grow
from treealg.growth.node_data import NodeData
from treealg.growth.oblique import oblique
from treealg.growth.proposals import propose
from treealg.growth.routings import branch
from treealg.growth.split_table import split_table
from treealg.inference.prediction import apply
from treealg.laws.law import law
from treealg.learners.discretisation import discretise
from treealg.strategies import datasets, schemas

Subject = Callable[..., Any]

_NUMERIC = schemas(kinds=[Continuous]).filter(lambda schema: len(schema.features) > 1)
_DIRECTIONS = st.sampled_from([discriminant, random_projections(4)])
_FACTORS = st.lists(st.sampled_from([1.0, 2.0**-30, 2.0**40, 3.0]), min_size=3, max_size=3)


@law(
    oblique,
    st.tuples(datasets(_NUMERIC, extremes=False), _DIRECTIONS, _FACTORS),
    domain="positive factors, away from overflow",
    equality="the same rows in each leaf",
)
def oblique_splits_ignore_the_columns_scales(
    oblique: Subject, data: Dataset, directions: Subject, factors: list[float]
) -> None:
    """Multiplying the columns by any factors moves no complete training row to another leaf."""
    data = data.take(data.weights > 0)
    scaled = evolve(data, matrix=data.matrix * factors[: data.matrix.shape[1]])
    leaves = [
        apply(grow(d, splitter=oblique(directions), routing="branch"), d) for d in (data, scaled)
    ]
    assert np.array_equal(leaves[0], leaves[1])


@law(oblique, st.tuples(datasets(_NUMERIC), _DIRECTIONS), domain="any data", equality="==")
def an_oblique_split_divides_the_rows_as_scored(
    oblique: Subject, data: Dataset, directions: Subject
) -> None:
    """The root's test sends to each branch just the rows that its entry in `split_table` counts."""
    # `split_table` scores with the gaps aside. So does growth, under a routing of the user's own.
    root = grow(data, splitter=oblique(directions), routing=partial(branch), max_depth=1).root
    if isinstance(root, Split):
        words = " | ".join(root.test.describe(side, data.schema) for side in (0, 1))
        table = split_table(data, splitter=oblique(directions))
        scored = [list(row["rows"]) for row in table if row["test"] == words]
        assert scored == [[child.summary and child.summary.rows for child in root.children[:2]]]


def _every_cut(node: NodeData) -> list[Threshold]:
    values = [np.unique(column[~np.isnan(column)]) for column in node.x.T]
    cuts = [(distinct[:-1] + distinct[1:]) / 2 for distinct in values]
    return [Threshold(f.name, cut) for f, its in zip(node.features, cuts) for cut in its]


@law(propose, st.tuples(datasets(extremes=False)), domain="moderate values", equality="==")
def proposing_every_cut_grows_the_usual_tree(propose: Subject, data: Dataset) -> None:
    """A splitter that proposes every midpoint is `thresholds()`."""
    assert grow(data, splitter=propose(_every_cut, kinds=Continuous)) == grow(data)


@law(
    discretise,
    st.tuples(datasets(schemas(task="classification", kinds=[Continuous])), st.booleans()),
    domain="any data with classes",
    equality="exact",
)
def supervised_bins_are_never_empty(discretise: Subject, data: Dataset, mdl: bool) -> None:
    """Every cut parts two training values, so each bin of a feature that is cut has some weight."""
    bins = discretise(data, mdl=mdl)
    for name, column in zip(data.schema.names, bins(data).matrix[data.weights > 0].T):
        assert not bins[name] or set(column[~np.isnan(column)]) == set(range(len(bins[name]) + 1))
