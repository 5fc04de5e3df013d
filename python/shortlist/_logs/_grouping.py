"""Finds which column, if any, gathers a table's rows into requests."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

from .._tables import Row, spooled
from .._textio import Messages, quote
from ._columns import Columns, is_row_id

_MOST_FOLLOWED = 10_000


class _Groups:
    """Follows a column's first values through the file, wherever their other rows are."""

    def __init__(self, at: int, columns: Columns) -> None:
        self.at = at
        # No position, and failing that no label, comes twice in a request.
        self._within = columns.label if columns.position is None else columns.position
        self._members: dict[str, set[str]] = {}
        self._rows = 0

    def add(self, cells: list[str]) -> None:
        id = cells[self.at].strip()
        if id and (id in self._members or len(self._members) < _MOST_FOLLOWED):
            members = self._members.setdefault(id, set())
            if len(members) < _MOST_FOLLOWED:
                members.add(cells[self._within])
            self._rows += 1

    @property
    def is_unique(self) -> bool:
        return self._rows == len(self._members)

    @property
    def could_be_requests(self) -> bool:
        distinct = sum(map(len, self._members.values()))
        return not self.is_unique and 10 * distinct >= 9 * self._rows

    def has_slates(self, least: int) -> bool:
        return self.could_be_requests and self._rows >= 1.9 * len(self._members) >= 1.9 * least


@contextmanager
def grouped(
    columns: Columns, names: list[str], first: list[Row], rest: Iterable[Row], messages: Messages
) -> Iterator[tuple[Columns, Iterable[Row]]]:
    """The columns with their request settled, and all the rows.

    A column that is named like a request but differs in every row may only count the rows.
    """
    rows: Iterable[Row] = chain(first, rest)
    if not columns.candidates or not _followed(columns.candidates[0], columns, first).is_unique:
        if columns.request is None and not columns.is_packed:
            _point_out_requests(columns, names, first, messages)
        yield columns, rows
        return

    groups = [_Groups(at, columns) for at in columns.candidates]
    positions: set[str] = set()

    def watched() -> Iterator[Row]:
        for line, cells in rows:
            for each in groups:
                each.add(cells)
            if columns.position is not None and len(positions) < 2:
                positions.add(cells[columns.position].strip())
            yield line, cells

    with spooled(watched()) as again:
        likeliest = groups[0]
        if likeliest.is_unique and (len(positions) > 1 or is_row_id(names[likeliest.at])):
            request = next((each.at for each in groups if each.could_be_requests), None)
            counters = [each.at for each in groups if each.is_unique]
            others = [at for at in columns.others if at != request and at not in counters]
            columns = replace(columns, request=request, others=others)
            messages.note(f"{quote(names[likeliest.at])} differs in every row, so it is no request")
            if request is None:
                _point_out_requests(columns, names, first, messages)
        yield columns, again


def _followed(at: int, columns: Columns, rows: list[Row]) -> _Groups:
    groups = _Groups(at, columns)
    for _, cells in rows:
        groups.add(cells)
    return groups


def _point_out_requests(
    columns: Columns, names: list[str], first: list[Row], messages: Messages
) -> None:
    fitting = (at for at in columns.others if _followed(at, columns, first).has_slates(5))
    if columns.position is not None and (at := next(fitting, None)) is not None:
        messages.warn(
            f"each row is taken for a request of its own; if {quote(names[at])} gathers rows into "
            f"requests, as it seems to, give --request {quote(names[at])}"
        )
