"""Sharing a table's features among splitters."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import replace
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from treealg.core.schema import Schema
from treealg.growth.draws import uniforms
from treealg.growth.listing import Listing, Offer, Splitter, offers_of
from treealg.growth.multiway import multiway
from treealg.growth.oblique import oblique
from treealg.growth.search import Search, Segments
from treealg.growth.subsets import subsets
from treealg.growth.thresholds import thresholds
from treealg.runtime.arrays import Flags, Ints, starts_of
from treealg.runtime.errors import BadTypeError, BadValueError, named, require_number
from treealg.runtime.parts import name_of
from treealg.runtime.records import record
from treealg.runtime.threads import CELLS_PER_JOB, batches, in_parallel

type SplitterLike = Splitter | str | Sequence[Splitter | str] | None
type MaxFeatures = int | float | str | None

_BY_NAME: dict[str, Callable[[], Splitter]] = {
    "thresholds": thresholds,
    "subsets": subsets,
    "multiway": multiway,
}
_DEFAULTS = [thresholds(), subsets()]


type Task = tuple[Splitter, Segments, int | None]
"""A splitter with its segments, and the column that it adds, if any."""


@record
class Splitters:
    """Each splitter with its features and any column that it adds; how many a node draws."""

    shares: Sequence[tuple[Splitter, Ints, int | None]]
    n_columns: int
    max_features: int | None = None

    @property
    def subset_columns(self) -> Ints:
        """The features that only `subsets` splits, and which so need no level that has no rows."""
        is_own = np.zeros(self.n_columns, bool)
        for splitter, columns, _ in sorted(self.shares, key=lambda share: share[0].adds):
            is_own[columns] = getattr(splitter, "factory", None) is subsets
        return is_own.nonzero()[0]

    def without_sums_of(self, names: Collection[str], schema: Schema) -> Splitters:
        """The splitters, with some features kept out of oblique tests."""
        hidden = [schema.columns[name] for name in names]
        shares = [
            (s, np.setdiff1d(own, hidden) if getattr(s, "factory", None) is oblique else own, added)
            for s, own, added in self.shares
        ]
        return replace(self, shares=[share for share in shares if len(share[1])])

    def tasks(self, search: Search, nodes: Ints, gaps_count: bool = False) -> list[Task]:
        """What each splitter has to look at in these nodes."""
        tasks = [(s, Segments.of(nodes, columns), added) for s, columns, added in self.shares]
        if self.max_features is None:
            return tasks
        drawn = _draw(search, self.max_features, gaps_count)
        tasks = [(s, segments.take(drawn[segments]), added) for s, segments, added in tasks]
        return [task for task in tasks if len(task[1].nodes)]


def listings(search: Search, tasks: Sequence[Task]) -> Iterator[Listing]:
    """Every splitter's candidates."""
    for splitter, segments, added in tasks:
        for listing in splitter.candidates(search, segments):
            if added is not None:
                listing = replace(listing, rivalries=np.full_like(listing.segments.nodes, added))
            yield listing


def best_offers(search: Search, tasks: Sequence[Task]) -> list[Offer]:
    """Every splitter's candidates, scored. Threads share a large search."""
    if len(search.frontier.rows) * search.data.matrix.shape[1] <= CELLS_PER_JOB:
        return offers_of(search.criterion, listings(search, tasks))

    @np.errstate(all="ignore")
    def best(*some: Task) -> list[Offer]:
        return offers_of(search.criterion, listings(search, some))

    jobs = [job for task in tasks if task[0].by_segment for job in _jobs(search, *task)]
    alone = best(*(task for task in tasks if not task[0].by_segment))
    return list(chain(alone, *in_parallel(best, jobs)))


def _jobs(search: Search, splitter: Splitter, segments: Segments, added: int | None) -> list[Task]:
    """A task in pieces. Large ones cost least, but there are two once there is work for two."""
    work = starts_of(search.frontier.sizes[segments.nodes])
    most = CELLS_PER_JOB if work[-1] <= 2 * CELLS_PER_JOB else 2 * CELLS_PER_JOB
    return [(splitter, segments.take(job), added) for job in batches(work, most)]


def _draw(search: Search, count: int, gaps_count: bool) -> Flags:
    """`(nodes, features)`: a random `count` of the features that vary at each node.

    If `gaps_count`, a gap differs from a known value.
    """
    varies = search.frontier.varies(search.data.matrix, gaps_count)
    luck = uniforms(search.keys, 0, varies.shape[1]) + varies
    drawn: Flags = luck >= np.partition(luck, -count)[:, -count, None]
    return drawn


def as_splitters(given: SplitterLike) -> list[Splitter]:
    """The splitters that a setting stands for."""
    several: Sequence[Any] = (
        given if isinstance(given, list | tuple) else [] if given is None else [given]
    )
    splitters = []
    for item in several:
        item = named("splitter", item, _BY_NAME) if isinstance(item, str) else item
        splitter = item() if item in (*_BY_NAME.values(), oblique) else item
        if not isinstance(splitter, Splitter):
            raise BadTypeError(
                f"A splitter is multiway(), subsets(), thresholds(), oblique() or propose(f), not "
                f"{name_of(item)}. Wrap a function of your own: splitter=propose({name_of(item)})."
            )
        splitters.append(splitter)
    return splitters


def share_out(schema: Schema, given: SplitterLike, max_features: MaxFeatures = None) -> Splitters:
    """Give each feature to the first splitter that takes its kind; the defaults come last."""
    shares, free, n_columns = [], dict(enumerate(schema.features)), len(schema.features)
    for splitter in (*as_splitters(given), *_DEFAULTS):
        choices = enumerate(schema.features) if splitter.adds else free.items()
        columns = [column for column, feature in choices if isinstance(feature, splitter.kinds)]
        if columns:
            shares.append((splitter, np.array(columns), n_columns if splitter.adds else None))
            n_columns += splitter.adds
        if not splitter.adds:
            free = {c: f for c, f in free.items() if not isinstance(f, splitter.kinds)}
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
        require_number("max_features", max_features)
        if not 0 < max_features <= 1:
            raise BadValueError(
                f"As a share, `max_features` is above 0 and at most 1, not {max_features!r}. "
                "For a count, give a whole number."
            )
        count = max_features * total
    return max(int(count), 1) if count < total else None
