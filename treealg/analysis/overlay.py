"""Laying trees over one another: the pieces in which each of them has a single outcome."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from treealg.core.conditions import Region
from treealg.core.first_match import opened
from treealg.core.lowering import checked_or_list
from treealg.core.nodes import Node, Split, leaves_of
from treealg.core.outputs import By, answers, output_of
from treealg.core.plain import Value, plain
from treealg.core.recursion import top_down
from treealg.core.regions import Case, cases, narrowed
from treealg.core.rules import RuleList
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.inference.firing import covered
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BudgetError

MAX_REGIONS = 100_000

type Mixture = list[tuple[Node, float]]
"""The nodes that a row is at, each with its fraction. None at all, if the row is refused."""


class Piece(NamedTuple):
    """A region, where its rows are in each tree, and which of some given rows are in it."""

    region: Region
    mixtures: Sequence[Mixture]
    rows: Ints | None = None


def overlay(
    schema: Schema,
    start: Piece,
    max_regions: float = math.inf,
    matrix: Floats | None = None,
) -> Iterator[Piece]:
    """Divide a piece until only leaves are left in each part. A part with no rows is dropped.

    For complete rows and ordinary trees there is at most one part for each choice of leaves.
    """
    regions = count(1)

    def divide(piece: Piece) -> tuple[Piece | None, list[Piece]]:
        if piece.rows is not None and not len(piece.rows):
            return None, []
        if next(regions) > max_regions:
            raise BudgetError(
                f"An exact answer needs more than max_regions={max_regions:,}: gaps and rule "
                "lists can make exponentially many. Raise that, prune the trees, or ask about "
                "complete rows only."
            )
        mixtures, forks = zip(*(_advanced(mixture, piece.region) for mixture in piece.mixtures))
        forking = next((tree for tree, fork in enumerate(forks) if fork), None)
        if forking is None:
            unlisted = [_unlisted(schema, mixture, piece.region) for mixture in mixtures]
            if any(new is not old for new, old in zip(unlisted, mixtures)):
                return None, [Piece(piece.region, unlisted, piece.rows)]
            return Piece(piece.region, mixtures, piece.rows), []
        (position, found), parts = forks[forking], []
        for conditions, child in found:
            below, rows = list(mixtures), piece.rows
            below[forking] = _stepped(mixtures[forking], position, child)
            if matrix is not None and rows is not None:
                rows = covered(conditions, schema, matrix, rows)
            parts.append(Piece(narrowed(piece.region, conditions), below, rows))
        return None, parts

    return filter(None, top_down(start, divide))


def _advanced(mixture: Mixture, region: Region) -> tuple[Mixture, tuple[int, list[Case]] | None]:
    """The mixture past the splits that the region settles, up to the first that divides it."""
    position = 0
    while position < len(mixture):
        node = mixture[position][0]
        if not isinstance(node, Split) or isinstance(node.test, RuleList):
            position += 1
        elif len(found := cases(node, region)) > 1:
            return mixture, (position, found)
        else:
            mixture = _stepped(mixture, position, found[0][1] if found else 0)
    return mixture, None


def _stepped(mixture: Mixture, position: int, child: int | None) -> Mixture:
    """The mixture with one split's fraction passed on to a child, or else shared out."""
    split, fraction = mixture[position]
    assert isinstance(split, Split)
    if child is not None:
        parts = [(split.children[child], fraction)]
    else:
        parts = [(c, fraction * s) for c, s in zip(split.children, split.routing.shares) if s]
    return parts and [*mixture[:position], *parts, *mixture[position + 1 :]]


def _unlisted(schema: Schema, mixture: Mixture, region: Region) -> Mixture:
    """One step into a rule list. Lists wait until last, when the region rules most rules out."""
    if mixture and isinstance(root := mixture[0][0], Split):
        return [(opened(schema, root, region), 1.0)]
    return mixture


def root_of(tree: Tree) -> Node:
    """A tree's root as `overlay` takes it: ordinary splits, or a rule list as it stands."""
    return checked_or_list(tree).root


REFUSED = sentinel("REFUSED")
"""The outcome for a row that a tree does not answer."""


def outcomes(tree: Tree, by: By) -> Callable[[Mixture], Value]:
    """The function that gives what a tree answers for a mixture of its leaves."""
    schema, answer = tree.schema, answers(tree.schema, by)
    output = output_of(schema, [leaf.value for leaf in leaves_of(tree.root)])

    def outcome(mixture: Mixture) -> Value:
        if len(mixture) == 1:
            value = mixture[0][0].value
            if by == "value" and output == "label":
                return tuple([float(value == label) for label in schema.classes or ()])
            return answer(value) if output == "distribution" else value
        if not mixture or output in ("label", "other"):
            return REFUSED
        return answer(plain(sum(fraction * np.array(leaf.value) for leaf, fraction in mixture)))

    return outcome
