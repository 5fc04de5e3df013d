"""Makes a row that pandas, Polars or `json` read from a file into the one that shortlist read.

It is called only for a row that would otherwise be refused or misread.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ._tables import (
    Unreadable,
    is_id_name,
    is_missing_number,
    is_structure,
    names_in,
    number,
    read_vector,
    structure_in,
    tidy,
    truth,
)

_DEEPEST = 32


def printed_names(cell: str) -> list[str] | str:
    """The names in a printed list; or the cell, if it is none."""
    try:
        value = structure_in(cell) if is_structure(cell) or len(cell.strip()) == 2 else None
        return cell if value is None else names_in(value)
    except Unreadable:
        return cell


class Columns:
    """A learner's features: those that take `words`, and those that take `numbers`.

    With None for the latter, any other name may be a number's. A string is a number only under the
    names that are `spelt`, each with its decimal mark, and under those of ids.
    """

    def __init__(
        self, words: Collection[str], numbers: Collection[str] | None, spelt: Mapping[str, str]
    ) -> None:
        self._words, self._numbers, self._spelt = words, numbers, spelt

    def respelt(self, row: Mapping[Any, Any]) -> dict[Any, Any] | None:
        """None if there is nothing to change."""
        named = ((self._tidied(key, row), value) for key, value in row.items())
        parts = dict(part for key, value in named for part in self._parts(key, value, 0))
        is_same = parts.keys() == row.keys() and all(parts[key] is row[key] for key in row)
        return None if is_same else parts

    def _tidied(self, key: Any, row: Mapping[Any, Any]) -> Any:
        """A header's name has lost its stray blanks, and its accents are composed."""
        if not isinstance(key, str) or (name := tidy(key)) in row:
            return key
        known = (*self._words, *self._spelt, *(self._numbers or ()))
        is_known = any(each == name or each.startswith(f"{name}.") for each in known)
        # A hashed model keeps no record of its vectors.
        is_vector = self._numbers is None and self._inner(name, row[key]) is not None
        return name if (is_known or is_vector) and key not in known else key

    def _parts(self, key: Any, value: Any, depth: int) -> Iterator[tuple[Any, Any]]:
        """An object's fields are `a.b`, and a vector's places are `a.0`."""
        if not isinstance(key, str) or depth > _DEEPEST:
            yield key, value
        elif key in self._words:
            yield key, _as_words(key, value)
        elif key in self._spelt:
            yield key, _as_spelt(value, self._spelt[key])
        elif self._numbers is not None and key in self._numbers:
            yield key, _as_spelt(value, ".") if is_id_name(key) else _as_number(value)
        elif (inner := self._inner(key, value)) is not None:
            for name, item in inner:
                yield from self._parts(f"{key}.{name}", item, depth + 1)
        else:
            yield key, value if self._numbers is not None else _as_number(value)

    def _inner(self, key: str, value: Any) -> list[tuple[Any, Any]] | None:
        names = (*self._words, *(self._numbers or ()))
        known = [name[len(key) + 1 :] for name in names if name.startswith(f"{key}.")]
        if not known and self._numbers is not None:
            return None
        if isinstance(value, Mapping):
            return list(value.items())
        items = _vector(value, len(known)) if isinstance(value, str) else _items(value)
        if items and all(not isinstance(item, str) or number(item) is not None for item in items):
            return [(at, number(x) if isinstance(x, str) else x) for at, x in enumerate(items)]
        is_gap = value is None or items == [] or (isinstance(value, float) and math.isnan(value))
        return [(name, None) for name in known] if known and is_gap else None


def _items(value: Any) -> list[Any] | None:
    if getattr(value, "ndim", 0) == 1:
        return list(value.tolist())
    return (
        list(value) if isinstance(value, Sequence) and not isinstance(value, str | bytes) else None
    )


def _vector(cell: str, length: int) -> list[Any] | None:
    try:
        if not length and isinstance(value := structure_in(cell), list):
            length = len(value)
        return read_vector(cell, length, lambda _, problem: ValueError(problem)) if length else None
    except (Unreadable, ValueError):
        return None


def _as_spelt(value: Any, mark: str) -> Any:
    """The `mark` decides only where both would do, as in 1,234."""
    if not isinstance(value, str):
        return value
    for each in (mark, ",", "."):
        if (amount := number(value, each)) is not None:
            return amount
    return None if is_missing_number(value) else _as_number(value)


def _as_number(value: Any) -> Any:
    """Yes and no are 1 and 0. Any other string stays one."""
    if not isinstance(value, str) or number(value) is not None:
        return value
    if is_missing_number(value) and not value.strip().isalpha():
        return None
    return value if (flag := truth(value)) is None else float(flag)


def _as_words(name: str, value: Any) -> Any:
    if type(value) is int and is_id_name(name):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    items = _items(value)
    if items and any(type(item) is int or isinstance(item, dict) for item in items):
        try:
            return names_in(items)
        except (Unreadable, TypeError):
            return value
    return value
