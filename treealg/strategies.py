"""Hypothesis strategies for schemas, datasets, trees, ensembles and rows.

They reach gaps, ties, empty branches and extreme values, and shrink towards few plain ones.

>>> from hypothesis import find
>>> from treealg import strategies
>>> find(strategies.trees(), lambda tree: tree.depth > 0).n_leaves
2
"""

from treealg.runtime.extras import require_extra

require_extra("laws", "hypothesis")

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.core.ensemble import Ensemble
from treealg.core.links import LINKS, Link
from treealg.core.nodes import Leaf, Node, Split
from treealg.core.routing import REFUSE, Routing, Surrogate
from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Ordinal, Schema, Task
from treealg.core.tests import Linear, Partition, Test, Threshold
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.data.reading import dataset
from treealg.runtime.arrays import Floats

__all__ = ["datasets", "ensembles", "noisy_datasets", "rows", "schemas", "trees"]

ROUTINGS = ("fractional", "majority", "surrogate", "branch")

# Few values make ties likely. A cell is one draw from a list, and shrinks towards its start.
_PLAIN = [0.0, 1.0, 2.0, 3.0, -1.0, 0.5]
_EXTREME = [1e-7, 1 + 2**-52, 1e308, 1.7e308, 5e-324, -math.inf, math.inf]
_SMALL = st.sampled_from(_PLAIN)
_WEIGHTS = st.sampled_from([1.0, 2.0, 0.5, 3.0, 0.0])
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


def _cells(feature: Feature, gaps: int, extremes: bool) -> st.SearchStrategy[Any]:
    """A feature's values, with so many `gaps` to every four that are known."""
    known: list[Any] = _PLAIN * 4 + _EXTREME * extremes
    if isinstance(feature, Discrete):
        known = list(feature.levels) * 4
    return st.sampled_from(known + [None] * (gaps * len(known) // 4) or [None])


def rows(
    schema: Schema,
    *,
    gaps: bool = True,
    extremes: bool = True,
    min_size: int = 1,
    max_size: int = 8,
) -> st.SearchStrategy[list[dict[str, Any]]]:
    """Lists of rows that `predict` accepts for a schema. Many lie on the thresholds of `trees`."""
    cells = st.tuples(*(_cells(feature, gaps, extremes) for feature in schema.features))
    row = cells.map(lambda values: dict(zip(schema.names, values)))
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
    extremes, weights = (may and draw(st.booleans()) for may in (extremes, weights))
    gappiness = draw(st.sampled_from([0, 0, 1, 1, 6])) if gaps else 0
    row = st.tuples(
        st.sampled_from(schema.classes) if schema.classes else _SMALL,
        _WEIGHTS if weights else st.just(1.0),
        *(_cells(feature, gappiness, extremes) for feature in schema.features),
    )
    # Lists are short unless told otherwise. Drawing whole rows lets shrinking drop any of them.
    least = draw(st.integers(1, max_rows))
    y, row_weights, *columns = map(
        list, zip(*draw(st.lists(row, min_size=least, max_size=max_rows)))
    )
    return dataset(
        dict(zip(schema.names, columns)),
        y,
        task="classification" if schema.classes else "regression",
        classes=schema.classes,
        weights=row_weights if any(row_weights) else None,
        nominal={f.name: f.levels for f in schema.features if isinstance(f, Nominal)},
        ordinal={f.name: f.levels for f in schema.features if isinstance(f, Ordinal)},
    )


@st.composite
def noisy_datasets(
    draw: st.DrawFn, *, task: Task | None = None, min_rows: int = 30, max_rows: int = 60
) -> Dataset:
    """Datasets in which pruning raises subtrees, and surrogates place gaps.

    Features of every kind are noisy views of two hidden numbers, so they can stand in for each
    other. The target is their distance, of which no one view says much. A rare flag marks the
    largest targets: it tempts a learner into an early split whose larger branch could do the whole
    job. The cells come from one drawn seed, so only the size shrinks.
    """
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    size, n_classes = draw(st.integers(min_rows, max_rows)), random.integers(2, 4)
    first, second = random.random((2, size))

    def view(hidden: Floats, n_values: int, gaps: float = 0.1) -> Floats:
        """The rank of a hidden number, after noise, in so many steps."""
        ranks = (hidden + random.normal(0, 0.04, size)).argsort().argsort()
        return np.where(random.random(size) < gaps, np.nan, ranks * n_values // size)

    signal = np.abs(first - second)
    is_numeric = (task or draw(st.sampled_from(_TASKS))) == "regression"
    y = view(signal, 8 if is_numeric else int(n_classes), gaps=0)
    table = {
        "flag": (signal > np.quantile(signal, 0.93)) * 1.0,
        "fine": view(first, 9) / 10,
        "coarse": view(second, 4),
        "level": view(first, 4),
        "rank": view(second, 4) * 2,
    }
    return dataset(
        table,
        y if is_numeric else y.astype(int),
        task="regression" if is_numeric else "classification",
        weights=random.choice([0, 0.5, 1, 1, 2, 3], size) if draw(st.booleans()) else None,
        nominal={"level": [2, 0, 4, 3, 1]},
        ordinal={"rank": range(7)},
    )


@functools.cache
def _distributions(count: int) -> st.SearchStrategy[tuple[float, ...]]:
    parts = st.lists(st.integers(0, 3), min_size=count, max_size=count)
    filled = parts.map(lambda p: p if any(p) else [1, *p[1:]])
    return filled.map(lambda p: tuple(part / sum(p) for part in p))


@st.composite
def _tests(draw: st.DrawFn, schema: Schema, linear: bool) -> Test:
    # Unlike sampled_from, this draws even from one feature, so that shrinking can drop the others.
    feature = schema.features[draw(st.integers(0, len(schema.features) - 1))]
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


@st.composite
def _narrower(draw: st.DrawFn, schema: Schema) -> Schema:
    """A schema that may lack a feature, and the first level of each that has more than two."""
    features = list(schema.features)
    if len(features) > 1 and draw(st.booleans()):
        del features[draw(st.integers(0, len(features) - 1))]
    for position, feature in enumerate(features):
        if isinstance(feature, Discrete) and len(feature.levels) > 2 and draw(st.booleans()):
            features[position] = evolve(feature, levels=feature.levels[1:])
    return evolve(schema, features=features)


@st.composite
def ensembles(
    draw: st.DrawFn,
    schema: Schema | st.SearchStrategy[Schema] | None = None,
    *,
    routings: Sequence[str] = ROUTINGS,
    linear: bool = False,
    max_trees: int = 3,
    max_depth: int = 2,
) -> Ensemble:
    """Sums of `trees`, under any link. A member may lack some features and levels.

    Classes come from distributions, from one number for two classes, or from a tree for each.
    """
    chosen = schema if isinstance(schema, Schema) else draw(schemas() if schema is None else schema)
    count, n_classes = draw(st.integers(1, max_trees)), len(chosen.classes or ())

    def some(values: Sequence[Any], size: int) -> list[Any]:
        return draw(st.lists(st.sampled_from(values), min_size=size, max_size=size))

    forms = ["tuples", "outputs", "number"][: 2 + (n_classes == 2)] if n_classes else ["number"]
    form = draw(st.sampled_from(forms))
    links: Sequence[Link] = ["identity", "softmax"] if form == "tuples" else ["softmax", "logistic"]
    if form == "number":
        links = ["logistic", "step"] if n_classes else [name for name in LINKS if name != "softmax"]
    link = draw(st.sampled_from(links))
    own = chosen if form == "tuples" else Schema(chosen.features, chosen.target)
    member = trees(_narrower(own), routings=routings, linear=linear, max_depth=max_depth)
    are_shares = form == "tuples" and link == "identity"
    # At a margin of 0, rounding would decide a step.
    offsets = [math.e / 10] if link == "step" else [0.0] if are_shares else _PLAIN
    return Ensemble(
        [draw(member) for _ in range(count)],
        some([1.0, 0.5, 2.0] if are_shares else [1.0, 0.5, -2.0, 0.0], count),
        some(offsets, 1)[0] if form == "number" else some(offsets, n_classes),
        link,
        scale=draw(st.sampled_from([1.0, 0.5])),
        outputs=some(range(n_classes), count) if form == "outputs" else None,
        schema=chosen,
    )
