"""Laws of forests and boosting."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealg.core.ensemble import Ensemble
from treealg.core.nodes import Node, Split, walk
from treealg.core.schema import Continuous, Schema
from treealg.core.tests import Threshold
from treealg.criteria.newton import newton
from treealg.data.dataset import Dataset
from treealg.growth.random_thresholds import random_thresholds
from treealg.inference.prediction import margin
from treealg.laws.invariance import OPTIONS, Options
from treealg.laws.law import law
from treealg.learners.boost import boost
from treealg.learners.forest import MOST_ROOTS, forest
from treealg.runtime.arrays import Flags, Floats
from treealg.runtime.threads import threads
from treealg.strategies import datasets

type Learner = Callable[..., Ensemble]

_FORESTS = OPTIONS | st.just({"splitter": random_thresholds()})
_SEEDS = st.integers(0, 99)


@law(forest, st.tuples(datasets(max_rows=10), _FORESTS), domain="every table", equality="==")
def a_forest_is_the_same_on_any_executor(forest: Learner, data: Dataset, options: Options) -> None:
    """A forest depends neither on the executor nor on the number of threads."""
    options = {**options, "n_trees": MOST_ROOTS + 1, "max_depth": 2}
    with threads(1), ThreadPoolExecutor(3) as pool:
        alone, shared = forest(data, **options), forest(data, executor=pool, **options)
    with threads(2):
        assert alone == shared == forest(data, **options)


def _tests(model: Ensemble) -> list[Any]:
    return [isinstance(node, Split) and node.test for tree in model for node in walk(tree)]


def _shuffled(data: Dataset, seed: int) -> Dataset:
    return data.take(np.random.default_rng(seed).permutation(len(data)))


@law(
    forest, st.tuples(datasets(), _FORESTS, _SEEDS), domain="every table", equality="the same tests"
)
def row_order_changes_no_forest(forest: Learner, data: Dataset, options: Options, by: int) -> None:
    """Shuffling the rows changes no sample, and so no test."""
    one, other = (forest(rows, n_trees=3, **options) for rows in (data, _shuffled(data, by)))
    assert _tests(one) == _tests(other)


@law(boost, st.tuples(datasets(), OPTIONS, _SEEDS), domain="every table", equality="==")
def row_order_changes_no_boosting(boost: Learner, data: Dataset, options: Options, by: int) -> None:
    """Shuffling the rows changes nothing in a boosted model."""
    options = {"n_trees": 2, "min_samples_leaf": 1, "max_depth": 2, **options}
    assert boost(data, **options) == boost(_shuffled(data, by), **options)


@law(boost, st.tuples(datasets(), OPTIONS), domain="every table", equality="within 1e-9")
def each_round_starts_from_the_margin(boost: Learner, data: Dataset, options: Options) -> None:
    """The objective is asked about the margins of the model so far, on rows with gaps too."""
    asked = []

    def objective(y: Floats, margins: Floats) -> tuple[Floats, float]:
        asked.append(margins)
        return np.sin(margins.T + y.T + 1).T, 1.0

    options = {"min_samples_leaf": 1, "max_depth": 3, "routing": "fractional", **options}
    model, counts = boost(data, n_trees=2, objective=objective, **options), data.weights > 0
    assert np.allclose(asked[1][counts], margin(model[: len(model) // 2], data)[counts], 0, 1e-9)


_ROW = st.tuples(*[st.integers(0, 4)] * 2, st.integers(-9, 9), st.integers(1, 4))


@law(
    boost,
    st.tuples(st.lists(_ROW, min_size=1, max_size=15), st.sampled_from([0.0, 1.0, 5.0])),
    domain="complete numeric tables, and any gradients, positive Hessians and `l2`",
    equality="within 1e-9",
)
def one_round_is_xgboosts_exact_tree(boost: Learner, rows: list[Any], l2: float) -> None:
    """A value is -G / (H + l2), and a split is the cut that most raises the sum of G² / (H + l2).

    A node stays a leaf where no cut raises it.
    """
    table = np.array(rows, float)
    x, (g, h), schema = table[:, :2], table.T[2:], Schema([Continuous("a"), Continuous("b")])
    data = Dataset(schema, np.asfortranarray(x), np.zeros(len(x)), np.ones(len(x)))
    settings = {"criterion": newton(l2), "min_samples_leaf": 1, "max_depth": len(x)}
    model = boost(data, n_trees=1, learning_rate=1, objective=lambda *_: (g, h), **settings)

    def gain(here: Flags, left: Flags) -> float:
        a, b, both = (
            g[s].sum() ** 2 / (h[s].sum() + l2) for s in (here & left, here & ~left, here)
        )
        return float(a + b - both)

    def check(node: Node, here: Flags) -> None:
        cuts = [column <= value for column in x.T for value in np.unique(column[here])[:-1]]
        best = max((gain(here, left) for left in cuts), default=0)
        assert abs(node.value + g[here].sum() / (h[here].sum() + l2)) < 1e-9
        assert isinstance(node, Split) == (best > 1e-9)
        if isinstance(node, Split):
            assert isinstance(node.test, Threshold)
            left = x[:, schema.columns[node.test.feature]] <= node.test.threshold
            assert abs(gain(here, left) - best) < 1e-9
            check(node.children[0], here & left)
            check(node.children[1], here & ~left)

    check(model[0].root, np.ones(len(x), bool))
