"""The labels that a table's cells name."""

import re
from collections.abc import Iterable

from .._textio import Messages, quote
from .._types import Id

NO_ID = {"", "NULL", "null", "\\N", "<NA>", "NaN", "#N/A"}
GAPS = {"NA", "nan"}
"""Gaps among numbers and among requests. Among other labels they may be names."""
# A column of whole numbers with a gap in it is written as 3.0.
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,18})(?:[.,]0+)?")
# R writes 100000 as 1e+05.
_ROUND = re.compile(r"-?[1-9](?:\.[0-9]{1,9})?e\+(?:0[5-9]|1[0-5])")


def whole(cell: str) -> int | None:
    match = _WHOLE.fullmatch(cell) or (
        _ROUND.fullmatch(cell) and _WHOLE.fullmatch(str(float(cell)))
    )
    return int(match[1]) if match and -(2**63) <= int(match[1]) < 2**63 else None


def ids_of(labels: Iterable[str], known: Id | None, messages: Messages) -> dict[str, Id]:
    """Each label's id, of the same type as a `known` one; else an int if they all can be.

    Among ints a gap has no id.
    """
    wholes = {label: whole(label) for label in labels}
    words = [label for label, number in wholes.items() if number is None]
    if GAPS.issuperset(words) and len(words) < len(wholes) and not isinstance(known, str):
        return {label: number for label, number in wholes.items() if number is not None}
    if words and isinstance(known, int):
        raise messages.error(
            f"the label {quote(words[0])} is not a whole number, as the model's are; check --label"
        )
    return {label: label for label in wholes}
