"""Turns a table into a data set: its labels first, then each other column by what it holds."""

from __future__ import annotations

from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from .._features import spelt_name
from .._tables import (
    Column,
    Decimal,
    Header,
    Kind,
    Named,
    Table,
    decimal_mark,
    fold,
    is_packed_slate,
    plain_numbers,
    read_numbers,
    spelling,
)
from .._textio import Messages, listed, option
from ._dataset import Dataset
from ._features import Block, Features, numeric
from ._flags import can_be_tags, is_binary, read_flags
from ._labels import Labels
from ._options import LabelFile, Options
from ._refusal import refusal
from ._tags import read_tags
from ._words import encode_words
from ._xml import label_names

_TAG_COLUMNS = {"tags", "tag", "labels", "label", "genres", "topics", "categories", "class"}
_CLICK_COLUMNS = {"click", "clicked", "clicks", "is_click", "reward"}


def from_table(table: Table, options: Options, messages: Messages) -> Dataset:
    count = len(table.lines)
    if count == 0:
        raise messages.error("there are no rows of data; check the export", table.header_line)
    header = Header([column.name for column in table.columns], messages, table.header_line)
    ignored = set(header.pick(options.ignore, repeats=True))
    labels, label_columns = _labels(table, header, ignored, options, messages)
    Y = labels.matrix(messages, table.lines)

    taken = ignored | set(label_columns)
    columns = [column for at, column in enumerate(table.columns) if at not in taken]
    per_column = max(2, 5000 // max(len(columns), 1))
    sample = chain.from_iterable(column.first_cells(per_column) for column in columns)
    likely = "." if table.delimiter is None else decimal_mark(sample)
    decimal = Decimal(options.decimal, likely, semicolons=table.delimiter == ";")

    # Where records lack most keys, they list what is not zero.
    sizes = [count if (rows := column.rows()) is None else len(rows) for column in columns]
    sparse = 2 * sum(sizes) < count * len(columns)
    if sparse:
        messages.note("a key that most rows lack is 0 in them")
    renumbered = np.cumsum(labels.known) - 1
    features = Features(len(Y), messages)
    dates = []
    for column, size in zip(columns, sizes, strict=True):
        rows = column.rows() if sparse and 2 * size < count else None
        keep = labels.known if rows is None else labels.known[rows]
        if size == len(keep) and (values := plain_numbers(column, decimal)) is not None:
            cells = _telling_cells(column, values)
            block: Block | None = numeric(
                column.name, values if len(Y) == count else values[keep], len(Y)
            )
        else:
            cells = column.cells(count) if rows is None else column.present()
            lines = (table.lines if rows is None else table.lines[rows])[keep]
            if len(lines) < len(cells):
                cells = list(compress(cells, keep.tolist()))
            block = _encode(column.name, cells, lines, len(Y), decimal, messages)
        if block is None:
            dates.append(column.name)
            continue
        name = column.name
        if block.kind is Kind.NUMBER:
            name = spelt_name(name, spelling(set(cells), decimal, has_strings=column.has_strings))
            block.names = [name]
        if rows is not None:
            rows = renumbered[rows[keep]]
            block.rows = rows if block.rows is None else rows[block.rows]
        features.add(name, block)

    left_out = table.left_out + ([f"dates ({listed(dates)})"] if dates else [])
    messages.notes.insert(0, f"read as {table.format}")
    return features.dataset(Y, labels.names, sum(sizes), left_out)


def _labels(
    table: Table, header: Header, ignored: set[int], options: Options, messages: Messages
) -> tuple[Labels, list[int]]:
    def binary(at: int) -> bool:
        return is_binary(table.columns[at])

    if options.tags is not None:
        at = header.one(options.tags)
        name, cells = header.names[at], table.columns[at].cells(len(table.lines), "?")
        refuse = refusal(name, cells, table.lines, messages, is_feature=False)
        return read_tags(name, cells, refuse, messages), [at]
    asked = options.labels
    if asked is None:
        raise header.error(_ask_for_labels(table, header.guess(binary)))
    if isinstance(asked, LabelFile):
        asked = Named(tuple(label_names(asked.path)))
    picked = header.labels(asked, ignored, binary)
    return read_flags(table, [table.columns[at] for at in picked], messages), picked


def _ask_for_labels(table: Table, guess: str | None) -> str:
    named = [each.name for each in table.columns if fold(each.name) in _TAG_COLUMNS]
    fitting = [each.name for each in table.columns if each.name in named and can_be_tags(each)]
    if any(is_packed_slate(cell) for each in table.columns for cell in each.first_cells(1)):
        return (
            "it holds slates with their clicks, not all labels of each row; use `shortlist train`"
        )
    has_clicks = any(fold(each.name) in _CLICK_COLUMNS for each in table.columns)
    labels, tags = (
        ("a,b,c", "COLUMN") if has_clicks else (guess or "a,b,c", [*fitting, "COLUMN"][0])
    )
    return (
        f"say which of the columns ({listed([each.name for each in table.columns], 6)}) hold the "
        f"labels: 0/1 columns, as in {option('labels', labels)}, or one column of tags, as in "
        f"{option('tags', tags)}" + ("; for a log of clicks, use `shortlist train`" * has_clicks)
    )


def _telling_cells(column: Column, values: NDArray[np.float64]) -> list[str]:
    """Enough of a column of plain numbers and gaps to tell its `spelling`."""
    gaps = np.flatnonzero(np.isnan(values)).tolist()
    if not gaps:
        return column.first_cells(50) if column.has_strings else []
    cells = column.present()
    numbers = np.flatnonzero(~np.isnan(values))[:50].tolist()
    return [cells[at] for at in numbers + gaps]


def _encode(
    name: str,
    cells: list[str],
    lines: NDArray[np.int64],
    rows: int,
    decimal: Decimal,
    messages: Messages,
) -> Block | None:
    refuse = refusal(name, cells, lines, messages)
    values = read_numbers(cells, decimal, refuse)
    return encode_words(name, cells, refuse) if values is None else numeric(name, values, rows)
