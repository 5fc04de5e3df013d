"""Opens a file as text, whatever its compression, encoding and line ends."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

from ._bytes import is_zip, open_bytes
from ._messages import Messages, option

_CHUNK = 1 << 20
_FALLBACK = "shortlist.windows-1252"
# UTF-32's marks come first, because one of them starts with one of UTF-16's.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_CONTROLS = re.compile("[\x01-\x08\x0e-\x19]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Reads the bytes that are not UTF-8, so that neither encoding needs a pass of its own."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_FALLBACK, _as_windows_1252)


class TextFile:
    """A file's text, to be read once, by `chunks` or by `lines`. Every line end is "\\n".

    `head` is its first million characters or so, in whole lines, for telling the format by.
    """

    def __init__(
        self, head: bytes, stream: IO[bytes], messages: Messages, encoding: str | None = None
    ) -> None:
        self.messages = messages
        self._encoding = encoding or _encoding(head)
        errors = _FALLBACK if encoding is None and self._encoding == "utf-8" else "strict"
        self._stream = io.TextIOWrapper(stream, self._encoding, errors)
        self.head = self._read().lstrip("\ufeff")
        start = self.head[:4096]
        if len(_CONTROLS.findall(start)) > 2 + len(start) // 50:
            raise messages.error("it is not text; give ARFF, LIBSVM, CSV, JSON Lines or .npz")

    def chunks(self) -> Iterator[str]:
        """The text, in pieces of whole lines."""
        return chain([self.head], iter(self._read, ""))

    def lines(self) -> Iterator[str]:
        """The lines, each with its end."""
        return chain.from_iterable(map(io.StringIO, self.chunks()))

    def _read(self) -> str:
        try:
            chunk = self._stream.read(_CHUNK) + self._stream.readline()
        except UnicodeError:
            raise self.messages.error(
                f"it is cut short, or is not {self._encoding}; save it as UTF-8, or name its "
                f"encoding, as in {option('encoding', 'cp1251')}"
            ) from None
        # NUL pads fixed-width exports, and Ctrl-Z ends DOS files.
        return chunk.replace("\0", "").replace("\x1a", "") or (chunk and " ")


@contextmanager
def open_text(
    path: str, messages: Messages, encoding: str | None = None, *, may_be_cut: bool = False
) -> Iterator[TextFile]:
    with open_bytes(path, messages, may_be_cut=may_be_cut) as (head, stream):
        if is_zip(head):
            raise messages.error("it holds NumPy arrays; give a text file")
        yield TextFile(head, stream, messages, encoding)


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each digit, separator and Latin letter.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 10 + 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"
