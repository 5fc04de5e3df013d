"""A ledger logs rows as its learner's columns. These are found again for other learners."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from .._core import LoggedRow
from .._features import Hashed, Text
from .._textio import listed
from .._types import Row
from ._layout import Layout, as_schema

Convert: TypeAlias = Callable[[dict[str, Any]], Row]


def as_logged(row: dict[str, Any]) -> Row:
    return LoggedRow(row["columns"], row["values"])


def converter(logged: Layout, wanted: Layout, what: str, last: Layout | None = None) -> Convert:
    """From logged rows to the `wanted` ones, which may lack features that were only added.

    Those may have been added to the model, or to the log on the way to its `last` layout.
    """
    last = last or logged
    if logged.is_named and wanted.is_named:
        first = as_schema(wanted.first)
        lacking = [
            name
            for name, kind in wanted.kinds.items()
            if (name in first or name in logged.kinds)
            and not _fits(logged.kinds.get(name, last.kinds.get(name)), kind)
        ]
        if not lacking:
            is_start = logged.runs == wanted.runs[: len(logged.runs)]
            return as_logged if is_start else _moving(lambda at: wanted.find(*logged.meaning(at)))
        problem = f"it has not logged the model's {what} {listed(lacking)}"
    elif (
        logged.runs
        or wanted.runs
        or not (
            (logged.first or 0) == (wanted.first or 0)
            or wanted.features in (logged.features, last.features)
        )
    ):
        problem = f"the log's {what}, {brief(logged)}, are not the model's, {brief(wanted)}"
    elif logged.width <= wanted.width:
        return as_logged
    else:
        return _moving(lambda at: at if at < wanted.width else None)
    raise ValueError(f"{problem}; give a model that has the log's {what}")


def plainly(logged: Layout) -> Convert:
    """To a list, or a dict by name. Hashed words cannot be told, so they are a dict by column."""

    def convert(row: dict[str, Any]) -> Row:
        values = (math.nan if value is None else value for value in row["values"])
        entries = dict(zip(row["columns"], values, strict=True))
        if isinstance(logged.first, Hashed):
            return entries
        if not logged.runs:
            return [entries.get(column, 0.0) for column in range(logged.width)]
        parts: dict[str, dict[Any, float]] = {name: {} for name in logged.kinds}
        for column, value in entries.items():
            name, part = logged.meaning(column)
            parts[name][part] = value
        return {name: _value(kind, parts[name]) for name, kind in logged.kinds.items()}

    return convert


def brief(layout: Layout) -> str:
    text = repr(layout.features).replace(repr(float), "float")
    return text if len(text) <= 80 else f"{text[:80]}..."


def _value(kind: Any, parts: dict[Any, float]) -> Any:
    if kind is float:
        return parts.get(0, 0.0)
    if isinstance(kind, Text):
        return parts or None
    return list(parts) if len(parts) > 1 else next(iter(parts), None)


def _moving(find: Callable[[int], int | None]) -> Convert:
    def convert(row: dict[str, Any]) -> Row:
        found = zip(map(find, row["columns"]), row["values"], strict=True)
        kept = {at: value for at, value in found if at is not None}
        return LoggedRow(list(kept), list(kept.values()))

    return convert


def _fits(logged: Any, wanted: Any) -> bool:
    return isinstance(logged, list) if isinstance(wanted, list) else bool(logged == wanted)
