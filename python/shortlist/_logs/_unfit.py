"""Tells the columns that would not help to choose for a new request, from their known cells."""

import re
from collections import Counter
from collections.abc import Collection

from .._tables import holds_structures, is_date, is_id_name

_TIME = re.compile(r"(?:.*[_ .-])?(?:ts|epoch|timestamp)(?:[_ .-].*)?", re.IGNORECASE)
_MAYBE_TIME = re.compile(r".*(?:time|date|day|[_ ]at)(?:[_ .-].*)?", re.IGNORECASE)
# Seconds or finer units since 1970, 20250301, or a spreadsheet's count of days.
_MOMENT = re.compile(r"\s*(?:\d{10,}|20\d{6}|[45]\d{4})(?:[.,]\d+)?\s*")


def why_unfit(name: str, known: Counter[str], *, by_row: bool) -> str | None:
    """`by_row` says that each cell is from another row of the file."""
    if not known:
        return "empty"
    if _is_time(name, known):
        return "times"
    unnamed = name in ("column 1", "Unnamed: 0")
    if len(known) == known.total() and (unnamed or (by_row and _counts_rows(known))):
        return "row numbers"
    return None


def are_unique_codes(name: str, known: Counter[str]) -> bool:
    """Whether none comes twice, and they are not sentences or lists. They may be amounts."""
    coded = is_id_name(name) or not any(" " in cell.strip() for cell in known)
    return len(known) == known.total() >= 20 and coded and not holds_structures(known)


def _counts_rows(cells: Collection[str]) -> bool:
    """Whether they are 0, 1, 2 and so on, or the same from 1."""
    first = int(next(iter(cells)).strip() == "1")
    return len(cells) > 4 and all(cell.strip() == str(at) for at, cell in enumerate(cells, first))


def _is_time(name: str, cells: Collection[str]) -> bool:
    if _TIME.fullmatch(name) or all(len(cell) < 50 and is_date(cell) for cell in cells):
        return True
    return _MAYBE_TIME.fullmatch(name) is not None and all(map(_MOMENT.fullmatch, cells))
