"""What a ledger's log says of its learner, and how a file is made ready to take more lines."""

import contextlib
import json
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

from ._claims import Claim, claim
from ._core import LOG_OPENING
from ._errors import DataFileError
from ._features import Hashed, IdCategories, Text, marks_of, spelt_name
from ._types import Features

CHANGES = (
    "add_labels",
    "remove_labels",
    "set_labels",
    "set_label_rows",
    "decay",
    "add_features",
    "add_categories",
    "set_options",
)
FEATURE_KINDS = ("features", "label_features", "pair_features")
FIRST_OPTIONS: dict[str, dict[str, Any]] = {
    "default": {"sharing": False, "growth": 0.0, "sampling": "centred", "rescale": False},
    "paper": {"curvature": None, "covariance": "full"},
}
"""The values that leave each rule as it was before it had these options."""
# A log that was emptied from outside, as by logrotate, goes on with any kind of line.
_OPENINGS = [
    LOG_OPENING.encode(),
    *(f'{{"type":"{kind}","round":'.encode() for kind in ("decision", *CHANGES)),
]
_BLOCK = 1 << 16


def describe(features: Any, rule: str, options: dict[str, Any], window: float) -> str:
    """The members of a log's first line that the extension does not write itself.

    `features` is the three kinds that the learner was built with, and what was added to them.
    """
    first, additions = features
    kinds = zip(FEATURE_KINDS, first, strict=True)
    line = {name: features_to_json(each) for name, each in kinds if each is not None}
    if additions:
        line["additions"] = [_as_json(each) for each in additions]
    return members(line | {"rule": rule, "options": options, "window": window})


def members(arguments: dict[str, Any]) -> str:
    """A call's arguments, as members of its line."""
    return json.dumps(_as_json(arguments), separators=(",", ":"))[1:-1]


def _as_json(arguments: dict[str, Any]) -> dict[str, Any]:
    if "spec" in arguments:
        return arguments | {"spec": features_to_json(arguments["spec"])}
    if "options" in arguments:
        return arguments | {"options": options_to_json(arguments["options"])}
    return arguments


def logged_options(start: dict[str, Any]) -> dict[str, Any]:
    """The options on a start line, with those that it leaves out."""
    return options_from_json(FIRST_OPTIONS.get(start["rule"], {}) | dict(start["options"]))


def options_from_json(logged: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(logged)
    return options | {"radius": math.inf} if options.get("radius", 1) is None else options


def options_to_json(options: dict[str, Any]) -> dict[str, Any]:
    """JSON has no infinity, so a radius that bounds nothing is null."""
    return options | {"radius": None} if options.get("radius") == math.inf else options


def features_to_json(features: Features) -> Any:
    if isinstance(features, int):
        return features
    marks = marks_of(features._spelt if isinstance(features, Hashed) else features)
    spelt = {"spelt": list(map(list, marks.items()))} if marks else {}
    if isinstance(features, Hashed):
        roles = {"ids": features._ids, "text": features._text}
        return {"hashed": features.buckets} | {role: of for role, of in roles.items() if of} | spelt
    if isinstance(features, dict):
        # A list, since the order of a JSON object's members does not survive every tool.
        return {"schema": [[name, _kind_to_json(kind)] for name, kind in features.items()], **spelt}
    return {"names": features, **spelt} if spelt else features


def features_from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    spelt = {name: spelt_name(name, mark) for name, mark in value.get("spelt", ())}
    if "hashed" in value:
        ids, text = (tuple(value.get(role, ())) for role in ("ids", "text"))
        return Hashed(value["hashed"], _ids=ids, _text=text, _spelt=tuple(spelt.values()))
    if "names" in value:
        return [spelt.get(name, name) for name in value["names"]]
    return {spelt.get(name, name): _kind_from_json(kind) for name, kind in value["schema"]}


def _kind_to_json(kind: Any) -> Any:
    if isinstance(kind, Text):
        return {"text": kind.buckets}
    if isinstance(kind, IdCategories):
        return {"ids": kind}
    return None if kind is float else kind


def _kind_from_json(kind: Any) -> Any:
    if isinstance(kind, dict):
        return Text(kind["text"]) if "text" in kind else IdCategories(kind["ids"])
    return float if kind is None else kind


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
