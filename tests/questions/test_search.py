"""The search against Z3 and the libraries that models come from, and within its limits."""

import _thread
import math
import signal
import tracemalloc
from fractions import Fraction
from functools import cache

import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import treealg as ta
from treealg.analysis import search

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "age": RANDOM.integers(18, 80, 600) * 1.0,
        "income": RANDOM.gamma(4, 10, 600).round(1),
        "debt": np.where(RANDOM.random(600) < 0.1, np.nan, RANDOM.random(600)),
        "home": pd.Categorical(RANDOM.choice(["own", "rent", "boat", "none"], 600)),
    }
)
SIGNAL = FRAME.income / 20 - FRAME.debt.fillna(1) + (FRAME.home == "own") + FRAME.age / 60
SIGNAL = SIGNAL.to_numpy() + RANDOM.normal(0, 0.7, 600)
Y = (np.median(SIGNAL) < SIGNAL) * 1
GRADES = np.digitize(SIGNAL, np.quantile(SIGNAL, [1 / 3, 2 / 3]))


@cache
def fitted(library, is_monotone=False, n_classes=2):
    signs, y = [0, int(is_monotone), 0, 0], Y if n_classes == 2 else GRADES
    if library == "sklearn":
        model = HistGradientBoostingClassifier(
            max_iter=15, monotonic_cst=signs if is_monotone else None
        )
        return model.fit(FRAME, y), ta.from_sklearn(model)
    module, settings = pytest.importorskip(library), {"n_estimators": 15, "n_jobs": 1}
    if library == "lightgbm":
        model = module.LGBMClassifier(monotone_constraints=signs, verbose=-1, **settings)
        return model.fit(FRAME, y), ta.from_lightgbm(model)
    settings |= {"max_depth": 4, "enable_categorical": True}
    model = module.XGBClassifier(monotone_constraints=tuple(signs), **settings)
    return model.fit(FRAME, y), ta.from_xgboost(model)


def framed(*rows):
    return pd.DataFrame(rows).astype(FRAME.dtypes)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


LIBRARIES = pytest.mark.parametrize("library", ["xgboost", "lightgbm", "sklearn"])


@LIBRARIES
def test_a_constrained_model_is_proved_monotone_and_its_twin_is_not(library):
    found = ta.dependence(fitted(library, True)[1], "income", include_missing=True)
    assert found.falls is None and found.rises is not None
    original, twin = fitted(library)
    low, high = ta.dependence(twin, "income").falls
    before, after = original.predict_proba(framed(low, high))[:, 1]
    assert low["income"] < high["income"] and after < before


@LIBRARIES
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_original_library_confirms_every_witness(library, n_classes):
    original, model = fitted(library, n_classes=n_classes)
    found = ta.output_range(model, of=1, include_missing=True)
    ends = original.predict_proba(framed(found.low_row, found.high_row))[:, 1]
    assert found.proved and np.allclose(ends, [found.low, found.high], atol=1e-6)
    shares = original.predict_proba(FRAME)[:, 1]
    assert found.low - 1e-6 <= shares.min() and shares.max() <= found.high + 1e-6
    for label in range(n_classes):
        rows = [ta.find_row(model, predicts=label, where={"debt": None})]
        for i, norm in enumerate(["l0", "l1", "l2", "linf"]):
            nearest = ta.counterfactual(
                model, FRAME[i : i + 1], predicts=label, data=FRAME, norm=norm
            )
            assert nearest.proved
            rows.append(nearest.row)
        assert set(original.predict(framed(*rows))) == {label}
    row = ta.counterexample(model, model[:-n_classes], by="value", tolerance=0.01)
    assert (
        np.ptp([ta.predict_proba(m, row) for m in (model, model[:-n_classes])], axis=0).max() > 0.01
    )


def z3_has_row(model, label, oldest, homes):
    """Whether a row, with gaps or without, has the label: one formula for the whole model."""
    z3, schema = pytest.importorskip("z3"), model.schema
    value = {name: z3.Real(name) for name in schema.names}
    is_gap = {name: z3.Bool(f"{name}?") for name in schema.names}

    def exact(number):
        return z3.RealVal(str(Fraction(number)))

    def among(name, levels):
        return z3.Or([value[name] == schema[name].codes[level] for level in levels])

    def formula(node):
        if not node.children:
            return exact(node.value)
        test, below = node.test, list(map(formula, node.children))
        if isinstance(test, ta.Partition):
            goes_left = among(test.feature, test.groups[0])
        else:
            goes_left = value[test.feature] <= exact(test.threshold)
        known = z3.If(goes_left, below[0], below[1])
        return z3.If(is_gap[test.feature], below[node.routing.whole_branch], known)

    terms = [exact(weight) * formula(tree.root) for tree, weight in zip(model, model.weights)]
    margin, solver = exact(model.offset) + z3.Sum(terms), z3.Solver()
    solver.add(margin > 0 if label else margin <= 0, value["age"] <= oldest, among("home", homes))
    solver.add(z3.Not(is_gap["age"]), z3.Not(is_gap["home"]))
    return solver.check() == z3.sat


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize(("oldest", "homes"), [(25, ["rent"]), (60, ["own", "boat"])])
def test_z3_agrees_on_either_side_of_the_extreme(label, oldest, homes):
    model = fitted("xgboost")[1][:8]
    region = {"where": [ta.Interval("age", high=oldest), ta.Levels("home", homes)]}
    region["include_missing"] = True
    ends = ta.output_range(model, **region)
    edge = ta.margin(model, ends.high_row if label else ends.low_row)[0]
    answers = []
    for nudge in (-1e-6, 1e-6):
        shifted = evolve(model, offset=model.offset - edge + nudge)
        answers.append(ta.find_row(shifted, predicts=label, **region) is not None)
        assert answers[-1] == z3_has_row(shifted, label, oldest, homes)
    assert sorted(answers) == [False, True]


@cache
def noise(n_trees=30, n_rows=150):
    """A fully grown forest of a random target, whose extremes are hard to prove."""
    random = np.random.default_rng(1)
    data = ta.dataset(random.random((n_rows, 8)), random.random(n_rows), task="regression")
    return ta.forest(data, n_trees=n_trees), data


def test_out_of_budget_there_are_bounds_or_an_error_and_never_none():
    model = fitted("xgboost")[1]
    exact, top = ta.output_range(model), evolve(model, link="identity", schema=_numeric(model))
    highest = ta.output_range(top).high
    seen = set()
    for budget in (1, 2, 4, 8, 16, 32, 64, 1000):
        for name, ask, is_sound in [
            (
                "range",
                lambda b: ta.output_range(model, budget=b),
                lambda r: (
                    r.low <= exact.low <= r.reached[0] <= r.reached[1] <= exact.high <= r.high
                ),
            ),
            ("row", lambda b: ta.find_row(top, predicts=(highest, None), budget=b), bool),
            (
                "pair",
                lambda b: ta.dependence(model, "age", budget=b),
                lambda d: d.rises and d.falls,
            ),
            ("other", lambda b: ta.counterexample(model, model[:14], budget=b), bool),
        ]:
            try:
                assert is_sound(ask(budget))
                seen.add((name, "answer"))
            except ta.BudgetError as error:
                assert f"budget={budget:,}" in str(error)
                seen.add((name, "error"))
    assert len(seen) == 8


def _numeric(model):
    return evolve(model.schema, classes=None)


def test_an_unproved_answer_brackets_the_truth():
    model, data = noise()
    rough = ta.output_range(model, budget=300)
    assert not rough.proved and "not proved" in str(rough)
    assert rough.low < rough.reached[0] < rough.reached[1] <= rough.high
    assert ta.predict(model, [rough.low_row, rough.high_row]).tolist() == list(rough.reached)
    ask = {"predicts": (ta.predict(model, data.take([0]))[0] + 0.2, None), "data": data}
    exact, rough = (ta.counterfactual(model, data.take([0]), **ask, budget=b) for b in (10**6, 80))
    assert exact.proved and not rough.proved
    assert rough.at_least <= exact.distance <= rough.distance


def test_with_no_room_to_wait_the_search_goes_depth_first_to_the_same_answer(monkeypatch):
    model = noise()[0][:6]
    roomy = ta.output_range(model)
    monkeypatch.setattr(search, "WAITING_BYTES", 0)
    cramped = ta.output_range(model)
    assert roomy.proved and cramped.proved
    assert math.isclose(roomy.high, cramped.high) and math.isclose(roomy.low, cramped.low)


def test_memory_does_not_grow_with_the_budget(monkeypatch):
    model = evolve(noise(100, 60)[0], weights=[1, -1] * 50)
    ta.output_range(model, budget=200)
    monkeypatch.setattr(search, "WAITING_BYTES", 20_000)
    peaks = []
    for budget in (300, 3000):
        tracemalloc.start()
        assert not ta.output_range(model, budget=budget).proved
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 50_000


def test_ctrl_c_stops_a_search_within_a_step_and_spoils_nothing(monkeypatch, request):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    model, cut, steps = noise()[0], search._Relaxation.cut, []
    before = ta.output_range(model, budget=200)

    def interrupted(self, region):
        steps.append(region)
        if len(steps) == 50:
            _thread.interrupt_main()
        return cut(self, region)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(search._Relaxation, "cut", interrupted)
        ta.output_range(model, budget=10**9)
    assert len(steps) == 50 and ta.output_range(model, budget=200) == before


def test_a_large_sum_equals_its_twins():
    model = noise()[0]
    assert ta.equivalent(model, model[::-1], budget=10)
    moved = evolve(model, offset=1e-7)
    assert ta.equivalent(model, moved, tolerance=1e-6, budget=10) and not ta.equivalent(
        model, moved
    )
    small = fitted("xgboost")[1][:2]
    for by in ("label", "value"):
        assert ta.equivalent(small, ta.as_tree(small), by=by, include_missing=True)
    for n_classes in (2, 3):
        boosted = fitted("lightgbm", n_classes=n_classes)[1]
        assert ta.equivalent(boosted, ta.from_json(ta.to_json(boosted)), budget=20)
