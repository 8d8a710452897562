"""The rows that a question is about, and the way from a box of cells back to a row."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, frozen

from treealg.algebra.restriction import Known, region_of
from treealg.analysis.boxes import Boxes, boxes_of
from treealg.analysis.grid import Grid, grid_of
from treealg.analysis.readings import Reading
from treealg.analysis.search import Judge, Verdict
from treealg.analysis.witnesses import is_ruled_out, witness
from treealg.core.conditions import (
    Condition,
    Interval,
    Levels,
    Region,
    Subject,
    anything,
    features_of,
)
from treealg.core.ensemble import Ensemble, Model
from treealg.core.lowering import checked
from treealg.core.nodes import leaves_of
from treealg.core.outputs import output_of
from treealg.core.schema import Schema
from treealg.core.tree import memoised
from treealg.core.validity import validate
from treealg.data.conforming import matrix_for
from treealg.runtime.arrays import Flags
from treealg.runtime.errors import BadValueError

type Row = dict[str, Any]

_KEPT_BOXES = 4
"""A model remembers its boxes for so many choices of the features that may be missing."""


@frozen(eq=False)
class Scope:
    """Some boxes, and the region that is asked about, which has a condition on every feature."""

    boxes: Boxes
    where: Region

    @property
    def grid(self) -> Grid:
        """The grid of the boxes."""
        return self.boxes.grid

    @cached_property
    def region(self) -> Flags:
        """The cells that have some of the rows."""
        return self.grid.cells_of(self.where)

    @cached_property
    def summed(self) -> set[str]:
        """The features that some linear test or condition reads."""
        subjects = (*self.grid.axes, *self.where)
        return {name for s in subjects if not isinstance(s, str) for name in features_of(s)}

    def piece(self, box: Flags) -> dict[Subject, range]:
        """The first part of a box that has one condition on each axis, as the runs of its cells."""
        return {subject: axis.first_run(box) for subject, axis in self.grid.axes.items()}

    def conditions(self, piece: Mapping[Subject, range]) -> Region:
        """The rows that are asked about, and are in these runs of cells."""
        own = {s: self.grid.axes[s].condition(run) for s, run in piece.items()}
        return {**self.where, **{s: self.where.get(s, c) & c for s, c in own.items()}}

    def cells(self, piece: Mapping[Subject, range]) -> Flags:
        """The region of some runs of cells, which is open on all other axes."""
        cells = np.ones(len(self.grid), bool)
        for subject, run in piece.items():
            cells[self.grid.axes[subject].cells] = False
            cells[run.start : run.stop] = True
        return cells

    def around(self, row: Row) -> Flags:
        """The region about a row in which no term's value changes."""
        return self.boxes.around(self.grid.point_of(matrix_for(self.grid.schema, [row])[0]))

    def without_row(self, piece: Mapping[Subject, range]) -> Verdict:
        """The verdict on a piece that yields no row, widened while it is known to have none."""
        if not is_ruled_out(self.conditions(piece)):
            return Verdict(settled=self.cells(piece), doubt=math.inf if self.summed else -math.inf)
        for subject, run in piece.items():
            axis = self.grid.axes[subject]
            rest = {s: own for s, own in piece.items() if s != subject}
            halves = range(axis.start, run.stop), range(run.start, axis.gap)
            has_halves = not axis.feature and run.start < axis.gap
            wider = [rest, *({**rest, subject: half} for half in halves if has_halves)]
            piece = next((w for w in wider if is_ruled_out(self.conditions(w))), piece)
        return Verdict(settled=self.cells(piece))

    def judge(
        self, accepts: Callable[[Row], bool], around: Callable[[Row], Flags] | None = None
    ) -> Judge:
        """A judge that tries one row of a box. If that is not accepted, nor is any `around` it."""

        def verdict(box: Flags) -> Verdict:
            piece = self.piece(box)
            if (row := witness(self.grid.schema, self.conditions(piece))) is None:
                return self.without_row(piece)
            return Verdict(row) if accepts(row) else Verdict(settled=(around or self.around)(row))

        return verdict


def rows_asked(schema: Schema, where: Known | None, include_missing: bool) -> Region:
    """A condition on each feature: that of `where`, or else any value, and perhaps a gap."""
    region: dict[Subject, Condition] = {}
    for name in schema.names:
        every = anything(schema, name)
        region[name] = every.with_missing(float(include_missing or not every.has_values))
    return region | dict({} if where is None else region_of(schema, where, "where"))


def gaps_of(schema: Schema, where: Region) -> Region:
    """Only what a region says of whether each feature may be missing, or must be."""

    def gaps(c: Condition, name: str) -> Condition:
        if c.has_values:
            return anything(schema, name, float(bool(c.missing)))
        return (
            Levels(name, (), 1.0) if isinstance(c, Levels) else Interval(name, math.inf, missing=1)
        )

    return {name: gaps(where[name], name) for name in schema.names}


def as_sum(model: Model) -> Ensemble:
    """A model as a valid sum with the same predictions. No loss overrules a tree's own labels."""
    if isinstance(validate(model), Ensemble):
        return model  # type: ignore[return-value]
    return memoised(model, _sum_of_one)


def _sum_of_one(tree: Any) -> Ensemble:
    schema = evolve(tree.schema, loss=None) if _holds_labels(tree) else tree.schema
    values = [leaf.value for leaf in leaves_of(tree.root)]
    if output_of(schema, values) == "other":
        raise BadValueError(
            "The tree's values are neither classes nor numbers. List them in its schema's classes, "
            "or make them numbers with map_leaves."
        )
    is_number = output_of(schema, values) == "number"
    return validate(Ensemble([tree], schema=evolve(schema, classes=None) if is_number else schema))


def _holds_labels(model: Model) -> bool:
    if isinstance(model, Ensemble):
        return False
    return output_of(model.schema, [leaf.value for leaf in leaves_of(model.root)]) == "label"


def boxes_on_one_grid(schema: Schema, where: Region, *models: Model) -> list[Boxes]:
    """Each model's boxes, for the rows that have a region's gaps."""
    sums, domain = list(map(as_sum, models)), gaps_of(schema, where)
    grid = grid_of(schema, [checked(tree).root for own in sums for tree in own], domain)
    return [boxes_of(grid, own, domain, not _holds_labels(m)) for own, m in zip(sums, models)]


def _no_boxes(model: Model) -> dict[object, Reading]:
    return {}


def scope_of(model: Model, where: Region) -> tuple[Scope, Reading]:
    """The scope of a question about one model, whose boxes are worked out once."""
    kept = memoised(model, _no_boxes)
    gaps = tuple((where[name].has_values, bool(where[name].missing)) for name in model.schema.names)
    if (reading := kept.get(gaps)) is None:
        if len(kept) >= _KEPT_BOXES:
            kept.clear()
        (boxes,) = boxes_on_one_grid(model.schema, where, model)
        reading = kept[gaps] = Reading(as_sum(model), boxes)
    return Scope(reading.boxes, where), reading
