"""Reads CSV and TSV into a table."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterator
from itertools import groupby, islice
from typing import Any

import numpy as np

from .._textio import TextFile
from ._layout import DELIMITERS
from ._rows import Block, Rows
from ._table import Column, Table

_CELLS_AT_ONCE = 50_000


def read_csv(text: TextFile, expected: Collection[str], ignored: Collection[str]) -> Table:
    rows = Rows(text, expected)
    layout = rows.layout
    columns = [Column(name) for name in rows.names]
    lines = array("q")
    for kind, run in groupby(rows.in_bulk(), type):
        stream: Iterator[Any] = run
        if kind is Block:
            for block in stream:
                lines.frombytes(block.lines.tobytes())
                for column, packed in zip(columns, block.columns, strict=True):
                    column.extend_packed(packed)
        while batch := list(islice(stream, max(32, _CELLS_AT_ONCE // len(columns)))):
            numbers, cells = zip(*batch, strict=True)
            lines.extend(numbers)
            for column, values in zip(columns, zip(*cells, strict=True), strict=True):
                column.extend(values)

    table = Table(
        format=f"{DELIMITERS[layout.delimiter]}-separated values",
        columns=columns,
        lines=np.array(lines, np.int64),
        header_line=layout.first_line,
        delimiter=layout.delimiter,
    )
    # pandas and R write row names under an empty heading.
    unnamed = layout.has_header and layout.names[0] in ("", "Unnamed: 0")
    if unnamed and len(columns) > 1 and columns[0].name not in ignored:
        cells_of_first = columns[0].present()
        if len(set(cells_of_first)) == len(lines) or not any(cells_of_first):
            del columns[0]
            table.left_out.append("the unnamed first column")
    return table
