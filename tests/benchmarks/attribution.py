"""SHAP values of XGBoost's 100 trees of depth 6, beside XGBoost's own and Woodelf's."""

from functools import partial
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np
import pandas as pd

import treealg as ta
from tests.benchmarks.timing import duration, heading, ratio, row, timed
from tests.reference import Reference

ROWS, BACKGROUND = 10_000, 100


def fitted(name):
    """XGBoost's default model of two classes with levels as codes, and rows to explain."""
    import xgboost

    data = Reference().dataset(name)
    matrix, y = data.matrix.astype(np.float32).astype(float), data.y
    frame = pd.DataFrame(matrix, columns=[f"x{i}" for i in range(matrix.shape[1])])
    is_high = y >= len(data.schema.classes) // 2 if data.schema.classes else y > np.median(y)
    peer = xgboost.XGBClassifier(n_estimators=100, max_depth=6, n_jobs=1).fit(frame, is_high * 1)
    return peer, frame.sample(ROWS, replace=len(frame) < ROWS, random_state=0), frame


def by_xgboost(peer, rows):
    import xgboost

    matrix = xgboost.DMatrix(rows, nthread=1)
    return peer.get_booster().predict(matrix, pred_contribs=True)[:, :-1]


def by_woodelf(peer, rows, background):
    from woodelf import WoodelfExplainer

    return WoodelfExplainer(peer, background).shap_values(rows, verbose=False)


def compared(ours, theirs):
    """Our time, the peer's over ours, and the largest difference between the values."""
    seconds, found = timed(ours, 1)
    if theirs is None:
        return duration(seconds), "", ""
    peer_seconds, expected = timed(theirs, 1)
    difference = np.abs(found.values - np.asarray(expected)).max()
    return duration(seconds), ratio(peer_seconds, seconds), f"{difference:.0e}"


def attribution():
    import xgboost

    has_woodelf = find_spec("woodelf") is not None
    woodelf = f"Woodelf {version('woodelf-explainer')}" if has_woodelf else "Woodelf (absent)"
    columns = f"{ROWS:,} rows", f"XGBoost {xgboost.__version__}", "Differ by"
    columns += f"With {BACKGROUND} background rows", woodelf, "Differ by", "One row", "XGBoost"
    heading("SHAP values of 100 trees of depth 6, one thread", "Table", *columns)
    for name in ("adult", "letter", "ames"):
        peer, rows, frame = fitted(name)
        explain = partial(ta.shap_values, ta.from_xgboost(peer))
        background = frame.sample(BACKGROUND, random_state=1)
        rival = partial(by_woodelf, peer, rows, background) if has_woodelf else None
        with ta.threads(1):
            row(
                name,
                *compared(partial(explain, rows), partial(by_xgboost, peer, rows)),
                *compared(partial(explain, rows, background=background), rival),
                *compared(partial(explain, rows[:1]), partial(by_xgboost, peer, rows[:1]))[:2],
            )
