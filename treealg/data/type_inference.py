"""Text that is no set of levels: numbers, dates, markers of gaps, and identifiers."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from copy import replace
from itertools import filterfalse
from typing import Any

import numpy as np

from treealg.core.plain import Level
from treealg.data.cells import from_integers
from treealg.data.columns import MOST_LEVELS, Column
from treealg.runtime.errors import BadValueError, listed

MANY = 20
"""More distinct numbers than this are measurements, not levels or classes."""

NEARLY_ALL = 0.9
"""Text with this many distinct values for each row names the rows, and does not describe them."""

_MARKER = re.compile(
    r"\?+|[-–—.*]+|#?n/?a|n\.a\.?|<na>|nan|nat|nil|null|none|missing|unknown|#[a-z/0]+[!?]", re.I
)
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.I | re.A)
_FORMATTED_NUMBER = re.compile(
    r"['(]?[-+−]?[$€£¥]?\s?[-+−]?(\d{1,3}([.,'’\s]\d{2,3})+|\d+)?[.,]?\d+(e[-+]?\d+)?\s?[%$€£¥]?[-)]?",
    re.I,
)
_DATE = re.compile(
    r"(\d{1,4}[-/. ](\d{1,2}|[a-z]{3,9})[-/. ]\d{1,4}|[a-z]{3,9}\.? \d{1,2},? \d{4})([ T]\d.*)?"
    r"|(-?\d+ days?,? )?\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?",
    re.I,
)
_DIGIT = re.compile(r"\d")
_LONGEST = 64


def _reads_as(pattern: re.Pattern[str], level: Any) -> bool:
    text = str(level).strip()
    return len(text) <= _LONGEST and pattern.fullmatch(text) is not None


def reads_as_number(level: Any) -> bool:
    """Whether a level is a number, or text that is written as one."""
    return _reads_as(_NUMBER, level)


def as_number(text: str) -> float:
    """The number that a text is written as. An integer stays exact."""
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def reads_as_date(level: Any) -> bool:
    """Whether a level is written as a date, a time or a duration."""
    return _reads_as(_DATE, level)


def _is_formatted_number(level: Any) -> bool:
    """Whether a level is a number with separators, a currency or full-width digits."""
    text = unicodedata.normalize("NFKC", str(level))
    return _reads_as(_FORMATTED_NUMBER, text) and not reads_as_date(text)


@functools.lru_cache(256)
def _spellings(markers: tuple[Level, ...]) -> tuple[frozenset[str], tuple[float, ...]]:
    """Markers as text and as numbers, since -99 and "-99" mark the same gaps."""
    texts = frozenset(str(marker).strip() for marker in markers)
    return texts, tuple(float(text) for text in texts if reads_as_number(text))


def is_marker(cell: Any, markers: Sequence[Level]) -> bool:
    """Whether a number or a text is one of the markers."""
    texts, numbers = _spellings(tuple(markers))
    if not isinstance(cell, str):
        return cell in numbers
    return cell.strip() in texts or bool(
        numbers and reads_as_number(cell) and float(cell) in numbers
    )


def without_markers(column: Column, markers: Sequence[Level]) -> Column:
    """The column with a gap wherever it has one of the markers."""
    if not markers or column.unit:
        return column
    if column.levels is not None:
        return column.renamed(None if is_marker(v, markers) else v for v in column.levels)
    marked = np.isin(column.values, _spellings(tuple(markers))[1])
    if column.values.dtype.kind != "f":
        return from_integers(column.name, column.values, marked)
    return replace(column, values=np.where(marked, np.nan, column.values))


def parsed(column: Column) -> Column:
    """A text column as numbers if all its values are written as numbers, or else as it is."""
    if column.kind != "text" or not all(reads_as_number(v) for v in column.levels or ()):
        return column
    return column.renamed(as_number(str(level).strip()) for level in column.levels or ())


def cleaned(column: Column, markers: Sequence[Level]) -> Column:
    """The column as it would have been read without the markers in it."""
    if not markers:
        return column
    unmarked = without_markers(column, markers)
    had_text_markers = len(unmarked.levels or ()) < len(column.levels or ())
    return parsed(unmarked) if had_text_markers and not column.order else unmarked


def require_real_text(column: Column, declaration: str) -> None:
    """Refuse text that looks like numbers or dates. `declaration` would say that it is levels."""
    levels = column.levels or ()
    if len(levels) > MOST_LEVELS:  # A sample tells the kind, but the advice needs the markers too.
        markers = [level for level in levels[MOST_LEVELS:] if not _DIGIT.search(str(level))]
        levels = [*levels[:MOST_LEVELS], *markers[:MANY]]
    if not _DIGIT.search("".join(map(str, levels))):
        return
    is_declarable = len(column.levels or ()) <= MOST_LEVELS
    otherwise = f", or pass {declaration} if its values are levels" if is_declarable else ""
    dates = list(filter(reads_as_date, levels))
    if len(dates) > max(MANY, len(levels) / 2):
        raise BadValueError(
            f"Column {column.name!r} holds dates or times as text, such as {listed(dates, 3)}. "
            f"Convert it, as with pandas.to_datetime{otherwise}."
        )
    non_numbers = [level for level in levels if not reads_as_number(level)]
    formatted = list(filter(_is_formatted_number, non_numbers))
    words = list(filterfalse(_is_formatted_number, non_numbers))
    count = len(levels) - len(words)
    only_markers = non_numbers and all(_reads_as(_MARKER, word) for word in words)
    if count > max(MANY, len(words)) or (count and only_markers):
        causes = [f"because of {listed(words + formatted)}"] if non_numbers else []
        # Another column may have these words as levels, unless they are the usual markers.
        gaps = f"[{listed(words, 100)}]"
        gaps = gaps if only_markers else f"{{{column.name!r}: {gaps}}}"
        fixes = [f"pass na_values={gaps} if those mark gaps"] if words else []
        if formatted or not non_numbers:
            fixes.append(
                "convert it (strip any sign such as $ or %, and use pandas.to_numeric, or read_csv "
                'with decimal="," or thousands=)'
            )
        raise BadValueError(
            f"Column {column.name!r} holds numbers, but was read as {' '.join(['text', *causes])}. "
            f"To mend it, {' and '.join(fixes)}{otherwise}."
        )


def require_no_identifier(column: Column) -> None:
    """Refuse text whose values are nearly all distinct. A tree would learn its rows by heart."""
    count = len(column.levels or ())
    if not NEARLY_ALL * MANY < count <= MOST_LEVELS:
        return
    n_rows = np.count_nonzero(~column.gaps)
    if n_rows > MANY and count >= NEARLY_ALL * n_rows:
        raise BadValueError(
            f"Column {column.name!r} has {count:,} different texts in {n_rows:,} rows, as an "
            f"identifier or free text would, and a tree would only learn those rows by heart. Pass "
            f"ignore=[{column.name!r}], or nominal=[{column.name!r}] if its values are levels."
        )
