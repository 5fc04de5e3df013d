"""What a table's labels, positions and clicks mean, and the slates that they make."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from operator import itemgetter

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
from ._ids import GAPS, NO_ID
from ._places import Positions
from ._requests import Impression, Rows

_UNNAMED = "skipped {} with no request or no label"


class Impressions:
    """Reads the rows once, and then knows enough of all of them to make each slate."""

    def __init__(self, columns: Columns, messages: Messages, *, propensities: bool) -> None:
        self._columns, self._messages = columns, messages
        self._propensity = columns.propensity if propensities else None
        self.labels: dict[str, None] = {}
        self.rows = 0
        self.positions = Positions()
        self._says_no = self._says_yes = self._has_misses = False
        self._oddities: Counter[str] = Counter()

    def read(self, rows: Iterable[Row]) -> Iterator[tuple[str, Rows]]:
        """Each row that says something, with its request's id."""
        columns = self._columns
        request, label_at, others = columns.request, columns.label, _picker(columns.others)
        for line, cells in rows:
            id = "any" if request is None else cells[request].strip()
            label = cells[label_at].strip()
            if id in NO_ID or id in GAPS or label in NO_ID:
                self._oddities[_UNNAMED] += 1
                continue
            try:
                impressions = self._impressions(line, label, cells)
            except ValueError as error:
                raise self._messages.error(str(error), line) from None
            for position, label, reward, _, _, _ in impressions:
                if position is not None:
                    self.positions.add(position)
                if reward == 0:
                    self._says_no = True
                elif reward is not None:
                    self._says_yes = True
                    if reward > 1:
                        self._oddities["read a number above 1 as one click in {}"] += 1
                self.labels[label] = None
            self.rows += 1
            yield id, Rows(line, impressions, others(cells), set())

    def _impressions(self, line: int, label: str, cells: list[str]) -> list[Impression]:
        columns = self._columns
        if columns.click is None:
            return [(None, *_unpacked(word), None, line, None) for word in label.split()]
        if label not in self.labels and (is_structure(label) or is_packed_slate(label)):
            raise ValueError(
                f"the label {quote(label)} is a list or an object; write a row for each label shown"
            )
        position = None if columns.position is None else _position(cells[columns.position])
        propensity = None if self._propensity is None else _propensity(cells[self._propensity])
        pairs = [cells[at] for at in columns.pairs] if columns.pairs else None
        return [(position, label, _reward(cells[columns.click]), propensity, line, pairs)]

    def for_another_pass(self) -> "Impressions":
        """A copy whose slates' oddities are counted apart."""
        other = copy.copy(self)
        other._oddities = self._oddities.copy()
        return other

    def slate(self, impressions: list[Impression], ids: Mapping[str, Id]) -> list[Impression]:
        """In display order, each label once, with a position from 0 and a reward up to 1."""
        if self._columns.position is not None and len(impressions) > 1:
            impressions = sorted(impressions, key=itemgetter(0))
        slate: dict[Id, Impression] = {}
        before = None
        for order, (position, label, reward, propensity, line, pairs) in enumerate(impressions):
            if label not in ids:
                self._oddities[_UNNAMED] += 1
                continue
            if reward is None and self._says_no:
                self._oddities["skipped {} whose click is unknown"] += 1
                continue
            id, reward = ids[label], min(reward, 1.0) if reward else 0.0
            if (first := slate.get(id)) is not None:
                self._oddities["merged {} that repeat a label of their request"] += 1
                slate[id] = (*first[:2], max(first[2] or 0.0, reward), *first[3:])
            else:
                if position is not None and position == before:
                    self._oddities["kept the file's order for {} whose position is taken"] += 1
                place = order if position is None else position - self.positions.first
                slate[id] = (place, label, reward, propensity, line, pairs)
            before = position
        self._has_misses = self._has_misses or any(each[2] != 1 for each in slate.values())
        return list(slate.values())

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


def _picker(places: list[int]) -> Callable[[list[str]], list[str]]:
    if places and places == list(range(places[0], places[-1] + 1)):
        return itemgetter(slice(places[0], places[-1] + 1))
    return lambda cells: [cells[at] for at in places]


def _unpacked(word: str) -> tuple[str, float]:
    label, _, click = word.rpartition("-")
    if not label or click not in ("0", "1"):
        raise ValueError(
            f"{quote(word)} is not a label with its click, as in N2-1 or N3-0; correct it"
        )
    return label, float(click)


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


def _propensity(cell: str) -> float | None:
    try:
        value: float | None = float(cell)
    except ValueError:
        value = _number(cell)
    if value is not None and 0 < value <= 1:
        return value
    if is_missing_number(cell):
        return None
    raise ValueError(
        f"the propensity {quote(cell)} is not above 0 and at most 1; correct it, or check "
        "--propensity"
    )
