"""Where two trees differ, and which of them is right there."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
from attrs import evolve, frozen

from treealg.algebra.simplification import simplify
from treealg.analysis.comparison import Comparison, Settings, is_close, undecided
from treealg.analysis.overlay import REFUSED, root_of
from treealg.analysis.witnesses import is_doubtful, witness
from treealg.core.conditions import Condition, bounds
from treealg.core.outputs import output_of, prediction_of
from treealg.core.plain import Value
from treealg.core.reports import Table
from treealg.core.rules import describe_rule, rule_test
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.data.conforming import conform
from treealg.data.dataset import Dataset
from treealg.inference.firing import covered
from treealg.runtime.arrays import Ints


@frozen(repr=False)
class Where:
    """A region as an item of a table. It prints in words, and iterates over its conditions."""

    schema: Schema
    conditions: tuple[Condition, ...]

    def __iter__(self) -> Iterator[Condition]:
        return iter(self.conditions)

    def __repr__(self) -> str:
        return describe_rule(self.conditions, self.schema)


def disagreement(a: Tree, b: Tree, *, data: Any = None, **settings: Unpack[Settings]) -> Table:
    """The regions where two trees differ, which do not overlap, with what each tree predicts.

    The settings are those of `equivalent`, and the table is empty just when that holds. With
    `data`, regions are sorted by their share of its weight, and have each tree's mean error
    there (the share mislabelled, or the squared error) and which was right more. A row counts
    in a region if it has the values that the region names.

    >>> data = ta.datasets.play_tennis()
    >>> ta.disagreement(ta.id3(data), ta.id3(data, max_depth=1), data=data)
    a    b    rows  support  a_error  b_error  right  region
    Yes  No      2   0.1429        0        1  a      Outlook = Sunny AND Humidity = Normal
    No   Yes     2   0.1429        0        1  a      Outlook = Rain AND Wind = Strong
    """
    comparison = _coarsest(Comparison(a, b, **settings))
    schema, matrix, rows = comparison.schema, None, None
    if data is not None:
        data = conform(schema, data)
        matrix, rows = data.matrix, data.weights.nonzero()[0]
        if not comparison.include_missing:
            rows = covered(comparison.shared_levels().values(), schema, matrix, rows)
    found: list[list[Any]] = []
    total = 0.0 if data is None else float(data.weights.sum())
    for piece, one, other in comparison.differences(matrix, rows):
        where = Where(schema, bounds(schema, piece.region, comparison.include_missing))
        has_rows = piece.rows is not None and len(piece.rows)
        if not has_rows and is_doubtful(schema, where) and witness(schema, piece.region) is None:
            raise undecided(schema, piece.region)
        line: list[Any] = ["refused" if answer is REFUSED else answer for answer in (one, other)]
        if piece.rows is not None:
            errors = [_error(t.schema, v, data, piece.rows) for t, v in [(a, one), (b, other)]]
            support = float(data.weights[piece.rows].sum()) / total
            line += [len(piece.rows), support, *errors, _better(*errors)]
        found.append([*line, where])
    if data is None:
        return Table(["a", "b", "region"], found)
    columns = ["a", "b", "rows", "support", "a_error", "b_error", "right", "region"]
    return Table(columns, sorted(found, key=lambda line: -line[3]))


def _coarsest(comparison: Comparison) -> Comparison:
    """Simpler trees give fewer and larger regions. With gaps, simplifying could hide some."""
    if comparison.include_missing:
        return comparison
    a, b = (
        tree if rule_test(root_of(tree)) else simplify(tree, by=comparison.by)
        for tree in (comparison.a, comparison.b)
    )
    return evolve(comparison, a=a, b=b)


def _error(schema: Schema, value: Value, data: Dataset, rows: Ints) -> float | None:
    """The mean error of one answer on some rows, if it is a prediction of their target."""
    if not len(rows):
        return None
    y, classes, prediction = data.y[rows], data.schema.classes, prediction_of(schema, value)
    if classes and prediction in classes:
        errors = y != classes.index(prediction)
    elif not classes and output_of(schema, [value]) == "number" and np.shape(value) == y.shape[1:]:
        errors = np.square(y - value).reshape(len(y), -1).sum(1)
    else:
        return None
    return float(np.average(errors, weights=data.weights[rows]))


def _better(a: float | None, b: float | None) -> str | None:
    if a is None or b is None:
        return None
    return "neither" if is_close(a, b) else "a" if a < b else "b"
