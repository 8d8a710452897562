"""Which candidates each splitter tries, and which it takes, in the engine and the reference."""

import math

import numpy as np
import pytest

import treealg as ta

pytestmark = pytest.mark.parametrize("library", [ta, ta.reference], ids=["engine", "reference"])


def root_test(library, data, **settings):
    root = library.grow(data, max_depth=1, **settings).root
    return root.test if root.children else None


def tried(library, data, **settings):
    """How many candidates of the first feature the selector is told were tried."""
    seen = []

    def selector(contest):
        seen.append(contest.tried[0, 0])
        return np.array([-1])

    library.grow(data, selector=selector, **settings)
    return seen[0]


@pytest.mark.parametrize(
    ("ranks", "groups"),
    [("aac", ["ab", "c"]), ("acc", ["a", "bc"]), ("ac", ["ab", "c"]), ("aaacc", ["ab", "c"])],
)
def test_a_rank_that_no_row_has_joins_the_larger_side(library, ranks, groups):
    data = ta.dataset({"rank": list(ranks)}, list(ranks), ordinal={"rank": list("abc")})
    assert root_test(library, data) == ta.Partition("rank", map(list, groups))


@pytest.mark.parametrize(("cap", "threshold"), [(9, 2.5), (2, 1.5)])
def test_each_side_needs_its_share_of_the_rows_per_class_up_to_the_cap(library, cap, threshold):
    data = ta.dataset({"x": range(10)}, list("abbbbbbbbb"))
    splitter = ta.thresholds(class_share=0.6, cap=cap)
    assert root_test(library, data, splitter=splitter).threshold == threshold


@pytest.mark.parametrize(("slack", "threshold"), [(0, 2.5), (0.5, 1.5), (1, 0.5), (3, None)])
def test_a_cut_takes_over_only_by_more_than_the_slack(library, slack, threshold):
    def criterion(candidates):
        return np.array([2, 2.75, 3])[candidates.rows[..., 0].astype(int) - 1]

    data = ta.dataset({"x": range(4)}, list("abab"))
    test = root_test(library, data, splitter=ta.thresholds(slack=slack), criterion=criterion)
    assert (test and test.threshold) == threshold


def test_values_just_the_resolution_apart_are_too_close_to_count(library):
    data = ta.dataset({"x": [1, 1.5, 2.25]}, list("aba"))
    assert tried(library, data, splitter=ta.thresholds(resolution=0.5)) == 1


LEVELS = list("pqqqrrrsss")


@pytest.mark.parametrize("y", [list("aabbbbbbbb"), [9.5, 1, 1, 1, 0, 0, 0, -1, -1, -1]])
@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({}, 3),
        ({"routing": "learned"}, 3),
        ({"min_samples_leaf": 1.5, "splitter": ta.subsets(trust_order=True)}, 2),
    ],
)
def test_with_one_response_only_the_cuts_along_its_order_are_tried(library, y, settings, count):
    assert tried(library, ta.dataset({"v": LEVELS}, y), **settings) == count


@pytest.mark.parametrize(("least", "count"), [(1, 3), (2, 6)])
def test_every_subset_is_tried_if_the_best_cut_leaves_too_few_rows(library, least, count):
    data = ta.dataset({"v": LEVELS}, [9.5, 1, 1, 1, 0, 0, 0, -1, -1, -1])
    assert tried(library, data, min_samples_leaf=least) == count


def test_the_cuts_suffice_if_the_best_of_them_leaves_enough_rows(library):
    data = ta.dataset({"v": LEVELS}, [1.5, 1, 1, 1, 0, 0, 0, -1, -1, -1])
    assert tried(library, data, min_samples_leaf=2, routing="learned") == 2


@pytest.mark.parametrize(("least", "count"), [(1, 3), (2, 7)])
def test_every_subset_is_tried_if_gaps_may_make_up_a_size(library, least, count):
    data = ta.dataset({"v": [*LEVELS, None]}, [1.5, 1, 1, 1, 0, 0, 0, -1, -1, -1, 0])
    assert tried(library, data, min_samples_leaf=least, routing="learned") == count


def test_no_threshold_parts_infinity_from_a_gap(library):
    data = ta.dataset({"x": [math.inf, math.inf, None]}, list("aab"))
    assert root_test(library, data, routing="learned") is None


@pytest.mark.parametrize("routing", ["fractional", "learned"])
def test_a_constraint_on_a_criterion_of_rows_sees_only_the_known_rows(library, routing):
    data = ta.dataset({"x": [0, 1, 2, 3, None]}, [9.5, 1, 1, 1, 9.5])
    criterion = ta.constrained("absolute_error", lambda c: c.rows.min(-1) == 2)
    splitter = ta.propose(lambda node: [ta.Threshold("x", 0.5), ta.Threshold("x", 1.5)])
    test = root_test(library, data, criterion=criterion, routing=routing, splitter=splitter)
    assert test.threshold == 1.5


def test_proposals_that_are_ruled_out_do_not_count_as_tried(library):
    data = ta.dataset({"x": range(4)}, list("abab"))
    criterion = ta.constrained("gini", lambda c: c.rows[..., 0] > 1)
    splitter = ta.propose(lambda node: [ta.Threshold("x", cut) for cut in range(3)])
    assert tried(library, data, criterion=criterion, splitter=splitter) == 2


def test_proposals_of_different_widths_compete(library):
    data = ta.dataset({"v": list("pqr")}, list("abc"))
    tests = [ta.Partition("v", ["p", ["q", "r"]]), ta.Partition("v", ["p", "q", "r"])]
    assert root_test(library, data, splitter=ta.propose(lambda node: tests)) == tests[1]


def test_a_proposer_is_not_asked_where_none_of_its_features_was_drawn(library):
    data = ta.dataset({"x": [0, 0], "v": ["p", "q"]}, ["a", "b"])
    splitter = ta.propose(lambda node: pytest.fail("It was asked."), kinds=ta.Continuous)
    assert root_test(library, data, splitter=splitter, max_features=1).feature == "v"


def test_a_proposer_reads_the_extra_columns_of_its_rows(library):
    table = {"x": range(3), "cut": [0.25, 1.25, 9], "y": list("abc")}
    splitter = ta.propose(lambda node: [ta.Threshold("x", node.extras["cut"][0])])
    root = library.grow(ta.dataset(table, target="y", extras=["cut"]), splitter=splitter).root
    assert (root.test.threshold, root.children[1].test.threshold) == (0.25, 1.25)


def test_a_stopping_rule_and_a_selector_see_each_node_and_where_it_is(library):
    data, nodes, used = (
        ta.dataset({"x": range(3), "z": [0] * 3}, list("abc"), weights=[2, 1, 1]),
        [],
        [],
    )

    def selector(contest):
        used.append((contest.depth, contest.used.tolist()))
        return ta.highest(contest)

    tree = library.grow(data, selector=selector, stop=lambda n: nodes.append(n) or n.used.any())
    assert tree.n_leaves == 2 and used == [(0, [[False, False]]), (1, [[True, False]])]
    assert nodes == [
        ta.Prospect(0, 3, 4, (2, 1, 1), (0.5, 0.25, 0.25), 0.375),
        ta.Prospect(1, 2, 2, (0, 1, 1), (0, 0.5, 0.5), 0.5),
    ]


def test_a_state_may_give_all_children_one_array(library):
    state = ta.State(
        [0, 0], lambda f: f.state[:, None] + f.values.sum(1, keepdims=True), lambda _, s: s
    )
    data = ta.dataset({"x": [0, 1, 1, 1]}, list("aabb"))
    children = library.grow(data, state=state).root.children
    assert [child.value for child in children] == [pytest.approx((4 / 3, 2 / 3))] * 2
