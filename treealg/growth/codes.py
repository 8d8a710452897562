"""Nominal features as small whole numbers, which is how the search reads them."""

from typing import NamedTuple

import numpy as np

from treealg import kernels
from treealg.core.plain import Level
from treealg.core.schema import Nominal, Schema
from treealg.data.dataset import Dataset
from treealg.runtime.arrays import Array, Floats, Ints, starts_of


class LevelCodes(NamedTuple):
    """The `codes` and `firsts` that `kernels.levels` describes, and each column's place there."""

    codes: Array
    firsts: Ints
    places: Ints


def level_codes(data: Dataset) -> LevelCodes | None:
    """The codes of a dataset's nominal features, if it has any."""
    features = data.schema.features
    nominal = [column for column, feature in enumerate(features) if isinstance(feature, Nominal)]
    if not nominal:
        return None
    columns, places = np.array(nominal), np.zeros(len(features), np.int64)
    places[columns], firsts = np.arange(len(columns)), starts_of(data.schema.n_levels[columns] + 1)
    codes = np.empty((len(data), len(columns)), np.uint32)
    kernels.encode_levels(data.matrix, columns, firsts, codes)
    return LevelCodes(codes, firsts, places)


def unseen_levels(schema: Schema, coded: LevelCodes, weights: Floats) -> dict[str, set[Level]]:
    """The levels that no row with weight has, for each nominal feature that has some."""
    found: dict[str, set[Level]] = {}
    if len(bins := kernels.unseen_bins(coded.codes, weights, coded.firsts)):
        features = [feature for feature in schema.features if isinstance(feature, Nominal)]
        places = coded.firsts.searchsorted(bins) - 1
        for place, code in zip(places.tolist(), (bins - coded.firsts[places] - 1).tolist()):
            found.setdefault(features[place].name, set()).add(features[place].levels[code])
    return found
