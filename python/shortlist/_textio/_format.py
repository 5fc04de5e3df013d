"""Tells a text file's format from its first lines."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from itertools import islice
from typing import Literal, TypeAlias

from ._text import TextFile

Format: TypeAlias = Literal["ARFF", "LIBSVM", "fastText", "Vowpal Wabbit", "JSON", "table"]

_COMMENTS = ("%", "#", "//", "```")
_ARFF = re.compile(r"@(?:relation|attribute)[\s'\"]", re.IGNORECASE)
_JSON = re.compile(r"""\[?\s*\{\s*(?:["'}]|$)|\[$|\[\s*\]$""")
_LABELS = r"(?:\?|[-+]?[\d.]++(?:, ?[-+]?[\d.]++)*+,?)"
_PAIR = r"\d++:[^\s:;,]++(?=\s|$)"
_LIBSVM_START = re.compile(rf"{_LABELS}\s++(?:-?[\d.]++|qid):|{_PAIR}")
# A title, or labels that are words, is wrong; but the parser can say so if the pairs are plain.
_LIBSVM_PAIRS = re.compile(rf"\S++(?:\s++{_PAIR}){{2,}}+")
_LIBSVM_OTHER = re.compile(rf"(?:{_LABELS}|\d++\s++\d++(?:\s++\d++)?)\s*+(?:#.*)?")
_FASTTEXT = re.compile(r"""(?<!\S)__label__[^\s,;|"]++,?(?!\S)""")
_VOWPAL = re.compile(
    r"[^|\t]{0,2000}?(?:^|\s|\s'\S*)\|.*+(?<!\|)|[\d,]++(?: [^\s|]++)?\|\S*+ .*+|[\d, ]*+\t?\|"
    r"|(?:[-+]?\d[-+\d.,:]*+ )++[^\W\d][^\s|]*+\|\S*+ .*+"
)
_VOWPAL_SURELY = re.compile(r"[\d,]*+ [^\s|]*+\|\S*+(?: ++[^\s:|]++:[-+.\de]++)++")
_HEADER = re.compile(r"[^\W\d]\w*+(?: ?[,;|\t] ?\w++)++")
_COUNTS = re.compile(r"\d++\s++\d++\s++\d++")


def text_format(text: TextFile, *, has_columns: bool = False) -> Format:
    """`has_columns` says that the user named some, which settles a doubt in a table's favour."""
    stripped = (line.strip() for line in io.StringIO(text.head))
    lines = list(
        islice((line for line in stripped if line and not line.startswith(_COMMENTS)), 200)
    )
    if not (lines and _JSON.match(lines[0])):
        text.check_head()
    if not lines:
        if not text.head.strip():
            raise text.messages.error("it is empty; check the export that wrote it")
        return "ARFF" if text.head.lstrip().startswith("%") else "table"
    if _ARFF.match(lines[0]) or sum(bool(_ARFF.match(line)) for line in lines[:10]) > 1:
        return "ARFF"
    # Below a title, too: the parser can then say which line is at fault.
    if _JSON.match(lines[0]) or 2 * sum(
        line.startswith('{"') and line.endswith("}") for line in lines
    ) > len(lines):
        return "JSON"
    if re.match(r"<(?:\?xml|!doctype|html|labels)\b", lines[0], re.IGNORECASE):
        raise text.messages.error("it is XML or a web page, not data; give the data file itself")
    if has_columns:
        if all(_FASTTEXT.match(line) and "\t" not in line for line in lines):
            return "fastText"
        if all(map(_VOWPAL_SURELY.fullmatch, lines)):
            return "Vowpal Wabbit"
    elif _FASTTEXT.search(lines[0]) or (
        any(map(_FASTTEXT.match, lines)) and not _HEADER.fullmatch(lines[0])
    ):
        return "fastText"
    elif _most(_VOWPAL.fullmatch, lines) and not _HEADER.fullmatch(lines[0]):
        return "Vowpal Wabbit"
    starts_well = _LIBSVM_START.match(lines[0]) or _LIBSVM_OTHER.fullmatch(lines[0])
    if starts_well and any(map(_LIBSVM_START.match, lines)):
        return "LIBSVM"
    if _most(_LIBSVM_PAIRS.fullmatch, lines):
        return "LIBSVM"
    # Under "rows features labels", rows may have labels alone.
    if _COUNTS.fullmatch(lines[0]) and all(len(line.split()) == 1 for line in lines[1:]):
        return "LIBSVM"
    return "table"


def _most(fits: Callable[[str], object], lines: list[str]) -> bool:
    return 2 * sum(bool(fits(line)) for line in lines) > len(lines)
