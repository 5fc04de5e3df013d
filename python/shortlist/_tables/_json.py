"""Reads JSON Lines, or one JSON array of objects, into a table."""

from __future__ import annotations

import json
import re
from array import array
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from .._textio import TextFile, option, quote
from ._cells import fold, is_missing, number, tidy, truth
from ._table import ITEM, Column, Table

_BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\]\ufeff]+|(?://|#|```)[^\n]*)*+")
_DEEPEST = 32


class _Number(str):
    """A JSON number, as it was written."""

    __slots__ = ()


def read_json(text: TextFile, tags: str | None, ignored: Collection[str]) -> Table:
    flattener = _Flattener(text, tags, ignored)
    records = _records(text)
    first = list(islice(records, 2))
    if len(first) == 1 and _is_whole_table(first[0][1]):
        raise text.messages.error(
            "one object holds the whole table; write one object for each row, as pandas does with "
            "to_json(orient='records', lines=True)",
            first[0][0],
        )
    for line, record in chain(first, records):
        flattener.add(line, record)
    columns = flattener.columns()
    lines = np.array(flattener.lines, np.int64)
    return Table("JSON", columns, lines, int(lines[0]) if len(lines) else 1)


def _is_whole_table(record: dict[str, Any]) -> bool:
    values = record.values()
    lists = (value for value in values if isinstance(value, list) and value)
    return all(isinstance(value, dict) for value in values) or any(
        isinstance(items[0], dict | list) for items in lists
    )


def _records(text: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    decode = json.JSONDecoder(
        parse_float=_Number, parse_int=_Number, parse_constant=_Number, strict=False
    ).raw_decode
    chunks = text.chunks()
    buffer, at, line = "", 0, 1
    while True:
        gap = _BETWEEN_RECORDS.match(buffer, at)
        start = gap.end() if gap else at
        line += buffer.count("\n", at, start)
        try:
            record, at = decode(buffer, start)
        except json.JSONDecodeError as error:
            # Chunks end with a line, so a record that one cuts fails at its very end.
            if not buffer[error.pos :].strip():
                buffer, at = buffer[start:], 0
                if more := _at_least(len(buffer), chunks):
                    buffer += more
                    continue
                if not buffer:
                    return
            raise text.messages.error(
                f"the record is not valid JSON ({error.msg.removesuffix(' at').lower()}); "
                "write one whole object on each line",
                line,
            ) from None
        except RecursionError:
            raise text.messages.error("the record is nested too deeply; flatten it", line) from None
        if not isinstance(record, dict):
            raise text.messages.error('a record must be an object, as in {"name": value}', line)
        yield line, record
        line += buffer.count("\n", start, at)


def _at_least(size: int, chunks: Iterator[str]) -> str:
    """Enough to double the buffer, so that a huge record is parsed a bounded number of times."""
    pieces = []
    while size >= 0 and (chunk := next(chunks, None)) is not None:
        pieces.append(chunk)
        size -= len(chunk)
    return "".join(pieces)


class _Flattener:
    """Gives each value a column: `a.b` for an object's key and `a.0` for a vector's item."""

    def __init__(self, text: TextFile, tags: str | None, ignored: Collection[str]) -> None:
        self._messages = text.messages
        self._tags = None if tags is None else fold(tags)
        self._ignored = {fold(name) for name in ignored}
        self._columns: dict[tuple[str, ...], Column] = {}
        self._folded: dict[tuple[str, ...], str] = {}
        self._vectors: dict[tuple[str, ...], int] = {}
        self.lines = array("q")

    def add(self, line: int, record: dict[str, Any]) -> None:
        self.lines.append(line)
        for key, value in record.items():
            self._put((key,), value)

    def columns(self) -> list[Column]:
        """The columns. A null or [] in place of an object or a vector only leaves gaps in them."""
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
            column = self._columns[path] = Column(tidy(_cell(".".join(path))))
        column.put(len(self.lines) - 1, _cell(value))

    def _spread(self, path: tuple[str, ...], value: dict[str, Any] | list[Any]) -> bool:
        """Puts the parts of an object or a vector. False for a list of words."""
        if len(path) > _DEEPEST:
            raise self._refuse(path[:1], "is nested too deeply")
        if isinstance(value, list):
            words = [item for item in value if type(item) is str]
            if not value or (words and not self._are_numbers(path, words)):
                return False
            length = self._vectors.setdefault(path, len(value))
            if length != len(value):
                raise self._refuse(
                    path,
                    f"is a list of {len(value)} here but of {length} before",
                    f"if it lists the labels, use {option('tags', '.'.join(path))}; else ",
                )
            value = {str(at): item for at, item in enumerate(value)}
        for key, item in value.items():
            self._put((*path, key), item)
        return True

    def _are_numbers(self, path: tuple[str, ...], words: list[str]) -> bool:
        """Whether quoted items are a vector's: whole numbers alone are more likely ids."""
        fractions = path in self._vectors or any("." in word for word in words)
        return fractions and all(number(word) is not None for word in words)

    def _items(self, path: tuple[str, ...], value: dict[str, Any] | list[Any]) -> str:
        if any(
            isinstance(item, dict | list)
            for item in (value.values() if isinstance(value, dict) else value)
        ):
            raise self._refuse(path, "has lists or objects where words should be")
        if isinstance(value, dict):
            truths = {key: truth(_cell(item)) for key, item in value.items()}
            if None in truths.values():
                raise self._refuse(path, "has a tag that is neither true nor false")
            value = [key for key in truths if truths[key]]
        return ITEM + ITEM.join(_cell(item) for item in value if item is not None)

    def _refuse(
        self, path: tuple[str, ...], problem: str, advice: str = "", row: int = -1
    ) -> ValueError:
        name = ".".join(path)
        return self._messages.error(
            f"{quote(name)} {problem}; {advice}correct it, or use {option('ignore', name)}",
            self.lines[row],
        )


def _cell(value: str | bool | None) -> str:
    if type(value) is _Number:
        return value
    if not isinstance(value, str):
        return json.dumps(value)
    # An escape can spell a NUL or half of a surrogate pair, and neither is text.
    return (value if value.isascii() else value.encode(errors="replace").decode()).replace("\0", "")
