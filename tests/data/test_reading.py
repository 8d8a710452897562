"""Frames as people bring them, at training."""

import enum
import pickle
from collections import namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treealg as ta
from tests.data.tables import same_numbers
from treealg.data.conforming import matrix_for
from treealg.data.source import SHORT

NAN, DAY = np.nan, 86_400e6
Y = ["a", "b", "a"]
NUMBER = ta.Continuous("x")

KINDS = {
    "floats": ([1.5, None, -2.0], NUMBER, [1.5, NAN, -2]),
    "nan": ([1.5, NAN, np.inf], NUMBER, [1.5, NAN, np.inf]),
    "integers": ([3, 1, 2], NUMBER, [3, 1, 2]),
    "integers with gaps": ([3, None, 2], NUMBER, [3, NAN, 2]),
    "decimals": ([Decimal("1.10"), None, Decimal("2.25")], NUMBER, [1.1, NAN, 2.25]),
    "gaps": ([None] * 3, NUMBER, [NAN] * 3),
    "text": (["q", None, "p"], ta.Nominal("x", ["p", "q"]), [1, NAN, 0]),
    "blanks": (["", " \t", "p"], ta.Nominal("x", ["p"]), [NAN, NAN, 0]),
    "padding": ([" p", "q", "p"], ta.Nominal("x", ["p", "q"]), [0, 1, 0]),
    "accents": (["e\u0301", "\xe9", None], ta.Nominal("x", ["\xe9"]), [0, 0, NAN]),
    "bytes": ([b"q", None, b"p"], ta.Nominal("x", ["p", "q"]), [1, NAN, 0]),
    "truths": ([True, False, True], ta.Nominal("x", [False, True]), [1, 0, 1]),
    "truths with gaps": ([True, None, False], ta.Nominal("x", [False, True]), [1, NAN, 0]),
    "dates": (
        [date(1970, 1, 2), None, date(1969, 12, 31)],
        ta.Continuous("x", "datetime"),
        [DAY, NAN, -DAY],
    ),
    "datetimes": (
        [datetime(1970, 1, 1, 12), None, datetime(1970, 1, 2)],
        ta.Continuous("x", "datetime"),
        [DAY / 2, NAN, DAY],
    ),
    "zoned": (
        [datetime(1970, 1, 2, tzinfo=UTC), None, datetime(1970, 1, 1, tzinfo=UTC)],
        ta.Continuous("x", "utc"),
        [DAY, NAN, 0],
    ),
    "times": ([time(12), None, time(6)], ta.Continuous("x", "time"), [DAY / 2, NAN, DAY / 4]),
    "durations": (
        [timedelta(1), None, timedelta(-2)],
        ta.Continuous("x", "duration"),
        [DAY, NAN, -2 * DAY],
    ),
}


def read(values, **settings):
    return ta.dataset({"x": values}, ["a"] * len(values), **settings)


def refused(message):
    return pytest.raises(ta.TreeAlgError, match=message)


@pytest.mark.parametrize("kind", KINDS)
def test_every_form_reads_alike_in_training_and_after(form, kind):
    cells, feature, numbers = KINDS[kind]
    table = form({"x": cells, "y": Y})
    data = ta.dataset(table, target="y")
    assert data.schema == ta.Schema([feature], "y", ["a", "b"])
    assert same_numbers(data.matrix[:, 0], numbers)
    for cell, number in zip(cells, numbers):
        row = form({"y": ["a"], "x": [cell]})
        assert same_numbers(matrix_for(data.schema, row), [[number]])


@pytest.mark.parametrize("kind", ["floats", "integers", "text", "blanks", "truths"])
def test_long_tables_read_as_short_ones(form, kind):
    cells, feature, numbers = KINDS[kind]
    data = ta.dataset(form({"x": cells * SHORT, "z": [0.5] * 3 * SHORT}), Y * SHORT)
    assert data.schema["x"] == feature
    assert same_numbers(data.matrix[:, 0], numbers * SHORT)


Colour = enum.Enum("Colour", {"RED": "red", "BLUE": "blue"})
PQ, QP = ta.Nominal("x", ["p", "q"]), ta.Nominal("x", ["q", "p"])
INDICES = pa.array([0, None, 1], pa.int8())


@pytest.mark.parametrize(
    ("values", "feature", "numbers"),
    [
        ([1, pd.NA, pd.NaT], NUMBER, [1, NAN, NAN]),
        (["q", NAN, pd.NA], ta.Nominal("x", ["q"]), [0, NAN, NAN]),
        ([1, 2.5, Decimal("NaN")], NUMBER, [1, 2.5, NAN]),
        ([Colour.RED, None, Colour.BLUE], ta.Nominal("x", ["blue", "red"]), [1, NAN, 0]),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), NUMBER, [1, NAN, 3]),
        (np.ma.array([1, 2, 3]), NUMBER, [1, 2, 3]),
        (np.array(["q", "", "p"]), PQ, [1, NAN, 0]),
        (np.array([1, NAN, 2], np.float16), NUMBER, [1, NAN, 2]),
        (np.array([1, 2, 3], ">i4"), NUMBER, [1, 2, 3]),
        (np.array([1, "NaT", 0], "M8[D]"), ta.Continuous("x", "datetime"), [DAY, NAN, 0]),
        (pd.array([1, None, 255], "UInt8"), NUMBER, [1, NAN, 255]),
        (pd.array(["q", None, "p"], "string[python]"), PQ, [1, NAN, 0]),
        (pd.arrays.SparseArray([1, 0, 0]), NUMBER, [1, 0, 0]),
        (pd.Categorical(["q", None, "p"], ["q", "p"]), QP, [0, NAN, 1]),
        (pd.Categorical([2, 2, 2], [2, 1]), ta.Nominal("x", [2, 1]), [0, 0, 0]),
        (
            pd.Categorical(["q", None, "p"], list("qp"), True),
            ta.Ordinal("x", ["q", "p"]),
            [0, NAN, 1],
        ),
        (pd.cut([1, 5, 9], [0, 2, 8]), ta.Ordinal("x", ["(0, 2]", "(2, 8]"]), [0, 1, NAN]),
        (
            pd.period_range("1970-01-01", periods=3),
            ta.Continuous("x", "datetime"),
            [0, DAY, 2 * DAY],
        ),
        (
            pd.to_datetime([0, None, 0]).tz_localize("Etc/GMT+6"),
            ta.Continuous("x", "utc"),
            [DAY / 4, NAN, DAY / 4],
        ),
        (pl.Series(["q", None, "p"], dtype=pl.Categorical), PQ, [1, NAN, 0]),
        (pl.Series(["q", None, "p"] * SHORT, dtype=pl.Categorical), PQ, [1, NAN, 0] * SHORT),
        (pl.Series(["q", None, "p"], dtype=pl.Enum(["q", "p"])), QP, [0, NAN, 1]),
        (pl.Series([None] * SHORT, dtype=pl.String), ta.Nominal("x", []), [NAN] * SHORT),
        (pl.Series([1, None, 2], dtype=pl.Int128), NUMBER, [1, NAN, 2]),
        (pl.Series([1, None, 2], dtype=pl.Float32), NUMBER, [1, NAN, 2]),
        (pa.array(["q", None, "p"], pa.large_string()), PQ, [1, NAN, 0]),
        (pa.array(["q", None, "p"], pa.string_view()), PQ, [1, NAN, 0]),
        (pa.array([None] * 3, pa.string()), ta.Nominal("x", []), [NAN] * 3),
        (pa.DictionaryArray.from_arrays(INDICES, ["q", "p", "r"]), PQ, [1, NAN, 0]),
        (pa.DictionaryArray.from_arrays(INDICES, [7, 5]), ta.Nominal("x", [5, 7]), [1, NAN, 0]),
        (
            pa.DictionaryArray.from_arrays(INDICES, ["q", "p"], ordered=True),
            ta.Ordinal("x", ["q", "p"]),
            [0, NAN, 1],
        ),
        (
            pa.chunked_array([pa.array(c).dictionary_encode() for c in (["q"], ["p", "q"])]),
            PQ,
            [1, 0, 1],
        ),
    ],
)
def test_particular_dtypes(values, feature, numbers):
    data = read(values)
    assert data.schema["x"] == feature
    assert same_numbers(data.matrix[:, 0], numbers)


def test_tables_without_names():
    numbers = [[1, 2], [3, 4], [5, 6]]
    for table in (numbers, np.array(numbers), np.array(numbers, object), pd.DataFrame(numbers)):
        data = ta.dataset(table, Y)
        assert (data.schema.names, data.matrix.tolist()) == (("x0", "x1"), numbers)
    row = namedtuple("Row", "p q")
    for data in (
        ta.dataset(numbers, Y, feature_names=["p", "q"]),
        ta.dataset([row(*cells) for cells in numbers], Y),
        ta.dataset(np.rec.fromrecords(numbers, names="p,q"), Y),
    ):
        assert (data.schema.names, data.matrix.tolist()) == (("p", "q"), numbers)
    assert ta.dataset(numbers, Y, nominal=[1], ignore=0).schema.features == (
        ta.Nominal("x1", [2, 4, 6]),
    )


@pytest.mark.parametrize("beside", [1, 0.5, "p"])
@pytest.mark.parametrize("base", [2**53, -(2**53) - 1, 2**62])
def test_large_integers_are_never_merged(form, base, beside):
    table = form({"x": [base, base + 1], "z": [beside] * 2})
    with refused("'x' has values too close together"):
        ta.dataset(table, ["a", "b"])
    tree = ta.grow(ta.dataset(table, ["a", "b"], nominal="x"))
    assert ta.predict(tree, table).tolist() == ["a", "b"]
    assert ta.predict(tree, form({"x": [base + 1], "z": [beside]})).tolist() == ["b"]
    assert ta.grow(ta.dataset(form({"x": [base, base + 4096]}), ["a", "b"])).n_leaves == 2


@pytest.mark.parametrize(
    "values",
    [
        [2**53, 2**53 + 1, None],
        [2**53, 2**53 + 1, 0.5],
        [10**400, 10**401],
        pd.array([2**53, 2**53 + 1, None]),
        pl.Series([2**53, 2**53 + 1, None]),
        pa.array([2**53, 2**53 + 1, None]),
        np.array([2**64 - 1, 2**64 - 2], np.uint64),
        np.array([1_700_000_000 * 10**9 + k for k in (0, 1)], "M8[ns]"),
        [Decimal("1"), Decimal("1.000000000000000000001")],
    ],
)
def test_other_values_too_fine_for_floats(values):
    with refused("'x' has values too close together"):
        read(values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "?", "2"], r"'x'.*'\?'.*na_values=\['\?'\].*nominal=\['x'\]"),
        (["1", "n/a", "#DIV/0!"], "'x'.*'n/a'.*na_values"),
        (["1,5", "2,25", "3"], "'x'.*'1,5'.*decimal"),
        (["０．５", "1.25"], "'x' holds numbers"),
        (["$1,200", "$35", "$7"], "'x'.*thousands"),
        ([*map(str, range(21)), "oops"], "'x'.*'oops'.*na_values"),
        ([*map(str, range(21))], "'x' holds numbers.*to_numeric"),
        ([f"2024-01-{day:02}" for day in range(1, 22)], "'x' holds dates.*to_datetime"),
    ],
)
def test_numbers_read_as_text_are_refused(form, cells, message):
    table, y = form({"x": cells}), ["a"] * len(cells)
    with refused(message):
        ta.dataset(table, y)
    assert len(ta.dataset(table, y, nominal=["x"]).schema["x"].levels) == len(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "3", "5more"],
        ["yes", "no", "?"],
        ["05.01.2024", "15.02.2024"],
        [*map(str, range(20)), "other"],
        [*map(str, range(21)), *(f"v{i}" for i in range(21))],
    ],
)
def test_text_with_some_numbers_is_nominal(cells):
    assert set(read(cells * 2).schema["x"].levels) == set(cells)


def test_markers_are_gaps(form):
    table = form({"x": ["1.5", " ?", "-99.0"], "n": [-99, 1, 2], "t": ["p", "?", "q"]})
    data = ta.dataset(table, Y, na_values=["?", -99])
    assert same_numbers(data.matrix, [[1.5, NAN, 0], [NAN, 1, NAN], [NAN, 2, 1]])
    only_x = ta.dataset(table, Y, na_values={"x": "?"})
    assert same_numbers(only_x.matrix, [[1.5, -99, 1], [NAN, 1, 0], [-99, 2, 2]])


def test_declared_levels_keep_their_order():
    assert read(["L", "S"], ordinal={"x": list("SML")}).matrix[:, 0].tolist() == [2, 0]
    assert read([3.0, None, 1.0], ordinal="x").schema["x"] == ta.Ordinal("x", [1, 3])


@pytest.mark.parametrize(
    "labels", [[3, 1, 3], [True, False, True], ["1", "0", "1"], [3.0, 1.0, 3.0]]
)
def test_labels_come_back_in_their_own_type(form, labels):
    table = form({"x": [1, 2, 3], "y": labels})
    predicted = ta.predict(ta.grow(ta.dataset(table, target="y")), table).tolist()
    assert [(type(label), label) for label in predicted] == [(type(v), v) for v in labels]


def test_a_target_of_whole_numbers():
    def numbered(count, **settings):
        return ta.dataset({"x": range(count)}, range(count), **settings)

    assert ta.grow(numbered(20)).schema.classes == tuple(range(20))
    assert ta.grow(numbered(20), criterion=ta.squared_error).schema.classes is None
    assert len(ta.id3(numbered(21)).schema.classes) == 21
    assert ta.grow(numbered(21, task="regression")).schema.classes is None
    with refused("'y' has more than 20.*task="):
        ta.grow(numbered(21))


@pytest.mark.parametrize("labels", [[-1, 2**63 + 1], [2**70, 2**70 + 1], [0] * 1000 + [1]])
def test_large_and_late_labels_are_exact(labels):
    data = ta.dataset({"x": range(len(labels))}, labels)
    assert data.schema.classes == (labels[0], labels[-1])
    assert [data.schema.classes[position] for position in data.y] == labels


def test_several_targets(form):
    table = form({"x": [1, 2], "p": [1, 2], "q": [0.5, 1.5]})
    assert ta.dataset(table, target=["p", "q"]).y.tolist() == [[1, 0.5], [2, 1.5]]
    assert ta.dataset({"x": [1, 2]}, form({"p": [1, 2], "q": [3, 4]})).schema.target == ("p", "q")


def test_the_target_is_never_a_feature():
    frame = pd.DataFrame({"x": [1.0, 2, 3], "y": [5.0, 6, 7], "label": Y})
    assert ta.dataset(frame, frame["label"]).schema.names == ("x", "y")
    schema = ta.dataset(frame[["x", "y"]], [5.0, 6, 7]).schema
    assert (schema.names, schema.target) == (("x", "y"), "y_")


def test_empty_rows_are_dropped(form):
    table = form({"x": [1.5, None, 2.5], "t": ["p", "", "q"], "w": [1, None, 2], "y": [1, None, 2]})
    data = ta.dataset(table, target="y", weights="w")
    assert data.matrix.tolist() == [[1.5, 0], [2.5, 1]]
    assert (data.weights.tolist(), data.schema.classes) == ([1, 2], (1, 2))


def test_weights_and_extras_are_not_features(form):
    table = form({"x": [1, 2, 3], "w": [1, 0, 2], "arm": ["t", None, "c"], "id": [7, 8, 9], "y": Y})
    data = ta.dataset(table, target="y", weights="w", extras="arm", ignore="id")
    assert (data.schema.names, data.weights.tolist()) == (("x",), [1, 0, 2])
    assert data.extras["arm"].tolist() == ["t", None, "c"]


def test_a_pandas_index_is_ignored():
    frame = pd.DataFrame({"x": [1, 2, 3], "t": list("pqp")}, index=[5, 5, 0])
    data = ta.dataset(frame, pd.Series(Y, index=[0, 5, 5]), weights=pd.Series([1, 2, 3], [2, 1, 0]))
    assert data.matrix.tolist() == [[1, 0], [2, 1], [3, 0]]
    assert (data.y.tolist(), data.weights.tolist()) == ([0, 1, 0], [1, 2, 3])


@pytest.mark.parametrize(
    "wrap", [lambda x: x, lambda x: {"x": x[:, 0]}, lambda x: pd.DataFrame(x, copy=False)]
)
@pytest.mark.parametrize("markers", [(), [2]])
def test_the_callers_arrays_are_neither_changed_nor_shared(wrap, markers):
    x, y, w = np.array([[3.0], [2], [1]]), np.array([0.5, 1.5, 2.5]), np.ones(3)
    data = ta.dataset(wrap(x), y, weights=w, extras={"e": w}, na_values=markers)
    ta.predict(ta.grow(data), wrap(x))
    assert (x[:, 0].tolist(), y.tolist(), w.tolist()) == ([3, 2, 1], [0.5, 1.5, 2.5], [1, 1, 1])
    for mine, kept in [(x, data.matrix), (y, data.y), (w, data.weights), (w, data.extras["e"])]:
        assert mine.flags.writeable
        assert not kept.flags.writeable
        assert not np.shares_memory(mine, kept)


def test_taking_rows_keeps_the_schema():
    data = ta.datasets.tax()
    for rows in ([1, 2], slice(1, 3), np.isin(range(10), [1, 2]), pd.Series([1, 2])):
        assert data.take(rows).schema == data.schema
        assert data.take(rows).matrix[:, 2].tolist() == [100, 70]
    assert len(data.take([])) == 0
    with refused("below 10"):
        data.take([10])


def test_a_pickled_dataset_is_still_read_only():
    copy = pickle.loads(pickle.dumps(ta.datasets.tax()))
    assert ta.grow(copy) == ta.grow(ta.datasets.tax())
    assert not copy.matrix.flags.writeable


TABLE = {"age": [1, 2, 3], "sky": list("pqp"), "y": Y}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": None}, "Give the target once"),
        ({"target": "Y"}, "no column 'Y'. Did you mean 'y'"),
        ({"ignore": ["agee"]}, "Did you mean 'age'"),
        ({"target": None, "y": ["a", None, ""]}, r"missing .* 2 rows \(first at position 1\)"),
        ({"target": None, "y": Y[:2]}, "3 rows, but 'y' has 2"),
        ({"target": None, "y": [0.5, 1, np.inf]}, "reaches inf in 1 row"),
        ({"weights": [1, -1, -2]}, "negative in 2 rows"),
        ({"weights": [1, NAN, 1]}, r"NaN\) in 1 row"),
        ({"weights": [0, 0, 0]}, "all zero.* 3 rows"),
        ({"weights": "sky"}, "'sky' hold text"),
        ({"weights": 2}, "'weights' must be a list"),
        ({"task": "regresion"}, "Did you mean 'regression'"),
        ({"task": "regression"}, "'y' holds text.*classification"),
        ({"classes": ["a"]}, "'b' in 1 row, but classes= lists only 'a'"),
        ({"ordinal": ["sky"]}, "'sky' is text.*ordinal="),
        ({"ordinal": {"sky": ["p"]}}, "'q' in 1 row"),
        ({"ordinal": "age", "nominal": "age"}, "declared twice"),
        ({"nominal": "y"}, "'y' is not a feature"),
        ({"feature_names": ["a", "b", "c"]}, "feature_names"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with refused(message):
        ta.dataset(TABLE, **{"target": "y", **settings})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"x": []}), "no rows"),
        ([], "no rows"),
        (pd.DataFrame([[1, 2]] * 3, columns=["x", "x"]), "'x' 2 times"),
        (pa.table([[1, 2, 3]] * 2, names=["x", "x"]), "'x' 2 times"),
        ({"x": [1, 2, 3], "z": [1]}, "'z' has 1 row, but 'x' has 3"),
        ({"x": [1, 2, 3], "z": 1}, "'z' is the single value 1"),
        ({"x": [1, 2, 3], "z": np.array(1)}, "'z' is the single value"),
        ({"x": [[1], [2], [3]]}, r"'x' holds \[1\], a list"),
        ({"x": [([1],), 2, 3]}, "'x' holds .* a tuple"),
        ({"x": np.array([1j, 2, 3])}, "'x' holds 1j"),
        (pl.DataFrame({"x": [[1], [2], [3]]}), "'x' holds"),
        ({"x": [date(2024, 1, 1), 2, 3]}, "'x' mixes kinds"),
        ([[1, 2], [3], [4]], "lists of one length"),
        (np.arange(3), "reshape"),
        (pl.LazyFrame(TABLE), "collect"),
        ("loans.csv", "read_csv"),
    ],
)
def test_bad_tables_are_named(table, message):
    with refused(message):
        ta.dataset(table, Y)


def test_an_identifier_is_refused():
    with refused(r"'x' has 10,001 levels.*ignore=\['x'\]"):
        read([f"row {i}" for i in range(10_001)])


def test_a_long_polars_categorical_lists_only_the_shared_categories_that_it_uses():
    everything = pl.Series(["z", "q", "unused", "p", None] * SHORT, dtype=pl.Categorical)
    some = everything.filter(~everything.is_in(["z", "unused"]).fill_null(False))
    data = ta.dataset({"x": some}, Y * SHORT)
    assert data.schema["x"] == PQ
    assert same_numbers(data.matrix[:, 0], [1, 0, NAN] * SHORT)


@pytest.mark.parametrize("n_rows", [1, 9, 40_000])
def test_a_frames_text_columns_are_read_as_each_would_be_alone(n_rows):
    random = np.random.default_rng(0)
    pools = [["b", "a"], ["a", None, "c"], [None], ["d ", "d", ""], ["b"]]
    cells = {f"c{i}": random.choice(np.array(pools[i % 5], object), n_rows) for i in range(35)}
    frame = pd.DataFrame({name: pd.array(own, "str") for name, own in cells.items()})
    frame, y = pd.concat([frame[:1], frame[1:]]).assign(x=0.5), np.arange(n_rows) + 0.25
    data = ta.dataset(frame, y)
    for column, name in enumerate(frame):
        alone = ta.dataset(frame[[name]], y)
        assert alone.schema.features == (data.schema[name],)
        assert same_numbers(data.matrix[:, column], alone.matrix[:, 0])
