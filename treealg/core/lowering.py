"""The one door through which operations take a tree."""

from treealg.core.errors import BadValueError
from treealg.core.tree import Tree, memoised
from treealg.core.validity import first_fault


def checked(tree: Tree) -> Tree:
    """The tree, valid, and with only thresholds, partitions and linear tests in it.

    The kernels trust the indices that they are given, so nothing reaches them but through here.
    """
    if fault := memoised(tree, first_fault):
        raise BadValueError(fault)
    return tree
