"""When a numeric tree's summaries can stand for its squared error."""

import pytest

import treealg as ta
from tests.handmade import cut, tree


def stump(left, right):
    """A stump whose last sums add up from the leaves to the root."""
    leaves = [
        ta.Leaf(value, ta.Summary(n, n, [n, 1e12, 500])) for value, n in [(left, 3), (right, 1)]
    ]
    return tree(cut(0, *leaves, value=left, summary=ta.Summary(4, 4, [4, 2e12, 1000])))


@pytest.mark.parametrize("right", [3.0, -3.0, 0.01, 0.0])
def test_the_sums_of_ones_own_statistics_are_no_squared_error(right):
    written = stump(0.0, right)
    own = ta.Tree(written.schema.estimating(ta.Estimand("own")), written.root)
    with pytest.raises(ta.TreeAlgError, match="sums of other statistics"):
        ta.importance(own, impurity="squared_error")


@pytest.mark.parametrize("sums", [[4], [2, 7, 2, 9]])
def test_nor_are_sums_that_do_not_start_with_the_weight_and_go_on(sums):
    with pytest.raises(ta.TreeAlgError, match="hold no squared error"):
        ta.importance(tree(ta.Leaf(1.5, ta.Summary(4, 4, sums))))


@pytest.mark.parametrize("left, right", [(5.0, 5.0), (5.0, 5.0001), ("low", "high")])
def test_they_may_be_where_the_values_are_alike_or_no_numbers(left, right):
    assert ta.importance(stump(left, right))["x"] == 0
