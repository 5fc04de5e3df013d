"""Keeps batches in a temporary file, to be read any number of times."""

import marshal
from collections.abc import Iterator
from typing import IO, Any


class Spool:
    """All batches are added before any is read. Several readers may then take turns."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._batches = file, 0

    def add(self, batch: Any) -> None:
        data = marshal.dumps(batch)
        self._file.write(len(data).to_bytes(8) + data)
        self._batches += 1

    def __iter__(self) -> Iterator[Any]:
        place = 0
        for _ in range(self._batches):
            self._file.seek(place)
            data = self._file.read(int.from_bytes(self._file.read(8)))
            place += 8 + len(data)
            yield marshal.loads(data)
