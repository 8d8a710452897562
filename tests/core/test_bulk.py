import numpy as np
import pytest

import treealg as ta
from treealg.runtime.bulk import many, plain_rows


def test_many_builds_what_the_class_would():
    assert many(ta.Leaf, 2, [1.0, "a"], [None, None]) == [ta.Leaf(1.0), ta.Leaf("a")]
    with pytest.raises(ValueError, match="shorter"):
        many(ta.Leaf, 1, [1.0])


@pytest.mark.parametrize("shape", [(3,), (2000,), (3, 2), (2000, 2), (3, 9), (200, 9)])
@pytest.mark.parametrize("dtype", [float, int])
def test_rows_become_plain_values(shape, dtype):
    array = np.random.default_rng(0).integers(-1, 3, shape).astype(dtype)
    expected = [tuple(row) if array.ndim == 2 else row for row in array.tolist()]
    assert repr(plain_rows(array)) == repr(expected)


def test_the_zeros_of_wide_rows_are_built_once():
    rows = np.eye(8)[np.arange(200) % 8]
    assert len({id(cell) for row in plain_rows(rows) for cell in row if not cell}) == 1
