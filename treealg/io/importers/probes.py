"""Checking an import on the rows that are most likely to show that the model was misread."""

import math
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from treealg.core.ensemble import Ensemble
from treealg.core.schema import Discrete, Feature
from treealg.io.importers.questions import Forest
from treealg.io.importers.reading import Reading, unreadable, unseen_among
from treealg.runtime.arrays import Array, Floats, Ints

MOST_SPLITS = 700
"""A model with more splits than this has only some of them probed, evenly spread."""

MOST_DESCENTS = 100_000
"""Every probe goes down every tree, so a model of many trees has fewer splits probed."""

_FAR = 1e30
"""A threshold beyond this parts the gaps from the known values. The libraries refuse infinity."""


def require_agreement(model: Any, reading: Reading, forest: Forest, imported: Ensemble) -> None:
    """Refuse an import that is not the model's answer, as after a change in how it is stored.

    The probes go down the arrays that the trees were made from, since lowering a large forest for
    `predict` would take longer than importing it.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Probes have no column names, and have rare categories.
        rows, expected = _answered(reading, probe_rows(reading.features, forest))
    width = 1 + max(imported.outputs) if imported.outputs else forest.values.shape[1]
    margins = np.zeros((len(rows), width)) + imported.offset
    sizes = abs(margins)
    for tree, leaves in enumerate(forest.leaves(rows)):
        terms = imported.weights[tree] * forest.values[leaves]
        output = [imported.outputs[tree]] if imported.outputs else slice(None)
        margins[:, output] += terms
        sizes[:, output] += abs(terms)
    expected = expected.reshape(len(rows), -1)
    slack: float | Floats = reading.precision * sizes.max()
    found = imported.linked(margins)[:, -expected.shape[1] :]  # A Booster gives one of two shares.
    if imported.link != "identity":
        slack = (slack * imported.scale + reading.precision) * np.maximum(abs(found), 1)
    if found.shape != expected.shape or not (abs(found - expected) <= slack).all():
        raise unreadable(model)


def _answered(reading: Reading, rows: Floats) -> tuple[Floats, Array]:
    """The rows, with the gaps filled that the model does not accept, and its answers to them."""

    def answer(rows: Floats) -> Array:
        return np.asarray(reading.answer(reading.table(_cells(reading.features, rows))))

    def takes_gaps(column: int) -> bool:
        try:
            answer(np.where(np.arange(rows.shape[1]) == column, math.nan, blank)[None])
        except ValueError, TypeError:
            return False
        return True

    try:
        return rows, answer(rows)
    except ValueError, TypeError:
        blank = _blank(reading.features)
        refused = [gaps.any() and not takes_gaps(at) for at, gaps in enumerate(np.isnan(rows).T)]
        rows = np.where(np.isnan(rows) & refused, blank, rows)
        return rows, answer(rows)


def blank_cells(features: Sequence[Feature]) -> Array:
    """One row that any model accepts: zeros, and the first of each feature's levels."""
    return _cells(features, _blank(features)[None])


def _blank(features: Sequence[Feature]) -> Floats:
    return np.array([math.nan if getattr(f, "levels", None) == () else 0.0 for f in features])


def _cells(features: Sequence[Feature], rows: Floats) -> Array:
    """Rows with levels in place of their positions, and an unseen value for an `other` level."""
    cells = rows.astype(object if any(isinstance(f, Discrete) for f in features) else float)
    for column, feature in enumerate(features):
        if isinstance(feature, Discrete):
            positions = np.nan_to_num(rows[:, column], nan=-1).astype(int)
            unseen = unseen_among(feature.typed_levels)
            levels = [unseen if level == feature.other else level for level in feature.levels]
            cells[:, column] = np.array([*levels, math.nan], object)[positions]
    return cells


def probe_rows(features: Sequence[Feature], forest: Forest) -> Floats:
    """`(rows, features)` numbers: at each split, a row just on either side and one with a gap."""
    splits, parents = np.flatnonzero(forest.asked >= 0), np.full(len(forest.asked), -1)
    parents[forest.children[splits]] = splits[:, None]
    most = max(min(MOST_SPLITS, MOST_DESCENTS // (3 * len(forest.roots))), 100)
    rows = [blank := _blank(features)]
    for split in splits[:: 1 + len(splits) // most].tolist():
        row, column = blank.copy(), forest.questions.feature[forest.asked[split]]
        path = list(_path(forest, parents, split))
        for above in {forest.questions.feature[question] for question, _ in path}:
            row[above] = _reaching(features, forest, above, path, len(rows))
        for side in 0, 1:
            rows.append(row.copy())
            turn = forest.asked[split], side
            rows[-1][column] = _reaching(features, forest, column, [turn, *path], len(rows))
        row[column] = math.nan
        rows.append(row)
    return np.array(rows)


def _path(forest: Forest, parents: Ints, node: int) -> Iterator[tuple[int, int]]:
    """The questions above a node, the nearest first, and the side that leads to it from each."""
    while (parent := parents[node]) >= 0:
        yield forest.asked[parent], int(forest.children[parent, 1] == node)
        node = parent


def _reaching(
    features: Sequence[Feature],
    forest: Forest,
    column: int,
    path: Sequence[tuple[int, int]],
    seed: int,
) -> float:
    """A value of a feature that follows a path, next to the nearest threshold on it."""
    questions, feature = forest.questions, features[column]
    turns = [(question, side) for question, side in path if questions.feature[question] == column]
    if isinstance(feature, Discrete):
        follows = [questions.level_sides(question, feature) == side for question, side in turns]
        levels = np.flatnonzero(np.all(follows, 0))
        return levels[seed % len(levels)] if len(levels) else math.nan
    for question, side in turns:
        if abs(cut := float(questions.threshold[question])) < _FAR:
            return math.nextafter(cut, math.inf) if side else cut
        if side == (cut > 0):
            return math.nan
    return 0.0
