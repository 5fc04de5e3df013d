"""What a table's labels, positions and clicks mean, and the slates that they make."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from .._tables import (
    TICKS,
    Row,
    fold,
    is_date,
    is_missing_number,
    is_packed_slate,
    is_structure,
    number,
    truth,
)
from .._textio import Messages, counted, quote
from .._types import Id
from ._columns import Columns
from ._requests import Impression, Request

# A column of whole numbers with a gap in it is written as 3.0.
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,18})(?:[.,]0+)?")
_NO_ID = {"", "NULL", "null", "\\N", "<NA>", "NaN", "#N/A"}


class Impressions:
    """Reads the rows once, and then knows enough of all of them to make each slate."""

    def __init__(self, columns: Columns, messages: Messages) -> None:
        self._columns, self._messages = columns, messages
        self.labels: dict[str, None] = {}
        self.rows = 0
        self._first_position, self._last_position = 1, 0
        self._says_no = self._says_yes = self._has_misses = False
        self._oddities: Counter[str] = Counter()

    def read(self, rows: Iterable[Row]) -> Iterator[tuple[str, Request]]:
        columns = self._columns
        for line, cells in rows:
            id = f"{self.rows}" if columns.request is None else cells[columns.request].strip()
            if id in _NO_ID or cells[columns.label].strip() in _NO_ID:
                self._oddities["skipped {} with no request or no label"] += 1
                continue
            try:
                impressions = self._impressions(cells)
            except ValueError as error:
                raise self._messages.error(str(error), line) from None
            for position, label, reward in impressions:
                if position is not None:
                    self._first_position = min(self._first_position, position)
                    self._last_position = max(self._last_position, position)
                if reward is not None:
                    self._says_no |= reward == 0
                    self._says_yes |= reward > 0
                    if reward > 1:
                        self._oddities["read a number above 1 as one click in {}"] += 1
                self.labels[label] = None
            self.rows += 1
            yield id, Request(line, impressions, [cells[at] for at in columns.others], set())

    @property
    def positions(self) -> int:
        """How many there are, from the first to the last that a row has."""
        return max(self._last_position - self._first_position + 1, 1)

    def _impressions(self, cells: list[str]) -> list[Impression]:
        columns = self._columns
        label = cells[columns.label].strip()
        if columns.click is None:
            return list(map(_unpacked, label.split()))
        if label not in self.labels and (is_structure(label) or is_packed_slate(label)):
            raise ValueError(
                f"the label {quote(label)} is a list or an object; write a row for each label shown"
            )
        position = None if columns.position is None else _position(cells[columns.position])
        return [(position, label, _reward(cells[columns.click]))]

    def ids(self, known: Id | None) -> dict[str, Id]:
        """Each label's id, of the same type as a `known` one; else an int if they all can be."""
        wholes = {label: _whole(label) for label in self.labels}
        words = [label for label, whole in wholes.items() if whole is None]
        if words and isinstance(known, int):
            raise self._messages.error(
                f"the label {quote(words[0])} is not a whole number, as the model's are; check "
                "--label"
            )
        as_text = bool(words) or isinstance(known, str)
        return {
            label: label if as_text or whole is None else whole for label, whole in wholes.items()
        }

    def slate(
        self, request: Request, ids: Mapping[str, Id], looked_at: int
    ) -> tuple[list[Id], list[float]]:
        """The ids in display order, and their rewards.

        Each of the first `looked_at` positions that has no row gets an id of the other type,
        which no label can have.
        """
        impressions, rewards = request.impressions, dict[Id, float]()
        if self._columns.position is not None:
            impressions = sorted(impressions, key=lambda each: each[0] or 0)
        before, gaps = None, list[Id]()
        for order, (position, label, reward) in enumerate(impressions):
            id = ids[label]
            if reward is None and self._says_no:
                self._oddities["skipped {} whose click is unknown"] += 1
                continue
            if id in rewards:
                self._oddities["merged {} that repeat a label of their request"] += 1
            else:
                if position is not None and position == before:
                    self._oddities["kept the file's order for {} whose position is taken"] += 1
                place = order if position is None else position - self._first_position
                for gap in range(len(rewards), min(place, looked_at)):
                    gaps.append(gap if isinstance(id, str) else str(gap))
                    rewards[gaps[-1]] = 0.0
            rewards[id], before = max(rewards.get(id, 0.0), min(reward or 0.0, 1.0)), position
        self._has_misses = self._has_misses or any(
            reward < 1 for id, reward in rewards.items() if id not in gaps
        )
        return list(rewards), list(rewards.values())

    def report(self) -> None:
        for problem, count in self._oddities.items():
            self._messages.warn(problem.format(counted(count, "row")))
        spellings: dict[str, str] = {}
        for label in self.labels:
            if (other := spellings.setdefault(fold(label).removesuffix("."), label)) != label:
                self._messages.warn(
                    f"{other!a:.60} and {label!a:.60} are kept as two labels; if they are one, "
                    "spell it one way"
                )
                break
        if not self._says_yes:
            self._messages.warn("no row has a click; check --click")
        elif not self._has_misses:
            self._messages.warn(
                "every row is a click, and a log with no misses teaches nothing about what to "
                "show; export the labels that were shown and not clicked too"
            )


def _unpacked(word: str) -> Impression:
    label, _, click = word.rpartition("-")
    if not label or click not in ("0", "1"):
        raise ValueError(
            f"{quote(word)} is not a label with its click, as in N2-1 or N3-0; correct it"
        )
    return None, label, float(click)


def _whole(cell: str) -> int | None:
    match = _WHOLE.fullmatch(cell)
    return int(match[1]) if match and -(2**63) <= int(match[1]) < 2**63 else None


def _number(cell: str) -> float | None:
    return number(cell, "," if "," in cell else ".")


@lru_cache(4096)
def _position(cell: str) -> int:
    value = _number(cell)
    if value is None or value < 0 or not value.is_integer():
        raise ValueError(
            f"the position {quote(cell)} is not a whole number from 0 or 1; correct it, or check "
            "--position"
        )
    return int(value)


@lru_cache(4096)
def _reward(cell: str) -> float | None:
    if (flag := truth(cell)) is not None:
        return float(flag)
    if is_missing_number(cell):
        return None
    # The time of a click says that there was one.
    value = 1.0 if fold(cell) in TICKS or is_date(cell) else _number(cell)
    if value is None or not 0 <= value < float("inf"):
        raise ValueError(
            f"the click {quote(cell)} is not 0 or 1, yes or no, or a count; correct it, or check "
            "--click"
        )
    return value
