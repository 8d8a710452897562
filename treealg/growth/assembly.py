"""Making the nodes of finished trees out of the arrays that growth leaves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress
from typing import Any, NamedTuple

import numpy as np
from toolz import concat

from treealg.core.nodes import Leaf, Node, Split
from treealg.core.routing import Routing
from treealg.core.schema import Schema
from treealg.core.tests import Test
from treealg.growth.draws import child_keys, root_key
from treealg.growth.engine import Grown
from treealg.growth.junctions import FlatRoutings
from treealg.growth.node_sums import summaries
from treealg.inference.flat_tests import joined, lift
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.bulk import blanks, fill, in_groups, many, plain_rows

MOST_WAITING = 2**19
"""How many numbers may wait as arrays, before the layers that they are in are made objects."""
_MANY_NODES = 1000
_NONE = np.empty(0, np.int64)


class _Unlinked(NamedTuple):
    """Finished leaves, and splits that are still blank, with what will fill them but children.

    `numbers` are those of the leaves and then of the splits.
    """

    numbers: Ints
    leaves: list[Any]
    splits: list[Any]
    widths: Ints
    fields: tuple[Iterable[Any], ...]
    gains: Floats


def assemble(schema: Schema, layers: Iterable[Grown]) -> tuple[list[Node], Floats]:
    """Every node by its number, which puts the roots first, and what each one's split gains."""
    batches = [_unlinked(schema, batch) for batch in _in_batches(layers)]
    places = np.concatenate([batch.numbers for batch in batches]).argsort()
    made: list[Node] = list(concat(batch.leaves + batch.splits for batch in batches))
    nodes = list(map(made.__getitem__, places.tolist()))
    first = len(nodes) - sum(int(batch.widths.sum()) for batch in batches)
    for batch in batches:
        children, (tests, *rest) = nodes[first : first + batch.widths.sum()], batch.fields
        fill(Split, batch.splits, tests, in_groups(children, batch.widths), *rest)
        first += len(children)
    return nodes, np.concatenate([batch.gains for batch in batches])[places]


def side_by_side(growths: Sequence[Sequence[Grown]], counts: Sequence[int]) -> Iterator[Grown]:
    """The layers of several runs of the engine, from so many roots each, numbered as one run."""
    next_root, next_child = 0, sum(counts)
    for layers, count in zip(growths, counts):
        for numbers, *rest in layers:
            shift = next_root if numbers[0] < count else next_child - count
            yield Grown(numbers + shift, *rest)  # type: ignore[arg-type]
        next_root += count
        next_child += sum(len(layer.numbers) for layer in layers) - count


def _in_batches(layers: Iterable[Grown]) -> Iterator[list[Grown]]:
    batch, size = [], 0
    for layer in layers:
        batch.append(layer)
        size += layer.totals.size + (len(layer.splits.tests.pool) if layer.splits else 0)
        if size > MOST_WAITING:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _unlinked(schema: Schema, layers: Sequence[Grown]) -> _Unlinked:
    numbers, totals, values = map(np.concatenate, zip(*(layer[:3] for layer in layers)))
    held = _shared(plain_rows, values), _shared(summaries, totals)
    at, tests, routings, gains = _splits_of(schema, layers)
    is_split, all_gains = np.zeros(len(numbers), bool), np.zeros(len(numbers))
    is_split[at], all_gains[len(numbers) - len(at) :] = True, gains
    of_splits, of_leaves = is_split.tolist(), (~is_split).tolist()
    leaves = many(Leaf, len(numbers) - len(at), *(compress(each, of_leaves) for each in held))
    fields: Any = tests, _routings(routings), *(compress(each, of_splits) for each in held)
    numbers = np.concatenate([numbers[~is_split], numbers[at]])
    return _Unlinked(numbers, leaves, blanks(Split, len(at)), routings.widths, fields, all_gains)


def _shared[T](build: Callable[[Floats], list[T]], rows: Floats) -> list[T]:
    """`build(rows)`, with one object for all the rows that are the same.

    Most nodes of a deep tree are small, and so alike. Fewer objects are less to make, and less
    for the garbage collector to visit, which can otherwise take half of a forest's time.
    """
    if len(rows) < _MANY_NODES:
        return build(rows)
    bits = np.ascontiguousarray(rows, float).reshape(len(rows), -1).view(np.int64)
    hashes = (bits ^ bits >> 32) @ child_keys(root_key(0), bits.shape[1])[0]
    distinct, groups = np.unique(hashes, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[groups] = np.arange(len(rows))
    if len(distinct) > 0.8 * len(rows) or (bits[examples[groups]] != bits).any():
        return build(rows)
    return list(map(build(rows[examples]).__getitem__, groups.tolist()))


def _routings(flat: FlatRoutings) -> list[Routing]:
    if flat.surrogates or len(flat.widths) < _MANY_NODES or (flat.widths != 2).any():
        return flat.lift()
    pairs = flat.shares.reshape(-1, 2)
    return _shared(
        lambda own: flat._replace(widths=flat.widths[: len(own)], shares=own.ravel()).lift(), pairs
    )


def _splits_of(
    schema: Schema, layers: Sequence[Grown]
) -> tuple[Ints, list[Test], FlatRoutings, Floats]:
    """The layers' splits together: their places among the nodes, tests, routings and gains."""
    firsts = accumulate((len(layer.numbers) for layer in layers), initial=0)
    found = [(first, *layer.splits) for first, layer in zip(firsts, layers) if layer.splits]
    if not found:
        return _NONE, [], FlatRoutings(_NONE, np.empty(0), ()), np.empty(0)
    starts, nodes, tests, routings, gains = zip(*found)
    places = np.concatenate(nodes) + np.array(starts).repeat(list(map(len, nodes)))
    widths, shares, surrogates, refusals = zip(*routings)
    if any(surrogates):
        surrogates = tuple(own or [()] * len(count) for own, count in zip(surrogates, widths))
    arrays = np.concatenate(widths), np.concatenate(shares)
    routing = FlatRoutings(*arrays, [*chain(*surrogates)], any(refusals))
    return places, lift(schema, joined(tests)), routing, np.concatenate(gains)
