"""A setting that was given either acts or is refused by name."""

from functools import partial
from inspect import signature

import pytest

import treealg as ta
from treealg import plot, reference
from treealg.laws.settings import FUNCTIONS, examples, no_setting_is_ignored

DATA = ta.datasets.watermelon("3.0")
TREE = ta.id3(DATA)
COSTLY = ta.with_costs(DATA, loss={("yes", "no"): 5})
FOLDS = [0, 1] * 8 + [0]
NUMBERS = ta.grow(ta.dataset({"x": [0, 1]}, [0.5, 1.5]))
GAPPY = ta.datasets.watermelon("2.0a")
REFUSING = ta.route_missing(ta.id3(GAPPY), by="refuse")


def one(node, *_):
    return 1.0


def calls(function, subject, *cases):
    return [(partial(function, subject, **settings), name) for name, settings in cases]


CART = [
    ("alpha", {"prune": False, "alpha": -1}),
    ("folds", {"prune": False, "folds": 5}),
    ("rule", {"cp": 0.01, "rule": "1se"}),
    ("folds", {"alpha": 0.01, "folds": 10}),
    ("alpha", {"max_depth": 0, "alpha": -1}),
    ("risk", {"max_depth": 0, "risk": "junk"}),
    ("folds", {"max_depth": 0, "folds": "junk"}),
]
C45 = [
    ("confidence", {"prune": False, "confidence": 0.1}),
    ("raising", {"prune": False, "raising": True}),
    ("confidence", {"max_depth": 0, "confidence": 7}),
]
IDLE = [
    *calls(ta.cart, DATA, *CART),
    *calls(reference.cart, DATA, *CART),
    *calls(ta.c45, DATA, *C45),
    *calls(reference.c45, DATA, *C45),
    *calls(
        ta.truncate,
        TREE,
        ("risk", {"max_depth": 2, "risk": "junk"}),
        ("data", {"max_depth": 2, "data": DATA}),
    ),
    *calls(ta.prune_pessimistic, TREE, ("raising", {"raising": True})),
    *calls(ta.prune_pessimistic, REFUSING, ("raising", {"raising": True, "data": GAPPY})),
    *calls(ta.prune_cost_complexity, TREE, ("data", {"alpha": 0, "risk": one, "data": DATA})),
    *calls(
        ta.pruning_table,
        TREE,
        ("top_down", {"alpha": 0, "top_down": True}),
        ("ties", {"ties": "keep"}),
        ("risk", {"cost": one, "risk": "errors"}),
        ("data", {"validation": DATA, "data": DATA}),
    ),
    *calls(ta.pruning_curve, DATA, ("seed", {"folds": FOLDS, "seed": 1})),
    *calls(ta.cross_validate, DATA, ("seed", {"learners": ta.id3, "folds": FOLDS, "seed": 1})),
    *calls(ta.smooth, TREE, ("priors", {"m": 0, "priors": [1, 2]})),
    *calls(ta.score, TREE, ("risk", {"data": DATA, "risk": ta.gini})),
    *calls(
        ta.route_missing,
        TREE,
        ("criterion", {"by": "majority", "data": DATA, "criterion": "entropy"}),
    ),
    *calls(ta.merge_levels, DATA, ("other", {"other": "rest"})),
    *calls(ta.discretise, DATA, ("selector", {"selector": ta.highest})),
    *calls(
        plot.regions,
        TREE,
        ("at", {"data": DATA, "at": {"texture": "clear"}, "features": ["texture", "sugar"]}),
    ),
    *calls(ta.pruning_path(NUMBERS).errors, None, ("power", {"power": 2})),
    *calls(ta.pruning_path(TREE).errors, None, ("risk", {"risk": ta.poisson})),
]


@pytest.mark.parametrize(("call", "name"), IDLE)
def test_a_setting_that_would_do_nothing_is_refused(call, name):
    with pytest.raises(ta.TreeAlgError, match=rf"\b{name}\b"):
        call()


@pytest.mark.parametrize(
    "use",
    [
        partial(ta.prune_cost_complexity, alpha=0, data=COSTLY),
        partial(ta.prune_reduced_error, validation=COSTLY),
        partial(ta.pre_prune, validation=COSTLY),
        partial(ta.prune_pessimistic, data=COSTLY),
        partial(ta.prune, cost=one, data=COSTLY),
        partial(ta.truncate, max_leaf_nodes=2, data=COSTLY),
        partial(ta.pruning_path, validation=COSTLY),
        partial(ta.importance, data=COSTLY),
        partial(ta.c45_rules, data=COSTLY),
    ],
)
def test_a_loss_matrix_on_the_data_must_be_the_trees(use):
    with pytest.raises(ta.TreeAlgError, match="loss="):
        use(TREE)
    use(ta.refit(TREE, data=COSTLY))


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f"{f.__module__}.{f.__name__}")
def test_every_function_reads_each_setting_beside_each_other(function):
    data = ta.datasets.tax()
    sound = examples(ta.grow(data), data)
    for given in [[], *([name] for name in signature(function).parameters if name in sound)]:
        no_setting_is_ignored.holds(no_setting_is_ignored.subject, function, given, data)


def test_a_seed_still_serves_growth_beside_given_folds():
    assert ta.cart(DATA, folds=FOLDS, max_features=2, seed=3).n_leaves
