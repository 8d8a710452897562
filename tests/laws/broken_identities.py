import numpy as np

import treealg as ta

BROKEN = {
    "tsallis_2_is_gini": ta.renyi,
    "tsallis_near_1_is_entropy_in_nats": ta.renyi,
    "renyi_is_a_function_of_tsallis": lambda q: lambda p: np.log((p**q).sum(-1)) / (1 - q),
    "g_is_proportional_to_information_gain": ta.chi_square,
    "chi_square_is_proportional_to_gini_gain": ta.g_statistic,
    "hellinger_ranks_splits_as_dkm_does": ta.gain(ta.gini),
    "twoing_is_gini_on_the_best_two_superclasses": lambda table: ta.gain(ta.gini)(table) / 2,
    "a_blend_of_gains_is_the_gain_of_the_blend": lambda *parts, weights: ta.blend(
        *parts, weights=np.abs(weights)
    ),
    "quantile_loss_is_the_least_pinball_loss": lambda q: ta.quantile_loss(1 - q),
}
