"""Laws of trees as values."""

from collections.abc import Callable
from typing import Any

from hypothesis import strategies as st

from treealg.core.nodes import with_children
from treealg.core.recursion import fold
from treealg.core.tree import Tree
from treealg.laws.law import law
from treealg.strategies import trees


@law(fold, st.tuples(trees(linear=True)), domain="every tree", equality="==")
def folding_with_children_rebuilds_the_tree(fold: Callable[..., Any], tree: Tree) -> None:
    """`fold(tree, with_children)` is the tree's root."""
    assert fold(tree, with_children) == tree.root
