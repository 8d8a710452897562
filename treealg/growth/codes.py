"""Nominal features as small whole numbers, which is how the search reads them."""

from typing import NamedTuple

import numpy as np

from treealg import kernels
from treealg.core.schema import Nominal
from treealg.data.dataset import Dataset
from treealg.runtime.arrays import Array, Ints, starts_of


class LevelCodes(NamedTuple):
    """The `codes` and `firsts` that `kernels.levels` describes, and each column's place there."""

    codes: Array
    firsts: Ints
    places: Ints


def level_codes(data: Dataset) -> LevelCodes | None:
    """The codes of a dataset's nominal features, if it has any."""
    is_nominal = [isinstance(feature, Nominal) for feature in data.schema.features]
    if not any(is_nominal):
        return None
    columns = np.flatnonzero(is_nominal)
    codes = np.empty((len(data), len(columns)), np.uint32)
    kernels.encode_levels(data.matrix, columns, codes)
    return LevelCodes(
        codes, starts_of(data.schema.n_levels[columns] + 1), np.cumsum(is_nominal) - 1
    )
