import re

import numpy as np
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

import treealg as ta
from tests.importers.agreement import FLOAT32, as_categories, classes, distance, probes, shops
from treealg.io.importers import intervals

RAW, Y = shops()
X, NUMBERS = as_categories(RAW), RAW[["size", "debt"]]
SMALL = {"n_estimators": 4, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}


@pytest.mark.parametrize(
    ("kind", "settings", "y"),
    [
        (XGBRegressor, {"gamma": 3, "max_cat_to_onehot": 1}, Y),
        (XGBRegressor, {"rate_drop": 0.5}, Y),
        (XGBRegressor, {"missing": 0.1}, Y),
        (XGBRegressor, {"missing": 0}, Y),
        (XGBRegressor, {}, np.c_[Y, -Y]),
        (XGBRegressor, {"objective": "count:poisson"}, Y),
        (XGBRegressor, {"objective": "reg:gamma"}, Y),
        (XGBRegressor, {"objective": "survival:cox"}, Y),
        (XGBRegressor, {"objective": "reg:logistic"}, Y / 20),
        (XGBRegressor, {"objective": "binary:logitraw"}, Y > 6),
        (XGBRegressor, {"objective": "reg:quantileerror", "quantile_alpha": 0.9}, Y),
        (XGBRegressor, {"num_parallel_tree": 3, "subsample": 0.8}, Y),
        (XGBClassifier, {}, Y > 6),
        (XGBClassifier, {"objective": "binary:hinge"}, Y > 6),
        (XGBClassifier, {"num_parallel_tree": 2, "subsample": 0.5}, classes(Y, 3)),
        (XGBClassifier, {"objective": "multi:softmax"}, classes(Y, 3)),
    ],
)
def test_an_estimator_and_its_booster(kind, settings, y):
    fitted = kind(**SMALL, **settings).fit(X, y)
    model = ta.from_xgboost(fitted)
    assert model.schema["floor"] == ta.Nominal("floor", [-1, 2, 7], exact=True)
    rows = probes(X, model, unseen=False)
    assert distance(model, fitted, rows) < FLOAT32
    margins = fitted.predict(rows, output_margin=True)
    assert np.allclose(ta.margin(model, rows), margins, rtol=0, atol=1e-5)
    ta.validate(ta.Tree(model[0].schema, model[0].root))
    assert (ta.from_xgboost(fitted.get_booster()).trees == model.trees) != ("missing" in settings)


@pytest.mark.parametrize(
    "settings", [{"multi_strategy": "multi_output_tree"}, {"tree_method": "exact", "gamma": 3}]
)
def test_leaves_of_several_numbers_and_pruned_nodes(settings):
    fitted = XGBClassifier(n_estimators=3, n_jobs=1, **settings).fit(NUMBERS, classes(Y, 3))
    model = ta.from_xgboost(fitted)
    assert distance(model, fitted, probes(NUMBERS, model)) < FLOAT32


def test_early_stopping_ends_an_estimator_at_its_best_round_but_not_a_booster():
    fitted = XGBRegressor(n_jobs=1, early_stopping_rounds=2)
    fitted.fit(NUMBERS[:150], Y[:150], eval_set=[(NUMBERS[150:], Y[150:])], verbose=False)
    assert len(ta.from_xgboost(fitted)) == fitted.best_iteration + 1
    assert len(ta.from_xgboost(fitted.get_booster())) == fitted.best_iteration + 3


def test_small_steps_that_float32_loses_do_not_get_a_model_refused():
    fitted = XGBRegressor(n_estimators=300, max_depth=1, learning_rate=0.01, n_jobs=1)
    assert len(ta.from_xgboost(fitted.fit(NUMBERS, Y + 1e6))) == 300


def test_categories_without_names_stay_numbers(monkeypatch):
    table = NUMBERS.assign(town=X.town.cat.codes.astype(float).where(X.town.notna()))
    fitted = XGBRegressor(**SMALL, feature_types=["q", "q", "c"]).fit(table.to_numpy(), Y)
    model = ta.from_xgboost(fitted, feature_names=list(table))
    rows = probes(table, model)
    assert distance(model, fitted, rows, fitted.predict(rows.to_numpy())) < FLOAT32
    monkeypatch.setattr(intervals, "MOST_NODES", 5)
    with pytest.raises(ta.BudgetError, match="categories without names"):
        ta.from_xgboost(fitted)


def test_levels_beyond_ascii():
    table = X.assign(town=X.town.cat.rename_categories(lambda town: f"é{town}"))
    fitted = XGBRegressor(**SMALL).fit(table, Y)
    assert distance(ta.from_xgboost(fitted), fitted, table) < FLOAT32


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (rb'"version":\[.*?]', b'"version":[3,3,0]', "upgrade XGBoost"),
        (b"(-61|195),(-87|169)", rb"97,\1", "cut short"),
    ],
)
def test_what_an_older_xgboost_wrote_is_refused(old, new, message):
    table = X.assign(town=X.town.cat.rename_categories(lambda town: f"{town}é"))
    booster = XGBRegressor(**SMALL).fit(table, Y).get_booster()
    saved = re.sub(old, new, booster.save_raw("json"))
    booster.save_raw = lambda _: saved
    with pytest.raises(ta.BadValueError, match=message):
        ta.from_xgboost(booster)


@pytest.mark.parametrize(
    ("encoder", "settings"),
    [(OneHotEncoder(), {}), (OrdinalEncoder(), {"feature_types": ["c", "q", "q"]})],
)
def test_a_pipeline_where_a_sparse_matrix_makes_zeros_gaps(encoder, settings):
    steps = (encoder, ["town"]), (StandardScaler(), ["size"]), ("passthrough", ["debt"])
    columns = make_column_transformer(*steps, sparse_threshold=1)
    pipeline = make_pipeline(columns, XGBRegressor(**SMALL, **settings)).fit(RAW, Y)
    model = ta.from_sklearn(pipeline)
    assert distance(model, pipeline, probes(RAW, model, unseen=False)) < FLOAT32


@pytest.mark.filterwarnings("ignore:.*gblinear.* is deprecated")
@pytest.mark.parametrize(
    ("fitted", "message"),
    [
        (lambda: XGBRegressor(), "not fitted"),
        (lambda: xgboost.Booster(), "not fitted"),
        (lambda: make_pipeline(XGBRegressor()), "call from_sklearn"),
        (lambda: XGBRegressor(booster="gblinear", n_jobs=1).fit(NUMBERS, Y), "gblinear"),
        (lambda: XGBClassifier(**SMALL).fit(X, np.c_[Y > 5, Y > 6]), "2 outputs"),
        (lambda: XGBClassifier(**SMALL, objective="binary:logitraw").fit(X, Y > 6), "logitraw"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(fitted, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.from_xgboost(fitted())
