"""Where a split sends the rows of a region, and the split less the branches that none takes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from treealg.core.conditions import Condition, Region, is_possible
from treealg.core.nodes import Node, Split, with_children
from treealg.core.plain import Level
from treealg.core.recursion import refold
from treealg.core.routing import Routing, Surrogate
from treealg.core.tests import Partition

type Case = tuple[tuple[Condition, ...], int | None]
"""Some rows, and the child that they go to. None leaves that to the split's shares."""

type Division[S] = tuple[Node, Iterable[tuple[S, Region | None]]]
"""A node, and each branch's seed and region. The region is None if no row takes the branch."""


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


def divided(node: Node, region: Region) -> Division[Node]:
    """A node over its own children. A split that refuses the whole region is left undivided."""
    if isinstance(node, Split) and any(parts := reach(node, region)):
        return node, zip(node.children, parts)
    return node, ()


def unfold_within[S, T](
    seed: S,
    region: Region,
    f: Callable[[S, Region], Division[S]],
    join: Callable[[Node, list[T | None]], T],
) -> T:
    """Unfold for the rows of a region: `f(seed, region)` gives a node and divides the region.

    Then `join(node, results)` builds it, with None for each branch that no row takes. The usual
    join is `regrouped`.
    """

    def step(part: tuple[S, Region | None]) -> tuple[Node | None, Iterable[Any]]:
        seed, region = part
        return (None, ()) if region is None else f(seed, region)

    def build(node: Node | None, below: list[T | None]) -> T | None:
        return None if node is None else join(node, below)

    return cast(T, refold((seed, region), step, build))


def heirs(split: Split, children: Sequence[Node | None], twins: Sequence[int]) -> list[int]:
    """For each child, the one that takes its place: a neighbour if it is None, or else its twin.

    `twins[i]` is the first child that is the same as child i.
    """
    alive = [twin for twin, child in zip(twins, children) if child is not None]
    if isinstance(split.test, Partition):
        places = alive[:1]
        for twin, child in zip(twins, children):  # So an ordinal cut stays one.
            places.append(places[-1] if child is None else twin)
        return places[1:]
    # A side that no value takes is free for the child of the gaps.
    places = [alive[-1] if child is None else twin for twin, child in zip(twins, children)]
    # Equal sides still take two children, if the gaps have a third.
    return [0, 1, 2] if places == [0, 0, 2] else places


def regrouped(split: Node, children: Sequence[Node | None], places: Sequence[int] = ()) -> Node:
    """The split over new children, less those that have `heirs`, or the only child that is left.

    A node that is given no children stays as it is.
    """
    if not children or not isinstance(split, Split):
        return split
    places = places or heirs(split, children, range(len(children)))
    position = {heir: position for position, heir in enumerate(dict.fromkeys(places))}
    kept = [cast(Node, children[heir]) for heir in position]
    if len(kept) in (1, len(children)):
        return kept[0] if len(kept) == 1 else with_children(split, kept)
    test, moves = split.test, [position[heir] for heir in places]
    if isinstance(test, Partition):
        groups: dict[int, list[Level]] = {}
        for move, group in zip(moves, test.groups):
            groups.setdefault(move, []).extend(group)
        test = Partition(test.feature, groups.values())
    return Split(test, kept, _rerouted(split.routing, moves), split.value, split.summary)


def _rerouted(routing: Routing, places: Sequence[int]) -> Routing:
    shares = [0.0] * (max(places) + 1) if routing.shares else []
    for place, share in zip(places, routing.shares):
        shares[place] += share
    surrogates = [
        Surrogate(s.test, [None if child is None else places[child] for child in s.branches])
        for s in routing.surrogates
    ]
    return Routing(shares, surrogates)
