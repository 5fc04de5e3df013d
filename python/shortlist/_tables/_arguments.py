"""The arguments that every reader of tables takes."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any


@dataclass(frozen=True)
class Count:
    """So many columns at one end, or at whichever end holds labels."""

    count: int
    end: str | None = None


@dataclass(frozen=True)
class Named:
    """Columns by name or by position. `whole` is the text before it was split at commas."""

    names: tuple[str, ...] = ()
    positions: tuple[int, ...] = ()
    whole: str | None = None
    optional: frozenset[str] = frozenset()
    """The names that a table need not have, since another does."""


def read_named(argument: str, value: Any) -> Named:
    if isinstance(value, Named):
        return value
    if isinstance(value, str):
        return Named(tuple(name.strip() for name in value.split(",") if name.strip()), whole=value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | dict):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)
        if all(isinstance(item, str) for item in items):
            return Named(names=tuple(map(str, items)))
        if all(isinstance(item, Integral) and not isinstance(item, bool) for item in items):
            return Named(positions=tuple(map(int, items)))
    raise TypeError(
        f"{argument} must be a string such as 'a,b,c', a list of names or a list of positions, "
        f"not {type(value).__name__}"
    )


def check_text(argument: str, value: Any) -> None:
    if value is not None and not isinstance(value, str):
        raise TypeError(f"{argument} must be a str, not {type(value).__name__}")


def check_spelling(decimal: Any, encoding: Any) -> None:
    check_text("decimal", decimal)
    check_text("encoding", encoding)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    try:
        io.TextIOWrapper(io.BytesIO(), "utf-8" if encoding is None else encoding)
    except LookupError:
        raise ValueError(f"encoding must be one such as 'cp1251', not {encoding!r}") from None
