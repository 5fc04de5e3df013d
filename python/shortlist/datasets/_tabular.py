"""Turns a table into a data set: its labels first, then each other column by what it holds."""

from __future__ import annotations

from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from .._tables import Column, Decimal, Header, Named, Table, decimal_mark, fold, read_numbers
from .._textio import Messages, listed, option, quote
from ._dataset import Dataset
from ._features import Block, Features, numeric
from ._flags import is_binary, read_flags
from ._labels import Labels
from ._options import LabelFile, Options
from ._tags import read_tags
from ._words import encode_words
from ._xml import label_names

_TAG_COLUMNS = {"tags", "tag", "labels", "label", "genres", "topics", "categories", "class"}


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
        cells = column.cells(count) if rows is None else column.present()
        keep = labels.known if rows is None else labels.known[rows]
        lines = (table.lines if rows is None else table.lines[rows])[keep]
        if len(lines) < len(cells):
            cells = list(compress(cells, keep.tolist()))
        block = _encode(column, cells, lines, len(Y), decimal, messages)
        if block is None:
            dates.append(column.name)
            continue
        if rows is not None:
            rows = renumbered[rows[keep]]
            block.rows = rows if block.rows is None else rows[block.rows]
        features.add(column.name, block)

    left_out = table.left_out + ([f"dates ({listed(dates)})"] if dates else [])
    messages.notes.insert(0, f"read as {table.format}")
    return Dataset(
        X=features.matrix(sum(sizes)),
        Y=Y,
        label_names=labels.names,
        feature_names=features.names(),
        notes=(features.describe(left_out),),
    )


def _labels(
    table: Table, header: Header, ignored: set[int], options: Options, messages: Messages
) -> tuple[Labels, list[int]]:
    def binary(at: int) -> bool:
        return is_binary(table.columns[at])

    if options.tags is not None:
        at = header.one(options.tags)
        return read_tags(table.columns[at].cells(len(table.lines), "?"), messages), [at]
    asked = options.labels
    if asked is None:
        named = [name for name in header.names if fold(name) in _TAG_COLUMNS]
        raise header.error(
            f"say which of the columns ({listed(header.names, 6)}) hold the labels: 0/1 columns, "
            f"as in {option('labels', header.guess(binary) or 'a,b,c')}, or one column of tags, "
            f"as in {option('tags', named[0] if named else 'COLUMN')}"
        )
    if isinstance(asked, LabelFile):
        asked = Named(tuple(label_names(asked.path)))
    picked = header.labels(asked, ignored, binary)
    return read_flags(table, [table.columns[at] for at in picked], messages), picked


def _encode(
    column: Column,
    cells: list[str],
    lines: NDArray[np.int64],
    rows: int,
    decimal: Decimal,
    messages: Messages,
) -> Block | None:
    def refuse(cell: str, problem: str) -> ValueError:
        return messages.error(
            f"{quote(cell)} in column {quote(column.name)} {problem}, or drop the column with "
            f"{option('ignore', column.name)}",
            int(lines[cells.index(cell)]),
        )

    values = read_numbers(cells, decimal, refuse)
    if values is not None:
        return numeric(column.name, values, rows)
    return encode_words(column.name, cells)
