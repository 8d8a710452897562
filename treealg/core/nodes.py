"""Leaves and splits. Equality, hashing, `repr` and pickling work at any depth."""

from collections.abc import Iterable, Iterator
from operator import is_
from typing import Any, ClassVar

from attrs import field, frozen

from treealg.core.plain import Value, as_tuple, plain, plain_tuple
from treealg.core.routing import REFUSE, Routing
from treealg.core.tests import Test
from treealg.runtime.errors import BadTypeError
lazy from treealg.core.tree import Tree


@frozen
class Summary:
    """The data that reached a node: its rows (fractions count), their weight and their sums.

    The sums are the weight of each class. For a numeric target they start with the weight and
    end with the squared error of the node's value. Other statistics define their own.

    >>> ta.id3(ta.datasets.play_tennis()).root.summary
    Summary(rows=14.0, weight=14.0, sums=(9.0, 5.0))
    """

    rows: float
    weight: float
    sums: tuple[float, ...] = field(converter=plain_tuple)


@frozen
class Leaf:
    """A node that predicts its value.

    >>> ta.Leaf([0.25, 0.75])
    Leaf(value=(0.25, 0.75), summary=None)
    """

    value: Value = field(converter=plain)
    summary: Summary | None = None

    children: ClassVar[tuple[Node, ...]] = ()


def _nodes(children: "Iterable[Node]") -> "tuple[Node, ...]":  # noqa: UP037 (attrs reads these early)
    return as_tuple(children)


@frozen(eq=False, repr=False, getstate_setstate=False)
class Split:
    """A node that asks its test and passes the row to a child.

    Its `value` is what it would predict as a leaf. Unless given a `routing`, it refuses a row
    that the test cannot answer.

    >>> split = ta.Split(ta.Threshold("age", 30), [ta.Leaf("no"), ta.Leaf("yes")])
    >>> split.children[1].value
    'yes'
    """

    test: Test
    children: tuple[Node, ...] = field(converter=_nodes)
    routing: Routing = REFUSE
    value: Value = field(default=None, converter=plain)
    summary: Summary | None = None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Split):
            return NotImplemented
        return self is other or all(a == b for a, b in zip(_shells(self), _shells(other)))

    def __hash__(self) -> int:
        return hash(tuple(_shells(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_shells, (list(_shells(self)),)

    def __repr__(self) -> str:
        pieces: list[str] = []
        pending: list[Node | str] = [self]
        while pending:
            item = pending.pop()
            if isinstance(item, Split):
                pieces.append(f"Split(test={item.test!r}, children=(")
                rest = f"routing={item.routing!r}, value={item.value!r}, summary={item.summary!r}"
                pending.append(f"), {rest})")
                pending += [part for child in item.children for part in (child, ", ")][-2::-1]
            else:
                pieces.append(item if isinstance(item, str) else repr(item))
        return "".join(pieces)


Node = Leaf | Split

type _Shell = Leaf | tuple[Test, int, Routing, Value, Summary | None]


def refuse_ensemble(given: object) -> None:
    """Say how to get a single tree. `Ensemble` is built on this module, so its field tells it."""
    if hasattr(given, "trees"):
        raise BadTypeError(
            "This needs a single tree, not an Ensemble: take one member, as in model[0], or "
            "multiply the sum out with as_tree(model)."
        )


def walk(tree: Tree | Node) -> Iterator[Node]:
    """Every node of a tree, or from a node down, parents first and branches in order.

    >>> sum(isinstance(node, ta.Split) for node in ta.walk(ta.id3(ta.datasets.play_tennis())))
    3
    """
    root = getattr(tree, "root", tree)
    if not isinstance(root, Node):
        refuse_ensemble(tree)
        raise BadTypeError(f"walk takes a Tree, a Split or a Leaf, not {type(tree).__name__}.")
    return _walk(root)


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if node.children:
            pending += node.children[::-1]


def leaves_of(root: Node) -> list[Leaf]:
    """The leaves, in the order of `walk`."""
    return [node for node in walk(root) if isinstance(node, Leaf)]


def splits_of(root: Node) -> list[Split]:
    """The splits, in the order of `walk`."""
    return [node for node in walk(root) if isinstance(node, Split)]


def levels(*roots: Node) -> Iterator[list[Node]]:
    """The nodes at each depth."""
    level = list(roots)
    while level:
        yield level
        level = [child for node in level for child in node.children]


def _shells(root: Node) -> Iterator[_Shell]:
    """The walk with each split's children replaced by their number, which still fixes the tree."""
    for node in walk(root):
        if isinstance(node, Leaf):
            yield node
        else:
            yield node.test, len(node.children), node.routing, node.value, node.summary


def _from_shells(shells: list[_Shell]) -> Node:
    built: list[Node] = []
    for shell in reversed(shells):
        if isinstance(shell, Leaf):
            built.append(shell)
        else:
            test, count, routing, value, summary = shell
            built.append(Split(test, [built.pop() for _ in range(count)], routing, value, summary))
    return built[0]


def as_leaf(node: Node) -> Leaf:
    """The node without its branches.

    >>> ta.as_leaf(ta.id3(ta.datasets.tax()).root).value
    (0.7, 0.3)
    """
    return node if isinstance(node, Leaf) else Leaf(node.value, node.summary)


def with_children(node: Node, children: Iterable[Node]) -> Node:
    """The node over other children. If they are the ones it has, it is the very same node.

    >>> root = ta.id3(ta.datasets.play_tennis()).root
    >>> ta.with_children(root, map(ta.as_leaf, root.children)).children[0].value
    (0.4, 0.6)
    """
    children = tuple(children)
    if isinstance(node, Leaf) or (
        len(children) == len(node.children) and all(map(is_, children, node.children))
    ):
        return node
    return Split(node.test, children, node.routing, node.value, node.summary)


def with_value(node: Node, children: Iterable[Node], value: Value, summary: Summary | None) -> Node:
    """The node over other children, with another value and summary."""
    if isinstance(node, Leaf):
        return Leaf(value, summary)
    return Split(node.test, children, node.routing, value, summary)
