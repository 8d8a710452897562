import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest
from attrs import evolve
from pytest import approx

import treealg as ta
from treealg.growth import assembly, layer, rounds
from treealg.sklearn import TreeClassifier, TreeRegressor

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3)).round(2)
SIGNAL = X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=300) / 2
TARGETS = {"squared_error": SIGNAL, "logistic": SIGNAL > 1, "softmax": np.digitize(SIGNAL, [0, 2])}
NUMBERS, TWO, THREE = (ta.dataset(X, y) for y in TARGETS.values())
MELONS = ta.datasets.watermelon("2.0a")


def thresholds(tree):
    return [node.test.threshold for node in ta.walk(tree) if node.children]


def test_a_forest_without_chance_is_grows_tree():
    model = ta.forest(MELONS, n_trees=2, bootstrap=False, max_features=1.0, criterion="entropy")
    assert list(model) == [ta.grow(MELONS, routing="learned", criterion="entropy")] * 2


def test_a_forest_is_the_mean_of_trees_on_samples_of_the_tables_size():
    model = ta.forest(THREE, n_trees=4)
    assert ta.predict_proba(model, X) == approx(np.mean([ta.predict_proba(t, X) for t in model], 0))
    assert {tree.root.summary.weight for tree in model} == {300}
    assert all(170 < tree.root.summary.rows < 210 for tree in model)
    assert len(set(model)) == 4 and ta.validate(model)


def test_more_trees_keep_the_first_and_another_seed_does_not():
    learn = partial(ta.forest, THREE, max_depth=3)
    assert learn(n_trees=30).trees[:2] == learn(n_trees=2).trees != learn(n_trees=2, seed=1).trees


@pytest.mark.parametrize("learner", [ta.forest, ta.boost])
def test_rows_of_no_weight_are_absent(learner):
    weighted = evolve(THREE, weights=np.arange(300) % 3 * 1.0)
    assert learner(weighted, n_trees=2) == learner(weighted.take(weighted.weights > 0), n_trees=2)


@pytest.mark.parametrize("learner", [ta.forest, ta.boost])
def test_priors_and_loss_reach_the_model(learner):
    model = learner(TWO, n_trees=20, max_depth=0, priors=[0.9, 0.1], loss=[[0, 1], [20, 0]])
    assert ta.predict_proba(model, X[:1])[0] == approx([0.9, 0.1], abs=0.01)
    assert ta.predict(model, X).all()


@pytest.mark.parametrize("learner", [ta.forest, ta.boost])
def test_rare_levels_of_a_feature_with_many_are_gaps(learner):
    table = {"id": [f"n{min(i, 40)}" for i in range(300)], "all": [f"n{i}" for i in range(300)]}
    data = ta.dataset({**table, "x": X[:, 0]}, SIGNAL, nominal=list(table))
    model = learner(data, n_trees=2, max_depth=3)
    assert [model.schema[name].levels for name in table] == [("n40",), ()]
    assert ta.validate(model) and np.isfinite(ta.predict(model, data)).all()
    assert learner(data, n_trees=1, max_depth=1, min_level_rows=1).schema == data.schema


def test_a_forest_is_the_same_in_other_processes():
    learn = partial(ta.forest, MELONS, n_trees=30, splitter=ta.random_thresholds(), seed=3)
    with ProcessPoolExecutor(1) as pool:
        assert learn(executor=pool) == learn()
        with pytest.raises(ta.BadTypeError, match="'stop' cannot be sent"):
            learn(executor=pool, stop=lambda node: False)


def test_a_forest_is_the_same_on_dask():
    distributed = pytest.importorskip("distributed")
    learn = partial(ta.forest, MELONS, n_trees=30, criterion=ta.gain(lambda p: 1 - p.max(-1)))
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert learn(executor=client.get_executor()) == learn()


def test_out_of_bag_rows_are_judged_by_the_trees_that_lack_them():
    data = ta.dataset({"x": np.arange(30.0)}, np.arange(30) + 0.5)
    found = ta.out_of_bag(data, n_trees=3)
    predictions = np.array([ta.predict(tree, data) for tree in found.model])
    is_out = predictions != data.y  # A full tree fits just the rows that it saw.
    assert found.counts.tolist() == is_out.sum(0).tolist()
    has = found.counts > 0
    assert np.isnan(found.values[~has]).all() and not has.all()
    assert found.values[has] == approx((predictions * is_out).sum(0)[has] / found.counts[has])
    assert found.score == approx(1 - np.mean((found.values - data.y)[has] ** 2) / data.y[has].var())


def test_out_of_bag_accuracy_is_not_fooled_by_noise():
    noise = ta.dataset(X, np.arange(300) % 2)
    assert ta.out_of_bag(noise, n_trees=30).score == approx(0.5, abs=0.1)


def test_random_thresholds_are_uniform_over_the_range():
    data = ta.dataset({"x": [-np.inf, 0, 1, 2, 100, np.inf, None]}, list("abababa"))
    settings = {"bootstrap": False, "splitter": ta.random_thresholds(), "routing": "majority"}
    stumps = ta.forest(data, n_trees=400, max_depth=1, **settings)
    drawn = [tree.root.test.threshold for tree in stumps]
    assert np.quantile(drawn, [0, 0.25, 0.5, 0.75, 1]) == approx([0, 25, 50, 75, 100], abs=7)
    assert ta.grow(data.take(slice(6)), splitter=ta.random_thresholds()).n_leaves == 6


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_random_thresholds_keep_to_the_sizes_and_cut_ordinal_levels(criterion):
    table = {"x": X[:, 0], "rank": np.digitize(X[:, 1], [-1, 0, 1])}
    data = ta.dataset(table, SIGNAL, ordinal={"rank": [0, 1, 2, 3]})
    tree = ta.grow(data, splitter=ta.random_thresholds(), criterion=criterion, min_samples_leaf=7)
    assert {node.test.feature for node in ta.walk(tree) if node.children} == set(table)
    assert min(node.summary.rows for node in ta.walk(tree)) >= 7
    assert ta.validate(evolve(tree)) and ta.equivalent(ta.refit(tree, data=data), tree)


@pytest.mark.parametrize(
    ("objective", "name"), [("squared_error", "reg:squarederror"), ("logistic", "binary:logistic")]
)
def test_boosting_gives_xgboosts_exact_trees(objective, name):
    xgboost, y, weights = pytest.importorskip("xgboost"), TARGETS[objective], 1 + np.arange(300) % 3
    data = ta.dataset(X, y, weights=weights)
    settings = {"max_depth": 3, "criterion": ta.newton(2), "min_samples_leaf": 1}
    ours = ta.boost(data, n_trees=3, learning_rate=0.3, **settings)
    settings = {"max_depth": 3, "lambda": 2, "min_child_weight": 0, "tree_method": "exact"}
    settings |= {"objective": name, "base_score": np.average(y, weights=weights), "nthread": 1}
    table = xgboost.DMatrix(X, y, weight=weights)
    theirs = xgboost.train(settings, table, 3)
    splits = theirs[:1].trees_to_dataframe()["Split"].dropna()
    assert sorted(thresholds(ours[0])) == approx(sorted(splits), abs=1e-6) and len(splits) > 4
    assert ta.margin(ours, X) == approx(theirs.predict(table, output_margin=True), abs=1e-5)


def test_squared_error_gives_scikit_learns_boosting():
    from sklearn.ensemble import GradientBoostingRegressor

    settings = {"max_depth": 2, "min_samples_leaf": 5}
    theirs = GradientBoostingRegressor(n_estimators=10, **settings).fit(X, SIGNAL)
    ours = ta.boost(NUMBERS, n_trees=10, criterion="squared_error", **settings)
    assert ta.predict(ours, X) == approx(theirs.predict(X))


def test_classes_get_the_same_trees_together_apart_and_in_halves(monkeypatch):
    learn = partial(ta.boost, THREE, n_trees=3, max_features=2)
    together = learn()
    assert together.outputs == (0, 1, 2) * 3 and ta.validate(together)
    monkeypatch.setattr(layer, "MOST_CELLS", 16)
    assert learn() == together
    monkeypatch.setattr(rounds, "CELLS_AT_ONCE", 2 * X.size)
    with ta.threads(2):
        assert learn() == together


def test_several_targets_are_boosted_each_by_itself():
    both = ta.boost(ta.dataset(X, np.column_stack([SIGNAL, X[:, 2]])), n_trees=3)
    assert ta.predict(both, X)[:, 0] == approx(ta.predict(ta.boost(NUMBERS, n_trees=3), X))


@pytest.mark.parametrize("data", [NUMBERS, TWO, THREE])
def test_early_stopping_keeps_the_rounds_up_to_the_best(data):
    train, test = data.take(slice(200)), data.take(slice(200, None))
    learn = partial(ta.boost, train, n_trees=25, learning_rate=0.5, max_depth=3)
    full, stopped = learn(), learn(validation=test, patience=25)
    step = len(full) // 25

    def loss(model):
        if data is NUMBERS:
            return np.mean((ta.predict(model, test) - test.y) ** 2)
        return -np.log(ta.predict_proba(model, test)[np.arange(100), test.y]).mean()

    losses = [loss(full[: step * count]) for count in range(1, 26)]
    assert stopped == full[: step * (1 + np.argmin(losses))] != full
    first_rise = 1 + np.argmax(np.diff(losses) > 0)
    assert learn(validation=test, patience=1) == full[: step * first_rise]


def test_a_criterion_of_rows_can_boost():
    model = ta.boost(NUMBERS, n_trees=8, learning_rate=0.5, max_depth=2, criterion="absolute_error")
    assert np.abs(ta.predict(model, X) - SIGNAL).mean() < 0.6


@pytest.mark.parametrize("learner", [ta.forest, ta.boost])
@pytest.mark.parametrize("y", [["a"], ["a", "a"], [0.5], ["a", "b", "c"]])
def test_the_smallest_tables(learner, y):
    data = ta.dataset({"x": [1.0] * len(y)}, y)
    assert ta.predict(learner(data, n_trees=2), data)[0] in y


def test_the_parts_print_and_pickle():
    parts = ta.newton(l2=2), ta.random_thresholds()
    assert repr(pickle.loads(pickle.dumps(parts))) == "(newton(l2=2), random_thresholds())"
    ta.laws.check_criterion(ta.newton(), examples=10)


@pytest.mark.parametrize(
    ("learner", "data", "settings", "message"),
    [
        (ta.forest, TWO, {"n_trees": 0}, "`n_trees` must be"),
        (ta.forest, TWO, {"max_dept": 1}, "Did you mean 'max_depth'"),
        (ta.forest, TWO, {"bootstrap": 0.5}, "`bootstrap` must be a bool"),
        (ta.forest, TWO, {"executor": 2}, "`executor` must be"),
        (ta.forest, TWO, {"min_level_rows": 0}, "`min_level_rows` must be"),
        (ta.forest, X, {}, "must be a Dataset"),
        (ta.out_of_bag, TWO, {"bootstrap": False}, "Leave bootstrap= out"),
        (ta.boost, TWO, {"executor": 2}, "no setting 'executor'"),
        (ta.boost, TWO, {"learning_rate": 0}, "`learning_rate` must be"),
        (ta.boost, MELONS, {"routing": "refuse"}, "Row 0 is missing"),
        (ta.boost, TWO, {"patience": 3}, "patience= would do nothing"),
        (ta.boost, TWO, {"validation": TWO, "patience": 0}, "`patience` must be"),
        (ta.boost, TWO, {"criterion": "gini"}, "'gini' is for classes"),
        (ta.boost, TWO, {"criterion": ta.entropy}, "entropy is for classes"),
        (ta.boost, TWO, {"objective": "logit"}, "Did you mean 'logistic'"),
        (ta.boost, TWO, {"objective": 3}, "made of functions"),
        (ta.boost, THREE, {"objective": "logistic"}, "for two classes, not 3"),
        (ta.boost, NUMBERS, {"objective": "softmax"}, "is for classification"),
        (ta.boost, MELONS, {"objective": "squared_error"}, "is for regression"),
        (ta.boost, TWO, {"objective": lambda y, m: m - y}, r"must return \(gradient, hessian\)"),
        (ta.boost, TWO, {"objective": lambda y, m: (m, -1)}, "negative Hessian"),
        (ta.boost, TWO, {"objective": lambda y, m: (m, 1), "validation": TWO}, "needs a loss"),
    ],
)
def test_refusals(learner, data, settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        learner(data, **settings)


@pytest.mark.parametrize("learner", [ta.forest, ta.boost])
def test_the_estimators_take_both_by_name(learner):
    labels = np.array(["low", "middle", "high"])[TARGETS["softmax"]]
    settings = {"learner": learner.__name__, "max_depth": 3, "random_state": 1}
    for kind, y in ((TreeRegressor, SIGNAL), (TreeClassifier, labels)):
        fitted = kind(**settings).set_params(learner__n_trees=3).fit(X, y)
        ours = learner(ta.dataset(X, y), n_trees=3, max_depth=3, seed=1)
        assert fitted.predict(X).tolist() == ta.predict(ours, X).tolist()
        assert fitted.feature_importances_.argmin() == 2
    with pytest.raises(ta.BadValueError, match="ccp_alpha= would do nothing"):
        fitted.set_params(ccp_alpha=0.1).fit(X, y)
    with pytest.raises(ta.BadTypeError, match="single tree"):
        fitted.get_depth()


def test_nodes_that_share_their_parts_are_the_same_nodes(monkeypatch):
    learn = partial(ta.forest, THREE, n_trees=25, bootstrap=False, seed=1)
    shared = learn()
    summaries = [node.summary for tree in shared for node in ta.walk(tree)]
    assert len(set(map(id, summaries))) == len(set(summaries)) < len(summaries) / 2
    monkeypatch.setattr(assembly, "_MANY_NODES", np.inf)
    assert learn() == shared
