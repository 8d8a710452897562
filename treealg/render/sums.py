"""An ensemble as text: its formula, and then its terms."""

from collections.abc import Iterator

from treealg.core.ensemble import Ensemble
from treealg.core.plain import plain_tuple, show_number, show_text
from treealg.runtime.errors import counted


def formula(model: Ensemble) -> str:
    """What an ensemble predicts, in one line."""
    offsets = model.offset if isinstance(model.offset, tuple) else (model.offset,)
    offset = ", ".join(show_number(number, 6) for number in offsets)
    margin = f"sum of {counted(len(model), 'tree')}"
    if any(offsets):
        margin = f"({offset}) + {margin}" if len(offsets) > 1 else f"{offset} + {margin}"
    if model.scale != 1:
        margin = f"{show_number(model.scale, 6)} * ({margin})"
    return margin if model.link == "identity" else f"{model.link}({margin})"


def headings(model: Ensemble) -> Iterator[str]:
    """Each tree's number and weight, and what it is for if that is not the whole margin."""
    names = model.schema.classes or plain_tuple(model.schema.target)
    for number, weight in enumerate(model.weights):
        heading = f"tree {number}, weight {show_number(weight, 6)}"
        if model.outputs is None:
            yield heading
        elif max(model.outputs) < len(names):
            yield f"{heading}, for {show_text(names[model.outputs[number]])}"
        else:
            yield f"{heading}, for output {model.outputs[number]}"
