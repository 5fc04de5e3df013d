"""Fits the columns that describe labels, or pairs, into the width that a learner allows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._features import Text
from .._tables import MOST_CATEGORIES, Kind, categories, missing_words, read_list, schema_categories
from .._textio import Messages, quote
from ._readers import Categories, Feature, Lists, refusal
from ._survey import Sample

_MOST_COLUMNS = 4096
_TEXT_BUCKETS = 1024
# The shared model keeps 16 bytes for each label column and each request column that it has met.
_MOST_CELLS = 2**24
_LEAST_ROOM = 128
_SEPARATORS = "|;,"


class Narrowed:
    """The features that are still `used`, and the schema's `kinds` for those that are no numbers.

    The rarest names give way. `left_out` lists the columns that kept none, by the reason.
    """

    def __init__(
        self,
        used: Mapping[int, Feature],
        samples: list[Sample],
        request_columns: int,
        what: str,
        messages: Messages,
    ) -> None:
        self.used = dict(used)
        self.kinds: dict[int, Any] = {}
        self.left_out: dict[str, list[str]] = {}
        worded = {
            at: each for at, each in used.items() if each.kind not in (Kind.NUMBER, Kind.VECTOR)
        }
        numbers = sum(len(each.names) for at, each in used.items() if at not in worded)
        if numbers > _MOST_COLUMNS:
            raise messages.error(
                f"its {what} have {numbers:,} numbers, and a learner takes at most "
                f"{_MOST_COLUMNS:,}; drop some columns, or shorten the vectors"
            )
        names = {
            at: _commonest(samples[at], each.kind, messages)
            for at, each in worded.items()
            if each.kind is not Kind.TEXT
        }
        wishes = {at: len(names[at]) if at in names else _TEXT_BUCKETS for at in worded}
        room = _room_beside(numbers, request_columns)
        for at, width in _shares(wishes, room).items():
            if not width:
                reason = "no room" if wishes[at] else "no value comes twice"
                self.left_out.setdefault(reason, []).append(self.used.pop(at).name)
            elif at not in names:
                self.kinds[at] = Text(width)
            else:
                self._keep(at, names[at][:width], samples[at])
                if width < wishes[at]:
                    messages.note(
                        f"{quote(used[at].name)} keeps its {width:,} commonest values, so that the "
                        f"{what} fit in {numbers + room:,} columns"
                    )

    def _keep(self, at: int, names: list[str], sample: Sample) -> None:
        feature, among = self.used[at], Categories(categories(Counter(names))[0])
        self.kinds[at] = schema_categories(among.categories, sample.counts)
        self.used[at] = replace(
            feature, reader=Lists(among) if feature.kind is Kind.LIST else among
        )


def _commonest(sample: Sample, kind: Kind, messages: Messages) -> list[str]:
    """A column's names by their counts. Among many, one that comes once is of no use."""
    missing, counts = missing_words(sample.counts), Counter[str]()
    refuse = refusal(sample.name, sample.lines.__getitem__, messages)
    for cell, n in sample.counts.items():
        if kind is Kind.LIST:
            counts.update(dict.fromkeys(read_list(cell, refuse) or (), n))
        elif cell not in missing:
            counts[cell] = n
    names, codes = categories(counts)
    merged = Counter[str]()
    for spelling, n in counts.items():
        merged[names[codes[spelling]]] += n
    return [name for name, n in merged.most_common() if n > 1 or len(names) <= MOST_CATEGORIES]


def _room_beside(numbers: int, request_columns: int) -> int:
    """The columns that names and words may take, beside so many numbers."""
    affordable = _MOST_CELLS // max(request_columns, 1) - numbers
    return min(_MOST_COLUMNS - numbers, max(affordable, _LEAST_ROOM))


def _shares(wishes: Mapping[int, int], room: int) -> dict[int, int]:
    """Grants the modest wishes for columns in full, and splits what is left among the others."""
    granted: dict[int, int] = {}
    for at in sorted(wishes, key=wishes.__getitem__):
        granted[at] = min(wishes[at], room // (len(wishes) - len(granted)))
        room -= granted[at]
    return granted


def are_joined_names(cells: Counter[str]) -> bool:
    """Whether cells such as `Action|Comedy` are lists, whose names also come in other company."""
    for separator in _SEPARATORS:
        joined = sum(separator in cell for cell in cells)
        names = Counter(name.strip() for cell in cells for name in cell.split(separator))
        if 5 * joined >= len(cells) and len(names) <= 0.6 * names.total():
            return True
    return False
