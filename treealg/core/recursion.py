"""Folds and unfolds, which no tree is too deep for.

Two loops stand in for Python's recursion: `top_down`, which goes from a seed to the seeds below
it, and `bottom_up`, which hands each node the results of its children. The rest combine them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast, overload

from toolz import last

from treealg.core.nodes import Node, Split, refuse_ensemble, walk, with_children
from treealg.core.tree import Tree
from treealg.runtime.errors import BadTypeError, BadValueError

type Down[C] = Callable[[Split, C], Iterable[C]]
"""From a split and its context to the context of each of its children."""


def top_down[S, A](seed: S, step: Callable[[S], tuple[A, Sequence[S]]]) -> Iterator[A]:
    """What each step finds, in the order of `walk`. A step also gives the seeds below its own."""
    pending = [seed]
    while pending:
        found, seeds = step(pending.pop())
        pending += reversed(seeds)
        yield found


def bottom_up[T](
    f: Callable[..., T], nodes: Sequence[Any], *columns: Sequence[Any], widths: Sequence[int] = ()
) -> Iterator[T]:
    """`f(node, results of its children, its item of each column)` for a walk, last node first.

    `widths` says how many children each has, if the nodes themselves do not.
    """
    results: list[T] = []
    widths = widths or [len(node.children) for node in nodes]
    # This is lazy, so a node's children are on top of the results when its turn comes.
    below = ([results.pop() for _ in range(width)] if width else [] for width in reversed(widths))
    for result in map(f, reversed(nodes), below, *map(reversed, columns)):
        results.append(result)
        yield result


def walk_with[C](root: Node, down: Down[C], context: C) -> Iterator[tuple[Node, C]]:
    """`walk`, with each node's context. It leaves out the children that `down` gives none."""

    def step(at: tuple[Node, C]) -> tuple[tuple[Node, C], Sequence[tuple[Node, C]]]:
        node, own = at
        return at, list(zip(node.children, down(node, own))) if isinstance(node, Split) else ()

    return top_down((root, context), step)


def fold_walk[T](f: Callable[..., T], nodes: Sequence[Node], *columns: Sequence[Any]) -> T:
    """The root's result from `bottom_up`: a fold in which each node has items of its own."""
    return cast(T, last(bottom_up(f, nodes, *columns)))


@overload
def fold[T](tree: Tree | Node, f: Callable[[Node, Sequence[T]], T]) -> T: ...
@overload
def fold[T, C](
    tree: Tree | Node, f: Callable[[Node, Sequence[T], C], T], *, down: Down[C], context: C
) -> T: ...
def fold[T](
    tree: Tree | Node, f: Callable[..., T], *, down: Down[Any] | None = None, context: Any = None
) -> T:
    """Reduce a tree from the leaves up: `f(node, results of its children)`.

    To hand something down as well, give the root's `context`, and `down(split, context)`, which
    returns a context for each child. Then `f` takes the node's context as a third argument.
    One call for each node. `fold(tree, with_children) == tree.root`.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> ta.fold(tree, lambda node, sizes: 1 + sum(sizes))
    8
    >>> deeper = lambda split, depth: [depth + 1] * len(split.children)
    >>> ta.fold(tree, lambda node, below, depth: below or depth, down=deeper, context=0)
    [[2, 2], 1, [2, 2]]
    """
    refuse_ensemble(tree)
    root = tree.root if isinstance(tree, Tree) else tree
    if not isinstance(root, Node) or not callable(f):
        raise BadTypeError(
            "Write fold(tree, f), with a Tree or a node first and a function second."
        )
    if down is None and context is None:
        return fold_walk(f, list(walk(root)))
    if not callable(down):
        raise BadTypeError("To hand a context down, give a function: down(split, context).")

    def one_each(split: Split, context: Any) -> Iterable[Any]:
        given, count = down(split, context), len(split.children)
        if not isinstance(given, Iterable) or len(given := list(given)) != count:
            raise BadValueError(
                f"`down` must return a context for each of {count} children, not {given!r}. To "
                "give them all the same, return [context] * len(split.children)."
            )
        return given

    return fold_walk(f, *zip(*walk_with(root, one_each, context)))


def refold[S, A, T](
    seed: S, f: Callable[[S], tuple[A, Iterable[S]]], join: Callable[[A, list[T]], T]
) -> T:
    """An unfold and then a fold: `f` divides a seed, and `join` takes the results of its parts."""

    def step(seed: S) -> tuple[tuple[A, int], list[S]]:
        found, seeds = f(seed)
        seeds = list(seeds)
        return (found, len(seeds)), seeds

    found, widths = zip(*top_down(seed, step))
    return cast(T, last(bottom_up(join, found, widths=widths)))


def unfold[S](seed: S, f: Callable[[S], tuple[Node, Iterable[S]]]) -> Node:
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
    return refold(seed, f, with_children)
