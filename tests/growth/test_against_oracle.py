"""The engine grows the tree that the textbook's recursion does."""

import math
import sys
from fractions import Fraction
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treealg as ta
from tests import oracle
from treealg import strategies

IMPURITIES = {
    "gini": (ta.gain(ta.gini), oracle.gini),
    "undeclared gini": (ta.gain(lambda p: 1 - (p**2).sum(-1)), oracle.gini),
    "entropy": (ta.information_gain, oracle.entropy),
    "misclassification": (ta.gain(ta.misclassification), oracle.misclassification),
}
ID3 = {"multiway": True, "min_samples_split": 1, "min_samples_leaf": 0}
LIMITS = st.fixed_dictionaries(
    {},
    optional={
        "max_depth": st.integers(1, 4),
        "min_samples_split": st.sampled_from([0, 3, 4.5]),
        "min_samples_leaf": st.sampled_from([0, 1.5, 2, 3]),
        "min_gain": st.sampled_from([0, 1e-6, 0.125]),
        "max_leaf_nodes": st.integers(2, 6),
        "routing": st.sampled_from(["majority", "branch"]),
    },
)
THOROUGH = settings(max_examples=3 * settings().max_examples)


def expected(data, impurity, max_leaf_nodes=math.inf, **limits):
    columns = [
        oracle.Column(f.name, type(f).__name__.lower(), getattr(f, "levels", ()))
        for f in data.schema.features
    ]

    def cell(column, x):
        return None if math.isnan(x) else column.levels[int(x)] if column.levels else x

    rows = [
        oracle.Row({c.name: cell(c, x) for c, x in zip(columns, xs)}, Fraction(y), Fraction(w))
        for xs, y, w in zip(data.matrix.tolist(), data.y.tolist(), data.weights.tolist())
    ]
    n_classes = data.schema.classes and len(data.schema.classes)
    root = oracle.Oracle(columns, n_classes, impurity, **limits).grow(rows)
    return oracle.keep_best_splits(root, max_leaf_nodes)


def assert_same(node, wanted, path=()):
    test = getattr(node, "test", None)
    assert (test and test.feature) == wanted.feature, path
    if isinstance(test, ta.Threshold):
        assert math.isclose(test.threshold, wanted.test, rel_tol=1e-14, abs_tol=1e-15), path
    else:
        assert (test and test.groups) == wanted.test, path
    shares = node.routing.shares if test else ()
    found = np.hstack([node.value, node.summary.rows, node.summary.weight, shares])
    numbers = np.hstack([wanted.value, wanted.rows, wanted.weight, wanted.shares]).astype(float)
    assert np.allclose(found, numbers, rtol=1e-9, atol=1e-12), path
    for branch, pair in enumerate(zip(node.children, wanted.children, strict=True)):
        assert_same(*pair, (*path, branch))


@THOROUGH
@given(
    strategies.datasets(strategies.schemas(task="classification")),
    st.sampled_from(list(IMPURITIES)),
    LIMITS,
)
def test_classification(data, name, limits):
    criterion, impurity = IMPURITIES[name]
    tree = ta.grow(data, criterion=criterion, **limits)
    assert_same(tree.root, expected(data, impurity, **limits))


@THOROUGH
@given(strategies.datasets(strategies.schemas(task="regression")), st.booleans(), LIMITS)
def test_regression(data, multiway, limits):
    tree = ta.grow(data, splitter=ta.multiway() if multiway else None, **limits)
    assert_same(tree.root, expected(data, oracle.variance, multiway=multiway, **limits))


@THOROUGH
@given(strategies.datasets(strategies.schemas(task="classification"), max_rows=14), LIMITS)
def test_id3(data, limits):
    assert_same(ta.id3(data, **limits).root, expected(data, oracle.entropy, **ID3 | limits))


def test_every_small_table(effort):
    """Each cell is one of two values or a gap. The long profile goes up to five rows."""
    rows = list(product([0.0, 1.0, None], ["a", "b", None], ["no", "yes"]))
    every_row = ta.dataset(dict(zip("xvy", map(list, zip(*rows)))), target="y")
    for size in range(1, 4 if effort["seeded"] else 6):
        for chosen in combinations_with_replacement(range(len(rows)), size):
            data = every_row.take(list(chosen))
            assert_same(ta.id3(data).root, expected(data, oracle.entropy, **ID3))


def seeded_table(seed, n_classes, n_rows=200):
    """Columns of every kind, some with gaps, and a noisy target that depends on them all."""
    random = np.random.default_rng(seed)
    fine, coarse = random.normal(size=n_rows).round(1), random.integers(0, 6, n_rows)
    level, rank = random.integers(0, 5, n_rows), random.integers(0, 7, n_rows)
    signal = fine + (coarse % 3 == 0) + level % 2 + rank / 4 + random.normal(size=n_rows)
    table = {"fine": fine, "coarse": coarse, "level": level, "rank": rank}
    table = {name: column.astype(float) for name, column in table.items()}
    for name in ["fine", "level"] if seed % 2 else []:
        table[name][random.random(n_rows) < 0.15] = np.nan
    classes = signal.argsort().argsort() * (n_classes or 0) // n_rows
    return ta.dataset(
        table,
        classes if n_classes else (signal * 4).round() / 4,
        task="classification" if n_classes else "regression",
        weights=random.choice([0, 0.5, 1, 1, 3], n_rows) if seed % 3 else None,
        nominal={"level": range(6)},
        ordinal={"rank": range(8)},
    )


def shrink(monkeypatch, **sizes):
    """Set constants of the engine, in every module that has imported them."""
    modules = [module for name, module in sys.modules.items() if name.startswith("treealg.")]
    for name, size in sizes.items():
        holders = [module for module in modules if name in vars(module)]
        assert holders, name
        for module in holders:
            monkeypatch.setattr(module, name, size)


@pytest.mark.parametrize(
    ("seed", "n_classes", "name", "limits"),
    [
        (0, 2, "gini", {}),
        (1, 2, "gini", {"max_depth": 4, "min_samples_leaf": 7}),
        (2, 2, "entropy", {"min_samples_leaf": 3, "max_leaf_nodes": 12}),
        (3, 2, "undeclared gini", {"routing": "majority"}),
        (4, 4, "gini", {"min_samples_leaf": 4}),
        (5, 3, "entropy", {"max_depth": 4}),
        (6, 3, "misclassification", {"min_gain": 0.01}),
        (7, None, None, {"max_depth": 4}),
        (8, None, None, {"min_samples_leaf": 5}),
        (9, None, None, {"routing": "branch", "min_samples_split": 12}),
        (11, 3, "entropy", {"multiway": True, "max_depth": 3, "min_samples_leaf": 0}),
    ],
)
def test_larger_tables_in_pieces_of_any_size(seed, n_classes, name, limits, monkeypatch):
    data = seeded_table(seed, n_classes)
    criterion, impurity = IMPURITIES.get(name, (ta.squared_error, oracle.variance))
    wanted = expected(data, impurity, **limits)
    own = {"criterion": criterion, "splitter": ta.multiway() if "multiway" in limits else None}
    own |= {setting: value for setting, value in limits.items() if setting != "multiway"}
    assert_same(ta.grow(data, **own).root, wanted)
    shrink(monkeypatch, BLOCK=16, CELLS_PER_JOB=50, MOST_CELLS=64)
    with ta.threads(2):
        assert_same(ta.grow(data, **own).root, wanted)
