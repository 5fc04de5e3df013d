"""Which place of a slate each of a table's positions stands for."""

from collections import Counter

# With more distinct ones than this, positions are no places on a page.
_MOST_POSITIONS = 10_000
# A position is a stray if a later one is this many times as common.
_STRAY = 20


class Positions:
    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self.first, self.last = 1, 0
        """Positions count from 1 unless one is 0."""

    def add(self, position: int) -> None:
        if len(self._counts) <= _MOST_POSITIONS:
            self._counts[position] += 1
        if not self.first <= position <= self.last:
            self.first, self.last = min(self.first, position), max(self.last, position)

    def places(self) -> dict[int, int]:
        """Numbers the usual positions from 0, without gaps. A stray goes with the next of them."""
        if len(self._counts) > _MOST_POSITIONS:
            return {}
        usual, most = set(), 0
        for position, count in sorted(self._counts.items(), reverse=True):
            most = max(most, count)
            if _STRAY * count > most:
                usual.add(position)
        places, place = {}, 0
        for position in sorted(self._counts):
            places[position] = place
            place += position in usual
        return places
