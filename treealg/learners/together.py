"""A learner's trees on several samples of one table, grown together where that changes nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from toolz import curry, partition_all, pipe

from treealg.core.tree import Tree
from treealg.criteria.resolving import resolve
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow_together
from treealg.growth.layer import MOST_CELLS
from treealg.learners.presets import PLANS, Plan
from treealg.runtime.arrays import Ints

type Learner = Callable[[Dataset], Tree]


def learn_each(learner: Learner, data: Dataset, samples: Sequence[Ints]) -> Iterator[Tree]:
    """`learner(data.take(rows))` for each sample of the rows.

    If the learner is `grow`, a preset or a `partial` of one, as many trees as fit in memory share
    a sort and the fixed cost of each depth.
    """
    plan = _planner(learner, data)
    for some in partition_all(max(MOST_CELLS // max(data.matrix.size, 1), 1), samples):
        if plan and len(some) > 1 and all((rows[1:] > rows[:-1]).all() for rows in some):
            yield from _together(plan, data, some)
        else:
            yield from (learner(data.take(rows)) for rows in some)


def _planner(learner: Any, data: Dataset) -> Callable[[Dataset], Plan] | None:
    """What gives the learner's plan for some rows, unless its trees must be grown apart."""
    is_partial = isinstance(learner, partial | curry) and not learner.args
    function, settings = (learner.func, learner.keywords) if is_partial else (learner, {})
    plan = next((plan for known, plan in PLANS.items() if known is function), None)
    # Which classes many whole numbers are would depend on the sample.
    if plan is None or (data.whole is not None and data.schema.classes is None):
        return None
    data, own, _ = plan(data, **settings)
    statistics = resolve(data, own.get("criterion"), own.get("statistics"))[2]
    # A user's statistics can read `Sample.data`, in which they must not find the held-out rows.
    readers = (getattr(f, "func", f) for f in (statistics.terms, statistics.centre) if f)
    are_ours = all(getattr(f, "__module__", "").startswith("treealg.") for f in readers)
    return partial(plan, **settings) if are_ours else None


def _together(
    plan: Callable[[Dataset], Plan], data: Dataset, samples: Sequence[Ints]
) -> Iterator[Tree]:
    whole, plans = plan(data), [plan(data.take(rows)) for rows in samples]
    weightings = np.zeros((len(samples), len(data)))
    for weights, rows, own in zip(weightings, samples, plans):
        weights[rows] = own.data.weights
    trees = grow_together(whole.data, list(weightings), **whole.settings)
    return (pipe(tree, *own.steps) for tree, own in zip(trees, plans))
