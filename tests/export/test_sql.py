"""The SQL in real databases. TREEALG_DATABASES names servers to try in place of the embedded."""

import itertools
import math
import re
import sqlite3
import sys
from datetime import date, datetime, time, timedelta

import duckdb
import numpy as np
import pyarrow
import pytest
from attrs import evolve
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import treealg as ta
from tests.export import databases, specimens
from tests.export.databases import CHOSEN, NAMES, assert_agrees, in_duckdb, in_sqlite, storable
from tests.export.specimens import stump
from treealg import strategies
from treealg.io.sql import expression
from treealg.io.sql.dialects import COMMON, DIALECTS
from treealg.io.sql.syntax import double

X = ta.Continuous("x")
ROUTINGS = ["fractional", "majority", "surrogate", "branch"]

common = pytest.mark.parametrize("embedded", [in_sqlite, in_duckdb], ids=["sqlite", "duckdb"])


@pytest.fixture(params=CHOSEN or databases.EMBEDDED, scope="module")
def run(request):
    with databases.started(request.param) as database:
        yield database


def by_default_only(run, *names):
    """Slow tests run in the other embedded databases when TREEALG_DATABASES names them."""
    if not CHOSEN and run not in map(databases.EMBEDDED.get, names):
        pytest.skip("slow here; name the database in TREEALG_DATABASES")


def columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def answer_or_none(model, row):
    try:
        return ta.predict(model, row).tolist()[0]
    except ta.BadValueError:
        return None


ANY = {"routings": (*strategies.ROUTINGS, "refuse"), "linear": True}
MODELS = {
    "tree": strategies.trees(**ANY),
    "rules": strategies.trees(**ANY).map(ta.rules),
    "sum": strategies.ensembles(**ANY),
}


@pytest.mark.parametrize("kind", MODELS)
@settings(max_examples=settings().max_examples // 5)
@given(data=st.data())
def test_random_models(run, kind, data):
    """Most are forced into a form that only larger trees take: flat, or with names."""
    model = data.draw(MODELS[kind])
    if kind == "tree" and model.schema.classes and data.draw(st.booleans()):
        size = len(model.schema.classes)
        costs = st.lists(st.integers(0, 3), min_size=size, max_size=size)
        loss = data.draw(st.lists(costs, min_size=size, max_size=size))
        model = ta.Tree(evolve(model.schema, loss=loss), model.root)
    assume(run.dialect != "mysql" or '"float"' not in ta.to_json(model))
    rows = data.draw(strategies.rows(model.schema, extremes=run.dialect in (None, *NAMES[:2])))
    rows += data.draw(strategies.rows(model.schema, gaps=False, extremes=False, max_size=1))
    expected = [answer_or_none(model, row) for row in rows]
    with pytest.MonkeyPatch.context() as patch:
        form = data.draw(st.sampled_from(["named", "flat", "shortest"]))
        if form != "shortest":
            patch.setattr("treealg.io.sql.groups.FEWEST_REPEATS", -math.inf)
            patch.setattr("treealg.io.sql.groups.FEWEST_MEMBERS", 1)
        if form == "named":
            patch.setattr(expression, "_clearer", lambda nested, weighted: weighted)
        if form == "flat":
            patch.setattr("treealg.io.sql.weights.MOST_LEAVES", 0)
            patch.setattr(
                "treealg.io.sql.trees.CASE_DEPTH", DIALECTS.get(run.dialect, COMMON).depth
            )
            patch.setattr("treealg.io.sql.trees.SUM_DEPTH", DIALECTS.get(run.dialect, COMMON).depth)
        (found,) = run(model, columns(rows))
        assert found == (expected if model.schema.classes else pytest.approx(expected, abs=1e-12))
        if expected[-1] is not None:  # That row gives each column its type.
            accepted = [row for row, answer in zip(rows, expected) if answer is not None]
            assert_agrees(run, model, columns(accepted))


def test_a_gap_mixes_the_leaves(run):
    tree = ta.grow(ta.dataset({"x": [0] * 6 + [1] * 4}, list("aaaabbbbbb")))
    found = run(tree, {"x": [None, math.nan, 1.0]}, "a", "b", None)
    assert found == [pytest.approx([0.4, 0.4, 0]), pytest.approx([0.6, 0.6, 1]), ["b"] * 3]


LEARNERS = {
    "tree": lambda data, routing: ta.grow(data, routing=routing, max_leaf_nodes=14),
    "rules": lambda data, routing: ta.rules(ta.grow(data, routing=routing, max_leaf_nodes=6)),
    "forest": lambda data, routing: ta.forest(data, n_trees=2, routing=routing, max_depth=2),
    "boost": lambda data, routing: ta.boost(data, n_trees=2, routing=routing, max_depth=2),
}


@pytest.mark.parametrize("routing", ROUTINGS)
@pytest.mark.parametrize("learner", LEARNERS if CHOSEN else ["tree"])
def test_gaps_unseen_levels_and_awkward_names(run, learner, routing):
    cells = [["red", "it's\\", "A", "a", None], [1.0, 2.0, 3.0, None], [1, 2, 3], [False, True]]
    names, random = ['c"`\\', "x.y z", "select", "色"], np.random.default_rng(0)
    table = {
        name: [some[i] for i in random.integers(len(some), size=60)]
        for name, some in zip(names, cells)
    }
    nominal = {names[0]: cells[0][:-1], names[2]: cells[2]}
    data = ta.dataset(
        table, random.choice(["p\\", "P", "p"], 60), nominal=nominal, classes=["p\\", "P", "p"]
    )
    others = [["réd", " red \r", "RED", ""], [math.inf, math.nan], [7, None], [None]]
    rows = itertools.product(*map(list.__add__, cells, others))
    table = dict(zip(names, map(list, zip(*rows))))
    assert_agrees(run, LEARNERS[learner](data, routing), table, blind=True)


@pytest.mark.parametrize(
    "levels", [["a", "A"], ["rose", "z"], ["e", "é", "É"], ["a", "b", *"ABCDE"]]
)
@pytest.mark.parametrize("whole", [False, True])
def test_a_blind_collation_tells_levels_apart(run, levels, whole):
    groups = [levels[::2], levels[1::2]]
    shares = [0, 0, 1] if whole else [0.25, 0.75]
    values = [1.0, 2.0, 3.0][: len(shares)]
    tree = stump(ta.Nominal("x", levels), ta.Partition("x", groups), values, shares)
    assert_agrees(run, tree, {"x": [*levels, "rosé", "ROSE", "á", "è", None]}, blind=True)


@pytest.mark.parametrize(
    ("feature", "cells"),
    [
        (ta.Nominal("x", ["a", "b"], other="a", na_values=["?"]), ["a", "B", "z", "", " ?", None]),
        (ta.Nominal("x", [1, 2, "rest"], other="rest"), [1.0, 2.0, 2.5, math.nan, None]),
        (ta.Nominal("x", [0, 2], truncates=True), [-0.5, 0.7, 1.5, 2.7, math.nan, None]),
    ],
)
def test_features_that_read_cells_their_own_way(run, feature, cells):
    test = ta.Partition("x", [feature.levels[:1], feature.levels[1:]])
    assert_agrees(run, stump(feature, test, [0.0, 4.0], [0.75, 0.25]), {"x": cells})


def test_a_finite_feature_refuses_infinity(run):
    tree = stump(ta.Continuous("x", finite=True), ta.Threshold("x", 0), "lrg", [0, 0, 1])
    table = storable(run, {"x": [1.0, math.nan, math.inf, -math.inf]})
    assert run(tree, table) == [["r", "g", None, None][: len(table["x"])]]


@pytest.mark.parametrize("link", ["logistic", "softmax", "softplus"])
def test_huge_margins_do_not_overflow(run, link):
    member = stump(X, ta.Threshold("x", 0), [-5e3, 5e3], [0.5, 0.5])
    classes = {"logistic": "ab", "softmax": "abc"}.get(link)
    schema = ta.Schema([X], classes=classes and list(classes))
    outputs = [1] if link == "softmax" else None
    model = ta.Ensemble([member], link=link, outputs=outputs, schema=schema)
    assert_agrees(run, model, {"x": [0, 1, None]})


def test_a_small_leaf_keeps_its_digits_beside_a_huge_one(run):
    halves = ta.Routing([0.5, 0.5])
    small = ta.Split(ta.Threshold("x", 1), [ta.Leaf(0.1), ta.Leaf(0.2)], halves)
    root = ta.Split(ta.Threshold("x", 0), [ta.Leaf(1e20), small], halves)
    assert run(ta.Tree(ta.Schema([X]), root), {"x": [0, 1, 2]}) == [[1e20, 0.1, 0.2]]


@pytest.mark.parametrize("others", [1, 12])
@common
def test_any_white_space_around_a_level_or_a_marker_is_ignored(embedded, others):
    spaces = [c for c in map(chr, range(sys.maxunicode + 1)) if c.isspace()]
    groups = [["a b", *map(str, range(others))], ["z\t"]]
    feature = ta.Nominal("x", [*groups[0], *groups[1]])
    tree = stump(feature, ta.Partition("x", groups), [1.0, 2.0], [0.5, 0.5])
    cells = [f"{space}{level}{space}\r\n" for space in spaces for level in ("a b", "z", "")]
    assert embedded(tree, {"x": [*cells, "a\tb"]}) == [[*[1, 2, 1.5] * len(spaces), 1.5]]
    assert_agrees(embedded, tree, {"x": cells})
    marked = stump(ta.Continuous("x", na_values=["?"]), ta.Threshold("x", 0), "lrg", [0, 0, 1])
    assert embedded(marked, {"x": ["?\t", "\xa0", "1\r\n"]}) == [list("ggr")]


@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize(("lead", "label"), [(0, "a"), (1e-10, "a"), (1e-8, "b")])
@pytest.mark.parametrize("has_loss", [False, True])
def test_the_earlier_class_wins_a_tie(run, classes, lead, label, has_loss):
    certain, shares = np.eye(len(classes)), [0.5 - lead, 0.5 + lead]
    loss = 1 - certain if has_loss else None
    tree = stump(X, ta.Threshold("x", 0), certain[:2], shares, classes=list(classes), loss=loss)
    assert ta.predict(tree, {"x": None})[0] == label
    assert run(tree, {"x": [None, 0.0, 1.0]}) == [[label, "a", "b"]]


def test_a_row_on_the_threshold_goes_left(run):
    tree = ta.grow(ta.dataset({"x": [0.1, 0.2]}, ["a", "b"]))
    cut = tree.root.test.threshold
    assert run(tree, {"x": [cut, math.nextafter(cut, 1)]}) == [["a", "b"]]


@pytest.mark.parametrize("shares", [[1, 0], [0, 1], [0.5, 0.5]])
def test_narrow_types_are_compared_as_float64(run, shares):
    single = "REAL" if run.dialect == "postgres" else "FLOAT"
    whole = "SIGNED" if run.dialect == "mysql" else "INT"
    cells = [f"CAST(0.1 AS {single})", "CAST(0.1 AS DECIMAL(5, 2))", f"CAST(1 AS {whole})"]
    sql = ta.to_sql(stump(X, ta.Threshold("x", 0.1), [0.0, 1.0], shares), dialect=run.dialect)
    found = run.values([f"(SELECT {sql} FROM (SELECT {c} AS x) AS s)" for c in cells], {"y": [0]})
    has_float32 = run.select is not in_sqlite.select
    assert found == [[has_float32], [0], [1]]


def test_every_float_is_read_exactly(run):
    random = np.random.default_rng(0)
    bits = random.integers(0, 2**63 - 2**52, 1500).view(float)
    usual = random.normal(size=4000) * 10.0 ** random.integers(-9, 9, 4000)
    edges = [0.0, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 1e23, -math.inf]
    numbers = [*bits.tolist(), *usual.tolist(), *usual.round(6).tolist(), *edges]
    sql = DIALECTS.get(run.dialect, COMMON)
    for first in range(0, len(numbers), 1000):
        some = storable(run, {"x": numbers[first : first + 1000]})["x"]
        texts = [sql.result.format(double(sql, number)) for number in some]
        assert [found for (found,) in run.values(texts, {"x": [0]})] == some


def test_extreme_thresholds_and_large_integers(run):
    table = storable(run, {"x": [-math.inf, 0, 1e308, 1.7e308, math.inf], "y": list("abcde")})
    tree = ta.grow(ta.dataset(table, target="y"))
    assert_agrees(run, tree, {"x": [-math.inf, -1e308, 1e308, 1.7e308, math.inf, None]})
    assert_agrees(run, stump(X, ta.Threshold("x", 2**53)), {"x": [2**53 + 1, 2**53 + 2]})


def test_an_oblique_sum_is_rounded_and_lost_as_in_predict(run):
    schema = ta.Schema(map(ta.Continuous, "xyz"))
    test = ta.Linear({"x": 1, "y": 1, "z": 1}, 0.6)
    tree = ta.Tree(schema, ta.Split(test, map(ta.Leaf, "lrg"), ta.Routing([0, 0, 1])))
    table = {"x": [0.1, 0.3, math.inf, 0], "y": [0.2, 0.2, -math.inf, None], "z": [0.3, 0.1, 0, 0]}
    assert ta.predict(tree, table).tolist() == list("rlgg")
    assert_agrees(run, tree, table)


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
    assert run(tree, {"x": [*moments, None]}) == [list("ababa")]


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
        assert run(tree, table) == [["a", "b", None]]


def test_a_label_that_a_gap_would_divide_is_null_unless_a_surrogate_places_it(run):
    routing = ta.Routing([0.5, 0, 0.5], [ta.Surrogate(ta.Threshold("w", 0), [2, 0])])
    root = ta.Split(ta.Threshold("x", 0), map(ta.Leaf, "lrg"), routing)
    tree = ta.Tree(ta.Schema([X, ta.Continuous("w")]), root)
    assert run(tree, {"x": [1, None, None, None], "w": [0, 0, 1, None]}) == [[*"rgl", None]]


@pytest.mark.parametrize("values", [(False, True), (3, 7), (0.1, math.inf), ("it's", None)])
def test_answers_keep_their_type(run, values):
    tree = stump(X, ta.Threshold("x", 0), values)
    if run.dialect == "mysql" and math.inf in values:
        with pytest.raises(ta.TreeAlgError, match="MySQL has no infinity"):
            run(tree, {"x": [0, 1]})
    else:
        assert run(tree, {"x": [0, 1]}) == [list(values)]


def test_a_class_that_is_false_or_absent(run):
    tree = stump(X, ta.Threshold("x", 0), [(1, 0), (1, 0)], [0.5, 0.5], classes=[False, True])
    assert run(tree, {"x": [0]}, False, True) == [[1], [0]]


def test_a_rule_list(run):
    cells = [-math.inf, 0.0, 1.0, 2.0, 3.0, None]
    rows = itertools.product(cells, cells, ["r", "g", "b", "new", None])
    table = dict(zip("xwc", map(list, zip(*rows))))
    assert set(ta.predict(specimens.rule_list(), table)) == set(range(6))
    rules = specimens.rule_list()
    if run.dialect == "mysql":
        rules = ta.from_json(ta.to_json(rules).replace('{"float":"-inf"}', "-9.0"))
    assert_agrees(run, rules, table)


def test_awkward_names_stay_text(run):
    rows = [*specimens.awkward_rows(), dict.fromkeys(specimens.AWKWARD)]
    table = {name.replace("\n", " "): cells for name, cells in columns(rows).items()}
    tree = ta.id3(ta.dataset(table, [*specimens.AWKWARD, "z", "z"], weights=[*[1] * 11, 0]))
    assert_agrees(run, tree, table)


@pytest.mark.parametrize("name", ["i", "p", "P1"])
def test_features_are_not_hidden_by_the_names_of_sums(run, name):
    feature, test = ta.Continuous(name), ta.Threshold(name, 0)
    tree = stump(feature, test, np.eye(3)[1:], [0.4, 0.6], classes=list("abc"))
    assert_agrees(run, tree, {name: [0, 1, None]})


@pytest.mark.parametrize("routing", ["fractional", "majority"])
def test_depth_3000(run, routing):
    """Spark gets 200 levels, as it takes many minutes over the sum for 3,000."""
    by_default_only(run, "sqlite", "common-sqlite", "common-duckdb")
    tree = specimens.deep(routing, 200) if run.dialect == "spark" else specimens.deep(routing)
    assert len(ta.to_sql(tree, dialect=run.dialect)) < 500 * tree.n_leaves
    assert_agrees(run, tree, {"x": [0, 1, 1500, 1501, 2998, 2999, None]}, proba=False)


@pytest.mark.parametrize("shares", specimens.LADDER_SHARES)
def test_the_deepest_nesting_fits_the_parser(run, shares):
    """Past the limit, so that the nested part is as deep as it may be, under a flat top."""
    by_default_only(run, "sqlite", "common-sqlite")
    depth = DIALECTS.get(run.dialect, COMMON).depth // 5 + 80
    model, table = specimens.ladder(depth, shares)
    assert_agrees(run, model, table, proba=False)


@pytest.mark.parametrize("shares", [[0.25, 0.75], [1, 0], [0, 1]])
def test_nested_text_asks_each_test_at_most_four_times(shares):
    node = ta.Leaf(0.5)
    for depth in range(40):
        leaf = ta.Leaf(depth / 100)
        node = ta.Split(ta.Threshold(f"x{depth}", 0), [leaf, node], ta.Routing(shares))
    schema = ta.Schema([ta.Continuous(f"x{depth}") for depth in range(40)])
    sql = ta.to_sql(ta.Tree(schema, node), dialect="postgres")
    assert 40 <= len(re.findall(r'"x\d+"', sql)) <= 4 * 40


def test_a_setting_s_name_stays_text(run):
    levels = ["${spark.master}", "z"]
    tree = stump(ta.Nominal("x", levels), ta.Partition("x", levels), levels)
    assert run(tree, {"x": levels}) == [levels]


def test_c45_on_adult(run, reference):
    by_default_only(run, "sqlite", "duckdb")
    table = reference.frame("adult").iloc[::16]
    assert table.isna().any(axis=None)
    table = table.astype(object).where(table.notna(), None).to_dict("list")
    assert_agrees(run, ta.c45(reference.dataset("adult")), table, proba=False)


def test_the_default_limit_has_room_for_a_full_tree_of_adult(reference):
    assert len(ta.to_sql(ta.grow(reference.dataset("adult")))) < expression.MAX_SIZE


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
        (named("x"), {"dialect": "postgress"}, "Did you mean 'postgres"),
        (named("${x}"), {"dialect": "spark"}, "in its name"),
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
    by_default_only(run, "sqlite", "common-sqlite", "common-duckdb")
    tree = named(*map(str, range(400)))
    assert_agrees(run, tree, {name: [-1, 1] for name in tree.schema.names})


def test_the_size_limit_is_inclusive():
    tree = ta.id3(ta.datasets.play_tennis())
    sql = ta.to_sql(tree)
    assert ta.to_sql(tree, max_size=len(sql)) == sql
    with pytest.raises(ta.TreeAlgError, match="route_missing"):
        ta.to_sql(tree, max_size=len(sql) - 1)


@pytest.mark.parametrize("declared", ["", "TEXT", "REAL"])
@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_an_imported_csv_s_blank_is_a_gap_in_sqlite(declared, dialect):
    tree = stump(X, ta.Threshold("x", 9.5), "lrg", [0, 0, 1])
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t (x {declared})")
    database.execute("INSERT INTO t VALUES ('9'), ('10'), (''), ('NA')")
    query = f"SELECT {ta.to_sql(tree, dialect=dialect)} FROM t"
    assert database.execute(query).fetchall() == [*zip("lrgg")]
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
    assert in_sqlite(tree, {"other": cells}) == [[None] * 3]
    assert in_sqlite(tree, {name: [*cells, None]}) == [list("aaba")]


def test_an_absent_column_is_an_error_in_sqlite_s_own_dialect():
    with pytest.raises(sqlite3.OperationalError, match="no such column: x"):
        databases.EMBEDDED["sqlite"](stump(X, ta.Threshold("x", 0)), {"other": [1]})


@pytest.mark.parametrize(("name", "cell"), [("x", "x"), ("色", "色"), ("1", 1)])
def test_a_cell_may_spell_its_column_s_name(run, name, cell):
    assert_agrees(run, ta.grow(ta.dataset({name: [cell, cell * 2]}, ["a", "b"])), {name: [cell]})


@pytest.mark.parametrize("odd", ["it's", "c|d", "|~^#"])
def test_many_levels_match_only_whole(run, odd):
    groups = [["a", "b", "ab", "\xe9", "%", *"uvw", odd], ["z"]]
    feature, test = ta.Nominal("x", [*groups[0], "z"]), ta.Partition("x", groups)
    tree = stump(feature, test, [1.0, 2.0], [0.5, 0.5])
    cells = ["a", " ab", "e\u0301", odd, "z", "a|b", "a~b", "|a", "|", "", "A", "c", None]
    assert run(tree, {"x": cells}) == [[1, 1, 1, 1, 2, *[1.5] * 5, 1, 1.5, 1.5]]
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
    if run.dialect:  # It knows no other stop than the level's own.
        cells = [cell for cell in cells if not cell.endswith(".") and cell != "dark blue"]
    assert_agrees(run, tree, {"x": [*levels, *cells]})


def test_the_text_is_printable_and_survives_a_file(run, tmp_path):
    levels = ["a\rb", "a\r\nb", "a\nb", 'it\'s\t\\ "so"', "a\x7f\U000e0001é"]
    classes = [f"{level}\r" for level in levels]
    tree = stump(ta.Nominal("x", levels, na_values=["?\a"]), ta.Partition("x", levels), classes)
    text = ta.to_sql(tree, dialect=run.dialect)
    (tmp_path / "tree.sql").write_text(text, encoding="utf-8")
    sql = (tmp_path / "tree.sql").read_text(encoding="utf-8")
    assert sql == text and re.sub("\n *(WHEN|ELSE|END)", "", sql).isprintable()
    assert run.values([sql], {"x": [*classes, "?\a"]}) == [[*classes, None]]


@pytest.mark.parametrize("dialect", [None, "duckdb"])
def test_a_label_out_of_three_keeps_the_order_of_rows_on_several_threads(dialect):
    data = ta.dataset({"x": [0, 1, 2]}, list("abc"))
    table = {"x": np.random.default_rng(0).random(50_000) * 2}
    with duckdb.connect(config={"threads": 4}) as database:
        database.from_arrow(pyarrow.table(table)).create("t")
        found = database.execute(
            f"SELECT {ta.to_sql(ta.grow(data), dialect=dialect)} FROM t"
        ).fetchall()
    assert [label for (label,) in found] == ta.predict(ta.grow(data), table).tolist()
