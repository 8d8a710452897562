"""scikit-learn's estimators and metrics inside `cross_validate`, against scikit-learn's own."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics, model_selection
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import treealg as ta
from treealg.sklearn import TreeClassifier

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
AMOUNT = X.sum(1) + RNG.normal(size=60)
Y = (AMOUNT > 0.5).astype(int)
MIXED = pd.DataFrame({"size": X[:, 0], "town": RNG.choice(list("abc"), 60)})
MIXED = MIXED.mask(RNG.random((60, 2)) < 0.2)
FOLDS = list(model_selection.KFold(2).split(X))
TRAIN, TEST = FOLDS[0]


def assert_as_scikit_learn(data, learner, estimator, x, y, names):
    ours = ta.cross_validate(data, learner, folds=FOLDS, metrics=names)
    theirs = model_selection.cross_validate(estimator, x, y, cv=FOLDS, scoring=names)
    for name in names:
        assert ours[name] == approx(theirs[f"test_{name}"]), name


def kept(data, learner, **settings):
    return ta.cross_validate(data, learner, folds=FOLDS[:1], keep_models=True, **settings)


@pytest.mark.parametrize("classes", [[0, 1], [1, 0]])
@pytest.mark.parametrize(
    ("estimator", "names"),
    [
        (GaussianNB(), ["accuracy", "f1", "roc_auc", "neg_log_loss", "neg_brier_score"]),
        (SVC(class_weight={0: 1, 1: 5}), ["recall", "roc_auc", "average_precision"]),
    ],
)
def test_a_table_of_numbers_gives_scikit_learns_figures(estimator, names, classes):
    assert_as_scikit_learn(ta.dataset(X, Y, classes=classes), estimator, estimator, X, Y, names)
    assert not hasattr(estimator, "classes_")


def test_so_do_trees_and_regressors():
    y, stump = np.array(list("cab"))[np.digitize(AMOUNT, [-1, 1])], TreeClassifier(max_depth=1)
    data, names = ta.dataset(X, y, classes=list("cab")), ["roc_auc_ovr", "neg_log_loss"]
    assert_as_scikit_learn(data, lambda d: ta.grow(d, max_depth=1), stump, X, y, names)
    names = ["r2", "neg_mean_absolute_error"]
    assert_as_scikit_learn(ta.dataset(X, AMOUNT), Ridge(), Ridge(), X, AMOUNT, names)


BY_NAME = make_column_transformer((SimpleImputer(), ["size"]), (OneHotEncoder(), ["town"]))


@pytest.mark.parametrize(
    ("estimator", "x"),
    [
        (make_pipeline(BY_NAME, LogisticRegression()), MIXED),
        (TreeClassifier(max_depth=3), MIXED),
        (make_pipeline(SimpleImputer(strategy="constant"), GaussianNB()), MIXED[["size"]]),
        (DecisionTreeClassifier(max_depth=3), MIXED[["size"]]),
    ],
)
def test_an_estimator_that_reads_gaps_or_levels_is_left_to(estimator, x):
    assert_as_scikit_learn(ta.dataset(x, Y), estimator, estimator, x, Y, ["neg_log_loss"])


def test_the_encoding_knows_only_the_training_rows():
    changed = MIXED.copy()
    changed.loc[TEST] = 1e6, "a new town"
    estimator = make_pipeline(StandardScaler(), LogisticRegression())
    a, b = (kept(ta.dataset(x, Y), estimator)["model"][0] for x in (MIXED, changed))
    assert np.array_equal(a.estimator[-1].coef_, b.estimator[-1].coef_)
    median = MIXED["size"][TRAIN].median()
    assert b.encode(np.array([[np.nan, np.nan]])).tolist() == [[median, 1, 0, 0, 0, 1]]
    assert np.array_equal(ta.predict(pickle.loads(pickle.dumps(a)), MIXED), ta.predict(b, MIXED))


def test_weights_reach_the_estimator_and_the_metric():
    weights = RNG.integers(0, 4, 60).astype(float)
    data = ta.dataset(X, Y, weights=weights)
    fitted = GaussianNB().fit(X[TRAIN], Y[TRAIN], weights[TRAIN])
    loss = metrics.log_loss(Y[TEST], fitted.predict_proba(X[TEST]), sample_weight=weights[TEST])
    search = model_selection.GridSearchCV(GaussianNB(), {}, cv=2)
    vote = VotingClassifier([("only", GaussianNB())], voting="soft")
    table = kept(data, [make_pipeline(GaussianNB()), search, vote], metrics="log_loss")
    assert table["log_loss"] == approx([loss] * 3)
    with pytest.raises(ta.TreeAlgError, match="KNeighborsClassifier takes none"):
        kept(data, KNeighborsClassifier())


def test_a_fold_may_lack_a_class_on_either_side():
    y = np.array(["b", "c"])[Y]
    y[TRAIN[:2]], y[TEST[0]] = "d", "a"
    data = ta.dataset(X, y)
    (row,) = kept(data, GaussianNB(), metrics=[ta.score, "accuracy", "log_loss"])
    shares = ta.predict_proba(row["model"], X[TEST])
    assert not shares[:, 0].any() and row["score"] == row["accuracy"]
    assert row["log_loss"] == approx(metrics.log_loss(y[TEST], shares, labels=list("abcd")))


def test_xgboost_is_given_numbers_for_classes():
    estimator = pytest.importorskip("xgboost").XGBClassifier(n_estimators=2, n_jobs=1)
    data = ta.dataset(X, np.array(["no", "yes"])[Y])
    assert_as_scikit_learn(data, estimator, estimator, X, Y, ["f1", "roc_auc"])


def test_a_declared_class_without_rows_changes_nothing():
    y = np.digitize(AMOUNT, [-1, 1])
    estimator = pytest.importorskip("xgboost").XGBClassifier(n_estimators=2, n_jobs=1)
    data, names = ta.dataset(X, y, classes=[0, 7, 1, 2]), ["roc_auc_ovr", "f1_macro"]
    assert_as_scikit_learn(data, estimator, estimator, X, y, names)


def test_a_baseline_has_no_size():
    (row,) = ta.cross_validate(ta.dataset(X, Y), GaussianNB(), folds=2, average=True)
    assert row["learner"] == "GaussianNB()" and row["n_leaves"] is row["depth_sd"] is None


def test_shares_in_single_precision_are_made_to_add_up():
    class Single(GaussianNB):
        def predict_proba(self, x):
            return super().predict_proba(x).astype(np.float32)

    (row,) = kept(ta.dataset(X, Y), Single())
    assert ta.predict_proba(row["model"], X).sum(1) == approx(1, abs=1e-15)


NO_SHARES = (
    r"^SVC\(\) has no predict_proba\. Choose a metric that does without it, or wrap a classifier "
    r"in CalibratedClassifierCV\.$"
)


@pytest.mark.parametrize(
    ("y", "learner", "metric", "message"),
    [
        (Y, GaussianNB, "f1", r"Pass GaussianNB\(\)"),
        (Y, StandardScaler(), "f1", "classifier or a regressor"),
        (AMOUNT, GaussianNB(), "f1", "GaussianNB is for classification"),
        (Y, SVC(), "log_loss", NO_SHARES),
        (np.arange(60) % 3, ta.grow, "roc_auc", "roc_auc_ovr"),
        (AMOUNT, ta.grow, "log_loss", "not for regression"),
        (np.array(["no", "yes"])[Y], ta.grow, "r2", "not for classification"),
    ],
)
def test_mistakes_are_named(y, learner, metric, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        kept(ta.dataset(X, y), learner, metrics=metric)


def test_the_default_metric_can_be_named_beside_others():
    table = ta.cross_validate(ta.dataset(X, Y), ta.grow, folds=2, metrics=["score", "accuracy"])
    assert table["score"] == approx(table["accuracy"])


def test_a_splitter_that_needs_groups_is_told_how_to_get_them():
    data, splitter = ta.dataset(X, Y), model_selection.GroupKFold(3)
    with pytest.raises(ta.TreeAlgError, match=r"folds=splitter.split\(table, y, groups\)"):
        ta.cross_validate(data, ta.grow, folds=splitter)
    assert len(ta.cross_validate(data, ta.grow, folds=splitter.split(X, Y, np.arange(60) % 6))) == 3
