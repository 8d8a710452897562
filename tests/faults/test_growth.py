"""Growth that once gave a wrong answer, or blew up."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealg as ta
from tests.growth.seeded import seeded_table, shrink
from treealg.laws import check_criterion
from treealg.sklearn import TreeClassifier


def leaves(tree):
    return [node for node in ta.walk(tree) if not node.children]


@pytest.mark.parametrize("grow", [ta.grow, ta.reference.grow])
def test_a_node_is_pure_only_in_all_that_its_statistics_read(grow):
    def deaths(sample):
        return np.column_stack([sample.y, sample.extras["died"]])

    def rates_differ(c):
        return np.ptp(c.branches[..., 1] / c.branches[..., 0], axis=-1)

    table = {"x": [0, 0, 1, 1], "z": [0, 1, 0, 1], "time": [5.5] * 4, "died": [1, 1, 0, 0]}
    data = ta.dataset(table, target="time", extras="died")
    hazard = ta.Statistics(deaths, lambda sums: sums[..., 1] / sums[..., 0])
    tree = grow(data, criterion=ta.Criterion(rates_differ, hazard))
    assert [leaf.value for leaf in leaves(tree)] == [2 / 11, 0]


@pytest.mark.parametrize(
    "criterion", [ta.chi_square, ta.g_statistic, ta.per_cost(ta.chi_square, {})]
)
@pytest.mark.parametrize("grow", [ta.grow, ta.reference.grow])
def test_a_total_ranks_nodes_without_counting_their_size_twice(grow, criterion):
    """Below the root, a large node has a statistic of about 8, and a small one of 20 or more."""
    large = [(0, 0, "a")] * 110 + [(0, 0, "b")] * 90 + [(0, 1, "a")] * 82 + [(0, 1, "b")] * 118
    x, z, y = zip(*large, *[(1, 0, "c")] * 10, *[(1, 1, "d")] * 10)
    tree = grow(ta.dataset({"x": x, "z": z}, y), criterion=criterion, max_leaf_nodes=3)
    assert [leaf.summary.rows for leaf in leaves(tree)] == [400, 10, 10]


def test_the_checker_flags_a_total_that_is_not_declared():
    def total(c):
        return ta.information_gain(c) * c.rows.sum(-1)

    with pytest.raises(AssertionError, match="is_total=True"):
        check_criterion(total)
    assert check_criterion(ta.Criterion(total, is_total=True), examples=5)


@pytest.mark.parametrize(
    "routing", ["branch", lambda j: np.pad(0 * j.weights, [(0, 0), (0, 1)], constant_values=1)]
)
@pytest.mark.parametrize("share", [0, 0.002, 0.1])
def test_limits_hold_for_the_branch_of_the_gaps(routing, share):
    random = np.random.default_rng(0)
    x = random.normal(size=(1000, 3))
    y = x.sum(1) + random.normal(size=1000) > 0
    x[random.random(x.shape) < share] = np.nan
    tree = ta.grow(ta.dataset(x, y), routing=routing, min_samples_leaf=50, max_leaf_nodes=8)
    assert tree.n_leaves == 8
    assert min(leaf.summary.rows for leaf in leaves(tree)) >= 50


@pytest.mark.parametrize("grow", [ta.grow, ta.reference.grow, partial(ta.grow, max_features=1)])
@pytest.mark.parametrize("routing", ["learned", "branch"])
@pytest.mark.parametrize("known", [1.0, "one"])
def test_known_against_missing_is_a_split(known, routing, grow):
    data = ta.dataset({"c": [0] * 100, "x": [known] * 50 + [None] * 50}, [0] * 50 + [1] * 50)
    tree = ta.validate(grow(data, routing=routing))
    assert (tree.n_leaves, ta.score(tree, data)) == (2, 1)
    assert "x is missing" in str(tree)
    assert ta.route_missing(tree, by=routing, data=data) == tree
    assert ta.grow(data).n_leaves == ta.c45(data).n_leaves == 1


def test_any_new_value_is_known():
    x, y = [[1.0]] * 50 + [[np.nan]] * 50, [0] * 50 + [1] * 50
    assert TreeClassifier().fit(x, y).predict([[-9], [1], [1e300], [np.nan]]).tolist() == [
        0,
        0,
        0,
        1,
    ]


@pytest.mark.parametrize("least", [1, 12])
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error"])
@pytest.mark.parametrize("seed", range(8))
def test_learned_splits_are_as_good_as_those_of_scikit_learn(seed, criterion, least):
    random = np.random.default_rng(seed)
    x = random.integers(0, 9, (60, 3)).astype(float)
    y = (x[:, 0] + random.normal(size=60) * 3 > 4) + (x[:, 1] > 6).astype(int)
    x[random.random(x.shape) < np.where(y == seed % 3, 0.5, 0.1)[:, None]] = np.nan
    is_number = criterion.endswith("error")
    model = (DecisionTreeRegressor if is_number else DecisionTreeClassifier)(
        criterion=criterion, max_depth=1, min_samples_leaf=least
    )
    theirs, scores = model.fit(x, y).tree_, []
    data = ta.dataset(x, y, task="regression" if is_number else "classification")
    ta.grow(
        data,
        criterion=criterion,
        routing="learned",
        min_samples_leaf=least,
        stop=lambda node: not scores.append(node.score),
    )
    saved = theirs.impurity[0] - theirs.impurity[1:] @ theirs.weighted_n_node_samples[1:] / 60
    assert scores == [pytest.approx(saved)]


@pytest.mark.parametrize(
    "learner", [ta.grow, partial(ta.cart, prune=False), partial(ta.cart, folds=2)]
)
def test_a_level_that_no_row_has_is_a_gap(learner):
    table, y = {"c": list("rrrrbbg"), "x": [0, 0, 0, 1, 2, 2, 9]}, list("ppppqqq")
    alone = ta.dataset({name: column[:6] for name, column in table.items()}, y[:6])
    assert learner(ta.dataset(table, y).take(range(6))) == learner(alone)
    assert learner(alone).schema["c"].levels == ("b", "r")


@pytest.mark.parametrize("learner", [ta.id3, ta.c45])
def test_a_branch_for_each_level_keeps_the_empty_ones(learner):
    data = ta.dataset({"c": list("rrrrbbg")}, list("ppppqqq")).take(range(6))
    assert [leaf.summary.rows for leaf in leaves(learner(data))] == [2, 0, 4]


def test_learners_may_not_read_one_target_in_two_ways():
    data = ta.dataset({"x": range(8)}, [0, 1, 2, 3] * 2)
    with pytest.raises(ta.BadValueError, match='task="classification" or task="regression"'):
        ta.cross_validate(
            data, {"a": ta.grow, "b": partial(ta.grow, criterion="squared_error")}, folds=2
        )


def test_tests_of_very_many_levels_are_lowered_to_their_exceptions():
    codes = np.arange(1000).repeat(3)
    data = ta.dataset({"x": codes}, np.random.default_rng(0).normal(size=1000)[codes], nominal="x")
    tree = ta.grow(data)
    numbers = sum(len(node.test.lower(tree.schema)[3]) for node in ta.walk(tree) if node.children)
    assert tree.n_leaves == 1000 and numbers < 40 * 1000
    assert np.array_equal(ta.predict(tree, data), data.y)
    assert ta.refit(tree, data=data) == tree


def test_too_many_empty_leaves_are_refused(monkeypatch):
    random = np.random.default_rng(0)
    data = ta.dataset(
        random.integers(0, 2000, (20_000, 3)), random.integers(0, 2, 20_000), nominal=range(3)
    )
    with pytest.raises(ta.BudgetError, match="1,000,000 leaves with no rows"):
        ta.id3(data)
    shrink(monkeypatch, MOST_EMPTY_LEAVES=0)
    assert ta.grow(seeded_table(1, 2)).n_leaves > 9


def test_the_cache_follows_shared_steps_and_survives_damage(tmp_path):
    shutil.copytree(
        Path(ta.__file__).parent, tmp_path / "treealg", ignore=shutil.ignore_patterns("__pycache__")
    )
    code = "import numpy as np; from treealg import kernels; "
    code += "print(*kernels.best_columns(np.array([[0.9, 1]]), 0.0))"
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": ""}

    def winner():
        return int(
            subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=settings)
        )

    assert winner() == 1
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert winner() == 1 and index.stat().st_size
    constants = tmp_path / "treealg" / "runtime" / "arrays.py"
    constants.write_text(constants.read_text("utf-8").replace("TIE = 1e-9", "TIE = 0.5"), "utf-8")
    assert winner() == 0
