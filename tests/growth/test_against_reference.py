"""The engine grows the reference's tree, beyond what the laws draw."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest

import treealg as ta
from tests.growth.seeded import seeded_table, shrink
from treealg.laws.reference import assert_same_tree

UNDECLARED_GINI = ta.gain(lambda p: 1 - (p**2).sum(-1))
ROUTINGS = ["fractional", "majority", "surrogate", "learned", "branch", "refuse"]
SMALL_TABLES = [
    *("watermelon_2.0", "watermelon_3.0", "watermelon_2.0_alpha", "watermelon_3.0_alpha"),
    *("play_tennis", "cheat", "labor", "vote", "servo", "cpu"),
]


def check(learner, data, **settings):
    found = getattr(ta, learner)(data, **settings)
    assert_same_tree(found, getattr(ta.reference, learner)(data, **settings))
    return found


def test_every_small_table(effort):
    """Each cell is one of two values or a gap. The long profile goes up to five rows."""
    rows = list(product([0.0, 1.0, None], ["a", "b", None], ["no", "yes"]))
    every_row = ta.dataset(dict(zip("xvy", map(list, zip(*rows)))), target="y")
    for size in range(1, 4 if effort["seeded"] else 6):
        for chosen in combinations_with_replacement(range(len(rows)), size):
            check("id3", every_row.take(list(chosen)))


@pytest.mark.parametrize(
    ("seed", "n_classes", "settings"),
    [
        (0, 2, {}),
        (1, 2, {"max_depth": 4, "min_samples_leaf": 7}),
        (2, 2, {"criterion": "entropy", "min_samples_leaf": 3, "max_leaf_nodes": 12}),
        (3, 2, {"criterion": UNDECLARED_GINI, "routing": "majority"}),
        (4, 4, {"min_samples_leaf": 4}),
        (5, 3, {"criterion": "entropy", "max_depth": 4}),
        (6, 3, {"criterion": ta.gain(ta.misclassification), "min_gain": 0.01}),
        (7, None, {"max_depth": 4}),
        (8, None, {"min_samples_leaf": 5}),
        (9, None, {"routing": "branch", "min_samples_split": 12}),
        (11, 3, {"splitter": "multiway", "max_depth": 3, "min_samples_leaf": 0}),
        (13, 2, {"routing": "surrogate", "max_depth": 3}),
    ],
)
def test_larger_tables_in_pieces_of_any_size(seed, n_classes, settings, monkeypatch):
    data = seeded_table(seed, n_classes)
    specified = ta.reference.grow(data, **settings)
    assert_same_tree(ta.grow(data, **settings), specified)
    shrink(monkeypatch, BLOCK=16, CELLS_PER_JOB=50, MOST_CELLS=64)
    with ta.threads(2):
        assert_same_tree(ta.grow(data, **settings), specified)


def lighter(junctions):
    return 1 / np.where(junctions.weights > 0, junctions.weights, np.inf)


def most_alike(junctions):
    alike = (junctions.sums * junctions.missing[:, None]).sum(-1) + junctions.weights
    return np.column_stack([alike, junctions.missing.sum(-1)])


def noisy_ratio(contest):
    ratios = contest.measure(ta.gain_ratio, where=contest.tried > 1)
    luck = contest.random() / contest.counts[:, None]
    return np.nan_to_num(ratios + luck + contest.scores, nan=-1).argmax(-1)


def at_random(node):
    return [ta.Threshold(feature.name, node.rng.normal()) for feature in node.features * 2]


def diagonals(node):
    middle = np.nanmean(node["coarse"]).round(1)
    return [ta.Linear({"fine": slope, "coarse": 1}, middle) for slope in (1, 4)]


@pytest.mark.parametrize(
    ("learner", "n_classes", "settings"),
    [
        ("grow", 3, {"routing": lighter}),
        ("grow", 3, {"routing": most_alike}),
        ("grow", 3, {"selector": noisy_ratio, "seed": 3}),
        ("grow", 3, {"selector": ta.c45_selector, "criterion": "entropy"}),
        ("grow", 2, {"selector": ta.c45_selector, "criterion": "entropy", "min_samples_leaf": 9}),
        ("grow", 2, {"splitter": ta.propose(at_random, kinds=ta.Continuous), "max_features": 3}),
        ("grow", 2, {"splitter": ta.propose(diagonals, adds=True), "routing": "surrogate"}),
        ("grow", 2, {"stop": lambda node: node.value[0] > 0.7 or node.score * node.rows < 1}),
        ("grow", 2, {"criterion": ta.per_cost(ta.gain(ta.gini), {"fine": 9})}),
        ("grow", None, {"criterion": "absolute_error", "routing": "learned"}),
        ("c45", 3, {"priors": [1, 2, 3], "loss": [[0, 1, 4], [2, 0, 1], [1, 1, 0]]}),
        ("c45", 3, {"raising": False}),
        ("cart", 3, {"priors": [1, 2, 3], "loss": [[0, 1, 4], [2, 0, 1], [1, 1, 0]], "folds": 3}),
        ("cart", 2, {"risk": ta.entropy, "routing": "fractional", "folds": 3, "rule": "1se"}),
        ("cart", None, {"criterion": ta.quantile_loss(0.7), "folds": 3}),
        ("cart", None, {"criterion": "absolute_error", "alpha": 0.02}),
    ],
)
def test_parts_and_costs_of_ones_own(learner, n_classes, settings):
    assert check(learner, seeded_table(1, n_classes, 80), max_depth=3, **settings).depth > 0


def test_several_targets():
    random = np.random.default_rng(0)
    x = random.integers(0, 5, (40, 2))
    data = ta.dataset(x, x + random.normal(size=x.shape), nominal=["x1"])
    tree = check("cart", data, max_depth=3, folds=3)
    np.testing.assert_allclose(ta.reference.predict(tree, data), ta.predict(tree, data))


@pytest.mark.parametrize("name", SMALL_TABLES)
def test_each_preset_on_a_public_table(name, reference):
    data = reference.dataset(name)
    trees = [check("grow", data, max_depth=4), check("cart", data, max_depth=2, folds=3)]
    if data.task == "classification":
        trees += [check("id3", data, max_depth=4), check("c45", data)]
        for tree in trees:
            assert ta.reference.predict(tree, data).tolist() == ta.predict(tree, data).tolist()


@pytest.mark.parametrize("routing", ROUTINGS)
@pytest.mark.parametrize("name", ["watermelon_2.0_alpha", "labor", "vote"])
def test_each_routing_on_a_public_table(name, routing, reference):
    data = reference.dataset(name)
    if routing == "refuse":
        data = data.take(~np.isnan(data.matrix).any(1))
    tree = check("grow", data, routing=routing, max_depth=3)
    np.testing.assert_allclose(ta.reference.predict_proba(tree, data), ta.predict_proba(tree, data))
