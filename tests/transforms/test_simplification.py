import numpy as np
import pytest

import treealg as ta
from tests.handmade import CLASSES, cut, sky, split, tree

HALVES = {"shares": [0.5, 0.5]}
SKIES = ["sun", "cloud", "rain"]
OWN = {"shares": [0, 0, 1]}


def size(groups, *children):
    return split(ta.Partition("size", groups), *children)


@pytest.mark.parametrize(
    ("root", "simpler"),
    [
        (cut(1, cut(1, 5, 6), cut(0, 7, 8)), cut(1, 5, 8)),
        (cut(1, cut(0, 5, 6, on="z"), cut(0, 5, 6, on="z")), cut(0, 5, 6, on="z")),
        (cut(1, cut(2, 5, 6, shares=[1, 0]), 7, **HALVES), cut(1, 5, 7, **HALVES)),
        (cut(1, cut(2, 5, 6, **HALVES), 7, shares=[0, 1]), cut(1, 5, 7, shares=[0, 1])),
        (cut(1, 5, 6, 5, **OWN), cut(1, 5, 6, shares=[1, 0])),
        (cut(1, 5, 5, 6, **OWN), cut(1, 5, 5, 6, **OWN)),
        (
            sky(SKIES, 5, 6, 5, shares=[0.25, 0.5, 0.25]),
            sky([["sun", "rain"], "cloud"], 5, 6, **HALVES),
        ),
        (sky(SKIES, 5, 5, 5, 6, shares=[0, 0, 0, 1]), sky([SKIES], 5, 6, shares=[0, 1])),
        (
            size([["s", "m", "l"], "xl"], size(["s", ["m", "l"], "xl"], 5, 6, 7), 8),
            size([["s", "m", "l"], "xl"], size(["s", ["m", "l", "xl"]], 5, 6), 8),
        ),
    ],
)
def test_simplifies(root, simpler):
    assert ta.simplify(tree(root)) == tree(simpler)


def test_surrogates_follow_merged_branches():
    def stand_in(*branches):
        return [ta.Surrogate(ta.Partition("size", ["s", "m", ["l", "xl"]]), branches)]

    source = sky(SKIES, 5, 5, 6, shares=[0, 1, 0], surrogates=stand_in(2, 1, None))
    merged = sky([SKIES[:2], "rain"], 5, 6, shares=[1, 0], surrogates=stand_in(1, 0, None))
    assert ta.simplify(tree(source)) == tree(merged)


@pytest.mark.parametrize(
    ("root", "simpler"),
    [
        (cut(1, cut(2, 5, 6, **HALVES), 7, **HALVES), cut(1, 5, 7, **HALVES)),
        (cut(1, cut(0, 5, 6, on="z"), cut(0, 5, 6, on="z", **HALVES)), cut(0, 5, 6, on="z")),
    ],
)
def test_what_only_gaps_tell_apart_stays_unless_waived(root, simpler):
    source = tree(root)
    assert ta.simplify(source).root is source.root
    assert ta.simplify(source, include_missing=False) == tree(simpler)


def test_mapping_to_labels_and_simplifying_gives_one_leaf():
    source = ta.grow(ta.dataset({"x": [1] * 3 + [0] * 7, "y": list("baabaaaaaa")}, target="y"))
    simpler = ta.simplify(ta.map_leaves(source, source.schema.label))
    assert simpler.root == ta.Leaf("a", source.root.summary)
    assert ta.simplify(source, by="label").root.value == pytest.approx((0.8, 0.2))


def counted(value, *sums):
    return {"value": value, "summary": ta.Summary(sum(sums), sum(sums), sums)}


def test_merged_branches_pool_their_data():
    leaves = [
        ta.Leaf(**counted((a / (a + b), b / (a + b)), a, b)) for a, b in [(3, 1), (0, 2), (4, 0)]
    ]
    simpler = ta.simplify(tree(sky(SKIES, *leaves), CLASSES), by="label")
    assert simpler.root.children == (ta.Leaf(**counted((0.875, 0.125), 7, 1)), leaves[1])


def test_merged_subtrees_have_the_summaries_that_refitting_would_give():
    rows = {"x": [0] * 5 + [1] * 5, "z": [0, 0, 0, 1, 0, 0, 1, 1, 1, 0], "w": [0, 0, 0, 0, 1] * 2}
    data = ta.dataset(rows, [2.5 * z + 9 * w for z, w in zip(rows["z"], rows["w"])])
    below = cut(0.5, cut(0.5, 0, 0, on="z"), 0, on="w")
    simpler = ta.simplify(ta.refit(ta.Tree(data.schema, cut(0.5, below, below)), data=data))
    refitted = ta.refit(ta.Tree(data.schema, below), data=data)
    for got, right in zip(ta.walk(simpler.root), ta.walk(refitted.root), strict=True):
        assert (got.value, got.summary.rows) == pytest.approx((right.value, right.summary.rows))
        assert got.summary.sums == pytest.approx(right.summary.sums)


def test_summaries_of_unlike_widths_are_not_pooled():
    first, second = (ta.Leaf(1.0, ta.Summary(1, 1, sums)) for sums in ([1, 1, 0], [1, 0]))
    assert ta.simplify(tree(cut(0, first, second, **HALVES))).root == first


def test_leaves_with_no_rows_merge_to_the_first():
    first, second = (ta.Leaf([p, 1 - p], ta.Summary(0, 0, [0, 0])) for p in (1.0, 0.75))
    assert ta.simplify(tree(cut(0, first, second, **HALVES), CLASSES), by="label").root == first


def test_twin_subtrees_pool_their_leaves():
    def twin(*counts):
        leaf = ta.Leaf(np.divide(counts, 4), ta.Summary(4, 4, counts))
        other = ta.Leaf([0.0, 1.0], ta.Summary(1, 1, [0, 1]))
        return cut(
            0, leaf, other, on="z", summary=ta.Summary(5, 5, np.add(counts, [0, 1])), **HALVES
        )

    merged = ta.simplify(tree(cut(0, twin(4, 0), twin(3, 1), **HALVES), CLASSES), by="label")
    assert merged.root.children[0] == ta.Leaf([0.875, 0.125], ta.Summary(8, 8, [7, 1]))
