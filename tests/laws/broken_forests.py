import numpy as np
from attrs import evolve

import treealg as ta


def another_seed_on_an_executor(data, executor=None, **settings):
    return ta.forest(data, seed=int(executor is None), **settings)


def samples_by_position(data, n_trees, **settings):
    samples = np.random.default_rng(0).choice(data.weights.nonzero()[0], (n_trees, len(data)))
    return ta.Ensemble([ta.grow(data.take(rows), **settings) for rows in samples])


def the_first_row_counts_twice(data, **settings):
    return ta.boost(data.take([0, *range(len(data))]), **settings)


def forgets_the_learning_rate(data, **settings):
    return evolve(ta.boost(data, **settings), weights=None)


def no_penalty(data, criterion, **settings):
    return ta.boost(data, criterion=ta.squared_error, **settings)


BROKEN = {
    "a_forest_is_the_same_on_any_executor": another_seed_on_an_executor,
    "row_order_changes_no_forest": samples_by_position,
    "row_order_changes_no_boosting": the_first_row_counts_twice,
    "each_round_starts_from_the_margin": forgets_the_learning_rate,
    "one_round_is_xgboosts_exact_tree": no_penalty,
}
