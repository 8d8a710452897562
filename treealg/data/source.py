"""A table of any kind, as named columns that are read on demand."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched, chain
from numbers import Integral
from typing import Any

import numpy as np
from attrs import frozen

from treealg.core.schema import require_distinct
from treealg.data.cells import tidied
from treealg.data.columns import Column
from treealg.runtime.arrays import Array, Flags
from treealg.runtime.errors import BadValueError, unknown

SHORT = 4096
"""With fewer rows than this, a call for each column costs more than a copy of the table."""

_CELLS_AT_ONCE = 2**18

UNREAD = object()
"""Stands for a cell that only reading its column can tell."""


def column_name(name: object) -> str:
    """A column's name as text. Columns that only have a position are x0, x1 and so on."""
    if type(name) is str:
        return name
    return f"x{name}" if isinstance(name, Integral) else str(name)


def column_names(names: Any) -> list[str]:
    """No name, one or several, as a list."""
    if isinstance(names, str) or not hasattr(names, "__iter__"):
        return [] if names is None else [column_name(names)]
    return list(map(column_name, names))


@frozen(eq=False)
class Source:
    """`read` gives the column at a position. The next two are shortcuts, and may give None.

    `block` gives the columns at some positions as one array, if they are plainly numbers.
    `first_row` gives each column's first cell.
    `may_hold` says whether values that come beside the table could be one of its columns.
    `several` reads columns, given their names and positions, faster than `read` would.
    """

    names: Sequence[str]
    n_rows: int
    read: Callable[[int, str], Column]
    block: Callable[[Sequence[int]], Array | None] = lambda positions: None
    first_row: Callable[[], Sequence[Any] | None] = lambda: None
    may_hold: Callable[[Any], bool] = lambda values: False
    several: Callable[[dict[str, int]], list[Column]] | None = None

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each column is."""
        positions = dict(zip(self.names, range(len(self.names))))
        if len(positions) < len(self.names):
            require_distinct("column names", self.names)
        return positions

    def position(self, name: str) -> int:
        """Where a column is, or an error with the nearest name."""
        if name not in self.positions:
            raise unknown("column", name, self.names)
        return self.positions[name]

    def column(self, name: str) -> Column:
        """Read one column."""
        return self.read(self.position(name), name)

    def batches(self, names: Sequence[str]) -> Iterator[list[Column]]:
        """Read columns, as many at a time as make a small table."""
        for some in batched(names, max(_CELLS_AT_ONCE // max(self.n_rows, 1), 1), strict=False):
            if self.several:
                yield self.several({name: self.position(name) for name in some})
            else:
                yield list(map(self.column, some))

    def columns(self, names: Sequence[str]) -> Iterable[Column]:
        """Read columns as they are used."""
        return chain.from_iterable(self.batches(names))

    def filled_rows(self, names: Sequence[str], targets: Sequence[Column]) -> Flags | None:
        """Which rows have a value among the targets or these columns, or None if all have."""
        empty = targets[0].gaps
        if not np.count_nonzero(empty):
            return None
        for column in chain(targets, map(tidied, self.columns(names))):
            empty = empty & column.gaps
        if empty.all():
            raise BadValueError(
                f"The table has no rows but {len(empty):,} empty ones. Give it some."
            )
        return ~empty

    def numbers(self, names: Sequence[str]) -> Array | None:
        """These columns as `(rows, names)` numbers, if they can be had so at once."""
        return self.block(list(map(self.position, names))) if names else None

    def first_cells(self, names: tuple[str, ...]) -> Sequence[Any]:
        """The first cell of each of these columns, or UNREAD."""
        try:
            row = self.first_row() if self.n_rows else None
        except OverflowError, ValueError:
            # Frames hold some values, such as dates after 9999, that Python cannot.
            row = None
        if row is None:
            return [UNREAD] * len(names)
        if names == tuple(self.names):
            return row
        return [row[self.position(name)] for name in names]
