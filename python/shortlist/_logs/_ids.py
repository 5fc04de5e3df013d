"""The labels that a table's cells name."""

import re
from collections.abc import Iterable

from .._textio import Messages, quote
from .._types import Id

NO_ID = {"", "NULL", "null", "\\N", "<NA>", "NaN", "#N/A"}
# A column of whole numbers with a gap in it is written as 3.0.
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,18})(?:[.,]0+)?")


def whole(cell: str) -> int | None:
    match = _WHOLE.fullmatch(cell)
    return int(match[1]) if match and -(2**63) <= int(match[1]) < 2**63 else None


def ids_of(labels: Iterable[str], known: Id | None, messages: Messages) -> dict[str, Id]:
    """Each label's id, of the same type as a `known` one; else an int if they all can be."""
    wholes = {label: whole(label) for label in labels}
    words = [label for label, number in wholes.items() if number is None]
    if words and isinstance(known, int):
        raise messages.error(
            f"the label {quote(words[0])} is not a whole number, as the model's are; check --label"
        )
    as_text = bool(words) or isinstance(known, str)
    return {label: label if as_text or n is None else n for label, n in wholes.items()}
