"""Addresses of nodes."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

from treealg.core.dates import measure
from treealg.core.nodes import Node, Split
from treealg.core.plain import is_number, plain
from treealg.core.recursion import walk_with
from treealg.core.tests import Linear, Partition
from treealg.core.tree import Tree
from treealg.runtime.errors import BadTypeError, BadValueError, listed, unknown

type Path = tuple[int, ...]
"""The branch taken at each split on the way from the root."""

type Address = Sequence[int] | Mapping[str, Any]
"""A path, or the features' values that lead to the node, such as `{"texture": "clear"}`."""


def with_paths(root: Node) -> Iterator[tuple[Path, Node]]:
    """Every node with its path, in the order of `walk`."""
    top: Path = ()
    return ((path, node) for node, path in walk_with(root, _paths_below, top))


def _paths_below(split: Split, path: Path) -> list[Path]:
    return [(*path, branch) for branch in range(len(split.children))]


def locate(tree: Tree, at: Address) -> tuple[Path, list[Node]]:
    """The path that an address stands for, and the nodes along it from the root to its end."""
    if isinstance(at, Mapping):
        at = _follow(tree, at)
    if not isinstance(at, Sequence) or not all(isinstance(step, Integral) for step in at):
        raise BadTypeError(
            f"A path is a tuple of branch numbers such as (0, 1), or a dict such as "
            f"{{'texture': 'clear'}}, not {at!r}."
        )
    nodes = [tree.root]
    for depth, branch in enumerate(at):
        count = len(nodes[-1].children)
        if not 0 <= branch < count:
            has = f"has branches 0 to {count - 1}" if count else "is a leaf"
            raise BadValueError(
                f"The path {tuple(at)} leaves the tree: the node at {tuple(at[:depth])} {has}."
            )
        nodes.append(nodes[-1].children[branch])
    return tuple(map(int, at)), nodes


def _follow(tree: Tree, values: Mapping[str, Any]) -> Path:
    """Go down for as long as the values answer the tests. Each value must be used."""
    unused = {tree.schema[name].name for name in values}
    node, path = tree.root, []
    while isinstance(node, Split) and all(name in values for name in node.test.features):
        path.append(_answer(node, values))
        unused -= set(node.test.features)
        node = node.children[path[-1]]
    if unused:
        ending = f"a test of {listed(node.test.features)}" if isinstance(node, Split) else "a leaf"
        raise BadValueError(
            f"The path {dict(values)} reaches {ending} before any test of {listed(sorted(unused))}"
            ". Give a value for each test on the way, and no others."
        )
    return tuple(path)


def _answer(split: Split, values: Mapping[str, Any]) -> int:
    test = split.test
    if isinstance(test, Partition):
        level = values[test.feature]
        for branch, group in enumerate(test.groups):
            if level in group:
                return branch
        raise unknown(f"level of {test.feature!r} called", level, sum(test.groups, ()))
    total = 0.0
    for name, coefficient in test.terms if isinstance(test, Linear) else [(test.feature, 1.0)]:
        value = values[name]
        number = plain(measure(value))
        if not is_number(number) or number != number:
            raise BadValueError(f"The path needs a number for {name!r}, not {plain(value)!r}.")
        total += coefficient * number
    return int(total > test.threshold)
