"""Points in polytopes, and proofs that there are none."""

import math
import sys

import numpy as np
import pytest
import z3

import treealg as ta
from tests.handmade import split, tree
from treealg.analysis import polytopes
from treealg.analysis.certificates import Inequalities, refutes
from treealg.analysis.polytopes import Polytope, UndecidedError, is_empty, nearest_point, point_in

SUM, DIFFERENCE = (("x", 1.0), ("y", 1.0)), (("x", 1.0), ("y", -1.0))
WEDGE = [ta.Interval(SUM, 4), ta.Interval(DIFFERENCE, 0)]


def nearest(polytope, row, weights=(), norm="l1"):
    origin = np.array([row[name] for name in polytope.names], float)
    costs = np.array([dict(weights).get(name, 1.0) for name in polytope.names])
    return nearest_point(polytope, origin, costs, norm)


def random_conditions(random):
    units = dict(zip("wxyz", 10.0 ** random.integers(-6, 12, 4)))
    sums = [tuple((n, random.normal() / u) for n, u in units.items()) for _ in range(5)]
    bounds = [ta.Interval(n, high=random.normal() * units[n]) for n in "wx"]
    return [*(ta.Interval(terms, random.normal()) for terms in sums), *bounds], units


def z3_finds_a_point(conditions):
    solver = z3.Solver()
    for c in conditions:
        terms = [(c.subject, 1.0)] if isinstance(c.subject, str) else c.subject
        total = z3.Sum([z3.Q(*float(w).as_integer_ratio()) * z3.Real(n) for n, w in terms])
        end = z3.Q(*float(c.high if c.low is None else c.low).as_integer_ratio())
        solver.add(total <= end if c.low is None else total > end)
    return solver.check() == z3.sat


def test_z3_agrees_whatever_the_features_units():
    random, answers = np.random.default_rng(0), set()
    for _ in range(40):
        polytope = Polytope(random_conditions(random)[0])
        point = point_in(polytope)
        answers.add(point is None)
        assert (point is not None) == z3_finds_a_point(polytope.conditions)
        assert point is None or point in polytope
    assert answers == {True, False}


@pytest.mark.parametrize("norm", ["l1", "linf"])
def test_z3_finds_nothing_nearer_than_the_nearest_point(norm):
    random, checked = np.random.default_rng(1), 0
    for _ in range(12):
        conditions, units = random_conditions(random)
        weights = {name: 1 / unit for name, unit in units.items()}
        point = nearest(Polytope(conditions), dict.fromkeys(units, 0), weights, norm)
        if point is not None:
            changes = [abs(point[name]) * weights[name] for name in units]
            radius = (sum if norm == "l1" else max)(changes) * (1 - 1e-6)
            signs = (
                [*np.eye(4), *-np.eye(4)]
                if norm == "linf"
                else 2 * np.array([*np.ndindex(2, 2, 2, 2)]) - 1
            )
            ball = [
                ta.Interval(tuple(zip(units, s * [*weights.values()])), high=radius) for s in signs
            ]
            assert point in Polytope(conditions) and not z3_finds_a_point(conditions + ball)
            checked += 1
    assert checked > 3


def test_the_nearest_point_leaves_alone_what_need_not_move():
    polytope, row = (
        Polytope([ta.Interval(SUM, 4), ta.Interval("z", 0)]),
        {"x": 0.1, "y": 0.3, "z": 1},
    )
    assert nearest(polytope, row, {"x": 5}) == {"x": 0.1, "y": pytest.approx(3.9), "z": 1}
    assert nearest(polytope, row, norm="linf") == pytest.approx({"x": 1.9, "y": 2.1, "z": 1})


def test_planes_that_meet_far_away_are_not_called_empty():
    tilted = (("x", 1.0), ("y", 1 + 1e-13))
    polytope = Polytope([ta.Interval(SUM, high=0), ta.Interval(tilted, 1)])
    assert {"x": -1e14, "y": 1e14} in polytope and not is_empty(polytope)


def test_wrong_duals_prove_nothing():
    system = Polytope([*WEDGE, ta.Interval("x", high=1)]).inequalities
    assert refutes(system, np.array([1.0, 1 + 1e-12])) and not refutes(system, np.array([1.0, 0.5]))


def test_planes_that_touch_are_refused():
    with pytest.raises(UndecidedError):
        point_in(
            Polytope([ta.Interval(SUM, 0), ta.Interval(DIFFERENCE, 0), ta.Interval("x", high=0)])
        )


def test_without_scipy_only_a_proof_needs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    low, high = (tree(split(ta.Linear({"x": w, "z": w}, t), 0, 1)) for w, t in [(1, 1), (3, 4)])
    row = ta.counterexample(low, high)
    assert ta.predict(low, row) != ta.predict(high, row)
    with pytest.raises(ta.MissingExtraError, match=r"\[scipy\]"):
        ta.disagreement(low, high)


@pytest.mark.parametrize(
    ("norm", "bound", "expected"),
    [
        ("l1", ta.Interval("y", high=2), {"x": 6, "y": 2}),
        ("l1", ta.Interval("x", 3), {"x": 3, "y": 3.5}),
        ("linf", ta.Interval("y", high=3), {"x": 4, "y": 3}),
        ("linf", ta.Interval("y", 4.25), {"x": 1.5, "y": 4.25}),
    ],
)
def test_the_nearest_point_keeps_within_the_bounds_on_its_features(norm, bound, expected):
    above = Polytope([ta.Interval((("x", 1.0), ("y", 2.0)), 10), bound])
    found = nearest(above, {"x": 1, "y": 1}, norm=norm)
    assert found in above and found == pytest.approx(expected)


@pytest.mark.parametrize("factor", [1, 2, -1, -0.25])
def test_sums_that_round_alike_need_no_solver(factor, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    twin = (("y", factor), ("x", factor))

    def beside(low, high):
        """Whether 0 < x + y <= 4 is proved to miss an interval on its multiple."""
        ends = sorted([low * factor, high * factor])
        return is_empty(Polytope([ta.Interval(SUM, 0, 4), ta.Interval(twin, *ends)]))

    assert beside(5, 6) and beside(-2, 0) and not beside(3, 6) and not beside(-2, 1)
    assert beside(4, 6) == (factor > 0)  # A negative factor closes the end at 4.


def test_a_condition_that_no_value_meets_leaves_no_point():
    assert is_empty(Polytope([ta.Interval("x", 1, 0), ta.Interval(SUM, 4)]))


def test_a_point_is_a_round_one_near_the_start():
    assert point_in(Polytope(WEDGE), {"x": 7, "y": 1}) == {"x": 7, "y": 1}
    point = point_in(Polytope([*WEDGE, ta.Interval("x", high=9)]), {"x": 2.1, "y": 1.8})
    assert point == {name: float(f"{x:.2g}") for name, x in point.items()}


@pytest.mark.parametrize(
    ("width", "x"), [(2, 1.6), (0.5, 2.98), (1e-3, 3.14144), (1e-9, 3.14159265343)]
)
def test_a_narrower_slab_takes_more_digits(width, x):
    slab = ta.Interval((("x", 1.0),), math.pi - width, math.pi + width)
    assert point_in(Polytope([slab])) == {"x": x}


def test_a_point_has_no_negative_zero():
    point = point_in(Polytope([ta.Interval(SUM, 1), ta.Interval("x", high=-0.0)]), {"x": 5})
    assert str(point["x"]) == "0.0"


def test_two_conditions_on_one_subject_both_hold_and_leave_no_gap():
    halves = [ta.Interval(SUM, 1, missing=1.0), ta.Interval(SUM, high=2, missing=1.0)]
    assert Polytope(halves).conditions == (ta.Interval(SUM, 1, 2),)


@pytest.mark.parametrize("norm", ["l1", "linf"])
def test_a_feature_of_no_weight_does_all_the_moving(norm):
    above, row = Polytope([ta.Interval((("x", 1.0), ("y", 2.0)), 10)]), {"x": 1, "y": 1}
    assert nearest(above, row, {"x": 0}, norm) == {"x": pytest.approx(8), "y": 1}
    assert nearest(above, row, {"x": 0, "y": 0}, norm) in above


def test_the_nearest_point_is_inside_an_open_face_by_a_hair_and_on_a_closed_one():
    row = {"x": 0, "y": 0}
    assert 4 < nearest(Polytope([ta.Interval(SUM, 4)]), row, {"y": 2})["x"] < 4 + 1e-14
    assert nearest(Polytope([ta.Interval(SUM, high=-4)]), row, {"y": 2}) == {"x": -4, "y": 0}


EMPTY = Polytope([*WEDGE, ta.Interval("x", high=1)])


def rescaled(polytope, units, size):
    """The same polytope with each feature in another unit, and each plane times a size."""

    def condition(c):
        if isinstance(c.subject, str):
            subject, factor = c.subject, units[c.subject]
        else:
            subject, factor = tuple((n, w * size / units[n]) for n, w in c.subject), size
        return ta.Interval(subject, c.low and c.low * factor, c.high * factor)

    return Polytope(map(condition, polytope.conditions))


@pytest.mark.parametrize("size", [1e-90, 1, 1e90])
@pytest.mark.parametrize(("x", "y"), [(1e-150, 1), (1e40, 1e-40), (1e150, 1e150), (1e-30, 1e-30)])
def test_no_unit_is_too_large_or_too_small(x, y, size):
    units = {"x": x, "y": y}
    assert is_empty(rescaled(EMPTY, units, size))
    tip = rescaled(Polytope([*WEDGE, ta.Interval("x", high=2.000001)]), units, size)
    found = nearest(tip, {"x": 0, "y": 5 * y}, {"x": 1 / x, "y": 1 / y}, "linf")
    assert found in tip and [found["x"] / x, found["y"] / y] == pytest.approx([2.000001] * 2, 1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_the_solver_gets_the_same_system_with_its_largest_numbers_from_one_to_two(seed):
    random = np.random.default_rng(seed)
    sizes, units = 10.0 ** random.integers(-20, 20, (2, 4, 1))
    planes = random.normal(size=(4, 4)) * ~np.eye(4, dtype=bool) * sizes / units.T
    lows, highs = np.sort(random.normal(size=(2, 4)) * 9, 0) * units.T
    given = Inequalities(planes, random.normal(size=4) * sizes[:, 0], lows, highs)
    scaled, sizes, units = polytopes._scaled(given)
    assert np.array_equal(scaled.planes * sizes[:, None] / units, planes)
    assert np.array_equal(scaled.limits * sizes, given.limits)
    assert np.array_equal([scaled.lows * units, scaled.highs * units], [lows, highs])
    reach = np.abs([*scaled.limits, *np.clip(0, scaled.lows, scaled.highs)]).max()
    largest = [*np.abs(scaled.planes).max(0), *np.abs(scaled.planes).max(1), reach]
    assert all(1 <= number < 2 for number in largest)


@pytest.mark.parametrize(
    ("planes", "limits", "powers"),
    [
        ([[1, 2**-20, 0], [0, 2**-25, 2**-45]], [2**5, 1], [5, 25, 45]),
        ([[2**10, 0], [0, 2**-30]], [1, 4], [-10, 32]),
        ([[1, 1], [1, 2**-40], [0, 0]], [0, 0, 0], [-10, 10]),
        ([[2**-500, 0], [0, 2**500]], [2**500, 2**-500], [900, -900]),
    ],
)
def test_natural_units_make_the_terms_of_each_plane_alike(planes, limits, powers):
    units = polytopes._natural_units(np.array(planes, float), np.array(limits, float))
    assert np.log2(units).tolist() == powers


def test_a_miss_far_finer_than_the_solvers_usual_tolerance_is_proved():
    corners = [ta.Interval(SUM, 4), ta.Interval(DIFFERENCE, 0), ta.Interval("x", high=2 - 1e-9)]
    assert is_empty(Polytope(corners))


def test_a_solver_that_fails_settles_nothing(monkeypatch, request):
    linprog = polytopes.linprog
    polytopes._centre.cache_clear()
    request.addfinalizer(polytopes._centre.cache_clear)

    def hurried(*given, options, **rest):
        return linprog(*given, options=options | {"maxiter": 0, "presolve": False}, **rest)

    monkeypatch.setattr(polytopes, "linprog", hurried)
    assert not is_empty(EMPTY)
    with pytest.raises(UndecidedError):
        point_in(EMPTY)


@pytest.mark.parametrize(
    ("slope", "limit", "low", "high", "is_refuted"),
    [
        (0.5, 0.9, 2, 9, True),
        (0.5, 1.1, 2, 9, False),
        (-0.5, -4.6, 2, 9, True),
        (-0.5, -4.4, 2, 9, False),
        (1, 0, -math.inf, 9, False),
        (1, 1 - 3e-12, 1, 9, True),
        (1, 1 - 1e-12, 1, 9, False),
        (1, -1e-290, 0, 9, True),
        (1, -1e-310, 0, 9, False),
    ],
)
def test_a_certificate_must_miss_the_bounds_by_more_than_rounding(
    slope, limit, low, high, is_refuted
):
    system = Inequalities(*map(np.array, ([[slope]], [limit], [low], [high])))
    assert refutes(system, np.ones(1)) == is_refuted


def test_a_sum_rounds_alike_only_if_its_later_terms_keep_their_order(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)

    def is_opposed(names, weights=(1.0, 1.0, 1.0)):
        above = ta.Interval(tuple((name, 1.0) for name in "xyz"), 1)
        return is_empty(Polytope([above, ta.Interval(tuple(zip(names, weights)), high=0)]))

    assert is_opposed("yxz") and not is_opposed("xzy") and not is_opposed("xyz", (1.0, 1.0, 2.0))


@pytest.mark.parametrize(("start", "x"), [(50, 2), (-50, math.nextafter(1, 2))])
def test_a_start_beyond_a_bound_is_brought_back_to_it(start, x):
    assert point_in(Polytope([ta.Interval(SUM), ta.Interval("x", 1, 2)]), {"x": start})["x"] == x


def test_with_no_plane_the_nearest_point_is_on_the_bounds():
    assert nearest(Polytope([ta.Interval("x", high=2)]), {"x": 5}) == {"x": 2}


def test_planes_that_differ_only_in_rounding_leave_a_point_and_always_the_same():
    slant, triple = (("x", 0.1), ("y", 0.7)), (("x", 0.3), ("y", 2.1))
    for at in range(1, 5):
        thin = Polytope([ta.Interval(slant, at), ta.Interval(triple, high=3 * at)])
        assert point_in(thin) == point_in(thin) in thin


def test_a_feature_that_need_not_move_stays_when_the_rest_step_off_a_face():
    polytope = Polytope([ta.Interval(SUM, 4), ta.Interval("y", high=50)])
    assert nearest(polytope, {"x": 1, "y": 1e-30}, {"y": 5})["y"] == 1e-30
