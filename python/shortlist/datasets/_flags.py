"""Reads labels from a table's 0/1 columns."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from .._tables import (
    ITEM,
    TICKS,
    Column,
    Table,
    fold,
    holds_structures,
    is_missing_number,
    number,
    truth,
    vector_length,
)
from .._textio import Messages, option, quote
from ._labels import Labels
from ._names import joined
from ._refusal import refusal
from ._tags import read_tags
from ._words import read_vectors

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
    columns = [part for column in columns for part in _parts(column, table, messages)]
    met: set[int] = set()
    every = np.arange(count)
    answers, unknown = np.zeros(count, np.int64), np.zeros(count, bool)
    relevant = []
    minus = None
    for column in columns:
        rows = every if (put := column.rows()) is None else put
        codes = _codes(column)
        met.update(np.flatnonzero(np.bincount(codes)).tolist())
        if _OTHER in met:
            at = int(np.argmax(codes == _OTHER))
            problem = _not_a_flag(column, column.present()[at])
            raise messages.error(problem, int(table.lines[rows[at]]))
        if minus is None and _MINUS in met:
            minus = column.name, int(table.lines[rows[np.argmax(codes == _MINUS)]])
        relevant.append(rows[np.flatnonzero(codes == _YES)])
        if put is None:
            answers += codes != _BLANK
        else:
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


def _parts(column: Column, table: Table, messages: Messages) -> list[Column]:
    """The column or, if its cells are vectors, a column for each place in them."""
    if all(map(str.isdigit, column.first_cells(20))):
        return [column]
    cells = column.cells(len(table.lines))
    distinct = dict.fromkeys(cells)
    refuse = refusal(column.name, cells, table.lines, messages, is_feature=False)
    if not holds_structures(distinct):
        return [column]
    try:
        length = vector_length(distinct, refuse)
        if length is None:
            return [column]
        values = read_vectors(cells, length, refuse)
    except ValueError:
        # Lists of label numbers differ in length, and are for `tags`.
        if any(re.search("[2-9]", cell) for cell in distinct):
            return [column]
        raise
    if not (np.isin(values, (-1, 0, 1)) | np.isnan(values)).all():
        return [column]
    parts = [Column(f"{column.name}.{at}") for at in range(length)]
    for part, flags in zip(parts, values.T, strict=True):
        part.extend(list(map(str, flags.tolist())))
    return parts


def _codes(column: Column) -> NDArray[np.uint8]:
    values = column.plain_numbers()
    if values is not None and ((values == 0) | (values == 1)).all():
        return values.astype(np.uint8)  # _NO is 0, and _YES is 1.
    cells = column.present()
    meanings = {cell: _meaning(cell) for cell in set(cells)}
    return np.fromiter(map(meanings.__getitem__, cells), np.uint8, len(cells))


def _meaning(cell: str) -> int:
    if (flag := truth(cell)) is not None:
        return _YES if flag else _NO
    if fold(cell) in TICKS:
        return _YES
    if is_missing_number(cell):
        return _UNKNOWN if cell.strip() else _BLANK
    return _MINUS if number(cell) == -1 else _OTHER


def _not_a_flag(column: Column, cell: str) -> str:
    problem = f"label {quote(column.name)} is {quote(cell.replace(ITEM, ' ').strip())}, not 0 or 1"
    others = [each for each in set(column.present()) if _meaning(each) == _OTHER]
    if len(others) == 1 and not holds_structures(others):
        return f"{problem}; correct it, or write ? for unknown"
    if not can_be_tags(column):
        return f"{problem}; check which columns are the labels"
    return (
        f"{problem}; check which columns are the labels or, if this one names them, use "
        f"{option('tags', column.name)}"
    )


def can_be_tags(column: Column) -> bool:
    """Whether to advise reading it as tags: they would be read, and are not measurements."""
    if (values := column.plain_numbers()) is not None:
        return not (values % 1 > 0).any()
    try:
        read_tags(column.name, column.present(), lambda *_: ValueError(), Messages(""))
    except ValueError:
        return False
    return True
