"""A sum of trees as one tree."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
from attrs import evolve

from treealg.algebra.arithmetic import Options, add
from treealg.algebra.editing import derived, map_leaves
from treealg.core.ensemble import Ensemble, Model
from treealg.core.lowering import checked
from treealg.core.nodes import Leaf, Node, with_value
from treealg.core.plain import Value
from treealg.core.recursion import fold
from treealg.core.schema import Schema
from treealg.core.terms import margin_shape, term
from treealg.core.tree import Tree
from treealg.core.validity import known_valid, validate


def as_tree(model: Model, **options: Unpack[Options]) -> Tree:
    """The one tree that predicts what an ensemble does, link and all. A tree is itself.

    The leaves can number the product of the members'. See `combine` for gaps and size.

    >>> schema = ta.Schema([ta.Continuous("x")])
    >>> step = lambda t: ta.Tree(schema, ta.Split(ta.Threshold("x", t), [ta.Leaf(0), ta.Leaf(1)]))
    >>> print(ta.as_tree(ta.Ensemble([step(1), step(2)], weights=[10, 5], offset=100)))
    y
    |-- x <= 1 -> 100
    |-- x > 1
    |   |-- x <= 2 -> 110
    |   |-- x > 2 -> 115
    """
    if not isinstance(model, Ensemble):
        return validate(model)
    schema, shape = validate(model).schema, margin_shape(model)
    offset = Tree(Schema(schema.features), Leaf(np.full(shape or 1, model.offset)))
    margins = add(offset, *(_term_tree(model, number) for number in range(len(model))), **options)

    def predicted(margin: Value) -> Value:
        (values,) = model.linked(np.array([margin]))
        return values if shape or schema.classes else values[0]

    root = map_leaves(margins, predicted).root
    return known_valid(Tree(derived(evolve(schema, features=margins.schema.features)), root))


def _term_tree(model: Ensemble, number: int) -> Tree:
    """What a member adds to the margin. Only its leaves' values are known to fit the sum."""
    tree = checked(model[number])
    amount = term(model, number)

    def valued(node: Node, children: Sequence[Node]) -> Node:
        return with_value(node, children, None if children else amount(node.value), None)

    return known_valid(Tree(Schema(tree.schema.features), fold(tree, valued)))
