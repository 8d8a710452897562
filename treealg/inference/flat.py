"""A tree as arrays, which is the form that predicts."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import cast

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.core.lowering import checked
from treealg.core.nodes import Node, Split, levels, walk
from treealg.core.outputs import Output, output_of
from treealg.core.plain import Value
from treealg.core.schema import Schema
from treealg.core.tests import LOOKUP
from treealg.core.tree import Tree
from treealg.core.walks import depths_of, parents_of
from treealg.inference.flat_tests import FlatTests, lower_splits, refusal
from treealg.inference.frontier import shares_of
from treealg.kernels.layouts import HOP, LEADS, NEXT, OPERATION
from treealg.runtime.arrays import Array, Floats, Ints, starts_of
from treealg.runtime.bulk import as_matrix
from treealg.runtime.errors import BadValueError
from treealg.runtime.threads import in_parallel, slices

ROWS_PER_JOB = 25_000


def as_array(values: Sequence[Value]) -> Array:
    """Plain values as an array that gives each back in its own type."""
    types = set(map(type, values))
    if types in ({float}, {bool}) or (types == {int} and max(map(abs, values)) < 2**63):
        return np.array(values)
    return np.fromiter(values, object, len(values))


@frozen(eq=False)
class Landing:
    """Where rows ended: the leaf that took most of each, and the mixtures of the divided ones."""

    leaves: Ints
    divided: Ints
    mixtures: Floats


@frozen(eq=False)
class Flat:
    """The nodes of one or more trees, depth by depth, with their tests and shares as arrays.

    `asked` has each node's place among the `tests`, and -1 for a leaf.
    """

    schema: Schema
    nodes: Sequence[Node]
    tests: FlatTests
    asked: Ints
    firsts: Ints
    shares: Floats
    depth: int

    @cached_property
    def _values(self) -> list[Value]:
        """Each node's value. No row ends at a split, so there a leaf's value stands in."""
        filler = self.nodes[-1].value
        return [filler if node.children else node.value for node in self.nodes]

    @cached_property
    def output(self) -> Output:
        """The kind of value that the leaves hold."""
        return output_of(self.schema, self._values)

    @cached_property
    def numbers(self) -> Floats:
        """Each node's value as a row of numbers: none, if it cannot be read so."""
        if self.output == "label":
            classes = self.schema.classes or ()
            positions = np.array([classes.index(label) for label in self._values])
            return np.asarray(positions[:, None] == np.arange(len(classes)), np.float64)
        if self.output == "other":
            return np.empty((len(self.nodes), 0))
        if isinstance(self._values[0], tuple):
            return as_matrix(self._values)
        return np.array(self._values, float).reshape(len(self.nodes), -1)

    @cached_property
    def classes(self) -> Array:
        """The classes as an array."""
        return as_array(self.schema.classes or ())

    @cached_property
    def predictions(self) -> Array:
        """What `predict` answers at each node."""
        if self.output == "distribution":
            return self.classes[self.schema.choose(self.numbers)]
        if self.output == "number":
            return self.numbers if isinstance(self._values[0], tuple) else self.numbers[:, 0]
        return as_array(self._values)

    @cached_property
    def walk_positions(self) -> Ints:
        """Each node's position in `walk`, which is its row in `node_table`."""
        return np.argsort(depths_of(parents_of(list(walk(self.nodes[0])))), kind="stable")

    @cached_property
    def descent(self) -> tuple[Array, ...]:
        """The nodes as the kernels take them, which `kernels.descents.Descent` describes."""
        (tests, thresholds, pool), count = self.tests.arrays, len(self.nodes)
        hops = np.zeros(count, HOP)
        hops["bar"], hops["test"] = np.inf, self.asked
        hops["first"] = hops["gap"] = np.arange(count)
        splits = (self.asked >= 0).nonzero()[0]
        own = tests[: len(splits)]
        is_mover = (own[:, OPERATION] <= LOOKUP) & (own[:, LEADS] < 0)
        movers, children = splits[is_mover], np.arange(self.firsts[0], count)
        places = np.arange(len(splits)).repeat(np.diff(self.firsts)[splits])
        takes_gaps = (self.shares[children] == 1) & (is_mover & (own[:, NEXT] < 0))[places]
        takes_gaps &= np.bincount(places, self.shares[children] > 0)[places] == 1
        hops["gap"][splits[places[takes_gaps]]] = children[takes_gaps]
        operations, columns, starts = tests[self.asked[movers], :3].T
        is_lookup = operations == LOOKUP
        hops["bar"][movers] = np.where(is_lookup, np.inf, thresholds[self.asked[movers]])
        hops["top"][movers[is_lookup]] = np.inf
        hops["column"][movers], hops["first"][movers] = columns, self.firsts[movers]
        # The two ways of every threshold come first, and under an infinite bar a row takes way 0.
        hops["start"][movers] = (starts + 2) * is_lookup
        ways = np.concatenate([[0, 1], np.clip(pool, 0, count)]).astype(np.uint32)
        ways = ways if is_lookup.any() else ways[:2]
        return *self.tests.arrays, self.firsts, hops, ways

    def land(self, matrix: Floats) -> Landing:
        """Send rows `(rows, features)` down to the leaves."""
        leaves = np.zeros(len(matrix), np.int64)
        if len(matrix) <= ROWS_PER_JOB:
            stuck = kernels.descend(*self.descent, matrix, leaves)
        else:
            arrays, jobs = self.descent, slices(len(matrix), ROWS_PER_JOB)
            stuck = sum(in_parallel(lambda j: kernels.descend(*arrays, matrix[j], leaves[j]), jobs))
        return self._spread(matrix, leaves) if stuck else Landing(leaves, _NO_ROWS, _NO_MIXTURES)

    def _spread(self, matrix: Floats, reached: Ints) -> Landing:
        rows = np.flatnonzero(self.firsts[reached] < self.firsts[reached + 1])
        nodes, counts = reached[rows], np.zeros(len(rows), np.int64)
        mixtures = np.zeros((len(rows), self.numbers.shape[1]))
        tree = *self.descent, self.shares, self.numbers
        in_parallel(
            lambda job: kernels.spread(
                *tree, matrix, rows[job], nodes[job], counts[job], mixtures[job]
            ),
            slices(len(rows), ROWS_PER_JOB // 4),
        )
        if not counts.all():
            raise self.refusal(nodes[counts.argmin()], rows[counts.argmin()])
        reached[rows] = nodes
        return Landing(reached, rows[counts > 1], mixtures[counts > 1])

    def refusal(self, node: int, row: int) -> BadValueError:
        """The error for a row that a split refuses."""
        return refusal(cast(Split, self.nodes[node]).test, row)


_NO_ROWS, _NO_MIXTURES = np.empty(0, np.int64), np.empty((0, 0))


def flatten(tree: Tree) -> Flat:
    """Lower a tree to arrays, in time linear in its size."""
    return flatten_all(tree.schema, [checked(tree).root])


def flatten_all(schema: Schema, roots: Sequence[Node]) -> Flat:
    """The same for the roots of checked trees, which come first among the nodes."""
    by_depth = list(levels(*roots))
    nodes = list(chain.from_iterable(by_depth))
    widths = np.array([len(node.children) for node in nodes])
    splits = [node for node in nodes if isinstance(node, Split)]
    tests = lower_splits(schema, splits)
    asked = np.where(widths, (widths > 0).cumsum() - 1, -1)
    shares = np.append(np.ones(len(roots)), shares_of(splits))
    return Flat(
        schema, nodes, tests, asked, len(roots) + starts_of(widths), shares, len(by_depth) - 1
    )
