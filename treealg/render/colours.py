"""The colours of classes and of numbers, which are the same in every picture."""

import colorsys
from collections.abc import Iterable

INK, FAINT, LINE, TRACK, PAPER = "#1f2933", "#616e7c", "#cbd2d9", "#eceff3", "#ffffff"
NEUTRAL = "#7b8794"

RAMP = ("#f2c14e", "#7cc08a", "#3fa7b5", "#2f6db3", "#3b2f80")
"""From low numbers to high ones. It darkens steadily, so that it still reads in grey."""

_CLASSES = ("#2f7ed8", "#e8791a", "#1fa187", "#d6477e", "#8460c8", "#d4b106", "#56b9e0", "#96613d")
_GOLDEN_TURN = 0.381966


def _hex(channels: Iterable[float]) -> str:
    return "#" + bytes(map(round, channels)).hex()


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def class_colour(position: int) -> str:
    """The colour of the class at this position in the schema."""
    if position < len(_CLASSES):
        return _CLASSES[position]
    hue, lightness = position * _GOLDEN_TURN % 1, 0.36 + 0.13 * (position % 3)
    return _hex(255 * part for part in colorsys.hls_to_rgb(hue, lightness, 0.5))


def blend(start: str, end: str, part: float) -> str:
    """The colour that lies this part of the way from one to another."""
    return _hex([a + (b - a) * part for a, b in zip(_channels(start), _channels(end))])


def ramp_colour(part: float) -> str:
    """The colour of a number that lies this part of the way from the lowest to the highest."""
    step = min(int(part * (len(RAMP) - 1)), len(RAMP) - 2)
    return blend(RAMP[step], RAMP[step + 1], part * (len(RAMP) - 1) - step)


def ink_on(colour: str) -> str:
    """The colour of text that can be read on this one."""
    red, green, blue = _channels(colour)
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 150 else PAPER
