"""The attributes of a parsed ARFF file, and their cells."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._tables import number, truth
from ._sparse import SparseMatrix


@dataclass
class Attribute:
    """Its cells are numbers: a nominal or text one's are positions in `values`; NaN is `?`."""

    name: str
    kind: str
    values: list[str]
    line: int

    @cached_property
    def flags(self) -> list[bool] | None:
        """What each value means, if this is nominal with only a yes and a no."""
        if self.kind != "nominal" or len(self.values) > 2:
            return None
        if self.values == ["0", "1"]:
            return [False, True]
        flags = [False if number(value) == -1 else truth(value) for value in self.values]
        return None if None in flags or len(set(flags)) < len(flags) else list(map(bool, flags))

    @property
    def is_plain(self) -> bool:
        """Whether its cells are its feature's values already."""
        return self.kind == "numeric" or self.flags == [False, True]

    def words(self, cells: NDArray[np.float64]) -> list[str]:
        spellings = [*self.values, "?"]
        return [spellings[code] for code in codes(cells).tolist()]


class Columns:
    """Some of a matrix's columns, one at a time."""

    def __init__(self, matrix: SparseMatrix, wanted: list[int]) -> None:
        picked = np.flatnonzero(np.isin(matrix.indices, wanted))
        picked = picked[np.argsort(matrix.indices[picked], kind="stable")]
        self._count = len(matrix)
        self._rows = np.searchsorted(matrix.indptr, picked, "right") - 1
        self._values = matrix.data[picked]
        self._starts = np.searchsorted(matrix.indices[picked], np.arange(matrix.shape[1] + 1))

    def stored(self, at: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The rows in which the column is not 0, and its values there."""
        span = slice(self._starts[at], self._starts[at + 1])
        return self._rows[span], self._values[span]

    def dense(self, at: int) -> NDArray[np.float64]:
        cells = np.zeros(self._count)
        rows, values = self.stored(at)
        cells[rows] = values
        return cells


def codes(cells: NDArray[np.float64]) -> NDArray[np.int64]:
    """Positions among an attribute's values, with −1 where missing."""
    return np.nan_to_num(cells, nan=-1).astype(np.int64)
