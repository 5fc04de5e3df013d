"""Gathers each request's rows, wherever they are in the file, without holding them in memory."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from .._tables import fold

Impression: TypeAlias = tuple[int | None, str, float | None]
"""A position, a label and a reward. The first and the last are None where the file has none."""

_IN_ORDER = """
    SELECT first.rowid, part.content FROM parts AS first CROSS JOIN parts AS part
    WHERE first.rowid = (SELECT min(rowid) FROM parts WHERE id = first.id) AND part.id = first.id
    ORDER BY first.rowid, part.rowid
"""


class Request(NamedTuple):
    line: int
    impressions: list[Impression]
    cells: list[str]
    """For each possible feature, the first cell that is not blank."""
    varying: set[int]
    """Those of the cells that are not the same in every row."""

    def absorb(self, other: "Request") -> None:
        self.impressions.extend(other.impressions)
        self.varying.update(other.varying)
        if other.cells != self.cells:
            for at, (mine, theirs) in enumerate(zip(self.cells, other.cells, strict=True)):
                if not mine.strip():
                    self.cells[at] = theirs
                elif theirs.strip() and at not in self.varying and fold(mine) != fold(theirs):
                    self.varying.add(at)


class Requests:
    """Iterates, any number of times, over whole requests in the order of their first rows."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __iter__(self) -> Iterator[Request]:
        parts = self._database.execute(_IN_ORDER)
        for _, request in _joined((at, Request(*marshal.loads(part))) for at, part in parts):
            yield request


@contextmanager
def gathered(rows: Iterable[tuple[str, Request]]) -> Iterator[Requests]:
    """`rows` has an id and a request of one impression for each row."""
    try:
        # With no name, the database is a temporary file that goes when it is closed.
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE parts (id TEXT, content BLOB)")
            parts = ((id, marshal.dumps(tuple(part))) for id, part in _joined(rows))
            database.executemany("INSERT INTO parts VALUES (?, ?)", parts)
            database.execute("CREATE INDEX by_id ON parts (id)")
            yield Requests(database)
    except sqlite3.OperationalError as error:
        raise OSError(
            f"the requests cannot be sorted in the temporary folder ({error}): set TMPDIR to one "
            "with room for a copy of the log"
        ) from None


def _joined(parts: Iterable[tuple[object, Request]]) -> Iterator[tuple[object, Request]]:
    """Neighbours with the same key, as one."""
    for key, run in groupby(parts, itemgetter(0)):
        requests = map(itemgetter(1), run)
        whole = next(requests)
        for request in requests:
            whole.absorb(request)
        yield key, whole
