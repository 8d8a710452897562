"""Keeping an ensemble from learning its rows by heart through a feature of many levels."""

from itertools import compress

import numpy as np
from attrs import evolve

from treealg.core.schema import Feature, Nominal
from treealg.data.conforming import matrix_for
from treealg.data.dataset import Dataset
from treealg.growth.splitters import SplitterLike, share_out
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import require_number

MANY_LEVELS = 32


def without_rare_levels(data: Dataset, splitter: SplitterLike, min_level_rows: int) -> Dataset:
    """The data with gaps in place of rare levels, under one schema for all of an ensemble's trees.

    As in `grow`, only features that `subsets` splits lose levels, and they lose any that has no
    rows. Where over `MANY_LEVELS` occur, they lose each that has fewer than `min_level_rows`: some
    subset of such levels parts any rows perfectly, and would win at every root.
    """
    require_number("min_level_rows", min_level_rows, 1, whole=True)
    features = list(data.schema.features)
    for column in share_out(data.schema, splitter).subset_columns.tolist():
        codes = data.matrix[data.weights > 0, column]
        features[column] = _with_common_levels(features[column], codes, min_level_rows)
    schema = evolve(data.schema, features=features)
    return evolve(data, schema=schema, matrix=matrix_for(schema, data))


def _with_common_levels(feature: Feature, codes: Floats, least: int) -> Feature:
    assert isinstance(feature, Nominal)
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(feature.levels))
    is_kept = counts >= (least if np.count_nonzero(counts) > MANY_LEVELS else 1)
    return evolve(feature, levels=list(compress(feature.levels, is_kept.tolist())))
