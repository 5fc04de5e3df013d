"""Reads a column of cells as numbers, if that is what it holds."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .._textio import option
from ._cells import decimal_mark, is_missing_number, is_value, number, truth
from ._table import Column

MAX_VALUE = 1e30
_COULD_BE_THOUSANDS = re.compile(r"[^.]*|\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*")
_DIGIT = re.compile(r"\d")
_PLAIN = {
    mark: re.compile(rf"\s*+[-+]?(?=[{mark}\d])\d*+[{mark}]?\d*+(?:[eE][-+]?\d++)?\s*+")
    for mark in ".,"
}
_USUAL_GAPS = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None"}

Refuse = Callable[[str, str], ValueError]
"""Makes the error for a cell, given the cell and what is wrong with it."""


@dataclass(frozen=True)
class Decimal:
    """What is known of a file's decimal mark."""

    given: str | None = None
    """The user's word, which holds for every number."""
    likely: str | None = None
    """What the other columns show, for numbers such as 1,234 and 1.234."""
    semicolons: bool = False
    """Semicolons between cells make 1,234 a fraction, but say nothing of 1.234."""


def read_numbers(cells: list[str], decimal: Decimal, refuse: Refuse) -> NDArray[np.float64] | None:
    """The numbers, with NaN where missing; None for a column of words."""
    values = _plainly(cells, decimal)
    if values is None:
        meanings = _meanings(Counter(cells), decimal, refuse)
        if meanings is None:
            return None
        values = np.fromiter(map(meanings.__getitem__, cells), np.float64, len(cells))
    huge = np.flatnonzero(np.abs(values) > MAX_VALUE)
    if len(huge):
        raise refuse(cells[huge[0]], "is infinite or beyond ±1e30; correct it")
    return values


def plain_numbers(column: Column, decimal: Decimal) -> NDArray[np.float64] | None:
    """What `read_numbers` would give, if that can be found without a look at each cell."""
    # Where other columns have decimal commas, the point in 1.234 may group thousands.
    if (decimal.given or decimal.likely) != "," and (values := column.plain_numbers()) is not None:
        return values
    mark = decimal.given or decimal_mark(column.first_cells(50)) or decimal.likely
    return column.plain_numbers(mark or ".")


def mark_of(cells: Collection[str], decimal: Decimal) -> str:
    """The decimal mark with which `read_numbers` reads these distinct cells."""
    by_default = "," if decimal.semicolons and any("," in cell for cell in cells) else "."
    return decimal.given or decimal_mark(islice(cells, 2000)) or decimal.likely or by_default


def spelling(cells: Collection[str], decimal: Decimal, *, has_strings: bool) -> str | None:
    """Their decimal mark, if pandas would hand over these numbers as strings, as it does $12.

    `has_strings` says that the file has them as strings.
    """
    if not any(map(_DIGIT.search, cells)):
        # Yes and no need no record, unless a word such as `unknown` is a gap among them.
        gaps = (cell for cell in cells if cell.strip().isalpha() and cell not in _USUAL_GAPS)
        return "." if any(map(is_missing_number, gaps)) else None
    mark = mark_of(cells, decimal)
    others = (cell for cell in cells if not _PLAIN[mark].fullmatch(cell))
    return mark if has_strings or any(cell not in _USUAL_GAPS for cell in others) else None


def _plainly(cells: list[str], decimal: Decimal) -> NDArray[np.float64] | None:
    """The fast way, for columns of what `float` reads and of gaps."""
    text = "\0".join(cells)
    if "_" in text:
        return None
    if "." in text:
        thousands = decimal.likely == "," and all(map(_COULD_BE_THOUSANDS.fullmatch, cells))
        if decimal.given == "," or thousands:
            return None
    elif "," in text:
        if (decimal.given or decimal_mark(cells[:50])) != ",":
            return None
        cells = text.replace(",", ".").split("\0")
    for read in (float, _float_or_gap):
        with suppress(ValueError):
            return np.fromiter(map(read, cells), np.float64, len(cells))
    return None


def _float_or_gap(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        if is_missing_number(cell):
            return math.nan
        raise


def _meanings(counts: Counter[str], decimal: Decimal, refuse: Refuse) -> dict[str, float] | None:
    """The number that each distinct cell stands for."""
    if sum(not is_value(cell) for cell in islice(counts, 200)) > 150:
        return None
    meanings = {cell: math.nan for cell in counts if len(cell) < 40 and is_missing_number(cell)}
    known = [cell for cell in counts if cell not in meanings]
    if all(truth(cell) is not None for cell in known) and not any("," in cell for cell in known):
        return meanings | {cell: float(bool(truth(cell))) for cell in known}

    marks = [decimal.given] if decimal.given else [".", ","]
    readings = {
        cell: {mark: value for mark in marks if (value := number(cell, mark)) is not None}
        if _DIGIT.search(cell) or "inf" in cell.lower()
        else {}
        for cell in known
    }
    words = [cell for cell in known if not readings[cell]]
    if words:
        if _is_text(counts, known, words):
            return None
        raise refuse(words[0], "is not a number like the rest; correct it, leave it empty")

    shown = {next(iter(reading)) for reading in readings.values() if len(reading) == 1}
    mark = shown.pop() if len(shown) == 1 else None if shown else decimal.likely
    for cell, reading in readings.items():
        if len(set(reading.values())) == 1:
            meanings[cell] = next(iter(reading.values()))
        elif mark is not None:
            meanings[cell] = reading[mark]
        elif not shown and ("," not in cell or decimal.semicolons):
            meanings[cell] = reading["," if "," in cell else "."]
        else:
            raise refuse(
                cell,
                f"could be {reading['.']:g} or {reading[',']:g}; give the decimal mark, as in "
                f"{option('decimal', '.')}",
            )
    return meanings


def _is_text(counts: Counter[str], known: list[str], words: list[str]) -> bool:
    """Whether the words are too regular a part of the column to be slips among numbers."""
    wordy = sum(counts[word] for word in words)
    share = wordy / sum(counts[cell] for cell in known)
    codes = len(words) >= 10 and share >= 0.1
    grades = len(known) <= 12 and wordy >= 3 and share >= 0.02
    return share > 0.5 or codes or grades
