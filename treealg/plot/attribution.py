"""SHAP values: one row's as a waterfall, and a table's as a swarm of dots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from treealg.analysis.attribution.shap import Attribution
from treealg.core.plain import Level, show_number
from treealg.core.schema import Feature, Nominal
from treealg.plot.canvas import add_legend, as_written, axes, fitted
from treealg.plot.outputs import chosen_output
from treealg.render.colours import FAINT, INK, LINE, NEUTRAL, PAPER, RAMP, class_colour, ramp_colour
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import BadTypeError, BadValueError, counted, require_number

MOST_DOTS = 2_000
"""A summary draws about so many rows, evenly spaced, though it ranks features by them all."""

_BINS = 100


def attributions(
    found: Attribution,
    row: int = 0,
    *,
    of: Level | None = None,
    max_features: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """One row's `shap_values`, as steps from the base value up to its margin.

    `of` names a class or a target, and is by default the second of two classes. The features past
    the largest `max_features` share one bar.

    >>> data = ta.datasets.play_tennis()
    >>> ax = attributions(ta.shap_values(ta.id3(data), data), 2, of="Yes")
    >>> ax.get_yticklabels()[0].get_text()
    'Outlook = Overcast'
    """
    values, bases, name = _one_output(found, of, max_features)
    require_number("row", row, 0, len(values) - 1, whole=True)
    order = _largest_first(np.abs(values[row]))
    shown, rest = order[:max_features], order[max_features:]
    names = [found.schema.names[column] for column in shown]
    labels, steps = [f"{n} = {found.cell(row, n)}" for n in names], values[row, shown]
    if len(rest):
        labels.append(counted(len(rest), "other feature"))
        steps = np.append(steps, values[row, rest].sum())
    base, total = bases[row], bases[row] + steps.sum()
    ends, places = total - steps.cumsum() + steps, np.arange(len(steps))

    ax = _with_rows(ax, labels)
    colours = [class_colour(int(step > 0)) for step in steps]
    ax.use_sticky_edges = False
    ax.barh(places, steps, 0.62, ends - steps, color=colours, zorder=2)
    ax.vlines(ends[1:], places[:-1], places[1:], FAINT, linewidth=0.7, zorder=1)
    for place, step, right in zip(places, steps, np.maximum(ends, ends - steps)):
        text = "+" * int(step > 0) + show_number(step, 3)
        note = ax.annotate(text, (right, place), (4, 0), textcoords="offset points", va="center")
        note.set_bbox({"color": PAPER, "pad": 0.5})
    lines = ax.axvline(base, color=NEUTRAL, ls=":"), ax.axvline(total, color=INK, ls="--", lw=1)
    marks = [f"base value {show_number(base, 4)}", f"this row {show_number(total, 4)}"]
    add_legend(ax, lines, marks, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    ax.margins(x=0.2)
    ax.set_xlabel(fitted(f"margin of {name}", 60), **as_written())
    return ax


def attribution_summary(
    found: Attribution, *, of: Level | None = None, max_features: int = 10, ax: Axes | None = None
) -> Axes:
    """A dot for each row's SHAP value, for the features of largest mean absolute value.

    A dot's colour is the rank of the row's value of the feature. Nominal levels have no rank, and
    are grey; gaps are crosses. `of` is as in `attributions`.

    >>> data = ta.datasets.play_tennis()
    >>> ax = attribution_summary(ta.shap_values(ta.id3(data), data))
    >>> ax.get_yticklabels()[-1].get_text()
    'Temperature'
    """
    values, _, name = _one_output(found, of, max_features)
    shown = _largest_first(np.abs(values).mean(0))[:max_features]
    ax = _with_rows(ax, [found.schema.names[column] for column in shown])
    rows = slice(None, None, -(-len(values) // MOST_DOTS))
    size = 9 if len(values) > 100 else 24
    for place, column in enumerate(shown):
        x, cells = values[rows, column], found.data[rows, column]
        y, gaps = place + 0.4 * _swarm(x, np.ptp(values[:, shown])), np.isnan(cells)
        colours = _colours(found.schema.features[column], cells[~gaps])
        ax.scatter(x[~gaps], y[~gaps], size, colours, linewidths=0)
        ax.scatter(x[gaps], y[gaps], size, INK, marker="x", linewidths=0.6)
    ax.axvline(0, color=LINE, zorder=0)
    ax.set_xlabel(fitted(f"SHAP value for {name}", 60), **as_written())
    keys = {"low": (RAMP[0], "o"), "high": (RAMP[-1], "o")}
    if any(isinstance(found.schema.features[column], Nominal) for column in shown):
        keys["a level"] = NEUTRAL, "o"
    if np.isnan(found.data[rows, shown]).any():
        keys["missing"] = INK, "x"
    handles = [Line2D([], [], color=c, marker=m, linestyle="") for c, m in keys.values()]
    add_legend(ax, handles, list(keys), ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def _one_output(found: Attribution, of: Level | None, most: int) -> tuple[Floats, Floats, str]:
    """The values and base values of one position of the margin, and its name."""
    if not isinstance(found, Attribution):
        raise BadTypeError(
            f"This draws the result of shap_values(model, table), not a {type(found).__name__}."
        )
    require_number("max_features", most, 1, whole=True)
    if not found.values.size:
        raise BadValueError("There are no SHAP values to draw. Give shap_values some rows.")
    values, bases = np.atleast_3d(found.values), found.base_values.reshape(len(found.values), -1)
    position, name = chosen_output(found.schema, values.shape[2], of)
    return values[..., position], bases[:, position], name


def _largest_first(sizes: Floats) -> Ints:
    return np.argsort(-sizes, kind="stable")


def _with_rows(ax: Axes | None, labels: Sequence[str]) -> Axes:
    """Axes with a line for each label, the first on top."""
    ax = axes(ax, (6.8, 1.4 + 0.36 * len(labels)))
    ax.set_yticks(range(len(labels)), [fitted(label, 20) for label in labels], **as_written())
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return ax


def _swarm(x: Floats, span: float) -> Floats:
    """Offsets within -1 and 1 that spread the dots of each narrow bin to both sides in turn."""
    bins = np.round(x * _BINS / (span or 1))
    order = np.argsort(bins, kind="stable")
    ranks = np.empty(len(x))
    ranks[order] = np.arange(len(x)) - bins[order].searchsorted(bins[order])
    offsets: Floats = np.ceil(ranks / 2) * (-1) ** ranks
    return offsets / max(np.abs(offsets).max(), 4)


def _colours(feature: Feature, cells: Floats) -> list[str]:
    if isinstance(feature, Nominal):
        return [NEUTRAL] * len(cells)
    ranks = np.sort(cells).searchsorted(cells)
    return list(map(ramp_colour, ranks / ranks.max(initial=1)))
