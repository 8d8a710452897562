"""What version 0.1.0 pickled into pickles_0_1/. Never write those files with a later version.

With that release on the path, `python tests/export/pickled.py` writes them. Each file holds one
value and its answers, so that a failure names the value.
"""

import gzip
import pickle
from functools import partial
from pathlib import Path

import numpy as np
from toolz import compose, compose_left

import treealg as ta
from treealg import curried as tc
from treealg.sklearn import TreeClassifier, TreeRegressor

FOLDER = Path(__file__).parent / "pickles_0_1"

_N = np.arange(24)
X = {
    "a": np.where(_N % 11 == 5, -99, _N * 7 % 24 / 2).tolist(),
    "b": [None if n % 9 == 4 else float(n * 5 % 13) for n in _N],
    "c": ["red", "green", "blue"] * 8,
}
CLASSES = ["yes" if a + n * 5 % 13 > 11 else "no" for a, n in zip(X["a"], _N)]
AMOUNTS = (_N * 7 % 24 // 6 + _N % 3 + 0.5).tolist()


def data(y=CLASSES):
    return ta.dataset(X, y, na_values=[-99])


def classifier(**settings):
    return lambda: TreeClassifier(max_depth=2, **settings).fit(X, CLASSES)


def regressor(criterion):
    return lambda: TreeRegressor(max_depth=2, criterion=criterion).fit(X, AMOUNTS)


def composed(learner):
    return lambda: TreeClassifier(learner=learner).fit(X, CLASSES)


def one_cut(node, *_):
    return [ta.Threshold("a", 5.25), ta.Threshold("b", 6.5)]


MAKERS = {
    "tree": lambda: ta.grow(data(), loss={("yes", "no"): 2}),
    "means": lambda: ta.grow(data(AMOUNTS), max_depth=2),
    "quantiles": lambda: ta.grow(data(AMOUNTS), criterion=ta.quantile_loss(0.9), max_depth=2),
    "surrogates": lambda: ta.cart(data(), prune=False),
    "oblique": lambda: ta.grow(data(), splitter=ta.oblique()),
    "rule_set": lambda: ta.rules(ta.id3(data(), max_depth=2)),
    "rule_list": lambda: ta.c45_rules(ta.id3(data()), data=data()),
    "bins": lambda: ta.equal_frequency(data(), n_bins=3),
    "groups": lambda: ta.merge_levels(data(), {"c": {"warm": ["red", "green"]}}),
    "curve": lambda: ta.pruning_curve(data(), folds=2),
    "explanation": lambda: ta.explain(ta.grow(data()), data().take([4])),
    "tsallis": classifier(criterion=ta.gain(ta.tsallis(2))),
    "gain_ratio": classifier(criterion=ta.gain_ratio),
    "mantaras": classifier(criterion=ta.mantaras),
    "association": classifier(criterion=ta.blend(ta.twoing, ta.hellinger, ta.g_statistic)),
    "chi_square": classifier(criterion=ta.chi_square),
    "combinators": classifier(
        criterion=ta.per_cost(
            ta.penalised(ta.ratio(ta.gain(ta.dkm), ta.split_information), 0.01), {"a": 2}
        )
    ),
    "squared_error": regressor(ta.squared_error),
    "poisson": regressor(ta.poisson),
    "quantile_loss": regressor(ta.quantile_loss(0.9)),
    "absolute_error": regressor(ta.absolute_error),
    "c45": classifier(learner=ta.c45),
    "multiway": classifier(
        learner=partial(ta.grow, splitter=ta.multiway(), selector=ta.random_ties)
    ),
    "splitters": classifier(
        learner=partial(ta.cart, splitter=[ta.thresholds(), ta.subsets(exhaustive=4)], cp=0.01)
    ),
    "discriminant": classifier(learner=partial(ta.grow, splitter=ta.oblique(ta.discriminant))),
    "projections": classifier(
        learner=partial(ta.grow, splitter=ta.oblique(ta.random_projections(3)))
    ),
    "propose": classifier(learner=partial(ta.grow, splitter=ta.propose(one_cut))),
    "curried": classifier(learner=tc.grow(selector=ta.c45_selector, criterion="entropy")),
    "composed": composed(compose(ta.rules, ta.collapse, ta.prune_pessimistic, ta.id3)),
    "piped": composed(
        compose_left(tc.grow(max_depth=3), tc.prune_cost_complexity(alpha=0.02), tc.smooth(m=2))
    ),
}


def answers(value):
    """What a value says about the table, as lists and text."""
    if isinstance(value, ta.Tree):
        return ta.predict(value, X).tolist()
    if isinstance(value, ta.Bins | ta.Groups):
        return np.nan_to_num(value(data()).matrix, nan=-1).tolist()
    if hasattr(value, "predict"):
        return value.predict(X).tolist()
    return repr(value)


if __name__ == "__main__":
    import sys

    sys.path.append(str(Path(__file__).parents[2]))
    from tests.export.pickled import MAKERS  # So that `one_cut` pickles by this module's name.

    for name, make in MAKERS.items():
        content = pickle.dumps((value := make(), answers(value)), protocol=5)
        (FOLDER / f"{name}.pickle.gz").write_bytes(gzip.compress(content, mtime=0))
