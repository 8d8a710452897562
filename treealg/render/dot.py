"""A tree in Graphviz's DOT language."""

from collections.abc import Iterator
from html import escape

from treealg.core.paths import Address
from treealg.core.tree import Tree
from treealg.render.captions import WRAP, Caption, Captions, captions
from treealg.render.colours import FAINT, INK, LINE, PAPER, TRACK, blend, ink_on
from treealg.render.layout import SMALL
from treealg.render.lettering import wrapped

BAR_WIDTH, THICKEST = 110, 9

_OPENING = f"""digraph tree {{
  graph [rankdir=LR, ordering=out, nodesep=0.12, ranksep=0.9, fontname=Helvetica, labeljust=l]
  node [shape=plain, fontname=Helvetica, fontsize=12, fontcolor="{INK}"]
  edge [arrowhead=none, tailport=e, headport=w]"""


def to_dot(
    tree: Tree,
    *,
    highlight: Address | None = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    digits: int | None = None,
) -> str:
    """The tree for Graphviz's `dot`. The settings are those of `to_svg`, with no limits at first.

    >>> print(ta.to_dot(ta.id3(ta.datasets.play_tennis())))
    digraph tree {
    ...
      0 -> 1 [color=...]
    ...
    }
    """
    said = captions(tree, highlight, max_depth, max_leaves, digits)
    lines = [_OPENING, f"  label=<{_footer(said)}>"]
    for position, caption in enumerate(said.nodes):
        lines.append(f"  {position} [label=<{_table(caption, said.wrap)}>]")
        if not caption.is_root:
            colour = blend(caption.colour, PAPER, 0 if caption.is_highlighted else 0.55)
            width = max(THICKEST * caption.flow, 3 if caption.is_highlighted else 1.2)
            style = f'color="{colour}", penwidth={width:.1f}'
            lines.append(f"  {caption.parent} -> {position} [{style}]")
    return "\n".join([*lines, "}\n"])


def _text(text: str, width: float = WRAP) -> str:
    # Even in HTML labels, Graphviz reads \N as the node's name, and trips over "]" on its own.
    lines = [escape(line).replace("\\", "\\\\") for line in wrapped(text, width)]
    return '<br align="left"/>'.join(lines).replace("]", "&#93;")


def _font(text: str, colour: str, size: float = SMALL) -> str:
    return f'<font color="{colour}" point-size="{size:g}">{text}</font>'


def _cells(caption: Caption, wrap: float) -> Iterator[str]:
    words = _text(caption.words, wrap) + '<br align="left"/>'
    yield f'<td align="left">{f"<b>{words}</b>" if caption.is_root else words}</td>'
    if caption.data:
        yield f'<td align="left">{_font(_text(caption.data, 2 * WRAP), FAINT)}</td>'
    if caption.bar:
        rest = 1 - sum(share for share, _ in caption.bar)
        widths = [(round(BAR_WIDTH * share), c) for share, c in (*caption.bar, (rest, TRACK))]
        parts = [f'<td width="{w}" height="5" bgcolor="{c}"></td>' for w, c in widths if w > 0]
        total = sum(width for width, _ in widths)
        size = f'fixedsize="true" width="{total}" height="5" align="left"'
        bar = f'<table border="0" cellspacing="0" cellpadding="0" {size}><tr>{"".join(parts)}'
        yield f"<td>{bar}</tr></table></td>" if parts else "<td></td>"
    if caption.answer:
        answer = _font(f"<b>{_text(caption.answer)}</b>", ink_on(caption.colour), 11)
        yield f'<td bgcolor="{caption.colour}" cellpadding="3">{answer}</td>'
    if caption.more:
        yield f'<td bgcolor="{TRACK}" cellpadding="3">{_font(caption.more, FAINT)}</td>'


def _table(caption: Caption, wrap: float) -> str:
    border, colour = (2, INK) if caption.is_highlighted else (1, LINE)
    rows = "".join(f"<tr>{cell}</tr>" for cell in _cells(caption, wrap))
    style = f'style="rounded" border="{border}" color="{colour}" cellborder="0" cellspacing="4"'
    return f'<table {style} cellpadding="1">{rows}</table>'


def _footer(said: Captions) -> str:
    keys = [
        _font("&#9632;", colour) + _font(f"&#160;{_text(name, 2 * WRAP)}", INK)
        for name, colour in said.legend
    ]
    lines = [" &#160; ".join(keys[first : first + 8]) for first in range(0, len(keys), 8)]
    lines += [_font(said.note, FAINT)] if said.note else []
    return "".join(f'{line}<br align="left"/>' for line in lines)
