"""Reads NumPy's .npz, without ever unpickling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .._tables import MAX_VALUE
from .._textio import Messages, listed, unpacking
from ._dataset import Dataset
from ._features import fill_means, warn_of_filled
from ._labels import Labels
from ._limits import MAX_FEATURES, MAX_LABELS
from ._names import joined, numbered
from ._options import Options
from ._sparse import SparseMatrix, entry_rows, from_entries

_PARTS = ("data", "indices", "indptr", "shape")


def read_npz(stream: IO[bytes], options: Options, messages: Messages) -> Dataset:
    options.refuse_any(["labels", "tags", "ignore", "decimal", "encoding"], ".npz", messages)
    arrays = _Arrays(stream, messages)
    X, flags = arrays.matrix("X", MAX_FEATURES), arrays.matrix("Y", MAX_LABELS)
    if len(X) != len(flags):
        raise messages.error(
            f"X has {len(X):,} rows but Y has {len(flags):,}; save the same rows of both"
        )
    names = arrays.names(["feature_names"], X.shape[1])

    columns: NDArray[Any]
    if isinstance(flags, SparseMatrix):
        rows, columns, values = entry_rows(flags), flags.indices, flags.data
    else:
        rows, columns = np.nonzero(flags)
        values = flags[rows, columns]
    missing = np.isnan(values)
    if len(odd := np.flatnonzero((values != 1) & ~missing)):
        at = odd[0]
        raise messages.error(
            f"Y[{rows[at]}, {columns[at]}] is {values[at]:g}; write 0, 1, or NaN for unknown"
        )
    known = np.ones(len(X), bool)
    known[rows[missing]] = False
    labels = Labels(arrays.names(["labels", "label_names"], flags.shape[1]), rows, columns, known)
    Y = labels.matrix(messages)
    X = _clean(X if known.all() else X[known], names, messages)
    messages.note("read as NumPy arrays")
    return Dataset(X=X, Y=Y, label_names=labels.names, feature_names=names)


def _clean(
    X: NDArray[Any] | SparseMatrix, names: Sequence[str], messages: Messages
) -> NDArray[np.float64] | SparseMatrix:
    """X as float64, within the limits and with nothing missing."""
    if not isinstance(X, SparseMatrix):
        X = np.ascontiguousarray(X, np.float64)
    values = X.data if isinstance(X, SparseMatrix) else X.reshape(-1)
    if (np.abs(values) <= MAX_VALUE).all():
        return X
    columns = X.indices if isinstance(X, SparseMatrix) else np.arange(X.size) % X.shape[1]
    if len(huge := np.flatnonzero(np.abs(values) > MAX_VALUE)):
        raise messages.error(
            f"column {columns[huge[0]]} of X holds {values[huge[0]]:g}, which is infinite or "
            "beyond ±1e30; correct it, or write NaN for missing"
        )
    filled = fill_means(columns, values, (len(X), X.shape[1]))
    warn_of_filled([(names[column], count) for column, count in filled.items()], messages)
    return X


class _Arrays:
    def __init__(self, stream: IO[bytes], messages: Messages) -> None:
        with unpacking("NumPy", messages):
            self._archive, self._messages = np.load(stream, allow_pickle=False), messages
        self._members = {name.lower(): name for name in self._archive.files}

    def matrix(self, name: str, widest: int) -> NDArray[Any] | SparseMatrix:
        if name.lower() in self._members:
            dense = self._read(name, "biuf", 2)
            self._check_width(name, dense.shape[1], widest)
            if dense.shape[1] == 0 and name == "Y":
                raise self._messages.error("Y has no columns; give it one for each label")
            return dense
        if not all(f"{name}_{part}".lower() in self._members for part in _PARTS):
            raise self._messages.error(
                f"it holds {listed(self._archive.zip.namelist(), 6)} but no {name}; save X and Y, "
                f"or in place of {name} its parts {', '.join(f'{name}_{part}' for part in _PARTS)}"
            )
        data = self._read(f"{name}_data", "biuf", 1).astype(np.float64)
        indices, indptr, shape = (
            self._read(f"{name}_{part}", "iu", 1).astype(np.int64) for part in _PARTS[1:]
        )
        if not (
            len(shape) == 2
            and shape.min() >= 0
            and len(indptr) - 1 == shape[0]
            and indptr[0] == 0
            and indptr[-1] == len(indices) == len(data)
            and (indptr[1:] >= indptr[:-1]).all()
            and ((indices >= 0) & (indices < shape[1])).all()
        ):
            raise self._messages.error(
                f"the parts of {name} do not make a CSR matrix; save those of {name}.tocsr()"
            )
        self._check_width(name, shape[1], widest)
        rows = np.repeat(np.arange(shape[0]), np.diff(indptr))
        return from_entries(rows, indices, data, (int(shape[0]), int(shape[1])))

    def names(self, keys: list[str], count: int) -> Sequence[str]:
        key = next((key for key in keys if key in self._members), None)
        if key is None:
            return numbered(count)
        names = self._read(key, "USiu", 1)
        if len(names) != count:
            raise self._messages.error(
                f"{key} has {len(names):,} names for {count:,} columns; give one for each"
            )
        return joined(
            [
                [
                    name.decode(errors="replace") if isinstance(name, bytes) else str(name)
                    for name in names.tolist()
                ]
            ]
        )

    def _check_width(self, name: str, width: int, widest: int) -> None:
        if width > widest:
            raise self._messages.error(
                f"{name} has {width:,} columns, beyond the limit of {widest:,}; drop some"
            )

    def _read(self, name: str, kinds: str, dimensions: int) -> NDArray[Any]:
        with unpacking("NumPy", self._messages):
            try:
                array = np.asarray(self._archive[self._members[name.lower()]])
            except MemoryError:
                raise self._messages.error(
                    f"{name} is smaller than its header says, or too large for memory; save it "
                    "again, with fewer rows if need be"
                ) from None
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                raise self._messages.error(
                    f"{name} is pickled, and reading it could run code; save numbers as an "
                    "array, names with .astype(str), and a sparse matrix as its parts"
                ) from None
        if array.dtype.kind not in kinds or array.ndim != dimensions:
            wanted = "names" if "U" in kinds else "numbers" if "f" in kinds else "integers"
            raise self._messages.error(
                f"{name} is a {array.ndim}-D array of {array.dtype}; save a {dimensions}-D array "
                f"of {wanted}"
            )
        return array
