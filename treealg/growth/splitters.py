"""Sharing a table's features among splitters."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, frozen

from treealg.core.schema import Schema
from treealg.growth.draws import uniforms
from treealg.growth.multiway import multiway
from treealg.growth.oblique import oblique
from treealg.growth.search import Offers, Search, Segments, Splitter
from treealg.growth.subsets import subsets
from treealg.growth.thresholds import thresholds
from treealg.runtime.arrays import Flags, Ints
from treealg.runtime.errors import BadTypeError, named, require_number
from treealg.runtime.parts import name_of, unwrapped

SplitterLike: TypeAlias = Splitter | str | Sequence[Splitter | str] | None
MaxFeatures: TypeAlias = int | float | str | None

_BY_NAME: dict[str, Callable[[], Splitter]] = {
    "thresholds": thresholds,
    "subsets": subsets,
    "multiway": multiway,
}
_DEFAULTS = [unwrapped(thresholds()), unwrapped(subsets())]


@frozen(eq=False)
class Splitters:
    """Each splitter with its features; the columns they offer; how many features a node draws."""

    shares: Sequence[tuple[Splitter, Ints]]
    n_columns: int
    max_features: int | None = None

    def offers(self, search: Search) -> list[Offers]:
        """What each splitter offers at each node."""
        drawn = None if self.max_features is None else _draw(search, self.max_features)
        offers: list[Offers] = []
        spare = len(search.data.schema.names)
        for splitter, columns in self.shares:
            segments = every_pair(columns, np.arange(search.frontier.n_nodes))
            segments = segments if drawn is None else segments.take(drawn[segments])
            made = splitter.offer(search, segments) if len(segments.nodes) else []
            offers += [_in_column(offer, spare) for offer in made] if splitter.adds else made
            spare += splitter.adds
        return [offer for offer in offers if len(offer.scores)]


def _in_column(offers: Offers, column: int) -> Offers:
    nodes = offers.segments.nodes
    return evolve(offers, segments=Segments(np.full_like(nodes, column), nodes))


def every_pair(columns: Ints, nodes: Ints) -> Segments:
    """Each of the columns at each of the nodes."""
    return Segments(columns[None].repeat(len(nodes), axis=0).ravel(), nodes.repeat(len(columns)))


def _draw(search: Search, count: int) -> Flags:
    """`(features, nodes)`: a random `count` of the features that vary at each node."""
    shape = search.frontier.n_nodes, len(search.order)
    varies = search.count_values(every_pair(np.arange(shape[1]), np.arange(shape[0]))) > 1
    luck = (uniforms(search.keys, 0, shape[1]) + varies.reshape(shape)).T
    drawn: Flags = luck >= np.partition(luck, -count, axis=0)[-count]
    return drawn


def as_splitters(given: SplitterLike) -> list[Splitter]:
    """The splitters that a setting stands for."""
    several: Sequence[Any] = (
        given if isinstance(given, list | tuple) else [] if given is None else [given]
    )
    splitters = []
    for item in several:
        item = named("splitter", item, _BY_NAME) if isinstance(item, str) else item
        splitter = unwrapped(item() if item in (*_BY_NAME.values(), oblique) else item)
        if not isinstance(splitter, Splitter):
            raise BadTypeError(
                f"A splitter is multiway(), subsets(), thresholds(), oblique() or propose(f), not "
                f"{name_of(item)}. Wrap a function of your own: splitter=propose({name_of(item)})."
            )
        splitters.append(splitter)
    return splitters


def share_out(schema: Schema, given: SplitterLike, max_features: MaxFeatures = None) -> Splitters:
    """Give each feature to the first splitter that takes its kind; the defaults come last."""
    shares, free = [], dict(enumerate(schema.features))
    for splitter in (*as_splitters(given), *_DEFAULTS):
        choices = enumerate(schema.features) if splitter.adds else free.items()
        columns = [column for column, feature in choices if isinstance(feature, splitter.kinds)]
        if columns:
            shares.append((splitter, np.array(columns)))
        if not splitter.adds:
            free = {c: f for c, f in free.items() if not isinstance(f, splitter.kinds)}
    n_columns = len(schema.features) + sum(splitter.adds for splitter, _ in shares)
    return Splitters(shares, n_columns, _how_many(max_features, len(schema.features)))


def _how_many(max_features: MaxFeatures, total: int) -> int | None:
    if max_features is None or not total:
        return None
    if isinstance(max_features, str):
        count = named("max_features", max_features, {"sqrt": math.sqrt, "log2": math.log2})(total)
    elif isinstance(max_features, Integral):
        require_number("max_features", max_features, 1, whole=True)
        count = int(max_features)
    else:
        require_number("max_features", max_features, math.ulp(0), 1)
        count = max_features * total
    return max(int(count), 1) if count < total else None
