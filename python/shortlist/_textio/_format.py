"""Tells a text file's format from its first lines."""

from __future__ import annotations

import io
import re
from itertools import islice
from typing import Literal

from ._text import TextFile

_COMMENTS = ("%", "#", "//", "```")
_ARFF = re.compile(r"@(?:relation|attribute)[\s'\"]", re.IGNORECASE)
_JSON = re.compile(r"""\[?\s*\{\s*(?:["'}]|$)|\[$|\[\s*\]$""")
_LABELS = r"(?:\?|[-+]?[\d.]++(?:, ?[-+]?[\d.]++)*+,?)"
_PAIR = r"\d++:[^\s:;,]++(?=\s|$)"
_LIBSVM_START = re.compile(rf"{_LABELS}\s++(?:-?[\d.]++|qid):|{_PAIR}")
# A title, or labels that are words, is wrong; but the parser can say so if the pairs are plain.
_LIBSVM_PAIRS = re.compile(rf"\S++(?:\s++{_PAIR}){{2,}}+")
_LIBSVM_OTHER = re.compile(rf"(?:{_LABELS}|\d++\s++\d++(?:\s++\d++)?)\s*+(?:#.*)?")
_COUNTS = re.compile(r"\d++\s++\d++\s++\d++")


def text_format(text: TextFile) -> Literal["arff", "libsvm", "json", "table"]:
    stripped = (line.strip() for line in io.StringIO(text.head))
    lines = list(
        islice((line for line in stripped if line and not line.startswith(_COMMENTS)), 200)
    )
    if not lines:
        if not text.head.strip():
            raise text.messages.error("it is empty; check the export that wrote it")
        return "arff" if text.head.lstrip().startswith("%") else "table"
    if _ARFF.match(lines[0]) or sum(bool(_ARFF.match(line)) for line in lines[:10]) > 1:
        return "arff"
    # Below a title, too: the parser can then say which line is at fault.
    if _JSON.match(lines[0]) or 2 * sum(
        line.startswith('{"') and line.endswith("}") for line in lines
    ) > len(lines):
        return "json"
    if re.match(r"<(?:\?xml|!doctype|html|labels)\b", lines[0], re.IGNORECASE):
        raise text.messages.error("it is XML or a web page, not data; give the data file itself")
    starts_well = _LIBSVM_START.match(lines[0]) or _LIBSVM_OTHER.fullmatch(lines[0])
    if starts_well and any(map(_LIBSVM_START.match, lines)):
        return "libsvm"
    if 2 * sum(bool(_LIBSVM_PAIRS.fullmatch(line)) for line in lines) > len(lines):
        return "libsvm"
    # Under "rows features labels", rows may have labels alone.
    if _COUNTS.fullmatch(lines[0]) and all(len(line.split()) == 1 for line in lines[1:]):
        return "libsvm"
    return "table"
