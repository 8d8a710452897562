"""The rows at every node of a tree."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from attrs import frozen

from treealg.core.nodes import Node, Split, walk
from treealg.core.paths import Path, with_paths
from treealg.core.rules import rule_test
from treealg.core.tree import Tree
from treealg.data.conforming import matrix_for
from treealg.inference.firing import inputs, walkable
from treealg.inference.frontier import Frontier
from treealg.runtime.arrays import Floats, Ints

T = TypeVar("T")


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
    """A batch of nodes with their rows.

    Nodes are numbered in the order of their visits. `parents` has the number of each one's
    parent (-1 for the root), and `branches` which child of it each is.
    """

    nodes: Sequence[Node]
    frontier: Frontier
    parents: Ints
    branches: Ints

    def take(self, chosen: Ints) -> "Visit":
        """The visit to some of the nodes."""
        nodes = [self.nodes[position] for position in chosen.tolist()]
        frontier = self.frontier.take(chosen)[0]
        return Visit(nodes, frontier, self.parents[chosen], self.branches[chosen])


def visits(tree: Tree, matrix: Floats, rows: Ints) -> Iterator[Visit]:
    """Every node of a checked tree with the rows that reach it, in batches, parents first."""
    pending = [Visit([tree.root], Frontier.of(rows), np.array([-1]), np.array([0]))]
    visited = 0
    while pending:
        visit = pending.pop()
        if visit.frontier.is_too_large:
            pending += map(visit.take, visit.frontier.halves())
            continue
        yield visit
        counts = np.array([len(node.children) for node in visit.nodes])
        if splits := [node for node in visit.nodes if isinstance(node, Split)]:
            below = visit.frontier.take(np.flatnonzero(counts))[0].below(
                tree.schema, matrix, splits
            )
            children = [child for split in splits for child in split.children]
            parents = np.arange(len(counts)).repeat(counts)
            branches = np.arange(len(children)) - (counts.cumsum() - counts)[parents]
            pending.append(Visit(children, below, visited + parents, branches))
        visited += len(counts)


def per_node(tree: Tree, matrix: Floats, rows: Ints, f: Callable[[Visit], Sequence[T]]) -> list[T]:
    """`f`'s result for each node of a checked tree, in the order of `walk`."""
    results: list[T] = []
    children: list[list[int]] = []
    for visit in visits(tree, matrix, rows):
        for number, (parent, branch) in enumerate(
            zip(visit.parents.tolist(), visit.branches.tolist()), len(results)
        ):
            if parent >= 0:
                children[parent][branch] = number
        children += [[0] * len(node.children) for node in visit.nodes]
        results += f(visit)
    ordered, pending = [], [0]
    while pending:
        number = pending.pop()
        ordered.append(results[number])
        pending += children[number][::-1]
    return ordered


def flows_of(visit: Visit) -> list[Flow]:
    """The rows at each node of a visit."""
    frontier, starts = visit.frontier, visit.frontier.starts.tolist()
    return [Flow(frontier.rows[a:b], frontier.fractions[a:b]) for a, b in zip(starts, starts[1:])]


def flow(tree: Tree, table: Any) -> dict[Path, Flow]:
    """The rows and fractions at each node, by path. At every split, each row's fractions add up.

    >>> data = ta.datasets.watermelon("2.0a")
    >>> clear = ta.flow(ta.id3(data), data)[(0,)]
    >>> clear.rows[-3:], clear.fractions[-3:].round(3)
    (array([ 7,  9, 14]), array([0.467, 0.467, 1.   ]))
    """
    ordinary, matrix = walkable(tree), inputs(tree, matrix_for(tree.schema, table))
    flows = per_node(ordinary, matrix, np.arange(len(matrix)), flows_of)
    if rule_test(tree.root):  # Its nodes are the root and then only the leaves.
        flows = flows[:1] + [f for node, f in zip(walk(ordinary.root), flows) if not node.children]
    return {path: rows for (path, _), rows in zip(with_paths(tree.root), flows)}
