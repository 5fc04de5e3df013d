"""Reads a stream of bytes as text, whatever its encoding and line ends."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

import numpy as np

from ._bytes import is_parquet, is_zip, open_bytes
from ._encoding import NAME_IT, encoding_of
from ._messages import Messages

LONGEST_LINE = 1 << 26
"""In characters. It also bounds a quoted cell and a JSON record, which may span lines."""
_BLOCK = 1 << 20
_CONTROLS = re.compile("[\x01-\x08\x0e-\x19]")


class TextFile:
    """A file's text, to be read once, by `pieces`, `chunks` or `lines`. Every line end is "\\n".

    `head` is its first million characters or so, for telling the format by. It ends with a whole
    line, unless that line is too long.
    """

    def __init__(
        self,
        stream: IO[bytes],
        messages: Messages,
        encoding: str | None = None,
        *,
        may_be_cut: bool = False,
    ) -> None:
        self.messages, self._encoding, self._may_be_cut = messages, encoding, may_be_cut
        self._line = 1
        self._unread = self._decoded(stream)
        self._read: list[str] = []
        size = 0
        for piece in self._unread:
            self._read.append(piece if size else piece.lstrip("\ufeff"))
            size += len(piece)
            if size > LONGEST_LINE or (size - len(piece) >= _BLOCK // 2 and "\n" in piece):
                break
        else:
            size = 0
        self._overlong = size > LONGEST_LINE and "\n" not in self._read[-1]
        head = "".join(self._read[:2] if self._overlong else self._read)
        if size:
            end = head.find("\n", _BLOCK // 2) + 1 or head.rfind("\n") + 1
            head = head[: end or None]
        self.head = _clean(head)
        start = self.head[:4096]
        if len(_CONTROLS.findall(start)) > 2 + len(start) // 50:
            raise messages.error("it is not text; export it as CSV")

    def check_head(self) -> None:
        """Refuses a line of the head that is too long."""
        if self._overlong:
            raise self._too_long(1 + sum(piece.count("\n") for piece in self._read[:-1]))

    def pieces(self) -> Iterator[str]:
        """The text, in pieces that may end anywhere."""
        return map(_clean, self._raw_pieces())

    def chunks(self) -> Iterator[str]:
        """The text, in pieces of whole lines."""
        held: list[str] = []
        size = 0
        for piece in self._raw_pieces():
            first_end, end = piece.find("\n"), piece.rfind("\n") + 1
            if size + (first_end if end else len(piece)) > LONGEST_LINE:
                raise self._too_long(self._line)
            if end:
                yield _clean("".join([*held, piece[:end]]))
                held, size = [], 0
            held.append(piece[end:])
            size += len(piece) - end
        if last := _clean("".join(held)):
            yield last

    def lines(self) -> Iterator[str]:
        """The lines, each with its end."""
        return chain.from_iterable(map(io.StringIO, self.chunks()))

    def _too_long(self, line: int) -> ValueError:
        return self.messages.error(
            f"the line is longer than the limit of {LONGEST_LINE:,} characters; check that this "
            "is the data file, with a line for each row",
            line,
        )

    def _raw_pieces(self) -> Iterator[str]:
        read, self._read = self._read, []
        for piece in chain(read, self._unread):
            yield piece
            self._line += count_lines(piece)

    def _decoded(self, stream: IO[bytes]) -> Iterator[str]:
        """ASCII reads alike in every encoding, so the first block with more in it decides."""
        given = self._encoding
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        decoder = codecs.getincrementaldecoder(given or "ascii")()
        try:
            for at, block in enumerate(_blocks(stream)):
                may_be_wide = at == 0 and b"\0" in block
                if self._encoding is None and (may_be_wide or not block.isascii()):
                    self._encoding = encoding_of(block, self.messages, may_be_wide=may_be_wide)
                    decoder = codecs.getincrementaldecoder(self._encoding)()
                yield newlines.decode(decoder.decode(block))
            yield newlines.decode(decoder.decode(b"", not self._may_be_cut), final=True)
        except UnicodeError:
            cure = NAME_IT if given else "save all of it as UTF-8"
            raise self.messages.error(
                f"it is cut short, or is not {self._encoding} throughout; {cure}"
            ) from None


@contextmanager
def open_text(
    path: str, messages: Messages, encoding: str | None = None, *, may_be_cut: bool = False
) -> Iterator[TextFile]:
    with open_bytes(path, messages, may_be_cut=may_be_cut) as (head, stream):
        if is_zip(head) or is_parquet(head):
            raise messages.error("it holds arrays; give a text file")
        yield TextFile(stream, messages, encoding, may_be_cut=may_be_cut)


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Blocks that end between characters, since half of one would rule its encoding out."""
    rest = b""
    while more := stream.read(_BLOCK):
        block = rest + more
        end = _boundary(block)
        yield block[:end]
        rest = block[end:]
    if rest:
        yield rest


def _boundary(block: bytes) -> int:
    """A late place that is neither within a UTF-8 sequence nor, given a NUL, a wide character."""
    step = 4 if b"\0" in block else 1
    for end in range((len(block) - 1) // step * step, max(len(block) - 256, 16), -step):
        in_pair = step > 1 and any(0xD8 <= byte < 0xDC for byte in block[end - 2 : end])
        if not 0x80 <= block[end] < 0xC0 and not in_pair:
            return end
    return len(block)


def _clean(text: str) -> str:
    """NUL pads fixed-width exports, and Ctrl-Z ends DOS files."""
    # A search is many times faster than a replacement that finds nothing.
    is_clean = "\0" not in text and "\x1a" not in text
    return text if is_clean else text.replace("\0", "").replace("\x1a", "")


def count_lines(text: str) -> int:
    """`text.count("\\n")`, several times faster."""
    return int(np.count_nonzero(np.frombuffer(text.encode(errors="replace"), np.uint8) == 10))
