"""That small trees are short in SQL, and that what makes them short changes no answer."""

import itertools
from functools import cache

import numpy as np
import pytest
from attrs import evolve
from sklearn.datasets import load_iris, load_wine

import treealg as ta
from tests.export import databases
from tests.export.databases import CHOSEN, NAMES, assert_agrees
from treealg.io.sql import expression


@pytest.fixture(params=CHOSEN or ["sqlite", "duckdb"], scope="module")
def run(request):
    with databases.started(request.param) as database:
        yield database


@pytest.fixture
def weighted(monkeypatch):
    """Takes the weights of the leaves even where the nested form is shorter."""
    monkeypatch.setattr(expression, "_clearer", lambda nested, weighted: weighted)


def loans(n_classes):
    """Numbers and levels, with a tenth of each column missing."""
    random = np.random.default_rng(0)
    age, income = random.integers(18, 80, 1000), random.integers(10, 200, 1000) * 500
    home = random.choice(["own", "rent", "free"], 1000)
    risk = (age < 30) + 1.5 * (home == "rent") + 3e4 / (income + 1e4) + random.normal(0, 0.3, 1000)
    grades = np.digitize(risk, np.quantile(risk, np.arange(1, n_classes) / n_classes))
    table = {"age": age, "income": income, "home": home}
    table = {
        name: np.where(random.random(1000) < 0.1, None, c).tolist() for name, c in table.items()
    }
    return table, [f"grade {grade}" for grade in grades]


def bundled(load):
    table, target = load(return_X_y=True, as_frame=True)
    return table.to_dict("list"), target.tolist()


TABLES = {
    "two grades": lambda: loans(2),
    "three grades": lambda: loans(3),
    "four grades": lambda: loans(4),
    "iris": lambda: bundled(load_iris),
    "wine": lambda: bundled(load_wine),
}


@cache
def grown(name, routing="fractional", leaves=8):
    table, target = TABLES[name]()
    return ta.grow(ta.dataset(table, target), routing=routing, max_leaf_nodes=leaves), table


def with_gaps(table, rows=150):
    """Rows that mix each column's cells at random, with half of them missing."""
    random = np.random.default_rng(0)
    return {
        name: [cells[i] if i >= 0 else None for i in random.integers(-len(cells), len(cells), rows)]
        for name, cells in table.items()
    }


@pytest.mark.parametrize("routing", ["fractional", "majority"])
@pytest.mark.parametrize("name", TABLES)
def test_eight_leaves_are_short(name, routing):
    """MySQL takes 22 characters to declare each name, which one label here cannot afford."""
    tree, _ = grown(name, routing)
    assert tree.n_leaves == 8
    for dialect, asked in itertools.product(NAMES, [None, *tree.schema.classes]):
        is_known_miss = (name, dialect, asked) == ("four grades", "mysql", None)
        assert len(ta.to_sql(tree, asked, dialect=dialect)) < (1550 if is_known_miss else 1500)


@pytest.mark.parametrize(
    ("name", "leaves"), [*zip(TABLES, [8] * 5), ("four grades", 12), ("four grades", 13)]
)
def test_named_weights_agree(run, name, leaves):
    tree, table = grown(name, leaves=leaves)
    assert_agrees(run, tree, with_gaps(table))


def test_named_weights_agree_under_a_loss(run):
    tree, table = grown("four grades")
    loss = abs(np.arange(4) - np.arange(4)[:, None]) * [1, 2, 3, 0.7]
    assert_agrees(run, ta.Tree(evolve(tree.schema, loss=loss), tree.root), with_gaps(table))


def test_only_the_shorter_form_must_fit_the_limit():
    tree, _ = grown("four grades")
    text = ta.to_sql(tree, dialect="postgres")
    assert ta.to_sql(tree, dialect="postgres", max_size=len(text)) == text
    with pytest.raises(ta.TreeAlgError, match="max_size"):
        ta.to_sql(tree, dialect="postgres", max_size=len(text) - 1)


def balanced(values, shares=(0.5, 0.5), names=("a", "b", "c")):
    """Four leaves under three tests, and a row for each way through them."""

    def split(name, children):
        return ta.Split(ta.Threshold(name, 0), children, ta.Routing(shares))

    leaves = list(map(ta.Leaf, values))
    root = split(names[0], [split(names[1], leaves[:2]), split(names[2], leaves[2:])])
    schema = ta.Schema(map(ta.Continuous, names), classes=list("klmno"[: len(values[0])]))
    rows = itertools.product([0.0, 1.0, None], repeat=3)
    return ta.Tree(schema, root), dict(zip(names, map(list, zip(*rows))))


MIXED = np.array([[4, 3, 2, 1], [1, 4, 3, 2], [2, 1, 4, 3], [3, 2, 1, 4]]) / 10


@pytest.mark.parametrize("lead", [0, 1e-10, 1e-8, 1e-6, 1e-3])
def test_neither_rounding_nor_a_bonus_moves_a_tie(run, weighted, lead):
    assert_agrees(run, *balanced(MIXED, [0.5 - lead * np.pi / 3, 0.5 + lead * np.pi / 3]))


def test_only_a_class_that_wins_no_leaf_and_no_mixture_is_left_out(run, weighted):
    values = np.array([[5, 0, 0, 4, 1], [0, 5, 0, 4, 1], [0, 0, 5, 4, 1], [3, 3, 3, 0, 1]]) / 10
    tree, table = balanced(values)
    assert set(ta.predict(tree, table)) == set("klmn")
    assert_agrees(run, tree, table)
    assert "'o'" not in ta.to_sql(tree, dialect=run.dialect or "sqlite")


def test_a_tiny_share_keeps_its_digits(run, weighted):
    tree, table = balanced(MIXED[::-1], [1 - 1e-12, 1e-12])
    tree = ta.map_leaves(
        ta.Tree(ta.Schema(tree.schema.features), tree.root), lambda v: 1e99 ** v[0]
    )
    assert_agrees(run, tree, table)


@pytest.mark.parametrize("are_features", [False, True])
@pytest.mark.parametrize("names", ["swp", "ipg", ["S1", "w1", "p1"]])
def test_no_name_is_taken_for_a_column(run, weighted, names, are_features):
    tree, table = balanced(MIXED, names=names if are_features else "abc")
    assert_agrees(run, tree, dict.fromkeys(names, [7.0] * 27) | table)


@cache
def by_town(routing):
    """Two of the levels differ only in case."""
    random = np.random.default_rng(0)
    towns = ["Town\\", "town\\", *(f"town {i}" for i in range(58))]
    town, g = random.integers(60, size=900), random.integers(4, size=900)
    target = (town * 7 % 5 + g + random.integers(2, size=900)) % 3
    table = {"town": [towns[i] for i in town], "g": g.tolist()}
    table["x"] = random.integers(9, size=900).tolist()
    data = ta.dataset(table, target, nominal={"town": towns})
    return ta.grow(data, routing=routing, max_leaf_nodes=8), table


@pytest.mark.parametrize("routing", ["fractional", "surrogate"])
def test_a_long_list_of_levels_is_written_once(run, routing):
    tree, table = by_town(routing)
    assert sum(split.test.feature == "town" for split in ta.walk(tree) if split.children) > 1
    text = ta.to_sql(tree, dialect=run.dialect or "sqlite")
    assert max(text.count(f"'town {i}'") for i in range(58)) == 1
    towns = ["Town\\", "town\\", " Town 7", "village"] * 100
    assert_agrees(run, tree, with_gaps(table | {"town": table["town"] + towns}), blind=True)
