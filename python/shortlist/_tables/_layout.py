"""Works out from a table's first lines how its cells are separated, and where its header is."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ._cells import fold, is_missing_number, is_packed_slate, is_value, tidy, truth
from ._records import Lines, UnclosedQuote, records

# Of two that fit equally well the earlier wins: commas also turn up in text and in numbers.
DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
_SAMPLED_ROWS = 200
_JUDGED_CELLS = 20_000
_MOST_TITLES = 50
_UNIT = re.compile(r"\(.+\)|\[.+\]|-")

Sample = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    first_line: int
    """The line of the header, or of the first row if there is none."""
    units_line: int | None
    """The line of a row of units below the header."""
    has_header: bool
    names: list[str]
    """One for each column; empty where the header gives none."""
    has_title: bool


def sniff(head: str, expected: Collection[str] = ()) -> Layout | None:
    """The layout, or None if there is no row. `expected` are names that the header should have."""
    wanted = {fold(name) for name in expected}
    declared = re.match(r'\s*"?sep=([\t;,| ])"?[,;\t]*\n', head, re.IGNORECASE)
    delimiter = declared[1] if declared else _delimiter(head, wanted)
    sample = _sample(head, delimiter)
    if not sample:
        return None
    rows = [cells for _, cells in sample]
    at, has_header = _find_header(rows, wanted)
    first = rows[at]
    # A separator at the end of every line makes no column.
    width = min(len(first), max(map(filled_width, rows[at:])))
    names = [tidy(cell) if has_header else "" for cell in first[:width]]
    names[0] = names[0].removeprefix("# ")
    has_units = has_header and _are_units(rows[at + 1 : at + 3])
    units_line = sample[at + 1][0] if has_units else None
    return Layout(delimiter, sample[at][0], units_line, has_header, names, has_title=at > 0)


def filled_width(cells: list[str]) -> int:
    """How many cells there are up to the last that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _delimiter(head: str, expected: set[str]) -> str:
    samples = {each: _sample(head, each) for each in DELIMITERS}
    spaced = samples.pop(" ")
    scores = {
        each: (_row_with([cells for _, cells in sample], expected) is not None, _fit(sample))
        for each, sample in samples.items()
    }
    best = max(scores, key=scores.__getitem__)
    if not scores[best][0] and {fold(head.partition("\n")[0])} == expected:
        return "\t"  # One column, whose cells may hold any of the others.
    if scores[best][1]:
        return best
    return " " if _fit(spaced) > len(spaced) / 2 and any(map(is_value, spaced[-1][1])) else ","


def _sample(head: str, delimiter: str) -> Sample:
    sample: Sample = []
    # The head can end within a quoted cell; a real fault is reported when the rows are read.
    with suppress(UnclosedQuote):
        for record in islice(records(Lines([head]), delimiter), _SAMPLED_ROWS):
            sample.append(record)
    return sample


def _fit(sample: Sample) -> int:
    """How many rows agree on a width of two or more, with no row of another table between."""
    widths: Counter[int] = Counter()
    best = 0
    for _, cells in sample:
        if len(cells) > 1:
            widths[len(cells)] += 1
            best = max(best, widths[len(cells)])
        elif re.search("[\t;,|]", cells[0]):
            widths.clear()
    return best


def _row_with(rows: list[list[str]], names: set[str]) -> int | None:
    """The first row of several cells that has all these names, if there are any."""
    for at, cells in enumerate(rows[:_MOST_TITLES] if names else []):
        if len(cells) > 1 and names <= {fold(cell.removeprefix("# ")) for cell in cells}:
            return at
    return None


def _find_header(rows: list[list[str]], expected: set[str]) -> tuple[int, bool]:
    """The first row of the table, and whether it is a header."""
    if (named := _row_with(rows, expected)) is not None:
        return named, True
    if any(map(is_packed_slate, rows[0])):
        return 0, False

    # The later rows are data, however long the title is.
    later = rows[len(rows) // 2 :]
    width = Counter(map(len, reversed(later))).most_common(1)[0][0]
    body = [cells for cells in later if len(cells) == width][-max(3, _JUDGED_CELLS // width) :]
    columns = [
        [cell for cell in each if not is_missing_number(cell)] for each in zip(*body, strict=True)
    ]
    numeric = [at for at, each in enumerate(columns) if 2 * sum(map(is_value, each)) > len(each)]
    binary = [at for at in numeric if all(truth(cell) is not None for cell in columns[at])]

    def is_data(cells: list[str]) -> bool:
        known = [
            cells[at] for at in numeric if at < len(cells) and not is_missing_number(cells[at])
        ]
        values = sum(map(is_value, known))
        if len(cells) < width or 2 * values <= len(known):
            return False
        # A header may name columns by numbers, but not every 0/1 column by 0 or 1.
        flagged = bool(binary) and all(truth(cells[at]) is not None for at in binary)
        return values == len(known) or flagged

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


def _are_units(rows: list[list[str]]) -> bool:
    """Whether the first of two rows has only dashes and bracketed words, above numbers."""
    if len(rows) < 2:
        return False
    return all(
        _UNIT.fullmatch(unit.strip()) and not is_value(unit) and is_value(below)
        for unit, below in zip(*rows, strict=False)
        if unit.strip()
    )


def _counts_up(cells: list[str]) -> bool:
    """Whether this is the header that pandas gives to unnamed columns: 0, 1, 2, …"""
    names = [cell.strip() for cell in cells if cell.strip()]
    return len(names) > 2 and names == [str(number) for number in range(len(names))]
