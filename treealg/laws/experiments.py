"""Laws of cross-validation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from treealg.core.reports import Table
from treealg.data.dataset import Dataset
from treealg.experiments.cross_validation import cross_validate
from treealg.growth.grow import grow
from treealg.growth.selectors import random_ties
from treealg.laws.invariance import OPTIONS, Options
from treealg.laws.law import law
from treealg.learners.c45 import c45
from treealg.learners.cart import cart
from treealg.learners.id3 import id3
from treealg.learners.together import learn_each
from treealg.strategies import datasets

_CASES = st.tuples(datasets(weights=False, max_rows=10), st.integers(0, 3))


@law(cross_validate, _CASES, domain="datasets of two rows or more", equality="==")
def learners_get_the_same_folds(run: Callable[..., Table], data: Dataset, seed: int) -> None:
    """A learner's results depend neither on the other learners nor on the executor."""
    assume(len(data) > 1)
    with ThreadPoolExecutor(2) as pool:
        both = run(data, {"a": grow, "b": grow}, folds=2, seed=seed, executor=pool)
    assert both.rows[2:] == run(data, {"b": grow}, folds=2, seed=seed).rows


_SAMPLES = st.lists(st.lists(st.booleans(), min_size=20, max_size=20), min_size=2, max_size=4)
_LEARNERS = st.sampled_from(
    [grow, partial(grow, selector=random_ties, max_features=2), partial(cart, folds=2), id3, c45]
)


@law(
    learn_each,
    st.tuples(datasets(), _SAMPLES, _LEARNERS, OPTIONS, st.booleans()),
    domain="every preset and `partial` of one, on any samples that have weight",
    equality="==",
)
def trees_grown_together_equal_trees_grown_apart(
    learn_each: Any, data: Dataset, masks: list[Any], learner: Any, options: Options, even: bool
) -> None:
    """Folds that share one frontier get the trees that the learner finds on each by itself."""
    classes = data.schema.classes
    learner = partial(learner if classes or learner not in (id3, c45) else grow, **options)
    if classes and even:
        learner = partial(learner, priors=[1] * len(classes))
    is_first = np.arange(len(data)) == data.weights.argmax()
    samples = [np.flatnonzero(is_first | mask[: len(data)]) for mask in masks]
    assert list(learn_each(learner, data, samples)) == [learner(data.take(s)) for s in samples]
