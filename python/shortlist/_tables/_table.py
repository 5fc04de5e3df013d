"""A table's cells, kept by column until each column's type can be judged from all of it."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from .. import _core

# Text never holds a NUL once decoded, so it can separate cells. ITEM comes before each item of
# a cell that was a list.
CELL = "\0"
ITEM = "\x1f"
_MOST_LOOSE = 256


class Column:
    """Cells packed into a few long strings, which take about the room that they did in the file."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.has_strings = False
        """Whether its format tells strings from numbers, and has some of its numbers as strings."""
        self._packed: list[str] = []
        self._loose: list[str] = []
        self._rows = array("q")

    def extend(self, cells: Sequence[str]) -> None:
        """Adds the next cells of a column that has one in every row."""
        self._packed.append(CELL.join(cells))

    def extend_packed(self, cells: str) -> None:
        """Likewise, from cells that are joined by `CELL`."""
        self._packed.append(cells)

    def plain_numbers(self, decimal: str = ".") -> NDArray[np.float64] | None:
        """The cells that there are, if each is a plain number, or a gap, which gives NaN."""
        return _core.parse_numbers(self._packed + self._loose, decimal)

    def put(self, row: int, cell: str) -> None:
        """Adds a cell to a column that rows may lack."""
        if len(self._loose) == _MOST_LOOSE:
            self.extend(self._loose)
            self._loose = []
        self._loose.append(cell)
        self._rows.append(row)

    def present(self) -> list[str]:
        """The cells that there are."""
        parts = self._packed + self._loose
        return CELL.join(parts).split(CELL) if parts else []

    def rows(self) -> NDArray[np.int64] | None:
        """The row of each cell that was `put`."""
        return np.frombuffer(self._rows, np.int64) if self._rows else None

    def cells(self, count: int, absent: str = "") -> list[str]:
        """One cell for each of `count` rows."""
        present = self.present()
        if len(present) == count:
            return present
        cells = [absent] * count
        for row, cell in zip(self._rows, present, strict=True):
            cells[row] = cell
        return cells

    def first_cells(self, most: int) -> list[str]:
        runs = (run.split(CELL, most)[:most] for run in self._packed + self._loose)
        return list(islice(chain.from_iterable(runs), most))


@dataclass
class Table:
    format: str
    columns: list[Column]
    lines: NDArray[np.int64]
    """The line on which each row starts."""
    header_line: int | None
    delimiter: str | None = None
    """None where cells are not separated text."""
    left_out: list[str] = field(default_factory=list)
