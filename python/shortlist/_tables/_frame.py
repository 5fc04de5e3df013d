"""Reads a data frame as the cells that the same table would have in a text file."""

import json
from collections.abc import Iterator
from typing import Any

from .._frames import Table
from ._cells import tidy
from ._rows import Row
from ._stream import RowStream
from ._structures import as_cell

_CELLS_AT_ONCE = 200_000


def stream_frame(argument: str, frame: Any) -> RowStream:
    """Rows are counted from 0. An index of pandas is read if it has a name."""
    index = getattr(getattr(frame, "index", None), "names", ())
    if levels := [name for name in index if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    table = Table(argument, frame)
    if not table.names:
        raise ValueError(f"{argument} has no columns")

    def rows() -> Iterator[Row]:
        step = max(64, _CELLS_AT_ONCE // len(table.names))
        for start in range(0, len(table), step):
            columns = table.columns(start, start + step)
            strings.update(_with_strings(columns))
            yield from enumerate(map(list, zip(*map(_cells, columns), strict=True)), start)

    strings = _with_strings(table.columns(0, 100))
    return RowStream(
        [tidy(as_cell(str(name))) for name in table.names], rows(), strings=strings, is_frame=True
    )


def _with_strings(columns: list[list[Any]]) -> set[int]:
    types = (set(map(type, values)) for values in columns)
    return {at for at, each in enumerate(types) if any(issubclass(kind, str) for kind in each)}


def _cells(values: list[Any]) -> list[str]:
    if set(map(type, values)) <= {int, float}:
        return list(map(repr, values))
    return list(map(_cell, values))


def _cell(value: Any) -> str:
    plain = value if isinstance(value, str) else _plain(value)
    return as_cell(plain) if isinstance(plain, str) else json.dumps(plain, default=_plain)


def _plain(value: Any) -> Any:
    """The value as one of JSON's types, at its top level."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, int | float | list | tuple | dict):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
