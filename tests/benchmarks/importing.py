"""Importing a forest beside fitting it, and how closely imports agree with their models."""

import os
import sys
import warnings
from importlib.metadata import version

import lightgbm
import xgboost
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import treealg as ta
from tests.benchmarks.real import coded
from tests.benchmarks.tables import text_columns
from tests.benchmarks.timing import duration, heading, ratio, row, timed
from tests.importers.agreement import as_categories, distance, probes
from tests.reference import Reference


def importing():
    frame, cores = Reference().frame("adult"), len(os.sched_getaffinity(0))
    y = frame.pop(Reference().index["adult"]["target"])
    heading("Importing 100 trees of adult", "Model", "Leaves", "Fit", "Import", "Ratio")
    for jobs in sorted({1, cores}):
        forest, x = ensemble.RandomForestClassifier(n_jobs=jobs, random_state=0), coded(frame)
        fit, _ = timed(lambda: forest.fit(x, y))  # noqa: B023
        imported, model = timed(lambda: ta.from_sklearn(forest), 3)  # noqa: B023
        leaves = sum(tree.n_leaves for tree in model)
        del model  # The collector would walk its nodes during the next timing.
        cells = duration(fit), duration(imported), ratio(fit, imported)
        row(f"Random forest, `n_jobs={jobs}`", f"{leaves:,}", *cells)


def models(frame, task, trees):
    """For each column of the table: the model, its importer, its rows, and what probes it takes."""
    kind, levels = "Regressor" if task == "regression" else "Classifier", text_columns(frame)
    numbers = [name for name in frame if name not in levels]
    few = [name for name in levels if frame[name].nunique() <= 255]
    typed = as_categories(frame[numbers + few], few)
    forest = getattr(ensemble, f"RandomForest{kind}")(trees, random_state=0)
    yield forest, ta.from_sklearn, coded(frame), {}
    boosted = getattr(ensemble, f"GradientBoosting{kind}")(n_estimators=trees, random_state=0)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()), numbers),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), levels),
    )
    yield make_pipeline(columns, boosted), ta.from_sklearn, frame, {"unseen": False}
    histogram = getattr(ensemble, f"HistGradientBoosting{kind}")(max_iter=trees)
    yield histogram.set_params(early_stopping=False), ta.from_sklearn, typed, {}
    light = getattr(lightgbm, f"LGBM{kind}")(n_estimators=trees, verbose=-1)
    yield light, ta.from_lightgbm, typed, {}
    extreme = getattr(xgboost, f"XGB{kind}")(n_estimators=trees, enable_categorical=True)
    escaped = {name: typed[name].cat.rename_categories(ascii) for name in few}  # 3.2 needs ASCII.
    yield extreme, ta.from_xgboost, typed.assign(**escaped), {"unseen": False}


def distances(reference, name, trees=10):
    """How far each kind of import is from its model, on a table and on probes of every cut."""
    frame, entry = reference.frame(name), reference.index[name]
    y = frame.pop(entry["target"])
    y = y if entry["task"] == "regression" else y.factorize(sort=True)[0]
    frame = frame.dropna(axis=1, how="all").rename(columns=lambda name: name.replace(" ", "_"))
    for fitted, importer, table, settings in models(frame, entry["task"], trees):
        model = importer(fitted.fit(table, y))
        yield distance(model, fitted, probes(table, model, most=None, **settings))


def agreement():
    kinds = "Forest", "Pipeline and boosting", "Histogram", "LightGBM", "XGBoost"
    heading("Largest difference between an import and its model", "Table", *kinds)
    reference, found = Reference(), []
    for name in reference.names():
        with warnings.catch_warnings(action="ignore"):
            found.append(list(distances(reference, name)))
        row(name, *(f"{each:.0e}" for each in found[-1]))
    row("**Largest**", *(f"**{max(column):.1e}**" for column in zip(*found)))
    versions = version("scikit-learn"), lightgbm.__version__, xgboost.__version__
    print(
        "\nPython {}, scikit-learn {}, LightGBM {}, XGBoost {}".format(
            sys.version.split()[0], *versions
        )
    )
