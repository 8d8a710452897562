"""The three shapes that a drawing is made of. Lengths are in pixels, and y runs downwards."""

import math
from collections.abc import Sequence

from attrs import frozen

type Point = tuple[float, float]


@frozen
class Box:
    """A filled rectangle with round corners, and what a pointer that rests on it reveals."""

    x: float
    y: float
    width: float
    height: float
    colour: str
    radius: float = 0
    tip: str = ""


@frozen
class Band:
    """A ribbon that leaves one point and reaches another, level at both.

    One that `is_turned` is drawn with x and y exchanged, and so runs downwards.
    """

    start: Point
    end: Point
    thickness: float
    colour: str
    is_turned: bool

    @property
    def edges(self) -> tuple[list[Point], list[Point]]:
        """Two cubic Bézier curves: out along the top, and back along the bottom."""
        (x0, y0), (x1, y1) = self.start, self.end
        # A steep ribbon would be pinched unless its edges bent at different places.
        lean = 4 / 3 * math.tan(math.atan2(2 * (y1 - y0), x1 - x0) / 2)

        def edge(offset: float) -> list[Point]:
            bend, first, last = (x0 + x1) / 2 - offset * lean, y0 + offset, y1 + offset
            points = [(x0, first), (bend, first), (bend, last), (x1, last)]
            return [(y, x) for x, y in points] if self.is_turned else points

        return edge(-self.thickness / 2), edge(self.thickness / 2)[::-1]


@frozen
class Label:
    """One line of text, placed by its baseline's left end, or else by its middle."""

    x: float
    y: float
    text: str
    size: float
    colour: str
    is_bold: bool = False
    is_centred: bool = False


type Shape = Box | Band | Label


@frozen
class Drawing:
    """Shapes in the order that they are painted."""

    width: float
    height: float
    shapes: Sequence[Shape]
