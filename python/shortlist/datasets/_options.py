"""The options of `load`, checked once."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from .._tables import Count, Named, check_spelling, check_text, read_named
from .._textio import Messages, quote
from ._limits import MAX_LABELS

_COUNT = re.compile(r"(?:(first|last)\s*[:=]\s*|(-))?(\d{1,18})", re.IGNORECASE)


@dataclass(frozen=True)
class LabelFile:
    """Mulan's XML."""

    path: str


@dataclass(frozen=True)
class Options:
    labels: Count | Named | LabelFile | None
    tags: str | None
    ignore: Named
    decimal: str | None
    encoding: str | None

    def expected_names(self) -> list[str]:
        """Names that the header is sure to have."""
        if isinstance(self.labels, Named):
            return list(self.labels.names)
        return [] if self.tags is None else [self.tags]

    def refuse_any(self, names: Iterable[str], format: str, messages: Messages) -> None:
        """An option that cannot take effect is an error."""
        for name in names:
            value = getattr(self, name)
            if isinstance(value, Named) and not value.positions:
                value = (set(value.names) - value.optional) or None
            if value is not None:
                raise messages.error(f"the {name} option does not apply to {format}; leave it out")


def check(labels: Any, tags: Any, ignore: Any, decimal: Any, encoding: Any) -> Options:
    if labels is not None and tags is not None:
        raise ValueError("give labels (0/1 columns) or tags (one column of them), not both")
    check_text("tags", tags)
    check_spelling(decimal, encoding)
    ignored = Named() if ignore is None else read_named("ignore", ignore)
    return Options(None if labels is None else _labels(labels), tags, ignored, decimal, encoding)


def _labels(labels: Any) -> Count | Named | LabelFile:
    if isinstance(labels, os.PathLike) or (
        isinstance(labels, str) and labels.lower().endswith(".xml")
    ):
        return LabelFile(os.fsdecode(labels))
    if isinstance(labels, Integral) and not isinstance(labels, bool):
        return _count(abs(int(labels)), "last" if int(labels) < 0 else None)
    if isinstance(labels, str) and (match := _COUNT.fullmatch(labels.strip())):
        return _count(int(match[3]), "last" if match[2] else match[1] and match[1].lower())
    if isinstance(labels, str) and re.match(r"\s*(first|last):", labels, re.IGNORECASE):
        raise ValueError(f"labels must give a count, as in 'last:6', not {quote(labels)}")
    named = read_named("labels", labels)
    if not named.names and not named.positions:
        raise ValueError("labels must name at least one column")
    return named


def _count(count: int, end: str | None) -> Count:
    if not 1 <= count <= MAX_LABELS:
        raise ValueError(f"labels must count from 1 to {MAX_LABELS:,} columns, not {count}")
    return Count(count, end)
