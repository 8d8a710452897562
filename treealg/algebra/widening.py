"""A tree's nodes under a schema with more levels, each of which goes where a gap would."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import cast

from attrs import evolve

from treealg.algebra.alignment import all_features
from treealg.algebra.restriction import complete
from treealg.core.conditions import Levels, Region
from treealg.core.nodes import Node, Split, splits_of, with_children
from treealg.core.plain import Level
from treealg.core.recursion import fold, refold
from treealg.core.routing import Routing, Surrogate
from treealg.core.schema import Discrete, Schema
from treealg.core.tests import Partition
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.missing.expanding import can_mix, gap_mixer
from treealg.runtime.errors import BadValueError, BudgetError, listed

MIXING_BUDGET = 20_000
"""The steps that one tree may take to write out its mixtures for new levels."""

type _Place = tuple[Node, Mapping[str, frozenset[Level]]]
"""A node, and the levels that can reach it, of the features that are tested above it."""


def widened(root: Node, schema: Schema, region: Region | None = None) -> Node:
    """Nodes that know all the schema's levels, and predict as before for a region's rows.

    Where a split divides gaps, the new levels get a branch with the mixture of the others.
    """
    mix = gap_mixer(MIXING_BUDGET)

    def mixture(split: Split, levels: Sequence[Level]) -> Node:
        name = split.test.features[0]
        if split.routing.shares and can_mix(schema, split):
            with suppress(BudgetError):
                return mix(split, {**(region or {}), name: Levels(name, levels)})
        raise BadValueError(
            f"One tree does not know the levels {listed(levels)} of {name!r}, and it refuses such "
            "rows, or divides them among subtrees that cannot be written as one. First call "
            'route_missing(tree, by="majority") on each tree.'
        )

    def step(place: _Place) -> tuple[Node, Iterable[_Place]]:
        node, possible = place
        if not isinstance(node, Split) or not isinstance(test := node.test, Partition):
            return node, [(child, possible) for child in node.children]
        within = possible.get(test.feature)
        split = _with_new_levels(node, schema)
        if new := _unknown_to(split.test, schema):
            arriving = [level for level in new if within is None or level in within]
            split = _with_branch(split, new, mixture(split, arriving) if arriving else None)
        groups = map(frozenset, cast(Partition, split.test).groups)
        below = [{**possible, test.feature: g if within is None else g & within} for g in groups]
        return split, zip(split.children, [*below, possible])

    def move_whole(node: Node, children: Sequence[Node]) -> Node:
        node = with_children(node, children)
        return _with_new_levels(node, schema) if isinstance(node, Split) else node

    root = fold(root, move_whole)
    if not any(_unknown_to(split.test, schema) for split in splits_of(root)):
        return root
    start: _Place = root, {}
    return refold(start, step, with_children)


def knowing_all_levels(trees: Sequence[Tree]) -> list[Tree]:
    """Trees that predict as these do for complete rows, and know one another's levels.

    A tree that cannot be widened stays as it is, as does one with surrogates, which would multiply.
    """
    united = {feature.name: feature for feature in all_features(tree.schema for tree in trees)}

    def wider(tree: Tree) -> Tree:
        schema = evolve(tree.schema, features=[united[name] for name in tree.schema.names])
        if schema != tree.schema and not any(s.routing.surrogates for s in splits_of(tree.root)):
            with suppress(BadValueError):
                root = widened(tree.root, schema, complete(schema, [tree.root]))
                return known_valid(Tree(schema, root))
        return tree

    return list(map(wider, trees))


def _with_branch(split: Split, levels: Sequence[Level], child: Node | None) -> Split:
    """The split with a branch for more levels. If no row can have them, they join the last."""
    test = cast(Partition, split.test)
    if child is None:
        *others, last = test.groups
        return evolve(split, test=Partition(test.feature, [*others, (*last, *levels)]))
    at, shares = test.n_branches, split.routing.shares
    surrogates = [
        Surrogate(s.test, [at + 1 if to == at else to for to in s.branches])
        for s in split.routing.surrogates
    ]
    return evolve(
        split,
        test=Partition(test.feature, [*test.groups, levels]),
        children=[*split.children[:at], child, *split.children[at:]],
        routing=Routing([*shares[:at], 0.0, *shares[at:]], surrogates),
    )


def _unknown_to(test: object, schema: Schema) -> list[Level]:
    if not isinstance(test, Partition):
        return []
    levels = cast(Discrete, schema[test.feature]).levels
    known = set(chain(*test.groups)) if sum(map(len, test.groups)) < len(levels) else levels
    return [] if known is levels else [level for level in levels if level not in known]


def _with_new_levels(split: Split, schema: Schema) -> Split:
    """The split with new levels in its surrogates, and in its test if it moves gaps whole."""
    surrogates = tuple(_widened_surrogate(s, schema) for s in split.routing.surrogates)
    if surrogates != split.routing.surrogates:
        split = evolve(split, routing=Routing(split.routing.shares, surrogates))
    test, taker = split.test, split.routing.whole_branch
    if taker is None or not isinstance(test, Partition) or not (new := _unknown_to(test, schema)):
        return split
    children, groups = split.children, [*test.groups, ()]
    if surrogates:
        # The new levels and the gaps share one more child, which asks the surrogates.
        children, taker = (*children[: test.n_branches], _asking_surrogates(split)), test.n_branches
    groups[taker] += tuple(new)
    routing = Routing([float(child == taker) for child in range(len(children))])
    test = Partition(test.feature, filter(None, groups))
    return evolve(split, test=test, children=children, routing=routing)


def _widened_surrogate(surrogate: Surrogate, schema: Schema) -> Surrogate:
    test = surrogate.test
    if not isinstance(test, Partition) or not (new := _unknown_to(test, schema)):
        return surrogate
    return Surrogate(Partition(test.feature, [*test.groups, new]), [*surrogate.branches, None])


def _asking_surrogates(split: Split) -> Node:
    """What a split that moves rows whole does with those that its test cannot answer."""
    rest = split.children[cast(int, split.routing.whole_branch)]
    for surrogate in reversed(split.routing.surrogates):
        children = [rest if b is None else split.children[b] for b in surrogate.branches]
        routing = Routing([0.0] * len(children) + [1.0])
        rest = Split(surrogate.test, [*children, rest], routing, split.value)
    return rest
