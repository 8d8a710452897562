"""Making a tree forget levels, which it then reads as gaps."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from treealg.core.nodes import Node, Split, with_children
from treealg.core.plain import Level
from treealg.core.recursion import fold
from treealg.core.routing import Routing, Surrogate
from treealg.core.schema import Discrete, Feature
from treealg.core.tests import Partition, Test
from treealg.core.tree import Tree


def without_levels(tree: Tree, unseen: Mapping[str, frozenset[Level]]) -> Tree:
    """The tree without some levels of some features. Each branch must keep one of its own.

    A feature with an `other` level keeps them all, since it could read none as a gap.
    """
    keeping = {f.name for f in tree.schema.features if getattr(f, "other", None) is not None}
    unseen = {name: levels for name, levels in unseen.items() if name not in keeping}
    if not any(unseen.values()):
        return tree
    known: dict[int, list[list[Level]]] = {}  # Many nodes may hold the very same test.

    def groups_of(test: Test) -> list[list[Level]] | None:
        if not isinstance(test, Partition) or not (gone := unseen.get(test.feature)):
            return None
        if id(test) not in known:
            known[id(test)] = [[v for v in group if v not in gone] for group in test.groups]
        return known[id(test)]

    def narrowed(surrogate: Surrogate) -> Surrogate:
        if (groups := groups_of(surrogate.test)) is None:
            return surrogate
        branches = [branch for branch, group in zip(surrogate.branches, groups) if group]
        return Surrogate(Partition(surrogate.test.features[0], filter(None, groups)), branches)

    def forget(node: Node, children: Sequence[Node]) -> Node:
        if not isinstance(node, Split) or not (
            (groups := groups_of(node.test)) or node.routing.surrogates
        ):
            return with_children(node, children)
        test = Partition(node.test.features[0], groups) if groups else node.test
        routing = Routing(node.routing.shares, map(narrowed, node.routing.surrogates))
        return Split(test, children, routing, node.value, node.summary)

    features = [_narrowed(feature, unseen.get(feature.name)) for feature in tree.schema.features]
    return Tree(evolve(tree.schema, features=features), fold(tree, forget))


def _narrowed(feature: Feature, gone: frozenset[Level] | None) -> Feature:
    if not gone or not isinstance(feature, Discrete):
        return feature
    return evolve(feature, levels=[level for level in feature.levels if level not in gone])
