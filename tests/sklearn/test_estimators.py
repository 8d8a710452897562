import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine, make_classification, make_regression
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import treealg as ta
from treealg import curried
from treealg.sklearn import TreeClassifier, TreeRegressor

WINE = load_wine(return_X_y=True)
LOANS = pd.DataFrame(
    {"job": ["cook", "clerk", None, "cook", "clerk", "cook"], "age": [20, 30, 40, None, 60, 70]}
)
REPAID = pd.Series(["no", "yes", "yes", "no", "yes", "no"])


@ta.part
def power(q):
    return lambda p: 1 - (p**q).sum(-1)


OWN = TreeClassifier(criterion=ta.gain(lambda p: np.sqrt(ta.gini(p))), max_depth=3)


@parametrize_with_checks([TreeClassifier(), TreeRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(TreeClassifier, DecisionTreeClassifier), (TreeRegressor, DecisionTreeRegressor)],
)
def test_the_defaults_are_scikit_learns(ours, theirs):
    defaults = theirs().get_params()
    spelt_out = ours(**defaults)
    X, y = make_classification(100, 5, flip_y=0.5, random_state=0)
    assert ours().fit(X, y).tree_ == spelt_out.fit(X, y).tree_


SETTINGS = [
    {},
    {"min_samples_leaf": 0.08},
    {"min_samples_split": 0.3},
    {"max_leaf_nodes": 5},
    {"min_impurity_decrease": 0.02},
    {"ccp_alpha": 0.02},
]


def assert_alike(ours, theirs, settings, X, y):
    settings = {"max_depth": 4, "min_samples_leaf": 12, **settings}
    X = X.astype(np.float32).astype(float)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    a, b = ours(**settings).fit(X, y, weights), theirs(**settings).fit(X, y, weights)
    answer = "predict_proba" if ours is TreeClassifier else "predict"
    assert (a.get_n_leaves(), a.get_depth()) == (b.get_n_leaves(), b.get_depth())
    assert getattr(a, answer)(X) == pytest.approx(getattr(b, answer)(X))
    assert a.feature_importances_ == pytest.approx(b.feature_importances_)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    "settings", [*SETTINGS, {"class_weight": "balanced"}, {"class_weight": {0: 3}}]
)
def test_each_parameter_of_the_classifier_means_the_same(criterion, settings):
    X, y = make_classification(
        300, 5, n_informative=4, n_redundant=0, n_classes=3, flip_y=0.5, random_state=0
    )
    assert_alike(TreeClassifier, DecisionTreeClassifier, {"criterion": criterion, **settings}, X, y)


@pytest.mark.parametrize(
    ("criterion", "targets"),
    [("squared_error", 1), ("squared_error", 2), ("poisson", 1), ("absolute_error", 1)],
)
@pytest.mark.parametrize("settings", SETTINGS)
def test_each_parameter_of_the_regressor_means_the_same(criterion, targets, settings):
    X, y = make_regression(300, 4, n_targets=targets, noise=20, random_state=0)
    y = np.exp(y / y.std() / 2)
    assert_alike(TreeRegressor, DecisionTreeRegressor, {"criterion": criterion, **settings}, X, y)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(TreeClassifier, DecisionTreeClassifier), (TreeRegressor, DecisionTreeRegressor)],
)
def test_the_least_weight_of_a_leaf_means_the_same(ours, theirs):
    X, y = make_classification(300, 5, flip_y=0.5, random_state=0)
    assert_alike(ours, theirs, {"min_weight_fraction_leaf": 0.1}, X, y)


def test_the_least_weight_of_a_leaf_binds_a_criterion_of_rows():
    rng = np.random.default_rng(0)
    X, weights = rng.random((300, 3)), rng.exponential(size=300)
    y = 5 * X[:, 0] + rng.normal(size=300)
    ours, theirs = (
        kind(criterion="absolute_error", min_weight_fraction_leaf=0.1).fit(X, y, weights)
        for kind in (TreeRegressor, DecisionTreeRegressor)
    )
    assert ours.predict(X) == pytest.approx(theirs.predict(X))


def test_wine_needs_only_another_class():
    settings = {"max_depth": 3, "min_samples_leaf": 5}
    ours = cross_val_score(TreeClassifier(**settings), *WINE).mean()
    theirs = cross_val_score(DecisionTreeClassifier(**settings, random_state=0), *WINE).mean()
    assert ours == pytest.approx(theirs, abs=0.03)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), OWN),
        BaggingClassifier(OWN, 5, max_features=0.7, random_state=0),
        AdaBoostClassifier(OWN, n_estimators=5, random_state=0),
    ],
)
def test_a_users_criterion_works_inside_other_estimators(model):
    assert cross_val_score(model, *WINE, cv=3).mean() > 0.8


def test_permuting_an_untested_feature_costs_nothing():
    model = clone(OWN).fit(*WINE)
    losses = permutation_importance(model, *WINE, n_repeats=2, random_state=0).importances_mean
    assert not losses[model.feature_importances_ == 0].any()
    assert losses.max() > 0.1


def test_a_grid_search_tunes_a_criterion_in_other_processes():
    grid = {"criterion__q": [1.1, 8]}
    model = TreeClassifier(criterion=ta.gain(power(2)), max_depth=2)
    search = GridSearchCV(model, grid, n_jobs=2, cv=3, error_score="raise").fit(*WINE)
    by_hand = [
        cross_val_score(
            TreeClassifier(criterion=ta.gain(power(q)), max_depth=2), *WINE, cv=3
        ).mean()
        for q in grid["criterion__q"]
    ]
    assert search.cv_results_["mean_test_score"].tolist() == by_hand
    assert by_hand[0] != by_hand[1]


def test_settings_inside_parts():
    model = TreeClassifier(
        criterion=ta.gain(ta.tsallis(2)), learner=partial(ta.c45, confidence=0.1)
    )
    params = model.get_params()
    assert params["criterion__q"] == params["criterion__impurity__q"] == 2
    assert clone(model).set_params(criterion__impurity__q=3).criterion == ta.gain(ta.tsallis(3))
    assert clone(model).set_params(learner__confidence=0.3).learner.keywords == {"confidence": 0.3}
    swapped = clone(model).set_params(criterion__alpha=0.5, criterion__impurity=ta.renyi(2))
    assert swapped.criterion == ta.gain(ta.renyi(0.5))
    assert TreeClassifier().set_params(
        criterion__q=4, criterion=ta.tsallis(2)
    ).criterion == ta.tsallis(4)
    with pytest.raises(ValueError, match=r"no gain\(tsallis\(2\)\) setting 'z'"):
        model.set_params(criterion__z=1)


@pytest.mark.parametrize("name", ["grow", "id3", "c45", "cart"])
def test_presets_keep_their_own_settings(name):
    data = ta.dataset(*WINE, task="classification")
    settings = {"routing": "learned"} if name == "grow" else {}
    assert TreeClassifier(learner=name).fit(*WINE).tree_ == getattr(ta, name)(data, **settings)
    assert TreeClassifier(learner=name, max_depth=1).fit(*WINE).get_depth() == 1


NOISY = make_classification(120, 5, flip_y=0.2, random_state=1)


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("c45", {"min_samples_leaf": 1}),
        ("c45", {"criterion": "gini"}),
        ("id3", {"criterion": "gini"}),
    ],
)
def test_scikit_learns_default_overrides_a_presets(name, setting):
    X, y = load_wine(return_X_y=True)
    y[::7] = 0
    data, learner = ta.dataset(X, y), getattr(ta, name)
    model = clone(TreeClassifier(learner=name, **setting)).fit(X, y)
    assert model.tree_ == learner(data, **setting) != learner(data)


@pytest.mark.parametrize(
    ("own", "parameters"),
    [
        ({"max_depth": 1}, {"max_depth": 3}),
        ({"min_samples_split": 9}, {"min_samples_split": 2}),
        ({"criterion": ta.twoing}, {"criterion": "gini"}),
        ({"seed": 1}, {"random_state": 2}),
    ],
)
def test_two_values_for_one_setting_are_refused(own, parameters):
    with pytest.raises(ta.TreeAlgError, match=f"estimator's {next(iter(parameters))}. Set only"):
        TreeClassifier(learner=partial(ta.grow, **own), **parameters).fit(*WINE)


def test_a_learner_keeps_its_own_seed():
    model = TreeClassifier(learner=partial(ta.grow, seed=3), max_features=1).fit(*NOISY)
    assert model.tree_ == ta.grow(ta.dataset(*NOISY), seed=3, max_features=1, routing="learned")


def test_the_least_weight_of_a_leaf_never_replaces_a_learners_criterion():
    def learner(data, **settings):
        return ta.id3(data, **settings)

    model = TreeClassifier(learner=learner, min_weight_fraction_leaf=0.1)
    with pytest.raises(ta.TreeAlgError, match="Give it as the estimator's criterion"):
        model.fit(*NOISY)
    expected = ta.id3(ta.dataset(*NOISY), min_samples_leaf=12)
    assert model.set_params(criterion="entropy").fit(*NOISY).tree_ == expected


@pytest.mark.parametrize("learner", ["c45", ta.c45, curried.c45, partial(ta.c45, raising=True)])
def test_any_setting_of_a_learner_tunes(learner):
    changes = {"learner__q": 3, "learner__criterion": ta.tsallis(2), "learner__confidence": 0.01}
    model = clone(TreeClassifier(learner=learner).set_params(**changes)).fit(*NOISY)
    assert model.tree_ == ta.c45(ta.dataset(*NOISY), criterion=ta.tsallis(3), confidence=0.01)
    with pytest.raises(ta.TreeAlgError, match="Did you mean 'confidence'"):
        TreeClassifier(learner=learner).set_params(learner__confidense=0.1)


def test_class_weights_do_not_stretch_too_few_sample_weights():
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        TreeClassifier(class_weight="balanced").fit(*WINE, sample_weight=[2])


def test_any_function_is_a_learner():
    def stump(data):
        return ta.id3(data, max_depth=1)

    assert TreeClassifier(learner=stump, random_state=1).fit(*WINE).get_n_leaves() == 2
    with pytest.raises(TypeError, match="does not take max_depth"):
        TreeClassifier(learner=stump, max_depth=2).fit(*WINE)


@pytest.mark.parametrize("values", [lambda p: p, lambda p: "no" if p[0] > p[1] else "yes"])
def test_text_labels_come_back_as_they_were_given(values):
    X, y = [[1], [2]], np.array(["yes", "no"])
    model = TreeClassifier(learner=lambda data: ta.map_leaves(ta.grow(data), values)).fit(X, y)
    assert (model.predict(X).tolist(), model.predict(X).dtype) == (["yes", "no"], y.dtype)


def test_random_state_seeds_the_features_drawn():
    def tree(state):
        return TreeClassifier(max_features=1, random_state=state).fit(*WINE).tree_

    assert tree(1) == tree(1) != tree(2)
    assert tree(np.random.RandomState(1)) == tree(np.random.RandomState(1))
    assert tree(None) != tree(None)


def test_frames_with_text_and_gaps():
    model = pickle.loads(pickle.dumps(TreeClassifier().fit(LOANS, REPAID)))
    assert model.tree_ == ta.grow(ta.dataset(LOANS, REPAID), routing="learned")
    assert model.feature_names_in_.tolist() == ["job", "age"]
    expected = ta.predict(model.tree_, LOANS).tolist()
    unnamed = [LOANS.to_numpy(), LOANS.to_numpy().tolist(), LOANS.set_axis([0, 1], axis=1)]
    for X in (LOANS[["age", "job"]], pl.from_pandas(LOANS), *unnamed):
        assert model.predict(X).tolist() == expected
    for X in unnamed:
        assert not hasattr(model.fit(X, REPAID), "feature_names_in_")
        assert (
            model.predict(LOANS).tolist()
            == model.predict(pl.from_pandas(LOANS)).tolist()
            == expected
        )
    assert (
        BaggingClassifier(TreeClassifier(), random_state=0).fit(LOANS, REPAID).score(LOANS, REPAID)
        > 0.8
    )


def test_classes_are_sorted_whatever_a_categorical_says():
    model = TreeClassifier().fit(LOANS, pd.Series(pd.Categorical(REPAID, ["yes", "no"])))
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.predict_proba(LOANS[:1]).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    "settings",
    [
        {"ccp_alpha": -1},
        {"min_impurity_decrease": -1},
        {"min_samples_leaf": 2.5},
        {"learner": 3},
        {"learner": "j48"},
    ],
)
def test_bad_parameters_are_named(settings):
    with pytest.raises(ta.TreeAlgError, match=next(iter(settings))):
        TreeClassifier(**settings).fit(*WINE)


@pytest.mark.parametrize(
    ("ours", "theirs", "criterion", "targets"),
    [
        (TreeClassifier, DecisionTreeClassifier, "entropy", 0),
        (TreeRegressor, DecisionTreeRegressor, "squared_error", 2),
        (TreeRegressor, DecisionTreeRegressor, "absolute_error", 1),
    ],
)
def test_the_pruning_path_is_scikit_learns(ours, theirs, criterion, targets):
    X, y = make_regression(200, 4, n_targets=targets or 1, noise=30, random_state=0)
    y = y if targets else y > 0
    settings = {"criterion": criterion, "max_depth": 2, "ccp_alpha": 1e9}
    model = ours(**settings)
    path, expected = (m.cost_complexity_pruning_path(X, y) for m in (model, theirs(**settings)))
    assert path.ccp_alphas == pytest.approx(expected.ccp_alphas)
    assert path.impurities == pytest.approx(expected.impurities)
    assert not hasattr(model, "tree_")


def test_a_curried_learner_is_as_good_as_a_partial():
    models = [
        TreeClassifier(learner=learner).set_params(learner__confidence=1e-6).fit(*WINE)
        for learner in (curried.c45(confidence=0.5), partial(ta.c45, confidence=0.5))
    ]
    assert models[0].tree_ == models[1].tree_ == ta.c45(ta.dataset(*WINE), confidence=1e-6)
    assert np.array_equal(models[0].feature_importances_, models[1].feature_importances_)


@pytest.mark.parametrize("name", ["distil", "optimal"])
def test_the_learners_of_small_trees_have_names(name):
    x, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    expected = getattr(ta, name)(ta.dataset(x, y), max_depth=1)
    assert TreeClassifier(learner=name, max_depth=1).fit(x, y).tree_ == expected
