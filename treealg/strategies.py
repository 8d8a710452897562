"""Hypothesis strategies for schemas, datasets, trees and rows.

They reach gaps, ties, empty branches and extreme values, and shrink towards few plain ones.

>>> from hypothesis import find
>>> from treealg import strategies
>>> find(strategies.trees(), lambda tree: tree.depth > 0).n_leaves
2
"""

from treealg.core.extras import require_extra

require_extra("laws", "hypothesis")

import math
from collections.abc import Sequence
from typing import Any

from hypothesis import strategies as st

from treealg.core.nodes import Leaf, Node, Split
from treealg.core.routing import REFUSE, Routing, Surrogate
from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Ordinal, Schema, Task
from treealg.core.tests import Linear, Partition, Test, Threshold
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.data.reading import dataset

__all__ = ["datasets", "rows", "schemas", "trees"]

ROUTINGS = ("fractional", "majority", "surrogate", "branch")

_SMALL = st.sampled_from([0.0, 1.0, 2.0, 3.0, -1.0, 0.5])
_EXTREME = st.sampled_from([1e-7, 1 + 2**-52, 1e308, 1.7e308, 5e-324, -math.inf, math.inf])
_TASKS: tuple[Task, ...] = ("classification", "regression")


@st.composite
def schemas(
    draw: st.DrawFn,
    *,
    task: Task | None = None,
    kinds: Sequence[type[Feature]] = (Continuous, Nominal, Ordinal),
    max_features: int = 3,
    max_classes: int = 3,
) -> Schema:
    """Schemas with features x0, x1, ... of the given kinds, with two to four levels each."""
    features: list[Feature] = []
    for i, kind in enumerate(
        draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=max_features))
    ):
        if issubclass(kind, Discrete):
            features.append(kind(f"x{i}", list("abcd"[: draw(st.integers(2, 4))])))
        else:
            features.append(Continuous(f"x{i}"))
    if (task or draw(st.sampled_from(_TASKS))) == "regression":
        return Schema(features)
    return Schema(features, classes=[f"c{i}" for i in range(draw(st.integers(2, max_classes)))])


def _cells(feature: Feature, gaps: bool, extremes: bool) -> st.SearchStrategy[Any]:
    if isinstance(feature, Discrete):
        known: st.SearchStrategy[Any] = st.sampled_from(feature.levels)
    else:
        known = _mostly(_SMALL, _EXTREME) if extremes else _SMALL
    return _mostly(known, st.none()) if gaps else known


def _mostly(usual: st.SearchStrategy[Any], rare: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    return st.sampled_from([usual] * 4 + [rare]).flatmap(lambda chosen: chosen)


def rows(
    schema: Schema,
    *,
    gaps: bool = True,
    extremes: bool = True,
    min_size: int = 1,
    max_size: int = 8,
) -> st.SearchStrategy[list[dict[str, Any]]]:
    """Lists of rows that `predict` accepts for a schema. Many lie on the thresholds of `trees`."""
    row = st.fixed_dictionaries({f.name: _cells(f, gaps, extremes) for f in schema.features})
    return st.lists(row, min_size=min_size, max_size=max_size)


@st.composite
def datasets(
    draw: st.DrawFn,
    schema: Schema | st.SearchStrategy[Schema] | None = None,
    *,
    gaps: bool = True,
    weights: bool = True,
    extremes: bool = True,
    max_rows: int = 20,
) -> Dataset:
    """Datasets whose schema is the given or drawn one."""
    schema = schema if isinstance(schema, Schema) else draw(schemas() if schema is None else schema)
    count = draw(st.integers(1, max_rows))
    gaps = gaps and draw(st.booleans())
    table = draw(rows(schema, gaps=gaps, extremes=extremes, min_size=count, max_size=count))

    def column(cells: st.SearchStrategy[Any]) -> list[Any]:
        return draw(st.lists(cells, min_size=count, max_size=count))

    y = column(st.sampled_from(schema.classes) if schema.classes else _SMALL)
    is_weighted = weights and draw(st.booleans())
    row_weights = (
        [1.0, *column(st.sampled_from([1.0, 2.0, 0.5, 3.0, 0.0]))[1:]] if is_weighted else None
    )
    return dataset(
        table,
        y,
        task="classification" if schema.classes else "regression",
        classes=schema.classes,
        weights=row_weights,
        nominal={f.name: f.levels for f in schema.features if isinstance(f, Nominal)},
        ordinal={f.name: f.levels for f in schema.features if isinstance(f, Ordinal)},
    )


def _distributions(count: int, least: int = 0) -> st.SearchStrategy[tuple[float, ...]]:
    parts = st.lists(st.integers(least, 3), min_size=count, max_size=count)
    filled = parts.map(lambda p: p if any(p) else [1, *p[1:]])
    return filled.map(lambda p: tuple(part / sum(p) for part in p))


@st.composite
def _tests(draw: st.DrawFn, schema: Schema, linear: bool) -> Test:
    feature = draw(st.sampled_from(schema.features))
    if isinstance(feature, Discrete):
        is_nominal = isinstance(feature, Nominal)
        levels = draw(st.permutations(feature.levels)) if is_nominal else feature.levels
        cuts = sorted(draw(st.sets(st.integers(1, len(levels) - 1), min_size=1)))
        return Partition(feature.name, [levels[a:b] for a, b in zip([0, *cuts], [*cuts, None])])
    if linear and draw(st.booleans()):
        names = [f.name for f in schema.features if isinstance(f, Continuous)]
        return Linear({n: draw(st.sampled_from([1.0, -1.0, 2.0])) for n in names}, draw(_SMALL))
    return Threshold(feature.name, draw(_SMALL))


@st.composite
def _routings(draw: st.DrawFn, schema: Schema, kind: str, count: int) -> Routing:
    if kind == "refuse":
        return REFUSE
    if kind == "fractional":
        return Routing(draw(_distributions(count)))
    taker = count - 1 if kind == "branch" else draw(st.integers(0, count - 1))
    surrogates = []
    for test in draw(st.lists(_tests(schema, False), max_size=2)) if kind == "surrogate" else ():
        leads_to = st.sampled_from([*range(count), None])
        surrogates.append(Surrogate(test, [draw(leads_to) for _ in range(test.n_branches)]))
    return Routing([float(child == taker) for child in range(count)], surrogates)


@st.composite
def trees(
    draw: st.DrawFn,
    schema: Schema | st.SearchStrategy[Schema] | None = None,
    *,
    routings: Sequence[str] = ROUTINGS,
    linear: bool = False,
    max_depth: int = 3,
) -> Tree:
    """Trees as someone might write them: no summaries, and tests that may repeat or never fail.

    Each split has one of the `routings`, to which "refuse" may be added.
    """
    chosen = schema if isinstance(schema, Schema) else draw(schemas() if schema is None else schema)
    values = _distributions(len(chosen.classes)) if chosen.classes else _SMALL

    def node(depth: int) -> Node:
        if depth == max_depth or draw(st.integers(0, 3)) <= depth // 2:
            return Leaf(draw(values))
        test, kind = draw(_tests(chosen, linear)), draw(st.sampled_from(routings))
        count = test.n_branches + (kind == "branch")
        children = [node(depth + 1) for _ in range(count)]
        return Split(test, children, draw(_routings(chosen, kind, count)), draw(values))

    return Tree(chosen, node(0))
