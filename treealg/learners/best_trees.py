"""The best tree of every size, among the best few tests at each node.

This is the search of Blanc and others, "Harnessing the Power of Choices in Decision Tree Learning"
(2023), with every number of leaves at once. The criterion proposes tests, and the risk chooses.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import replace
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple, Unpack

import numpy as np
from attrs import field, frozen
from toolz import groupby

from treealg.core.nodes import Node, Split, as_leaf, walk
from treealg.core.recursion import refold, unfold
from treealg.core.reports import Table
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.criteria.gains import NEGLIGIBLE
from treealg.criteria.losses import Risk
from treealg.data.dataset import Dataset, require_dataset
from treealg.growth.contest import Contest, Selector
from treealg.growth.grow import Grower, Settings, grow
from treealg.learners.presets import over, under_costs
from treealg.learners.pruning_curve import risk_for, rows_for
from treealg.learners.sizes import allot_leaves, leaf_costs, least_costs, split_costs
from treealg.pruning.risks import risks
from treealg.runtime.arrays import Floats, Ints, first_best
from treealg.runtime.errors import BudgetError, require_number
from treealg.runtime.progress import with_progress

BUDGET = 1000
WIDE_DEPTHS = 3
"""A `width` that is one number holds at so many depths."""


class _Choice(NamedTuple):
    """The rows at the end of one path: their leaf, the splits on offer, and the costs by size."""

    leaf: Node
    offers: Sequence[_Offer]
    costs: Floats


class _Offer(NamedTuple):
    """A split, the choice in each of its branches, and its costs by size."""

    split: Split
    below: Sequence[_Choice]
    costs: Floats


@frozen(repr=False)
class BestTrees:
    """The best tree of each size at which the risk falls, from the largest to the root alone.

    Index or iterate it for the trees, which unlike a `PruningPath`'s need not be nested.

    >>> best = ta.best_trees(ta.datasets.watermelon("3.0a"))
    >>> best.leaves, best.at(n_leaves=4) == best[1]
    ((5, 3, 2, 1), True)
    """

    leaves: tuple[int, ...]
    risks: tuple[float, ...]
    _grown: tuple[Tree, ...]
    _costs: Sequence[Floats] = field(eq=False)
    _root: _Choice = field(eq=False)

    @staticmethod
    def among(grown: Sequence[Tree], costs: Sequence[Floats], max_leaves: int | None) -> BestTrees:
        """The best that can be pieced together from trees of one table, and their nodes' costs."""
        root = _merged(grown, costs, max_leaves or sum(map(len, costs)))
        before = np.minimum.accumulate(root.costs)[:-1]
        sizes = np.flatnonzero(root.costs[1:] < before - NEGLIGIBLE * abs(root.costs[1]))[::-1] + 1
        figures = tuple(sizes.tolist()), tuple(root.costs[sizes].tolist())
        return BestTrees(*figures, tuple(grown), costs, root)

    def __len__(self) -> int:
        return len(self.leaves)

    def __getitem__(self, member: int) -> Tree:
        root = unfold((self._root, self.leaves[member]), _cheapest)
        return known_valid(Tree(self._grown[0].schema, root))

    def __iter__(self) -> Iterator[Tree]:
        return map(self.__getitem__, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return BestTrees.among, (self._grown, self._costs, self.leaves[0])

    def at(self, *, n_leaves: int) -> Tree:
        """The best tree that has at most `n_leaves`, and the smallest of those that tie."""
        require_number("n_leaves", n_leaves, 1, whole=True)
        return self[-bisect_right(self.leaves[::-1], n_leaves)]

    def table(self) -> Table:
        """A row for each member."""
        return Table(("leaves", "risk"), zip(self.leaves, self.risks))

    def __repr__(self) -> str:
        return repr(self.table())


def _merged(grown: Sequence[Tree], costs: Sequence[Floats], max_leaves: int) -> _Choice:
    """Trees that take the same tests down to a node have the same rows there, so it is one."""
    cost_of = {id(n): c for tree, own in zip(grown, costs) for n, c in zip(walk(tree), own)}

    def divide(twins: Sequence[Any]) -> tuple[tuple[Node, list[Split]], list[Any]]:
        alike = groupby(lambda split: split.test, [node for node in twins if node.children])
        branches = (zip(*(split.children for split in splits)) for splits in alike.values())
        splits = [splits[0] for splits in alike.values()]
        return (twins[0], splits), [twins for each in branches for twins in each]

    def join(found: tuple[Node, list[Split]], choices: list[_Choice]) -> _Choice:
        (node, splits), rest, offers = found, iter(choices), []
        for split in splits:
            below = list(islice(rest, len(split.children)))
            offers.append(_Offer(split, below, split_costs([c.costs for c in below], max_leaves)))
        options = leaf_costs(cost_of[id(node)]), *(offer.costs for offer in offers)
        return _Choice(as_leaf(node), offers, least_costs(options))

    return refold([tree.root for tree in grown], divide, join)


def _cheapest(wanted: tuple[_Choice, int]) -> tuple[Node, Any]:
    """The top node of the cheapest subtree of some size, and the size of each of its branches."""
    choice, size = wanted
    if size == 1:
        return choice.leaf, ()
    offers = [offer for offer in choice.offers if size < len(offer.costs)]
    split, below, _ = offers[first_best(-np.array([offer.costs[size] for offer in offers]))]
    return split, zip(below, allot_leaves([child.costs for child in below], size))


def best_trees(
    data: Dataset,
    *,
    width: int | Sequence[int] = 1,
    risk: Risk = None,
    budget: int = BUDGET,
    **settings: Unpack[Settings],
) -> BestTrees:
    """The tree of least `risk` for every number of leaves, up to `max_leaf_nodes` if given.

    Each node of the top three depths tries the best tests of its `width` best features, and below
    that growth is greedy. A sequence gives the width at each depth. With `width=1` this is the tree
    of `grow`, whose settings it takes, pruned optimally to each size. `risk` is as in
    `prune_cost_complexity`. It costs a greedy tree for each combination of ranks, so `width ** 3`
    of them, and refuses more than `budget`.

    >>> ta.best_trees(ta.datasets.watermelon("3.0"), max_leaf_nodes=3, width=2)
    leaves    risk
         3  0.0588
         2  0.1765
         1  0.4706
    """
    require_dataset(data)
    data, settings = under_costs(data, settings)
    if (max_leaves := settings.pop("max_leaf_nodes", None)) is not None:
        require_number("max_leaf_nodes", max_leaves, 1, whole=True)
        if settings.get("max_depth") is None:
            settings["max_depth"] = max_leaves - 1
    grown, risk = candidate_trees(data, settings, width, budget), risk_for(risk, settings)
    costs = [risks(tree, list(walk(tree)), risk, rows_for(tree, risk, data)) for tree in grown]
    return BestTrees.among(grown, costs, max_leaves)


def candidate_trees(
    data: Dataset, settings: Settings, width: int | Sequence[int], budget: int = BUDGET
) -> list[Tree]:
    """Trees that between them have every path within the `width`.

    Each takes the feature of one rank at all the nodes of a depth, and is greedy below the widths.
    """
    parts = Grower.of(data, settings).parts
    widths: list[Any] = list(width) if isinstance(width, list | tuple) else [width] * WIDE_DEPTHS
    for each in widths:
        require_number("width", each, 1, whole=True)
    require_number("budget", budget, 1, whole=True)
    n_columns = max(parts.splitters.n_columns, 1)
    widths = [min(each, n_columns) for each in widths[: parts.limits.max_depth]]
    if (count := math.prod(widths)) > budget:
        raise BudgetError(
            f"A width of {width} takes {count:,} greedy trees, and the budget is {budget:,}. "
            "Narrow it at some depth, as in width=(8, 4, 2), or raise budget=."
        )
    selectors = (
        partial(_by_depth, parts.selector, dict(enumerate(ranks)))
        for ranks in product(*map(range, widths))
    )
    trees = (grow(data, **over(settings, {"selector": each})) for each in selectors)
    return list(with_progress(trees, count, "best_trees"))


def _by_depth(selector: Selector, ranks: dict[int, int], contest: Contest) -> Ints:
    """What a selector chooses once as many choices as its depth's rank have left the contest."""
    for _ in range(ranks.get(contest.depth, 0)):
        chosen = np.asarray(selector(contest))[:, None]
        is_out = (np.arange(contest.scores.shape[1]) == chosen) | (chosen < 0)
        contest = replace(contest, scores=np.where(is_out, -np.inf, contest.scores))
    return np.asarray(selector(contest))
