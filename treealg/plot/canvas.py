"""What the plots share: their axes, and users' names shown as they are written."""

from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator
lazy from matplotlib import pyplot

from treealg.core.plain import show_text
from treealg.core.schema import Discrete, Feature
from treealg.render.lettering import wrapped
from treealg.runtime.errors import require_type

_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "PingFang SC"),
    *("Hiragino Sans GB", "Microsoft YaHei", "WenQuanYi Zen Hei", "Arial Unicode MS"),
)

MOST_TICKS = 30

_DAY, _HOUR, _MINUTE, _SECOND = 86_400e6, 3_600e6, 60e6, 1e6


class _ClockTicks(MaxNLocator):
    """Ticks at whole days, or else at whole hours, minutes or seconds."""

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        unit = next((u for u in (_DAY, _HOUR, _MINUTE, _SECOND) if abs(vmax - vmin) > 4 * u), 1)
        return [unit * tick for tick in super().tick_values(vmin / unit, vmax / unit)]


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """The given axes, or those of a new figure of this size in inches."""
    if ax is not None:
        require_type("ax", ax, Axes, "Pass one of the axes from matplotlib.pyplot.subplots().")
        return ax
    ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def as_written() -> dict[str, Any]:
    """Text properties under which `$` is a dollar, and Chinese is found in any font that has it."""
    installed = set(font_manager.get_font_names())
    fallback = [name for name in _CJK_FONTS if name in installed][:1]
    families = [*matplotlib.rcParams["font.family"], *fallback]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def fitted(name: object, width: float = 28) -> str:
    """A name on at most two lines."""
    return "\n".join(wrapped(show_text(name), width, 2))


def name_axis(axis: Axis, feature: Feature) -> None:
    """Label an axis with a feature's name, and its ticks with levels or dates if it has them."""
    axis.set_label_text(fitted(feature.name), **as_written())
    if isinstance(feature, Discrete):
        codes = range(0, len(feature.levels), 1 + (len(feature.levels) - 1) // MOST_TICKS)
        axis.set_ticks(codes, [fitted(feature.levels[i], 9) for i in codes], **as_written())
    elif feature.unit:
        axis.set_major_locator(_ClockTicks(4, integer=True))
        axis.set_major_formatter(
            FuncFormatter(lambda x, _: feature.show(x).replace(" ", "\n", 1))  # Date over time.
        )


def add_legend(ax: Axes, handles: Sequence[Artist], names: Sequence[str], **placing: Any) -> None:
    """A legend that shows every name, even one that starts with an underscore."""
    legend = ax.legend(handles, ["-"] * len(names), frameon=False, **placing)
    for text, name in zip(legend.get_texts(), names):
        text.set(text=name, **as_written())
