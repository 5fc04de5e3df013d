"""Checks made before a long run, so that its results can be written and overwrite no input."""

import errno
import os
import tempfile
from collections.abc import Iterable, Mapping


def check_outputs(outputs: Mapping[str, str | None], inputs: Iterable[str | None] = ()) -> None:
    """`outputs` has a path, or None, for each flag. Nothing is left behind or changed."""
    taken = [("the input", os.path.expanduser(path)) for path in inputs if path is not None]
    for flag, path in outputs.items():
        if path is None:
            continue
        for owner, other in taken:
            if _is_same(path, other):
                raise ValueError(f"{flag} {path} is also {owner}: give it a file of its own")
        _check_writable(flag, path)
        taken.append((f"the file of {flag}", path))


def _is_same(path: str, other: str) -> bool:
    try:
        return os.path.samefile(path, other)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)


def _check_writable(flag: str, path: str) -> None:
    target = os.path.realpath(path)
    if not os.path.basename(path) or (os.path.exists(target) and not os.path.isfile(target)):
        raise ValueError(f"{flag} {path!r} is not a regular file: give the name of one")
    try:
        try:
            os.stat(target)  # A name that is too long fails here.
        except FileNotFoundError:
            pass
        else:
            if not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        tempfile.TemporaryFile(dir=os.path.dirname(target)).close()
    except OSError as error:
        absent = error.errno == errno.ENOENT
        reason = "its folder does not exist" if absent else error.strerror
        raise ValueError(f"{flag} {path} cannot be written: {reason}") from None
