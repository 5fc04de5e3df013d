"""Decides how a table's other columns become a learner's features."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

from .._hashed import Hashed
from .._tables import (
    MOST_CATEGORIES,
    Decimal,
    Header,
    categories,
    decimal_mark,
    is_date,
    missing_words,
    read_numbers,
    split_words,
)
from .._textio import Messages, counted, listed, quote
from .._types import Features, Row
from ._readers import Categories, Numbers, Words, refusal
from ._requests import Request
from ._survey import Sample, Survey

Reader: TypeAlias = Numbers | Categories | Words

_ID = re.compile(r"(?i:(?:.*[_ .-])?id)|.*[a-z]I[dD]")
_TIME = re.compile(r"(?:.*[_ .-])?(?:ts|epoch|timestamp)(?:[_ .-].*)?", re.IGNORECASE)
_MAYBE_TIME = re.compile(r".*(?:time|date|day|[_ ]at)(?:[_ .-].*)?", re.IGNORECASE)
# Seconds or finer units since 1970, 20250301, or a spreadsheet's count of days.
_MOMENT = re.compile(r"\s*(?:\d{10,}|20\d{6}|[45]\d{4})(?:[.,]\d+)?\s*")


class Encoding:
    """`forced` has "categories" or "text" for some columns. Columns `asked` for are all kept."""

    def __init__(
        self,
        survey: Survey,
        model: Features | None,
        forced: dict[int, str],
        decimal: Decimal,
        messages: Messages,
        *,
        asked: bool,
    ) -> None:
        self._survey, self._forced, self._messages = survey, forced, messages
        cells = (cell for each in survey.samples for cell in list(each.counts)[:200])
        self._decimal = replace(decimal, likely=decimal_mark(cells))
        self._left_out: dict[str, list[str]] = {}
        self._readers: dict[int, Reader] = {}
        self._names = {at: sample.name for at, sample in enumerate(survey.samples)}
        if isinstance(model, list | dict):
            self._match(model if isinstance(model, dict) else dict.fromkeys(model, float))
        else:
            self._infer(keep_all=asked or model == len(survey.samples), numbers=type(model) is int)
        self.features = self._features() if model is None else model
        if isinstance(model, int) and model != len(self._readers):
            raise messages.error(
                f"the model has {counted(model, 'feature')}, and the table has "
                f"{listed(list(self._used())) or 'none'}; list them in order with --features"
            )
        if len(set(self._used())) < len(self._readers):
            name = Counter(self._used()).most_common(1)[0][0]
            raise messages.error(f"several columns are named {quote(name)}; rename all but one")

    def has_gaps(self) -> bool:
        numbers = [at for at, reader in self._readers.items() if isinstance(reader, Numbers)]
        return any(self._survey.samples[at].has_gaps for at in numbers)

    def rows(self, batch: list[Request]) -> Iterator[Row]:
        columns = [self._read(at, batch) for at in self._readers]
        names = list(self._used())
        for i in range(len(batch)):
            values = [column[i] for column in columns]
            yield (
                values if isinstance(self.features, int) else dict(zip(names, values, strict=True))
            )

    def report(self) -> None:
        kinds: dict[str, list[str]] = {}
        for at, reader in self._readers.items():
            name, varying = self._names[at], self._survey.samples[at].varying
            kinds.setdefault(type(reader).__name__.lower(), []).append(name)
            if varying:
                self._messages.warn(
                    f"{quote(name)} differs between the rows of {counted(varying, 'request')}; "
                    "used the first"
                )
            if isinstance(reader, Categories) and reader.unlisted:
                self._messages.warn(
                    f"{quote(name)} has a category that the model lacks, and so counts as none, "
                    f"in {counted(reader.unlisted, 'request')}"
                )
        parts = [f"{listed(names)} as {kind}" for kind, names in kinds.items()]
        hashed = ", all hashed" if parts and isinstance(self.features, Hashed) else ""
        self._messages.note(f"features: {'; '.join(parts) or 'none'}{hashed}")
        for reason, names in self._left_out.items():
            self._messages.note(f"left out {listed(names)} ({reason})")

    def _used(self) -> Iterator[str]:
        return (self._names[at] for at in self._readers)

    def _read(self, at: int, batch: list[Request]) -> list[Any]:
        cells = [request.cells[at] for request in batch]
        refuse = refusal(
            self._names[at], lambda cell: batch[cells.index(cell)].line, self._messages
        )
        return self._readers[at].read(cells, refuse)

    def _match(self, schema: dict[str, Any]) -> None:
        samples = self._survey.samples
        header = Header([sample.name for sample in samples], self._messages, None)
        if absent := [name for name in schema if not header.matches(name)]:
            raise header.error(f"it lacks the model's features {listed(absent)}; add those columns")
        for name, kind in schema.items():
            at = header.one(name)
            self._names[at] = name
            self._readers[at] = self._numbers(samples[at]) if kind is float else Categories(kind)
        if extra := [each.name for at, each in enumerate(samples) if at not in self._readers]:
            self._left_out["not in the model"] = extra

    def _infer(self, *, keep_all: bool, numbers: bool) -> None:
        for at, sample in enumerate(self._survey.samples):
            missing = missing_words(sample.counts)
            known = Counter({cell: n for cell, n in sample.counts.items() if cell not in missing})
            reason = None if keep_all or at in self._forced else self._unfit(sample, known)
            if reason is not None:
                self._left_out.setdefault(reason, []).append(sample.name)
            elif numbers:
                self._readers[at] = self._numbers(sample)
            else:
                self._readers[at] = self._reader(sample, known, self._forced.get(at))

    def _unfit(self, sample: Sample, known: Counter[str]) -> str | None:
        """Why a column would not help to choose for a new request."""
        if self._survey.describes_labels(sample):
            return "not the same in all rows of a request"
        if not known:
            return "empty"
        if _is_time(sample.name, known):
            return "times"
        unique = len(known) == known.total()
        if unique and sample.name in ("column 1", "Unnamed: 0"):
            return "row numbers"
        coded = _ID.fullmatch(sample.name) or not any(" " in cell.strip() for cell in known)
        if unique and len(known) >= 20 and coded and not self._is_numeric(sample):
            return "different in every request"
        return None

    def _reader(self, sample: Sample, known: Counter[str], forced: str | None) -> Reader:
        if forced is None and self._is_numeric(sample):
            return self._numbers(sample)
        names = categories(known)[0]
        spaced = sum(" " in name or not name.isascii() for name in names) > len(names) / 2
        wordy = spaced and sum(len(split_words(name)) for name in names) >= 3 * len(names)
        varied = len(names) > min(30, known.total() / 2)
        if forced == "text" or (forced is None and wordy and varied):
            return Words()
        return Categories(names if len(names) <= MOST_CATEGORIES else [], is_open=True)

    def _is_numeric(self, sample: Sample) -> bool:
        if _ID.fullmatch(sample.name):
            return False
        refuse = refusal(sample.name, sample.lines.__getitem__, self._messages)
        # A few repeats of each cell are enough to tell slips from categories.
        scale = max(1, sample.counts.total() // 100_000)
        cells = [cell for cell, n in sample.counts.items() for _ in range(-(-n // scale))]
        return read_numbers(cells, self._decimal, refuse) is not None

    def _numbers(self, sample: Sample) -> Numbers:
        mark = decimal_mark(list(sample.counts)[:2000]) or self._decimal.likely
        return Numbers(replace(self._decimal, likely=mark))

    def _features(self) -> Features:
        schema: dict[str, Any] = {}
        for at, reader in self._readers.items():
            if isinstance(reader, Numbers):
                schema[self._names[at]] = float
            elif isinstance(reader, Categories) and reader.categories:
                schema[self._names[at]] = list(reader.categories)
            else:
                return Hashed()
        if all(kind is float for kind in schema.values()):
            return list(schema) or 0
        return schema


def _is_time(name: str, cells: Collection[str]) -> bool:
    if _TIME.fullmatch(name) or all(len(cell) < 50 and is_date(cell) for cell in cells):
        return True
    return _MAYBE_TIME.fullmatch(name) is not None and all(map(_MOMENT.fullmatch, cells))
