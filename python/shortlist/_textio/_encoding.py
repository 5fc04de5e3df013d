"""Asks charset-normalizer which of a few encodings some bytes are in."""

import codecs
import math
import re

from ._messages import Messages, option, quote

_NARROW = ["utf_8", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# In Western text accented letters stand alone or in pairs, and do not spell UTF-8.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{3,40}|[\xc2-\xf4][\x80-\xbf]")
NAME_IT = f"name its encoding, as in {option('encoding', 'cp1251')}"


def encoding_of(sample: bytes, messages: Messages, *, may_be_wide: bool) -> str:
    """The name of the encoding. The user is told if it is not Unicode."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        sample,
        cp_isolation=_NARROW + _WIDE if may_be_wide else _NARROW,
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    if not matches:
        raise messages.error(f"it is not text in Unicode or Windows-1252; if it is text, {NAME_IT}")
    # The library ranks by likeness to prose, under which a short UTF-8 table with a £ in it
    # passes for Windows-1252. A wrong reading has more characters or fewer separators.
    best = max(matches, key=lambda match: (_separators(str(match)), match.encoding == "utf_8"))
    if best.encoding == "cp1252":
        messages.caveat = (
            f"it is not Unicode, and was read as Windows-1252: if that is wrong, {NAME_IT}"
        )
        messages.note(messages.caveat)
        if odd := _NOT_WESTERN.search(sample):
            messages.warn(f"{quote(odd[0].decode('cp1252'))} looks garbled; {messages.caveat}")
    return codecs.lookup(best.encoding).name


def _separators(text: str) -> float:
    return sum(map(text.count, "\n\r\t ,;:")) / max(len(text), 1)
