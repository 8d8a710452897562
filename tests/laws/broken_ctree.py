import numpy as np
from attrs import evolve

import treealg as ta


def gaps_are_zeros(sample, **options):
    filled = evolve(sample.data, matrix=np.nan_to_num(sample.data.matrix))
    return ta.log_p_values(evolve(sample, data=filled), **options)


def weights_are_counts(data, **options):
    rows = np.arange(len(data)).repeat(np.ceil(data.weights.clip(0, 5)).astype(int))
    return ta.ctree(data.take(rows), **options)


BROKEN = {
    "p_values_are_the_quadratic_forms": gaps_are_zeros,
    "ctree_is_the_reference": lambda data, alpha, **options: ta.ctree(data, **options),
    "significance_ignores_order_and_scale": weights_are_counts,
    "a_smaller_alpha_only_prunes": lambda data, alpha, **o: ta.ctree(data, alpha=1 - alpha, **o),
}
