"""Splits lines into records of cells, by the standard `csv` module wherever there are quotes."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

_LONGEST_CELL = 2**31 - 1


class UnclosedQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def records(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank, with the line on which it starts. A space means any blanks."""
    # The limit is the whole process's, and its default is shorter than many documents.
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = iter(lines)
    held: list[str] = []
    taken: list[str] = []
    spans_lines = True
    number = 0

    def following() -> Iterator[str]:
        yield taken[0]
        while spans_lines and (more := next(lines, None)) is not None:
            taken.append(more)
            yield more

    while (line := held.pop() if held else next(lines, None)) is not None:
        number += 1
        start = number
        if '"' not in line:
            cells = line.split() if delimiter == " " else line.removesuffix("\n").split(delimiter)
        else:
            taken[:] = [line]
            try:
                cells = _parse(following(), delimiter, strict=True)
                if delimiter == "\t" and _are_rows(taken, len(cells)):
                    raise csv.Error
                number += len(taken) - 1
            except csv.Error:
                if delimiter == "\t":
                    # Tab-separated files often quote nothing, and then a quote is only text.
                    cells, spans_lines = line.removesuffix("\n").split("\t"), False
                    held.extend(reversed(taken[1:]))
                elif len(taken) > 1 or (loose := _loosely(line, delimiter)) is None:
                    raise UnclosedQuote(start) from None
                else:
                    cells = loose
        if any(map(str.strip, cells)):
            yield start, cells


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether what passed for one record is whole rows, joined by two stray quotes."""
    return len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines)


def _parse(lines: Iterable[str], delimiter: str, **dialect: Any) -> list[str]:
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect))


def _loosely(line: str, delimiter: str) -> list[str] | None:
    """A line whose quotes are escaped by backslashes, or have text after them."""
    with suppress(csv.Error):
        return _parse([line], delimiter, strict=True, escapechar="\\")
    cells = _parse([line.removesuffix("\n") + "\n"], delimiter)
    return None if cells[-1].endswith("\n") else cells
