"""Works out from a table's first lines how its cells are separated, and where its header is."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ._cells import fold, is_missing_number, is_value, tidy
from ._records import UnclosedQuote, records

# Of two that fit equally well the earlier wins: commas also turn up in text and in numbers.
DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
_SAMPLED_ROWS = 200
_JUDGED_CELLS = 20_000
_MOST_TITLES = 50

Sample = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    first_line: int
    """The line of the header, or of the first row if there is none."""
    has_header: bool
    names: list[str]
    """One for each column; empty where the header gives none."""
    has_title: bool


def sniff(head: str, expected: Collection[str] = ()) -> Layout | None:
    """The layout, or None if there is no row. `expected` are names that the header should have."""
    declared = re.match(r'\s*"?sep=(.)"?[,;\t]*\n', head, re.IGNORECASE)
    if declared and declared[1] in DELIMITERS:
        delimiter = declared[1]
    else:
        fits = {each: _fit(_sample(head, each)) for each in DELIMITERS if each != " "}
        delimiter = max(fits, key=fits.__getitem__) if any(fits.values()) else ","
        if not any(fits.values()) and _is_spaced(_sample(head, " ")):
            delimiter = " "
    sample = _sample(head, delimiter)
    if not sample:
        return None
    rows = [cells for _, cells in sample]
    at, has_header = _find_header(rows, {fold(name) for name in expected})
    first = rows[at]
    # A separator at the end of every line makes no column.
    width = min(len(first), max(map(filled_width, rows[at:])))
    names = [tidy(cell) if has_header else "" for cell in first[:width]]
    names[0] = names[0].removeprefix("# ")
    return Layout(delimiter, sample[at][0], has_header, names, has_title=at > 0)


def filled_width(cells: list[str]) -> int:
    """How many cells there are up to the last that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _sample(head: str, delimiter: str) -> Sample:
    sample: Sample = []
    # The head can end within a quoted cell; a real fault is reported when the rows are read.
    with suppress(UnclosedQuote):
        for record in islice(records(io.StringIO(head), delimiter), _SAMPLED_ROWS):
            sample.append(record)
    return sample


def _fit(sample: Sample) -> int:
    """How many rows agree on a width of two or more."""
    widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
    return max(widths.values(), default=0)


def _is_spaced(sample: Sample) -> bool:
    return _fit(sample) > len(sample) / 2 and any(map(is_value, sample[-1][1]))


def _find_header(rows: list[list[str]], expected: set[str]) -> tuple[int, bool]:
    """The first row of the table, and whether it is a header."""
    if expected:
        for at, cells in enumerate(rows[:_MOST_TITLES]):
            if len(cells) > 1 and expected <= {fold(cell.removeprefix("# ")) for cell in cells}:
                return at, True

    # The later rows are data, however long the title is.
    later = rows[len(rows) // 2 :]
    width = Counter(map(len, reversed(later))).most_common(1)[0][0]
    body = [cells for cells in later if len(cells) == width][-max(3, _JUDGED_CELLS // width) :]
    columns = [
        [cell for cell in each if not is_missing_number(cell)] for each in zip(*body, strict=True)
    ]
    numeric = [at for at, each in enumerate(columns) if 2 * sum(map(is_value, each)) > len(each)]

    def is_data(cells: list[str]) -> bool:
        known = [
            cells[at] for at in numeric if at < len(cells) and not is_missing_number(cells[at])
        ]
        return len(cells) >= width and bool(known) and all(map(is_value, known))

    def breadth(at: int) -> int:
        return len({fold(cell) for cell in rows[at]} - {""})

    used = sum(map(bool, columns))
    leading = range(min(len(rows), _MOST_TITLES))
    wide = [at for at in leading if 2 * sum(bool(cell.strip()) for cell in rows[at]) > used] or [0]
    if not numeric:
        return next((at for at in wide if len(rows[at]) >= width), wide[0]), True
    first_data = next((at for at in wide if is_data(rows[at])), None)
    above = [at for at in wide if first_data is None or at < first_data]
    if above:
        return max(above, key=breadth), True
    at = next(at for at in leading if is_data(rows[at]))
    if at and len(rows[at - 1]) >= width and breadth(at - 1) > 1:
        return at - 1, True
    return at, _counts_up(rows[at])


def _counts_up(cells: list[str]) -> bool:
    """Whether this is the header that pandas gives to unnamed columns: 0, 1, 2, …"""
    names = [cell.strip() for cell in cells if cell.strip()]
    return len(names) > 2 and names == [str(number) for number in range(len(names))]
