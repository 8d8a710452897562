"""The colours of classes and of numbers, which are the same in every picture."""

import colorsys
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from treealg.core.plain import Level, is_number, plain
from treealg.runtime.errors import BadTypeError, BadValueError, counted, named, unknown

INK, FAINT, LINE, TRACK, PAPER = "#1f2933", "#616e7c", "#cbd2d9", "#eceff3", "#ffffff"
NEUTRAL = "#7b8794"

RAMP = ("#f2c14e", "#7cc08a", "#3fa7b5", "#2f6db3", "#3b2f80")
"""From low numbers to high ones. It darkens steadily, so that it still reads in grey."""

_CLASSES = ("#2f7ed8", "#e8791a", "#1fa187", "#d6477e", "#8460c8", "#d4b106", "#56b9e0", "#96613d")
_OKABE_ITO = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442")
_GOLDEN_TURN = 0.381966

type Colour = str | Sequence[float]
"""Text such as "#d55e00", or red, green and blue from 0 to 1, as matplotlib gives them."""

type Colours = str | Sequence[Colour] | Mapping[Level, Colour]
"""A palette's name, a colour for each class or for some, or a ramp from low numbers to high."""


@frozen
class Palette:
    """The first classes' colours, a ramp for numbers, and the colour of a leaf at a tie."""

    classes: Sequence[str] = _CLASSES
    ramp: Sequence[str] = RAMP
    unsure: str = PAPER

    def of_class(self, position: int) -> str:
        """The colour of the class at this position in the schema."""
        if position < len(self.classes):
            return self.classes[position]
        hue, lightness = position * _GOLDEN_TURN % 1, 0.36 + 0.13 * (position % 3)
        return _hex(255 * part for part in colorsys.hls_to_rgb(hue, lightness, 0.5))

    def of_number(self, part: float) -> str:
        """The colour of a number that lies this part of the way from the lowest to the highest."""
        place = part * (len(self.ramp) - 1)
        step = min(int(place), len(self.ramp) - 2)
        return blend(self.ramp[step], self.ramp[step + 1], place - step)


class_colour, ramp_colour = Palette().of_class, Palette().of_number


def palette_of(colours: Colours, classes: Sequence[Level]) -> Palette:
    """The palette that `colours=` asks for, given the classes, of which numbers have none."""
    if isinstance(colours, str):
        choices = {"bright": Palette(), "colourblind": Palette(_OKABE_ITO), "grey": _greys(classes)}
        return named("palette", colours, choices)
    if isinstance(colours, Mapping):
        if others := [label for label in colours if label not in classes]:
            raise unknown("class", others[0], classes)
        colours = [colours.get(label, class_colour(i)) for i, label in enumerate(classes)]
    if not isinstance(colours, Iterable):
        raise BadTypeError(
            f'colours= is a name such as "grey", a list of colours or a dict by class, not '
            f"{colours!r}."
        )
    given, needed = tuple(map(_as_hex, colours)), len(classes) or 2
    if len(given) < needed:
        raise BadValueError(
            f"colours= has {counted(len(given), 'colour')}, and needs {needed}: "
            + ("one for each class." if classes else "one for low numbers and one for high.")
        )
    return Palette(classes=given) if classes else Palette(ramp=given)


def _greys(classes: Sequence[Level]) -> Palette:
    """Two classes lie at the ends of one scale, with a tie between them. More fade to white."""
    greys = Palette(ramp=("#dcdcdc", "#141414"))
    if len(classes) == 2:
        return evolve(greys, classes=greys.ramp, unsure=greys.of_number(0.5))
    return evolve(
        greys, classes=[greys.of_number(1 - i / len(classes)) for i in range(len(classes))]
    )


def _as_hex(colour: Any) -> str:
    """A user's colour as "#rrggbb". No other text may reach a picture's attributes."""
    if isinstance(colour, str) and re.fullmatch("#([0-9a-fA-F]{3}){1,2}", colour):
        return colour.lower() if len(colour) == 7 else re.sub(r"\w", r"\g<0>\g<0>", colour.lower())
    parts = plain(list(colour)) if isinstance(colour, Iterable) else ()
    if len(parts) in (3, 4) and all(is_number(part) and 0 <= part <= 1 for part in parts):
        return _hex(255 * part for part in parts[:3])
    raise BadValueError(
        f'{colour!r} is not a colour such as "#d55e00" or (0.8, 0.4, 0). For a name, pass '
        "matplotlib.colors.to_hex(name)."
    )


def _hex(channels: Iterable[float]) -> str:
    return "#" + bytes(map(round, channels)).hex()


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def blend(start: str, end: str, part: float) -> str:
    """The colour that lies this part of the way from one to another."""
    return _hex([a + (b - a) * part for a, b in zip(_channels(start), _channels(end))])


def ink_on(colour: str) -> str:
    """The colour of text that can be read on this one."""
    red, green, blue = _channels(colour)
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 125 else PAPER
