"""Nominal features as small whole numbers, which is how the search reads them."""

from itertools import compress
from typing import NamedTuple, cast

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


def unseen_levels(
    schema: Schema, coded: LevelCodes, weights: Floats, columns: Ints
) -> dict[str, frozenset[Level]]:
    """The levels of some nominal features that no row with weight has."""
    is_seen = np.zeros(coded.firsts[-1], bool)
    is_seen[coded.firsts[:-1]] = True
    kernels.mark_levels(coded.codes, weights, is_seen)
    found = {}
    for column in columns.tolist() if not is_seen.all() else ():
        feature, first = cast(Nominal, schema.features[column]), coded.firsts[coded.places[column]]
        is_unseen = ~is_seen[first + 1 : first + 1 + len(feature.levels)]
        found[feature.name] = frozenset(compress(feature.levels, is_unseen.tolist()))
    return found
