"""Splits lines into records of cells, by the standard `csv` module wherever there are quotes."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import util
from itertools import chain
from typing import Any, TypeVar

from .._textio import LONGEST_LINE, count_lines

_Taken = TypeVar("_Taken")


def _own_csv() -> Any:
    """A private instance of the module, since its limit on a cell is otherwise the process's."""
    spec: Any = util.find_spec("_csv")
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_LINE)
    return module


csv = _own_csv()


class UnclosedQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


class Lines:
    """Counted lines, out of chunks of whole lines. Those not yet read can be taken in bulk."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._chunk = io.StringIO()
        self._is_fresh = True
        self._returned: list[str] = []
        self.number = 0
        """That of the last line read."""
        self.ended = True
        """Whether that line had a line end."""

    def read(self) -> str:
        """The next line, or "" at the end."""
        line = self._returned.pop() if self._returned else self._chunk.readline()
        while not line and (chunk := next(self._chunks, None)) is not None:
            self._chunk, self._is_fresh = io.StringIO(chunk), True
            line = self._chunk.readline()
        if line:
            self.number, self.ended = self.number + 1, line.endswith("\n")
        return line

    def unread(self, lines: list[str]) -> None:
        if lines:
            self._returned.extend(reversed(lines))
            self.number, self.ended = self.number - len(lines), True

    def take(self, split: Callable[[str], _Taken | None]) -> Iterator[_Taken]:
        """What `split` makes of each chunk, up to one that it declines, which is left to `read`."""
        if self._returned or not self._is_fresh:
            return
        for chunk in filter(None, chain([self._chunk.read()], self._chunks)):
            if (taken := split(chunk)) is None:
                self._chunk, self._is_fresh = io.StringIO(chunk), False
                return
            self.number += count_lines(chunk)
            yield taken


def records(lines: Lines, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank, with the line on which it starts. A space means any blanks."""
    taken: list[str] = []
    spans_lines = True

    def following() -> Iterator[str]:
        yield taken[0]
        while spans_lines and (more := lines.read()):
            taken.append(more)
            yield more

    while line := lines.read():
        start = lines.number
        if '"' not in line:
            cells = line.split() if delimiter == " " else line.removesuffix("\n").split(delimiter)
        else:
            taken[:] = [line]
            try:
                cells = _parse(following(), delimiter, strict=True)
                if delimiter == "\t" and _are_rows(taken, len(cells)):
                    raise csv.Error
            except csv.Error:
                if delimiter == "\t":
                    # Tab-separated files often quote nothing, and then a quote is only text.
                    cells, spans_lines = line.removesuffix("\n").split("\t"), False
                    lines.unread(taken[1:])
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
    cells: list[str] = next(
        csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)
    )
    return cells


def _loosely(line: str, delimiter: str) -> list[str] | None:
    """A line whose quotes are escaped by backslashes, or have text after them."""
    with suppress(csv.Error):
        return _parse([line], delimiter, strict=True, escapechar="\\")
    cells = _parse([line.removesuffix("\n") + "\n"], delimiter)
    return None if cells[-1].endswith("\n") else cells
