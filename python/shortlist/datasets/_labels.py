"""Builds Y, without the rows whose labels are unknown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._textio import Messages, counted
from ._sparse import SparseMatrix, from_entries

_LARGEST_DENSE = 2**28


@dataclass
class Labels:
    """Label `columns[i]` is relevant in row `rows[i]`. `known` has a flag for each row."""

    names: Sequence[str]
    rows: NDArray[Any]
    columns: NDArray[Any]
    known: NDArray[np.bool_]

    @classmethod
    def by_column(
        cls, names: Sequence[str], relevant: list[NDArray[Any]], known: NDArray[np.bool_]
    ) -> Labels:
        """From the rows in which each label is relevant."""
        columns = np.repeat(np.arange(len(relevant)), [len(rows) for rows in relevant])
        return cls(names, np.concatenate(relevant), columns, known)

    def matrix(
        self, messages: Messages, lines: NDArray[np.int64] | None = None
    ) -> NDArray[np.uint8] | SparseMatrix:
        """Y for the known rows. `lines` has the line of every row."""
        total, kept = len(self.known), int(self.known.sum())
        if total == 0:
            raise messages.error("it has no rows of data; check the export that wrote it")
        if kept < total:
            first = None if lines is None else int(lines[np.argmin(self.known)])
            if kept == 0:
                raise messages.error(
                    f"no row is left, because all {counted(total, 'row')} have unknown (missing) "
                    "labels; give a file whose labels are filled in",
                    first,
                )
            where = "" if first is None else f", the first on {messages.unit} {first}"
            messages.warn(f"skipped {counted(total - kept, 'row')} with unknown labels{where}")
        if not self.names:
            raise messages.error("no row has a label; give a file with the labels in it")
        rows, columns = self.rows, self.columns
        if kept < total:
            keep = self.known[rows]
            rows, columns = (np.cumsum(self.known) - 1)[rows[keep]], columns[keep]
        shape = (kept, len(self.names))
        if shape[0] * shape[1] > _LARGEST_DENSE:
            sparse = from_entries(rows, columns, np.ones(len(rows), np.int32), shape)
            return SparseMatrix(np.ones(sparse.nnz, np.uint8), sparse.indices, sparse.indptr, shape)
        dense = np.zeros(shape, np.uint8)
        dense[rows, columns] = 1
        return dense
