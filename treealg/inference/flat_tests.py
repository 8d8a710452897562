"""Tests as the arrays that the kernels read, and back."""

from collections.abc import Mapping, Sequence
from copy import replace
from itertools import chain, compress, count
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from treealg.core.nodes import Split
from treealg.core.plain import Level
from treealg.core.routing import Surrogate
from treealg.core.schema import Discrete, Schema
from treealg.core.tests import CUT, Partition, Test, Threshold
from treealg.kernels.layouts import COLUMN, FIELDS, LEADS, NEXT, OPERATION, START, WIDTH
from treealg.runtime.arrays import Floats, Ints, starts_of
from treealg.runtime.bulk import many
from treealg.runtime.errors import BadValueError, listed
from treealg.runtime.records import record

_NO_NUMBERS = np.empty(0)
_NOT = bytes.maketrans(b"\0\1", b"\1\0")


@record
class FlatTests:
    """A batch of tests, followed by their surrogates. `originals` has any that began as objects."""

    records: Ints
    thresholds: Floats
    pool: Floats = _NO_NUMBERS
    originals: Mapping[int, Test] = MappingProxyType({})

    @property
    def arrays(self) -> tuple[Ints, Floats, Floats]:
        """The tests as a kernel takes them."""
        return self.records, self.thresholds, self.pool

    def take(self, chosen: Ints) -> FlatTests:
        """Some of the tests, which have no surrogates."""
        own = self.originals
        originals = own and {i: own[at] for i, at in enumerate(chosen.tolist()) if at in own}
        return FlatTests(
            self.records.take(chosen, 0), self.thresholds[chosen], self.pool, originals
        )


def flat_tests(
    operation: int,
    columns: Any,
    thresholds: Floats,
    starts: Any = 0,
    widths: Any = 2,
    pool: Floats = _NO_NUMBERS,
) -> FlatTests:
    """Tests that all have one operation, and no surrogates."""
    records = np.empty((len(thresholds), FIELDS), np.int64)
    records[:] = operation, 0, 0, -1, -1, 0
    records[:, COLUMN], records[:, START], records[:, WIDTH] = columns, starts, widths
    return FlatTests(records, thresholds, pool)


def joined(batches: Sequence[FlatTests]) -> FlatTests:
    """Several batches with no surrogates, end to end."""
    records = np.concatenate([batch.records for batch in batches])
    pools: list[Floats] = []
    originals: dict[int, Test] = {}
    shifts, first, start = [], 0, 0
    for batch in batches:
        shifts.append(0)
        if len(batch.pool):
            pools.append(batch.pool)
            shifts[-1] = start
            start += len(batch.pool)
        if batch.originals:
            originals |= {first + test: original for test, original in batch.originals.items()}
        first += len(batch.records)
    if len(pools) > 1:
        records[:, START] += np.repeat(shifts, [len(batch.records) for batch in batches])
    pool = np.concatenate(pools) if len(pools) > 1 else pools[0] if pools else _NO_NUMBERS
    return FlatTests(records, np.concatenate([b.thresholds for b in batches]), pool, originals)


def lower(
    schema: Schema, tests: Sequence[Test], surrogates: Sequence[Sequence[Surrogate]] = ()
) -> FlatTests:
    """One test for each node, and each node's surrogates if any, as arrays."""
    if not any(surrogates) and set(map(type, tests)) <= {Threshold}:
        cuts = cast(Sequence[Threshold], tests)  # The usual case, without a call for each.
        columns = [schema.columns[cut.feature] for cut in cuts]
        return flat_tests(CUT, columns, np.array([cut.threshold for cut in cuts]))
    backups = list(chain.from_iterable(surrogates))
    # Growth builds equal partitions once, so many nodes may hold the very same test.
    asked = [*tests, *(surrogate.test for surrogate in backups)]
    distinct = dict(zip(map(id, asked), asked))
    lowered = [(*test.lower(schema), test.n_branches) for test in distinct.values()]
    which = np.fromiter(map(dict(zip(distinct, count())).__getitem__, map(id, asked)), np.int64)
    operations, places, thresholds, numbers, widths = zip(*lowered)
    pieces = [*numbers, *([-1 if b is None else b for b in s.branches] for s in backups)]
    pool = np.fromiter(chain.from_iterable(pieces), float)
    starts = starts_of(np.fromiter(map(len, pieces), np.int64))
    records = np.full((len(asked), FIELDS), -1)
    fields = np.array([operations, places, starts[: len(lowered)], widths])
    records[:, [OPERATION, COLUMN, START, WIDTH]] = fields.T[which]
    if backups:
        records[len(tests) :, LEADS] = starts[len(lowered) : -1]
        counts = np.fromiter(map(len, surrogates), np.int64)
        ends = len(tests) + counts.cumsum()
        records[:, NEXT] = np.r_[np.where(counts, ends - counts, -1), len(tests) + 1 : ends[-1] + 1]
        records[ends[counts > 0] - 1, NEXT] = -1
    return FlatTests(records, np.array(thresholds)[which], pool)


def lower_splits(schema: Schema, splits: Sequence[Split]) -> FlatTests:
    """The tests of splits whose trees may lack some of the schema's levels, and read them as gaps.

    A partition gets one more branch for those levels, which leads nowhere, as a surrogate's may.
    """
    tests, surrogates = [s.test for s in splits], [s.routing.surrogates for s in splits]
    everyone = chain(tests, (surrogate.test for surrogate in chain.from_iterable(surrogates)))
    partitions = {id(test): test for test in everyone if isinstance(test, Partition)}
    wider = {key: wide for key, test in partitions.items() if (wide := _widened(schema, test))}
    if not wider:
        return lower(schema, tests, surrogates)

    def widened(s: Surrogate) -> Surrogate:
        return Surrogate(wider[id(s.test)], [*s.branches, None]) if id(s.test) in wider else s

    surrogates = [tuple(map(widened, own)) for own in surrogates]
    flat = lower(schema, [wider.get(id(test), test) for test in tests], surrogates)
    narrow = np.flatnonzero([id(test) in wider for test in tests])
    widths, which = np.unique(flat.records[narrow, WIDTH], return_inverse=True)
    flat.records[narrow, LEADS] = len(flat.pool) + starts_of(widths)[which]
    leads = [[*range(width - 1), -1] for width in widths]
    return replace(flat, pool=np.concatenate([flat.pool, *leads]))


def _widened(schema: Schema, test: Partition) -> Partition | None:
    levels = cast(Discrete, schema[test.feature]).levels
    if sum(map(len, test.groups)) == len(levels):
        return None
    return Partition(test.feature, [*test.groups, set(levels).difference(*test.groups)])


def as_given(schema: Schema, tests: Sequence[Test]) -> FlatTests:
    """Tests as arrays, from which `lift` gives back these very objects."""
    return replace(lower(schema, tests), originals=dict(enumerate(tests)))


def lift(schema: Schema, flat: FlatTests) -> list[Test]:
    """The objects for the built-in splitters' tests, and for those `as_given`."""
    columns = np.minimum(flat.records[:, COLUMN], len(schema.names) - 1)  # Linear tests have none.
    names = map(schema.names.__getitem__, columns.tolist())
    tests: list[Test] = [*many(Threshold, len(columns), names, flat.thresholds.tolist())]
    has_levels = schema.n_levels[columns] > 0
    if not flat.originals and not np.count_nonzero(has_levels):
        return tests
    has_levels[list(flat.originals)] = False
    branches = (flat.pool == 1).tobytes()

    positions, sizes = has_levels.nonzero()[0].tolist(), schema.n_levels.tolist()
    keys = [
        (
            column,
            width,
            cut if operation == CUT else branches[start : start + sizes[column]],
        )
        for (operation, column, start, _, _, width), cut in zip(
            flat.records[has_levels].tolist(), flat.thresholds[has_levels].tolist()
        )
    ]
    distinct = dict.fromkeys(keys)  # Equal partitions are common, and are built once.
    features = cast(list[Discrete], [schema.features[column] for column, _, _ in distinct])
    groups = [_groups(feature.levels, *key[1:]) for feature, key in zip(features, distinct)]
    built = dict(zip(distinct, many(Partition, len(groups), [f.name for f in features], groups)))
    for at, key in zip(positions, keys):
        tests[at] = built[key]
    for at, test in flat.originals.items():
        tests[at] = test
    return tests


def _groups(levels: Sequence[Level], width: int, how: bytes | float) -> tuple[Any, ...]:
    """Levels by branch: each alone, or given which go right, or the last that goes left."""
    if width > 2:
        return tuple(zip(levels))
    if isinstance(how, bytes):
        return tuple(compress(levels, how.translate(_NOT))), tuple(compress(levels, how))
    return levels[: int(how) + 1], levels[int(how) + 1 :]


def refusal(test: Test, row: int) -> BadValueError:
    """The error for a row that a split's routing refuses."""
    return BadValueError(
        f"Row {row} is missing {listed(test.features)} (or has a level that the tree has not "
        "seen), and the split that tests it refuses such rows. Fill the gap, or give the tree a "
        'routing: route_missing(tree, by="majority"). For a tree made by combine, call '
        "route_missing on the inputs or on the result."
    )
