"""Sums, differences, multiples, means and votes of trees, each as one tree."""

import math
from collections.abc import Sequence
from operator import mul
from typing import TypedDict, Unpack

from attrs import evolve

from treealg.algebra.combination import Product, on_all_levels, product_of
from treealg.algebra.editing import map_leaves
from treealg.core.estimand import common_estimand
from treealg.core.nodes import Node, leaves_of
from treealg.core.outputs import answers, output_of
from treealg.core.plain import Value
from treealg.core.tree import Tree
from treealg.core.validity import known_valid, valid_tree
from treealg.runtime.errors import BadValueError, counted, listed, require_number

_FEW = 4
"""So many trees are added at once. More are added by halves, so that no leaf visits them all."""


class Options(TypedDict, total=False):
    """The settings of `combine`, which the functions that are built on it pass on."""

    include_missing: bool
    max_leaves: int


def add(*trees: Tree, **options: Unpack[Options]) -> Tree:
    """The tree that predicts the sum of these trees' values. See `combine` for gaps and size.

    >>> tree = ta.grow(ta.dataset({"x": [0, 1], "y": [1.5, 4.0]}, target="y"))
    >>> ta.predict(ta.add(tree, tree), {"x": [0, 1]})
    array([3., 8.])
    """
    return _weighted_sum(trees, [1] * len(trees), 1, options)


def subtract(a: Tree, b: Tree, **options: Unpack[Options]) -> Tree:
    """The tree that predicts `a`'s value less `b`'s. See `combine` for gaps and size.

    >>> data = ta.dataset({"x": [0, 1], "y": [1.5, 4.5]}, target="y")
    >>> ta.predict(ta.subtract(ta.grow(data), ta.grow(data, max_depth=0)), data)
    array([-1.5,  1.5])
    """
    return _weighted_sum([a, b], [1, -1], 1, options)


def scale(tree: Tree, by: float) -> Tree:
    """The tree with every value multiplied by a number. It keeps its routing and summaries.

    >>> tree = ta.grow(ta.dataset({"x": [0, 1], "y": [1.5, 4.0]}, target="y"))
    >>> ta.predict(ta.scale(tree, by=2), {"x": [0, 1, None]})
    array([3. , 8. , 5.5])
    """
    require_number("by", by, -math.inf)
    return map_leaves(_numeric(tree), lambda value: _dot([value], [by], 1))


def average(
    *trees: Tree, weights: Sequence[float] | None = None, **options: Unpack[Options]
) -> Tree:
    """The tree that predicts the mean of these trees' numbers or distributions.

    A label counts as a distribution that is sure of it. See `combine` for gaps and size.

    >>> data = ta.datasets.play_tennis()
    >>> mean = ta.average(ta.id3(data), ta.id3(data, max_depth=1))
    >>> ta.predict_proba(mean, data.take([0]))
    array([[0.2, 0.8]])
    """
    weights = [1] * len(trees) if weights is None else list(weights)
    for weight in weights:
        require_number("weights", weight)
    if len(weights) != len(trees) or (trees and not 0 < sum(weights) < math.inf):
        raise BadValueError(
            f"`weights` must be a finite number for each of the {counted(len(trees), 'tree')}, "
            f"not all zero, and these are {weights}."
        )
    mean = _weighted_sum(trees, weights, sum(weights), options)
    estimand = common_estimand(tree.schema.estimand for tree in trees)
    return known_valid(Tree(mean.schema.estimating(estimand), mean.root))


def vote(*trees: Tree, weights: Sequence[float] | None = None, **options: Unpack[Options]) -> Tree:
    """The tree whose distribution is each label's share of these trees' votes.

    It predicts the label with the most, and the earlier class on a tie.

    >>> data = ta.datasets.play_tennis()
    >>> trees = [ta.id3(data, max_depth=depth) for depth in (0, 1, 2, 3)]
    >>> ta.predict_proba(ta.vote(*trees), data.take([0]))
    array([[0.25, 0.75]])
    """

    def count(trees: Sequence[Tree]) -> Tree:
        return average(*map(_ballot, trees), weights=weights, **options)

    return on_all_levels(count, trees, options.get("include_missing", True))


def _ballot(tree: Tree) -> Tree:
    labels = map_leaves(tree, answers(tree.schema, "label"))
    if output_of(tree.schema, [leaf.value for leaf in leaves_of(labels.root)]) != "label":
        raise BadValueError("Only trees that predict classes can vote. For numbers, average.")
    # Each tree has weighed its own losses already, and the votes are only counted.
    return known_valid(Tree(evolve(tree.schema, loss=None), labels.root))


def _weighted_sum(
    trees: Sequence[Tree], weights: Sequence[float], divisor: float, options: Options
) -> Tree:
    def build(trees: Sequence[Tree]) -> Tree:
        product = product_of(list(map(_numeric, trees)), **options)
        return known_valid(Tree(product.schema, _total(product, product.roots, weights, divisor)))

    return on_all_levels(build, trees, options.get("include_missing", True))


def _total(
    product: Product, roots: Sequence[Node], weights: Sequence[float], divisor: float
) -> Node:
    if len(roots) > _FEW:
        halves = slice(len(roots) // 2), slice(len(roots) // 2, None)
        roots, weights = [_total(product, roots[half], weights[half], 1) for half in halves], [1, 1]
    return product.of(lambda *values: _dot(values, weights, divisor), roots)


def _dot(values: Sequence[Value], weights: Sequence[float], divisor: float) -> Value:
    if len({isinstance(value, tuple) and (len(value),) for value in values}) > 1:
        raise BadValueError(
            f"The trees' values differ in shape, as in {listed(values)}. Make them alike with "
            "map_leaves."
        )
    if isinstance(values[0], tuple):
        return tuple([sum(map(mul, column, weights)) / divisor for column in zip(*values)])
    return sum(map(mul, values, weights)) / divisor


def _numeric(tree: Tree) -> Tree:
    """The tree with any labels as distributions, unless its values cannot be added."""
    values = [leaf.value for leaf in leaves_of(valid_tree(tree).root)]
    output, classes = output_of(tree.schema, values), tree.schema.classes or ()
    if output == "other":
        raise BadValueError(
            f"Arithmetic needs numbers or distributions, and a tree has {listed(values, 3)}. Turn "
            "them into numbers with map_leaves, or give combine a function of your own."
        )
    if output == "label":
        return map_leaves(tree, lambda label: [float(label == each) for each in classes])
    return tree
