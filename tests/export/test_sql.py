import itertools
import math
import sqlite3
import sys
from datetime import date, datetime, time, timedelta

import duckdb
import numpy as np
import pyarrow
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import treealg as ta
from tests.export import specimens
from tests.export.specimens import stump
from treealg import strategies
from treealg.io.sql import expression
from treealg.io.sql import values as sql_values
from treealg.io.sql.syntax import double, identifier

X = ta.Continuous("x")
DUCK = duckdb.connect(config={"threads": 1})


def in_sqlite(expressions, table):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t ({', '.join(map(identifier, table))})")
    cells = [
        [c.isoformat() if isinstance(c, date | time) else c for c in v] for v in table.values()
    ]
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(table))})", zip(*cells))
    rows = database.execute(f"SELECT {', '.join(expressions)} FROM t").fetchall()
    database.close()
    return list(map(list, zip(*rows)))


def in_duckdb(expressions, table):
    DUCK.execute("DROP TABLE IF EXISTS t")
    DUCK.from_arrow(pyarrow.table(table)).create("t")
    return list(map(list, zip(*DUCK.execute(f"SELECT {', '.join(expressions)} FROM t").fetchall())))


@pytest.fixture(params=[in_sqlite, in_duckdb], scope="module")
def run(request):
    return request.param


def columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def assert_agrees(run, tree, table, proba=True):
    classes = tree.schema.classes[:3] if tree.schema.classes and proba else ()
    labels, *shares = run([ta.to_sql(tree, c) for c in (None, *classes)], table)
    expected = ta.predict(tree, table).tolist()
    assert labels == (expected if tree.schema.classes else pytest.approx(expected, abs=1e-12))
    if shares:
        np.testing.assert_allclose(shares, ta.predict_proba(tree, table).T[:3], atol=1e-12)


@given(st.data())
def test_random_trees_in_duckdb(data):
    tree = data.draw(strategies.trees(linear=True))
    if tree.schema.classes and data.draw(st.booleans()):
        size = len(tree.schema.classes)
        costs = st.lists(st.integers(0, 3), min_size=size, max_size=size)
        loss = data.draw(st.lists(costs, min_size=size, max_size=size))
        tree = ta.Tree(evolve(tree.schema, loss=loss), tree.root)
    rows = data.draw(strategies.rows(tree.schema))
    known = data.draw(strategies.rows(tree.schema, gaps=False, max_size=1))  # Types the columns.
    assert_agrees(in_duckdb, tree, columns(rows + known))


def test_a_gap_mixes_the_leaves(run):
    tree = ta.grow(ta.dataset({"x": [0] * 6 + [1] * 4}, list("aaaabbbbbb")))
    found = run([ta.to_sql(tree, c) for c in ("a", "b", None)], {"x": [None, math.nan, 1.0]})
    assert found == [pytest.approx([0.4, 0.4, 0]), pytest.approx([0.6, 0.6, 1]), ["b"] * 3]


@pytest.mark.parametrize("routing", ["fractional", "majority", "surrogate", "branch"])
def test_gaps_unseen_levels_and_stray_spaces(run, routing):
    cells = [["red", "blue", "grey", None], [1.0, 2.0, 3.0, None], [1, 2, 3], [False, True]]
    names, random = ["c", "x", "n", "b"], np.random.default_rng(0)
    table = {
        name: [some[i] for i in random.integers(len(some), size=60)]
        for name, some in zip(names, cells)
    }
    data = ta.dataset(table, random.choice(list("pqr"), 60), nominal=["n"])
    tree = ta.grow(data, routing=routing, max_leaf_nodes=14)
    others = [["green", " red ", ""], [math.inf], [7, None], [None]]
    rows = itertools.product(*map(list.__add__, cells, others))
    assert_agrees(run, tree, dict(zip(names, map(list, zip(*rows)))))


@pytest.mark.parametrize("others", [1, 12])
def test_any_white_space_around_a_level_or_a_marker_is_ignored(run, others):
    spaces = [c for c in map(chr, range(sys.maxunicode + 1)) if c.isspace()]
    groups = [["a b", *map(str, range(others))], ["z\t"]]
    feature = ta.Nominal("x", [*groups[0], *groups[1]])
    tree = stump(feature, ta.Partition("x", groups), [1.0, 2.0], [0.5, 0.5])
    cells = [f"{space}{level}{space}\r\n" for space in spaces for level in ("a b", "z", "")]
    assert run([ta.to_sql(tree)], {"x": [*cells, "a\tb"]}) == [[*[1, 2, 1.5] * len(spaces), 1.5]]
    assert_agrees(run, tree, {"x": cells})
    marked = stump(ta.Continuous("x", na_values=["?"]), ta.Threshold("x", 0), "lrg", [0, 0, 1])
    assert run([ta.to_sql(marked)], {"x": ["?\t", "\xa0", "1\r\n"]}) == [list("ggr")]


@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize(("lead", "label"), [(0, "a"), (1e-10, "a"), (1e-8, "b")])
@pytest.mark.parametrize("has_loss", [False, True])
@pytest.mark.parametrize("repeated", [0, sql_values.MOST_REPEATED])
def test_the_earlier_class_wins_a_tie(run, classes, lead, label, has_loss, repeated, monkeypatch):
    monkeypatch.setattr(sql_values, "MOST_REPEATED", repeated)
    certain, shares = np.eye(len(classes)), [0.5 - lead, 0.5 + lead]
    loss = 1 - certain if has_loss else None
    tree = stump(X, ta.Threshold("x", 0), certain[:2], shares, classes=list(classes), loss=loss)
    assert ta.predict(tree, {"x": None})[0] == label
    assert run([ta.to_sql(tree)], {"x": [None, 0.0, 1.0]}) == [[label, "a", "b"]]


def test_a_row_on_the_threshold_goes_left(run):
    tree = ta.grow(ta.dataset({"x": [0.1, 0.2]}, ["a", "b"]))
    cut = tree.root.test.threshold
    assert run([ta.to_sql(tree)], {"x": [cut, math.nextafter(cut, 1)]}) == [["a", "b"]]


def test_every_float_is_read_exactly(run):
    random = np.random.default_rng(0)
    bits = random.integers(0, 2**63 - 2**52, 1500).view(float)
    usual = random.normal(size=4000) * 10.0 ** random.integers(-9, 9, 4000)
    edges = [0.0, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 1e23, -math.inf]
    numbers = [*bits.tolist(), *usual.tolist(), *usual.round(6).tolist(), *edges]
    for first in range(0, len(numbers), 1000):
        some = numbers[first : first + 1000]
        assert [found for (found,) in run(list(map(double, some)), {"x": [0]})] == some


def test_extreme_thresholds_and_large_integers(run):
    tree = ta.grow(ta.dataset({"x": [-math.inf, 0, 1e308, 1.7e308, math.inf]}, list("abcde")))
    assert_agrees(run, tree, {"x": [-math.inf, -1e308, 1e308, 1.7e308, math.inf, None]})
    assert_agrees(run, stump(X, ta.Threshold("x", 2**53)), {"x": [2**53 + 1, 2**53 + 2]})


def test_an_oblique_sum_is_rounded_and_lost_as_in_predict(run):
    schema = ta.Schema(map(ta.Continuous, "xyz"))
    test = ta.Linear({"x": 1, "y": 1, "z": 1}, 0.6)
    tree = ta.Tree(schema, ta.Split(test, map(ta.Leaf, "lrg"), ta.Routing([0, 0, 1])))
    table = {"x": [0.1, 0.3, math.inf, 0], "y": [0.2, 0.2, -math.inf, None], "z": [0.3, 0.1, 0, 0]}
    assert run([ta.to_sql(tree)], table) == [ta.predict(tree, table).tolist()] == [list("rlgg")]


@pytest.mark.parametrize(
    "moments",
    [
        [date(2020, 1, day) for day in (1, 3, 2, 4)],
        [datetime(999, 1, 1, hour) for hour in (0, 2, 1, 3)],
        [datetime(2020, 1, 1) + timedelta(microseconds=n) for n in (0, 500_000, 250_000, 250_001)],
        [time(1), time(3), time(2), time(2, 0, 0, 1)],
    ],
)
def test_dates_and_times(run, moments):
    tree = ta.grow(ta.dataset({"x": moments[:2]}, ["a", "b"]))
    assert run([ta.to_sql(tree)], {"x": [*moments, None]}) == [list("ababa")]


@pytest.mark.parametrize(("unit", "moment"), [("datetime", date(2020, 1, 1)), ("time", time(1))])
@pytest.mark.parametrize("threshold", [-math.inf, -1, 86_400e6, 1e30])
def test_thresholds_beyond_the_clock(run, unit, moment, threshold):
    tree = stump(ta.Continuous("x", unit), ta.Threshold("x", threshold))
    assert_agrees(run, tree, {"x": [moment]})


@pytest.mark.parametrize("cells", [["1", "?", "-999", "", "5.5"], [1.0, -999.0, 5.5]])
@pytest.mark.parametrize("nominal", [[], ["x"]])
def test_markers_are_gaps(run, cells, nominal):
    data = ta.dataset({"x": [1, 1, 5.5]}, list("aab"), na_values=["?", -999], nominal=nominal)
    assert_agrees(run, ta.grow(data), {"x": cells})


def test_what_predict_refuses_is_null(run):
    table, test = {"x": [0.0, 1.0, None]}, ta.Threshold("x", 0)
    for tree in stump(X, test), stump(X, test, routing=[0.5, 0.5]):
        with pytest.raises(ta.TreeAlgError):
            ta.predict(tree, table)
        assert run([ta.to_sql(tree)], table) == [["a", "b", None]]


@pytest.mark.parametrize("values", [(False, True), (3, 7), (0.1, math.inf), ("it's", None)])
def test_answers_keep_their_type(run, values):
    tree = stump(X, ta.Threshold("x", 0), values)
    assert run([ta.to_sql(tree)], {"x": [0, 1]}) == [list(values)]


def test_a_class_that_is_false_or_absent(run):
    tree = stump(X, ta.Threshold("x", 0), [(1, 0), (1, 0)], [0.5, 0.5], classes=[False, True])
    assert run([ta.to_sql(tree, False), ta.to_sql(tree, True)], {"x": [0]}) == [[1], [0]]


def test_a_rule_list(run):
    cells = [-math.inf, 0.0, 1.0, 2.0, 3.0, None]
    rows = itertools.product(cells, cells, ["r", "g", "b", "new", None])
    table = dict(zip("xwc", map(list, zip(*rows))))
    assert set(ta.predict(specimens.rule_list(), table)) == set(range(6))
    assert_agrees(run, specimens.rule_list(), table)


def test_awkward_names_stay_text(run):
    rows = [*specimens.awkward_rows(), dict.fromkeys(specimens.AWKWARD)]
    table = {name.replace("\n", " "): cells for name, cells in columns(rows).items()}
    tree = ta.id3(ta.dataset(table, [*specimens.AWKWARD, "z", "z"], weights=[*[1] * 11, 0]))
    assert_agrees(run, tree, table)


def test_features_are_not_hidden_by_the_names_of_sums(run, monkeypatch):
    monkeypatch.setattr(sql_values, "MOST_REPEATED", 0)
    feature, test = ta.Continuous("M0"), ta.Threshold("M0", 0)
    tree = stump(feature, test, np.eye(3)[1:], [0.4, 0.6], classes=list("abc"))
    assert_agrees(run, tree, {"M0": [0, 1, None]})


@pytest.mark.parametrize("routing", ["fractional", "majority"])
def test_depth_3000(run, routing):
    tree = specimens.deep(routing)
    assert len(ta.to_sql(tree)) < 500 * tree.n_leaves
    assert_agrees(run, tree, {"x": [0, 1, 1500, 1501, 2998, 2999, None]}, proba=False)


def test_c45_on_adult(run, reference):
    table = reference.frame("adult").iloc[::16]
    assert table.isna().any(axis=None)
    table = table.astype(object).where(table.notna(), None).to_dict("list")
    assert_agrees(run, ta.c45(reference.dataset("adult")), table, proba=False)


def test_the_default_limit_has_room_for_a_full_tree_of_adult(reference):
    assert len(ta.to_sql(ta.grow(reference.dataset("adult")))) > expression.MAX_SIZE / 2


def levelled(*levels):
    return stump(ta.Nominal("x", levels), ta.Partition("x", levels))


def named(*names, unit=None):
    test = ta.Linear(dict.fromkeys(names, 1), 0)
    schema = ta.Schema([ta.Continuous(name, unit) for name in names])
    return ta.Tree(schema, ta.Split(test, map(ta.Leaf, "ab")))


@pytest.mark.parametrize(
    ("tree", "settings", "message"),
    [
        (stump(ta.Continuous("x", "utc"), ta.Threshold("x", 0)), {}, "'x', which holds dates with"),
        (stump(ta.Continuous("x", "duration"), ta.Threshold("x", 0)), {}, "holds durations"),
        (named("x", unit="datetime"), {}, "adds up the dates or times in 'x'"),
        (named(*map(str, range(401))), {}, "401 terms"),
        (named("age", "Age"), {}, "cannot tell 'age', 'Age' apart"),
        (named("True"), {}, "column 'True'"),
        (named(""), {}, "empty name"),
        (named("a\rb"), {}, "unprintable character in its name"),
        (levelled("a", "b\0"), {}, "has a NUL"),
        (levelled("a", 1), {}, "mix text and numbers"),
        (levelled("a", "a "), {}, "differ only in the white space"),
        (stump(X, ta.Threshold("x", 0), [(1, 2), (3, 4)]), {}, "predicts several"),
        (stump(X, ta.Threshold("x", 0), ["a", 1]), {}, "has one type"),
        (stump(X, ta.Threshold("x", 0), [1, 2]), {"proba": 1}, "Leave out proba="),
        (stump(X, ta.Threshold("x", 0), classes=["a", "b"]), {"proba": "A"}, "Did you mean 'a'"),
        (stump(X, ta.Threshold("x", 0)), {"max_size": 20}, "longer than max_size=20"),
    ],
)
def test_refusals(tree, settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.to_sql(tree, **settings)


def test_the_longest_oblique_test_runs(run):
    tree = named(*map(str, range(400)))
    assert_agrees(run, tree, {name: [-1, 1] for name in tree.schema.names})


@pytest.mark.parametrize("repeated", [0, math.inf])
def test_the_deepest_brackets_fit_sqlite_s_parser(repeated, monkeypatch):
    """A subquery of long sums of long products, over surrogates with markers and many levels."""
    monkeypatch.setattr(sql_values, "MOST_REPEATED", repeated)
    levels, names = list(range(300)), [f"x{i}" for i in range(10)]
    features = [ta.Continuous(name, na_values=["?", *range(-9, 0)]) for name in names]
    schema = ta.Schema([*features, ta.Nominal("n", levels, na_values=["?"])], classes=list("abc"))
    stand_ins = [
        ta.Surrogate(ta.Partition("n", [levels[:40], levels[40:]]), [0, None]),
        ta.Surrogate(ta.Linear({"x0": 1, "x1": 1e-300}, 0), [0, 1]),
    ]
    node = ta.Leaf([0.2, 0.3, 0.5])
    for depth in range(80):
        routing = ta.Routing([0.1, 0.9], stand_ins if depth == 79 else ())
        node = ta.Split(
            ta.Threshold(names[depth % 10], -depth), [ta.Leaf([1, 0, 0]), node], routing
        )
    assert_agrees(in_sqlite, ta.Tree(schema, node), {n: [None, 1] for n in schema.names})


def test_the_size_limit_is_inclusive():
    tree = ta.id3(ta.datasets.play_tennis())
    sql = ta.to_sql(tree)
    assert ta.to_sql(tree, max_size=len(sql)) == sql
    with pytest.raises(ta.TreeAlgError, match="route_missing"):
        ta.to_sql(tree, max_size=len(sql) - 1)


@pytest.mark.parametrize("declared", ["", "TEXT", "REAL"])
def test_an_imported_csv_s_blank_is_a_gap_in_sqlite(declared):
    tree = stump(X, ta.Threshold("x", 9.5), "lrg", [0, 0, 1])
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t (x {declared})")
    database.execute("INSERT INTO t VALUES ('9'), ('10'), ('')")
    assert database.execute(f"SELECT {ta.to_sql(tree)} FROM t").fetchall() == [*zip("lrg")]
    database.close()


def test_c45_rules_after_a_round_trip_through_json(run, reference):
    data, frame = reference.dataset("labor"), reference.frame("labor")
    rules = ta.c45_rules(ta.c45(data, prune=False), data=data)
    assert isinstance(rules.root.test, ta.RuleList)
    assert ta.from_json(ta.to_json(rules)) == rules
    assert_agrees(run, rules, frame.astype(object).where(frame.notna(), None).to_dict("list"))


@pytest.mark.parametrize("name", ["age", "Größe", "色泽"])
@pytest.mark.parametrize("cells", [[1, 1, 2], ["p", "p", "q"]])
@pytest.mark.parametrize("routing", ["fractional", "majority"])
def test_an_absent_column_is_null_in_sqlite(name, cells, routing):
    tree = ta.grow(ta.dataset({name: cells}, list("aab")), routing=routing)
    assert in_sqlite([ta.to_sql(tree)], {"other": cells}) == [[None] * 3]
    assert in_sqlite([ta.to_sql(tree)], {name: [*cells, None]}) == [list("aaba")]


@pytest.mark.parametrize(("name", "cell"), [("x", "x"), ("色", "色"), ("1", 1)])
def test_a_cell_may_spell_its_column_s_name(run, name, cell):
    assert_agrees(run, ta.grow(ta.dataset({name: [cell, cell * 2]}, ["a", "b"])), {name: [cell]})


@pytest.mark.parametrize("odd", ["it's", "c|d", "|~^#"])
def test_many_levels_match_only_whole(run, odd):
    groups = [["a", "b", "ab", "\xe9", "%", *"uvw", odd], ["z"]]
    feature, test = ta.Nominal("x", [*groups[0], "z"]), ta.Partition("x", groups)
    tree = stump(feature, test, [1.0, 2.0], [0.5, 0.5])
    cells = ["a", " ab", "e\u0301", odd, "z", "a|b", "a~b", "|a", "|", "", "A", "c", None]
    assert run([ta.to_sql(tree)], {"x": cells}) == [[1, 1, 1, 1, 2, *[1.5] * 5, 1, 1.5, 1.5]]
    assert_agrees(run, tree, {"x": cells})


@pytest.mark.parametrize(
    ("levels", "markers", "cells"),
    [
        (["red", "Dark Blue."], [], ["Red", "RED.", " rEd ", "red..", "dark blue", ".", "reds"]),
        (["Größe", "ΟΔΟΣ", "été"], [], ["größe", "GRÖSSE", "οδος", "Été.", "ÉTÉ", "ete"]),
        (["a", "A", "red"], [], ["a", "A", "Red", "red."]),
        (["na", "red"], ["NA"], ["na", "NA", "RED"]),
        ([".", "1", "是"], [], [".", "..", "1.", "1.0", "是."]),
    ],
)
def test_a_level_may_have_another_case_or_a_full_stop(run, levels, markers, cells):
    feature, count = ta.Nominal("x", levels, na_values=markers), len(levels)
    tree = stump(feature, ta.Partition("x", levels), range(count + 1), [0] * count + [1])
    assert_agrees(run, tree, {"x": [*levels, *cells]})


def test_the_text_is_printable_and_survives_a_file(run, tmp_path):
    levels = ["a\rb", "a\r\nb", "a\nb", 'it\'s\t\\ "so"', "a\x7f\U000e0001é"]
    classes = [f"{level}\r" for level in levels]
    tree = stump(ta.Nominal("x", levels, na_values=["?\a"]), ta.Partition("x", levels), classes)
    (tmp_path / "tree.sql").write_text(ta.to_sql(tree), encoding="utf-8")
    sql = (tmp_path / "tree.sql").read_text(encoding="utf-8")
    assert sql == ta.to_sql(tree) and sql.replace("\n  ", "").replace("\nEND", "").isprintable()
    assert run([sql], {"x": [*classes, "?\a"]}) == [[*classes, None]]


def test_a_label_out_of_three_keeps_the_order_of_rows_on_several_threads():
    data = ta.dataset({"x": [0, 1, 2]}, list("abc"))
    table = {"x": np.random.default_rng(0).random(50_000) * 2}
    with duckdb.connect(config={"threads": 4}) as database:
        database.from_arrow(pyarrow.table(table)).create("t")
        found = database.execute(f"SELECT {ta.to_sql(ta.grow(data))} FROM t").fetchall()
    assert [label for (label,) in found] == ta.predict(ta.grow(data), table).tolist()
