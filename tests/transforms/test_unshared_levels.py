"""The algebra on trees of which some know levels that others do not."""

from functools import partial

import pytest
from attrs import evolve

import treealg as ta
from tests.handmade import CLASSES, SCHEMA, SKY, at, cut, sky, tree

WINTRY = ta.Nominal("sky", [*SKY.levels, "snow"])
WIDER = evolve(SCHEMA, features=[*SCHEMA.features[:2], WINTRY, SCHEMA.features[3]])
SNOWY = ta.Tree(ta.Schema([WINTRY]), ta.Leaf(0.0))
SUN_OR_NOT, SNOW_OR_NOT = ["sun", ["cloud", "rain"]], [SKY.levels, "snow"]


@pytest.mark.parametrize("join", [ta.add, partial(ta.combine, lambda a, b: a + b)])
@pytest.mark.parametrize(
    ("shares", "options", "total"),
    [([0, 1], {}, 22), ([0, 1], {"include_missing": False}, 22), ([0.5, 0.5], {}, 21.5)],
)
def test_a_sum_reads_a_new_level_as_each_tree_does(join, shares, options, total):
    narrow = tree(sky(SUN_OR_NOT, 1.0, 2.0, shares=shares))
    wide = tree(sky(SNOW_OR_NOT, 10.0, 20.0, shares=[1, 0]), WIDER)
    assert at(join(narrow, wide, **options), sky="snow") == total


@pytest.mark.parametrize(
    ("shares", "options"), [([0, 1], {"include_missing": False}), ([0.25, 0.75], {})]
)
def test_a_tree_casts_one_whole_vote_for_a_level_that_it_divides(shares, options):
    narrow = tree(sky(SUN_OR_NOT, (1.0, 0.0), (0.0, 1.0), shares=shares), CLASSES)
    wide = tree(sky(SNOW_OR_NOT, "b", "a", shares=[1, 0]), evolve(WIDER, classes=["a", "b"]))
    row = {"x": 0, "z": 0, "sky": "snow", "size": "s"}
    assert ta.predict_proba(ta.vote(narrow, wide, **options), row).tolist() == [[0.5, 0.5]]


def test_a_sum_of_trees_that_move_gaps_whole_has_no_more_leaves_for_a_new_level():
    narrow = tree(sky(SUN_OR_NOT, 1.0, 2.0, shares=[0, 1]))
    assert ta.add(narrow, SNOWY).root.test == ta.Partition(
        "sky", ["sun", ["cloud", "rain", "snow"]]
    )


def test_a_new_level_gets_a_branch_only_where_it_can_arrive():
    inner = sky([["sun", "cloud"], "rain"], 1.0, 2.0, shares=[0.5, 0.5])
    middle = sky([["sun", "rain"], "cloud"], inner, 3.0, shares=[1, 0])
    model = tree(cut(9, sky(SUN_OR_NOT, middle, 4.0, shares=[0, 1]), 0.0, on="z"))
    assert ta.graft(model, (1,), SNOWY).n_leaves == model.n_leaves


def test_a_surrogate_still_leads_to_the_branch_for_gaps_once_a_level_comes_before_it():
    surrogates = [ta.Surrogate(ta.Threshold("x", 0), [2, 1])]
    root = sky(SUN_OR_NOT, 1.0, 2.0, 4.0, shares=[0.5, 0, 0.5], surrogates=surrogates)
    grafted = ta.graft(tree(cut(9, root, 0.0, on="z")), (1,), SNOWY).root.children[0]
    assert grafted.test.groups[2] == ("snow",)
    assert grafted.routing.surrogates[0].branches == (3, 1)


def test_a_new_level_asks_the_surrogates_of_a_split_that_moves_rows_whole():
    surrogates = [ta.Surrogate(ta.Threshold("x", 0), [0, 1])]
    root = sky(SUN_OR_NOT, 1.0, 2.0, shares=[0, 1], surrogates=surrogates)
    grafted = ta.graft(tree(cut(9, root, 0.0, on="z")), (1,), SNOWY)
    assert [at(grafted, sky="snow", x=x) for x in (-1, 1, None)] == [1, 2, 2]


@pytest.mark.parametrize(("levels", "leaves"), [(["snow"], [4.0]), (["sun", "snow"], [1.0, 4.0])])
def test_restricting_an_ensemble_treats_a_level_as_a_gap_in_members_that_lack_it(levels, leaves):
    narrow = tree(sky(SUN_OR_NOT, 1.0, 2.0, 4.0, shares=[0, 0, 1]))
    model = ta.Ensemble([narrow, tree(0.0, WIDER)], schema=WIDER)
    kept = ta.restrict(model, {"sky": levels})[0]
    assert [node.value for node in ta.walk(kept) if not node.children] == leaves


def test_an_ensemble_as_a_tree_knows_only_the_levels_for_which_it_is_exact():
    surrogates = [ta.Surrogate(ta.Threshold("x", 0), [0, 1])]
    narrow = tree(sky(SUN_OR_NOT, 1.0, 2.0, shares=[0.5, 0.5], surrogates=surrogates))
    one = ta.as_tree(ta.Ensemble([narrow, tree(0.0, WIDER)], schema=WIDER))
    assert one.schema["sky"].levels == SKY.levels


def test_a_level_that_another_tree_would_read_as_its_marker_of_gaps_is_refused():
    marked, plain = ta.Nominal("v", ["p"], na_values=["n/a"]), ta.Nominal("v", ["p", " N/A "])
    with pytest.raises(ta.TreeAlgError, match="marks a gap to one tree"):
        ta.add(*(ta.Tree(ta.Schema([v]), ta.Leaf(1.0)) for v in (marked, plain)))
