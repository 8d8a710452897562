"""Laws of the exact questions, each against predicting a row from every cell."""

import math
from collections.abc import Callable
from itertools import combinations, product
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.algebra.restriction import region_of
from treealg.analysis.comparison import is_close
from treealg.analysis.counterfactuals import counterfactual
from treealg.analysis.dependence import dependence
from treealg.analysis.equivalence import counterexample
from treealg.analysis.explanation import explain
from treealg.analysis.goals import outputs
from treealg.analysis.ranges import find_row, output_range
from treealg.analysis.scope import Row
from treealg.core.conditions import Condition, Interval, Levels
from treealg.core.ensemble import Ensemble, Model
from treealg.core.lowering import as_rule_set
from treealg.core.plain import Value, plain
from treealg.core.schema import Discrete, Feature, Nominal, Schema
from treealg.data.conforming import matrix_for
from treealg.inference.firing import covered
from treealg.inference.prediction import predict
from treealg.laws.law import law
from treealg.runtime.errors import BadValueError
from treealg.strategies import ROUTINGS, ensembles, schemas, trees

_NUMBERS = [-2.0, -0.5, 0.25, 0.75, 1.5, 2.5, 4.0]
"""A number from each interval between the thresholds that generated trees have."""

_WHOLE = [-2.0, -1.0, 0.0, 1.0, 2.0, 3.0, 4.0]


def _models(schema: Schema) -> st.SearchStrategy[Model]:
    routings = (*ROUTINGS, *ROUTINGS, "refuse")
    single, sums = (
        trees(schema, routings=routings),
        ensembles(schema, routings=routings, max_trees=4),
    )
    return st.one_of(sums, ensembles(schema, max_trees=5), single, single.map(as_rule_set))


def _condition(feature: Feature) -> st.SearchStrategy[Condition]:
    missing = st.sampled_from([0.0, 0.0, 1.0])
    if isinstance(feature, Discrete):
        levels = st.sets(st.sampled_from(feature.levels), min_size=1)
        return st.builds(Levels, st.just(feature.name), levels, missing)
    lows, highs = st.sampled_from([None, -1.0, 0.5]), st.sampled_from([math.inf, 1.0, 2.0])
    return st.builds(Interval, st.just(feature.name), lows, highs, missing)


@st.composite
def _questions(draw: st.DrawFn, count: int = 1) -> tuple[Any, ...]:
    """Some models of one schema, a region, and whether the other features may be missing."""
    schema = draw(schemas())
    models = [draw(_models(schema)) for _ in range(count)]
    where = [draw(_condition(f)) for f in schema.features if draw(st.integers(0, 3)) == 3]
    return *models, where, draw(st.booleans())


def _inside(schema: Schema, where: list[Condition], rows: list[Row]) -> list[Row]:
    conditions = region_of(schema, where).values()
    return [
        rows[i] for i in covered(conditions, schema, matrix_for(schema, rows), np.arange(len(rows)))
    ]


def _cells(
    schema: Schema, where: list[Condition], gaps: bool, numbers: list[float] = _NUMBERS
) -> list[Row]:
    """A row from every cell of a region."""
    named = {condition.subject for condition in where}
    values = [
        [*getattr(f, "levels", numbers), *[None] * (gaps or f.name in named)]
        for f in schema.features
    ]
    return _inside(schema, where, [dict(zip(schema.names, row)) for row in product(*values)])


def _answers(ask: Callable[..., Any], model: Model, rows: list[Row]) -> list[Value]:
    """A model's answer for each row, or None where it refuses."""
    try:
        return [plain(answer) for answer in ask(model, rows)] if rows else []
    except BadValueError:
        halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        return [None] if len(rows) == 1 else [a for h in halves for a in _answers(ask, model, h)]


def _last_outputs(model: Model, rows: list[Row]) -> list[Any]:
    return [answer and answer[-1] for answer in _answers(outputs, model, rows)]


def _of(model: Model) -> Any:
    return model.schema.classes and model.schema.classes[-1]


def _goals(model: Model) -> list[tuple[Any, Callable[[Any], bool]]]:
    """Values of `predicts`, each with the test of a prediction that it stands for."""
    if classes := model.schema.classes:
        return [(label, label.__eq__) for label in classes]
    return [
        ((1, None), lambda y: y is not None and y >= 1),
        ((0.25, 0.75), lambda y: y is not None and 0.25 <= y <= 0.75),
    ]


_ALL = "trees, rule sets and ensembles without linear tests, under every routing, in any region"


@law(output_range, _questions(), domain=_ALL, equality="1e-9")
def the_range_is_that_of_all_cells(
    output_range: Callable[..., Any], model: Model, where: list[Condition], gaps: bool
) -> None:
    """`output_range` has the least and greatest output of any cell, and rows that attain them."""
    every = [y for y in _last_outputs(model, _cells(model.schema, where, gaps)) if y is not None]
    if every:
        found = output_range(model, of=_of(model), where=where, include_missing=gaps)
        rows = _inside(model.schema, where, [found.low_row, found.high_row])
        assert found.proved and len(rows) == 2
        for ends in (min(every), max(every)), _last_outputs(model, rows):
            assert np.allclose([found.low, found.high], ends, 1e-9, 1e-12)


@law(find_row, _questions(), domain=_ALL, equality="==")
def a_row_is_found_if_any_cell_has_one(
    find_row: Callable[..., Any], model: Model, where: list[Condition], gaps: bool
) -> None:
    """`find_row` gives a row of the region with the prediction, and None just if no cell has it."""
    every = _answers(predict, model, _cells(model.schema, where, gaps))
    for predicts, meets in _goals(model):
        row = find_row(model, predicts=predicts, where=where, include_missing=gaps)
        assert (row is not None) == any(y is not None and meets(y) for y in every)
        assert row is None or meets(*_answers(predict, model, _inside(model.schema, where, [row])))


@law(dependence, _questions(), domain=_ALL, equality="outputs to 1e-12")
def dependence_agrees_with_all_pairs_of_cells(
    dependence: Callable[..., Any], model: Model, where: list[Condition], gaps: bool
) -> None:
    """`dependence` has a rise, or a fall, just if two cells that differ in the feature alone do."""
    name, *others = model.schema.names
    rows = [row for row in _cells(model.schema, where, gaps) if row[name] is not None]
    lines: dict[tuple[Any, ...], list[float]] = {}
    for row, y in zip(rows, _last_outputs(model, rows)):
        lines.setdefault(tuple(row[other] for other in others), []).extend([y] * (y is not None))
    steps = [(a, b) for line in lines.values() for a, b in combinations(line, 2)]
    found = dependence(model, name, of=_of(model), where=where, include_missing=gaps)
    for sign, pair in (1, found.rises), (-1, found.falls):
        if pair is None:
            assert all(sign * a >= sign * b or is_close(a, b, 1e-12) for a, b in steps)
        else:
            before, after = _last_outputs(model, _inside(model.schema, where, list(pair)))
            assert sign * before < sign * after and pair[0][name] < pair[1][name]
            assert all(pair[0][other] == pair[1][other] for other in others)


def _distance(schema: Schema, a: Row, b: Row, norm: float) -> float:
    def part(feature: Feature, x: Any, y: Any) -> float:
        if None in (x, y) or isinstance(feature, Nominal):
            return float(x != y)
        if isinstance(feature, Discrete):
            return abs(feature.codes[x] - feature.codes[y]) / (len(feature.levels) - 1)
        return float(abs(x - y) / (_WHOLE[-1] - _WHOLE[0]))

    return float(np.linalg.norm([part(f, a[f.name], b[f.name]) for f in schema.features], norm))


@law(
    counterfactual,
    st.tuples(_questions(), st.integers(0, 511), st.sampled_from([1, math.inf, 2, 0])).map(
        lambda drawn: (*drawn[0], *drawn[1:])
    ),
    domain=f"{_ALL}, and data of whole numbers",
    equality="1e-9",
)
def no_cell_is_nearer_than_a_counterfactual(
    counterfactual: Callable[..., Any],
    model: Model,
    where: list[Condition],
    gaps: bool,
    start: int,
    norm: float,
) -> None:
    """`counterfactual` gives the nearest whole row, if any, with the prediction and same gaps."""
    schema = model.schema
    data = _cells(schema, [], gaps, _WHOLE)
    row = data[start % len(data)]
    where = [c.with_missing(float(row[str(c.subject)] is None)) for c in where]
    alike = [r for r in data if all((r[n] is None) == (row[n] is None) for n in row)]
    rows = _inside(schema, where, alike)
    every = _answers(predict, model, rows)
    for predicts, meets in _goals(model):
        allowed = [r for r, y in zip(rows, every) if y is not None and meets(y)]
        found = counterfactual(model, row, predicts=predicts, data=data, norm=norm, where=where)
        assert (found is not None) == bool(allowed)
        if found is not None:
            least = min(_distance(schema, row, other, norm) for other in allowed)
            assert found.proved and found.row in allowed
            assert np.allclose([found.distance, _distance(schema, row, found.row, norm)], least)


@law(counterexample, _questions(2), domain=_ALL, equality="labels ==, numbers to 1e-12")
def sums_differ_if_any_cell_does(
    counterexample: Callable[..., Any], a: Model, b: Model, where: list[Condition], gaps: bool
) -> None:
    """`counterexample` gives a row on which two models differ, and None just if no cell is one."""
    rows, pairs = _cells(a.schema, where, gaps), [(a, b)]
    if isinstance(a, Ensemble):  # Unrelated models nearly always differ.
        order = {"weights": a.weights[::-1], "outputs": a.outputs and a.outputs[::-1]}
        pairs += [(a, evolve(a, trees=a.trees[::-1], **order)), (a, a[: max(len(a) - 1, 1)])]  # type: ignore[arg-type]
    for pair, (by, ask) in product(pairs, [("label", predict), ("value", outputs)]):
        row = counterexample(*pair, by=by, where=where, include_missing=gaps)
        asked = rows if row is None else _inside(a.schema, where, [row])
        one, other = (_answers(ask, model, asked) for model in pair)
        slack = 1e-12 if row is None else 0.0
        assert all(is_close(x, y, slack) for x, y in zip(one, other)) == (row is None)


@law(
    explain,
    schemas().flatmap(lambda schema: st.tuples(ensembles(schema, max_trees=4), st.integers(0))),
    domain="ensembles without linear tests, and any row that they answer",
    equality="labels, and numbers to 1e-9",
)
def an_ensembles_reason_suffices_and_has_nothing_spare(
    explain: Callable[..., Any], model: Ensemble, choice: int
) -> None:
    """Every cell that meets a reason's conditions has the row's prediction, unless one is dropped.

    A cell may have a gap where the explained row has one.
    """
    every = _cells(model.schema, [], True)
    row = every[choice % len(every)]
    cells = [c for c in every if all(c[name] is not None or row[name] is None for name in row)]
    why = explain(model, row)

    def suffices(conditions: list[Condition]) -> bool:
        answers = _answers(predict, model, _inside(model.schema, conditions, cells))
        return all(is_close(answer, why.prediction) for answer in answers)

    conditions = list(why.conditions)
    assert _inside(model.schema, conditions, [row]) and suffices(conditions)
    assert not any(suffices([c for c in conditions if c is not spare]) for spare in conditions)
