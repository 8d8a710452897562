"""The tables that treealg reports in."""

import html
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import field, frozen
lazy import pandas
lazy import polars

from treealg.core.plain import is_number, plain_tuple, show_number
from treealg.runtime.bulk import many
from treealg.runtime.errors import BadValueError, counted, unknown

PRINTED_ROWS = 200
"""A longer table prints its first and last rows."""


def _cell(value: object) -> str:
    if isinstance(value, float):
        return show_number(round(value, 4)) if abs(value) >= 0.01 else show_number(value, 3)
    if isinstance(value, tuple):
        return f"({', '.join(map(_cell, value))}{',' * (len(value) == 1)})"
    if hasattr(value, "n_leaves") or hasattr(value, "predict"):  # A model would fill the page.
        return f"<{type(value).__name__}>"
    text = "" if value is None else str(value)
    return text if text.isprintable() else repr(text)


def _width(text: str) -> int:
    seen = (character for character in text if not unicodedata.combining(character))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in seen)


def _rows(rows: Iterable[Iterable[Any]]) -> tuple[tuple[Any, ...], ...]:
    return tuple(map(plain_tuple, rows))


@frozen(repr=False)
class Table:
    """Named columns of plain values. It prints well, and converts to a data frame.

    `table["name"]` is a column, and iterating gives each row as a dict.

    >>> table = ta.Table(["name", "score"], [["first", 0.5], ["second", 1 / 3]])
    >>> table
    name     score
    first      0.5
    second  0.3333
    >>> table["name"], table.to_pandas().shape
    (('first', 'second'), (2, 2))
    """

    columns: tuple[str, ...] = field(converter=plain_tuple)
    rows: tuple[tuple[Any, ...], ...] = field(converter=_rows)

    def __attrs_post_init__(self) -> None:
        if widths := set(map(len, self.rows)) - {len(self.columns)}:
            raise BadValueError(
                f"Each row needs a value for each of {counted(len(self.columns), 'column')}, and "
                f"one has {min(widths)}. Use None for an empty cell."
            )

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row)) for row in self.rows)

    def __getitem__(self, name: str) -> tuple[Any, ...]:
        if name not in self.columns:
            raise unknown("column", name, self.columns)
        position = self.columns.index(name)
        return tuple(row[position] for row in self.rows)

    def to_dict(self) -> Mapping[str, list[Any]]:
        """The columns as lists, which every data frame library accepts."""
        return {name: list(self[name]) for name in self.columns}

    def to_pandas(self) -> Any:
        """The table as a pandas data frame."""
        return pandas.DataFrame(self.to_dict())

    def to_polars(self) -> Any:
        """The table as a Polars data frame."""
        return polars.DataFrame(self.to_dict(), strict=False)

    def _printed(self) -> list[Sequence[str]]:
        rows, half = self.rows, PRINTED_ROWS // 2
        if len(rows) > PRINTED_ROWS:
            rows = (*rows[:half], ("...",) * len(self.columns), *rows[-half:])
        return [list(map(_cell, row)) for row in (self.columns, *rows)]

    def __repr__(self) -> str:
        columns = []
        for position, cells in enumerate(zip(*self._printed())):
            width = max(map(_width, cells))
            right = any(is_number(row[position]) for row in self.rows[:PRINTED_ROWS])
            gaps = [" " * (width - _width(cell)) for cell in cells]
            columns.append([gap + cell if right else cell + gap for gap, cell in zip(gaps, cells)])
        lines = ["  ".join(cells).rstrip() for cells in zip(*columns)]
        return "\n".join(lines + [f"[{len(self):,} rows]"] * (len(self) > PRINTED_ROWS))

    def _repr_html_(self) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        header, *body = self._printed()
        return f"<table>{row(header, 'th')}{''.join(row(cells, 'td') for cells in body)}</table>"


def plain_table(columns: tuple[str, ...], rows: Iterable[tuple[Any, ...]]) -> Table:
    """`Table(columns, rows)` for cells that are plain already, without a look inside each."""
    return many(Table, 1, [columns], [tuple(rows)])[0]
