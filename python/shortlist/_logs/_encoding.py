"""Decides how a table's other columns become a learner's features."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, Protocol

from .._core import split_words
from .._features import Hashed, Text, recorded_names, spelt_name
from .._tables import (
    MOST_CATEGORIES,
    Decimal,
    Header,
    Kind,
    Refuse,
    categories,
    decimal_mark,
    hashed_features,
    holds_structures,
    is_id_name,
    kind_of,
    kind_of_words,
    mark_of,
    missing_words,
    read_numbers,
    schema_categories,
    spelling,
    vector_length,
)
from .._textio import Messages, counted, listed, quote
from .._types import Features, Row
from ._options import LogOptions
from ._readers import Categories, Feature, Lists, Numbers, Reader, Vectors, Words, refusal
from ._side import Narrowed, are_joined_names
from ._survey import Sample, Survey
from ._unfit import are_unique_codes, why_unfit

_HOW_TO_ORDER = {
    "features": "list them in order with --features",
    "pair_features": "list them in order with --pairs",
    "label_features": "give it those columns, in order, beside the labels",
}
_UNITS = {"features": "request", "pair features": "row", "label features": "row"}


class Cells(Protocol):
    def __getitem__(self, column: int, /) -> list[str]: ...


def forced_kinds(header: Header, places: list[int], options: LogOptions) -> dict[int, Kind]:
    """The kinds that the user gave, by the column's index in `places`."""
    return {
        places.index(at): kind
        for kind, named in [(Kind.CATEGORY, options.categories), (Kind.TEXT, options.text)]
        for at in header.pick(named)
        if at in places
    }


class Encoding:
    """`forced` has the user's kind for some columns. Columns `asked` for are all kept.

    `kind` is the learner's argument that these columns are for, such as `label_features`.
    Label features are kept narrower beside many `request_columns`. The table may lack those of
    the model's that were `added`.
    `is_text` says that the table is separated text, whose lists are therefore printed ones.
    `by_row` says that each row is a request. `used` has the feature for each column that is one,
    and `names` the keys of a row.
    """

    def __init__(
        self,
        survey: Survey,
        model: Features | None,
        forced: dict[int, Kind],
        decimal: Decimal,
        messages: Messages,
        *,
        kind: str,
        asked: bool,
        by_row: bool,
        request_columns: int = 0,
        added: Collection[str] = (),
        is_text: bool = False,
    ) -> None:
        self._survey, self._forced, self._messages = survey, forced, messages
        self._by_row, self._is_fixed = by_row, isinstance(model, list | dict | int)
        self._what, self._model = kind.replace("_", " "), model
        self._recorded = recorded_names(model)
        self._is_narrow = kind != "features" and model is None
        """Whether a schema is to be made that label or pair features have room for."""
        cells = (cell for each in survey.samples for cell in list(each.counts)[:200])
        self._decimal = replace(decimal, likely=decimal.likely or decimal_mark(cells))
        self._request_columns, self._is_text = request_columns, is_text
        self._left_out: dict[str, list[str]] = {}
        self.used: dict[int, Feature] = {}
        if isinstance(model, list | dict):
            self._match(model if isinstance(model, dict) else dict.fromkeys(model, float), added)
        else:
            self._infer(keep_all=asked or model == len(survey.samples), numbers=type(model) is int)
        self.features = self._features() if model is None else model
        if isinstance(model, Hashed) and self._recorded:
            self.features = self._hashed(model)
        self.names = [name for feature in self.used.values() for name in feature.names]
        if isinstance(model, int) and model != len(self.names):
            raise messages.error(
                f"the model has {counted(model, self._what[:-1])}, and the table has "
                f"{listed(self.names) or 'none'}; {_HOW_TO_ORDER[kind]}"
            )
        if len(set(self.names)) < len(self.names):
            name = Counter(self.names).most_common(1)[0][0]
            raise messages.error(f"several columns are named {quote(name)}; rename all but one")

    def has_gaps(self) -> bool:
        numbers = [at for at, each in self.used.items() if each.kind in (Kind.NUMBER, Kind.VECTOR)]
        return any(self._survey.samples[at].has_gaps for at in numbers)

    def of_labels(self) -> list[str]:
        """The keys of a row that give away the label shown."""
        found = (each for at, each in self.used.items() if self._survey.samples[at].follows_label)
        return [name for feature in found for name in feature.names]

    def columns_met(self, requests: int) -> int:
        """About how many columns the rows of so many requests set."""
        total = 0
        for at, feature in self.used.items():
            cells = self._survey.samples[at].counts
            if feature.kind in (Kind.NUMBER, Kind.VECTOR):
                total += len(feature.names)
                continue
            is_whole = feature.kind in (Kind.CATEGORY, Kind.ID)
            names = cells if is_whole else {word for cell in cells for word in split_words(cell)}
            # The sample ends early only where new cells keep coming.
            total += len(names) * requests // max(cells.total(), 1)
        return min(total, self.features.buckets) if isinstance(self.features, Hashed) else total

    def rows(self, lines: Sequence[int], cells: Cells) -> list[Row]:
        columns: list[Any] = []
        for at, feature in self.used.items():
            read = self._read(feature, lines, cells[at])
            columns += zip(*read, strict=True) if feature.kind is Kind.VECTOR else [read]
        rows = zip(*columns, strict=True) if columns else [()] * len(lines)
        if isinstance(self.features, int):
            return list(map(list, rows))
        return [dict(zip(self.names, values, strict=True)) for values in rows]

    def report(self) -> None:
        kinds: dict[str, list[str]] = {}
        for at, feature in self.used.items():
            name, reader, varying = feature.name, feature.reader, self._survey.samples[at].varying
            kinds.setdefault(feature.kind.value, []).append(name)
            if varying:
                self._messages.warn(
                    f"{quote(name)} differs between the rows of {counted(varying, 'request')}; "
                    "used the first"
                )
            among = reader.among if isinstance(reader, Lists) else reader
            if isinstance(among, Categories) and among.unlisted and self._is_fixed:
                self._messages.warn(
                    f"{quote(name)} has a category that the model lacks, and so counts as none, "
                    f"in {counted(among.unlisted, _UNITS[self._what])}"
                )
        parts = [f"{listed(names)} as {kind}" for kind, names in kinds.items()]
        hashed = ", all hashed" if parts and isinstance(self.features, Hashed) else ""
        self._messages.note(f"{self._what}: {'; '.join(parts) or 'none'}{hashed}")
        if isinstance(self._model, Hashed) and not self._recorded and Kind.TEXT.value in kinds:
            self._messages.note(
                f"the model records no columns, so it takes {listed(kinds[Kind.TEXT.value])} only "
                "as a list of words in lower case; a model trained anew would take a string"
            )
        for reason, names in self._left_out.items():
            self._messages.note(f"left out {listed(names)} ({reason})")

    def _read(self, feature: Feature, lines: Sequence[int], cells: list[str]) -> list[Any]:
        refuse = self._refusal(feature.name, lambda cell: lines[cells.index(cell)])
        return feature.reader.read(cells, refuse)

    def _refusal(self, name: str, line_of: Callable[[str], int]) -> Refuse:
        return refusal(name, line_of, self._messages, is_optional=not self._is_fixed)

    def _refusal_in(self, sample: Sample) -> Refuse:
        return self._refusal(sample.name, sample.lines.__getitem__)

    def _match(self, schema: dict[str, Any], added: Collection[str]) -> None:
        samples = self._survey.samples
        header = Header([sample.name for sample in samples], self._messages, None)
        absent = []
        for name, kind in schema.items():
            stem = name.rpartition(".")[0]
            if header.matches(name):
                at = header.one(name)
                self.used[at] = self._as_in_schema(name, kind, samples[at])
            elif header.matches(stem) and name in self._vector(header.one(stem), stem, schema):
                continue
            else:
                absent.append(name)
        if needed := [name for name in absent if name not in added]:
            raise header.error(
                f"it lacks the model's {self._what} {listed(needed)}; add those columns"
            )
        if absent:
            self._messages.warn(
                f"it lacks the {self._what} {listed(absent)}, which the model gained later; its "
                "rows are taken without them"
            )
        if extra := [each.name for at, each in enumerate(samples) if at not in self.used]:
            self._left_out["not in the model"] = extra

    def _as_in_schema(self, name: str, kind: Any, sample: Sample) -> Feature:
        if kind is float:
            return Feature(name, Kind.NUMBER, self._numbers(sample))
        if isinstance(kind, Text):
            return Feature(name, Kind.TEXT, Words(split=False))
        if holds_structures(sample.counts) and sample.counts.keys().isdisjoint(kind):
            return Feature(name, Kind.LIST, Lists(Categories(kind)))
        return Feature(name, Kind.CATEGORY, Categories(kind))

    def _vector(self, at: int, name: str, schema: dict[str, Any]) -> list[str]:
        """Takes a column for the model's `name.0`, `name.1` and so on, and gives those names."""
        if at not in self.used:
            length = next(place for place in count() if f"{name}.{place}" not in schema)
            self.used[at] = Feature(name, Kind.VECTOR, Vectors(length))
        return self.used[at].names

    def _infer(self, *, keep_all: bool, numbers: bool) -> None:
        for at, sample in enumerate(self._survey.samples):
            missing = missing_words(sample.counts)
            known = Counter({cell: n for cell, n in sample.counts.items() if cell not in missing})
            forced = self._forced.get(at) or self._recorded_kind(sample, known)
            reason = None if keep_all or forced else self._unfit(sample, known)
            if reason is not None:
                self._left_out.setdefault(reason, []).append(sample.name)
                continue
            if numbers:
                is_vector = holds_structures(known) and not self._is_numeric(sample)
                kind = Kind.VECTOR if is_vector else Kind.NUMBER
            else:
                kind = forced or self._kind(sample, known)
            self.used[at] = Feature(sample.name, kind, self._reader(kind, sample, known))

    def _recorded_kind(self, sample: Sample, known: Counter[str]) -> Kind | None:
        """The kind that the column had when a hashed model was first trained."""
        model = self._model
        if isinstance(model, Hashed) and sample.name in model._text:
            return Kind.TEXT
        if isinstance(model, Hashed) and sample.name in model._ids:
            return Kind.LIST if holds_structures(known) else Kind.ID
        return None

    def _unfit(self, sample: Sample, known: Counter[str]) -> str | None:
        if self._survey.describes_labels(sample):
            return "not the same in all rows of a request"
        is_spare = isinstance(self._model, Hashed) and sample.name not in self._recorded
        if sample.follows_label and is_spare:
            return "one value for each label"
        reason = why_unfit(sample.name, known, by_row=self._by_row)
        if reason is None and are_unique_codes(sample.name, known) and not self._is_numeric(sample):
            return f"different in every {_UNITS[self._what]}"
        return reason

    def _kind(self, sample: Sample, known: Counter[str]) -> Kind:
        if self._is_numeric(sample):
            return Kind.NUMBER
        kind = kind_of(known, self._refusal_in(sample))
        is_plain = isinstance(self._model, Hashed) and not self._recorded
        if kind is Kind.LIST and is_plain and self._is_text:
            # A model that records no columns takes a printed list for one token.
            whole = kind_of_words(known)
            kind = kind if whole is Kind.TEXT else whole
        if self._is_narrow and kind in (Kind.CATEGORY, Kind.ID) and are_joined_names(known):
            return Kind.TEXT
        if kind in (Kind.CATEGORY, Kind.DATE):
            return Kind.ID if is_id_name(sample.name) else Kind.CATEGORY
        return kind

    def _reader(self, kind: Kind, sample: Sample, known: Counter[str]) -> Reader:
        match kind:
            case Kind.NUMBER:
                return self._numbers(sample)
            case Kind.VECTOR:
                return Vectors(vector_length(known, self._refusal_in(sample)) or 1)
            case Kind.TEXT:
                model = self._model
                return Words(split=isinstance(model, Hashed) and sample.name not in model._text)
            case Kind.LIST:
                return Lists()
        names = categories(known)[0]
        return Categories(names if len(names) <= MOST_CATEGORIES else [], is_open=True)

    def _is_numeric(self, sample: Sample) -> bool:
        if is_id_name(sample.name):
            return False
        # A few repeats of each cell are enough to tell slips from categories.
        scale = max(1, sample.counts.total() // 100_000)
        cells = [cell for cell, n in sample.counts.items() for _ in range(-(-n // scale))]
        return read_numbers(cells, self._decimal, self._refusal_in(sample)) is not None

    def _numbers(self, sample: Sample) -> Numbers:
        mark = decimal_mark(list(sample.counts)[:2000]) or self._decimal.likely
        return Numbers(replace(self._decimal, likely=mark))

    def _features(self) -> Features:
        kinds = self._narrow_kinds() if self._is_narrow else {}
        schema: dict[str, Any] = {}
        for at, feature in self.used.items():
            if feature.kind in (Kind.NUMBER, Kind.VECTOR):
                mark = self._spelling(at)
                schema |= {spelt_name(name, mark): float for name in feature.names}
            elif at in kinds:
                schema[feature.name] = kinds[at]
            elif isinstance(feature.reader, Categories) and feature.reader.categories:
                cells = self._survey.samples[at].counts
                schema[feature.name] = schema_categories(feature.reader.categories, cells)
            else:
                return self._hashed(Hashed())
        if all(kind is float for kind in schema.values()):
            return list(schema) or 0
        return schema

    def _spelling(self, at: int) -> str | None:
        sample = self._survey.samples[at]
        if self.used[at].kind is not Kind.NUMBER:
            return None
        return spelling(sample.counts, self._decimal, has_strings=sample.has_strings)

    def _hashed(self, old: Hashed) -> Hashed:
        """The `old` features, with a record of the columns that are new to them.

        Every number may be spelt, since its string would otherwise be taken for a token.
        """
        new = {at: each for at, each in self.used.items() if each.name not in self._recorded}
        spelt = (
            spelt_name(each.name, mark_of(self._survey.samples[at].counts, self._decimal))
            for at, each in new.items()
            if each.kind is Kind.NUMBER
        )
        more = hashed_features({each.name: each.kind for each in new.values()}, spelt)
        return replace(
            old,
            _ids=old._ids + more._ids,
            _text=old._text + more._text,
            _spelt=old._spelt + more._spelt,
        )

    def _narrow_kinds(self) -> dict[int, Any]:
        narrowed = Narrowed(
            self.used, self._survey.samples, self._request_columns, self._what, self._messages
        )
        self.used = narrowed.used
        self._left_out |= narrowed.left_out
        return narrowed.kinds
