"""One level in several spellings, in training and after."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import treealg as ta
from tests.data.tables import same_numbers
from treealg.data.conforming import matrix_for
from treealg.sklearn import TreeClassifier

NAN = np.nan
COLOURS = ta.dataset({"x": ["red", "blue"] * 2, "n": [1, 1, 1, 1]}, ["yes", "no"] * 2)


def refused(message):
    return pytest.raises(ta.TreeAlgError, match=message)


def codes(levels, table):
    return matrix_for(ta.Schema([ta.Nominal("x", levels)]), table)[:, 0]


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize(
    ("levels", "cell"),
    [
        (["blue", "red"], "Red"),
        (["blue", "red"], " RED. "),
        (["blue", "red"], "ｒｅｄ"),
        (["blue", "Red."], "red"),
        (["東", "カタ"], "ｶﾀ。"),
        (["Paris", "New York"], "new\xa0york"),
        (["a", "\xe9"], "E\u0301"),
        ([3, 2, "5more"], "2"),
        (["3", "2", "5more"], 2),
        (["3", "2", "5more"], 2.0),
        ([1, 2], "2.0"),
        ([1, 2], "２"),
        ([1, 2**62 + 1, 2**62], str(2**62 + 1)),
        (["10001", "02134"], 2134),
        ([False, True], "TRUE"),
        (["false", "true"], True),
        (["A", "a"], "a "),
        (["a", "a "], "a "),
    ],
)
def test_a_known_level_in_another_spelling_is_that_level(form, levels, cell, rows):
    assert codes(levels, form({"x": [cell] * rows})).tolist() == [1] * rows


@pytest.mark.parametrize(
    ("levels", "cell"), [(["1.1", "x"], "1.10"), (["m2", "x"], "m²"), (["C", "x"], "C++")]
)
def test_other_differences_make_another_level(levels, cell):
    assert same_numbers(codes(levels, {"x": [cell, "x"]}), [NAN, 1])
    assert len(ta.dataset({"x": [*levels, cell]}, list("aba")).schema["x"].levels) == 3


def test_a_new_level_of_another_type_is_unseen_beside_known_ones():
    assert same_numbers(codes(["2", "3", "5more"], {"x": [2, 4]}), [0, NAN])
    assert same_numbers(codes([2, 3], {"x": ["2", "4"]}), [0, NAN])
    with refused("holds text.*'many'.*held numbers"):
        codes([2, 3], {"x": ["2", "many"]})


@pytest.mark.parametrize(
    ("levels", "cell"), [(["ab", "AB"], "Ab"), (["1", "01"], 1), (["a", "a "], " a")]
)
def test_a_spelling_of_two_levels_is_not_guessed(levels, cell):
    with refused(f"'x' holds {cell!r}, which could be any of {levels[0]!r}, {levels[1]!r}"):
        codes(levels, {"x": [cell]})


def test_a_category_that_no_row_holds_is_not_unclear():
    assert codes(["ab", "AB"], {"x": pd.Categorical(["AB", "AB"], ["Ab", "AB"])}).tolist() == [1, 1]


def test_all_that_reads_rows_knows_other_spellings(form):
    tree = ta.grow(COLOURS)
    table = form({"x": ["Red", "BLUE."], "n": [1, 1], "y": ["Yes.", "NO"]})
    assert ta.predict(tree, table).tolist() == ["yes", "no"]
    assert ta.score(tree, table) == ta.score(tree, ta.dataset(table, target="y")) == 1
    groups = ta.merge_levels(COLOURS, {"x": {"warm": ["red"]}})
    assert groups(table)["x"].tolist() == ["warm", "blue"]
    bins = ta.Bins(COLOURS.schema, {"n": [0]})
    assert ta.score(ta.grow(bins(COLOURS)), bins(table)) == 1


def test_a_target_of_another_type_is_scored():
    tree = ta.grow(ta.dataset({"x": [1, 2]}, [0, 1]))
    assert ta.score(tree, {"x": [1, 2, 2], "y": ["0", "1", "1.0"]}) == 1


def test_sql_takes_another_case_for_the_known_level():
    query = f"SELECT {ta.to_sql(ta.grow(COLOURS), 'yes')} FROM (SELECT ? AS x)"
    with closing(sqlite3.connect(":memory:")) as database:
        run = database.execute
        assert run(query, ["Red"]).fetchall() == run(query, ["red"]).fetchall() == [(1.0,)]


def test_sql_refuses_a_blank_level():
    tree = ta.grow(ta.dataset({"x": ["a", ""]}, ["p", "q"], nominal={"x": ["a", ""]}))
    with refused("'x' are blank"):
        ta.to_sql(tree)


def test_restrict_refuses_an_unknown_level():
    tree = ta.id3(ta.datasets.play_tennis())
    for known in ("sunny", "Suny", ["Rain", "sunny"]):
        with refused("Did you mean 'Sunny'"):
            ta.restrict(tree, {"Outlook": known})
    for gap in (NAN, "", pd.NA):
        assert ta.restrict(tree, {"Outlook": gap}) == ta.restrict(tree, {"Outlook": None})


@pytest.mark.parametrize("odd", ["GOOD", "good.", "ｇｏｏｄ", " Good", "go\u200bod", "good\0"])
def test_two_spellings_are_refused_unless_declared(form, odd):
    cells = ["good"] * 45 + [odd, "bad"]
    table = form({"x": cells, "n": [0.5] * 47})
    with refused(r"'x' has both .*nominal=\['x'\]") as error:
        ta.dataset(table, target="n")
    assert all(repr(spelling) in str(error.value) for spelling in ("good", odd))
    for task in (None, "classification"):
        with refused("'x' has both .*classes="):
            ta.dataset(table, target="x", task=task)
    everything = ("good", odd, "bad")
    assert len(ta.dataset(table, target="n", nominal="x").schema["x"].levels) == 3
    assert ta.dataset(table, target="x", classes=everything).schema.classes == everything
    assert ta.dataset(table, target="x", classes=["good", "bad"]).y.tolist() == [0] * 46 + [1]


def test_a_categorical_declares_its_spellings():
    cells = pd.Categorical(["good", "GOOD"])
    data = ta.dataset({"x": cells}, cells)
    assert data.schema["x"].levels == data.schema.classes == ("GOOD", "good")


@pytest.mark.parametrize("cells", [[2, "2", "5more"], [True, "true", "unsure"]])
def test_one_value_in_two_types_is_refused(cells):
    with refused("'x' has both"):
        ta.dataset({"x": cells}, list("aba"))


def test_listed_spellings_stay_apart(form):
    cells = ["a", "a ", ""]
    table = form({"x": cells, "y": cells})
    data = ta.dataset(table, target="y", nominal={"x": cells}, classes=cells)
    assert data.matrix[:, 0].tolist() == data.y.tolist() == [0, 1, 2]
    assert ta.predict(ta.grow(data), table).tolist() == cells
    assert ta.score(ta.grow(data), table) == 1


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series])
def test_the_adapters_labels_count_as_declared(wrap):
    X, labels = [[0], [1], [2], [3]], ["a", "a ", "", "A"]
    model = TreeClassifier().fit(X, wrap(labels))
    assert model.classes_.tolist() == sorted(labels)
    assert model.predict(X).tolist() == labels
