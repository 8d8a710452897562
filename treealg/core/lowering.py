"""The one door through which operations take a tree, and the way back to rules."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

from attrs import evolve

from treealg.core.first_match import as_splits
from treealg.core.nodes import Leaf, Node, Split, leaves_of, walk
from treealg.core.rules import RuleList, RuleSet, rule_root, rule_test
from treealg.core.tree import Tree, memoised, remembering
from treealg.core.validity import known_valid, valid_tree
from treealg.core.walks import replaced

_RULE_END = Leaf(None)


def checked(tree: Tree) -> Tree:
    """The tree, valid, and with only thresholds, partitions and linear tests in it.

    The kernels trust the indices that they are given, so nothing reaches them but through here.
    """
    return memoised(tree, _lowered) if rule_test(valid_tree(tree).root) else tree


def checked_or_list(tree: Tree) -> Tree:
    """`checked`, except that a rule list stays one, since it may need exponentially many splits."""
    return tree if isinstance(rule_test(valid_tree(tree).root), RuleList) else checked(tree)


def _lowered(tree: Tree) -> Tree:
    test, root = rule_test(tree.root), tree.root
    assert isinstance(root, Split)
    if isinstance(test, RuleSet):
        node = with_leaves(test.skeleton, root.children)
    else:
        node = as_splits(tree.schema, root)
    if isinstance(node, Split):
        node = evolve(node, value=root.value, summary=root.summary)
    return known_valid(Tree(tree.schema, node))


def with_leaves(root: Node, leaves: Sequence[Node]) -> Node:
    """The splits under a node, over other leaves."""
    nodes, new = list(walk(root)), iter(leaves)
    return replaced(nodes, [None if node.children else next(new) for node in nodes])


def as_rule_set(tree: Tree) -> Tree:
    """A checked tree as a rule set, which `checked` turns back into that very tree."""
    root = tree.root
    leaves = leaves_of(root)
    bare = evolve(root, value=None, summary=None)
    test = RuleSet(with_leaves(bare, [_RULE_END] * len(leaves)))
    rules = Tree(tree.schema, rule_root(test, leaves, root.value, root.summary))
    return remembering(known_valid(rules), _lowered, tree)


def _in_form_of(original: Tree, result: Tree) -> Tree:
    """A checked result, as a rule set if the tree that it was made from is one."""
    return as_rule_set(result) if isinstance(rule_test(original.root), RuleSet) else result


def transformation[F: Callable[..., Tree]](f: F, lower: Callable[[Tree], Tree] = checked) -> F:
    """Let a function from checked trees to valid ones take any tree, and keep a rule set one.

    If it returns the very tree that it was given, so does the decorated function.
    """

    @functools.wraps(f)
    def transform(tree: Tree, *args: Any, **settings: Any) -> Tree:
        result = f(ordinary := lower(tree), *args, **settings)
        return tree if result is ordinary else _in_form_of(tree, known_valid(result))

    return cast(F, transform)


def value_transformation[F: Callable[..., Tree]](f: F) -> F:
    """A `transformation` that changes no test, and so can take a rule list as it stands."""
    return transformation(f, checked_or_list)
