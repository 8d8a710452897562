"""How far an import is from its model, on rows that the import's own check did not choose."""

import numpy as np
import pandas as pd

import treealg as ta

EXACT, FLOAT32 = 1e-12, 2e-6


def shops(rows=240, gaps=0.12):
    """A frame of numbers, zeros, levels and gaps, and a target that depends on them all."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": random.normal(3, 7, rows),
            "town": random.choice([f"t{n}" for n in range(7)], rows),
            "debt": random.integers(-2, 3, rows) * 0.1,
            "floor": random.choice([-1, 2, 7], rows),
        }
    )
    y = X["size"] / 7 + X.town.isin(["t1", "t4"]) + (X.debt == 0) + (X.floor == 2)
    X = X.mask(random.random(X.shape) < [gaps, gaps, gaps, 0])
    return X, (y + X.isna().sum(axis=1) + 4).to_numpy(float)


def classes(y, count):
    return pd.qcut(y, count, labels=False)


def as_categories(X, names=("town", "floor")):
    return X.astype(dict.fromkeys(names, "category"))


def neighbours(cut):
    with np.errstate(over="ignore"):
        single = np.float32(cut)
        near = [
            np.nextafter(x, x.dtype.type(to))
            for x in (np.float64(cut), single)
            for to in (-np.inf, np.inf)
        ]
    return [float(x) for x in (cut, single, *near) if abs(x) < 1e38]


def probes(X, model, *, gaps=True, unseen=True, most=150):
    """X, and rows of it with one cell on or beside a threshold, zero, a gap or an unseen level."""
    random, trees = np.random.default_rng(1), [model] if isinstance(model, ta.Tree) else model
    tests = {node.test for tree in trees for node in ta.walk(tree) if node.children}
    frames = [X]
    for feature in model.schema.features:
        name = feature.name
        if isinstance(feature, ta.Continuous):
            cuts = sorted(test.threshold for test in tests if test.feature == name)
            cuts = cuts[:: 1 + len(cuts) // most] if most else cuts
            cells = [x for cut in [*cuts, 0.0, 1e-35, -1e-35] for x in neighbours(cut)]
        else:
            is_text = any(isinstance(level, str) for level in feature.levels)
            cells = [*feature.levels, *["unseen" if is_text else 99] * unseen]
        cells = [*cells, *[np.nan] * gaps] * (2 if len(cells) > 50 else 8)
        frames.append(X.iloc[random.integers(len(X), size=len(cells))].assign(**{name: cells}))
    rows = pd.concat(frames, ignore_index=True)
    categorical = X.select_dtypes("category").dtypes
    return rows.astype({name: "category" if unseen else kind for name, kind in categorical.items()})


def distance(model, fitted, rows, theirs=None):
    """The largest difference, relative to the largest prediction if that is above 1."""
    has_classes = model.schema.classes is not None
    if theirs is None:
        theirs = fitted.predict_proba(rows) if has_classes else fitted.predict(rows)
    ours = ta.predict_proba(model, rows) if has_classes else ta.predict(model, rows)
    assert ours.shape == theirs.shape
    return np.abs(ours - theirs).max() / max(1, np.abs(theirs).max())
