"""Tests lowered to the arrays that the routing kernels read."""

from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from treealg.core.routing import Surrogate
from treealg.core.schema import Schema
from treealg.core.tests import CUT, Test, Threshold
from treealg.runtime.arrays import Floats, Ints, starts_of
from treealg.runtime.errors import BadValueError, listed


class Questions(NamedTuple):
    """A batch of tests followed by their surrogates, as `kernels.routes` describes."""

    tests: Ints
    thresholds: Floats
    pool: Floats


def lower(
    schema: Schema, tests: Sequence[Test], surrogates: Sequence[Sequence[Surrogate]] = ()
) -> Questions:
    """Lower one test for each node, and each node's surrogates if any."""
    if not any(surrogates) and set(map(type, tests)) <= {Threshold}:
        return _lower_thresholds(schema, tests)
    stand_ins = list(chain.from_iterable(surrogates))
    # Growth builds equal partitions once, so many nodes may hold the very same test.
    asked = [*tests, *(surrogate.test for surrogate in stand_ins)]
    distinct = dict(zip(map(id, asked), asked))
    lowered = [test.lower(schema) for test in distinct.values()]
    which = np.fromiter(map(dict(zip(distinct, count())).__getitem__, map(id, asked)), np.int64)
    operations, columns, thresholds, numbers = zip(*lowered)
    pieces = [*numbers, *([-1 if b is None else b for b in s.branches] for s in stand_ins)]
    pool = np.fromiter(chain.from_iterable(pieces), float)
    starts = starts_of(np.fromiter(map(len, pieces), np.int64))
    records = np.full((len(asked), 5), -1)
    records[:, :3] = np.array([operations, columns, starts[: len(lowered)]]).T[which]
    if stand_ins:
        records[len(tests) :, 3] = starts[len(lowered) : -1]
        counts = np.fromiter(map(len, surrogates), np.int64)
        ends = len(tests) + counts.cumsum()
        records[:, 4] = np.r_[np.where(counts, ends - counts, -1), len(tests) + 1 : ends[-1] + 1]
        records[ends[counts > 0] - 1, 4] = -1
    return Questions(records, np.array(thresholds)[which], pool)


def _lower_thresholds(schema: Schema, tests: Sequence[Any]) -> Questions:
    """The same without a call for each, since growth may lower as many tests as there are rows."""
    records = np.empty((len(tests), 5), np.int64)
    records[:] = CUT, -1, -1, -1, -1
    records[:, 1] = [schema.columns[test.feature] for test in tests]
    return Questions(records, np.array([test.threshold for test in tests]), np.empty(0))


def refusal(test: Test, row: int) -> BadValueError:
    """The error for a row that a split's routing refuses."""
    return BadValueError(
        f"Row {row} is missing {listed(test.features)} (or has a level that the tree has not "
        "seen), and the split that tests it refuses such rows. Fill the gap, or give the tree a "
        'routing: route_missing(tree, by="majority"). For a tree made by combine, call '
        "route_missing on the inputs or on the result."
    )
