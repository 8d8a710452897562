"""Making the nodes of finished trees out of the arrays that growth leaves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import replace
from itertools import chain, compress
from typing import Any

import numpy as np

from treealg.core.nodes import Leaf, Node, Split
from treealg.core.routing import Routing
from treealg.core.schema import Schema
from treealg.growth.draws import tree_seeds
from treealg.growth.engine import Grown, Splits
from treealg.growth.junctions import FlatRoutings
from treealg.growth.node_sums import summaries
from treealg.growth.values import all_values
from treealg.inference.flat_tests import joined, lift
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.bulk import blanks, fill, in_groups, many, plain_rows

MOST_WAITING = 2**19
"""How many numbers may wait as arrays, before the layers that they are in are made objects."""
_MANY_NODES = 1000


def assemble(schema: Schema, layers: Iterable[Grown]) -> tuple[list[Node], Floats]:
    """Every node by its number, which puts the roots first, and what each one's split gains.

    Splits are made blank, and are filled in once all their children exist.
    """
    numbers: list[Ints] = []
    gains: list[Floats] = []
    made: list[Node] = []
    waiting: list[tuple[list[Split], Ints, tuple[Iterable[Any], ...]]] = []
    for batch in _in_batches(layers):
        own_numbers = np.concatenate([layer.numbers for layer in batch])
        held, is_leaf = _values_and_summaries(batch), np.ones(len(own_numbers), bool)
        if splits := _all_splits(batch):
            is_leaf[splits.nodes], at = False, splits.nodes.tolist()
            own = (list(map(each.__getitem__, at)) for each in held)
            fields: Any = lift(schema, splits.tests), _routings(splits.routings), *own
            waiting.append((blanks(Split, len(at)), splits.routings.widths, fields))
            made += waiting[-1][0]
            numbers.append(own_numbers[splits.nodes])
            gains.append(splits.gains)
        numbers.append(leaves := own_numbers[is_leaf])
        gains.append(np.zeros(len(leaves)))
        flags = is_leaf.tolist()
        made += many(Leaf, len(leaves), *[compress(each, flags) for each in held])
    places = np.empty(len(made), np.int64)
    places[np.concatenate(numbers)] = np.arange(len(made))
    nodes, end = list(map(made.__getitem__, places.tolist())), len(made)
    for blank, widths, (tests, *rest) in reversed(waiting):
        first = end - sum(widths.tolist())
        fill(Split, blank, tests, in_groups(nodes[first:end], widths), *rest)
        end = first
    return nodes, np.concatenate(gains)[places]


def side_by_side(growths: Sequence[Sequence[Grown]], counts: Sequence[int]) -> Iterator[Grown]:
    """The layers of several runs of the engine, from so many roots each, numbered as one run."""
    next_root, next_child = 0, sum(counts)
    for layers, count in zip(growths, counts):
        for layer in layers:
            shift = next_root if layer.numbers[0] < count else next_child - count
            yield Grown(layer.numbers + shift, layer.values, layer.splits)
        next_root += count
        next_child += sum(len(layer.numbers) for layer in layers) - count


def _in_batches(layers: Iterable[Grown]) -> Iterator[list[Grown]]:
    batch, size = [], 0
    for layer in layers:
        batch.append(layer)
        size += layer.values.totals.size + (len(layer.splits.tests.pool) if layer.splits else 0)
        if size > MOST_WAITING:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _values_and_summaries(layers: Sequence[Grown]) -> tuple[list[Any], list[Any]]:
    totals = np.concatenate([layer.values.totals for layer in layers])
    values = all_values([layer.values for layer in layers], totals)
    return _shared(plain_rows, values), _shared(summaries, totals)


def _all_splits(layers: Sequence[Grown]) -> Splits | None:
    """The splits of some layers, as if those were one, so that their objects are made in one go."""
    splits, nodes, first = [], [], 0
    for layer in layers:
        if layer.splits:
            splits.append(layer.splits)
            nodes += [first + node for node in layer.splits.nodes.tolist()]
        first += len(layer.numbers)
    if not splits:
        return None
    tests, gains = joined([s.tests for s in splits]), np.concatenate([s.gains for s in splits])
    routings = _joined_routings([s.routings for s in splits])
    return Splits(np.array(nodes), tests, routings, gains)


def _joined_routings(batches: Sequence[FlatRoutings]) -> FlatRoutings:
    has_surrogates = any(batch.surrogates for batch in batches)
    surrogates = [b.surrogates or [()] * len(b.widths) for b in batches] if has_surrogates else []
    return FlatRoutings(
        np.concatenate([batch.widths for batch in batches]),
        np.concatenate([batch.shares for batch in batches]),
        list(chain(*surrogates)),
        any(batch.may_refuse for batch in batches),
    )


def _shared[T](build: Callable[[Floats], list[T]], rows: Floats) -> list[T]:
    """`build(rows)`, with one object for all the rows that are the same.

    Most nodes of a deep tree are small, and so alike. Fewer objects are less to make, and less
    for the garbage collector to visit, which can otherwise take half of a forest's time.
    """
    if len(rows) < _MANY_NODES:
        return build(rows)
    bits = np.ascontiguousarray(rows, float).reshape(len(rows), -1).view(np.int64)
    hashes = (bits ^ bits >> 32) @ tree_seeds(0, bits.shape[1])
    distinct, groups = np.unique(hashes, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[groups] = np.arange(len(rows))
    if len(distinct) > 0.8 * len(rows) or (bits[examples[groups]] != bits).any():
        return build(rows)
    return list(map(build(rows[examples]).__getitem__, groups.tolist()))


def _routings(flat: FlatRoutings) -> list[Routing]:
    if flat.surrogates or len(flat.widths) < _MANY_NODES or (flat.widths != 2).any():
        return flat.lift()

    def lifted(pairs: Floats) -> list[Routing]:
        return replace(flat, widths=flat.widths[: len(pairs)], shares=pairs.ravel()).lift()

    return _shared(lifted, flat.shares.reshape(-1, 2))
