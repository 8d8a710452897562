"""Where a split sends the rows of a region, and the split less the branches that none takes."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias, cast

from treealg.core.conditions import Condition, Region, is_possible
from treealg.core.nodes import Node, Split, with_children
from treealg.core.plain import Level
from treealg.core.routing import Routing, Surrogate
from treealg.core.tests import Partition

Case: TypeAlias = tuple[tuple[Condition, ...], int | None]
"""Some rows, and the child that they go to. None leaves that to the split's shares."""


def narrowed(region: Region, conditions: Iterable[Condition]) -> Region:
    """The region with these conditions in place of the wider ones on their subjects."""
    narrower = dict(region)
    for condition in conditions:
        narrower[condition.subject] = condition
    return narrower


def cases(split: Split, region: Region) -> list[Case]:
    """Divide a region into parts that do not overlap, each of which a split treats alike."""
    *sides, gap = split.test.narrow(region)
    found: list[Case] = [((side,), child) for child, side in enumerate(sides) if side.has_values]
    unplaced: list[tuple[Condition, ...]] = [(gap,)] if is_possible(gap) else []
    for surrogate in split.routing.surrogates:
        parts = [
            ((*before, side), child)
            for before in unplaced
            for side, child in zip(
                surrogate.test.narrow(narrowed(region, before)), (*surrogate.branches, None)
            )
            if is_possible(side)
        ]
        found += [part for part in parts if part[1] is not None]
        unplaced = [conditions for conditions, child in parts if child is None]
    return found + [(conditions, None) for conditions in unplaced]


def reach(split: Split, region: Region) -> list[Region | None]:
    """For each child, a region with every row of this one that gets there, or None if none does."""
    sides, routing = split.test.narrow(region), split.routing
    if sides[-1].missing:
        ways: set[int | None] = {None}
        if routing.surrogates:
            ways = {child for _, child in cases(split, narrowed(region, sides[-1:]))}
        if None in ways:
            ways.update(child for child, share in enumerate(routing.shares) if share)
        sides = [side.with_missing(float(child in ways)) for child, side in enumerate(sides)]
    return [
        {**region, side.subject: side} if is_possible(side) else None
        for side in sides[: len(split.children)]
    ]


def regrouped(split: Split, children: Sequence[Node | None], twins: Sequence[int] = ()) -> Node:
    """The split over new children, less those that are None, or else the only one that is left.

    `twins[i]` is the first child that is the same as child i, and may take its rows.
    """
    heirs = _heirs(split, children, twins or range(len(children)))
    kept = list(dict.fromkeys(heirs))
    nodes = cast(Sequence[Node], children)
    if len(kept) == 1:
        return nodes[kept[0]]
    test = split.test
    is_binary = not isinstance(test, Partition)
    if len(kept) == len(children) or (is_binary and heirs[0] == heirs[1]):
        return with_children(split, nodes)
    places = list(map({heir: place for place, heir in enumerate(kept)}.__getitem__, heirs))
    if isinstance(test, Partition):
        groups: dict[int, list[Level]] = {}
        for place, group in zip(places, test.groups):
            groups.setdefault(place, []).extend(group)
        test = Partition(test.feature, groups.values())
    routing = _rerouted(split.routing, places)
    return Split(test, [nodes[heir] for heir in kept], routing, split.value, split.summary)


def _heirs(split: Split, children: Sequence[Node | None], twins: Sequence[int]) -> list[int]:
    """For each child, the one that takes its place."""
    alive = [twin for twin, child in zip(twins, children) if child is not None]
    if not isinstance(split.test, Partition):
        # A side that no value takes is free for the child of the missing values.
        return [alive[-1] if child is None else twin for twin, child in zip(twins, children)]
    heirs = alive[:1]
    for twin, child in zip(twins, children):  # A neighbour inherits, so ordinal cuts stay cuts.
        heirs.append(heirs[-1] if child is None else twin)
    return heirs[1:]


def _rerouted(routing: Routing, places: Sequence[int]) -> Routing:
    shares = [0.0] * (max(places) + 1) if routing.shares else []
    for place, share in zip(places, routing.shares):
        shares[place] += share
    surrogates = [
        Surrogate(s.test, [None if child is None else places[child] for child in s.branches])
        for s in routing.surrogates
    ]
    return Routing(shares, surrogates)
