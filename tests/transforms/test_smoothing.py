import attrs
import pytest

import treealg as ta
from tests.transforms.pruning_trees import TWO_LEVELS


def first_leaf(tree):
    return tree.root.children[0].children[0].value


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({}, 11 / 12),
        ({"m": 0}, 1),
        ({"m": 6}, (10 + 6 * 14 / 24) / 16),
        ({"m": 4, "priors": [1, 3]}, 11 / 14),
        ({"priors": {"b": 0.75, "a": 0.25}}, 10.5 / 12),
    ],
)
def test_the_estimate(settings, share):
    assert first_leaf(ta.smooth(TWO_LEVELS, **settings)) == pytest.approx((share, 1 - share))


def test_an_empty_branch_follows_its_parent_and_weights_count_as_rows():
    melons = ta.datasets.watermelon("2.0")
    smoothed = ta.smooth(ta.id3(attrs.evolve(melons, weights=melons.weights * 8)))
    colour = smoothed.root.children[0].children[1]
    assert colour.children[2].summary.rows == 0
    assert colour.children[2].value == colour.value == (3 / 5, 2 / 5)
    assert colour.routing == ta.id3(melons).root.children[0].children[1].routing


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match="`m` must be a number from 0"):
        ta.smooth(TWO_LEVELS, m=-1)
    with pytest.raises(ValueError, match="smooth is for classes, and 'y' is a number"):
        ta.smooth(ta.grow(ta.dataset({"x": [0]}, [0.5])))


def test_snapping_takes_the_largest_value_with_weight_that_is_not_above():
    rows = ta.dataset({"x": [1.5, 1.75, 3, None]}, list("abab"), weights=[1, 0, 1, 1])
    snapped = ta.snap_thresholds(TWO_LEVELS, data=rows).root
    assert [node.test.threshold for node in (snapped, *snapped.children)] == [1.5, 1, 3]
    assert attrs.evolve(snapped, test=TWO_LEVELS.root.test) == TWO_LEVELS.root
    assert ta.snap_thresholds(TWO_LEVELS, data={"x": [1.75]}).root.test.threshold == 1.75
