"""The parts of the search, each against a list of all the points of a small grid."""

import math
from itertools import product

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.handmade import SKY, cut, sky, split
from treealg.analysis import pairing, search
from treealg.analysis.differences import side_by_side
from treealg.analysis.readings import _least_passing
from treealg.analysis.scope import rows_asked, scope_of
from treealg.analysis.search import Budget, Limit, Problem, Verdict, find, maximise

SCHEMA = ta.Schema([ta.Continuous("x"), ta.Continuous("z"), SKY])
LEFT = {"shares": [1, 0]}
STAIRS = cut(0, 0.0, cut(1, 1.0, cut(2, 2.0, 3.0, **LEFT), **LEFT), **LEFT)
BY_Z = cut(0, 0.0, cut(1, 4.0, 8.0, on="z", **LEFT), on="z", **LEFT)
BY_SKY = sky([["sun", "rain"], "cloud"], cut(1, 0.5, 0.25, **LEFT), BY_Z, **LEFT)
UP = np.array([1.0, 0.0])


def sum_of(*roots, schema=SCHEMA):
    return ta.Ensemble([ta.Tree(schema, root) for root in roots])


def scope_for(model, where=None, gaps=False):
    return scope_of(model, rows_asked(model.schema, where, gaps))[0]


def points(grid, region):
    """Every point of a region."""
    cells = np.arange(len(grid))
    return list(product(*(cells[a.cells][region[a.cells]].tolist() for a in grid.axes.values())))


def values_at(boxes, point):
    """The sum of the boxes that hold a point, of which each term must have one."""
    misses = ((boxes.runs[:, :1] <= point) & (point <= boxes.runs[:, 1:])).any(1)
    holds = [not own.any() for own in np.split(misses, boxes.starts[1:-1])]
    assert boxes.term_of[holds].tolist() == list(range(len(boxes.terms) - 1))
    return boxes.values[holds].sum(0)


@pytest.fixture
def climb():
    """To maximise a sum that takes each value from 0 to 11 on one box."""
    scope = scope_for(sum_of(STAIRS, BY_Z))
    return Problem(scope.boxes, scope.region, aims=[UP])


def height(problem, box):
    return values_at(problem.boxes, points(problem.boxes.grid, box)[0])[0]


def test_a_judge_that_accepts_nothing_is_offered_every_point_once(climb):
    offered = []

    def judge(box):
        offered.extend(points(climb.boxes.grid, box))
        return Verdict(settled=box)

    assert maximise(climb, judge, Budget(99)) == (None, -math.inf, -math.inf)
    assert sorted(offered) == points(climb.boxes.grid, climb.region)


def test_a_doubt_stays_in_the_bound_however_the_search_ends(climb):
    def judge(box):
        top = height(climb, box)
        return Verdict(settled=box, doubt=10.5) if top == 11 else Verdict(top, box)

    assert maximise(climb, judge, Budget(99)) == (10, 10, 10.5)
    for budget in range(1, 6):
        for first in False, True:
            assert maximise(climb, judge, Budget(budget), first=first).bound >= 10.5


def test_the_first_witness_is_not_called_the_best(climb):
    def judge(box):
        return Verdict("row", box, height(climb, box) - 5)

    assert maximise(climb, judge, Budget(99), first=True) == ("row", 6, 11)
    assert maximise(climb, judge, Budget(99)) == ("row", 6, 6)
    steps = Budget(99)
    assert find(climb, judge, steps) == "row" and steps.spent == 1


def test_only_what_is_above_a_floor_counts(climb):
    for floor, is_found in (10.5, True), (11, False):
        assert (find(climb, Verdict, Budget(1), floor) is not None) == is_found
        limited = evolve(climb, aims=(), limits=[Limit(UP, floor)])
        assert (find(limited, Verdict, Budget(1)) is not None) == is_found


def test_a_point_must_cost_less_than_a_floor_allows(climb):
    priced = evolve(climb, aims=(), costs=np.full(len(climb.region), 2.0))
    assert maximise(priced, lambda _: Verdict("row"), Budget(1), -7) == ("row", -6, -6)
    assert maximise(priced, lambda _: Verdict("row"), Budget(1), -6) == (None, -6, -6)


def test_a_doubt_that_no_budget_would_remove_says_so(climb):
    with pytest.raises(ta.BadValueError) as raised:
        find(climb, lambda box: Verdict(doubt=math.inf), Budget(99))
    assert str(raised.value) == (
        "No row was found, and none was ruled out: linear tests leave a space too thin to decide, "
        "or SciPy is not installed. Install it, or move the region a little."
    )


ROWS = [dict(zip(SCHEMA.names, row)) for row in product([0, 1, 2, 3, None], [0, 1, 2], SKY.levels)]


def point_of(scope, row):
    numbers = [row["x"], row["z"], SKY.codes[row["sky"]]]
    return scope.grid.point_of(np.array(numbers, float))


@pytest.mark.parametrize(("trials", "n_terms"), [(20, 4), (19, 5), (0, 5)])
def test_two_sums_side_by_side_keep_their_values(trials, n_terms, monkeypatch):
    monkeypatch.setattr(pairing, "MAX_TRIALS", trials)
    a, b = sum_of(STAIRS, BY_Z), evolve(sum_of(BY_Z, BY_SKY), weights=[3, 1])
    scope, _, _ = side_by_side(SCHEMA, rows_asked(SCHEMA, None, True), a, b)
    found = [values_at(scope.boxes, point_of(scope, row))[::2].tolist() for row in ROWS]
    assert found == np.column_stack([ta.predict(a, ROWS), ta.predict(b, ROWS)]).tolist()
    assert len(scope.boxes.terms) - 1 == n_terms


def test_paired_boxes_rule_out_the_fewest_runs_and_none_is_empty():
    shifted = cut(1, cut(0, 0.0, 1.0, on="z"), cut(2, 2.0, cut(1, 3.0, 4.0, on="z")))
    scope, _, _ = side_by_side(
        SCHEMA, rows_asked(SCHEMA, None, False), sum_of(STAIRS), sum_of(shifted)
    )
    boxes = scope.boxes
    assert [own.tolist() for own in np.split(boxes.runs, boxes.starts[1:-1])][2:] == [
        *([[1, 3], [5, 6]], [[1, 3], [4, 4]]),
        *([[0, 0], [2, 3], [5, 6]], [[0, 0], [2, 3], [4, 4]]),
        [[0, 1], [3, 3]],
        *([[0, 2], [6, 6]], [[0, 2], [4, 5]]),
    ]


def test_a_box_is_read_as_its_first_run_on_each_axis():
    scope = scope_for(sum_of(STAIRS, BY_SKY), gaps=True)
    box = np.array([0, 1, 1, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0], bool)
    piece = scope.piece(box)
    assert piece == {"x": range(1, 3), "z": range(8, 9), "sky": range(10, 11)}
    assert [scope.grid.axes[name].condition(run) for name, run in piece.items()] == [
        *(
            ta.Interval("x", 0, 2),
            ta.Interval("z", math.inf, missing=1),
            ta.Levels("sky", ["cloud"]),
        )
    ]
    assert scope.cells({"x": piece["x"]}).tolist() == [0, 1, 1, 0, 0] + [1] * 8


def test_an_empty_piece_is_widened_as_far_as_it_stays_empty():
    plane = split(ta.Linear({"x": 1, "z": 1}, 1.5), 0.0, 1.0)
    scope = scope_for(sum_of(STAIRS, BY_SKY, plane))
    low_sum = (("x", 1.0), ("z", 1.0))
    piece = {"x": range(2, 3), "z": range(6, 7), "sky": range(8, 9), low_sum: range(10, 11)}
    verdict = scope.without_row(piece)  # 1 < x <= 2, z > 1 and x + z <= 1.5
    assert verdict.settled.tolist() == [0, 0, 1, 1, 0, 0, 1, 1, 1, 1, 1, 0]
    assert verdict.doubt == -math.inf
    piece |= {"x": range(1, 2), "z": range(5, 6), low_sum: range(11, 12)}
    assert scope.without_row(piece).doubt == math.inf  # It has rows, so nothing is proved.
    piece |= {"z": range(4, 5)}
    assert scope.without_row(piece).settled.tolist() == [1, 1, 0, 0, 1, 0, 0, 1, 1, 1, 0, 1]


def test_a_model_keeps_its_boxes_for_the_last_few_choices_of_gaps():
    model = sum_of(STAIRS, BY_SKY)
    kept = scope_for(model).boxes
    for name in SCHEMA.names:
        assert scope_for(model, {name: None}).boxes is not kept
    assert scope_for(model, {"x": 1}).boxes is kept
    scope_for(model, gaps=True)
    assert scope_for(model).boxes is not kept


def test_a_feature_that_must_be_missing_leaves_only_the_leaves_that_gaps_reach():
    model = sum_of(STAIRS, BY_SKY)
    assert np.diff(scope_for(model).boxes.terms).tolist() == [1, 4, 5]
    assert np.diff(scope_for(model, {"x": None, "sky": None}).boxes.terms).tolist() == [1, 1, 1]


def test_gaps_that_move_whole_add_no_boxes():
    assert np.diff(scope_for(sum_of(STAIRS, BY_SKY), gaps=True).boxes.terms).tolist() == [1, 4, 5]


@pytest.mark.parametrize("least", [-1e300, -0.3, 5e-324, 1, math.pi, 1e300])
def test_bisection_finds_the_last_float_that_fails(least):
    assert _least_passing(lambda x: x >= least) == math.nextafter(least, -math.inf)


def test_bisection_where_all_floats_pass_or_none_does():
    assert _least_passing(lambda x: np.exp(x) >= 0) == -math.inf
    assert _least_passing(lambda x: x > 9, end=9.0) == 9


def test_the_region_around_a_point_is_where_its_boxes_meet():
    scope = scope_for(sum_of(cut(2, 0.0, 1.0), BY_SKY))
    around = scope.boxes.around(point_of(scope, {"x": 2, "z": 0, "sky": "rain"}))
    assert around.tolist() == [0, 1, 0, 1, 1, 1, 1, 0, 1]


def test_the_waiting_regions_come_back_best_first_until_their_room_is_full(monkeypatch):
    monkeypatch.setattr(search, "WAITING_BYTES", 3 * (200 + 200))
    waiting = search._Waiting(1601)
    for number, (bound, slack) in enumerate([(1, 0), (3, 0), (3, 1), (4, 0), (2, 0), (0, 0)]):
        waiting.push(bound, slack, np.arange(1601) == number)
    assert waiting.bound == 4
    popped = [region for _, region in iter(lambda: waiting.pop(1), None)]
    assert np.array_equal(popped, np.eye(1601)[[4, 3, 2, 1]])


def test_out_of_steps_the_bound_covers_the_regions_that_wait_and_the_doubts(climb):
    for doubt, bound in (-math.inf, 10), (10.5, 10.5):

        def judge(box, doubt=doubt):
            return Verdict("row", box, 0, doubt if height(climb, box) == 11 else -math.inf)

        bounds = [maximise(climb, judge, Budget(steps)).bound for steps in (1, 2, 3, 20)]
        assert bounds == [11, 11, bound, max(doubt, 0)]
