import numpy as np
from attrs import evolve

import treealg as ta

BROKEN = {
    "equal_frequency_fills_every_bin": ta.equal_width,
    "binning_ignores_rows_without_weight": lambda data, n_bins: ta.equal_width(
        evolve(data, weights=np.ones(len(data))), n_bins=n_bins
    ),
    "merging_leaves_no_rare_level": lambda data, min_rows: ta.merge_levels(
        data, min_rows=min_rows - 1
    ),
}
