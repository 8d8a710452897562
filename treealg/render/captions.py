"""What a picture of a tree says: the words and colours of each node, and the key to them."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from attrs import frozen

from treealg.core.nodes import Node
from treealg.core.outputs import output_of, prediction_of, show_value
from treealg.core.paths import Address, locate
from treealg.core.plain import Level, Value, is_number, show_number, show_text
from treealg.core.rules import rule_test
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.validity import valid_tree
from treealg.render.colours import LINE, NEUTRAL, TRACK, Colours, Palette, blend, palette_of
from treealg.render.excerpt import Shown, excerpt, rows_at
from treealg.render.text import counts_of, describe_rows
from treealg.runtime.errors import named, require_number, require_type, unknown

MAX_DEPTH: int = 5
MAX_LEAVES: int = 24
"""How much of a tree a drawing shows unless it is told otherwise: about a screenful."""

NARROW_WRAP, WRAP, RULE_WRAP = 13, 18, 52
"""Cards that stand side by side are narrow. Rules are wide, as they are only one split deep."""

LONGEST_DATA = 40
"""A longer list of class counts is left to the bar."""

type Layout = Literal["left-right", "top-down"]

type Bar = tuple[tuple[float, str], ...]
"""Parts of a bar, from the left: each one's share of the length, and its colour."""

type Key = tuple[Sequence[str], str]
"""An entry in the legend: a strip of colours, and the words after it."""


class Tag(NamedTuple):
    """What ends a branch: a leaf's answer or what was cut off, and smaller lines under that."""

    heading: str
    details: Sequence[str]
    fill: str
    rim: str


@frozen
class Caption:
    """One node in a picture.

    `parent` is a position among the captions, or -1 for the root. `words` are on the branch
    that leads here. `flow` is the node's share of all the rows.
    """

    parent: int
    number: str
    words: str
    data: str
    bar: Bar
    colour: str
    tag: Tag | None
    flow: float
    is_highlighted: bool

    @property
    def is_root(self) -> bool:
        """Whether the words name the target, and not a branch."""
        return self.parent < 0

    @property
    def ribbon(self) -> str:
        """The colour of the branch that leads here. Mixed with grey, even a pale one shows."""
        return blend(self.colour, LINE, 0 if self.is_highlighted else 0.55)


@frozen
class Captions:
    """The nodes that are shown, parents first, with the key to their colours and any note.

    `wrap` is how many ems a line of a node's words may be long.
    """

    nodes: Sequence[Caption]
    legend: Sequence[Key]
    note: str
    wrap: float
    is_top_down: bool


def captions(
    tree: Tree,
    highlight: Address | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    digits: int | None = None,
    layout: Layout = "left-right",
    numbers: bool = True,
    colours: Colours = "bright",
    of: Level | None = None,
) -> Captions:
    """Caption the part of a tree that fits the limits. A highlighted path always fits."""
    schema = valid_tree(tree).schema
    limits = ("max_depth", max_depth, 0), ("max_leaves", max_leaves, 1), ("digits", digits, 1)
    for name, value, least in limits:
        if value is not None:
            require_number(name, value, least, whole=True)
    require_type("numbers", numbers, bool, "Pass True or False.")
    is_top_down = named("layout", layout, {"left-right": False, "top-down": True})
    if of is not None and of not in (schema.classes or ()):
        raise unknown("class", of, schema.classes or ())
    path = () if highlight is None else locate(tree, highlight)[0]
    depth = math.inf if max_depth is None else max_depth
    shown = excerpt(tree, path, depth, max_leaves or math.inf, digits)
    amounts = sorted({x for spot in shown if (x := _amount(schema, spot.node)) is not None})
    palette = palette_of(colours, () if amounts else schema.classes or ())
    style = _Style(schema, palette, of, rows_at(tree.root), amounts)
    nodes = [
        Caption(
            spot.parent,
            f"#{spot.number}" if numbers else "",
            spot.words,
            _data(schema, spot.node),
            style.bar(spot.node),
            style.colour(spot.node),
            style.tag(spot),
            style.flow(spot.node),
            spot.is_on_path and highlight is not None,
        )
        for spot in shown
    ]
    wrap, rule_wrap = (NARROW_WRAP, WRAP) if is_top_down else (WRAP, RULE_WRAP)
    wrap = rule_wrap if rule_test(tree.root) else wrap
    return Captions(nodes, style.legend(nodes), _note(shown), wrap, is_top_down)


@frozen
class _Style:
    """How one picture shows its nodes. `amounts` are the distinct numbers in it, in order."""

    schema: Schema
    palette: Palette
    of: Level | None
    all_rows: float
    amounts: Sequence[float]

    def flow(self, node: Node) -> float:
        return min(rows_at(node) / self.all_rows, 1.0) if self.all_rows else 0.0

    def height(self, node: Node) -> float | None:
        """Where a node's number lies, from 0 for the lowest in the picture to 1 for the highest."""
        if len(self.amounts) < 2 or (amount := _amount(self.schema, node)) is None:
            return None
        low, high = self.amounts[0], self.amounts[-1]
        scale = max(-low, high)  # The span itself may overflow.
        return (amount / scale - low / scale) / (high / scale - low / scale)

    def colour(self, node: Node) -> str:
        """The colour of a node's number, or of its label."""
        if (height := self.height(node)) is not None:
            return self.palette.of_number(height)
        label, classes = prediction_of(self.schema, node.value), self.schema.classes
        if classes and output_of(self.schema, [label]) == "label":
            return self.palette.of_class(classes.index(label))
        return NEUTRAL

    def bar(self, node: Node) -> Bar:
        """A bar as long as a node's number is high, or else divided as its classes are."""
        if (height := self.height(node)) is not None:
            return ((0.04 + 0.96 * height, self.colour(node)),)
        sums = counts_of(self.schema, node) or node.value
        if not (total := _total(self.schema, sums)):
            return ()
        return tuple((n / total, self.palette.of_class(i)) for i, n in enumerate(sums) if n)

    def tag(self, spot: Shown) -> Tag | None:
        """A leaf's answer, probability and share of the rows, or what a split hides."""
        schema, node = self.schema, spot.node
        if node.children:
            more = f"+ {spot.hidden:,} {'leaf' if spot.hidden == 1 else 'leaves'}"
            return Tag(more, (), TRACK, TRACK) if spot.hidden else None
        fill = rim = self.colour(node)
        details = []
        if math.isclose(_total(schema, node.value), 1, rel_tol=1e-5):
            classes = schema.classes or ()
            usual = classes[1] if len(classes) == 2 else schema.label(node.value)
            position = classes.index(usual if self.of is None else self.of)
            details.append(f"P({show_text(classes[position])}) = {percent(node.value[position])}")
            fill = blend(self.palette.unsure, rim, sureness(schema, node.value))
        if node.summary and self.all_rows:
            details.append(f"{percent(self.flow(node))} of rows")
        return Tag(show_value(schema, node.value), details, fill, rim)

    def legend(self, nodes: Sequence[Caption]) -> list[Key]:
        """The ramp between its numbers, or the classes that are seen, in shades if leaves are."""
        schema, palette = self.schema, self.palette
        if len(self.amounts) > 1:
            low, high = (show_value(schema, self.amounts[end]) for end in (0, -1))
            return [((), low), ([palette.of_number(step / 7) for step in range(8)], high)]
        used = {node.colour for node in nodes} | {c for node in nodes for _, c in node.bar}
        is_shaded = any(node.tag and node.tag.fill != node.tag.rim for node in nodes)
        steps = (0.15, 0.55, 1) if is_shaded else (1,)
        keys: list[Key] = [
            ([blend(palette.unsure, colour, step) for step in steps], show_text(label))
            for position, label in enumerate(schema.classes or ())
            if (colour := palette.of_class(position)) in used
        ]
        return keys + [((), "(each from unsure to sure)")] * is_shaded


def sureness(schema: Schema, distribution: Sequence[float]) -> float:
    """A label's lead over the runner-up, from 0 at a tie to 1 if its class is certain.

    That is the difference of their probabilities or, under a loss matrix, of their expected losses.
    """
    merits = schema.merits(np.array(distribution, float))
    label, *rivals = np.argsort(-merits, kind="stable")
    if not rivals:
        return 1.0
    if_certain = schema.merits(np.eye(1, len(merits), label)[0])
    lead, most = merits[label] - merits[rivals[0]], if_certain[label] - if_certain[rivals[0]]
    return float(lead / most) if lead < most else 1.0


def percent(share: float) -> str:
    """A share to two digits of its distance from 0 or 1, so that 99.6% is not shown as 100%."""
    if 0 < share < 1e-4 or 0 < 1 - share < 1e-4:
        return "<0.01%" if share < 0.5 else ">99.99%"
    distance = 100 * min(share, 1 - share)
    return f"{show_number(round(100 * share, (distance < 1) + (distance < 10)))}%"


def _total(schema: Schema, value: Value) -> float:
    """The sum of a weight for each class, or 0 for any other value."""
    are_weights = output_of(schema, [value]) == "distribution" and min(value) >= 0
    return float(sum(value)) if are_weights and sum(value) < math.inf else 0.0


def _amount(schema: Schema, node: Node) -> float | None:
    """The node's value, if it is one finite number that is not a class."""
    value = node.value
    is_amount = is_number(value) and output_of(schema, [value]) == "number"
    return float(value) if is_amount and abs(value) < math.inf else None


def _data(schema: Schema, node: Node) -> str:
    data = describe_rows(schema, node)
    if len(data) > LONGEST_DATA:
        data = data.partition(":")[0] if node.summary else ""
    if node.children and _amount(schema, node) is not None:
        return ", ".join(filter(None, [data, f"value {show_value(schema, node.value)}"]))
    return data


def _note(shown: Sequence[Shown]) -> str:
    if not (hidden := sum(spot.hidden for spot in shown)):
        return ""
    drawn = sum(not spot.node.children for spot in shown)
    return (
        f"Cut off: the whole tree has {drawn + hidden:,} leaves. "
        "Raise max_depth and max_leaves to see more."
    )
