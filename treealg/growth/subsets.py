"""The splitter that divides a feature's levels in two."""

import functools
from collections.abc import Sequence
from itertools import compress

import numpy as np

from treealg.core.schema import Nominal
from treealg.core.tests import Partition, Test
from treealg.growth.responses import by_response
from treealg.growth.search import Blocks, Offers, Search, Segments, Splitter
from treealg.growth.subset_scores import best_subsets, goes_right
from treealg.growth.tables import Tables, tables_of
from treealg.runtime.arrays import Flags, Ints, lowest_tie, some, starts_of
from treealg.runtime.bulk import many
from treealg.runtime.errors import require_number
from treealg.runtime.parts import part

MOST_EXHAUSTIVE = 20


@part
def subsets(*, exhaustive: int = 12, trust_order: bool = False) -> Splitter:
    """Divide the levels of a nominal feature in two. A level with no rows joins the larger side.

    Levels are put in order of their mean response, and the cuts along that order come first. For
    a convex criterion on two classes or one number, the best subset is among those. Otherwise, or
    if `min_samples_leaf` forbids that cut, every subset is tried where at most `exhaustive` (up
    to 20) levels occur. Beyond that the cuts alone are a heuristic, and with several classes the
    order is that of the first principal component of the levels' class proportions. Like rpart,
    `trust_order` keeps to the cuts even when `min_samples_leaf` forbids the best.

    >>> ta.grow(ta.datasets.play_tennis(), splitter=ta.subsets()).root.test
    Partition(feature='Outlook', groups=(('Sunny', 'Rain'), ('Overcast',)))
    """
    require_number("exhaustive", exhaustive, 0, MOST_EXHAUSTIVE, whole=True)
    return Splitter(functools.partial(_offer, exhaustive, trust_order), (Nominal,))


def _offer(exhaustive: int, trust_order: bool, search: Search, segments: Segments) -> list[Offers]:
    if (tables := tables_of(search, segments)) is None:
        return []
    if some(has_choice := tables.sizes > 2):
        tables = by_response(tables, exhaustive)
    may_try_all = has_choice & (tables.sizes <= exhaustive)
    cuts_will_do = search.may_skip and search.is_planar
    best = best_subsets(tables, may_try_all & (not cuts_will_do))
    if cuts_will_do and not trust_order and some(is_doubtful := may_try_all & best.is_forbidden):
        best = best_subsets(tables, is_doubtful)

    def sides_of(chosen: Ints) -> tuple[Tables, Flags]:
        those = tables.take(best.segments[chosen])
        return those, goes_right(those, best.numbers[chosen])

    def blocks(chosen: Ints) -> Blocks:
        those, right = sides_of(chosen)
        sides = [those.reduce(those.sums * side[:, None]).T for side in (~right, right)]
        yield slice(None), those.candidates(np.array(sides), slice(None))

    offered = tables.segments.take(best.segments)
    return [Offers(offered, best.scores, best.tried, lambda c: _tests(*sides_of(c)), blocks)]


def _tests(tables: Tables, right: Flags) -> Sequence[Test]:
    columns = tables.segments.columns.tolist()
    features = {column: tables.feature(column) for column in set(columns)}
    counts = np.array([len(features[column].levels) for column in columns])
    starts = starts_of(counts)
    left_weights, right_weights = (tables.reduce(tables.weights * side) for side in (~right, right))
    is_right = (left_weights < lowest_tie(right_weights)).repeat(counts)
    is_right[tables.per_level(starts[:-1]) + tables.codes] = right
    lefts, rights = (~is_right).tobytes(), is_right.tobytes()

    @functools.cache  # As bytes, the sides are keys under which equal tests are built once.
    def partition(column: int, *sides: bytes) -> Test:
        name, levels = features[column].name, features[column].levels
        groups = tuple([tuple(compress(levels, side)) for side in sides])
        return many(Partition, 1, [name], [groups])[0]

    spans = map(slice, starts[:-1].tolist(), starts[1:].tolist())
    return [partition(column, lefts[span], rights[span]) for column, span in zip(columns, spans)]
