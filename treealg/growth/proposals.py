"""A splitter out of a plain function that names candidate tests."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from treealg.core.schema import Continuous, Discrete, Feature, Nominal, Ordinal, Schema
from treealg.core.tests import Test
from treealg.core.validity import faults_of_test
from treealg.growth.listing import GivenTests, Splitter
from treealg.growth.node_data import NodeData, each_node
from treealg.growth.search import Search, Segments
from treealg.inference.flat_tests import as_given
from treealg.runtime.errors import BadTypeError, BadValueError, listed
from treealg.runtime.parts import name_of, part

type Proposer = Callable[[NodeData], Iterable[Test]]
type Kinds = tuple[type[Feature], ...]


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
    return Splitter(partial(_candidates, f, taken), taken, adds)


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


def _candidates(f: Proposer, kinds: Kinds, search: Search, segments: Segments) -> list[GivenTests]:
    schema = search.data.schema
    proposed = {at: _proposals(f, kinds, schema, node) for at, node in each_node(search, segments)}
    if not (tests := list(chain(*proposed.values()))):
        return []
    search.criterion.require_branches(max(test.n_branches for test in tests))
    nodes = np.repeat(list(proposed), list(map(len, proposed.values())))
    firsts = np.array([schema.columns[test.features[0]] for test in tests])
    # The criterion is told of a feature only where the test reads no other.
    tested = np.where([len(test.features) > 1 for test in tests], len(schema.features), firsts)
    given = Segments(nodes, tested), np.arange(len(tests) + 1), as_given(schema, tests)
    return [GivenTests(search, *given, rivalries=firsts)]
