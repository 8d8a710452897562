"""The one door through which operations take a tree, and the way back to rules."""

from collections.abc import Sequence

from attrs import evolve

from treealg.core.first_match import as_splits
from treealg.core.nodes import Leaf, Node, Split, leaves_of, with_children
from treealg.core.recursion import fold
from treealg.core.rules import RuleSet, rule_root, rule_test
from treealg.core.tree import Tree, memoised, remembering
from treealg.core.validity import known_valid, validate

_RULE_END = Leaf(None)


def checked(tree: Tree) -> Tree:
    """The tree, valid, and with only thresholds, partitions and linear tests in it.

    The kernels trust the indices that they are given, so nothing reaches them but through here.
    """
    return memoised(tree, _lowered) if rule_test(validate(tree).root) else tree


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
    left = list(leaves)  # A fold meets the leaves last first.
    return fold(root, lambda node, below: with_children(node, below) if below else left.pop())


def as_rule_set(tree: Tree) -> Tree:
    """A checked tree as a rule set, which `checked` turns back into that very tree."""
    root = tree.root
    leaves = leaves_of(root)
    bare = evolve(root, value=None, summary=None)
    test = RuleSet(with_leaves(bare, [_RULE_END] * len(leaves)))
    rules = Tree(tree.schema, rule_root(test, leaves, root.value, root.summary))
    return remembering(known_valid(rules), _lowered, tree)


def in_form_of(original: Tree, result: Tree) -> Tree:
    """A checked result, as a rule set if the tree that it was made from is one."""
    return as_rule_set(result) if isinstance(rule_test(original.root), RuleSet) else result
