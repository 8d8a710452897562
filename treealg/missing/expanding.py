"""Fractional routing written out as ordinary branches."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import count

from attrs import evolve, frozen

from treealg.core.conditions import Region, is_possible
from treealg.core.lowering import transformation
from treealg.core.nodes import Leaf, Node, Split, leaves_of, walk
from treealg.core.outputs import output_of
from treealg.core.plain import Value, plain_tuple
from treealg.core.regions import (
    Division,
    narrowed,
    reach,
    regrouped,
    unfold_within,
)
from treealg.core.routing import Routing
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.runtime.errors import BadValueError, BudgetError, require_number

type _Mixture = list[tuple[float, Node]]
"""Subtrees that a row is divided among, each with its part."""


@frozen
class _Expansion:
    features: Collection[str]
    budget: int
    steps: Iterator[int]

    def applies_to(self, split: Split) -> bool:
        return split.routing.is_fractional and any(f in self.features for f in split.test.features)

    def spend(self) -> None:
        if next(self.steps) > self.budget:
            raise BudgetError(
                f"expand_missing would pass its budget of {self.budget:,} steps: the result can "
                "grow exponentially with the features that may be missing. Name fewer with "
                'features=, prune first, raise budget=, or use route_missing(by="majority").'
            )


@transformation
def expand_missing(
    tree: Tree, *, features: Iterable[str] | None = None, budget: int = 500_000
) -> Tree:
    """The same predictions, with a branch for missing values in place of fractional routing.

    That branch holds the mixture of the others as one subtree. Only splits on `features` are
    expanded, if they are given. The result can be exponentially larger, so the work is limited
    to `budget` steps, each one subtree considered in one place.

    >>> stump = ta.grow(ta.datasets.tax(), max_depth=1)
    >>> print(ta.expand_missing(stump))
    Cheat  [10 rows: 7 No, 3 Yes]
    |-- MaritalStatus in {Single, Divorced} -> No  [6 rows: 3 No, 3 Yes]
    |-- MaritalStatus = Married -> No  [4 rows: 4 No]
    |-- MaritalStatus is missing -> No  [0.7 No, 0.3 Yes]
    """
    require_number("budget", budget, 1, whole=True)
    names = tree.schema.names if features is None else plain_tuple(features)
    expansion = _Expansion({tree.schema[name].name for name in names}, budget, count(1))
    if not any(isinstance(node, Split) and expansion.applies_to(node) for node in walk(tree)):
        return tree
    if not can_mix(tree.schema, tree.root):
        raise BadValueError(
            "Only numbers and distributions can be mixed, and this tree's values are neither. "
            'Expand before mapping them, or use route_missing(tree, by="majority").'
        )
    whole: _Mixture = [(1.0, tree.root)]
    root = unfold_within(whole, {}, partial(_expand, expansion), regrouped)
    return Tree(tree.schema, root)


def can_mix(schema: Schema, root: Node) -> bool:
    """Whether the leaves under a node hold numbers or distributions."""
    return output_of(schema, [leaf.value for leaf in leaves_of(root)]) not in ("label", "other")


def gap_mixer(budget: int) -> Callable[[Split, Region], Node]:
    """A function for the one subtree that predicts as a split does for rows that it cannot place.

    It is given the region of those rows. All its calls share the budget.
    """
    steps = count(1)

    def mix(split: Split, region: Region) -> Node:
        expand = partial(_expand, _Expansion(split.test.features, budget, steps))
        return unfold_within(_if_missing(split, 1.0), region, expand, regrouped)

    return mix


def _expand(expansion: _Expansion, mixture: _Mixture, region: Region) -> Division[_Mixture]:
    """The first split of the mixture that divides the region, or else its leaves as one."""
    value, summary = _mixed(mixture), mixture[0][1].summary if len(mixture) == 1 else None
    leaves: _Mixture = []
    pending = mixture[::-1]
    while pending:
        expansion.spend()
        part, node = pending.pop()
        if isinstance(node, Leaf):
            leaves.append((part, node))
            continue
        split, ways = _ways(expansion, node, part, region)
        open_ways = [below for below, within in ways if within is not None]
        if len(open_ways) < 2:  # Linear tests can leave a region with no rows, and so no way.
            pending += (open_ways[0] if open_ways else ways[0][0])[::-1]
            continue
        rest = _as_one_leaf(leaves) + pending[::-1]
        return evolve(split, value=value, summary=summary), [(m + rest, r) for m, r in ways]
    return leaves[0][1] if len(leaves) == 1 else Leaf(_mixed(leaves)), ()


def _ways(
    expansion: _Expansion, split: Split, part: float, region: Region
) -> tuple[Split, list[tuple[_Mixture, Region | None]]]:
    """The split to put in this one's place, and each child's mixture and region."""
    if not expansion.applies_to(split):
        regions = reach(split, region)
        if not any(within is not None for within in regions):  # Every row here is refused.
            regions = [region] * len(regions)
        return split, [([(part, child)], within) for child, within in zip(split.children, regions)]
    known = split.children[: split.test.n_branches]
    mixtures = [*([(part, child)] for child in known), _if_missing(split, part)]
    sides = split.test.narrow(region)
    ways = [(m, narrowed(region, [s]) if is_possible(s) else None) for m, s in zip(mixtures, sides)]
    routing = Routing([0.0] * len(known) + [1.0])
    return evolve(split, children=(*known, Leaf(None)), routing=routing), ways


def _if_missing(split: Split, part: float) -> _Mixture:
    """What a row that cannot answer the test comes to: the first surrogate, or the shares."""
    routing = split.routing
    if not routing.surrogates:
        return [(part * share, c) for share, c in zip(routing.shares, split.children) if share]
    first, *others = routing.surrogates
    unplaced = evolve(split, routing=Routing(routing.shares, others))
    children = [unplaced if to is None else split.children[to] for to in (*first.branches, None)]
    return [(part, Split(first.test, children, Routing([0.0] * len(first.branches) + [1.0])))]


def _as_one_leaf(leaves: _Mixture) -> _Mixture:
    return leaves if len(leaves) < 2 else [(sum(part for part, _ in leaves), Leaf(_mixed(leaves)))]


def _mixed(mixture: _Mixture) -> Value:
    """The mean of the nodes' values, weighted by their parts; None if one has no value."""
    if len(mixture) == 1:
        return mixture[0][1].value
    parts, values = [part for part, _ in mixture], [node.value for _, node in mixture]
    if None in values:
        return None

    def mean(numbers: Iterable[float]) -> float:
        return sum(part * number for part, number in zip(parts, numbers)) / (sum(parts) or 1)

    return tuple(map(mean, zip(*values))) if isinstance(values[0], tuple) else mean(values)
