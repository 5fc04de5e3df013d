"""The folder that holds a sharded learner.

Each save writes its parts into a new subfolder, named by a random token. Replacing the driver's
file, which holds the token, is the one step that switches from the old save to the new.
"""

import contextlib
import errno
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .. import _files
from .._errors import ModelFileError

_LENGTH_BYTES = 8


class Folder:
    def __init__(self, name: str, path: _files.FilePath) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"{name} is {path!r}, of type {type(path).__name__}: it must be a path")
        if not os.fspath(path):
            raise ValueError(f"{name} is empty: it must be the path of a folder")
        # The shards have working directories of their own.
        self.path = Path(os.path.realpath(os.fsdecode(path)))
        self.driver = self.path / "driver"

    def part(self, token: int, shard: int) -> Path:
        return self._parts(token) / f"shard-{shard}"

    def check_saved(self) -> None:
        if self.path.is_file():
            raise ModelFileError(
                f"{str(self.path)!r} is a file, and a sharded model is a folder: read a single "
                "learner's with ShardedLearner.from_learner(Learner.load(path), shards=...)"
            )
        if not self.path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self.path))
        if not self.driver.exists():
            raise ModelFileError(f"{str(self.path)!r} holds no saved sharded model")

    @contextlib.contextmanager
    def adding(self, token: int) -> Iterator[None]:
        """Makes room for a save's parts, and takes them away again if the save fails."""
        parts = self._parts(token)
        parts.mkdir(parents=True)
        _files.sync_folder(self.path)
        before = self._driver_inode()
        try:
            yield
        except BaseException:
            # A signal's handler may raise just after the switch.
            if self._driver_inode() == before:
                shutil.rmtree(parts, ignore_errors=True)
            raise

    def keep_only(self, token: int) -> None:
        """Deletes the parts of every other save, finished or not."""
        for entry in self.path.glob("parts-*"):
            if re.fullmatch("parts-[0-9a-f]{16}", entry.name) and entry != self._parts(token):
                shutil.rmtree(entry, ignore_errors=True)

    def _driver_inode(self) -> int | None:
        return self.driver.stat().st_ino if self.driver.exists() else None

    def _parts(self, token: int) -> Path:
        return self.path / f"parts-{token:016x}"


@contextlib.contextmanager
def writing_part(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Gives a function that appends a piece to a new part."""
    if not path.parent.is_dir():
        message = "A shard cannot see this folder, which every node must be able to reach"
        raise FileNotFoundError(errno.ENOENT, message, str(path.parents[1]))
    with _files.replacing(path) as file:
        yield lambda piece: file.writelines([len(piece).to_bytes(_LENGTH_BYTES, "little"), piece])


def read_parts(paths: Iterable[Path]) -> Iterator[bytes]:
    """The pieces of some parts, one at a time."""
    for path in paths:
        if not path.is_file():
            raise ModelFileError(f"the part {str(path)!r} is missing, or out of a node's reach")
        with path.open("rb") as file:
            left = os.fstat(file.fileno()).st_size
            while left:
                length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
                left -= _LENGTH_BYTES + length
                if left < 0:
                    raise ModelFileError(f"the part {str(path)!r} is damaged: it is cut short")
                yield file.read(length)
