"""What boosting hands to each round's tree."""

import numpy as np
import pytest

import treealg as ta

STUMPS = {"learning_rate": 1, "min_samples_leaf": 1, "criterion": "squared_error", "max_depth": 1}


@pytest.mark.parametrize("limit", [{}, {"max_leaf_nodes": 2, "max_depth": 2}])
def test_a_round_fits_what_the_trees_before_it_leave_of_each_row_even_a_divided_one(limit):
    data = ta.dataset({"x": [0, 1, 2, 3, None]}, [0.5, 1.5, 7.0, 9.0, 4.0])
    settings = STUMPS | limit | {"routing": "fractional"}
    one, two = (ta.boost(data, n_trees=count, **settings) for count in (1, 2))
    del settings["learning_rate"]
    rest = ta.dataset({"x": data.matrix[:, 0]}, data.y - ta.predict(one, data))
    assert ta.predict(two[1], data) == pytest.approx(ta.predict(ta.grow(rest, **settings), data))
    assert two[1].schema.target == "margin"


def test_each_round_draws_its_own_features():
    data = ta.dataset(np.outer([0, 1], np.ones(30)), [0.5, 1.5])
    model = ta.boost(data, n_trees=3, max_features=1, min_samples_leaf=1)
    assert len({tree.root.test.feature for tree in model}) == 3


def test_a_part_can_read_the_extra_columns():
    table = {"x": [0, 1], "cut": [0.25, 0.25], "y": [0.5, 1.5]}
    splitter = ta.propose(lambda node: [ta.Threshold("x", node.extras["cut"][0])])
    model = ta.boost(
        ta.dataset(table, target="y", extras=["cut"]), splitter=splitter, n_trees=1, **STUMPS
    )
    assert model[0].root.test.threshold == 0.25
