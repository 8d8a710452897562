"""Laws of comparing trees that have linear tests, against elimination in exact fractions."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import cast

import numpy as np
from hypothesis import strategies as st

from treealg.analysis.disagreement import disagreement
from treealg.analysis.equivalence import counterexample
from treealg.analysis.witnesses import witness
from treealg.core.conditions import Interval
from treealg.core.nodes import Leaf, Node, Split
from treealg.core.plain import Value
from treealg.core.schema import Continuous, Schema
from treealg.core.tests import Linear, Threshold
from treealg.core.tree import Tree
from treealg.inference.prediction import predict
from treealg.laws.algebra import Subject
from treealg.laws.law import law

_SCHEMA = Schema([Continuous(name) for name in "xyz"])

type _Side = tuple[tuple[Fraction, ...], bool]
"""Coefficients and last a limit that their sum is under, and whether strictly so."""


@st.composite
def _pairs(draw: st.DrawFn) -> tuple[Tree, Tree]:
    """Two trees whose thresholds are random, so that no planes merely touch."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    units = 2.0 ** random.integers(-30, 30, 3)

    def node(depth: int) -> Node:
        if depth == 3 or random.random() < depth / 6:
            return Leaf(float(random.integers(2)))
        weights = random.integers(-2, 3, 3) * (random.random(3) < 0.8) / units
        terms = {name: weight for name, weight in zip(_SCHEMA.names, weights) if weight}
        at, threshold = random.integers(3), random.normal()
        cut = Threshold(_SCHEMA.names[at], threshold * units[at])
        test = Linear(terms, threshold) if terms and random.random() < 0.6 else cut
        return Split(test, [node(depth + 1), node(depth + 1)])

    return Tree(_SCHEMA, node(0)), Tree(_SCHEMA, node(0))


def _paths(node: Node) -> Iterator[tuple[list[_Side], Value]]:
    if not isinstance(node, Split):
        yield [], node.value
        return
    test = cast(Linear | Threshold, node.test)
    for side, child in zip(test.narrow({}), node.children):
        yield from (
            ([*_sides(cast(Interval, side)), *rest], value) for rest, value in _paths(child)
        )


def _sides(c: Interval) -> Iterator[_Side]:
    weights = {c.subject: 1.0} if isinstance(c.subject, str) else dict(c.subject)
    for sign, end in (1, c.high), (-1, c.low):
        if end is not None and end < math.inf:
            numbers = *(weights.get(name, 0.0) for name in _SCHEMA.names), end
            yield tuple(sign * Fraction(x) for x in numbers), sign < 0


def _is_feasible(sides: list[_Side]) -> bool:
    """Fourier-Motzkin elimination: pair each upper bound on a feature with each lower bound."""
    for at in range(len(_SCHEMA.names)):
        sides = list(dict.fromkeys(sides))
        uppers, lowers = ([s for s in sides if sign * s[0][at] > 0] for sign in (1, -1))
        sides = [side for side in sides if not side[0][at]] + [
            (tuple(x / a[at] - y / b[at] for x, y in zip(a, b)), is_strict or is_too)
            for (a, is_strict), (b, is_too) in product(uppers, lowers)
        ]
    return all(numbers[-1] > 0 if is_strict else numbers[-1] >= 0 for numbers, is_strict in sides)


@law(
    disagreement,
    _pairs(),
    domain="complete rows, planes that do not merely touch, and SciPy installed",
    equality="==",
)
def oblique_trees_disagree_where_exact_arithmetic_says(
    disagreement: Subject, a: Tree, b: Tree
) -> None:
    """If two leaves of other values meet in exact fractions, then they meet in a listed region.

    Each region has a row on which the trees predict what its line says.
    """
    lines, regions = disagreement(a, b), []
    for line in lines:
        row = [witness(_SCHEMA, {c.subject: c for c in line["region"]})]
        assert predict(a, row)[0] == line["a"] != line["b"] == predict(b, row)[0]
        regions.append([side for c in line["region"] for side in _sides(c)])
    for (one, x), (other, y) in product(_paths(a.root), _paths(b.root)):
        if x != y and _is_feasible(one + other):
            assert any(_is_feasible(one + other + region) for region in regions)
    assert (counterexample(a, b) is None) == (not regions)
