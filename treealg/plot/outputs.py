"""Which position of a margin a picture is about."""

from collections.abc import Sequence

from treealg.core.plain import Level
from treealg.core.schema import Schema
from treealg.runtime.errors import BadValueError, listed, unknown


def chosen_output(schema: Schema, width: int, of: Level | None) -> tuple[int, str]:
    """The position and the name of the class or target `of`; by default, the second of two."""
    targets = schema.target if isinstance(schema.target, tuple) else (schema.target,)
    names: Sequence[Level] = schema.classes[-width:] if schema.classes else targets
    names = names if len(names) == width else range(width)
    if of is None and width > 2:
        raise BadValueError(f"The margin has {width} numbers. Choose with of=: {listed(names)}.")
    spellings = list(map(str, names))
    if of is not None and str(of) not in spellings:
        raise unknown("margin for", of, names)
    position = width - 1 if of is None else spellings.index(str(of))
    return position, f"{schema.target} = " * bool(schema.classes) + spellings[position]
