"""Saving so that a file is always whole: the old one or the new one."""

import contextlib
import errno
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeAlias, TypeVar

from ._errors import ModelFileError

FilePath: TypeAlias = str | os.PathLike[str]
_Loaded = TypeVar("_Loaded")


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path`, once it is written and synced.

    A failure leaves the old file and nothing else. Where the system has files with no name, so does
    a kill, unless it falls between the last two system calls.
    """
    target = Path(os.path.realpath(_name(path)))
    temporary = target.parent / f".{target.name[:40]}.{secrets.token_hex(8)}.tmp"
    try:
        mode = _mode_to_keep(target)
        descriptor, nameless = _create(temporary)
        with open(descriptor, "wb") as file:
            if mode is not None and hasattr(os, "fchmod"):
                with contextlib.suppress(OSError):
                    os.fchmod(descriptor, mode)
            yield file
            file.flush()
            os.fsync(descriptor)
            if nameless:
                # Any src_dir_fd selects linkat, which alone can follow the link under /proc.
                os.link(f"/proc/self/fd/{descriptor}", temporary, src_dir_fd=descriptor)
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError) and error.errno is not None:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    """Make a rename last through a loss of power, on systems that let a folder be synced."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_saved(path: FilePath, parse: Callable[[bytes], _Loaded]) -> _Loaded:
    """Parse a whole file, naming it in the error if it is damaged."""
    with open(_name(path), "rb") as file:
        # A device may have no end, and its start is enough to refuse it.
        data = file.read(64 if stat.S_ISCHR(os.fstat(file.fileno()).st_mode) else -1)
    try:
        return parse(data)
    except ModelFileError as error:
        raise ModelFileError(f"{os.fsdecode(path)!r}: {error}") from None


def exists(path: FilePath) -> bool:
    """A link that leads nowhere counts, and a folder that cannot be searched is an `OSError`."""
    try:
        os.lstat(_name(path))
    except FileNotFoundError:
        return False
    return True


def _name(path: FilePath) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"path is of type {type(path).__name__}: it must be a str or a Path")
    return os.fsdecode(path)


def _mode_to_keep(target: Path) -> int | None:
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not stat.S_ISREG(mode):
        raise OSError(f"{str(target)!r} is not a regular file, so a save cannot replace it")
    return stat.S_IMODE(mode)


def _create(temporary: Path) -> tuple[int, bool]:
    """A file open for writing, and whether it has yet to be given its name."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        # Not every file system has them; any other fault shows again below.
        with contextlib.suppress(OSError):
            return os.open(temporary.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), True
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    return os.open(temporary, flags, 0o666), False
