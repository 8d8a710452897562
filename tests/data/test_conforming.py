"""Frames as people bring them, at prediction."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

import treealg as ta
from tests.data.tables import same_numbers
from treealg.data.conforming import matrix_for
from treealg.data.conforming import tested_features as features_tested_by

NAN = np.nan
TABLE = {"n": [1.5, 2.5, 3.5], "t": ["p", "q", "p"], "k": [1, 2, 3], "b": [True, False, True]}
DATA = ta.dataset(TABLE, ["a", "b", "a"], nominal="k")
TREE = ta.grow(DATA)


@pytest.mark.parametrize("rows", [slice(1), slice(3)])
@pytest.mark.parametrize("names", ["ntkb", "nk"])
def test_columns_are_found_by_name(form, names, rows):
    data = ta.dataset({name: TABLE[name] for name in names}, ["a", "b", "a"])
    shuffled = {"extra": [9] * 3, **{name: TABLE[name] for name in names[::-1]}}
    table = form({name: cells[rows] for name, cells in shuffled.items()})
    assert same_numbers(matrix_for(data.schema, table), data.matrix[rows])


def test_one_row_may_be_a_dict_or_a_series():
    row = {name: cells[1] for name, cells in TABLE.items()}
    for table in (row, pd.DataFrame(TABLE).iloc[1], [list(row.values())]):
        assert matrix_for(DATA.schema, table).tolist() == [[2.5, 1, 1, 0]]


def test_no_rows_give_no_predictions(form):
    assert ta.predict(TREE, form({name: [] for name in TABLE})).shape == (0,)


def test_a_gap_that_made_levels_float_changes_nothing(form):
    matrix = matrix_for(DATA.schema, form({**TABLE, "k": [3.0, None, 1.0]}))
    assert same_numbers(matrix[:, 2], [2, NAN, 0])


def test_unseen_levels_and_columns_of_gaps_are_missing(form):
    table = form({"n": [None] * 2, "t": ["green", " q"], "k": [NAN] * 2, "b": [""] * 2})
    assert same_numbers(matrix_for(DATA.schema, table), [[NAN] * 4, [NAN, 1, NAN, NAN]])


@pytest.mark.parametrize("needed", [None, ()])
@pytest.mark.parametrize("rows", [slice(1, 2), slice(3), slice(1, 3)])
@pytest.mark.parametrize(
    ("name", "cell", "kinds"),
    [
        ("n", "1.5", "text.*held numbers"),
        ("n", date(2024, 1, 1), "dates.*held numbers"),
        ("t", 1, "numbers.*held text"),
        ("t", date(2024, 1, 1), "dates.*held text"),
        ("k", "one", "text.*held numbers"),
        ("k", "7", "text.*held numbers"),
        ("b", "yes", "text.*held truth values"),
        ("b", 35, "numbers.*held truth values"),
    ],
)
def test_a_column_of_another_kind_is_refused(form, name, cell, kinds, rows, needed):
    table = form({n: cells[rows] for n, cells in {**TABLE, name: [None, cell, cell]}.items()})
    with pytest.raises(ta.TreeAlgError, match=f"'{name}' holds {kinds}"):
        matrix_for(DATA.schema, table, needed)


@pytest.mark.parametrize("learner", [ta.grow, ta.id3, ta.c45, ta.cart])
def test_levels_that_only_absent_rows_have_are_unseen(form, learner):
    table = form({"t": [None, None, "p"], "b": [True, True, False], "x": [1, 2, 3]})
    data = ta.dataset(table, ["a", "b", "b"], weights=[1, 1, 0])
    assert same_numbers(matrix_for(data.schema, table), [[NAN, 0, 1], [NAN, 0, 2], [NAN, NAN, 3]])
    assert ta.predict_proba(learner(data), table).sum() == 3


def test_only_needed_columns_are_read(form):
    assert features_tested_by(TREE) == {"t"}
    matrix = matrix_for(DATA.schema, form(TABLE), {"t"})
    assert matrix[:, 1].tolist() == [0, 1, 0]
    assert not matrix[:, 0].any()


def test_markers_apply_to_new_rows(form):
    schema = ta.dataset({"x": ["1", "?"], "z": [1, 2]}, ["a", "b"], na_values=["?", -99]).schema
    assert same_numbers(
        matrix_for(schema, form({"x": ["2", "?"], "z": [-99, 1]})), [[2, NAN], [NAN, 1]]
    )
    assert same_numbers(matrix_for(schema, form({"x": ["2"], "z": [-99]})), [[2, NAN]])


def test_new_rows_need_not_be_told_apart():
    tree = ta.grow(ta.dataset({"x": [0, 2**54]}, ["a", "b"]))
    assert ta.predict(tree, {"x": [2**60, 2**60 + 1, -(10**400)]}).tolist() == ["b", "b", "a"]


def test_thresholds_on_dates_are_shown_as_dates():
    tree = ta.grow(ta.dataset({"day": [date(2024, 1, 1), date(2024, 1, 3)]}, ["a", "b"]))
    assert "day <= 2024-01-02 " in str(tree)
    days = pd.DataFrame(
        {"day": pd.to_datetime(["2024-01-02 00:00", "2024-01-02 00:01"]).as_unit("ns")}
    )
    assert ta.predict(tree, days).tolist() == ["a", "b"]
    with pytest.raises(ta.TreeAlgError, match="'day' holds dates with a time zone"):
        ta.predict(tree, {"day": datetime(2024, 1, 1, tzinfo=UTC)})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.zeros((2, 3)), "3 columns, but there are 4 features"),
        ({"N": 1, "t": "p", "k": 1, "b": True}, "no column 'n'. Did you mean 'N'"),
        (np.zeros(4), "reshape"),
    ],
)
def test_bad_tables_are_named(table, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.predict(TREE, table)


def test_a_dataset_with_other_levels_is_read_by_level():
    other = ta.dataset({name: cells[1:2] for name, cells in TABLE.items()}, ["b"], nominal="k")
    assert same_numbers(matrix_for(DATA.schema, other), DATA.matrix[1:2])
    assert ta.score(TREE, other) == 1


def test_classes_spelt_otherwise_are_refused():
    assert ta.score(TREE, {**TABLE, "y": ["a", "b", "c"]}) == 2 / 3
    with pytest.raises(ta.TreeAlgError, match="none of these"):
        ta.score(TREE, {**TABLE, "y": [0, 1, 0]})
