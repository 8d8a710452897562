import numpy as np
import pytest

import treealg as ta


@pytest.mark.parametrize(
    ("data", "shape", "counts"),
    [
        (ta.datasets.watermelon(), (17, 8), {"yes": 8, "no": 9}),
        (ta.datasets.watermelon(2.0), (17, 6), {"yes": 8, "no": 9}),
        (ta.datasets.watermelon("3.0α"), (17, 2), {"yes": 8, "no": 9}),
        (ta.datasets.play_tennis(), (14, 4), {"Yes": 9, "No": 5}),
        (ta.datasets.tax(), (10, 3), {"No": 7, "Yes": 3}),
    ],
)
def test_sizes_and_classes(data, shape, counts):
    assert data.matrix.shape == shape
    assert not np.isnan(data.matrix).any()
    assert list(zip(data.schema.classes, np.bincount(data.y))) == list(counts.items())


def test_the_gaps_are_the_books():
    whole, gappy = ta.datasets.watermelon("2.0"), ta.datasets.watermelon("2.0a")
    gaps = np.isnan(gappy.matrix)
    rows = [[1, 5, 13], [9, 17], [3, 12], [8, 10], [6, 15], [2, 11]]
    assert [(np.flatnonzero(column) + 1).tolist() for column in gaps.T] == rows
    assert gappy.schema == whole.schema
    assert (gappy.matrix[~gaps] == whole.matrix[~gaps]).all()


def test_features_can_be_chosen():
    assert ta.datasets.watermelon(features=["sugar", "color"]).schema.names == ("sugar", "color")
    assert ta.datasets.watermelon(features="sugar").schema.names == ("sugar",)
    with pytest.raises(ta.TreeAlgError, match="Did you mean 'color'"):
        ta.datasets.watermelon(features=["colour"])
    with pytest.raises(ta.TreeAlgError, match="no version"):
        ta.datasets.watermelon("4")
