"""Tables in which no feature tells anything about the target."""

from collections import Counter
from functools import partial

import numpy as np

import treealg as ta

ROWS = 200
FEATURES = [
    ta.Continuous("number"),
    ta.Ordinal("ordinal", range(5)),
    *(ta.Nominal(f"{count} levels", range(count)) for count in (2, 5, 20)),
]


def _normal(rng):
    return rng.normal(size=ROWS)


def noise(rng, classes=None, draw=None, gaps=0.0, weigh=None, skew=1, number=_normal):
    levels = [(len(f.levels) * rng.random(ROWS) ** skew).astype(int) for f in FEATURES[1:]]
    x = np.column_stack([number(rng), *levels])
    x[:, 1:][rng.random((ROWS, len(levels))) < gaps] = np.nan
    y = draw(rng) if draw else rng.integers(classes, size=ROWS)
    schema = ta.Schema(FEATURES, classes=range(classes) if classes else None)
    return ta.Dataset(schema, np.asfortranarray(x), y, weigh(rng, x, y) if weigh else np.ones(ROWS))


def _log_normal(rng):
    return rng.lognormal(size=ROWS)


def _cauchy(rng):
    return rng.standard_cauchy(ROWS)


def _unequal(rng, x, y):
    return rng.exponential(size=ROWS)


def _rare(rng, share=0.1):
    return (rng.random(ROWS) < share).astype(int)


NOISE = {
    "2 classes": partial(noise, classes=2),
    "4 classes": partial(noise, classes=4),
    "normal": partial(noise, draw=_normal),
    "2 classes, 30% gaps": partial(noise, classes=2, gaps=0.3),
    "2 classes, unequal weights": partial(noise, classes=2, weigh=_unequal),
    "normal, unequal weights": partial(noise, draw=_normal, weigh=_unequal),
    "a class of 10%, weighted by 4": partial(
        noise, classes=2, draw=_rare, weigh=lambda rng, x, y: 1 + 3.0 * y
    ),
    "log-normal": partial(noise, draw=_log_normal),
    "a class of 2%": partial(noise, classes=2, draw=partial(_rare, share=0.02)),
    "a class of 2%, and rare levels": partial(
        noise, classes=2, draw=partial(_rare, share=0.02), skew=4
    ),
    "a class of 2%, rare levels, gaps and weights": partial(
        noise, classes=2, draw=partial(_rare, share=0.02), skew=4, gaps=0.3, weigh=_unequal
    ),
    "a class of 5%, and outliers": partial(
        noise, classes=2, draw=partial(_rare, share=0.05), number=_cauchy
    ),
    "log-normal, and rare levels": partial(noise, draw=_log_normal, skew=4),
    "Cauchy, rare levels and outliers": partial(noise, draw=_cauchy, skew=4, number=_cauchy),
    "normal, one level weighted by 4": partial(
        noise, draw=_normal, weigh=lambda rng, x, y: 1 + 3.0 * (x[:, 3] == 0)
    ),
}


def root_features(learner, make, count):
    """How often the root tests each feature in so many tables, with None for a leaf."""
    rng = np.random.default_rng(0)
    roots = (learner(make(rng), max_depth=1).root for _ in range(count))
    return Counter(root.test.feature if root.children else None for root in roots)
