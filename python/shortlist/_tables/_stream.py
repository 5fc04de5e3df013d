"""A table of any format as a stream of rows, in bounded memory."""

import json
import pickle
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .._textio import TextFile
from ._cells import tidy
from ._json_records import json_records
from ._rows import Row, Rows
from ._structures import as_cell, is_quoted_number, is_sparse_vector

_ROWS_AT_ONCE = 256
_MOST_KEYS = 100_000


@dataclass(frozen=True)
class RowStream:
    names: list[str]
    rows: Iterable[Row]
    """To be read once."""
    header_line: int | None = None
    has_header: bool = True
    delimiter: str | None = None
    """None where cells are not separated text."""
    strings: Collection[int] = ()
    """The columns known to hold strings, whatever those look like. Reading may add some."""
    is_frame: bool = False


def stream_csv(text: TextFile, expected: Collection[str], *, may_be_cut: bool = True) -> RowStream:
    """A last line that is cut short is skipped, if the file `may_be_cut`."""
    rows = Rows(text, expected, may_be_cut=may_be_cut)
    layout = rows.layout
    return RowStream(rows.names, rows, layout.first_line, layout.has_header, layout.delimiter)


@contextmanager
def stream_json(text: TextFile, *, may_be_cut: bool = True) -> Iterator[RowStream]:
    """Likewise. An object's keys are columns, as `a.b`, and a list is a cell of JSON."""
    places: dict[str, int] = {}
    quoted: set[str] = set()

    def flattened() -> Iterator[Row]:
        for line, record in json_records(
            text, json.JSONDecoder(strict=False), may_be_cut=may_be_cut
        ):
            leaves = _leaves(record, quoted)
            found = {places.setdefault(key, len(places)): cell for key, cell in leaves}
            if len(places) > _MOST_KEYS:
                problem = f"the records have over {_MOST_KEYS:,} keys; give each the same few"
                raise text.messages.error(problem, line)
            yield line, [found.get(at, "") for at in range(len(places))]

    # A key can first turn up in the last record.
    with spooled(flattened()) as spool:
        if not places:
            raise text.messages.error("there are no rows of data; check the export")
        rows = ((line, cells + [""] * (len(places) - len(cells))) for line, cells in spool)
        strings = {places[key] for key in quoted}
        yield RowStream([tidy(as_cell(key)) for key in places], rows, strings=strings)


@contextmanager
def spooled(rows: Iterable[Row]) -> Iterator[Iterator[Row]]:
    """Reads all the rows into a temporary file, and gives them again."""
    stream = iter(rows)
    with tempfile.TemporaryFile() as file:
        batches = 0
        while batch := list(islice(stream, _ROWS_AT_ONCE)):
            pickle.dump(batch, file)
            batches += 1
        file.seek(0)
        yield (row for _ in range(batches) for row in pickle.load(file))


def _leaves(
    record: dict[str, Any], quoted: set[str], prefix: str = "", depth: int = 0
) -> Iterator[tuple[str, str]]:
    """The keys of numbers that are written as strings are added to `quoted`."""
    for key, value in record.items():
        if isinstance(value, dict) and depth < 32 and not is_sparse_vector(value):
            yield from _leaves(value, quoted, f"{prefix}{key}.", depth + 1)
        elif type(value) is int:
            yield prefix + key, str(value)
        else:
            if prefix + key not in quoted and is_quoted_number(value):
                quoted.add(prefix + key)
            yield prefix + key, as_cell(value)
