"""Finds the lines of a ledger's log that a restart lost.

A ledger that restarts goes back to its last save, and loses what it logged after that. Its start
line gives the round and the checksum of that save, so a first pass finds what to leave out.
"""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from .._errors import DataFileError
from .._textio import Messages, TextFile
from ._entries import FORMAT, Entry, entries

Checksum: TypeAlias = Callable[[], int | None]
"""Gives that of the learner which has followed the log so far, if there is one."""


class Restarts:
    """Where each of a log's start lines goes back to."""

    def __init__(self, text: TextFile) -> None:
        self.lines = 0
        self._starts: list[tuple[int, int, int]] = []
        for self.lines, line in enumerate(text.lines(), 1):
            if FORMAT in line:
                # The second pass reports the faults, in their order.
                with suppress(DataFileError):
                    self._starts += [
                        (number, entry["round"], entry["checksum"])
                        for number, entry in entries([(self.lines, line)], Messages(""))
                        if entry["type"] == "start"
                    ]
        # For each start, the lowest round among it and the later ones, and their checksums.
        self._floors: list[tuple[int, int, frozenset[int]]] = []
        for number, round, checksum in reversed(self._starts):
            _, floor, checksums = self._floors[-1] if self._floors else (0, round, frozenset[int]())
            if round <= floor:
                floor, checksums = (
                    round,
                    (checksums if round == floor else frozenset()) | {checksum},
                )
            self._floors.append((number, floor, checksums))

    def lose(self, number: int, entry: Entry, checksum: Checksum) -> bool:
        """Whether a later restart went back to before this line."""
        later = bisect_left(self._floors, -number, key=lambda floor: -floor[0])
        if not later:
            return False
        _, floor, checksums = self._floors[later - 1]
        if entry["round"] != floor or entry["type"] == "decision":
            return bool(entry["round"] >= floor)
        return checksum() in checksums
