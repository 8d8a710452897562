"""The rows at every node of a tree."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from treealg.core.nodes import Node, Split, walk
from treealg.core.paths import Path, with_paths
from treealg.core.rules import rule_test
from treealg.core.tree import Tree
from treealg.core.validity import valid_tree
from treealg.core.walks import children_of, parents_of
from treealg.data.conforming import matrix_for
from treealg.inference.firing import inputs, walkable
from treealg.inference.frontier import Frontier, descend
from treealg.runtime.arrays import Floats, Ints


@frozen(eq=False)
class Flow:
    """The positions of the rows that reach a node, and the fraction of each that does.

    >>> data = ta.datasets.play_tennis()
    >>> ta.flow(ta.id3(data), data)[(1,)]
    Flow(rows=array([ 2,  6, 11, 12]), fractions=array([1., 1., 1., 1.]))
    """

    rows: Ints
    fractions: Floats


@frozen(eq=False)
class Visit:
    """A batch of nodes, with their positions in the tree's `walk` and their rows."""

    nodes: Sequence[Node]
    positions: list[int]
    frontier: Frontier

    def take(self, nodes: Ints) -> Visit:
        """The visit to some of the nodes."""
        at, frontier = nodes.tolist(), self.frontier.take(nodes)[0]
        return Visit([self.nodes[i] for i in at], [self.positions[i] for i in at], frontier)


def visits(tree: Tree, matrix: Floats, rows: Ints) -> Iterator[Visit]:
    """Every node of a checked tree with the rows that reach it, in batches, parents first."""
    nodes = list(walk(tree))
    children = children_of(parents_of(nodes))

    def step(visit: Visit) -> tuple[Visit, list[Visit]]:
        if not (splits := [node for node in visit.nodes if isinstance(node, Split)]):
            return visit, []
        at_splits, _ = visit.frontier.take(np.flatnonzero([len(n.children) for n in visit.nodes]))
        below = [child for position in visit.positions for child in children[position]]
        frontier = at_splits.below(tree.schema, matrix, splits)
        return visit, [Visit([nodes[child] for child in below], below, frontier)]

    return descend(Visit([tree.root], [0], Frontier.of(rows)), step)


def per_node[T](
    tree: Tree, matrix: Floats, rows: Ints, f: Callable[[Visit], Sequence[T]]
) -> list[T]:
    """`f`'s result for each node of a checked tree, in the order of `walk`."""
    results: dict[int, T] = {}
    for visit in visits(tree, matrix, rows):
        results.update(zip(visit.positions, f(visit)))
    return [results[position] for position in range(len(results))]


def flows_of(visit: Visit) -> list[Flow]:
    """The rows at each node of a visit."""
    frontier, starts = visit.frontier, visit.frontier.starts.tolist()
    return [Flow(frontier.rows[a:b], frontier.fractions[a:b]) for a, b in zip(starts, starts[1:])]


def walk_flows(tree: Tree, matrix: Floats) -> list[Flow]:
    """The rows at each node of a tree in any form, in the order of `walk`."""
    ordinary = walkable(tree)
    flows = per_node(ordinary, inputs(tree, matrix), np.arange(len(matrix)), flows_of)
    if rule_test(tree.root):  # Its nodes are the root and then only the leaves.
        return flows[:1] + [at for node, at in zip(walk(ordinary), flows) if not node.children]
    return flows


def flow(tree: Tree, table: Any) -> dict[Path, Flow]:
    """The rows and fractions at each node, by path. At every split, each row's fractions add up.

    >>> data = ta.datasets.watermelon("2.0a")
    >>> clear = ta.flow(ta.id3(data), data)[(0,)]
    >>> clear.rows[-3:], clear.fractions[-3:].round(3)
    (array([ 7,  9, 14]), array([0.467, 0.467, 1.   ]))
    """
    flows = walk_flows(tree, matrix_for(valid_tree(tree).schema, table))
    return {path: rows for (path, _), rows in zip(with_paths(tree.root), flows)}
