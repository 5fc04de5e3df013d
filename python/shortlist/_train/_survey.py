"""One pass over the requests, to learn what their columns hold."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from .._tables import is_missing_number
from ._requests import Request

_SAMPLED_CELLS = 200_000
_CELLS_AT_ONCE = 50_000
_GAP_IN_VECTOR = re.compile(r"\(0?\)$|[\[{]\s*+[\]}]|[\[({,\s.<](?:nan|NaN|None|null|NULL|NA)")


@dataclass
class Sample:
    """A column's first cells, one for each request, until there are very many distinct ones."""

    name: str
    counts: Counter[str] = field(default_factory=Counter)
    lines: dict[str, int] = field(default_factory=dict)
    """A line for each of those cells."""
    has_gaps: bool = False
    varying: int = 0
    """The number of requests whose rows differ in it."""


class Survey:
    def __init__(self, requests: Iterable[Request], names: list[str]) -> None:
        self.samples = [Sample(name) for name in names]
        self.sizes: Counter[int] = Counter()
        """The number of requests that show so many labels."""
        most = max(2000, _SAMPLED_CELLS // max(len(names), 1))
        for batch in batches(requests, len(names)):
            lines = [request.line for request in batch]
            for request in batch:
                self.sizes[len({label for _, label, _ in request.impressions})] += 1
                for at in request.varying:
                    self.samples[at].varying += 1
            by_column = zip(*(request.cells for request in batch), strict=True)
            for sample, cells in zip(self.samples, by_column, strict=True):
                if len(sample.counts) < most:
                    sample.counts.update(cells)
                    sample.lines.update(zip(cells[::-1], lines[::-1], strict=True))
                wordy = (cell for cell in set(cells) if not cell[-1:].isdigit())
                sample.has_gaps = sample.has_gaps or any(map(_has_gap, wordy))

    def describes_labels(self, sample: Sample) -> bool:
        """Whether a column differs within requests too often for that to be a slip."""
        return 10 * sample.varying > self.sizes.total() - self.sizes[1] and sample.varying > 0


def _has_gap(cell: str) -> bool:
    """Whether a number is missing, or one in a vector."""
    return is_missing_number(cell) or _GAP_IN_VECTOR.search(cell) is not None


def batches(requests: Iterable[Request], width: int) -> Iterator[list[Request]]:
    stream = iter(requests)
    while batch := list(islice(stream, max(32, _CELLS_AT_ONCE // (width + 20)))):
        yield batch
