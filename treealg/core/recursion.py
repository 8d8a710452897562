"""Recursion that no tree is too deep for."""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from treealg.core.nodes import Node, walk, with_children
from treealg.core.tree import Tree
from treealg.runtime.errors import BadTypeError

T = TypeVar("T")
S = TypeVar("S")

Recursion: TypeAlias = Generator[Any, Any, T]
"""A call that recurses by `yield`: `result = yield call(...)`. `run` drives it."""


def run(call: Recursion[T]) -> T:
    """The result of a function that recurses by `yield`, with its stack kept on the heap."""
    stack: list[Recursion[Any]] = [call]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    answer: T = result
    return answer


def each(calls: Iterable[Recursion[T]]) -> Recursion[list[T]]:
    """The results of several recursive calls: `results = yield from each(calls)`."""
    results = []
    for call in calls:
        results.append((yield call))
    return results


def fold(tree: Tree | Node, f: Callable[[Node, Sequence[T]], T]) -> T:
    """Reduce a tree from the leaves up: `f(node, results of its children)`.

    One call for each node. `fold(tree, with_children) == tree.root`.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> ta.fold(tree, lambda node, sizes: 1 + sum(sizes))
    8
    """
    root = tree.root if isinstance(tree, Tree) else tree
    if not isinstance(root, Node) or not callable(f):
        raise BadTypeError(
            "Write fold(tree, f), with a Tree or a node first and a function second."
        )
    results: list[T] = []
    for node in reversed(list(walk(root))):
        results.append(f(node, [results.pop() for _ in node.children]))
    return results[0]


def unfold(seed: S, f: Callable[[S], tuple[Node, Iterable[S]]]) -> Node:
    """Build nodes from the root down: `f(seed)` gives a node and the seeds of its children.

    A split's own children are replaced. `unfold(node, lambda n: (n, n.children)) == node`.

    >>> def halve(span):
    ...     low, high = span
    ...     if high - low == 1:
    ...         return ta.Leaf(high), []
    ...     middle = (low + high) // 2
    ...     return ta.Split(ta.Threshold("x", middle), []), [(low, middle), (middle, high)]
    >>> ta.Tree(ta.Schema([ta.Continuous("x")]), ta.unfold((0, 8), halve)).n_leaves
    8
    """

    def build(seed: S) -> Recursion[Node]:
        node, seeds = f(seed)
        return with_children(node, (yield from each(map(build, seeds))))

    return run(build(seed))
