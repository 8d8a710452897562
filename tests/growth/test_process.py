"""Growth leaves the process as the user set it."""

import gc

import numpy as np
import pytest

import treealg as ta
from tests.growth.seeded import seeded_table


@pytest.mark.parametrize("learner", [ta.grow, ta.c45, ta.cart])
def test_a_users_function_runs_under_the_users_collector(learner):
    def impurity(p):
        seen.add((gc.isenabled(), gc.get_threshold()))
        return ta.entropy(p)

    seen = set()
    learner(seeded_table(1, 2), criterion=ta.gain(impurity))
    assert seen == {(gc.isenabled(), gc.get_threshold())}


def test_a_selector_runs_under_the_users_floating_point_settings():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        ta.grow(seeded_table(1, 2), selector=lambda c: (np.ones_like(c.scores) / 0).argmax(-1))
