"""Each learner at matched settings: its time from the frame to the tree, and its training score.

A learner gives None for a table that it cannot fit as one exact tree, or if it is not installed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import DMatrix, train

import treealg as ta
from tests.benchmarks.tables import is_regression, text_columns
from tests.benchmarks.timing import timed
from tests.learners.recorded.record import WEKA, arff_text
from treealg.runtime.threads import thread_count

HERE = Path(__file__).parent


def quality(y, predicted):
    return (r2_score if is_regression(y) else accuracy_score)(y, predicted)


def task(y):
    return "regression" if is_regression(y) else "classification"


def treealg(frame, y, depth, criterion):
    def fit():
        return ta.grow(ta.dataset(frame, y, task=task(y)), max_depth=depth, criterion=criterion)

    seconds, tree = timed(fit, 2)
    return seconds, quality(y, ta.predict(tree, frame))


def scikit_learn(frame, y, depth, criterion):
    """Text columns are one-hot encoded before the clock starts."""
    x = pd.get_dummies(frame) if text_columns(frame) else frame
    learner = DecisionTreeRegressor if is_regression(y) else DecisionTreeClassifier
    settings = {"criterion": criterion} if criterion else {}
    seconds, model = timed(lambda: learner(max_depth=depth, **settings).fit(x, y), 2)
    return seconds, quality(y, model.predict(x))


def xgboost(frame, y, depth, criterion):
    """One unshrunk tree on squared error, which for a target of 0 and 1 is the Gini tree."""
    is_binary = set(y) == {0, 1}
    if text_columns(frame) or criterion or not (is_binary or is_regression(y)):
        return None
    settings = {"tree_method": "exact", "eta": 1, "lambda": 0, "max_depth": depth or 1000}
    settings["nthread"] = thread_count()
    seconds, model = timed(lambda: train(settings, DMatrix(frame, y), 1), 2)
    predicted = model.predict(DMatrix(frame))
    return seconds, quality(y, predicted > 0.5 if is_binary else predicted)


def ydf(frame, y, depth, criterion):
    """YDF has only entropy for classes. `TREEALG_YDF_PYTHON` names a Python that has it."""
    python = os.environ.get("TREEALG_YDF_PYTHON", sys.executable)
    settings = str(depth + 1 if depth else -1), str(thread_count())
    table = frame.assign(**{name: "level " + frame[name] for name in text_columns(frame)})
    table = table.set_axis([f"c{at}" for at in range(frame.shape[1])], axis=1).assign(y=y)
    command = [python, "-m", "tests.benchmarks.time_ydf", *settings]
    return outside(command, table.to_csv(index=False), 600)


def outside(command, text, limit):
    """What a program prints, as JSON, for a file with this text; None if it fails or overruns."""
    if not shutil.which(command[0]):
        return None
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        try:
            done = subprocess.run(
                [*command, file.name], capture_output=True, check=True, timeout=limit
            )
        except subprocess.SubprocessError:
            return None
    return json.loads(done.stdout)


def rpart(frame, y, depth, criterion):
    """No surrogates and no cross-validation. rpart stops at depth 30, and is given 20 s."""
    table = frame.assign(y=np.asarray(y) if is_regression(y) else [f"c{label}" for label in y])
    settings = str(depth or 30), "information" if criterion else "gini"
    return outside(["Rscript", HERE / "time_rpart.R", *settings], table.to_csv(index=False), 20)


def j48(frame, y, *options):
    """The best of up to five fits in one JVM, the leaves, and the first fit, after reading."""
    table = frame.assign(y=[f"c{label}" for label in y])
    levels = {name: sorted(table[name].dropna().unique()) for name in text_columns(table)}
    command = ["java", "-cp", WEKA, HERE / "TimeJ48.java", " ".join(options)]
    return outside(command, arff_text(table, levels), 150)
