"""A ledger logs rows as its learner's columns. These are found again for other learners."""

import math
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any, TypeAlias

from .._core import LoggedRow
from .._features import Hashed, Text
from .._textio import listed
from .._types import Row

Convert: TypeAlias = Callable[[dict[str, Any]], Row]


def as_logged(row: dict[str, Any]) -> Row:
    return LoggedRow(row["columns"], row["values"])


def are_same(features: object, others: object) -> bool:
    """Whether a logged row means the same under both, for which the order matters."""
    mine, theirs = _schema(features), _schema(others)
    if mine is None or theirs is None:
        return features == others
    return list(mine.items()) == list(theirs.items())


def converter(logged: Any, wanted: Any, what: str) -> Convert:
    """From rows that were logged under some features to rows for the `wanted` ones."""
    if are_same(logged, wanted):
        return as_logged
    mine, theirs = _schema(logged), _schema(wanted)
    if mine is not None and theirs is not None:
        lacking = [name for name, kind in theirs.items() if not _fits(mine.get(name), kind)]
        if not lacking:
            return _moving(_Columns(mine), _Columns(theirs))
        problem = f"it has not logged the model's {what} {listed(lacking)}"
    else:
        problem = f"the log's {what}, {brief(logged)}, are not the model's, {brief(wanted)}"
    raise ValueError(f"{problem}; use a model that was trained on this log")


def plainly(logged: Any) -> Convert:
    """To a list, or a dict by name. Hashed words cannot be told, so they are a dict by column."""
    schema = _schema(logged)
    columns = _Columns(schema or {})

    def convert(row: dict[str, Any]) -> Row:
        values = (math.nan if value is None else value for value in row["values"])
        entries = dict(zip(row["columns"], values, strict=True))
        if isinstance(logged, Hashed):
            return entries
        if schema is None:
            return [entries.get(column, 0.0) for column in range(logged)]
        named: dict[str, Any] = {
            name: 0.0 if kind is float else None for name, kind in schema.items()
        }
        for column, value in entries.items():
            name, part = columns.meaning(column)
            if schema[name] is float:
                named[name] = value
            elif isinstance(schema[name], Text):
                named[name] = (named[name] or {}) | {part: value}
            elif named[name] is None:
                named[name] = part
            else:
                named[name] = (
                    [*named[name], part] if type(named[name]) is list else [named[name], part]
                )
        return named

    return convert


def brief(features: object) -> str:
    text = repr(features).replace(repr(float), "float")
    return text if len(text) <= 80 else f"{text[:80]}..."


class _Columns:
    """A schema's columns, each known by a name and a part: a category, a bucket, or 0."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self._runs = [(name, _parts(kind)) for name, kind in schema.items()]
        self._starts = list(accumulate((len(parts) for _, parts in self._runs), initial=0))
        self._by_part = {
            (name, part): start + at
            for (name, parts), start in zip(self._runs, self._starts, strict=False)
            if not isinstance(parts, range)
            for at, part in enumerate(parts)
        }
        self._by_name = {
            name: start
            for (name, parts), start in zip(self._runs, self._starts, strict=False)
            if isinstance(parts, range)
        }

    def meaning(self, column: int) -> tuple[str, Any]:
        if not 0 <= column < self._starts[-1]:
            raise ValueError(f"a row has column {column}, which the log's features do not")
        run = bisect_right(self._starts, column) - 1
        name, parts = self._runs[run]
        return name, parts[column - self._starts[run]]

    def find(self, name: str, part: Any) -> int | None:
        start = self._by_name.get(name)
        return self._by_part.get((name, part)) if start is None else int(start + part)


def _moving(mine: _Columns, theirs: _Columns) -> Convert:
    def convert(row: dict[str, Any]) -> Row:
        found = (theirs.find(*mine.meaning(column)) for column in row["columns"])
        kept = {at: value for at, value in zip(found, row["values"], strict=True) if at is not None}
        return LoggedRow(list(kept), list(kept.values()))

    return convert


def _schema(features: object) -> dict[str, Any] | None:
    if isinstance(features, list):
        return dict.fromkeys(features, float)
    return features if isinstance(features, dict) else {} if features == 0 else None


def _parts(kind: Any) -> range | list[Any]:
    if isinstance(kind, Text):
        return range(kind.buckets or 0)
    return range(1) if kind is float else list(kind)


def _fits(logged: Any, wanted: Any) -> bool:
    return isinstance(logged, list) if isinstance(wanted, list) else bool(logged == wanted)
