"""Names of features and labels: distinct, and made on demand where there are very many."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

_MOST_LISTED = 100_000


@dataclass(frozen=True)
class Numbered:
    """A run of names that differ in the number that ends them."""

    prefix: str
    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: int) -> str:
        return f"{self.prefix}{self.numbers[index]}"

    def __iter__(self) -> Iterator[str]:
        return (f"{self.prefix}{number}" for number in self.numbers)


Run = list[str] | Numbered


class _Names(Sequence[str]):
    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs
        self._starts = [0, *accumulate(map(len, runs))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._runs)

    def __getitem__(self, index: Any) -> Any:
        position = range(len(self))[index]
        if isinstance(position, range):
            return [self[each] for each in position]
        run = bisect_right(self._starts, position) - 1
        return self._runs[run][position - self._starts[run]]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __repr__(self) -> str:
        return f"<{len(self):,} names, {self[0]!r} to {self[-1]!r}>"


def numbered(count: int, first: int = 0, prefix: str = "") -> Sequence[str]:
    return joined([Numbered(prefix, range(first, first + count))])


def joined(runs: Iterable[Run]) -> Sequence[str]:
    """The runs end to end. A repeat gains " (2)", " (3)" and so on."""
    runs = list(runs)
    repeats: dict[str, int] = {}

    def fresh(name: str) -> str:
        unused = name
        while unused in repeats:
            repeats[name] += 1
            unused = f"{name} ({repeats[name]})"
        repeats[unused] = 1
        return unused

    runs = [run if isinstance(run, Numbered) else [fresh(name) for name in run] for run in runs]
    stems = {name.rstrip("0123456789") for name in repeats if name[-1:].isdigit()}
    for at, run in enumerate(runs):
        if isinstance(run, Numbered):
            prefix = run.prefix
            while prefix in stems:
                prefix += "#"
            stems.add(prefix)
            runs[at] = Numbered(prefix, run.numbers)
    names = _Names(runs)
    return names if len(names) > _MOST_LISTED else list(names)
