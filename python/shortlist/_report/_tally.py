"""The sums that a simulation keeps, and the figures that are their ratios."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def ratio(top: Floats, bottom: Floats) -> Floats:
    """The quotient, or 0 where there is nothing to divide by."""
    quotient: Floats = np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)
    return quotient


class Tally(NamedTuple):
    """Sums, each with a value for every window of rounds. `regret` is None if it is not known."""

    rounds: Floats
    shown: Floats
    hits: Floats
    relevant: Floats
    loss: Floats
    regret: Floats | None

    def figures(self) -> dict[str, Floats]:
        """Each window's own figures."""
        return {
            "precision": ratio(self.hits, self.shown),
            "recall": ratio(self.hits, self.relevant),
            "loss": ratio(self.loss, self.rounds),
            "mean_size": ratio(self.shown, self.rounds),
        } | ({} if self.regret is None else {"regret": self.regret})

    def total(self, windows: slice = slice(None)) -> dict[str, Any]:
        """The figures of some windows taken together."""
        one = self._each(lambda sums: sums[windows].sum(keepdims=True))
        figures = {name: float(values[0]) for name, values in one.figures().items()}
        return {"rounds": int(one.rounds[0])} | figures | {"regret": figures.get("regret")}

    def early(self) -> dict[str, Any]:
        """The figures of the first tenth of the rounds."""
        return self.total(slice(self._tenth()))

    def late(self) -> dict[str, Any]:
        """The figures of the last tenth."""
        return self.total(slice(-self._tenth(), None))

    def running(self) -> Tally:
        """Each window together with all before it."""
        return self._each(np.cumsum)

    def merged(self, windows: int) -> Tally:
        """Neighbours joined, so that at most this many windows are left."""
        starts = np.unique(np.arange(windows) * len(self.rounds) // windows)
        return self._each(lambda sums: np.add.reduceat(sums, starts) if len(sums) else sums)

    def _tenth(self) -> int:
        return max(round(len(self.rounds) / 10), 1)

    def _each(self, change: Any) -> Tally:
        return Tally._make(None if sums is None else change(sums) for sums in self)
