"""What one cell of a table means: missing, yes or no, a number, or a date."""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Iterable

_SHEET_ERRORS = {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_MISSING = {"", "?", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "\\n"} | _SHEET_ERRORS
# Among numbers these can only be gaps, but among words they can be answers.
_NO_NUMBER = _MISSING | {"none", "nil", "missing", "unknown", "-", "--", "–", "—", ".", ".."}
_YES = ["1", "true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "sim"]
_NO = ["0", "false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso", "não"]
TICKS = ("x", "✓", "✔")
_TRUTHS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)


def _number_pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '’]\d{{2,3}})*[{other} '’]\d{{3}}"
    return re.compile(
        rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|inf(?:inity)?"
    )


_DIGITS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_UNGROUP = {
    ".": str.maketrans("", "", ", '’"),
    ",": str.maketrans(",", ".", ". '’"),
}
_PLAIN = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?")
_POINTED = re.compile(r"-?(?:0\.[0-9]{1,30}|[0-9]{1,30}\.(?:[0-9]{1,2}|[0-9]{4,30}))")
_CURRENCY = re.compile(r" ?(?:r\$|[$€£¥₹₩₽]) ?")
# The only numbers that begin with a letter are inf and R$ 5.
_WORD_STARTS = frozenset(string.ascii_letters) - set("iIrR")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt)?(?:[-+]\d\d(?::?\d\d)?)?"
_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2(?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}"
    rf"|\d\d?[- ]{_MONTH}[- ](?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}})(?:,?[ t]{_CLOCK})?"
)
_PACKED_SLATE = re.compile(r"\s*+\S*[^\s-]-[01](?:\s++\S*[^\s-]-[01])++\s*+")


def tidy(text: str) -> str:
    """The text as a name: composed accents, single spaces, and none at its ends."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def fold(text: str) -> str:
    """One spelling for all that differ in letter case, spacing or Unicode form."""
    if text.isascii():
        return " ".join(text.lower().split())
    return tidy(unicodedata.normalize("NFKC", text).casefold())


def is_missing(cell: str) -> bool:
    return fold(cell) in _MISSING


def is_missing_number(cell: str) -> bool:
    return not cell[-1:].isdigit() and fold(cell) in _NO_NUMBER


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(fold(cell)) is not None


def is_packed_slate(cell: str) -> bool:
    """Whether it lists several labels, each with its click, as MIND does: `N2-1 N3-0`."""
    return _PACKED_SLATE.fullmatch(cell) is not None


def truth(cell: str) -> bool | None:
    """What 1, 1.0, TRUE, yes and their opposites mean; None for anything else."""
    known = _TRUTHS.get(fold(cell))
    if known is not None:
        return known
    value = number(cell, "," if "," in cell else ".")
    return value == 1 if value in (0, 1) else None


def number(cell: str, decimal: str = ".") -> float | None:
    """The number as people and spreadsheets write it, under this decimal mark; else None.

    Thousands may be grouped. A currency sign is dropped, 5% is 0.05, and (5) and 5- are −5.
    """
    if len(cell) > 400 or cell[:1] in _WORD_STARTS:
        return None
    text = _CURRENCY.sub("", fold(cell).replace("−", "-").removeprefix("'"), count=1)
    scale = 1
    if text.endswith("%"):
        text, scale = text[:-1].rstrip(), 100
    if text.startswith("(") and text.endswith(")"):
        text, scale = text[1:-1], -scale
    elif text.startswith(("-", "–")):
        text, scale = text[1:], -scale
    elif text.endswith("-"):
        text, scale = text[:-1], -scale
    else:
        text = text.removeprefix("+")
    if not _DIGITS[decimal].fullmatch(text):
        return None
    return float(text.translate(_UNGROUP[decimal])) / scale


def is_value(cell: str) -> bool:
    """Whether this is a number or a yes or no, rather than a name."""
    if _PLAIN.fullmatch(cell) or number(cell, ".") is not None or number(cell, ",") is not None:
        return True
    # A lone y, n, t or f is as likely to name a column.
    return len(cell.strip()) > 1 and fold(cell) in _TRUTHS


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of most of the numbers that can be read in one way only, unlike 1,234."""
    lead = 0
    for cell in cells:
        if _POINTED.fullmatch(cell):
            lead += 1
        elif "." in cell or "," in cell:
            lead += (number(cell, ".") is not None) - (number(cell, ",") is not None)
    return None if lead == 0 else "." if lead > 0 else ","
