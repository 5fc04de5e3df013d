"""A table with a row of features for each label."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from .._learner import Learner
from .._tables import (
    Decimal,
    Header,
    Kind,
    Named,
    Parquet,
    RowStream,
    stream_csv,
    stream_frame,
    stream_json,
)
from .._textio import (
    Messages,
    TextFile,
    counted,
    is_parquet,
    is_zip,
    listed,
    open_bytes,
    quote,
    text_format,
)
from .._types import Id, Row
from ._columns import name_key
from ._encoding import Encoding
from ._ids import NO_ID, whole
from ._layout import added_names
from ._options import USUAL_NAMES, LogOptions
from ._source import is_path, messages_for
from ._survey import Survey

_DIGITS = re.compile(r"[0-9]+")
_ID_NAMES = [*USUAL_NAMES["label"].split(), "id", "sku", "tag", "name"]


class Items:
    """`labels` are as the table spells them, and `names` are those of all its columns.

    Labels that are `known` help to find their column.
    """

    def __init__(
        self, table: RowStream, messages: Messages, options: LogOptions, known: Collection[str] = ()
    ) -> None:
        self._messages, self.names = messages, table.names
        rows = list(table.rows)
        if not rows:
            raise messages.error("it has no rows; give it one for each label")
        self._lines = [line for line, _ in rows]
        columns = [list(column) for column in zip(*(cells for _, cells in rows), strict=True)]
        header = Header(table.names, messages, table.header_line)
        at = _label_column(header, columns, options.roles["label"], known)
        self.labels = [cell.strip() for cell in columns[at]]
        self._check_labels(table.names[at])

        def among(named: Named) -> set[int]:
            return {place for name in named.names for place in header.matches(name)}

        kept = sorted(set(range(len(columns))) - {at} - among(options.ignore))
        kinds = dict.fromkeys(among(options.categories), Kind.CATEGORY)
        kinds |= dict.fromkeys(among(options.text), Kind.TEXT)
        self._forced = {new: kinds[old] for new, old in enumerate(kept) if old in kinds}
        self._columns = columns = [columns[place] for place in kept]
        self._survey = Survey([table.names[place] for place in kept], len(rows) + 1)
        for sample, place in zip(self._survey.samples, kept, strict=True):
            sample.has_strings = place in table.strings
        self._survey.add(self._lines, columns)
        self._decimal = Decimal(
            options.decimal, "." if table.delimiter is None else None, table.delimiter == ";"
        )
        messages.note(f"{counted(len(rows), 'item')}, named by {quote(table.names[at])}")

    def rows_for(self, model: Learner | None, request_columns: int = 0) -> "ItemRows":
        """For this model's label features, or for those that suit the table and such requests."""
        features = None if model is None else model.label_features
        encoding = Encoding(
            self._survey,
            features,
            self._forced,
            self._decimal,
            self._messages,
            kind="label_features",
            asked=False,
            by_row=True,
            request_columns=request_columns,
            added=added_names(model, "label_features"),
        )
        if not encoding.used:
            raise self._messages.error(
                "it has no column that describes the labels; add some, or leave out --items"
            )
        rows = encoding.rows(self._lines, self._columns)
        if not _takes_gaps(model) and encoding.has_gaps():
            self._refuse_gaps(encoding.names, rows)
        encoding.report()
        return ItemRows(self.labels, rows, encoding, model, self._messages)

    def _refuse_gaps(self, names: list[str], rows: list[Any]) -> None:
        for line, row in zip(self._lines, rows, strict=True):
            values = row.values() if isinstance(row, dict) else row
            for name, value in zip(names, values, strict=True):
                if isinstance(value, float) and math.isnan(value):
                    raise self._messages.error(
                        f"{quote(name)} has no number, and the model takes no missing values; "
                        "fill it in",
                        line,
                    )

    def _check_labels(self, name: str) -> None:
        first: dict[Id, int] = {}
        for line, label in zip(self._lines, self.labels, strict=True):
            if label in NO_ID:
                raise self._messages.error(f"{quote(name)} is empty; name the label", line)
            if (other := first.setdefault(_same(label), line)) != line:
                raise self._messages.error(
                    f"the label {quote(label)} is also on {self._messages.unit} {other}; give "
                    "each label one row",
                    line,
                )


class ItemRows:
    """The items' rows, for a learner with these `features`."""

    def __init__(
        self,
        labels: list[str],
        rows: list[Row],
        encoding: Encoding,
        model: Learner | None,
        messages: Messages,
    ) -> None:
        self.features, self.has_gaps = encoding.features, encoding.has_gaps()
        self._rows = dict(zip(map(_same, labels), rows, strict=True))
        self._messages, self._known = messages, set(() if model is None else model.labels)
        self._absent: dict[Id, None] = {}
        self._has_numbers = any(
            each.kind in (Kind.NUMBER, Kind.VECTOR) for each in encoding.used.values()
        )
        self._takes_gaps = _takes_gaps(model)
        self._blank = dict.fromkeys(rows[0]) if isinstance(rows[0], dict) else [None] * len(rows[0])

    def check_overlap(self, ids: Sequence[Id]) -> None:
        """Refuses items that have nothing to do with a new learner's labels."""
        if (
            len(ids) > 1
            and not self._known
            and self._rows.keys().isdisjoint(_same(str(id)) for id in ids)
        ):
            raise self._messages.error(
                f"it has none of the labels, such as {listed([str(id) for id in ids[:4]])}; name "
                "the column that holds them 'label'"
            )

    def of(self, ids: Sequence[Id]) -> list[Row]:
        """A label with no item keeps the row that the model has, for which None stands."""
        found = [self._rows.get(_same(str(id))) for id in ids]
        return [
            self._stand_in(id) if row is None else row for id, row in zip(ids, found, strict=True)
        ]

    def report(self) -> None:
        if self._absent:
            self._messages.warn(
                f"it has no row for {counted(len(self._absent), 'label')}, whose features count "
                f"as missing: {listed([str(id) for id in self._absent])}"
            )

    def _stand_in(self, id: Id) -> Row:
        if id in self._known:
            return None
        if self._has_numbers and not self._takes_gaps:
            raise self._messages.error(f"it has no row for the new label {id!r:.60}; add one")
        self._absent[id] = None
        self.has_gaps |= self._has_numbers
        return self._blank


def item_table(messages: Messages, encoding: str | None) -> RowStream:
    """The whole of the file that the messages are about."""
    with _open(messages, encoding) as table:
        return _with_first_item(table, messages)


def read_items(source: Any, of: Messages, options: LogOptions) -> Items:
    """Its notes and warnings join those `of` another file."""
    messages = messages_for(source, "items", in_python=of.in_python)
    messages = replace(messages, notes=of.notes, warnings=of.warnings)
    if is_path(source):
        return Items(item_table(messages, options.encoding), messages, options)
    return Items(stream_frame("items", source), messages, options)


@contextmanager
def _open(messages: Messages, encoding: str | None) -> Iterator[RowStream]:
    with open_bytes(messages.file, messages) as (head, stream):
        if is_parquet(head):
            yield Parquet(stream, messages).stream()
            return
        text = None if is_zip(head) else TextFile(stream, messages, encoding)
        format = None if text is None else text_format(text, has_columns=True)
        if text is None or format not in ("JSON", "table", "LIBSVM"):
            raise messages.error("it is not a table; give CSV, TSV, Parquet or JSON Lines")
        if format == "JSON":
            with stream_json(text, may_be_cut=False) as rows:
                yield rows
        else:
            yield stream_csv(text, (), may_be_cut=False)


def _with_first_item(table: RowStream, messages: Messages) -> RowStream:
    """A table of words has nothing to tell a header by, except that `N55` is like the ids below."""
    rows = list(table.rows)
    shape = _DIGITS.sub("0", table.names[0])
    is_item = (
        table.header_line is not None
        and table.has_header
        and "0" in shape
        and shape[0].isalpha()
        and len(rows) > 2
        and all(_DIGITS.sub("0", cells[0].strip()) == shape for _, cells in rows)
    )
    if not is_item:
        return replace(table, rows=rows)
    messages.note("the items have no header")
    names = [f"column {at}" for at in range(1, len(table.names) + 1)]
    first = ["" if cell == name else cell for cell, name in zip(table.names, names, strict=True)]
    return replace(
        table, names=names, rows=[(table.header_line or 1, first), *rows], has_header=False
    )


def _label_column(
    header: Header, columns: list[list[str]], label: str | None, known: Collection[str]
) -> int:
    """The one named as in the log; else the one with most of the labels; else by its name."""
    if label is not None and header.matches(label):
        return header.one(label)
    wanted = set(map(_same, known))
    keys = [name_key(name) for name in header.names]
    ranks = {key: rank for rank, key in enumerate(map(name_key, _ID_NAMES))}

    def merit(at: int) -> tuple[bool, bool, int]:
        ids = {_same(cell.strip()) for cell in columns[at]}
        rank = ranks.get(keys[at], len(ranks) + (not keys[at].endswith("id")))
        return (
            2 * len(ids & wanted) > min(len(ids), len(wanted)) > 1,
            2 * len(ids) > len(columns[at]),
            -rank,
        )

    return max(range(len(columns)), key=merit)


def _takes_gaps(model: Learner | None) -> bool:
    return model is None or model.options.get("missing") == "mean"


def _same(label: str) -> Id:
    number = whole(label)
    return label if number is None else number
