"""Reads the lines of a ledger's log, and checks that each has what a replay needs."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from .._core import LOG_OPENING, LOG_VERSION
from .._log import CHANGES
from .._textio import Messages, quote

Entry: TypeAlias = dict[str, Any]

FORMAT = json.loads(LOG_OPENING + "}")["format"]
_IDS = "a list of ids"
_MEMBERS: dict[str, dict[str, str]] = {
    "start": {"checksum": "a whole number", "labels": _IDS, "options": "an object"},
    "decision": {"row": "an object", "shown": _IDS, "clicked": _IDS, "removed": _IDS},
    **{kind: {"ids": _IDS} for kind in CHANGES if "label" in kind},
    "decay": {"keep": "a number"},
    "add_features": {"of": "a string"},
    "add_categories": {"of": "a string", "name": "a string", "values": _IDS},
    "set_options": {"options": "an object"},
}
_OPTIONAL = {
    "eligible": _IDS,
    "exclude": _IDS,
    "size": "a whole number",
    "epsilon": "a number",
    "time": "a number",
    "rounds": "a whole number",
}
_TYPES: dict[str, list[type]] = {
    "a whole number": [int],
    "a number": [int, float],
    "a string": [str],
    "an object": [dict],
    _IDS: [list],
}


def is_log(head: str) -> bool:
    """Whether a file that starts so is meant for a ledger's log, and not for a table."""
    start = head.lstrip()
    if start.startswith("{") and LOG_OPENING.startswith(start.rstrip()):
        return True
    kinds = "|".join(_MEMBERS)
    marks = [rf'"type":\s*"(?:{kinds})"', r'"round":', r'"(?:row|ids|keep|checksum)":']
    has_entries = start.startswith("{") and all(re.search(mark, head) for mark in marks)
    return has_entries or re.search(rf'"format":\s*"{FORMAT}"', head) is not None


def entries(lines: Iterable[tuple[int, str]], messages: Messages) -> Iterator[tuple[int, Entry]]:
    """Each line's number and content. A line may be cut short where a ledger's run ends."""
    broken = None
    for number, line in lines:
        if not line.strip():
            continue
        entry = _parse(line)
        if entry is None and (start := _parse(line[max(line.rfind(LOG_OPENING), 0) :])):
            # Two logs were joined, and the first ended in the middle of a line.
            entry, broken = start, broken or number
        if broken is not None:
            if entry is None or entry.get("type") != "start":
                raise messages.error("it is not a JSON object; correct it or remove it", broken)
            messages.warn(f"skipped the part of line {broken} that was cut short before a restart")
            broken = None
        if entry is None:
            broken = number
        else:
            yield number, _checked(entry, number, messages)
    if broken is not None:
        messages.warn(f"skipped line {broken}, the last, which is cut short")


def _parse(line: str) -> Entry | None:
    try:
        entry = json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None


def _checked(entry: Entry, number: int, messages: Messages) -> Entry:
    kind, version = entry.get("type"), entry.get("version")
    if entry.get("format") == FORMAT and isinstance(version, int) and version > LOG_VERSION:
        raise messages.error(
            f"the log is in format version {version}, which is newer than version {LOG_VERSION}, "
            "the last that this release reads; upgrade shortlist",
            number,
        )
    if not isinstance(kind, str) or kind not in _MEMBERS:
        found = f"the type {quote(kind)}" if isinstance(kind, str) else "no type"
        raise messages.error(
            f"it has {found}, so it is no line of a ledger's log; correct it or remove it",
            number,
        )
    for name, right in [("round", "a whole number"), *_MEMBERS[kind].items()]:
        _check(entry.get(name), name, right, number, messages)
    if kind == "decision":
        for name, right in _OPTIONAL.items():
            if (value := entry.get(name)) is not None:
                _check(value, name, right, number, messages)
    return entry


def _check(value: Any, name: str, right: str, number: int, messages: Messages) -> None:
    if type(value) not in _TYPES[right] or (right == _IDS and {*map(type, value)} - {str, int}):
        raise messages.error(f"its {name!r} must be {right}; correct it or remove it", number)
