"""The kinds of feature column, and how a column that is not of numbers is told to be of one."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum

from .._core import split_words
from .._features import Hashed, IdCategories
from .._types import Id
from ._cells import is_date, is_missing
from ._numbers import Refuse
from ._structures import holds_structures, vector_length
from ._words import categories, missing_words

MOST_CATEGORIES = 100
_ID = re.compile(r"(?i:(?:.*[_ .-])?id)|.*[a-z]I[dD]")
_DIGITS = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?")


class Kind(Enum):
    NUMBER = "numbers"
    VECTOR = "vectors"
    CATEGORY = "categories"
    """One of a few values."""
    ID = "ids"
    """One of an open set of codes."""
    TEXT = "words"
    LIST = "lists"
    """Any number of names."""
    DATE = "dates"


def is_id_name(name: str) -> bool:
    """Whether a column's name, such as `user_id`, says that its numbers are no amounts."""
    return _ID.fullmatch(name) is not None


def kind_of(counts: Counter[str], refuse: Refuse) -> Kind:
    """The kind of a column that `read_numbers` declines, from the count of each cell."""
    if holds_structures(counts):
        return Kind.LIST if vector_length(counts, refuse) is None else Kind.VECTOR
    return kind_of_words(counts)


def kind_of_words(counts: Counter[str]) -> Kind:
    """The same, with no look for structures."""
    missing = missing_words(counts)
    known = Counter({cell: count for cell, count in counts.items() if cell not in missing})
    if all(len(cell) < 50 and is_date(cell) for cell in known):
        return Kind.DATE
    is_open = len(known) > 20 * MOST_CATEGORIES
    names = list(known)[: 20 * MOST_CATEGORIES] if is_open else categories(known)[0]
    wordy = sum(len(split_words(name)) for name in names) >= 3 * len(names)
    if wordy and len(names) > min(30, counts.total() / 2):
        spaced = sum(" " in name or not name.isascii() for name in names) > len(names) / 2
        return Kind.TEXT if spaced else Kind.ID
    return Kind.ID if len(names) > MOST_CATEGORIES else Kind.CATEGORY


def schema_categories(names: Sequence[Id], cells: Iterable[str] = ()) -> list[Id]:
    """As a schema lists them, for a column with these distinct cells.

    Another reader of the file would hand over digits as numbers, and other cells as they are spelt.
    """
    has_numbers = any(_DIGITS.fullmatch(str(name)) for name in names)
    known = set(names)
    has_variants = any(cell not in known and not is_missing(cell) for cell in cells)
    return IdCategories(names) if has_numbers or has_variants else list(names)


def hashed_features(kinds: Mapping[str, Kind], spelt: Iterable[str]) -> Hashed:
    """Features that record which of these columns hold names, which text, and which are `spelt`."""
    ids = (name for name, kind in kinds.items() if kind in (Kind.CATEGORY, Kind.ID, Kind.LIST))
    text = (name for name, kind in kinds.items() if kind is Kind.TEXT)
    return Hashed(_ids=tuple(ids), _text=tuple(text), _spelt=tuple(spelt))
