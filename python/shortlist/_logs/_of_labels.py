"""Finds the columns that describe the label shown, where no request has a second row to tell by."""

from collections import Counter

_LEAST_REPEATS = 20


class LabelColumns:
    """Those in which each label has always had one value, and not all labels the same."""

    def __init__(self, columns: int) -> None:
        self._possible = list(range(columns))
        self._first: dict[str, list[str]] = {}
        self._repeats: Counter[str] = Counter()

    def add(self, label: str, cells: list[str]) -> None:
        if self._possible and (first := self._first.setdefault(label, cells)) is not cells:
            self._repeats[label] += 1
            self._possible = [at for at in self._possible if cells[at] == first[at]]

    def found(self) -> list[int]:
        return [at for at in self._possible if self._evidence(at) >= _LEAST_REPEATS]

    def _evidence(self, at: int) -> int:
        """How often a label came again with a value other than the commonest."""
        by_value: Counter[str] = Counter()
        for label, repeats in self._repeats.items():
            by_value[self._first[label][at]] += repeats
        return by_value.total() - max(by_value.values(), default=0)
