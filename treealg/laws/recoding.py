"""Laws of binning and of merging levels."""

from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st

from treealg.core.schema import Continuous, Nominal
from treealg.data.binning import Bins, equal_frequency, equal_width
from treealg.data.dataset import Dataset
from treealg.data.grouping import Groups, merge_levels
from treealg.laws.law import law
from treealg.strategies import datasets, schemas

_NUMERIC = st.tuples(datasets(schemas(kinds=[Continuous], max_features=1)), st.integers(1, 5))
_NOMINAL = st.tuples(datasets(schemas(kinds=[Nominal], max_features=1)), st.integers(1, 5))


def _known(data: Dataset) -> np.ndarray:
    values = data.matrix[data.weights > 0, 0]
    return np.asarray(values[~np.isnan(values)])


@law(equal_frequency, _NUMERIC, domain="every dataset", equality="==")
def equal_frequency_fills_every_bin(fit: Callable[..., Bins], data: Dataset, n_bins: int) -> None:
    """There are `n_bins` bins, or one for each distinct value, and each holds a row."""
    bins = fit(data, n_bins=n_bins)
    count = min(n_bins, len(set(_known(data))))
    assert set(_known(bins(data))) == set(range(count))
    assert len(bins["x0"]) == max(count - 1, 0)


@law(equal_width, _NUMERIC, domain="every dataset", equality="==")
def binning_ignores_rows_without_weight(
    fit: Callable[..., Bins], data: Dataset, n_bins: int
) -> None:
    """Dropping the rows of weight 0, and reversing the others, gives the same bins."""
    assert fit(data.take(np.flatnonzero(data.weights)[::-1]), n_bins=n_bins) == fit(
        data, n_bins=n_bins
    )


@law(merge_levels, _NOMINAL, domain="every dataset", equality="==")
def merging_leaves_no_rare_level(fit: Callable[..., Groups], data: Dataset, min_rows: int) -> None:
    """Every level but "other" has at least `min_rows` rows, and no known value is lost."""
    merged = fit(data, min_rows=min_rows)(data)
    feature, codes = merged.schema.features[0], _known(merged).tolist()
    assert isinstance(feature, Nominal)
    assert len(codes) == len(_known(data))
    assert all(codes.count(c) >= min_rows for v, c in feature.codes.items() if v != "other")
