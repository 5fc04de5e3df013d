"""What a table's columns hold, from one pass over them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .._tables import is_missing_number

_SAMPLED_CELLS = 200_000
_GAP_IN_VECTOR = re.compile(r"\(0?\)$|[\[{]\s*+[\]}]|[\[({,\s.<](?:nan|NaN|None|null|NULL|NA)")


@dataclass
class Sample:
    """A column's first cells, until there are very many distinct ones."""

    name: str
    counts: Counter[str] = field(default_factory=Counter)
    lines: dict[str, int] = field(default_factory=dict)
    """A line for each of those cells."""
    has_gaps: bool = False
    has_strings: bool = False
    follows_label: bool = False
    """Whether each label has one value of it, where that was looked for."""
    varying: int = 0
    """The number of requests whose rows differ in it."""


class Survey:
    def __init__(self, names: list[str], most_distinct: int | None = None) -> None:
        self.samples = [Sample(name) for name in names]
        self.slates = 0
        """The number of requests that show several labels."""
        self._most = most_distinct or max(2000, _SAMPLED_CELLS // max(len(names), 1))

    def add(self, lines: Sequence[int], columns: Iterable[Sequence[str]]) -> None:
        for sample, cells in zip(self.samples, columns, strict=True):
            fresh = set(cells).difference(sample.counts)
            if len(sample.counts) < self._most:
                sample.counts.update(cells)
                if fresh:
                    sample.lines |= dict(zip(cells[::-1], lines[::-1], strict=True))
            wordy = (cell for cell in fresh if not cell[-1:].isdigit())
            sample.has_gaps = sample.has_gaps or any(map(_has_gap, wordy))

    def describes_labels(self, sample: Sample) -> bool:
        """Whether a column differs within requests too often for that to be a slip."""
        return 10 * sample.varying > self.slates and sample.varying > 0


def _has_gap(cell: str) -> bool:
    """Whether a number is missing, or one in a vector."""
    return is_missing_number(cell) or _GAP_IN_VECTOR.search(cell) is not None
