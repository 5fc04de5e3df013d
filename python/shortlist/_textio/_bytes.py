"""Opens a file as bytes, whatever it is compressed with. A pipe will do."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from .._errors import DataFileError
from ._messages import Messages, listed

_HEAD = 4096
_MOST_LAYERS = 4
_UNREAD = [
    (rb"\x28\xb5\x2f\xfd", "is compressed with Zstandard; unpack it with zstd -d"),
    (rb"\x04\x22\x4d\x18", "is compressed with LZ4; unpack it with lz4 -d"),
    (
        rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ][0 ]",
        "is an archive; unpack it and give the data file",
    ),
    (rb"ARROW1\0|FEA1", "is Arrow or Feather; save it as Parquet or CSV"),
    (rb"Obj\x01|ORC[\0-\x08\x0e-\x1f]", "is Avro or ORC; save it as Parquet or CSV"),
    (rb"\xd0\xcf\x11\xe0", "is a spreadsheet; save it as CSV"),
    (rb"\x93NUMPY", "is one NumPy array; save the rows and their labels as CSV"),
    (rb"\x80[\x02-\x05]", "is a pickle, which could run code; save it as Parquet or CSV"),
    (rb"\x89HDF|MATLAB \d|SQLite format|%PDF-", "is not in a format read here; export it as CSV"),
    (rb"version https://git-lfs", "is a Git LFS pointer; fetch the data with git lfs pull"),
]


class _Peeked(io.RawIOBase):
    """A stream whose first bytes can be looked at, and whose damage is a `DataFileError`."""

    def __init__(
        self, stream: Any, packing: str | None, messages: Messages, may_be_cut: bool = False
    ) -> None:
        self._stream, self._packing, self._messages = stream, packing, messages
        self._may_be_cut = may_be_cut
        self.head = self._unread = self._read(_HEAD)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = len(buffer)
        data, self._unread = self._unread[:size] or self._read(size), self._unread[size:]
        buffer[: len(data)] = data
        return len(data)

    def _read(self, size: int) -> bytes:
        if self._packing is None:
            return bytes(self._stream.read(size))
        with unpacking(self._packing, self._messages):
            return self._read_to_cut(size) if self._may_be_cut else bytes(self._stream.read(size))

    def _read_to_cut(self, size: int) -> bytes:
        # Unlike read, read1 gives up all that it has unpacked before it meets the cut.
        data = bytearray()
        try:
            while len(data) < size and (more := self._stream.read1(size - len(data))):
                data += more
        except EOFError:
            self._stream, self._messages.is_cut = io.BytesIO(), True
            self._messages.warn(f"the {self._packing} data are cut short; read as far as they go")
        return bytes(data)


@contextmanager
def unpacking(packing: str, messages: Messages) -> Iterator[None]:
    """Reports damage, for which each decompressor has errors of its own."""
    try:
        yield
    except (MemoryError, DataFileError):
        raise
    except Exception as error:
        raise messages.error(
            f"the {packing} data are damaged or cut short ({error}); copy the file again"
        ) from None


@contextmanager
def open_bytes(
    path: str, messages: Messages, *, may_be_cut: bool = False
) -> Iterator[tuple[bytes, IO[bytes]]]:
    """The first bytes of the content, and a stream of all of it.

    An .npz is left packed. Its stream can seek, as can that of Parquet.
    With `may_be_cut`, compressed data that end too soon are a warning, not an error.
    """
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(open(path, "rb"))
        peeked = _Peeked(file, None, messages)
        for layer in range(_MOST_LAYERS):
            stream: IO[bytes] = io.BufferedReader(peeked, 1 << 16)
            if is_zip(peeked.head) or is_parquet(peeked.head):
                # Their index is at their end.
                stream = file if layer == 0 and file.seekable() else io.BytesIO(stream.read())
                member = _only_member(stream, messages) if is_zip(peeked.head) else None
                if member is None:
                    stream.seek(0)
                    break
                inner: tuple[Any, str] | None = (member, "zip")
            else:
                inner = _decompressor(peeked.head, stream)
            if inner is None:
                break
            peeked = _Peeked(stack.enter_context(inner[0]), inner[1], messages, may_be_cut)
        else:
            raise messages.error("it is compressed many times over; unpack it")
        for signature, problem in _UNREAD:
            if re.match(signature, peeked.head, re.DOTALL):
                raise messages.error(f"it {problem}")
        yield peeked.head, stream


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1\x15")


def _decompressor(head: bytes, stream: IO[bytes]) -> tuple[Any, str] | None:
    # Imported when needed, because Python can be built without any of them.
    if head.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.open(stream), "gzip"
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", head):
        import bz2

        return bz2.open(stream), "bzip2"
    if head.startswith((b"\xfd7zXZ\0", b"\x5d\0\0\x80\0")):
        import lzma

        return lzma.open(stream), "xz"
    return None


def _only_member(stream: IO[bytes], messages: Messages) -> IO[bytes] | None:
    """The one file in a zip archive, or None for an .npz."""
    import zipfile

    with unpacking("zip", messages):
        archive = zipfile.ZipFile(stream)
        names = [
            name
            for name in archive.namelist()
            if not name.endswith(("/", ".DS_Store")) and not name.startswith("__MACOSX/")
        ]
        if any(name.endswith(".npy") for name in names):
            return None
        if "[Content_Types].xml" in names or "content.xml" in names:
            raise messages.error("it is a spreadsheet; save it as CSV")
        if len(names) != 1:
            held = listed(names) or "nothing"
            raise messages.error(f"it is an archive of {held}; unpack it and give the data file")
        return archive.open(names[0])
