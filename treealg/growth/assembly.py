"""Making the nodes of finished trees out of the arrays that growth leaves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np

from treealg import kernels
from treealg.core.nodes import Leaf, Node, Split
from treealg.core.routing import Routing
from treealg.core.schema import Schema
from treealg.core.tests import Test
from treealg.growth.engine import Grown
from treealg.growth.junctions import FlatRoutings
from treealg.growth.node_sums import summaries
from treealg.growth.values import all_values
from treealg.inference.flat_tests import joined, lift
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.bulk import blanks, fill, in_groups, plain_rows
from treealg.runtime.records import record

MOST_WAITING = 2**19
"""How many numbers may wait as arrays, before the layers that they are in are made objects."""
_MANY_NODES = 400


@record
class _Blanks:
    """Splits that wait for their children, with how many each has and all their other fields."""

    splits: list[Any]
    widths: list[int]
    tests: list[Test]
    rest: tuple[Iterable[Any], ...]


def assemble(
    schema: Schema, layers: Iterable[Grown]
) -> tuple[list[Node], Iterator[tuple[Split, float]]]:
    """Every node by its number, which puts the roots first; and each split with its gain."""
    numbers: list[Ints] = []
    made: list[Any] = []
    waiting, gains = [], []
    for batch in _in_batches(layers):
        numbers += [layer.numbers for layer in batch]
        gains += [layer.splits.gains for layer in batch if layer.splits]
        nodes, unfinished = _unlinked(schema, batch)
        made += nodes
        waiting += unfinished
    places = np.concatenate(numbers).argsort(kind="stable")
    nodes, end = list(map(made.__getitem__, places.tolist())), len(made)
    for each in reversed(waiting):
        first = end - sum(each.widths)
        fill(Split, each.splits, each.tests, in_groups(nodes[first:end], each.widths), *each.rest)
        end = first
    splits = (split for each in waiting for split in each.splits)
    return nodes, zip(splits, (gain for some in gains for gain in some.tolist()))


def _unlinked(schema: Schema, layers: Sequence[Grown]) -> tuple[list[Any], list[_Blanks]]:
    """The nodes of some layers, made in one go: finished leaves, and splits that are blank."""
    totals = np.concatenate([layer.values.totals for layer in layers])
    values = _shared(plain_rows, all_values([layer.values for layer in layers], totals))
    held, at, splits, first = (values, _shared(summaries, totals)), [], [], 0
    for layer in layers:
        if layer.splits:
            splits.append(layer.splits)
            at += [first + node for node in layer.splits.nodes.tolist()]
        first += len(layer.numbers)
    is_leaf = [True] * first
    for node in at:
        is_leaf[node] = False
    nodes = blanks(map((Split, Leaf).__getitem__, is_leaf))
    fill(Leaf, list(compress(nodes, is_leaf)), *[compress(each, is_leaf) for each in held])
    if not splits:
        return nodes, []
    tests = lift(schema, joined([each.tests for each in splits]))
    routings = _joined_routings([each.routings for each in splits])
    own, *rest = [list(map(each.__getitem__, at)) for each in (nodes, *held)]
    return nodes, [_Blanks(own, routings.widths.tolist(), tests, (_routings(routings), *rest))]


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
    if len(rows) < _MANY_NODES or rows.ndim == 1:
        return build(rows)
    firsts, places = kernels.distinct_rows(np.ascontiguousarray(rows).view(np.int64))
    return list(map(build(rows.take(firsts, 0)).__getitem__, places.tolist()))


def _routings(flat: FlatRoutings) -> list[Routing]:
    if flat.surrogates or len(flat.widths) < _MANY_NODES or np.count_nonzero(flat.widths != 2):
        return flat.lift()

    def lifted(pairs: Floats) -> list[Routing]:
        return FlatRoutings(flat.widths[: len(pairs)], pairs.ravel(), (), flat.may_refuse).lift()

    return _shared(lifted, flat.shares.reshape(-1, 2))
