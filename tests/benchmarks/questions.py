"""Maxima, nearest rows and monotonicity of XGBoost's models, beside Veritas if it is installed."""

import importlib.util
import math
import signal
import statistics
import time
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import product

import numpy as np

import treealg as ta
from tests.benchmarks.timing import duration, heading, ratio, row, timed
from tests.reference import Reference
from treealg.analysis.ranges import extreme
from treealg.analysis.scope import rows_asked
from treealg.analysis.search import Budget

SECONDS, ROWS = 4.0, 5
TABLES, SIZES = ("adult", "letter", "ames"), list(product((4, 6), (10, 50, 100)))


@cache
def table(name):
    """Levels as codes, features from 0 to 1, and two classes."""
    data = Reference().dataset(name)
    matrix = np.nan_to_num(data.matrix, nan=-1)
    matrix = (matrix - matrix.min(0)) / np.maximum(np.ptp(matrix, axis=0), 1e-9)
    y = {"adult": data.y == 0, "letter": data.y < 13, "ames": data.y > np.median(data.y)}[name]
    return matrix.astype(np.float32).astype(float), y.astype(int)


@cache
def fitted(name, depth, count, constraints=None):
    import xgboost

    settings = {"max_depth": depth, "n_estimators": count, "monotone_constraints": constraints}
    return ta.from_xgboost(xgboost.XGBClassifier(n_jobs=1, **settings).fit(*table(name)))


def for_veritas(model):
    """The same margin as Veritas's sum of trees, whose tests are `x < cut`."""
    import veritas

    def copy(node, tree, at, weight):
        if not node.children:
            tree.set_leaf_value(at, 0, weight * node.value)
            return
        cut = math.nextafter(node.test.threshold, math.inf)
        tree.split(at, model.schema.columns[node.test.feature], cut)
        copy(node.children[0], tree, tree.left(at), weight)
        copy(node.children[1], tree, tree.right(at), weight)

    summed = veritas.AddTree(1, veritas.AddTreeType.REGR)
    summed.set_base_score(0, model.offset)
    for member, weight in zip(model, model.weights):
        tree = summed.add_tree()
        copy(member.root, tree, tree.root(), weight)
    return summed


@contextmanager
def stopping_after(seconds):
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
        signal.setitimer(signal.ITIMER_REAL, 0)


def our_maximum(model):
    """The time to prove the greatest margin, listing the boxes included, and that margin."""
    start = time.perf_counter()
    with stopping_after(SECONDS):
        found = extreme(model, None, rows_asked(model.schema, None, False), 1, Budget(10**9))
        signal.setitimer(signal.ITIMER_REAL, 0)
        return time.perf_counter() - start, ta.margin(model, [found.witness])[0]
    return None, None


def their_maximum(model):
    import veritas

    config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
    config.stop_when_optimal, config.max_memory = True, 2**31
    config.focal_eps = 1.0  # Plain best-first search, which proves far more than the default.
    summed, start = for_veritas(model), time.perf_counter()
    search = config.get_search(summed)
    while (left := SECONDS - (time.perf_counter() - start)) > 0:
        reason = search.step_for(left, 100)
        if search.is_optimal():
            return time.perf_counter() - start, search.get_solution(0).output
        if reason == veritas.StopReason.OUT_OF_MEMORY:
            break
    return None, None


def maxima(has_veritas):
    heading(f"Proving the maximum within {SECONDS:g} s", "Model", "Margin", "treealg", "Veritas")
    ta.output_range(fitted("adult", 4, 2))  # This loads the kernels.
    proved = np.zeros(2, int)
    for name, (depth, count) in product(TABLES, SIZES):
        model = fitted(name, depth, count)
        ours, top = our_maximum(model)
        theirs, their_top = their_maximum(model) if has_veritas else (None, None)
        assert None in (top, their_top) or abs(top - their_top) < 1e-4
        proved += [ours is not None, theirs is not None]
        times = [duration(t) if t else "unproved" for t in (ours, theirs)][: 1 + has_veritas]
        row(f"{name}, {count} of depth {depth}", "" if top is None else f"{top:.3f}", *times)
    row("Proved, of 18", "", *proved[: 1 + has_veritas])


def their_nearest(summed, x, is_positive):
    """The bracket that Veritas's ten steps of bisection leave."""
    import veritas

    sides = (summed, None) if is_positive else (None, summed)
    return veritas.VeritasRobustnessSearch(x, 1.0, *sides, silent=True, max_time=1).search()[1:]


def nearest_rows(has_veritas):
    heading(f"The nearest row in L-infinity, mean of {ROWS}", "Model", "treealg", "Veritas")
    ratios = []
    for name, (depth, count) in [*product(["adult"], SIZES), *product(TABLES[1:], [(6, 50)])]:
        model, ours, theirs = fitted(name, depth, count), 0.0, 0.0
        summed = for_veritas(model) if has_veritas else None
        for x in table(name)[0][:ROWS]:
            label = ta.predict(model, x[None])[0]
            ask = partial(ta.counterfactual, model, x[None], predicts=1 - label, norm="linf")
            seconds, found = timed(ask, 0.01)
            assert found.proved
            ours += seconds / ROWS
            if has_veritas:
                seconds, (least, _) = timed(partial(their_nearest, summed, x, label), 0.01)
                assert least <= found.distance + 1e-6
                theirs += seconds / ROWS
        ratios.append(theirs / ours)
        row(f"{name}, {count} of depth {depth}", duration(ours), ratio(theirs or None, ours))
    if has_veritas:
        row("Geometric mean", "", ratio(statistics.geometric_mean(ratios), 1))


def monotonicity():
    columns = "Table", "Listing the boxes, once", "Mean feature", "Slowest feature"
    heading("Proving 100 trees of depth 6 monotone in each feature", *columns)
    for name in TABLES:
        matrix, y = table(name)
        signs = tuple(np.where((y - y.mean()) @ matrix >= 0, 1, -1).tolist())
        model, times = fitted(name, 6, 100, signs), []
        first, _ = timed(partial(ta.find_row, model, predicts=0), 0)
        for feature, sign in zip(model.schema.names, signs):
            seconds, found = timed(partial(ta.dependence, model, feature), 0)
            assert (found.falls if sign > 0 else found.rises) is None
            times.append(seconds)
        row(name, *map(duration, (first, statistics.mean(times), max(times))))


def questions():
    has_veritas = importlib.util.find_spec("veritas") is not None
    maxima(has_veritas)
    nearest_rows(has_veritas)
    monotonicity()
