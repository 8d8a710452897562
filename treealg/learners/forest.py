"""Bagging, random forests and extremely randomised trees."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple, Unpack

import numpy as np
from attrs import evolve, field, frozen

from treealg.core.ensemble import Ensemble
from treealg.core.tree import Tree
from treealg.criteria.resolving import resolve
from treealg.data.dataset import Dataset, require_dataset
from treealg.data.folds import extra_keys, sorted_rows
from treealg.growth.draws import root_key, tree_seeds, uniforms
from treealg.growth.grow import Grower, Settings
from treealg.inference.prediction import predict, predict_proba
from treealg.learners.presets import over, under_costs
from treealg.learners.rare_levels import without_rare_levels
from treealg.runtime.arrays import Array, Floats, Ints, read_only
from treealg.runtime.errors import BadValueError, counted, require_number, require_type
from treealg.runtime.executors import require_sendable, run_jobs
from treealg.runtime.progress import with_progress
from treealg.runtime.threads import slices, thread_count

FOREST: dict[str, Settings] = {
    "classification": {"max_features": "sqrt", "routing": "learned"},
    "regression": {"routing": "learned"},
}

MOST_ROOTS = 25
"""How many trees may share a frontier, which leaves jobs enough for several threads."""
CELLS_AT_ONCE = 2**20
"""Fewer do if their tables would together have more cells than this."""

_PURPOSE = 3


def forest(
    data: Dataset,
    *,
    n_trees: int = 100,
    bootstrap: bool = True,
    min_level_rows: int = 10,
    executor: Executor | None = None,
    **settings: Unpack[Settings],
) -> Ensemble:
    """The mean of trees that are each grown on a bootstrap sample: Breiman's random forest.

    It takes `grow`'s settings. By default gaps go to a learned side, and `max_features` is "sqrt"
    for classes and all for numbers. `max_features=1.0` is bagging, and `bootstrap=False,
    splitter=random_thresholds()` gives extremely randomised trees. A row that is drawn twice has
    twice its weight, and counts once in sizes. In a nominal feature of over 32 levels, those with
    fewer than `min_level_rows` rows are read as gaps. The forest is the same on any `executor`.

    >>> data = ta.datasets.watermelon("3.0")
    >>> model = ta.forest(data, n_trees=20, seed=1)
    >>> len(model), ta.score(model, data)
    (20, 1.0)
    """
    return _Bags.of(data, n_trees, bootstrap, min_level_rows, settings).grown(executor)


@frozen(eq=False, repr=False)
class OutOfBag:
    """A forest, and what the trees that never saw each training row say of it.

    `values` has the mean of their class shares or numbers, and `counts` how many they are. A row
    that every tree saw has NaN, and no part in the `score`, which is the weighted accuracy or R².

    >>> found = ta.out_of_bag(ta.datasets.tax(), n_trees=20)
    >>> found, found.values.shape, found.predictions[1]
    (OutOfBag(20 trees; values for 10 of 10 rows), (10, 2), 'Yes')
    """

    model: Ensemble
    values: Floats = field(converter=read_only)
    counts: Ints = field(converter=read_only)
    _data: Dataset

    def __repr__(self) -> str:
        rows = f"{np.count_nonzero(self.counts):,} of {counted(len(self.counts), 'row')}"
        return f"OutOfBag({counted(len(self.model), 'tree')}; values for {rows})"

    @property
    def predictions(self) -> Array:
        """Each row's number, or its label, which is None where it has no values."""
        if (classes := self.model.schema.classes) is None:
            return self.values
        chosen = self.model.schema.choose(np.nan_to_num(self.values))
        return np.where(self.counts > 0, np.array(classes, object)[chosen], np.array(None))

    @property
    def score(self) -> float:
        """The weighted accuracy or R² of the rows that have values."""
        has_values = (self.counts > 0) & (self._data.weights > 0)
        y, weights = self._data.y[has_values], self._data.weights[has_values]
        schema, values = self.model.schema, self.values[has_values]
        if not len(y):
            raise BadValueError("Every tree saw every row, so there is no score. Raise n_trees.")
        if schema.classes:
            return float(np.average(schema.choose(values) == y, weights=weights))
        if schema.estimand.kind == "own":
            raise BadValueError(
                "These statistics are your own, so judge `values` by your own loss."
            )
        error, spread = (
            np.average((y - guess) ** 2, 0, weights)
            for guess in (values, np.average(y, 0, weights))
        )
        return float(np.where(spread > 0, 1 - error / (spread + (spread == 0)), error == 0).mean())


def out_of_bag(
    data: Dataset,
    *,
    n_trees: int = 100,
    min_level_rows: int = 10,
    executor: Executor | None = None,
    **settings: Unpack[Settings],
) -> OutOfBag:
    """Grow `forest(data, ...)`, and predict each row by the trees whose samples left it out.

    >>> data = ta.datasets.watermelon("3.0")
    >>> found = ta.out_of_bag(data, n_trees=20)
    >>> found.model == ta.forest(data, n_trees=20), found.score < ta.score(found.model, data)
    (True, True)
    """
    if "bootstrap" in settings:
        raise BadValueError("Only a bootstrap leaves rows out of the bag. Leave bootstrap= out.")
    bags = _Bags.of(data, n_trees, True, min_level_rows, settings)
    model, rows = bags.grown(executor), bags.grower.data
    answer = predict_proba if model.schema.classes else predict
    counts, totals = np.zeros(len(rows), np.int64), np.array(0.0)
    for tree, seed in with_progress(zip(model, bags.seeds), n_trees, "out_of_bag"):
        is_out = bags.weights(seed) == 0
        counts, totals = counts + is_out, totals + answer(tree, rows).T * is_out
    values = (totals / np.where(counts, counts, np.nan)).T
    return OutOfBag(model, values, counts, evolve(rows, weights=data.weights))


class _Bags(NamedTuple):
    """What grows a forest's trees, each one's seed, and the `rows` to draw from, if any."""

    grower: Grower
    seeds: list[int]
    rows: Ints | None

    @staticmethod
    def of(
        data: Dataset, n_trees: int, bootstrap: bool, min_level_rows: int, settings: Settings
    ) -> _Bags:
        require_dataset(data)
        require_number("n_trees", n_trees, 1, whole=True)
        require_type("bootstrap", bootstrap, bool, "Pass True or False.")
        data, settings = under_costs(data, settings)
        task = resolve(data, settings.get("criterion"), settings.get("statistics"))[0].task
        data = without_rare_levels(data, settings.get("splitter"), min_level_rows)
        grower = Grower.of(data, over(FOREST[task], settings))
        rows = sorted_rows(grower.data, extra_keys(data)) if bootstrap else None
        return _Bags(grower, tree_seeds(grower.seed, n_trees).tolist(), rows)

    def weights(self, seed: int) -> Floats:
        """Each row's weight, times how often it is drawn for the tree with this seed."""
        weights, rows = self.grower.data.weights, self.rows
        if rows is None:
            return weights
        drawn = (uniforms(np.array([root_key(seed)]), _PURPOSE, len(rows))[0] * len(rows)).astype(
            np.int64
        )
        return weights * np.bincount(rows[drawn], minlength=len(weights))

    def trees(self, seeds: Sequence[int]) -> list[Tree]:
        """The trees with these seeds, as the roots of one frontier."""
        return self.grower.presorted().trees(list(map(self.weights, seeds)), seeds)

    def grown(self, executor: Executor | None) -> Ensemble:
        """The forest. Which trees share a frontier depends on the table alone."""
        bags, data = self._replace(grower=self.grower.presorted()), self.grower.data
        size = min(MOST_ROOTS, CELLS_AT_ONCE // max(data.matrix.size, 1))
        jobs = [partial(bags.trees, self.seeds[some]) for some in slices(len(self.seeds), size)]
        if executor is not None:
            require_sendable(executor, self.grower.settings)
            found = run_jobs(jobs, executor, "forest")
        elif len(jobs) >= thread_count() > 1:
            with ThreadPoolExecutor(thread_count()) as pool:
                found = run_jobs(jobs, pool, "forest")
        else:
            found = [job() for job in with_progress(jobs, len(jobs), "forest")]
        trees = list(chain(*found))
        return Ensemble(trees, [1 / len(trees)] * len(trees), schema=data.schema)
