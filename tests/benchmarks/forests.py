"""`forest` and `boost` on the reference tables, beside scikit-learn and XGBoost."""

import time
from functools import partial
from statistics import geometric_mean

import numpy as np
from sklearn import ensemble
from sklearn.metrics import accuracy_score, r2_score
from xgboost import XGBClassifier, XGBRegressor

import treealg as ta
from tests.benchmarks.real import coded, real_tables
from tests.benchmarks.tables import text_columns
from tests.benchmarks.timing import duration, heading, ratio, row
from tests.reference import Reference
from treealg.runtime.threads import thread_count

MOST_BOOSTED_CELLS = 60_000_000
"""Rows by columns by trees. A larger job gets fewer rounds, on every side, to keep a run short."""


def public_tables():
    """Each table's name, how we read it, its codes and labels for a peer, and its task."""
    for name, is_bundled, frame, y, task in real_tables():
        if not is_bundled:
            read = partial(ta.dataset, frame, y, task=task, nominal=text_columns(frame))
            labels = y if task == "regression" else y.factorize(sort=True)[0]
            yield name, read, coded(frame), labels, task


def peer(family, task, **settings):
    kind = "Regressor" if task == "regression" else "Classifier"
    return getattr(ensemble, family + kind)(random_state=0, **settings)


def least_time(call):
    """The best of up to five calls that start within a second."""
    times = []
    while sum(times) < 1 and len(times) < 5:
        start, model = time.perf_counter(), call()
        times.append(time.perf_counter() - start)
        del model
    return min(times)


def fit(learner, read, **settings):
    return learner(read(), **settings)


def forests():
    heading("Forests of 100", "Table", "Size", "`forest`", "Ratio", "Extra trees", "Ratio")
    ratios, extra = [], {"bootstrap": False, "splitter": ta.random_thresholds()}
    for name, read, x, y, task in public_tables():
        cells, own = [], []
        for family, settings in (("RandomForest", {}), ("ExtraTrees", extra)):
            ta.forest(read(), n_trees=1, **settings)  # Loads the kernels, off the clock.
            ours = least_time(partial(fit, ta.forest, read, **settings))
            theirs = least_time(partial(peer(family, task, n_jobs=thread_count()).fit, x, y))
            cells, own = [*cells, duration(ours), ratio(theirs, ours)], [*own, theirs / ours]
        row(name, f"{len(x):,} × {x.shape[1]}", *cells)
        ratios.append(own)
    if ratios:
        random, extreme = (f"**{geometric_mean(column):.2f}**" for column in zip(*ratios))
        row("**Geometric mean**", f"{len(ratios)} tables", "", random, "", extreme)


def boosting():
    """Trees of depth 3 with leaves of any size.

    scikit-learn refuses gaps, so beside it both sides get the table with its gaps filled. Beside
    XGBoost both learn where gaps go, and the last column sets that time against scikit-learn's.
    """
    columns = "`boost`, filled", "scikit-learn", "`boost`", "XGBoost exact", "scikit-learn, filled"
    heading("Boosting", "Table", "Size", "Rounds", *columns)
    ratios, limits = [], {"max_depth": 3, "min_samples_leaf": 1}
    for name, read, x, y, task in public_tables():
        n_classes = 0 if task == "regression" else len(set(y))
        rounds = min(100, MOST_BOOSTED_CELLS // (x.size * (n_classes if n_classes > 2 else 1)))
        ta.boost(read(), n_trees=1)  # Loads the kernels, off the clock.
        boosted, (frame, target) = partial(fit, ta.boost, n_trees=rounds, **limits), read.args
        ours = ours_filled = least_time(partial(boosted, read))
        if frame.isna().any(axis=None):
            read_filled = partial(ta.dataset, filled(frame), target, **read.keywords)
            ours_filled = least_time(partial(boosted, read_filled))
        model = peer("GradientBoosting", task, n_estimators=rounds, **limits)
        theirs = least_time(partial(model.fit, filled(x), y))
        exact = least_time(partial(exact_xgboost(task, rounds).fit, x, y))
        cells = duration(ours_filled), ratio(theirs, ours_filled), duration(ours)
        size = f"{len(x):,} × {x.shape[1]}"
        row(name, size, rounds, *cells, ratio(exact, ours), ratio(theirs, ours))
        ratios.append([theirs / ours_filled, exact / ours, theirs / ours])
    if ratios:
        first, *rest = (f"**{geometric_mean(column):.2f}**" for column in zip(*ratios))
        row("**Geometric mean**", f"{len(ratios)} tables", "", "", first, "", *rest)


def filled(frame):
    """The frame with each column's commonest value in its gaps."""
    modes = {name: column.mode() for name, column in frame.items()}
    empty = [name for name, mode in modes.items() if mode.empty]
    frame = frame.assign(**{name: "none" if name in text_columns(frame) else 0.0 for name in empty})
    return frame.fillna({name: mode[0] for name, mode in modes.items() if len(mode)})


def exact_xgboost(task, rounds):
    model = XGBRegressor if task == "regression" else XGBClassifier
    limits = {"max_depth": 3, "min_child_weight": 0, "n_jobs": thread_count()}
    return model(n_estimators=rounds, learning_rate=0.1, tree_method="exact", **limits)


def held_out(reference, name):
    """Accuracy or R² of the four learners, pooled over the held-out rows of the recorded folds.

    Of a table with over 10,000 rows, only the first two folds are held out.
    """
    data, folds = reference.dataset(name), np.array(reference.answers(f"{name}.folds")["folds"])
    known = np.isfinite(data.matrix).any(0)
    x, n_levels = data.matrix[:, known], data.schema.n_levels[known]
    is_nominal = (n_levels > 0) & (n_levels <= 255)  # Histogram boosting takes no more levels.
    truth, predicted = [], []
    for fold in np.unique(folds)[: 2 if len(data) > 10_000 else None]:
        train, test, own = folds != fold, folds == fold, []
        for learner, model in (
            (ta.forest, peer("RandomForest", data.task, n_jobs=thread_count())),
            (ta.boost, peer("HistGradientBoosting", data.task, categorical_features=is_nominal)),
        ):
            ours = ta.predict(learner(data.take(train)), data.take(test))
            own.append(list(map(data.schema.classes.index, ours)) if data.schema.classes else ours)
            own.append(model.fit(x[train], data.y[train]).predict(x[test]))
        truth, predicted = [*truth, *data.y[test]], [*predicted, np.array(own)]
    metric = accuracy_score if data.schema.classes else r2_score
    return [100 * metric(truth, each) for each in np.concatenate(predicted, axis=1)]


def ensemble_accuracy():
    reference = Reference()
    for task, title in (("classification", "Accuracy"), ("regression", "R²")):
        heading(title, "Table", "`forest`", "Random forest", "`boost`", "Histogram boosting")
        rows = []
        for name in reference.names(task):
            if (reference.folder / "answers" / f"{name}.folds.json").exists():
                rows.append(held_out(reference, name))
                row(name, *(f"{figure:.2f}" for figure in rows[-1]))
        if rows:
            row("**Mean**", *(f"**{figure:.2f}**" for figure in np.mean(rows, axis=0)))
