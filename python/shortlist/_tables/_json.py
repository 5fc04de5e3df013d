"""Reads JSON Lines, or one JSON array of objects, into a table."""

from __future__ import annotations

from array import array
from collections.abc import Collection
from typing import Any

import numpy as np

from .._textio import TextFile, option, quote
from ._cells import fold, is_missing, number, tidy
from ._json_records import json_records
from ._printed import DECODER, Unreadable
from ._structures import (
    SPARSE_CURE,
    as_cell,
    is_named_object,
    is_quoted_number,
    is_sparse_vector,
    names_in,
)
from ._table import ITEM, Column, Table

_DEEPEST = 32


def read_json(text: TextFile, tags: str | None, ignored: Collection[str]) -> Table:
    flattener = _Flattener(text, tags, ignored)
    for line, record in json_records(text, DECODER, tags and fold(tags)):
        flattener.add(line, record)
    columns = flattener.columns()
    lines = np.array(flattener.lines, np.int64)
    return Table("JSON", columns, lines, int(lines[0]) if len(lines) else 1)


class _Flattener:
    """Gives each value a column: `a.b` for an object's key and `a.0` for a vector's item."""

    def __init__(self, text: TextFile, tags: str | None, ignored: Collection[str]) -> None:
        self._messages = text.messages
        self._tags = None if tags is None else fold(tags)
        self._ignored = {fold(name) for name in ignored}
        self._columns: dict[tuple[str, ...], Column] = {}
        self._folded: dict[tuple[str, ...], str] = {}
        self._vectors: dict[tuple[str, ...], int] = {}
        # Lists of ids: their lengths, and the fault if they turn out to be uneven vectors.
        self._ragged: dict[tuple[str, ...], tuple[set[int], ValueError]] = {}
        self.lines = array("q")

    def add(self, line: int, record: dict[str, Any]) -> None:
        self.lines.append(line)
        for key, value in record.items():
            self._put((key,), value)

    def columns(self) -> list[Column]:
        """The columns. A null or [] in place of an object or a vector only leaves gaps in them."""
        for lengths, fault in self._ragged.values():
            if len(lengths) < 3:
                raise fault
        parents = {path[:end] for path in self._columns for end in range(1, len(path))}
        for path, column in self._columns.items():
            if path in parents and (rows := column.rows()) is not None:
                for row, cell in zip(rows, column.present(), strict=True):
                    if cell != ITEM and not is_missing(cell):
                        problem = (
                            "is not the object or the list of numbers that it is in other rows"
                        )
                        raise self._refuse(path, problem, row=row)
        return [column for path, column in self._columns.items() if path not in parents]

    def _put(self, path: tuple[str, ...], value: Any) -> None:
        if isinstance(value, dict | list):
            if path not in self._folded:
                self._folded[path] = fold(".".join(path))
            if self._folded[path] in self._ignored:
                value = ""
            elif self._folded[path] != self._tags and self._spread(path, value):
                return
            else:
                value = self._items(path, value)
        column = self._columns.get(path)
        if column is None:
            column = self._columns[path] = Column(tidy(as_cell(".".join(path))))
        column.has_strings = column.has_strings or is_quoted_number(value)
        column.put(len(self.lines) - 1, as_cell(value))

    def _spread(self, path: tuple[str, ...], value: dict[str, Any] | list[Any]) -> bool:
        """Puts the parts of an object or a vector. False for a list of words."""
        if len(path) > _DEEPEST:
            raise self._refuse(path[:1], "is nested too deeply")
        if isinstance(value, dict) and is_sparse_vector(value):
            raise self._refuse(path, SPARSE_CURE)
        if isinstance(value, list):
            words = [item for item in value if type(item) is str]
            if all(map(is_named_object, value)) or (words and not self._are_numbers(path, words)):
                return False
            if self._vectors.setdefault(path, len(value)) != len(value) or path in self._ragged:
                self._note_uneven(path, value)
                return False
            value = {str(at): item for at, item in enumerate(value)}
        for key, item in value.items():
            self._put((*path, key), item)
        return True

    def _note_uneven(self, path: tuple[str, ...], value: list[Any]) -> None:
        """Whole numbers in lists of several lengths are ids, and not vectors."""
        length, are_ids = self._vectors[path], all(str(item).isdigit() for item in value)
        if path not in self._ragged:
            tags = f"if it lists the labels, use {option('tags', '.'.join(path))}; else "
            problem = f"is a list of {len(value)} here but of {length} before"
            fault = self._refuse(path, problem, tags if are_ids and self._tags is None else "")
            self._ragged[path] = {length}, fault
            are_ids = are_ids and self._gather(path, length)
        lengths, fault = self._ragged[path]
        if not are_ids:
            raise fault
        lengths.add(len(value))

    def _gather(self, path: tuple[str, ...], length: int) -> bool:
        """Turns a vector's columns back into one of lists. False unless they hold whole numbers."""
        count = len(self.lines) - 1
        parts = [self._columns.pop((*path, str(at)), None) for at in range(length)]
        items = [part.cells(count) for part in parts if part is not None]
        if len(items) < length or not all(
            cell.isdigit() for each in items for cell in each if cell
        ):
            return False
        gaps = self._columns.pop(path, Column("")).cells(count)
        column = self._columns[path] = Column(tidy(as_cell(".".join(path))))
        for row, (gap, *ids) in enumerate(zip(gaps, *items, strict=True)):
            if gap or ids[0]:
                column.put(row, gap or ITEM + ITEM.join(ids))
        return True

    def _are_numbers(self, path: tuple[str, ...], words: list[str]) -> bool:
        """Whether quoted items are a vector's: whole numbers alone are more likely ids."""
        fractions = path in self._vectors or any("." in word for word in words)
        return fractions and all(number(word) is not None for word in words)

    def _items(self, path: tuple[str, ...], value: dict[str, Any] | list[Any]) -> str:
        try:
            return ITEM + ITEM.join(names_in(value))
        except Unreadable as problem:
            raise self._refuse(path, str(problem)) from None

    def _refuse(
        self, path: tuple[str, ...], problem: str, advice: str = "", row: int = -1
    ) -> ValueError:
        name = ".".join(path)
        drop = "" if fold(name) == self._tags else f", or use {option('ignore', name)}"
        cure = f"{advice}correct it{drop}"
        return self._messages.error(f"{quote(name)} {problem}; {cure}", self.lines[row])
