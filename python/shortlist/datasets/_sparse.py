"""A sparse matrix that needs no SciPy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class SparseMatrix:
    """Compressed sparse rows, laid out as in SciPy's ``csr_array``.

    Row ``i`` has the values ``data[indptr[i]:indptr[i + 1]]`` in the columns that the same slice
    of ``indices`` gives, in rising order. Indexing by a slice, a mask or row numbers picks rows.

    >>> import numpy as np
    >>> X = SparseMatrix(np.array([2.0, 3.0]), np.array([1, 0]), np.array([0, 1, 2]), (2, 3))
    >>> X[1:].toarray()
    array([[3., 0., 0.]])
    """

    __module__ = "shortlist.datasets"

    data: NDArray[Any]
    indices: NDArray[np.int32]
    indptr: NDArray[np.int64]
    shape: tuple[int, int]

    format = "csr"
    ndim = 2

    @property
    def nnz(self) -> int:
        """How many values are stored."""
        return len(self.data)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return self.data.dtype

    def toarray(self) -> NDArray[Any]:
        """A dense copy."""
        dense = np.zeros(self.shape, self.dtype)
        dense[entry_rows(self), self.indices] = self.data
        return dense

    def to_scipy(self) -> Any:
        """The same values as a ``scipy.sparse.csr_array``."""
        try:
            from scipy.sparse import csr_array
        except ImportError:
            raise ImportError("to_scipy() needs SciPy: pip install scipy") from None
        # scikit-learn takes only 32-bit indices, and SciPy widens both arrays if one is wide.
        indptr = self.indptr.astype(np.int32) if self.nnz < 2**31 else self.indptr
        return csr_array((self.data, self.indices, indptr), shape=self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> SparseMatrix:
        if isinstance(rows, tuple):
            raise TypeError("a SparseMatrix is indexed by rows alone; use to_scipy() for columns")
        starts = np.atleast_1d(self.indptr[:-1][rows])
        sizes = np.atleast_1d(self.indptr[1:][rows]) - starts
        indptr = offsets(sizes)
        picked = np.repeat(starts - indptr[:-1], sizes) + np.arange(indptr[-1])
        shape = (len(sizes), self.shape[1])
        return SparseMatrix(self.data[picked], self.indices[picked], indptr, shape)

    def __repr__(self) -> str:
        return f"<SparseMatrix of {self.shape[0]:,} x {self.shape[1]:,}, {self.nnz:,} stored>"


def offsets(sizes: NDArray[Any]) -> NDArray[np.int64]:
    """Where each of consecutive runs starts, and then where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def entry_rows(matrix: SparseMatrix) -> NDArray[np.int64]:
    """The row of each stored value."""
    return np.repeat(np.arange(len(matrix), dtype=np.int64), np.diff(matrix.indptr))


def from_entries(
    rows: NDArray[Any], columns: NDArray[Any], values: NDArray[Any], shape: tuple[int, int]
) -> SparseMatrix:
    """A matrix from entries in any order. Repeats add up, and zeros are not stored."""
    stored = values != 0
    keys = rows[stored].astype(np.int64) * shape[1] + columns[stored]
    values = values[stored]
    if not (keys[1:] > keys[:-1]).all():
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        keys, values = keys[firsts], np.add.reduceat(values[order], firsts)
    indptr = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1]).astype(np.int64)
    return SparseMatrix(values, (keys % max(shape[1], 1)).astype(np.int32), indptr, shape)
