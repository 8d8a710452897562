"""What a split predicts once it is made a leaf."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from attrs import evolve

from treealg.core.nodes import Node, Split, walk
from treealg.core.outputs import output_of
from treealg.core.plain import Value, plain
from treealg.core.recursion import fold
from treealg.core.schema import Schema
from treealg.core.tree import Tree


def branch_weights(split: Split) -> Sequence[float]:
    """How a split's rows divide among its children, as far as the tree itself can tell."""
    shares = split.routing.shares
    if split.routing.is_fractional:
        return shares
    weights = [child.summary.weight for child in split.children if child.summary]
    if len(weights) == len(split.children) and any(weights):
        return weights
    return [1.0] * len(split.children)


def consensus(schema: Schema, values: Sequence[Value], weights: Sequence[float]) -> Value:
    """The weighted mean of values that can be mixed, or else the one with the most weight."""
    if output_of(schema, values) in ("distribution", "number"):
        return plain(np.average(values, axis=0, weights=weights))
    votes: Counter[Value] = Counter()
    for value, weight in zip(values, weights):
        votes.update({value: weight})
    return max(votes, key=votes.__getitem__)


def valued_nodes(tree: Tree) -> list[Node]:
    """The nodes in the order of `walk`. A split with no value gets its children's consensus."""
    nodes = list(walk(tree))
    if not any(node.value is None for node in nodes):
        return nodes

    def valued(node: Node, children: Sequence[Node]) -> Node:
        if not isinstance(node, Split):
            return node
        value = consensus(tree.schema, [child.value for child in children], branch_weights(node))
        return evolve(node, children=children, value=value if node.value is None else node.value)

    return list(walk(fold(tree, valued)))
