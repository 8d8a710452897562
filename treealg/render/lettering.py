"""Fitting text to a width without a font at hand. Widths are in ems, and err on the wide side."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from treealg.runtime.arrays import TIE

_WIDTHS = {
    **dict.fromkeys("ijlI.,:;|!' ", 0.32),
    **dict.fromkeys("frt()[]/\\-", 0.41),
    **dict.fromkeys("<=>+#&~^w", 0.84),
    **dict.fromkeys("mMW@%…", 1.0),
}


@lru_cache(maxsize=4096)
def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return _WIDTHS.get(character, 0.74 if character.isupper() else 0.63)


def width_of(text: str) -> float:
    """About how wide a line of text is."""
    return sum(map(_character_width, text))


def _pieces(text: str, width: float) -> Iterator[str]:
    """The words with their spaces. A comparison stays with its value, and a long word breaks."""
    for word in re.findall(r"(?:[<>=+-]=? )?[^ ]+ *", text):
        yield from [word] if width_of(word.rstrip()) <= width else word


def wrapped(text: str, width: float, most_lines: int | None = None) -> list[str]:
    """The text as lines. Too many lose their middle, because a condition ends with its value."""
    if width_of(text) < width * (1 - TIE):
        return [text.strip()]
    lines, room = [""], width
    for piece in _pieces(text, width):
        if width_of(piece.rstrip()) > room:
            lines.append("")
            room = width
        lines[-1] += piece
        room -= width_of(piece)
    if most_lines is not None and len(lines) > most_lines:
        kept = (most_lines + 1) // 2
        broken = wrapped(lines[kept - 1], width - width_of(" …"))[0]
        lines[kept - 1 : len(lines) - most_lines // 2] = [f"{broken} …"]
    return [line.rstrip() for line in lines]
