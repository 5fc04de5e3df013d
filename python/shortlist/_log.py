"""What a ledger's log says of its learner, and how a file is made ready to take more lines."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

from ._claims import Claim, claim
from ._core import LOG_OPENING
from ._errors import DataFileError
from ._hashed import Hashed
from ._types import Features

CHANGES = ("add_labels", "remove_labels", "set_labels", "decay")
# A log that was emptied from outside, as by logrotate, goes on with any kind of line.
_OPENINGS = [
    LOG_OPENING.encode(),
    *(f'{{"type":"{kind}","round":'.encode() for kind in ("decision", *CHANGES)),
]
_BLOCK = 1 << 16


def describe(features: Features, rule: str, options: dict[str, Any], window: float) -> str:
    """The members of a log's first line that the extension does not write itself."""
    members = {
        "features": features_to_json(features),
        "rule": rule,
        "options": options,
        "window": window,
    }
    return json.dumps(members, separators=(",", ":"))[1:-1]


def features_to_json(features: Features) -> Any:
    if isinstance(features, Hashed):
        return {"hashed": features.buckets}
    if isinstance(features, dict):
        # A list, since the order of a JSON object's members does not survive every tool.
        return {"schema": [[name, None if of is float else of] for name, of in features.items()]}
    return features


def features_from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "hashed" in value:
        return Hashed(value["hashed"])
    return {name: float if of is None else of for name, of in value["schema"]}


@contextlib.contextmanager
def claimed(path: str | None) -> Iterator[None]:
    """Keeps other processes from a log, if it exists."""
    held = claim(path) if path is not None and os.path.isfile(path) else None
    yield
    del held


def prepare(path: str) -> Claim:
    """Creates the log if need be, claims it, and drops a last line that a crash cut short."""
    if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
        raise OSError(f"the log {path!r} is not a regular file, so lines cannot be taken back")
    with open(path, "a+b") as file:
        held = claim(path)
        file.seek(0)
        # A loss of power can leave zeros where the last bytes were to be.
        head = file.read(_BLOCK).rstrip(b"\0")
        if not any(head.startswith(each) or each.startswith(head) for each in _OPENINGS):
            raise DataFileError(
                f"{path!r} holds something other than a ledger's log: give log a file of its own"
            )
        whole = _whole_length(file)
        if whole < file.seek(0, os.SEEK_END):
            file.truncate(whole)
    return held


def _whole_length(file: BinaryIO) -> int:
    for end in range(file.seek(0, os.SEEK_END), 0, -_BLOCK):
        start = file.seek(max(0, end - _BLOCK))
        if (last := file.read(end - start).rfind(b"\n")) >= 0:
            return start + last + 1
    return 0
