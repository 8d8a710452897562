"""Captions laid out as cards: a column for each depth, and a row for each leaf.

Trees run from left to right, because text is wide and pages scroll downwards.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from attrs import evolve, frozen

from treealg.core.walks import children_of, depths_of
from treealg.render.captions import WRAP, Caption, Captions
from treealg.render.colours import FAINT, INK, LINE, PAPER, TRACK, blend, ink_on
from treealg.render.lettering import width_of, wrapped
from treealg.render.shapes import Band, Box, Drawing, Label, Shape

TEXT, SMALL = 12.5, 10.5
"""The sizes of a branch's words, and of everything else."""

MOST_LINES = 4

MARGIN, PADDING, LEADING, BAR = 16, 10, 16, 5
COLUMN_GAP, ROW_GAP, NARROWEST, THICKEST = 44, 10, 96, 22
BOLD = 1.13


@frozen
class _Card:
    caption: Caption
    lines: Sequence[str]
    width: float
    height: float
    x: float = 0
    y: float = 0

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


def drawing(captions: Captions) -> Drawing:
    """The shapes of a picture, in time linear in its size."""
    children = children_of([node.parent for node in captions.nodes])
    cards = _in_rows(_in_columns([_card(node, captions.wrap) for node in captions.nodes]), children)
    is_dimmed = any(card.caption.is_highlighted for card in cards)
    shapes: list[Shape] = []
    for card, below in zip(cards, children):
        shapes += _bands(card, [cards[child] for child in below], is_dimmed)
    for card, below in zip(cards, children):
        face = [*_face(card), *_tag(card, bool(below))]
        shapes += map(_faded, face) if is_dimmed and not card.caption.is_highlighted else face
    boxes = [shape for shape in shapes if isinstance(shape, Box)]
    right = max(MARGIN + SMALL * width_of(captions.note), *(box.x + box.width for box in boxes))
    footer = list(_footer(captions, max(box.y + box.height for box in boxes), max(right, 320)))
    labels = [shape for shape in footer if isinstance(shape, Label)]
    width = max([right, *(label.x + SMALL * width_of(label.text) for label in labels)]) + MARGIN
    height = max([*(box.y + box.height for box in boxes), *(label.y for label in labels)]) + MARGIN
    return Drawing(width, height, [Box(0, 0, width, height, PAPER, 8), *shapes, *footer])


def _card(caption: Caption, wrap: float) -> _Card:
    lines = wrapped(caption.words, wrap, MOST_LINES)
    size = TEXT * (BOLD if caption.is_root else 1)
    widest = max(NARROWEST, size * max(map(width_of, lines)), SMALL * width_of(caption.data))
    height = 14 + LEADING * len(lines) + 14 * bool(caption.data) + (BAR + 5) * bool(caption.bar)
    return _Card(caption, lines, widest + 2 * PADDING, height)


def _in_columns(cards: Sequence[_Card]) -> list[_Card]:
    depths = depths_of([card.caption.parent for card in cards])
    widths: dict[int, float] = {}
    for card, depth in zip(cards, depths):
        widths[depth] = max(card.width, widths.get(depth, 0))
    lefts = list(accumulate((width + COLUMN_GAP for width in widths.values()), initial=MARGIN))
    return [evolve(card, x=lefts[d], width=widths[d]) for card, d in zip(cards, depths)]


def _in_rows(cards: Sequence[_Card], children: Sequence[Sequence[int]]) -> list[_Card]:
    """Give each subtree a strip of its own, with its root level with the middle of its children."""
    strips, middles, offsets = [0.0] * len(cards), [0.0] * len(cards), [0.0] * len(cards)
    for node in reversed(range(len(cards))):
        below, half = children[node], (cards[node].height + ROW_GAP) / 2
        *tops, bottom = accumulate((strips[child] for child in below), initial=0.0)
        middle = (middles[below[0]] + tops[-1] + middles[below[-1]]) / 2 if below else 0.0
        headroom = max(half - middle, 0)
        middles[node], strips[node] = headroom + middle, headroom + max(bottom, middle + half)
        for child, top in zip(below, tops):
            offsets[child] = headroom + top
    offsets[0] = MARGIN - ROW_GAP / 2
    for node, below in enumerate(children):
        for child in below:
            offsets[child] += offsets[node]
    return [evolve(c, y=top + mid - c.height / 2) for c, top, mid in zip(cards, offsets, middles)]


def _bands(card: _Card, children: Sequence[_Card], is_dimmed: bool) -> Iterator[Band]:
    """A ribbon to each child, as thick as its rows. They leave the parent side by side."""
    shares = [THICKEST * child.caption.flow for child in children]
    for child, share, top in zip(children, shares, accumulate(shares, initial=-sum(shares) / 2)):
        is_lit = child.caption.is_highlighted
        start = card.x + card.width, card.middle + top + share / 2
        colour = blend(child.caption.colour, PAPER, 0 if is_lit else 0.75 if is_dimmed else 0.55)
        yield Band(start, (child.x, child.middle), max(share, 3 if is_lit else 1.6), colour)


def _face(card: _Card) -> Iterator[Shape]:
    caption, left, inner = card.caption, card.x + PADDING, card.width - 2 * PADDING
    rim, colour = (1.6, INK) if caption.is_highlighted else (1, LINE)
    tip = "\n".join(filter(None, [caption.words, caption.data, caption.answer]))
    yield Box(card.x, card.y, card.width, card.height, colour, 7)
    yield Box(
        card.x + rim, card.y + rim, card.width - 2 * rim, card.height - 2 * rim, PAPER, 6, tip
    )
    y = card.y + 3.5
    for line in card.lines:
        y += LEADING
        yield Label(left, y, line, TEXT, INK, is_bold=caption.is_root)
    if caption.data:
        y += 14
        yield Label(left, y, caption.data, SMALL, FAINT)
    if caption.bar:
        yield Box(left, y + 6.5, inner, BAR, TRACK)
    for share, colour in caption.bar:
        yield Box(left, y + 6.5, inner * share, BAR, colour)
        left += inner * share


def _tag(card: _Card, has_children: bool) -> Iterator[Shape]:
    """Beside a leaf its answer, and beside a split what was cut off."""
    caption = card.caption
    if not caption.answer and not caption.more:
        return
    lines = wrapped(caption.answer or caption.more, WRAP * 2 / 3, 2)
    size = TEXT - 1 if caption.answer else SMALL
    width, height = size * BOLD * max(map(width_of, lines)) + 18, 8 + 14 * len(lines)
    if has_children:
        x, y = card.x + (card.width - width) / 2, card.y + card.height + 4
    else:
        x, y = card.x + card.width + 7, card.middle - height / 2
    fill, ink = (caption.colour, ink_on(caption.colour)) if caption.answer else (TRACK, FAINT)
    yield Box(x, y, width, height, fill, 11)
    for i, line in enumerate(lines):
        yield Label(x + width / 2, y + 15 + 14 * i, line, size, ink, bool(caption.answer), True)


def _faded(shape: Shape) -> Shape:
    return evolve(shape, colour=blend(shape.colour, PAPER, 0.35))


def _footer(captions: Captions, top: float, right: float) -> Iterator[Shape]:
    """The legend, wrapped at the right edge, and under it the note."""
    x, y = float(MARGIN), top + 24
    for name, colour in captions.legend:
        (text,) = wrapped(name, WRAP * 1.5, 1)
        width = 15 + SMALL * width_of(text)
        if x + width > right and x > MARGIN:
            x, y = MARGIN, y + 18
        yield Box(x, y - 9, 10, 10, colour, 3)
        if text:
            yield Label(x + 15, y, text, SMALL, INK)
        x += width + 10 * bool(text)
    if captions.note:
        yield Label(MARGIN, y + 20 * bool(captions.legend), captions.note, SMALL, FAINT)
