"""Every test as a cut in a ranking of the rows, so that the search knows no kind of feature.

Numbers and ordinal levels are ranked by value: twice if they have gaps, with the gaps last and
first. A nominal feature has enough rankings of its levels for each subset to be a cut in one.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen

from treealg import kernels
from treealg.core.nodes import Node, Split
from treealg.core.routing import Routing
from treealg.core.schema import Discrete, Feature, Nominal, Ordinal
from treealg.core.tests import Partition, Test, Threshold, presence_test
from treealg.data.dataset import Dataset
from treealg.runtime.arrays import Array, Flags, Floats, Ints
from treealg.runtime.errors import BadValueError

MOST_CELLS = 30_000_000
"""The most rankings times rows. The search takes about 100 bytes for each."""


@frozen(eq=False)
class Rankings:
    """`ranks` is `(rankings, rows)`, and `columns` has the feature that each ranking is of.

    The first ranking ties all rows, so a tree that may cut nothing else is a leaf.
    """

    data: Dataset
    ranks: Array
    columns: Sequence[int]

    @staticmethod
    def of(data: Dataset, exhaustive: int, greedy: Sequence[Split]) -> Rankings:
        """The rankings of a table. Their cuts include the tests of some `greedy` splits."""
        ranks, columns = [np.zeros(len(data), np.uint32)], [0]
        for column, (feature, x) in enumerate(zip(data.schema.features, data.matrix.T)):
            for each in _rankings(feature, x, exhaustive, greedy):
                ranks.append(each.astype(np.uint32))
                columns.append(column)
                if len(ranks) * len(data) > MOST_CELLS:
                    raise BadValueError(
                        f"This table is too large for optimal: at {feature.name!r}, its rows times "
                        f"the ways to rank them pass {MOST_CELLS:,}. Use fewer rows, features or "
                        "levels, or lower exhaustive=."
                    )
        return Rankings(data, np.array(ranks), columns)

    def order(self) -> Ints:
        """The order of all the rows, as `kernels.stumps` describes it."""
        return np.sort(self.ranks.astype(np.int64) << 32 | np.arange(len(self.data)))

    def split(self, rows: Ints, ranking: int, rank: int, children: Sequence[Node]) -> Split:
        """The split that divides some rows as a cut does. What they lack joins the heavier side."""
        column, weights = self.columns[ranking], self.data.weights[rows]
        feature, x = self.data.schema.features[column], self.data.matrix[rows, column]
        is_right, is_gap = self.ranks[ranking, rows] > rank, np.isnan(x)
        heavier = int(weights[is_right].sum() > weights[~is_right].sum())
        gaps_side = int(is_right[is_gap][0]) if is_gap.any() else heavier
        if (is_gap == (is_right == gaps_side)).all() and np.inf not in x:
            known_first = children[1 - gaps_side], children[gaps_side]
            return Split(presence_test(feature), known_first, Routing([0.0, 1.0]))
        test = _test(feature, x[~is_gap], is_right[~is_gap], heavier)
        return Split(test, children, Routing(np.eye(2)[gaps_side]))


def _rankings(
    feature: Feature, x: Floats, exhaustive: int, greedy: Sequence[Split]
) -> Iterator[Ints]:
    is_gap = np.isnan(x)
    if not isinstance(feature, Nominal):
        # No threshold parts a gap from an infinity that is on its side.
        for end in [np.inf, -np.inf][: 1 + is_gap.any()]:
            yield np.unique(np.where(is_gap, end, x), return_inverse=True)[1]
        return
    gap = len(feature.levels)
    codes = np.where(is_gap, gap, x).astype(np.int64)
    present = np.unique(codes).tolist()
    if len(present) - is_gap.any() <= exhaustive:
        chains = _chains(present[:-1])
    else:
        chains = [[{code}, {code, gap}] for code in present]
        for split in greedy:
            if isinstance(split.test, Partition) and split.test.feature == feature.name:
                left = {feature.codes[level] for level in split.test.groups[0]}
                chains.append([left | {gap} if split.routing.whole_branch == 0 else left])
    for chain in chains:
        yield np.sum([~np.isin(np.arange(gap + 1), list(subset)) for subset in chain], 0)[codes]


def _chains(items: Sequence[int]) -> list[list[set[int]]]:
    """Every subset of the items, in as few chains of growing subsets as can hold them.

    This is the symmetric chain decomposition of de Bruijn, Tengbergen and Kruyswijk (1951).
    """
    if not items:
        return [[set()]]
    new, shorter = {items[-1]}, _chains(items[:-1])
    longer = [[*chain, chain[-1] | new] for chain in shorter]
    return longer + [[each | new for each in chain[:-1]] for chain in shorter if len(chain) > 1]


def _test(feature: Feature, x: Floats, is_right: Flags, heavier: int) -> Test:
    """The test that sends some known values left, and the others right."""
    low, high = x[~is_right].max(initial=-np.inf), x[is_right].min(initial=np.inf)
    if not isinstance(feature, Discrete):
        return Threshold(feature.name, kernels.midpoint(low, high))
    sides = np.full(len(feature.levels), heavier)
    sides[x.astype(np.int64)] = is_right
    if isinstance(feature, Ordinal):
        sides[: int(low)], sides[int(high) :] = 0, 1
    groups = [[level for level, at in zip(feature.levels, sides) if at == side] for side in (0, 1)]
    return Partition(feature.name, groups)
