"""The tables that the benchmarks fit, each as a pandas frame and its target."""

import numpy as np
import pandas as pd
from sklearn import datasets

from tests.reference import Reference


def synthetic(rows=100_000, columns=20, classes=2, kind="continuous", gaps=0.0):
    """scikit-learn's `make_classification` or, with no classes, `make_friedman1`."""
    if classes:
        informative = min(columns, 10)
        x, y = datasets.make_classification(
            rows,
            columns,
            n_informative=informative,
            n_redundant=min(columns - informative, 2),
            n_classes=classes,
            random_state=0,
        )
    else:
        x, y = datasets.make_friedman1(rows, columns, noise=1, random_state=0)
    rng = np.random.default_rng(0)
    if kind != "continuous":
        x = (x.argsort(0).argsort(0) * 10 // rows).astype(float)
    x[rng.random(x.shape) < gaps] = np.nan
    frame = pd.DataFrame(x, columns=[f"x{i}" for i in range(columns)])
    if kind == "nominal":
        frame = frame.apply(lambda c: c.map(dict(enumerate(rng.permutation(list("abcdefghij"))))))
    return frame, y


def sparse(rows=20_000, columns=300):
    """Rare indicators, which give a tree over a hundred levels deep."""
    rng = np.random.default_rng(0)
    x = (rng.random((rows, columns)) < 0.02).astype(float)
    y = (x @ rng.normal(size=columns) > 0).astype(int)
    return pd.DataFrame(x, columns=[f"x{i}" for i in range(columns)]), y


def bundled(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)


def public(name):
    """One of the reference tables, or None without them."""
    reference = Reference()
    if name not in reference.index:
        return None
    frame, entry = reference.frame(name), reference.index[name]
    y = frame.pop(entry["target"])
    return frame, y.factorize(sort=True)[0] if entry.get("classes") else y.to_numpy(float)


def is_regression(y):
    return np.asarray(y).dtype.kind == "f"


def text_columns(frame):
    return list(frame.select_dtypes(exclude="number"))
