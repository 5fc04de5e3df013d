"""Lines and tables for a terminal. Whatever they hold is escaped, so it cannot act on it."""

import contextlib
import os
import sys
import unicodedata
from collections.abc import Collection, Sequence

from .._textio import Messages, printable


def say(line: str = "", *, bold: bool = False) -> None:
    """A line of the result, on standard output."""
    line = printable(line)
    print(f"\x1b[1m{line}\x1b[0m" if bold and _has_colour() else line)


def note(line: str) -> None:
    """A line about the run, on standard error. The run goes on if that is closed."""
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            print(printable(line), file=sys.stderr)


def warn(line: str) -> None:
    note(f"shortlist: warning: {line}")


def tell(messages: Messages) -> None:
    """A reader's notes, and then its warnings."""
    for line in messages.notes:
        note(line)
    for line in dict.fromkeys(messages.warnings):
        warn(line)


def table(rows: Sequence[Sequence[str]], *, left: Collection[int] = (0,)) -> None:
    """Aligned columns under a first row of headings. Those in `left` are text, the rest numbers."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for at, row in enumerate(cells):
        padded = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - _width(cell))
            padded.append(cell + gap if column in left else gap + cell)
        say("  ".join(padded).rstrip(), bold=at == 0)


def _width(text: str) -> int:
    """The cells of a terminal that the text takes."""
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)


def _has_colour() -> bool:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb"
    return not plain and sys.stdout is not None and sys.stdout.isatty()
