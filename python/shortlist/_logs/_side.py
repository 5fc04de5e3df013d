"""Fits the columns that describe labels, or pairs, into the width that a learner allows."""

from collections import Counter
from collections.abc import Mapping

MOST_COLUMNS = 4096
TEXT_BUCKETS = 1024
# The shared model keeps 16 bytes for each label column and each request column that it has met.
_MOST_CELLS = 2**24
_LEAST_ROOM = 128
_SEPARATORS = "|;,"


def room_beside(numbers: int, request_columns: int) -> int:
    """The columns that names and words may take, beside so many numbers."""
    affordable = _MOST_CELLS // max(request_columns, 1) - numbers
    return min(MOST_COLUMNS - numbers, max(affordable, _LEAST_ROOM))


def shares(wishes: Mapping[int, int], room: int) -> dict[int, int]:
    """Grants the modest wishes for columns in full, and splits what is left among the others."""
    granted: dict[int, int] = {}
    for at in sorted(wishes, key=wishes.__getitem__):
        granted[at] = min(wishes[at], room // (len(wishes) - len(granted)))
        room -= granted[at]
    return granted


def are_joined_names(cells: Counter[str]) -> bool:
    """Whether cells such as `Action|Comedy` are lists, whose names also come in other company."""
    for separator in _SEPARATORS:
        joined = sum(separator in cell for cell in cells)
        names = Counter(name.strip() for cell in cells for name in cell.split(separator))
        if 5 * joined >= len(cells) and len(names) <= 0.6 * names.total():
            return True
    return False
