"""Gathers each request's rows, wherever they are in the file, without holding them in memory."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from .._tables import fold

Impression: TypeAlias = tuple[int | None, str, float | None, float | None, int, list[str] | None]
"""A position, a label, a reward, a propensity, a line and pair cells; None where not given."""

_IN_ORDER = """
    SELECT first.rowid, part.content FROM parts AS first CROSS JOIN parts AS part
    WHERE first.rowid = (SELECT min(rowid) FROM parts WHERE id = first.id) AND part.id = first.id
    ORDER BY first.rowid, part.rowid
"""


class Rows(NamedTuple):
    """Some or all of a request's rows."""

    line: int
    impressions: list[Impression]
    cells: list[str]
    """For each possible feature, the first cell that is not blank."""
    varying: set[int]
    """Those of the cells that are not the same in every row."""

    def absorb(self, other: "Rows") -> None:
        self.impressions.extend(other.impressions)
        self.varying.update(other.varying)
        if other.cells != self.cells:
            for at, (mine, theirs) in enumerate(zip(self.cells, other.cells, strict=True)):
                if not mine.strip():
                    self.cells[at] = theirs
                elif theirs.strip() and at not in self.varying and fold(mine) != fold(theirs):
                    self.varying.add(at)


@contextmanager
def gathered(rows: Iterable[tuple[str, Rows]]) -> Iterator[Iterator[Rows]]:
    """Whole requests, in the order of their first rows. Each row comes with its request's id."""
    try:
        # With no name, the database is a temporary file that goes when it is closed.
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE parts (id TEXT, content BLOB)")
            parts = ((id, marshal.dumps(tuple(part))) for id, part in _joined(rows))
            database.executemany("INSERT INTO parts VALUES (?, ?)", parts)
            database.execute("CREATE INDEX by_id ON parts (id)")
            found = database.execute(_IN_ORDER)
            loaded = ((at, Rows._make(marshal.loads(part))) for at, part in found)
            yield map(itemgetter(1), _joined(loaded))
    except sqlite3.OperationalError as error:
        raise OSError(
            f"the requests cannot be sorted in the temporary folder ({error}): set TMPDIR to one "
            "with room for a copy of the log"
        ) from None


def _joined(parts: Iterable[tuple[object, Rows]]) -> Iterator[tuple[object, Rows]]:
    """Neighbours with the same key, as one."""
    for key, run in groupby(parts, itemgetter(0)):
        requests = map(itemgetter(1), run)
        whole = next(requests)
        for request in requests:
            whole.absorb(request)
        yield key, whole
