"""The refusals of gaps that no edit may turn into an answer.

A split that is written by hand or learned, and whose branches all give one answer, could give a
gap no other. A combined split is different: the trees may divide a gap in unlike shares, and `f`
of their mixtures is then no leaf's value. Such a split is known by a value with no summary, or if
it has no value, by a surrogate that places no row.
"""

from collections.abc import Sequence

from attrs import evolve

from treealg.core.conditions import Region
from treealg.core.nodes import Node, Split, leaves_of, with_children
from treealg.core.regions import cases
from treealg.core.routing import Routing, Surrogate


def _is_firm(split: Split) -> bool:
    if split.routing.shares or split.summary:
        return False
    return split.value is not None or bool(split.routing.surrogates)


def must_refuse(node: Node, region: Region) -> bool:
    """Whether a node is a combined split, and some of a region's rows have the gap it refuses."""
    if not isinstance(node, Split) or not _is_firm(node):
        return False
    return any(child is None for _, child in cases(node, region))


def firm_refusal(split: Split) -> Routing:
    """The routing of a combined split that has no value."""
    nowhere = Surrogate(split.test, [None] * split.test.n_branches)
    return Routing((), split.routing.surrogates or [nowhere])


def without_value(node: Node) -> Node:
    """The node with no value, and still with any refusal that must stay."""
    if isinstance(node, Split) and _is_firm(node):
        node = evolve(node, routing=firm_refusal(node))
    return evolve(node, value=None)


def standing(split: Node, children: Sequence[Node | None]) -> Node:
    """A split that stays only to refuse gaps, with one leaf for each branch that no row takes."""
    kept = (new or leaves_of(old)[0] for new, old in zip(children, split.children))
    return with_children(split, kept)
