"""Where gaps go, in tables that are small enough to check by eye."""

import numpy as np
import pytest

import treealg as ta

pytestmark = pytest.mark.parametrize("library", [ta, ta.reference], ids=["engine", "reference"])


def indifferent(candidates):
    return np.zeros(candidates.shape)


def stump(library, x, y, **settings):
    return library.grow(ta.dataset({"x": x}, list(y)), max_depth=1, **settings).root


@pytest.mark.parametrize(("y", "shares"), [("aaabb", (0, 1)), ("aaaba", (1, 0))])
def test_learned_gaps_join_their_own_class_however_small_its_branch(library, y, shares):
    assert stump(library, [1, 1, 1, 2, None], y, routing="learned").routing.shares == shares


def test_learned_gaps_that_score_alike_everywhere_join_the_larger_branch(library):
    root = stump(library, [1, 2, 2, None], "abbc", routing="learned", criterion=indifferent)
    assert root.routing.shares == (0, 1)


def test_gaps_never_join_a_level_that_has_no_rows(library):
    data = ta.dataset({"v": ["p", "p", "q", None]}, list("aabc"), nominal={"v": list("pqr")})
    root = library.grow(data, splitter="multiway", routing="learned", max_depth=1).root
    assert root.routing.shares == (0, 1, 0)


def test_known_against_missing_can_beat_every_cut(library):
    root = stump(library, [1, 2, 3, None, None], "aaabb", routing="learned")
    assert [child.value for child in root.children] == [(1, 0), (0, 1)]
    assert root.routing.shares == (0, 1)


def test_gaps_can_make_a_branch_large_enough(library):
    x = [1, 2, 3, 4, 5, None, None]
    root = stump(library, x, "baaaabb", routing="learned", min_samples_leaf=3)
    assert (root.test.threshold, root.routing.shares) == (1.5, (1, 0))


@pytest.mark.parametrize("least", [2, 3])
def test_the_best_cut_that_is_large_enough_may_lie_inside_a_run_of_one_class(library, least):
    y = "b" + "a" * 8
    root = stump(library, [*range(8), None], y, routing="learned", min_samples_leaf=least)
    assert [child.summary.sums for child in root.children] == [(least - 1, 1), (9 - least, 0)]


@pytest.mark.parametrize(("least", "n_children"), [(2, 3), (3, 2), (4, 0)])
def test_levels_and_gaps_are_counted_under_a_criterion_of_rows(library, least, n_children):
    data = ta.dataset({"v": [*"pppqqq", None, None]}, [0.5, 1, 2, 7, 8, 9, 20, 21])
    settings = {"criterion": "absolute_error", "splitter": "multiway", "routing": "branch"}
    root = library.grow(data, min_samples_leaf=least, max_depth=1, **settings).root
    assert len(root.children) == n_children


def test_gaps_are_scored_as_part_of_the_feature_or_sum_that_is_tested(library):
    table = {"w": [0] * 5, "x": [1, 1, 1, 2, None], "z": [0] * 5}
    data, seen = ta.dataset(table, list("aaabb")), set()

    def criterion(candidates):
        seen.update(candidates.column.tolist())
        return ta.information_gain(candidates)

    for test, column in (ta.Threshold("x", 1.5), 1), (ta.Linear({"x": 1, "z": 1}, 1.5), 3):
        seen.clear()
        splitter = ta.propose(lambda node, test=test: [test])
        root = library.grow(data, criterion=criterion, splitter=splitter, routing="learned").root
        assert (root.routing.shares, seen) == ((0, 1), {column})


def surrogates(library, table, y, **settings):
    data = ta.dataset(table, list(y), weights=settings.pop("weights", None))
    return library.grow(data, routing="surrogate", max_depth=1, **settings).root.routing.surrogates


@pytest.mark.parametrize("weight", [1e-3, 1, 1e3])
def test_the_five_best_surrogates_are_kept_and_the_earlier_wins_a_tie(library, weight):
    exact, close = [0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 1]
    table = dict(zip("xabcdef", [exact, close, close, exact, close, close, close]))
    found = surrogates(library, table, "pppqqq", weights=[weight] * 6)
    assert [surrogate.test.feature for surrogate in found] == list("cabde")


def test_a_surrogate_must_beat_the_majority(library):
    table = {"x": [0] * 4 + [1] * 2, "z": [0, 0, 1, 1, 1, 1], "v": list("rrssss")}
    assert surrogates(library, table, "ppppqq") == ()


def test_each_side_of_a_surrogate_needs_two_rows_that_the_test_answers(library):
    table = {"x": [0, 0, 0, 1, None], "z": [0, 0, 0, 1, 1]}
    splitter = ta.propose(lambda node: [ta.Threshold("x", 0.5)])
    assert surrogates(library, table, "pppqq", splitter=splitter) == ()


def test_a_side_that_two_branches_share_equally_goes_to_the_larger(library):
    table = {"v": list("aaaabbccc"), "z": [0, 0, 0, 0, 1, 1, 1, 1, 0], "u": list("rrrrssssr")}
    by_cut, by_level = surrogates(library, table, "ppppqqrrr", splitter="multiway")
    assert by_cut == ta.Surrogate(ta.Threshold("z", 0.5), [0, 2])
    assert by_level == ta.Surrogate(ta.Partition("u", ["r", "s"]), [0, 2])
