"""SHAP values equal other programs', each of which is skipped if it is not installed."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, ensemble

import treealg as ta

X, Y = datasets.load_wine(return_X_y=True, as_frame=True)
X = X.astype(np.float32).astype(float).rename(columns=lambda name: name.replace("/", "_"))
GAPPY = X.mask(np.random.default_rng(0).random(X.shape) < 0.15)
MIXED = GAPPY.assign(
    proline=pd.Categorical(pd.qcut(GAPPY.proline, 6, labels=list("cafbed")), ordered=False)
)
TARGETS = {"two classes": Y % 2, "three classes": Y}


def assert_same(found, contributions, tolerance):
    """Compare with `(rows, outputs, features and then the base value)`."""
    ours = np.concatenate([found.values, found.base_values[:, None]], axis=1)
    ours = np.atleast_3d(ours).swapaxes(1, 2)
    assert np.abs(ours - contributions.reshape(ours.shape)).max() < tolerance


@pytest.mark.parametrize("target", TARGETS)
def test_xgboost_with_gaps_and_levels(target):
    xgboost = pytest.importorskip("xgboost")
    peer = xgboost.XGBClassifier(n_estimators=15, enable_categorical=True, n_jobs=1)
    booster = peer.fit(MIXED, TARGETS[target]).get_booster()
    theirs = booster.predict(xgboost.DMatrix(MIXED, enable_categorical=True), pred_contribs=True)
    assert_same(ta.shap_values(ta.from_xgboost(peer), MIXED), theirs, 1e-5)


@pytest.mark.parametrize("target", TARGETS)
def test_lightgbm_with_gaps_and_levels(target):
    lightgbm = pytest.importorskip("lightgbm")
    peer = lightgbm.LGBMClassifier(n_estimators=15, min_data_per_group=5, n_jobs=1, verbose=-1)
    theirs = peer.fit(MIXED, TARGETS[target]).predict(MIXED, pred_contrib=True)
    assert_same(ta.shap_values(ta.from_lightgbm(peer), MIXED), theirs, 1e-10)


@pytest.mark.parametrize("background", [None, X[::4]], ids=["covers", "background"])
@pytest.mark.parametrize(
    "peer",
    [
        ensemble.RandomForestClassifier(10, random_state=0),
        ensemble.GradientBoostingRegressor(n_estimators=20, random_state=0),
    ],
    ids=["forest", "boosting"],
)
def test_the_shap_package(peer, background):
    shap = pytest.importorskip("shap")
    theirs = shap.TreeExplainer(peer.fit(X, Y), background)(GAPPY.fillna(0.125))
    ours = ta.shap_values(ta.from_sklearn(peer), GAPPY.fillna(0.125), background=background)
    assert ours.feature_names == theirs.feature_names
    for name in ("values", "base_values", "data"):
        assert getattr(ours, name).shape == getattr(theirs, name).shape
        # With a background, shap works in float32.
        tolerance = 1e-12 if background is None else 1e-6
        assert np.allclose(getattr(ours, name), getattr(theirs, name), 0, tolerance)
