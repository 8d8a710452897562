"""The regions, rows and errors in the table of `disagreement`."""

import pytest

import treealg as ta
from tests.handmade import cut, split, tree

X = ta.Schema([ta.Continuous("x")])


def errors(table):
    return list(zip(table["a_error"], table["b_error"], table["right"]))


def test_the_error_of_several_targets_is_their_sum():
    rows = ta.dataset({"x": [0, 1], "u": [0.5, 2.5], "v": [1.5, 1.5]}, target=["u", "v"])
    a, b = tree([0.5, 0.5], rows.schema), tree([1.5, 1.5], rows.schema)
    assert errors(ta.disagreement(a, b, data=rows)) == [(3, 1, "b")]


@pytest.mark.parametrize("other", ["word", (1.0, 2.0)])
def test_an_answer_that_is_no_prediction_has_no_error_and_no_winner(other):
    rows = ta.dataset({"x": [0]}, [0.5])
    table = ta.disagreement(tree(2.5, X), tree(other, X), data=rows)
    assert errors(table) == [(4, None, None)]


def test_a_row_with_a_level_that_one_tree_lacks_counts_unless_gaps_are_left_out():
    wide, narrow = (ta.Schema([ta.Nominal("sky", list(levels))]) for levels in ("abc", "ab"))
    a, b, rows = tree(0.0, wide), tree(1.0, narrow), ta.dataset({"sky": list("abc")}, [0.5] * 3)
    assert ta.disagreement(a, b, data=rows, include_missing=False)["rows"] == (2,)
    assert ta.disagreement(a, b, data=rows)["rows"] == (3,)


def test_a_region_says_whether_it_holds_gaps():
    a, b = tree(cut(0, 1.0, 1.0, 2.0, shares=[0, 0, 1])), tree(cut(1, 1.0, 3.0, shares=[1, 0]))
    regions = ta.disagreement(a, b, include_missing=True)["region"]
    assert list(map(repr, regions)) == ["x > 1", "x is missing"]


def test_either_tree_is_simplified_for_fewer_regions():
    a, b = tree(0.0), tree(cut(0, 1.0, 1.0))
    assert len(ta.disagreement(a, b)) == len(ta.disagreement(b, a)) == 1


def test_a_row_of_the_data_settles_that_a_region_is_not_empty(monkeypatch):
    monkeypatch.setattr("treealg.analysis.witnesses.point_in", lambda *_: None)
    a, b = tree(split(ta.Linear({"x": 2}, 5), 0.0, 1.0), X), tree(0.0, X)
    assert ta.disagreement(a, b, data=ta.dataset({"x": [3]}, [0.5]))["rows"] == (1,)
    with pytest.raises(ta.TreeAlgError, match=r"differ where 2 \* x > 5"):
        ta.disagreement(a, b)


def test_on_rows_leaves_of_one_label_make_one_region_and_unlike_shares_two():
    rows = ta.dataset({"x": [0, 1]}, ["a", "b"])
    a, b = (
        tree(cut(0, (0.9, 0.1), (0.8, 0.2), shares=[1, 0]), rows.schema),
        tree((0, 1), rows.schema),
    )
    assert ta.disagreement(a, b, data=rows)["rows"] == (2,)
    assert ta.disagreement(a, b, data=rows, by="value")["rows"] == (1, 1)


def test_without_gaps_a_branch_for_them_makes_no_region():
    a = tree(cut(0, 1.0, 1.0, 2.0, shares=[0, 0, 1]))
    assert list(map(repr, ta.disagreement(a, tree(0.0))["region"])) == ["true"]


def test_a_region_of_all_known_values_says_so_if_gaps_are_asked_for():
    a = tree(split(ta.Partition("sky", [["sun", "cloud", "rain"]]), 1.0, 0.0, shares=[0, 1]))
    (region,) = ta.disagreement(a, tree(0.0), include_missing=True)["region"]
    assert repr(region) == "sky is known"
