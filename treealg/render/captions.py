"""What a picture of a tree says: which nodes it shows, and the words and colours of each."""

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from attrs import frozen

from treealg.core.nodes import Node, Split, walk
from treealg.core.outputs import output_of, prediction_of, show_value
from treealg.core.paths import Address, locate
from treealg.core.plain import is_number, show_text
from treealg.core.rules import RuleList, rule_test
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.validity import valid_tree
from treealg.render.colours import NEUTRAL, RAMP, class_colour, ramp_colour
from treealg.render.text import (
    Possible,
    counts_of,
    describe_branches,
    describe_probability,
    describe_rows,
    needs_values,
    title,
)
from treealg.runtime.errors import require_number

MAX_DEPTH, MAX_LEAVES = 5, 24
"""How much of a tree a drawing shows unless it is told otherwise: about a screenful."""

WRAP, RULE_WRAP = 18, 52
"""Rules have the whole width of the page, because their picture is only one split deep."""

LONGEST_DATA = 40
"""A longer list of class counts is left to the bar."""

Bar: TypeAlias = tuple[tuple[float, str], ...]
"""Parts of a bar, from the left: each one's share of the length, and its colour."""

Span: TypeAlias = tuple[float, float]


@frozen
class Caption:
    """One node in a picture.

    `parent` is a position among the captions, or -1 for the root. `words` are on the branch
    that leads here. `answer` is a leaf's prediction, and `more` says what was cut off below.
    `flow` is the node's share of all the rows.
    """

    parent: int
    words: str
    data: str
    bar: Bar
    colour: str
    answer: str
    more: str
    flow: float
    is_highlighted: bool

    @property
    def is_root(self) -> bool:
        """Whether the words name the target, and not a branch."""
        return self.parent < 0


@frozen
class Captions:
    """The nodes that are shown, parents first, with the key to their colours and any note.

    `wrap` is how many ems a line of a node's words may be long.
    """

    nodes: Sequence[Caption]
    legend: Sequence[tuple[str, str]]
    note: str
    wrap: float


class _Shown(NamedTuple):
    node: Node
    parent: int
    depth: int
    words: str
    possible: Possible
    is_on_path: bool


def captions(
    tree: Tree,
    highlight: Address | None,
    max_depth: int | None,
    max_leaves: int | None,
    digits: int | None,
) -> Captions:
    """Caption the part of a tree that fits the limits. A highlighted path always fits."""
    schema = valid_tree(tree).schema
    settings = ("max_depth", max_depth, 0), ("max_leaves", max_leaves, 1), ("digits", digits, 1)
    for name, value, least in settings:
        if value is not None:
            require_number(name, value, least, whole=True)
    path = () if highlight is None else locate(tree, highlight)[0]
    depth = math.inf if max_depth is None else max_depth
    shown = _choose(tree, path, depth, max_leaves or math.inf, digits)
    hidden, amounts = _hidden_leaves(shown), [_amount(schema, spot.node) for spot in shown]
    span, all_rows = _span(amounts), max(_rows(tree.root), 1e-300)
    nodes = [
        Caption(
            spot.parent,
            spot.words,
            _data(schema, spot.node, has_amount=amount is not None),
            *_paint(schema, spot.node, _height(amount, span)),
            answer="" if spot.node.children else show_value(schema, spot.node.value),
            more=f"+ {count:,} {'leaf' if count == 1 else 'leaves'}" if count else "",
            flow=min(_rows(spot.node) / all_rows, 1.0),
            is_highlighted=spot.is_on_path and highlight is not None,
        )
        for spot, count, amount in zip(shown, hidden, amounts)
    ]
    wrap = RULE_WRAP if rule_test(tree.root) else WRAP
    return Captions(nodes, _legend(schema, nodes, span), _note(shown, sum(hidden)), wrap)


def _rows(node: Node) -> float:
    return node.summary.rows if node.summary else 0.0


def _choose(
    tree: Tree, path: Sequence[int], max_depth: float, max_leaves: float, digits: int | None
) -> list[_Shown]:
    """Open the splits on the path, and then those with the most rows, for as long as they fit."""
    shown, leaves = [_Shown(tree.root, -1, 0, title(tree.schema), {}, True)], 1
    waiting = [(0.0, 0)]
    while waiting:
        position = heapq.heappop(waiting)[1]
        node, _, depth, _, possible, is_on_path = shown[position]
        step = path[depth] if is_on_path and depth < len(path) else None
        fits = depth < max_depth and (not depth or leaves + len(node.children) - 1 <= max_leaves)
        if not isinstance(node, Split) or (step is None and not fits):
            continue
        branches = list(describe_branches(tree.schema, node, possible, digits))
        if isinstance(rule_test(node), RuleList):
            branches = list(_in_turn(branches, needs_values(node)))
        kept = _largest(node.children, step, max_leaves)
        leaves += len(kept) - 1
        for branch in kept:
            child, leads_on = node.children[branch], branch == step
            heapq.heappush(waiting, (-math.inf if leads_on else -_rows(child), len(shown)))
            shown.append(_Shown(child, position, depth + 1, *branches[branch], leads_on))
    return shown


def _in_turn(
    rules: Sequence[tuple[str, Possible]], may_refuse: bool
) -> Iterator[tuple[str, Possible]]:
    """A list's rules are numbered, because each takes only what the earlier ones leave."""
    for number, (words, possible) in enumerate(rules, 1):
        is_conditional = number < len(rules) or may_refuse
        opening = f"{'ELSE ' * (number > 1)}IF {words}" if is_conditional else "ELSE"
        yield f"{number}. {opening}", possible


def _largest(children: Sequence[Node], step: int | None, most: float) -> list[int]:
    """A split may have more branches than the whole picture has room for."""
    if len(children) <= most:
        return list(range(len(children)))
    ranked = sorted(range(len(children)), key=lambda i: (i != step, -_rows(children[i])))
    return sorted(ranked[: int(most)])


def _hidden_leaves(shown: Sequence[_Shown]) -> list[int]:
    """For each node, the leaves under those of its children that are not shown."""
    left_out = [list(spot.node.children) for spot in shown]
    for spot in shown[1:]:
        siblings = left_out[spot.parent]
        siblings.pop(next(i for i, sibling in enumerate(siblings) if sibling is spot.node))
    return [sum(not n.children for child in rest for n in walk(child)) for rest in left_out]


def _note(shown: Sequence[_Shown], hidden: int) -> str:
    if not hidden:
        return ""
    drawn = sum(not spot.node.children for spot in shown)
    return (
        f"Cut off: the whole tree has {drawn + hidden:,} leaves. "
        "Raise max_depth and max_leaves to see more."
    )


def _amount(schema: Schema, node: Node) -> float | None:
    """The node's value, if it is one finite number that is not a class."""
    value = node.value
    is_amount = is_number(value) and output_of(schema, [value]) == "number"
    return float(value) if is_amount and abs(value) < math.inf else None


def _span(amounts: Sequence[float | None]) -> Span | None:
    known = [amount for amount in amounts if amount is not None]
    return (min(known), max(known)) if len(set(known)) > 1 else None


def _height(amount: float | None, span: Span | None) -> float | None:
    """Where a node's number lies, from 0 for the lowest in the picture to 1 for the highest."""
    if amount is None or span is None:
        return None
    low, high = span
    scale = max(-low, high)  # The span itself may overflow.
    return (amount / scale - low / scale) / (high / scale - low / scale)


def _data(schema: Schema, node: Node, has_amount: bool) -> str:
    data, probability = describe_rows(schema, node), describe_probability(schema, node)
    if len(data) + len(probability) > LONGEST_DATA:
        data = data.partition(":")[0] if node.summary else ""
    if node.children and has_amount:
        return ", ".join(filter(None, [data, f"value {show_value(schema, node.value)}"]))
    return "; ".join(filter(None, [data, probability]))


def _paint(schema: Schema, node: Node, height: float | None) -> tuple[Bar, str]:
    """A node's bar and colour: by the height of its number, or else by its classes."""
    if height is None:
        return _class_bar(schema, node), _label_colour(schema, node)
    colour = ramp_colour(height)
    return ((0.04 + 0.96 * height, colour),), colour


def _class_bar(schema: Schema, node: Node) -> Bar:
    sums = counts_of(schema, node) or node.value
    if output_of(schema, [sums]) != "distribution" or min(sums) < 0 or not 0 < sum(sums) < math.inf:
        return ()
    return tuple((part / sum(sums), class_colour(i)) for i, part in enumerate(sums) if part)


def _label_colour(schema: Schema, node: Node) -> str:
    label = prediction_of(schema, node.value)
    if schema.classes and output_of(schema, [label]) == "label":
        return class_colour(schema.classes.index(label))
    return NEUTRAL


def _legend(schema: Schema, nodes: Sequence[Caption], span: Span | None) -> list[tuple[str, str]]:
    if span is not None:
        low, high = (show_value(schema, end) for end in span)
        return list(zip([low, *[""] * (len(RAMP) - 2), high], RAMP))
    used = {node.colour for node in nodes} | {colour for node in nodes for _, colour in node.bar}
    key = [(show_text(label), class_colour(i)) for i, label in enumerate(schema.classes or ())]
    return [(label, colour) for label, colour in key if colour in used]
