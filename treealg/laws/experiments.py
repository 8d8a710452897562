"""Laws of cross-validation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from hypothesis import assume
from hypothesis import strategies as st

from treealg.core.reports import Table
from treealg.data.dataset import Dataset
from treealg.experiments.cross_validation import cross_validate
from treealg.growth.grow import grow
from treealg.laws.law import law
from treealg.strategies import datasets

_CASES = st.tuples(datasets(weights=False, max_rows=10), st.integers(0, 3))


@law(cross_validate, _CASES, domain="datasets of two rows or more", equality="==")
def learners_get_the_same_folds(run: Callable[..., Table], data: Dataset, seed: int) -> None:
    """A learner's results depend neither on the other learners nor on the executor."""
    assume(len(data) > 1)
    with ThreadPoolExecutor(2) as pool:
        both = run(data, {"a": grow, "b": grow}, folds=2, seed=seed, executor=pool)
    assert both.rows[2:] == run(data, {"b": grow}, folds=2, seed=seed).rows
