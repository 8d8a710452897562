"""Growth beside its peers, under a user's criterion, and through each interface."""

from functools import partial

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier

import treealg as ta
from tests.benchmarks import peers
from tests.benchmarks.tables import bundled, public, sparse, synthetic, text_columns
from tests.benchmarks.timing import duration, heading, ratio, row, timed
from treealg.sklearn import TreeClassifier

BOTH = (8, None)
PEERS = (peers.scikit_learn, peers.xgboost, peers.ydf, peers.rpart)

HEADLINE = [
    ("100,000 × 20, 2 classes", synthetic, BOTH, None),
    ("100,000 × 20, regression", partial(synthetic, classes=0), BOTH, None),
    ("100,000 × 20, 10 classes", partial(synthetic, classes=10), BOTH, None),
    ("wine", partial(bundled, "wine"), [None], None),
    ("digits", partial(bundled, "digits"), [None], None),
    ("letter", partial(public, "letter"), [None], None),
]
OTHERS = [
    ("100,000 × 20, 2 classes, entropy", synthetic, BOTH, "entropy"),
    ("100,000 × 20, 100 classes", partial(synthetic, classes=100), [8], None),
    ("20,000 × 20, 100 classes", partial(synthetic, 20_000, classes=100), [None], None),
    ("100,000 × 20, ten values each", partial(synthetic, kind="few"), BOTH, None),
    ("100,000 × 20, ten levels each", partial(synthetic, kind="nominal"), BOTH, None),
    ("100,000 × 20, 20% gaps", partial(synthetic, gaps=0.2), [8], None),
    ("iris, 150 × 4", partial(bundled, "iris"), [None], None),
    ("diabetes, 442 × 10, regression", partial(bundled, "diabetes"), [None], None),
    ("20,000 × 300, 2% ones", sparse, [None], None),
    ("1,000 × 5", partial(synthetic, 1000, 5), [None], None),
    ("10,000 × 20", partial(synthetic, 10_000), [None], None),
    ("2,000 × 2,000", partial(synthetic, 2000, 2000), [None], None),
    ("1,000,000 × 20", partial(synthetic, 1_000_000), [8], None),
    *((name, partial(public, name), [None], None) for name in ("adult", "ames", "shuttle")),
    *((name, partial(public, name), [None], None) for name in ("mushroom", "hypothyroid")),
]


def compare(title, cases):
    heading(title, "Table", "Depth", "treealg", "scikit-learn", "XGBoost", "YDF", "rpart", "Score")
    for name, make, depths, criterion in cases:
        if (table := make()) is None:
            continue
        for depth in depths:
            seconds, score = peers.treealg(*table, depth, criterion)
            results = [peer(*table, depth, criterion) for peer in PEERS]
            cells = [
                ""
                if r is None
                else ratio(r[0], seconds) + f" ({r[1]:.2f})" * int(abs(r[1] - score) > 0.01)
                for r in results
            ]
            row(name, depth or "any", duration(seconds), *cells, f"{score:.2f}")
            if not text_columns(table[0]) and not table[0].isna().any(axis=None):
                assert abs(score - results[0][1]) < 2e-3, (
                    "the tree is not as good as scikit-learn's"
                )


def fit():
    compare("Growth", HEADLINE)


def shapes():
    compare("Other tables", OTHERS)


def my_gini(p):
    return 1 - (p**2).sum(-1)


def my_squared_error(candidates):
    weights, totals = candidates.branches[..., 0], candidates.branches[..., 1]
    return (totals**2 / weights).sum(-1)


def criteria():
    heading("A user's criterion", "Table", "Depth", "Built in", "Declared", "Plain function")
    ginis = ta.gain(ta.concave(my_gini)), ta.gain(my_gini)
    squares = ta.Criterion(my_squared_error, convex=True), my_squared_error
    for name, make, depths, _ in HEADLINE[:5]:
        frame, y = make()
        for depth in depths:
            (seconds, score), *others = (
                peers.treealg(frame, y, depth, criterion)
                for criterion in (None, *(squares if peers.is_regression(y) else ginis))
            )
            assert all(abs(other - score) < 1e-6 for _, other in others), "the trees differ"
            row(name, depth or "any", duration(seconds), *(ratio(seconds, s) for s, _ in others))


def interfaces():
    heading(
        "Interfaces",
        "Against scikit-learn on the same input",
        "NumPy",
        "pandas",
        "Polars",
        "Adapter",
    )
    for name, (frame, y), depth in [
        ("wine", bundled("wine"), None),
        ("100,000 × 20 to depth 8", synthetic(), 8),
        ("100,000 × 20 to any depth", synthetic(), None),
    ]:
        array, y = np.ascontiguousarray(frame), np.asarray(y)
        inputs = array, frame, pl.from_pandas(frame), array
        results = [_through(x, y, depth, is_adapter=i == 3) for i, x in enumerate(inputs)]
        for work, cells in zip(("fit", "predict every row", "predict one row"), zip(*results)):
            row(f"{name}: {work}", *cells)


def _through(x, y, depth, is_adapter):
    theirs, model = timed(lambda: DecisionTreeClassifier(max_depth=depth).fit(x, y))
    if is_adapter:
        ours, adapter = timed(lambda: TreeClassifier(max_depth=depth).fit(x, y))
        predict = adapter.predict
    else:
        ours, tree = timed(lambda: ta.grow(ta.dataset(x, y), max_depth=depth))
        predict = partial(ta.predict, tree)
    times = [
        [timed(partial(f, rows), 0.3)[0] for f in (model.predict, predict)] for rows in (x, x[:1])
    ]
    return [ratio(*pair) for pair in ((theirs, ours), *times)]


def classics():
    heading("C4.5 and CART", "Table", "`c45`", "Leaves", "J48, first fit", "J48, warm", "`cart`")
    for name in ("adult", "letter", "hypothyroid", "vote"):
        if (table := public(name)) is not None:
            seconds, tree = timed(lambda table=table: ta.c45(ta.dataset(*table)), 2)
            j48, data = peers.j48(*table), ta.dataset(*table, task="classification")
            assert j48 is None or j48[1] == tree.n_leaves, "the tree is not J48's"
            cart = timed(partial(ta.cart, data))[0]
            row(
                name,
                duration(seconds),
                f"{tree.n_leaves:,}",
                ratio(j48 and j48[2], seconds),
                ratio(j48 and j48[0], seconds),
                duration(cart),
            )
