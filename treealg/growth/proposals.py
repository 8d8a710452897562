"""A splitter out of a plain function that names candidate tests."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Ordinal, Schema
from treealg.core.tests import Test
from treealg.core.validity import faults_of_test
from treealg.growth.branchings import Branchings
from treealg.growth.node_data import NodeData, best_of_each, each_node
from treealg.growth.order import CELLS_PER_JOB
from treealg.growth.search import Blocks, Offers, Search, Segments, Splitter
from treealg.runtime.arrays import Ints
from treealg.runtime.errors import BadTypeError, BadValueError, listed
from treealg.runtime.parts import name_of, part
from treealg.runtime.threads import batches

Proposer: TypeAlias = Callable[[NodeData], Iterable[Test]]
Kinds: TypeAlias = tuple[type[Feature], ...]


@part
def propose(
    f: Proposer,
    *,
    kinds: type[Feature] | Sequence[type[Feature]] = (Continuous, Nominal, Ordinal),
    adds: bool = False,
) -> Splitter:
    """A splitter whose candidates at a node are the tests that `f(node)` returns or yields.

    `f` gets `NodeData` with the features of these `kinds`. Its tests replace the usual ones on
    those features, or with `adds`, compete with them. The engine scores each, in time linear in
    the node's rows, and the earliest wins a tie.

    >>> def round_numbers(node):
    ...     return [ta.Threshold("TaxableIncome", cut) for cut in (80, 100, 120)]
    >>> ta.grow(ta.datasets.tax(), splitter=ta.propose(round_numbers)).root.test
    Threshold(feature='TaxableIncome', threshold=80.0)
    """
    if not callable(f):
        raise BadTypeError(f"propose takes a function from a node to tests, not {f!r}.")
    taken = tuple(kinds) if isinstance(kinds, list | tuple) else (kinds,)
    if not taken or not all(kind in (Continuous, Discrete, Nominal, Ordinal) for kind in taken):
        raise BadTypeError(f"`kinds` are among Continuous, Nominal and Ordinal, not {kinds!r}.")
    return Splitter(partial(_offer, f, taken, adds), taken, adds)


def _proposals(f: Proposer, kinds: Kinds, schema: Schema, node: NodeData) -> list[Test]:
    """What `f` proposes, checked, and less any test of a feature that was not drawn here."""
    result = f(node)
    if not isinstance(result, Iterable):
        raise BadTypeError(
            f"The function {name_of(f)} returned {result!r}. It must return a list of tests, "
            "which may be empty."
        )
    tests = list(result)
    for test in tests:
        for fault in faults_of_test(schema, test):
            raise BadValueError(f"The function {name_of(f)} proposed {test!r}, but {fault}.")
        if strays := [name for name in test.features if not isinstance(schema[name], kinds)]:
            raise BadValueError(
                f"The function {name_of(f)} proposed a test of {listed(strays)}, which is not "
                "among node.features. Add its kind to `kinds`."
            )
    drawn = {feature.name for feature in node.features}
    return [test for test in tests if drawn.issuperset(test.features)]


def _offer(
    f: Proposer, kinds: Kinds, adds: bool, search: Search, segments: Segments
) -> Sequence[Offers]:
    schema, tests, counts = search.data.schema, [], np.zeros(search.frontier.n_nodes, np.int64)
    for node, rows in each_node(search, segments):
        proposed = _proposals(f, kinds, schema, rows)
        tests += proposed
        counts[node] = len(proposed)
    if not tests:
        return []
    search.criterion.require_branches(max(test.n_branches for test in tests))
    nodes, spare = np.arange(len(counts)).repeat(counts), len(schema.features)
    firsts = np.array([schema.columns[test.features[0]] for test in tests])
    # The criterion is told of a feature only where the test reads no other.
    tested = Segments(np.where([len(test.features) > 1 for test in tests], spare, firsts), nodes)
    offered = Segments(np.full_like(nodes, spare) if adds else firsts, nodes)
    return [_best(search, tests, tested, offered)]


def _best(search: Search, tests: list[Test], tested: Segments, offered: Segments) -> Offers:
    """The best of the tests that are offered under each column at each node."""

    def branchings(chosen: Ints) -> Branchings:
        data, (frontier, _) = search.data, search.frontier.take(tested.nodes[chosen])
        branch = frontier.ask(data.schema, data.matrix, [tests[at] for at in chosen])
        return Branchings(search, tested.take(chosen), branch)

    jobs = batches(search.frontier.sizes[tested.nodes], CELLS_PER_JOB)
    scores = np.concatenate([branchings(np.r_[job]).scores() for job in jobs])
    groups = offered.nodes * (len(search.data.schema.features) + 1) + offered.columns
    picked = best_of_each(search, groups, scores)
    picked = picked[scores[picked] > -np.inf]
    tried = np.bincount(groups, scores > -np.inf).astype(np.int64)[groups[picked]]

    def blocks(chosen: Ints) -> Blocks:
        return branchings(picked[chosen]).blocks(np.arange(len(chosen)))

    return Offers(
        offered.take(picked), scores[picked], tried, lambda c: [tests[i] for i in picked[c]], blocks
    )
