"""What every reader returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._textio import counted
from ._sparse import SparseMatrix


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """Rows of features, with every relevant label of each.

    Attributes:
        X: rows × features, float64: an array, or a `SparseMatrix` where the data are sparse.
        Y: rows × labels, 0 or 1 as uint8: an array, or a `SparseMatrix` above 2²⁸ cells.
        label_names, feature_names: distinct strings. Each is a list, or a read-only sequence
            where there are very many.
        probabilities: the true chance of each label in each row, for synthetic data alone.
        notes: a line or two on how the file was read.

    >>> from shortlist.datasets import synthetic
    >>> synthetic(100, 5, 3)
    <Dataset of 100 rows, 3 features and 5 labels>
    """

    __module__ = "shortlist.datasets"

    X: NDArray[np.float64] | SparseMatrix
    Y: NDArray[np.uint8] | SparseMatrix
    label_names: Sequence[str]
    feature_names: Sequence[str]
    probabilities: NDArray[np.float64] | None = None
    notes: tuple[str, ...] = ()
    _schema: dict[str, Any] | None = None
    """The features of a learner that takes both the file's own rows and those of X."""
    _has_gaps: bool = False
    """Whether the file lacks some numbers, which X has filled."""

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return (
            f"<Dataset of {counted(rows, 'row')}, {counted(features, 'feature')} and "
            f"{counted(self.Y.shape[1], 'label')}>"
        )
