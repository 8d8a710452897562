"""Laws of trees as values."""

import copy
import pickle
from collections.abc import Callable
from functools import reduce
from typing import Any

from attrs import evolve
from hypothesis import strategies as st

from treealg.core.estimand import Estimand
from treealg.core.nodes import Leaf, Node, Split, walk, with_children
from treealg.core.recursion import fold, unfold
from treealg.core.routing import Routing, Surrogate
from treealg.core.schema import Continuous, Nominal, Ordinal, Schema
from treealg.core.tests import Linear, Partition, Threshold
from treealg.core.tree import Tree
from treealg.inference.prediction import predict
from treealg.laws.law import law
from treealg.strategies import rows, trees

_ONE_TREE = st.tuples(trees(linear=True))
_TREE_AND_NODE = st.tuples(trees(linear=True), st.integers(0, 20))
_TYPES = Tree, Schema, Estimand, Continuous, Nominal, Ordinal, Leaf, Split, Routing, Surrogate
_NAMES = {kind.__name__: kind for kind in (*_TYPES, Threshold, Partition, Linear)}


@law(fold, _ONE_TREE, domain="every tree", equality="==")
def folding_with_children_rebuilds_the_tree(fold: Callable[..., Any], tree: Tree) -> None:
    """`fold(tree, with_children)` is the tree's root."""
    assert fold(tree, with_children) == tree.root


@law(fold, _ONE_TREE, domain="every tree", equality="==")
def folding_visits_each_node_once(fold: Callable[..., Any], tree: Tree) -> None:
    """Folding each node onto its children's lists gives `walk`."""
    visited = fold(tree, lambda node, lists: [node, *(each for some in lists for each in some)])
    assert visited == list(walk(tree.root))


@law(fold, _ONE_TREE, domain="every tree", equality="==")
def folding_hands_each_child_its_context(fold: Callable[..., Any], tree: Tree) -> None:
    """If each split hands its children their paths, every node gets the path that leads to it."""

    def paths_below(split: Split, path: tuple[int, ...]) -> list[tuple[int, ...]]:
        return [(*path, branch) for branch in range(len(split.children))]

    def at_its_path(node: Node, children: Any, path: tuple[int, ...]) -> Node:
        assert reduce(lambda above, branch: above.children[branch], path, tree.root) is node
        return with_children(node, children)

    assert fold(tree, at_its_path, down=paths_below, context=()) == tree.root


@law(unfold, _ONE_TREE, domain="every tree", equality="==")
def unfolding_children_rebuilds_the_tree(unfold: Callable[..., Node], tree: Tree) -> None:
    """Unfolding each node into its bare self and its children gives the root back."""

    def bare(node: Node) -> tuple[Node, tuple[Node, ...]]:
        return with_children(node, []), node.children

    assert unfold(tree.root, bare) == tree.root


@law(Tree.__eq__, _TREE_AND_NODE, domain="every tree", equality="==")
def equality_sees_every_node(equal: Callable[[Tree, Tree], bool], tree: Tree, at: int) -> None:
    """A tree equals its copy, and differs from one in which any node has another value."""
    nodes = list(walk(tree.root))

    def edit(node: Node, children: Any) -> Node:
        rebuilt = with_children(node, children)
        return evolve(rebuilt, value="other") if node is nodes[at % len(nodes)] else rebuilt

    assert equal(tree, copy.deepcopy(tree))
    assert not equal(tree, Tree(tree.schema, fold(tree, edit)))


_MARKERS = st.lists(st.sampled_from([0, 1.0, 2, "a"]), max_size=2)


@law(
    Tree.__eq__,
    trees().flatmap(lambda t: st.tuples(st.just(t), _MARKERS, rows(t.schema, min_size=4))),
    domain="every tree and table",
    equality="==",
)
def equal_trees_predict_alike(
    equal: Callable[[Tree, Tree], bool], tree: Tree, markers: list[Any], table: list[Any]
) -> None:
    """Trees that are equal predict alike, so a tree differs from one that reads other gaps."""
    features = [evolve(feature, na_values=tuple(markers)) for feature in tree.schema.features]
    other = evolve(tree, schema=evolve(tree.schema, features=features))
    assert not equal(tree, other) or predict(tree, table).tolist() == predict(other, table).tolist()


@law(hash, _ONE_TREE, domain="every tree", equality="==")
def equal_trees_hash_alike(hash: Callable[[Tree], int], tree: Tree) -> None:
    """A tree and a copy that shares nothing with it have the same hash."""
    twin = copy.deepcopy(tree)
    assert hash(tree) == hash(twin)


@law(pickle.dumps, _ONE_TREE, domain="every tree", equality="==")
def pickling_keeps_the_tree(dumps: Callable[[Tree], bytes], tree: Tree) -> None:
    """`pickle.loads(pickle.dumps(tree)) == tree`."""
    assert pickle.loads(dumps(tree)) == tree


@law(repr, _ONE_TREE, domain="trees of finite numbers, within Python's nesting", equality="==")
def repr_is_the_code_for_the_tree(repr: Callable[[Tree], str], tree: Tree) -> None:
    """`eval(repr(tree)) == tree`."""
    assert eval(repr(tree), dict(_NAMES)) == tree
