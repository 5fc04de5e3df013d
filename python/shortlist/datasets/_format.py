"""Tells a text file's format from its first lines."""

from __future__ import annotations

import io
import re
from itertools import islice
from typing import Literal

from ._text import Text

_COMMENTS = ("%", "#", "//", "```")
_ARFF = re.compile(r"@(?:relation|attribute)[\s'\"]", re.IGNORECASE)
_JSON = re.compile(r"""\[?\s*\{\s*(?:["'}]|$)|\[$|\[\s*\]$""")
_LABELS = r"(?:\?|[-+]?[\d.]++(?:, ?[-+]?[\d.]++)*+,?)"
_PAIR = r"\d++:[^\s:;,]++(?=\s|$)"
# Labels that are words are wrong, but the parser can say so if two pairs give the format away.
_LIBSVM_ROW = re.compile(rf"(?:{_LABELS}\s++)?(?:qid:\d++\s++)?{_PAIR}|\S++\s++{_PAIR}\s++{_PAIR}")
_LIBSVM_OTHER = re.compile(rf"(?:{_LABELS}|\d++\s++\d++(?:\s++\d++)?)\s*+(?:#.*)?")
_COUNTS = re.compile(r"\d++\s++\d++\s++\d++")


def text_format(text: Text) -> Literal["arff", "libsvm", "json", "table"]:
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
    if _JSON.match(lines[0]):
        return "json"
    if re.match(r"<(?:\?xml|!doctype|html|labels)\b", lines[0], re.IGNORECASE):
        raise text.messages.error("it is XML or a web page, not data; give the data file itself")
    rows = sum(bool(_LIBSVM_ROW.match(line)) for line in lines)
    starts_well = _LIBSVM_ROW.match(lines[0]) or _LIBSVM_OTHER.fullmatch(lines[0])
    if (rows and starts_well) or 2 * rows > len(lines):
        return "libsvm"
    # Under "rows features labels", rows may have labels alone.
    if _COUNTS.fullmatch(lines[0]) and all(len(line.split()) == 1 for line in lines[1:]):
        return "libsvm"
    return "table"
