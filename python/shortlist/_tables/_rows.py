"""Streams the rows of a CSV or TSV file, however it was saved."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._textio import TextFile, counted, quote
from ._cells import fold, is_value, tidy
from ._layout import DELIMITERS, filled_width, sniff
from ._records import Lines, UnclosedQuote, records
from ._table import CELL

_FOOTER = re.compile(r"```|\(\d+ rows?(?: affected)?\)|# .*")
_RULE = re.compile(r"^[^\w\n]++$", re.MULTILINE)
_MOST_REMEMBERED = 10_000
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?|summe:?|gesamt:?")

Row: TypeAlias = tuple[int, list[str]]
"""A line number, and a cell for each column."""


@dataclass(frozen=True)
class Block:
    """Consecutive rows: the line of each, and each column's cells, joined by `CELL`."""

    lines: NDArray[np.int64]
    columns: list[str]


class Rows:
    """A table's column `names` and, by iterating once, each row's line number and cells.

    Every row has one cell for each name, as written: `_cells` says what a cell means. Titles,
    blank rows, repeats of the header and a last row of totals are passed over.

    `expected` are names that the header should have, which helps to find it under a title. With
    `may_be_cut`, a last line that has no line end is skipped with a warning if it has too few
    cells, or if its last cell looks like the start of one above it.
    """

    def __init__(
        self, text: TextFile, expected: Collection[str] = (), *, may_be_cut: bool = False
    ) -> None:
        self._messages, self._may_be_cut = text.messages, may_be_cut
        self._lines = Lines(text.chunks())
        self._last_cells: set[str] = set()
        layout = sniff(text.head, expected)
        if layout is None:
            if '"' in text.head:
                raise self._unclosed(text.head.count("\n", 0, text.head.index('"')) + 1)
            raise text.messages.error("it is empty; check the export that wrote it")
        self.layout = layout
        self.names = [name or f"column {at}" for at, name in enumerate(layout.names, 1)]
        if layout.has_title:
            self._messages.note(f"the table starts on line {layout.first_line}")
        if layout.units_line is not None:
            self._messages.note(f"line {layout.units_line} gives units")
        if not layout.has_header:
            self._messages.note("there is no header")

    def __iter__(self) -> Iterator[Row]:
        return (row for row in self._read(in_bulk=False) if not isinstance(row, Block))

    def in_bulk(self) -> Iterator[Row | Block]:
        """In place of iterating: the same rows, with each long run of plain ones as a block."""
        return self._read(in_bulk=True)

    def _read(self, *, in_bulk: bool) -> Iterator[Row | Block]:
        # One row is held back, since only the last can be a total.
        last: Row | Block | None = None
        total_is_a_value = False
        for row in self._whole_rows():
            items: Iterable[Row | Block] = (row,)
            for item in chain(items, self._lines.take(self._split)) if in_bulk else items:
                if last is not None:
                    total_is_a_value = total_is_a_value or _is_total(last)
                    yield last
                last = item
        if isinstance(last, tuple) and _is_total(last) and not total_is_a_value:
            self._messages.warn(f"skipped the row of totals on line {last[0]}")
        elif last is not None:
            yield last

    def _split(self, chunk: str) -> Block | None:
        """The chunk's rows, unless one could be more than a plain row of cells."""
        split = _core.split_columns(chunk, self.layout.delimiter, len(self.names))
        if split is None:
            return None
        offsets, columns = split
        if self._may_have_furniture(chunk, columns):
            return None
        return Block(offsets + self._lines.number + 1, columns)

    def _may_have_furniture(self, chunk: str, columns: list[str]) -> bool:
        """Each search rules out most chunks at once, and only then are cells looked at."""
        firsts, names = columns[0].lower(), self.layout.names
        has_word = not firsts.isascii() or any(letter in firsts for letter in "ts")
        if has_word and any(_is_total((0, [cell])) for cell in set(firsts.split(CELL))):
            return True
        is_named = self.layout.has_header and not is_value(names[0])
        if is_named and _may_hold(columns[0], names[0]) and _may_hold(columns[-1], names[-1]):
            ends = set(zip(columns[0].split(CELL), columns[-1].split(CELL), strict=True))
            if any((tidy(first), tidy(last)) == (names[0], names[-1]) for first, last in ends):
                return True
        return "--" in columns[len(columns) // 2] and _RULE.search(chunk) is not None

    def _whole_rows(self) -> Iterator[Row]:
        layout, width = self.layout, len(self.names)
        start = layout.first_line + layout.has_header
        try:
            for line, cells in records(self._lines, layout.delimiter):
                if line < start or line == layout.units_line or self._is_furniture(cells):
                    continue
                if len(cells) == width and self._may_be_cut and self._ends_too_soon(cells[-1]):
                    self._warn_of_cut(line)
                elif len(cells) == width:
                    yield line, cells
                elif len(cells) > width >= filled_width(cells):
                    yield line, cells[:width]
                elif len(cells) < width and self._may_be_cut and not self._lines.ended:
                    self._warn_of_cut(line)
                else:
                    raise self._ragged(line, cells)
        except UnclosedQuote as error:
            if not self._may_be_cut or self._lines.ended or error.line < self._lines.number:
                raise self._unclosed(error.line) from None
            self._warn_of_cut(error.line)

    def _ends_too_soon(self, last_cell: str) -> bool:
        """A number that has only lost some digits cannot be told from a whole one."""
        above = self._last_cells
        if self._lines.ended:
            if len(above) < _MOST_REMEMBERED:
                above.add(last_cell)
            return False
        unusual = last_cell not in above and not is_value(last_cell)
        return self._messages.is_cut or (
            unusual and any(cell.startswith(last_cell) for cell in above)
        )

    def _is_furniture(self, cells: list[str]) -> bool:
        """Whether this is the header again, a rule, a comment or a footer."""
        first, names = cells[0].strip(), self.layout.names
        like_header = first.removeprefix("\ufeff") == names[0] and not is_value(first)
        if like_header and list(map(tidy, cells[: len(names)])) == names:
            return True
        if len(cells) < len(names) and _FOOTER.fullmatch(first):
            return True
        return "--" in cells[len(cells) // 2] and not "".join(cells).strip("-=:+ ")

    def _warn_of_cut(self, line: int) -> None:
        self._messages.warn(f"skipped line {line}, the last, which is cut short")

    def _ragged(self, line: int, cells: list[str]) -> ValueError:
        width = len(self.names)
        cure = (
            f"quote any cell that holds a {DELIMITERS[self.layout.delimiter]}"
            if len(cells) > width
            else "complete the row or remove it"
        )
        is_first = self.layout.has_header and line == self.layout.first_line + 1
        if is_first and len(cells) == width + 1:
            cure += ", or give row names a heading, as R's write.table does with col.names=NA"
        return self._messages.error(
            f"the row that starts {quote(cells[0])} has {counted(len(cells), 'cell')}, but line "
            f"{self.layout.first_line} has {width}; {cure}",
            line,
        )

    def _unclosed(self, line: int) -> ValueError:
        return self._messages.error(
            'a quote opens here and is not closed properly; close it, and write "" for a quote '
            "within a cell",
            line,
        )


def _may_hold(cells: str, name: str) -> bool:
    return all(letter in cells for letter in name if letter.isascii() and letter != " ")


def _is_total(row: Row | Block) -> bool:
    if isinstance(row, Block):
        return False
    first = row[1][0]
    return len(first) < 16 and _TOTAL.fullmatch(fold(first)) is not None
