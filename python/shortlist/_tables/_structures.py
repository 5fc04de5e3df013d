"""What a structure in a cell means: a vector of numbers, or a list of names."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from ._cells import fold, is_missing, is_missing_number, number, truth
from ._numbers import MAX_VALUE, Refuse
from ._printed import Number, Unreadable, is_bracketed, is_structure, parse
from ._table import ITEM

_NAME_KEYS = ["name", "label", "tag", "display_name", "tag_name", "label_name", "title", "term"]
# An object with one of these may be listed although it does not apply.
_VERDICT_KEYS = {"score", "probability", "prob", "confidence", "value", "selected", "relevant"}
_R_LIST = re.compile(r"""c\((?:"|[-\d.]++L?,).*\)""", re.DOTALL)
_R_RANGE = re.compile(r"(\d{1,4}):(\d{1,4})")
# A regular expression takes ITEM for a blank.
_UNBRACKETED = re.compile(
    rf"(?!{ITEM})\s*+[-+]?\d++\.?[\deE+-]*+(?:[\s,;|]++[-+]?\d++\.?[\deE+-]*+)++\s*+"
)
_FLOAT = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?")
_UNQUOTED = {Number, bool, type(None)}
_FLAGS = {"0", "1", "0.", "1.", "0.0", "1.0", "true", "false", "null", "NaN"}
SPARSE_VECTOR = ("size", "indices", "values")
SPARSE_CURE = "is a sparse vector; write it in full, as Spark's vector_to_array does"
_JUDGED = 1000
_CURE = "write a JSON list of names or of numbers"


def holds_structures(cells: Iterable[str]) -> bool:
    """Whether a column with these distinct cells is one of structures, not text with brackets."""
    known = list(
        islice((cell for cell in cells if len(cell) > 40 or not is_missing(cell)), _JUDGED)
    )
    # R prints a list of one as the item itself.
    if is_from_r(known):
        return True
    if all(map(_UNBRACKETED.fullmatch, known)) and any("." in cell for cell in known):
        rows = list(map(_unbracketed, known))
        return len(set(map(len, rows))) == 1 and all(map(_is_vector, rows))
    sure = [cell.startswith(ITEM) or is_structure(cell) for cell in known]
    likely = sum(each or is_bracketed(cell) for each, cell in zip(sure, known, strict=True))
    return any(sure) and 2 * likely > len(known)


def vector_length(cells: Iterable[str], refuse: Refuse) -> int | None:
    """The usual length, if these distinct structures are vectors; None for lists of names."""
    lengths: Counter[int] = Counter()
    others, are_ids = 0, True
    for cell in islice(cells, _JUDGED):
        value = _parsed(cell, refuse)
        if isinstance(value, list) and value and _is_vector(value):
            lengths[len(value)] += 1
            are_ids = are_ids and _are_ids(value)
            # Python's set, unlike PostgreSQL's array, has spaces in it.
            others += 2 * (are_ids and "{" in cell and ", " in cell)
        elif value:
            others += 1
    if lengths.total() <= others or (are_ids and len(lengths) > 2):
        return None
    return lengths.most_common(1)[0][0]


def read_vector(cell: str, length: int, refuse: Refuse) -> list[float]:
    """The numbers, with NaN where missing."""
    value = _parsed(cell, refuse)
    if value == [] or (value is None and is_missing_number(cell)):
        return [math.nan] * length
    if not isinstance(value, list) or not _is_vector(value):
        raise refuse(cell, "is not a list of numbers like the rest; correct it")
    if len(value) != length:
        raise refuse(cell, f"is a list of {len(value)}, where others are of {length}; correct it")
    numbers = [math.nan if item is None else float(item) for item in value]
    if any(abs(each) > MAX_VALUE for each in numbers):
        raise refuse(cell, "has a number that is infinite or beyond ±1e30; correct it")
    return numbers


def read_list(cell: str, refuse: Refuse) -> list[str] | None:
    """The names in a cell of a column of lists. Plain text is a list of one, and a gap is None."""
    value = _parsed(cell, refuse)
    if value is None:
        return None if is_missing(cell) else [cell.strip()]
    try:
        if isinstance(value, dict) and value:
            if is_sparse_vector(value):
                raise refuse(cell, SPARSE_CURE)
            raise Unreadable("is an object, not a list")
        return names_in(value)
    except Unreadable as problem:
        raise refuse(cell, f"{problem}; {_CURE}") from None


def structure_in(cell: str, *, from_r: bool = False) -> list[Any] | dict[str, Any] | None:
    """As `parse`, also for a cell that was a list in the file. R prints 1, 2, 3 as `1:3`."""
    if cell.startswith(ITEM):
        return [item for item in cell.split(ITEM) if item]
    if from_r and (ends := _R_RANGE.fullmatch(cell)):
        first, last = int(ends[1]), int(ends[2])
        step = 1 if first <= last else -1
        return [Number(each) for each in range(first, last + step, step)]
    return parse(cell)


def is_from_r(cells: Iterable[str]) -> bool:
    return any(map(_R_LIST.fullmatch, cells))


def names_in(value: list[Any] | dict[str, Any]) -> list[str]:
    """The names in a list of strings or of named objects, or an object's keys that are true."""
    if isinstance(value, dict):
        if any(isinstance(item, dict | list) for item in value.values()):
            raise Unreadable("has lists or objects where words should be")
        truths = {key: truth(as_cell(item)) for key, item in value.items()}
        if None not in truths.values():
            return [as_cell(key) for key in truths if truths[key]]
        if _name_key(value) is None:
            raise Unreadable("has a tag that is neither true nor false")
        value = [value]
    # A gap among flags keeps its place.
    if len(value) > 1 and all(
        type(item) in _UNQUOTED and as_cell(item) in _FLAGS for item in value
    ):
        return list(map(as_cell, value))
    return [_name(item) for item in value if item is not None]


def is_named_object(value: Any) -> bool:
    return isinstance(value, dict) and _name_key(value) is not None


def is_sparse_vector(value: dict[str, Any]) -> bool:
    """Whether it is one of Spark's, whose places would otherwise pass for amounts."""
    return all(value.get(key) is not None for key in SPARSE_VECTOR)


def is_quoted_number(value: Any) -> bool:
    if type(value) is not str or len(value) >= 40:
        return False
    return number(value) is not None or ("," in value and number(value, ",") is not None)


def as_cell(value: Any) -> str:
    if type(value) is Number:
        return value
    if not isinstance(value, str):
        return json.dumps(value)
    # An escape can spell a NUL or half of a surrogate pair, and neither is text.
    return (value if value.isascii() else value.encode(errors="replace").decode()).replace("\0", "")


def _parsed(cell: str, refuse: Refuse) -> list[Any] | dict[str, Any] | None:
    if _UNBRACKETED.fullmatch(cell):
        return _unbracketed(cell)
    try:
        return structure_in(cell, from_r=True)
    except Unreadable as problem:
        raise refuse(cell, f"{problem}; {_CURE}") from None


def _unbracketed(cell: str) -> list[Any]:
    """The items of `0.5 1.5`. One such as `1-2` is no number."""
    items = re.split(r"[\s,;|]+", cell.strip())
    return [Number(item) if _FLOAT.fullmatch(item) else item for item in items]


def _name(item: Any) -> str:
    if isinstance(item, dict):
        if (key := _name_key(item)) is None:
            raise Unreadable("has an object with no name")
        if verdicts := sorted(_VERDICT_KEYS.intersection(map(fold, item))):
            raise Unreadable(f"gives each name a {verdicts[0]}, so some may not apply")
        item = item[key]
    if isinstance(item, list) or (type(item) is str and item[:2] in ('["', "['", '{"', "{'", "[{")):
        raise Unreadable("has lists or objects where words should be")
    return as_cell(item)


def _name_key(value: dict[str, Any]) -> str | None:
    keys = {fold(key): key for key, item in value.items() if isinstance(item, str)}
    return next((keys[key] for key in _NAME_KEYS if key in keys), None)


def _is_vector(items: list[Any]) -> bool:
    """Quoted items count if they are fractions: whole numbers alone are more likely ids."""
    kinds = set(map(type, items))
    if str not in kinds:
        return kinds <= _UNQUOTED
    is_plain = kinds <= {Number, str} and all(map(_FLOAT.fullmatch, items))
    return is_plain and any("." in item for item in items)


def _are_ids(items: list[Any]) -> bool:
    whole = all(type(item) is Number and item.isdigit() for item in items)
    return whole and items.count("0") < 2
