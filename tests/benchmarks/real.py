"""Real tables, from the user's frame to the finished tree, beside scikit-learn."""

from functools import partial
from statistics import geometric_mean

import numpy as np
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treealg as ta
from tests.benchmarks.tables import bundled, text_columns
from tests.benchmarks.timing import duration, heading, in_turns, ratio, row
from tests.reference import Reference

BUNDLED = {
    "iris": "classification",
    "wine": "classification",
    "breast_cancer": "classification",
    "digits": "classification",
    "diabetes": "regression",
}


def real_tables():
    """Each table's name, whether it is bundled, its features, its target and its task."""
    for name, task in BUNDLED.items():
        yield f"{name} (bundled)", True, *bundled(name), task
    reference = Reference()
    for name, entry in reference.index.items():
        if len(frame := reference.frame(name)) >= 100:
            yield name, False, frame, frame.pop(entry["target"]), entry["task"]


def coded(frame):
    """The frame with whole numbers for its levels, and NaN for their gaps."""
    codes = {name: frame[name].factorize(sort=True)[0] for name in text_columns(frame)}
    return frame.assign(**{name: np.where(c < 0, np.nan, c) for name, c in codes.items()}).copy()


def times(frame, y, task):
    """Our seconds and scikit-learn's, for one fit and then for ten-fold cross-validation."""
    model = DecisionTreeRegressor if task == "regression" else DecisionTreeClassifier
    read = partial(ta.dataset, frame, y, task=task, nominal=text_columns(frame))
    x, labels = coded(frame), y if task == "regression" else y.factorize(sort=True)[0]
    folds = KFold(10, shuffle=True, random_state=0)
    calls = (
        lambda: ta.grow(read()),
        lambda: model().fit(x, labels),
        lambda: ta.cross_validate(read(), ta.grow),
        lambda: cross_val_score(model(), x, labels, cv=folds),
    )
    return in_turns(calls, 0.5)


def real():
    heading("Real tables", "Table", "Size", "`grow`", "Ratio", "`cross_validate`", "Ratio")
    groups = {"bundled, and complete numeric public": [], "all public": []}
    for name, is_bundled, frame, y, task in real_tables():
        fit, their_fit, folds, their_folds = times(frame, y, task)
        cells = duration(fit), ratio(their_fit, fit), duration(folds), ratio(their_folds, folds)
        row(name, f"{len(frame):,} × {frame.shape[1]}", *cells)
        is_plain = not text_columns(frame) and not frame.isna().any(axis=None)
        for group, belongs in zip(groups.values(), (is_plain, not is_bundled)):
            group += [(their_fit / fit, their_folds / folds)] * belongs
    for name, ratios in groups.items():
        if ratios:
            fit, folds = (f"**{geometric_mean(column):.2f}**" for column in zip(*ratios))
            row(f"**Geometric mean: {name}**", f"{len(ratios)} tables", "", fit, "", folds)
