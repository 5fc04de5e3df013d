"""Reads labels from a table's 0/1 columns."""

from __future__ import annotations

import numpy as np

from .._tables import ITEM, TICKS, Column, Table, fold, is_missing_number, number, truth
from .._textio import Messages, option, quote
from ._labels import Labels
from ._names import joined

_NO, _YES, _BLANK, _MINUS, _UNKNOWN, _OTHER = range(6)


def is_binary(column: Column) -> bool:
    meanings = set()
    for cell in set(column.present()):
        meanings.add(_meaning(cell))
        if _OTHER in meanings:
            return False
    return bool(meanings & {_NO, _YES})


def read_flags(table: Table, columns: list[Column], messages: Messages) -> Labels:
    """Where no cell at all says 0, a blank or −1 does. Otherwise a blank is unknown."""
    count = len(table.lines)
    met: set[int] = set()
    every = np.arange(count)
    answers, unknown = np.zeros(count, np.int64), np.zeros(count, bool)
    relevant = []
    minus = None
    for column in columns:
        cells, rows = column.present(), column.rows()
        rows = every if rows is None else rows
        meanings = {cell: _meaning(cell) for cell in set(cells)}
        met.update(meanings.values())
        codes = np.fromiter(map(meanings.__getitem__, cells), np.uint8, len(cells))
        if _OTHER in met:
            at = int(np.argmax(codes == _OTHER))
            problem = _not_a_flag(column, cells[at], meanings)
            raise messages.error(problem, int(table.lines[rows[at]]))
        if minus is None and _MINUS in met:
            minus = column.name, int(table.lines[rows[np.argmax(codes == _MINUS)]])
        relevant.append(rows[codes == _YES])
        answers[rows[codes != _BLANK]] += 1
        unknown[rows[codes == _UNKNOWN]] = True
    blank = answers < len(columns)
    if minus is not None and _NO in met:
        raise messages.error(
            f"label {quote(minus[0])} is -1 where others are 0; write 0 for no, or ? for unknown",
            minus[1],
        )
    if _YES not in met or met & {_NO, _MINUS}:
        unknown |= blank
    elif blank.any():
        messages.note("a blank label is 0")
    return Labels.by_column(joined([[column.name for column in columns]]), relevant, ~unknown)


def _meaning(cell: str) -> int:
    if (flag := truth(cell)) is not None:
        return _YES if flag else _NO
    if fold(cell) in TICKS:
        return _YES
    if is_missing_number(cell):
        return _UNKNOWN if cell.strip() else _BLANK
    return _MINUS if number(cell) == -1 else _OTHER


def _not_a_flag(column: Column, cell: str, meanings: dict[str, int]) -> str:
    problem = f"label {quote(column.name)} is {quote(cell.replace(ITEM, ' ').strip())}, not 0 or 1"
    if sum(meaning == _OTHER for meaning in meanings.values()) == 1:
        return f"{problem}; correct it, or write ? for unknown"
    return (
        f"{problem}; check which columns are the labels or, if this one names them, use "
        f"{option('tags', column.name)}"
    )
