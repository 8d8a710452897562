"""The quick proof that a product of trees is too large."""

import pytest

from tests.handmade import SIZE, cut, sky, split, tree
from treealg import Partition
from treealg.algebra.probing import has_more_cells

TREES = [
    tree(cut(-5, 0, cut(0, 1, 2))),
    tree(sky(["sun", "cloud", "rain"], 0, 1, 2)),
    tree(split(Partition("size", SIZE.levels), 0, 1, 2, 3)),
]


@pytest.mark.parametrize(("trees", "cells"), [([0], 3), ([0, 1], 9), ([1, 2], 12), ([0, 0, 1], 9)])
def test_it_never_finds_more_cells_than_there_are_and_finds_most_of_them(trees, cells):
    chosen = [TREES[number] for number in trees]
    assert not has_more_cells(chosen, cells)
    assert has_more_cells(chosen, cells * 2 // 3)


@pytest.mark.parametrize(("n_alike", "n_read"), [(0, 9), (8, 33), (32, 129)])
def test_it_reads_no_more_of_a_forest_than_it_needs(n_alike, n_read):
    forest = iter([tree(0)] * n_alike + [TREES[0]] * (200 - n_alike))
    assert has_more_cells(forest, 1)
    assert len(list(forest)) == 200 - n_read
